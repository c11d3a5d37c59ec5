/// The mercer command. Its status is 0, 1 for a failure, 2 for bad usage and 130 after Ctrl-C. As
/// one of LIBSVM's programs, it has 1 for bad usage too.
#pragma once

#include <mercer/communicator.h>

namespace mercer::cli {

/// With `ranks`, each of them calls it for the same `train`, `tune` or `certify`, and only the
/// first speaks.
[[nodiscard]] int run_program(int count, char** words, Communicator* ranks);

}  // namespace mercer::cli
