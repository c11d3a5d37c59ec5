/// The subsample method: a solve on as many random rows as the limits allow.
///
/// It keeps C, not λ, which on real data usually generalises better. Under a budget alone it is a
/// Pool, which grows until the budget is spent. Other limits get exact solves on nested samples,
/// and the last to finish gives the model. If all the rows fit, this is the exact method.
#pragma once

#include "methods/growth.h"
#include "methods/pool.h"
#include "training/sampler.h"

namespace mercer {

/// It can be run for a while, looked at, and run on.
class Subsampler {
 public:
  explicit Subsampler(const FitContext& context);

  /// The most rows that one exact solve is expected to manage with what the context's meter has
  /// left.
  [[nodiscard]] Ceiling reach() const {
    return growth_.reach(ceiling(context_.meter), context_.meter);
  }
  /// Null unless the budget is the limit.
  [[nodiscard]] Pool* pool() { return pool_.get(); }
  [[nodiscard]] Sampler& sampler() { return sampler_; }

  /// From now on the sample's rows have the weight of them all. That is `average`, with one part.
  void keep_lambda();
  /// Goes as far as `meter` allows.
  void run(Meter& meter);
  /// That of the last solve to finish, or null.
  [[nodiscard]] Fitted* model() { return best_ ? &*best_ : nullptr; }
  /// The model so far, or a constant, with its report.
  [[nodiscard]] Fitted finish();

 private:
  void start_pool();
  void run_pool(Meter& meter);
  void close_pool(Meter& meter);
  [[nodiscard]] double stands_for(Index count) const;
  void take(ExactFit fit, Index count);
  [[nodiscard]] Ceiling ceiling(Meter& meter) const;
  [[nodiscard]] double certificate_seconds(Index rows) const;
  bool solve_stage(Index count, Meter& meter);

  FitContext context_;
  Growth growth_;
  Sampler sampler_;
  std::unique_ptr<Pool> pool_;
  Index first_batch_ = 0;  ///< The starting model's support vectors,
  Index passed_over_ = 0;  ///< and the other rows that it saw.
  bool keeps_lambda_ = false;
  std::optional<Fitted> best_;
  StopReason limit_ = StopReason::converged;
  double stage_seconds_ = 0;  ///< What the last stage took.
  double stage_entries_ = 0;
};

}  // namespace mercer
