/// Choosing the kernel's gamma and the regularisation by cross-validation.
#pragma once

#include <mercer/class_scores.h>
#include <mercer/model.h>
#include <mercer/options.h>
#include <mercer/page.h>
#include <mercer/scoring.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

/// What the model of one fold says of rows that it did not see. Valid during the call only.
struct HeldOutPredictions {
  std::span<const Index> rows;
  std::span<const double> predictions;  ///< As from Model::predict.
  std::span<const double> outputs;      ///< As from Model::decision_function.
  /// Computes a classifier's rows × classes probabilities. Unless the loss is the logistic one,
  /// each fifth of the rows has its sigmoids fitted to the other four.
  std::function<std::vector<double>()> probabilities{};
};

/// Higher is better, and NaN rules the setting out. It is called from one thread at a time.
using Scorer = std::function<double(const HeldOutPredictions&)>;

/// What is left empty is chosen to suit the data.
struct Search {
  std::vector<double> gammas{};
  /// At most one of these three. With none, a problem that has a regularisation, a ball or a
  /// nu-SVC's ν keeps it. Each is read for all the rows, and a fold's model has the same C.
  std::vector<double> cs{};
  std::vector<double> lambdas{};
  std::vector<double> alphas{};
  /// At most one of these three. With none there are five random folds, stratified by class, except
  /// that the squared loss on up to 4,000 rows leaves one out.
  std::vector<Fold> folds{};
  std::optional<Index> fold_count{};
  bool leave_one_out = false;  ///< In closed form, for the squared loss. It counts as one fold.
  /// By default, accuracy; or minus the mean absolute or quantile loss where that is the problem's,
  /// and else minus the mean squared error. These weigh the rows as the fit does.
  Scorer scorer{};
  /// Drop the settings that are clearly behind, and search large data on growing samples. Without
  /// it, every setting meets every fold.
  bool prune = true;
  /// In place of a scorer: minus the mean log-loss of a classifier's probabilities. Class weights
  /// do not count in it.
  bool log_loss = false;
  /// Or in place of either, any built-in score. Errors are negated.
  Scoring scoring = Scoring::usual;
  /// For ridge regression: each target takes its own best alpha, and they share gamma. This and the
  /// marginal likelihood take one eigendecomposition for each gamma and fold, on up to 4,000 rows,
  /// and by default this leaves one out.
  bool alpha_per_target = false;
};

/// One setting, on one sample of the rows.
struct Trial {
  enum class Status {
    complete,
    dropped,  ///< It was clearly behind after some folds, or a limit was reached.
    failed,   ///< It could not be solved or scored.
  };

  std::optional<double> gamma{};  ///< Empty if the kernel has none.
  std::optional<double> c{};      ///< Empty if the problem has none. λ = 1/(C·m), alpha = 1/(2C).
  Index rows = 0;
  std::vector<double> scores{};  ///< Of the first few folds, or of all.
  Status status = Status::dropped;
  bool converged = true;  ///< False if a solver stopped short of its tolerance.

  /// The mean of the scores, and its standard error from their spread. NaN if they are too few.
  [[nodiscard]] double score() const;
  [[nodiscard]] double standard_error() const;
};

[[nodiscard]] std::string_view name(Trial::Status status);

struct Tuning {
  /// Of the chosen setting, on all the rows. The evaluations and the seconds in its report include
  /// the search's, and so do the notes and the warnings. A classifier to which that fit gave no
  /// probabilities has them from the best trial's held-out outputs.
  Model model;
  std::vector<Trial> trials{};  ///< In the order in which they began. Some settings may have none.
  /// The complete trial with the best score on the largest sample; of equals, that of the least C
  /// and then gamma. Empty if the limits allowed none, and the defaults were used.
  std::optional<Index> best{};
  Index folds = 0;
  bool leaves_one_out = false;
  std::string score_name{};
  Index kernel_evaluations = 0;  ///< These three are of the search alone.
  double seconds = 0;
  StopReason stop_reason = StopReason::converged;  ///< Or the limit that kept it to a sample.
  /// The highest score of any constant on the best trial's folds. Empty with the caller's scorer.
  std::optional<double> constant_score{};
  ClassScores class_scores{};  ///< Of the best trial. Leaving one out gives no AUC.
  Scoring scoring = Scoring::usual;
};

/// Cross-validates settings of `problem`, and fits the best.
///
/// The limits cover both: the search takes at most half of the budget and of the time, on as many
/// rows as that allows. Unless `options` has a tolerance, the search's is ten times the usual. A
/// checkpoint is that of the last fit: the same call searches again, and resumes from it if it
/// makes the same choice, as it does unless a time limit cuts the search short.
/// Throws  what `fit` does; Cancelled, if that happens during the search.
[[nodiscard]] Tuning tune(const MatrixView& x, const Targets& y, const Problem& problem,
                          const Search& search = {}, const Limits& limits = {},
                          const Options& options = {});

[[nodiscard]] Page to_page(const Tuning& result);
[[nodiscard]] std::string to_json(const Tuning& result);

}  // namespace mercer
