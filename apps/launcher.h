/// What an MPI launcher has told this process, before or without MPI itself.
#pragma once

namespace mercer::cli {

/// How many ranks it started. It is −1 with no launcher, or with MERCER_MPI=0.
[[nodiscard]] long launched_ranks();
[[nodiscard]] bool is_later_rank();

/// Whether the command is one whose work the ranks share.
[[nodiscard]] bool is_shared_command(int count, char** words);

/// Runs any other command, which needs no MPI, and returns its status. If the launcher is known to
/// have given every rank this same command, all but the first do nothing.
[[nodiscard]] int run_unshared(int count, char** words);

/// Open MPI aborts the second process of a rank that starts MPI. Returns false in such a process.
[[nodiscard]] bool claim_rank();

}  // namespace mercer::cli
