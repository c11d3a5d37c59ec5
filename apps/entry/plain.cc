// mercer, which needs no MPI. It hands over to mercer-mpi for work that a launcher's ranks share.
#include <unistd.h>

#include <filesystem>

#include "console.h"
#include "launcher.h"
#include "program.h"

int main(int argc, char** argv) {
  namespace cli = mercer::cli;
  if (!cli::is_shared_command(argc, argv)) return cli::run_unshared(argc, argv);
  const long ranks = cli::launched_ranks();
  if (ranks > 0) {
    std::error_code no_such_link;
    const auto own = std::filesystem::read_symlink("/proc/self/exe", no_such_link);
    ::execvp((own.parent_path() / "mercer-mpi").c_str(), argv);
  }
  if (ranks <= 1) return cli::run_program(argc, argv, nullptr);
  if (cli::is_later_rank()) return 0;
  cli::print_aside(
      "mercer: this installation has no mercer-mpi to run on several ranks; install MPI and build "
      "again, or set MERCER_MPI=0 for separate jobs");
  return 1;
}
