/// How much of the machine this process may use. Defaults keep within it.
#pragma once

#include <mercer/matrix.h>

namespace mercer {

/// In bytes: the least of the machine's memory, the limits of the process's control groups, and
/// its own limits on address space and data (`ulimit -v` and `-d`). What it holds already counts.
[[nodiscard]] Index usable_memory();

/// The most threads for a caller who names no number: the lesser of the control groups' CPU quota
/// and OMP_NUM_THREADS, by which joblib shares the cores among its workers. Both are read once.
[[nodiscard]] Index default_thread_limit();

}  // namespace mercer
