/// One class pair or one target, as the solvers see it:
///
///     minimise   Σ w_i ℓ(f_i + b, y_i) + ‖f‖²/(2C),    which is m·P,  over f = K·a and b,
///
/// within ‖f‖ ≤ R if there is a ball. Without one, its dual (losses/loss.h), times C, is
///
///     maximise   Σ C w_i gain_i(a_i/(C w_i)) − aᵀKa/2
///     subject to lower ≤ a_i/(C w_i) ≤ upper, and Σ a_i = 0 if there is an intercept,
///
/// and the same a solves both. A classifier's y is ±1, so its a carries the label's sign.
#pragma once

#include <mercer/report.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "comm/comm.h"
#include "compute/root.h"
#include "compute/scratch.h"
#include "data/matrix_rows.h"
#include "io/journal.h"
#include "losses/loss.h"

namespace mercer {

/// All but the first are the nu forms (nu.h).
enum class Form { plain, margin, tube, one_class };

struct Subproblem {
  LossFunction loss;
  bool has_intercept = true;
  double c = 1;  ///< May be infinite.
  RowVector<double> targets{};
  RowVector<double> weights{};  ///< Positive, except in folds.h.
  double radius = infinity;
  Form form = Form::plain;
  double nu = 0;
  /// These rows are one rank's shard, and every sum over the rows is that of all the shards. Only
  /// the primal solver and the plain form's bounds take several ranks.
  Comm comm{};

  [[nodiscard]] Index size() const { return std::ssize(targets); }
  /// A zero for each row, kept where the targets are.
  [[nodiscard]] RowVector<double> zeros() const {
    return RowVector<double>(targets.size(), targets.get_allocator());
  }
  [[nodiscard]] double total_weight() const;
  [[nodiscard]] bool is_piecewise_linear() const { return loss.dual(1).is_piecewise_linear(); }
  [[nodiscard]] DualTerm term(Index i) const { return loss.dual(targets[i]); }
  /// The range of the targets, and of 0 too if there is no intercept. A small fixed mass takes its
  /// place, as the values then shrink with it.
  [[nodiscard]] double spread() const;

  [[nodiscard]] bool has_fixed_mass() const {
    return form == Form::margin || form == Form::one_class;
  }
  /// The factor on the targets in the dual. With a fixed mass, their term is constant.
  [[nodiscard]] double pull() const { return has_fixed_mass() ? 0 : 1; }
  /// A nu form's M. A part of the rows may be too unbalanced for ν, and gets the most that it can
  /// hold.
  [[nodiscard]] double mass() const;

  /// Σ w_i ℓ(values_i + intercept, y_i).
  [[nodiscard]] double total_loss(std::span<const double> values, double intercept) const;
  /// The intercept that minimises that. It is 0 for no rows.
  [[nodiscard]] double best_intercept(std::span<const double> values) const;

  /// Makes a dual point of any coefficients: cuts them to their bounds, and balances them.
  void make_feasible(std::span<double> coefficients) const;
  /// If there is an intercept, scales the heavier sign down until they sum to 0.
  void balance(std::span<double> coefficients) const;
  /// Meets the constraints on the sums, for coefficients within their bounds, by changing few of
  /// them.
  void mend_sums(std::span<double> coefficients) const;
  /// Empties or fills those rows, in turn, until the coefficients of that sign have that mass.
  void set_side(std::span<double> coefficients, double sign, double wanted, Indices rows) const;
};

/// The problem's loss and form, with no rows yet.
[[nodiscard]] Subproblem blank_subproblem(const Problem& problem);
[[nodiscard]] Slope sum_over(const Comm& comm, const Slope& own);
/// Σ|a|
[[nodiscard]] double mass_of(std::span<const double> coefficients);

/// A dual-feasible point and the model that it makes. Solvers continue from one.
struct Iterate {
  explicit Iterate(Index size = 0) : coefficients(size), values(size), variances(size) {}

  /// Multiplies the model by a positive factor.
  void scale(double factor);

  std::vector<double> coefficients;  ///< a
  std::vector<double> values;        ///< K·a
  std::vector<double> variances;     ///< Of the rounding error in each value.
  double left_out = 0;               ///< Skipped entries have changed no value by more than this.
  double intercept = 0;
  bool has_values = true;  ///< False if a limit struck before they could be brought up to date.
  Index iterations = 0;
  double ball_c = 0;   ///< In a ball, the C whose dual the coefficients are a point of, if known.
  double learned = 0;  ///< A nu form's ρ or ε.
  bool lacks_margin = false;  ///< That ρ is within the tolerance of 0.
  StopReason stop = StopReason::converged;
};

struct SolverSettings {
  std::optional<double> tolerance{};  ///< These four mean what they do in Options.
  std::optional<Index> max_iterations{};
  bool shrinking = true;
  bool float64 = false;
  std::uint64_t seed = 0;
  Index memory_bytes = 0;  ///< For what grows faster than the rows: blocks, factors, the cache.
  Index cache_bytes = 0;
  bool reserve_for_values = true;  ///< Stop short of a limit, so as to end with `has_values`.
  bool reports_progress = true;
  bool is_alone = false;     ///< It is the whole fit, and has all the threads to itself.
  bool keeps_cache = false;  ///< Leave the columns in the operator, for its next solve.
  bool is_semidefinite = true;
  bool is_rough = false;  ///< As in KernelRules.
  /// If not, the stopping rule need hold only for the entries as they were computed.
  bool allows_for_rounding = true;
  /// A rehearsal on a sample goes about it as it would with this many times the rows.
  Index scale = 1;
  bool for_lower_bound =
      false;  ///< If stopped short, keep the best dual point, not the best model.
  /// From time to time a dual solver puts each target's coefficients here, under its number.
  Journal journal{};
};

}  // namespace mercer
