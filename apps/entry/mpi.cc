// mercer-mpi: the command, on the ranks of MPI_COMM_WORLD.
#include <mercer/mpi.h>

#include "console.h"
#include "launcher.h"
#include "program.h"

int main(int argc, char** argv) {
  namespace cli = mercer::cli;
  if (!cli::is_shared_command(argc, argv)) return cli::run_unshared(argc, argv);
  if (!cli::claim_rank()) {
    if (cli::launched_ranks() <= 1) return cli::run_program(argc, argv, nullptr);
    cli::print_aside(
        "mercer: the ranks of one launch can share only one train, tune or certify; give each its "
        "own "
        "mpirun, or set MERCER_MPI=0 for separate jobs");
    return 1;
  }
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  int status = 1;
  try {
    mercer::MpiCommunicator ranks;
    status = cli::run_program(argc, argv, &ranks);
  } catch (const std::exception&) {
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
  return status;
}
