/// The one parallel loop of the library.
#pragma once

#include <mercer/matrix.h>

#include <functional>

namespace mercer {

/// Runs `work` so that the loops inside it use at most `threads` threads. 0 means as many as an
/// enclosing call has, or else all the cores within `default_thread_limit`.
void with_threads(int threads, const std::function<void()>& work);

/// The number of threads that a loop started here may use.
[[nodiscard]] Index thread_count();

/// Calls body(begin, end) on [0, grain), [grain, 2·grain), … up to `count`. The pieces do not
/// depend on the number of threads, so neither do results. Loops nest. An exception stops the loop
/// and reaches the caller.
void parallel_for(Index count, Index grain, const std::function<void(Index, Index)>& body);

/// The grain at which a piece takes some tens of microseconds, if an item takes `operations`.
constexpr Index grain_for(Index operations) {
  constexpr Index operations_per_piece = 50'000;
  return 1 + operations_per_piece / (1 + operations);
}

}  // namespace mercer
