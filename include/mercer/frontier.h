/// What each budget and each rank buys, by each method, on the caller's own data.
#pragma once

#include <mercer/class_scores.h>
#include <mercer/options.h>
#include <mercer/page.h>
#include <mercer/problem.h>
#include <mercer/report.h>

#include <optional>
#include <string>
#include <vector>

namespace mercer {

/// The fits to make. What is left empty is chosen to suit the data.
struct Sweep {
  /// By default, those up to `average` that serve the problem. `exact` is fitted once, with no
  /// budget; unless it is named here, it is stopped after 30 seconds.
  std::vector<Method> methods{};
  bool adds_learners = false;  ///< Also each learner from the literature that serves the problem.
  /// With neither, both rise in steps of about 3, each method until its fits take longer than the
  /// exact one and than two seconds.
  std::vector<Index> budgets{};
  std::vector<Index> ranks{};
  /// At most one of these two. With neither, a random fifth of each class, up to 10,000 rows.
  std::optional<double> held_out_share{};
  std::vector<Index> held_out_rows{};
  /// How far above the lowest error is still as good. By default, that error's standard error.
  std::optional<double> slack{};
  bool finds_gaps = true;  ///< For a pass over the rows, beyond each fit's budget.
  /// For the whole sweep, of which the exact fit may take a third. The quickest fits come first. By
  /// default 90 seconds, or no limit if budgets or ranks are given.
  std::optional<double> seconds{};
  std::optional<Index> memory_bytes{};  ///< For each fit.
  double target_scale = 1;              ///< A regression's errors are multiplied by this.
};

struct Frontier {
  /// One fit, in which the held-out rows have no weight.
  struct Point {
    Method method = Method::exact;  ///< The one that was asked for.
    std::optional<Index> budget{};  ///< One of these two, or neither for the exact fit.
    std::optional<Index> rank{};
    Report report{};
    Index size = 0;    ///< The model's support vectors, landmarks and random features.
    double error = 0;  ///< On the held-out rows, weighted as they would be in a fit.
    double standard_error = 0;
    /// At least P − min P. It uses the highest lower bound of all the fits, so it is often far
    /// below the report's. Empty if the model is not in the kernel's space, or it would take too
    /// long.
    std::optional<double> gap{};
    /// The most by which the process's resident memory was seen to grow in the fit. Linux only.
    std::optional<Index> memory_bytes{};
  };

  std::vector<Point>
      points{};  ///< The exact fit, then by method those of a budget, then of a rank.
  /// Places in `points`. The best has the lowest error. The other two have the least budget and the
  /// least rank of the points within `slack` of it, and are empty if there is none.
  std::optional<Index> best{};
  std::optional<Index> least_budget{};
  std::optional<Index> least_rank{};
  double slack = 0;
  std::vector<std::string> advice{};  ///< The same in sentences.

  /// "error rate"; "mean absolute error" or "mean quantile loss" for those losses; or "RMSE".
  std::string error_name{};
  double constant_error = 0;            ///< That of the best constant.
  std::optional<double> lower_bound{};  ///< At most min P.
  Index rows = 0;                       ///< All of them. Shares of a budget are of their square.
  std::vector<Index> held_out_rows{};   ///< Rising.
  double seconds = 0;
  std::vector<std::string> notes{};     ///< Sentences: what was left out, and why.
  std::vector<std::string> warnings{};  ///< Sentences that the user should be shown.
  ClassScores class_scores{};           ///< Of the best point.
};

/// Holds some rows out, and fits the rest once for each method and each budget or rank. The sweep
/// replaces the method in `options`; a warm start, a memo and probabilities are not used.
///
/// Throws  what `fit` does, also if a method that is named cannot serve the problem; Cancelled.
[[nodiscard]] Frontier frontier(const MatrixView& x, const Targets& y, const Problem& problem,
                                const Sweep& sweep = {}, const Options& options = {});

[[nodiscard]] Page to_page(const Frontier& frontier);
[[nodiscard]] std::string to_json(const Frontier& frontier);

}  // namespace mercer
