/// Learning classes from a stream of rows, of which only a few are kept.
#pragma once

#include <mercer/matrix.h>
#include <mercer/model.h>
#include <mercer/options.h>
#include <mercer/problem.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace mercer {

struct OnlineOptions {
  /// The most rows to keep, for all the class pairs together. With none, it forgets nothing.
  std::optional<Index> rank{};
  std::uint64_t seed = 0;
};

/// The randomised budget Perceptron or the Forgetron, a batch at a time. It takes the rows in their
/// order, and how they are cut into batches changes nothing but rounding. A row costs about one
/// evaluation for each row that is kept.
class OnlineLearner {
 public:
  /// `method` is `budget_perceptron` or `forgetron`, and `classes` has every label that will come.
  /// Throws std::invalid_argument, also for a precomputed kernel.
  OnlineLearner(Method method, Problem problem, std::vector<double> classes,
                const OnlineOptions& options = {});
  /// Resumes from a model of either method, from `fit`, `load` or another learner. With the same
  /// options, that is as if it had never stopped. Throws std::invalid_argument for any other model.
  explicit OnlineLearner(const Model& model, const OnlineOptions& options = {});

  /// Every batch must have the first one's width, and a row of positive weight. If it throws
  /// (std::invalid_argument, std::overflow_error or Cancelled), the learner stays as it was.
  void partial_fit(const MatrixView& x, const Targets& y, const Execution& execution = {});

  /// The model so far. Its `support` numbers the rows of the whole stream, and its report is of
  /// that too, with each pair's mistakes as its iterations. Throws std::logic_error before the
  /// first batch.
  [[nodiscard]] Model model() const;

 private:
  ModelParts parts_;
  OnlineOptions options_;
};

}  // namespace mercer
