/// Progress and cancelling, for a pass over data.
#pragma once

#include <mercer/errors.h>
#include <mercer/options.h>

#include <algorithm>
#include <chrono>

namespace mercer::io {

class Ticker {
 public:
  Ticker(Execution execution, std::string_view stage)
      : execution_(std::move(execution)), stage_(stage) {}

  /// Throws Cancelled on request. More done than the total means that the total is not known.
  void tick(Index done, Index total) {
    if (execution_.cancel != nullptr && execution_.cancel->load()) throw Cancelled();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    if (!execution_.progress || elapsed.count() < reported_ + 0.1) return;
    reported_ = elapsed.count();
    const double share = static_cast<double>(done) / static_cast<double>(std::max<Index>(total, 1));
    execution_.progress(
        {.stage = stage_, .fraction = done <= total ? share : 0, .seconds = reported_});
  }

 private:
  Execution execution_;
  std::string_view stage_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double reported_ = 0;
};

}  // namespace mercer::io
