#include "interrupt.h"

#include <mercer/errors.h>
#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>

namespace mercer::python {

void Caller::hand_over(const Task& task, bool insists) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return task_ == nullptr; });
  task_ = &task;
  insists_ = insists;
  changed_.notify_all();
  changed_.wait(lock, [&] { return task_ != &task; });
  if (insists ? !has_run_ : cancel_.load()) throw Cancelled();
}

Caller::Finish::~Finish() {
  const std::lock_guard lock(caller.mutex_);
  caller.finished_ = true;
  caller.changed_.notify_all();
}

void Caller::serve() {
  constexpr std::chrono::milliseconds poll_interval{50};
  std::exception_ptr failure;
  while (true) {
    const Task* task = nullptr;
    bool insists = false;
    {
      const nanobind::gil_scoped_release unlocked;
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, poll_interval, [&] { return task_ != nullptr || finished_; });
      if (finished_) break;
      task = task_;
      insists = insists_;
    }
    const auto attempt = [&](const Task& work) {
      try {
        work();
        return true;
      } catch (const std::exception&) {
        if (!failure) failure = std::current_exception();
        cancel_ = true;
        return false;
      }
    };
    attempt([&] {
      if (!failure && PyErr_CheckSignals() != 0) throw nanobind::python_error();
      if (OpenCall::is_abandoned()) throw Cancelled();
    });
    const bool has_run = task != nullptr && (!failure || insists) && attempt(*task);
    if (task != nullptr) {
      const std::lock_guard lock(mutex_);
      task_ = nullptr;
      has_run_ = has_run;
      changed_.notify_all();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace mercer::python
