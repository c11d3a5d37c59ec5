/// A thread that watches a sweep's memory and its deadline.
///
/// A fit plans differently when it is given a time limit, so the deadline reaches it as a
/// cancellation. Memory is sampled, as the system's own record of the peak belongs to the process.
#pragma once

#include <mercer/matrix.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "compute/meter.h"

namespace mercer::sweeping {

class Watch {
 public:
  /// It borrows the meter, which has the deadline and the caller's cancel flag.
  explicit Watch(Meter& meter);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// Set within a few milliseconds of the meter's interruption.
  [[nodiscard]] const std::atomic<bool>* stop() const { return &stop_; }

  void restart_memory();
  /// The most that resident memory has risen since then. Empty where the system does not say.
  [[nodiscard]] std::optional<Index> memory_growth();

 private:
  void sample();

  std::atomic<bool> stop_ = false;
  std::atomic<bool> is_over_ = false;
  std::mutex mutex_;  ///< Guards the next two.
  std::optional<Index> start_;
  Index peak_ = 0;
  std::thread thread_;
};

}  // namespace mercer::sweeping
