#include "compute/parallel.h"

#include <fmt/core.h>
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "compute/buffer.h"
#include "compute/resources.h"

namespace mercer {
namespace {

/// How many threads the work on this one was granted, or 0 outside `with_threads`. An arena's size
/// cannot tell a call that asked for every core from no call at all.
thread_local Index granted_threads = 0;

class ThreadGrant {
 public:
  explicit ThreadGrant(Index threads) : outer_(std::exchange(granted_threads, threads)) {}
  ThreadGrant(const ThreadGrant&) = delete;
  ThreadGrant& operator=(const ThreadGrant&) = delete;
  ~ThreadGrant() { granted_threads = outer_; }

 private:
  Index outer_;
};

/// A fork leaves oneTBB's workers behind, perhaps with its locks held, so the child must not call
/// it.
bool has_lost_workers = false;

/// Call it before the workers are first needed.
void watch_for_forks() {
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { has_lost_workers = true; });
}

Index arena_threads() { return has_lost_workers ? 1 : tbb::this_task_arena::max_concurrency(); }

}  // namespace

void with_threads(int threads, const std::function<void()>& work) {
  if (threads < 0) {
    throw std::invalid_argument(fmt::format("threads must be at least 0, not {}", threads));
  }
  const Index most = granted_threads > 0 ? granted_threads : arena_threads();
  const Index count = threads > 0 ? std::min<Index>(threads, most) : thread_count();
  const auto run = [&] {
    const ThreadGrant grant(count);
    work();
  };
  if (count == most || count == 1) return run();  // One thread's loops need no arena.
  watch_for_forks();
  tbb::task_arena(static_cast<int>(count)).execute(run);
}

Index thread_count() {
  return granted_threads > 0 ? granted_threads : std::min(arena_threads(), default_thread_limit());
}

void parallel_for(Index count, Index grain, const std::function<void(Index, Index)>& body) {
  const Index pieces = ceil_div(count, grain);
  const Index threads = granted_threads;
  if (pieces > 1 && threads == 0) return with_threads(0, [&] { parallel_for(count, grain, body); });
  const auto run = [&](const tbb::blocked_range<Index>& range) {
    const ThreadGrant grant(threads);
    for (Index piece = range.begin(); piece < range.end(); ++piece) {
      body(piece * grain, std::min(count, (piece + 1) * grain));
    }
  };
  if (pieces <= 1 || threads == 1) {
    run({0, pieces});
    return;
  }
  watch_for_forks();
  // The context of its own keeps an exception in an outer loop from silently cutting this one
  // short. The isolation keeps a thread that waits here from starting a second outer item, whose
  // memory nobody has planned for.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<Index>(0, pieces), run, tbb::simple_partitioner(),
                      context);
  });
}

}  // namespace mercer
