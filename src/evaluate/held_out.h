/// How a model does on rows that it was not fitted on. Pilots, calibration, tuning and the frontier
/// all score their rows with these.
#pragma once

#include <span>
#include <vector>

#include "losses/loss.h"
#include "model/predictor.h"
#include "training/rows.h"

namespace mercer {

/// The outputs of the predictor's model at those rows of x, with the intercepts: row-major, in
/// float64, and in the order of `rows`, which may repeat. Throws Interrupted.
[[nodiscard]] std::vector<double> outputs_at(const Predictor& predictor, const MatrixView& x,
                                             Indices rows, Meter& meter);

/// A regression's own loss if that is the absolute or the quantile loss, and else the squared one.
[[nodiscard]] Loss judged_loss(const Problem& problem);

/// What its mean is called, or for the squared loss the root of that.
[[nodiscard]] const char* error_name(const Loss& judged);

/// A row's error. It borrows the rows.
class Judge {
 public:
  /// A regression is judged by that loss, or by its own.
  Judge(const Rows& rows, const Loss& loss);
  explicit Judge(const Rows& rows) : Judge(rows, rows.problem().loss) {}

  /// For a label, 1 if it is wrong and otherwise 0. For targets, their mean loss.
  [[nodiscard]] double error_of_prediction(Index row, std::span<const double> prediction) const;

  // A row's `own` outputs are those that it takes part in, with their intercepts.

  /// For a pair of classes it is ±1.
  [[nodiscard]] double target(Index row, Index own_output) const;
  /// The same error without a vote: a class is wrong if it loses any of its pairs.
  [[nodiscard]] double error(Index row, std::span<const double> own) const;
  /// Their mean loss.
  [[nodiscard]] double loss(Index row, std::span<const double> own) const;
  /// Whether the row would have no loss even if the model moved somewhat, so that leaving it out
  /// is unlikely to change the solution.
  [[nodiscard]] bool is_settled(Index row, std::span<const double> own) const;
  /// Whether the loss lets any row be so.
  [[nodiscard]] bool can_settle() const;

 private:
  const Rows& rows_;
  LossFunction loss_;
  double band_;
};

struct HeldOut {
  Index row;
  double error;
};

/// Those rows' errors under the predictor's model, by the judged loss and without a vote. Throws
/// Interrupted.
[[nodiscard]] std::vector<HeldOut> errors_at(const Predictor& predictor, const Rows& rows,
                                             Indices some, Meter& meter);

struct ErrorEstimate {
  double mean = infinity;  ///< Weighted.
  double standard_error = 0;
  Index rows = 0;
};

[[nodiscard]] ErrorEstimate mean_error(const Rows& rows, std::span<const HeldOut> held_out);
/// The same, but an error rate is moved half a row towards the middle, so that it is never 0.
[[nodiscard]] ErrorEstimate smoothed_error(const Rows& rows, std::span<const HeldOut> held_out);

}  // namespace mercer
