/// The subsample method: a solve on as many random rows as the limits allow.
///
/// It keeps C, not λ, which on real data generalises better. Under a budget alone it is a Pool,
/// which grows until the budget is spent. Other limits get exact solves on nested samples: a time
/// limit cannot be planned for, so each is sized from the pace of the one before, and the last to
/// finish gives the model. If all the rows fit, this is the exact method.
#pragma once

#include "methods/pool.h"
#include "methods/stages.h"
#include "training/sampler.h"

namespace mercer {

/// It can be run for a while, looked at, and run on.
class Subsampler {
 public:
  explicit Subsampler(const FitContext& context);

  /// The most rows that one exact solve is expected to manage with what the context's meter has
  /// left.
  [[nodiscard]] Ceiling reach() const { return stages_.reach(context_.meter); }
  /// Null unless the budget is the limit.
  [[nodiscard]] Pool* pool() { return pool_.get(); }
  [[nodiscard]] Sampler& sampler() { return sampler_; }

  /// Goes as far as `meter` allows.
  void run(Meter& meter);
  /// Null if there is none yet.
  [[nodiscard]] ModelParts* model();
  /// The model so far, or a constant, with its report.
  [[nodiscard]] ModelParts finish();

 private:
  void start_pool();
  void run_pool(Meter& meter);
  void run_stages(Meter& meter);

  FitContext context_;
  Stages stages_;
  Sampler sampler_;
  std::unique_ptr<Pool> pool_;
  Index first_batch_ = 0;  ///< The starting model's support vectors,
  Index passed_over_ = 0;  ///< and the other rows that it saw.
  std::optional<ModelParts> best_;
  StopReason limit_ = StopReason::converged;
};

[[nodiscard]] ModelParts fit_subsample(const FitContext& context);

}  // namespace mercer
