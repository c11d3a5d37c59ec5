#include "launcher.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "program.h"

namespace mercer::cli {
namespace {

std::string environment_text(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return value == nullptr ? "" : value;
}

/// The value of the first of these variables that is set, or −1.
long launcher_says(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const std::string value = environment_text(name);
    if (!value.empty()) return std::strtol(value.c_str(), nullptr, 10);
  }
  return -1;
}

}  // namespace

long launched_ranks() {
  if (launcher_says({"MERCER_MPI"}) == 0) return -1;
  const long told = launcher_says({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"});
  // Slurm's task count alone may be that of a farm of separate jobs.
  return told < 0 && launcher_says({"PMIX_RANK"}) >= 0 ? launcher_says({"SLURM_STEP_NUM_TASKS"})
                                                       : told;
}

bool is_later_rank() {
  return launched_ranks() > 1 &&
         launcher_says({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) > 0;
}

bool is_shared_command(int count, char** words) {
  const std::string_view command = count > 1 ? words[1] : "";
  return command == "train" || command == "tune" || command == "certify";
}

int run_unshared(int count, char** words) {
  // Open MPI names the program that it started. A script may give each rank a job of its own.
  const bool is_repeat =
      is_later_rank() && launcher_says({"OMPI_NUM_APP_CTX"}) == 1 &&
      std::filesystem::path(words[0]).filename() == environment_text("OMPI_COMMAND");
  return is_repeat ? 0 : run_program(count, words, nullptr);
}

bool claim_rank() {
  // The launcher removes this folder, with the mark, when the job ends.
  const std::string session = environment_text("OMPI_MCA_orte_jobfam_session_dir");
  if (session.empty()) return true;
  const std::string mark =
      fmt::format("{}/mercer.{}.{}", session, environment_text("PMIX_NAMESPACE"),
                  environment_text("OMPI_COMM_WORLD_RANK"));
  return ::mkdir(mark.c_str(), 0700) == 0 || errno != EEXIST;
}

}  // namespace mercer::cli
