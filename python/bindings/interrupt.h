/// Long calls that release the GIL, and still answer Ctrl-C and run the user's Python functions.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>

#include "shutdown.h"

namespace mercer::python {

/// The Python thread that made a call, as the threads that work on the call see it.
///
/// Python runs its signal handlers on the main thread only, and only when asked. So the work goes
/// to a second thread while the caller asks. The caller also runs whatever Python the work needs,
/// which can therefore be interrupted too, and sees the caller's thread-local state. No other
/// thread takes the GIL or touches a Python object, an exception included.
class Caller {
 public:
  using Task = std::function<void()>;

  /// Returns `work(caller)`, computed without the GIL.
  ///
  /// If a signal handler or a task raises, the work is cancelled and awaited, and that exception
  /// takes the place of its outcome. The thread lives for this call only, which leaves nothing for
  /// a fork to break.
  template <class Work>
  static auto await(const Work& work) {
    const OpenCall call;
    Caller caller;
    auto outcome = std::async(std::launch::async, [&] {
      const Finish finish{caller};
      return work(caller);
    });
    caller.serve();
    return outcome.get();
  }

  [[nodiscard]] const std::atomic<bool>* cancel() const { return &cancel_; }

  /// Waits while the caller's thread runs `task` with the GIL. Throws Cancelled if it raises, or
  /// if anything has before.
  void run(const Task& task) { hand_over(task, false); }
  /// The same for a task that other processes wait for, and so must run even after a failure.
  void insist(const Task& task) { hand_over(task, true); }

 private:
  struct Finish {
    Caller& caller;
    ~Finish();
  };

  Caller() = default;
  void hand_over(const Task& task, bool insists);
  void serve();

  std::atomic<bool> cancel_ = false;
  std::mutex mutex_;  ///< Guards what follows. Nobody waits for the GIL while holding it.
  std::condition_variable changed_;
  const Task* task_ = nullptr;
  bool insists_ = false;
  bool has_run_ = false;  ///< The last task, to its end.
  bool finished_ = false;
};

}  // namespace mercer::python
