/// What a fit spent and how good its model is. Objectives are in the units of P (problem.h).
#pragma once

#include <mercer/matrix.h>
#include <mercer/options.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

/// Each is named as it is spelled here.
enum class StopReason {
  converged,  ///< The stopping rule holds on all the rows.
  budget,
  rank,
  time_limit,
  memory_limit,
  iteration_limit,
  precision,  ///< The problem is too ill-conditioned, or singular, for this tolerance in float64.
  cancelled,
};

/// Throws std::invalid_argument for an unknown name.
[[nodiscard]] StopReason make_stop_reason(std::string_view name);
[[nodiscard]] std::string_view name(StopReason reason);

/// A model's error on training rows that took no part in its fit. It is an estimate, and no bound.
struct Validation {
  /// "error rate" for classes. For targets "RMSE", or the mean of the absolute or quantile loss.
  std::string metric{};
  double error = 0;
  double low = 0;  ///< These two are the ends of a 95% confidence interval.
  double high = 0;
  Index rows = 0;

  bool operator==(const Validation&) const = default;
};

struct Report {
  Method method = Method::exact;  ///< The one that was used; never `automatic`.
  Index kernel_evaluations = 0;
  double seconds = 0;
  StopReason stop_reason = StopReason::converged;
  std::optional<double> objective{};    ///< P of the model. These three are empty where unknown.
  std::optional<double> lower_bound{};  ///< At most min P, after allowing for rounding.
  std::optional<double> gap{};          ///< objective − lower_bound ≥ P − min P.
  Index rows_used = 0;                  ///< The rows that the solver saw.
  std::vector<Index> iterations{};      ///< One for each class pair or target.
  std::vector<std::string> notes{};     ///< Sentences: what was done, or why there is no gap.
  std::vector<std::string> warnings{};  ///< Sentences that the user should be shown.
  std::string reason{};  ///< A sentence: what `auto` chose under a limit, and why. Else empty.
  /// The first term of P, for a model that is not in the kernel's space and so has no objective.
  std::optional<double> training_loss{};
  /// After an exact fit, each output's dual objective as computed, in LIBSVM's units: P·m·C, where
  /// a nu-SVC's C is 1/ρ². Unlike `lower_bound`, it makes no allowance for rounding. Ridge
  /// regression on a sub-sample has those of its rows.
  std::vector<double> dual_objectives{};
  /// For each output of a nu-SVC the C, and of a nu-SVR the ε, that gives the same model without ν.
  std::vector<double> equivalents{};
  /// The kernel is not positive semi-definite, so the model has no norm, objective or gap.
  bool is_indefinite = false;
  /// The support vectors are a linear kernel's weights, one for each output, and not training rows.
  bool holds_weights = false;
  /// For a model that a limit made approximate, if a small part of that limit could pay for it.
  std::optional<Validation> validation{};

  bool operator==(const Report&) const = default;
};

/// The report's claim, recomputed in float64 from the model and the data alone.
struct Certificate {
  std::optional<double> objective{};
  std::optional<double> lower_bound{};
  std::optional<double> gap{};
  Index kernel_evaluations = 0;
  std::vector<std::string> notes{};       ///< Why a field is empty, or the bound is weak.
  std::optional<double> training_loss{};  ///< The first term of P.
};

}  // namespace mercer
