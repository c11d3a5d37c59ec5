#include "solvers/logistic_newton.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "solvers/box_qp.h"
#include "solvers/preconditioners.h"
#include "solvers/values.h"

namespace mercer {
namespace {

double sum_of(std::span<const double> x) { return std::reduce(x.begin(), x.end()); }

/// The factor is held in T.
template <Real T>
class LogisticNewton {
 public:
  LogisticNewton(Gram& gram, const Subproblem& problem, const SolverSettings& settings)
      : gram_(gram),
        problem_(problem),
        settings_(settings),
        n_(problem.size()),
        goal_(box_tolerance(problem, settings) / 4),
        precision_(settings.float64 ? Precision::float64 : gram.traits().fastest),
        at_(n_),
        ridges_(n_),
        targets_(n_) {}

  /// Empty if it was not worth going on, or did not come close.
  std::optional<Iterate> solve() {
    try {
      if (!start() || !solve_whole()) return std::nullopt;
      make_feasible();
    } catch (const Interrupted& interruption) {
      problem_.make_feasible(at_.coefficients);
      at_.has_values = false;
      at_.stop = interruption.reason;
    }
    return std::move(at_);
  }

 private:
  /// The largest errors in the optimality conditions, as margins.
  struct Errors {
    double residual;  ///< Of the ridge problem.
    double drift;     ///< From that problem itself, which is out by half the square of a move.
  };

  /// A small factor finds the rows that bend the loss, and the pivots of a large one go there.
  /// Returns whether that one is good enough.
  bool start() {
    constexpr Index first_rank = 128;
    // Up to this gain, fits of 12,000 to 20,000 rows took 5 to 8 passes, and were 1.3 to 2 times as
    // fast as by working sets. From 1.2 they took over 12, and were slower.
    constexpr double most_gain = 0.6;
    const Index memory = std::min(settings_.memory_bytes, settings_.cache_bytes);
    Index rank = n_ / 24;
    while (rank > 0 && LowRankInverse<T>::bytes(n_, rank) > memory) rank = rank * 15 / 16;
    if (rank < first_rank) return false;
    for (const Index own_rank : {first_rank, rank}) {
      linearise();
      inverse_.emplace(gram_, ridges_, own_rank, false, settings_.seed);
      // The gain falls about as fast as the square of the rank.
      if (inverse_->gain() > most_gain * std::pow(to_double(rank) / to_double(own_rank), 2))
        return false;
      solve_low_rank();
    }
    return true;
  }

  /// Only rounding is left outside the constraints, so this moves few coefficients.
  void make_feasible() {
    std::vector<double> feasible = at_.coefficients;
    for (Index i = 0; i < n_; ++i) {
      const double unit = problem_.c * problem_.weights[i];
      feasible[i] =
          std::clamp(feasible[i], unit * problem_.term(i).lower, unit * problem_.term(i).upper);
    }
    problem_.mend_sums(feasible);
    move_coefficients(gram_, at_, std::move(feasible), {precision_, 0});
  }

  /// Sets up the ridge problem around the present margins.
  void linearise() {
    for (Index i = 0; i < n_; ++i) {
      const double margin = at_.values[i] + at_.intercept;
      const auto [t, rate] = problem_.term(i).response(margin);
      ridges_[i] = 1 / (problem_.c * problem_.weights[i] * rate);
      targets_[i] = margin + t / rate;
    }
    balance_.clear();
  }

  /// Replaces r by the x that sums to 0 and has (F·Fᵀ + 1/h)·x + b = r, and returns b.
  double precondition(std::vector<double>& r) {
    inverse_->solve(r.data());
    if (!problem_.has_intercept) return 0;
    if (balance_.empty()) {
      balance_.assign(n_, 1);
      inverse_->solve(balance_.data());
    }
    const double b = sum_of(r) / sum_of(balance_);
    add_scaled(r.data(), -b, balance_.data(), n_);
    return b;
  }

  [[nodiscard]] double objective(const Iterate& at) const {
    return problem_.c * problem_.total_loss(at.values, at.intercept) +
           dot(at.coefficients.data(), at.values.data(), n_) / 2;
  }

  /// With F·Fᵀ for K. The first step is taken whole, as the values are then another factor's.
  void solve_low_rank() {
    constexpr int most_steps = 20;
    double reached = infinity;
    for (int step = 0; step < most_steps; ++step) {
      linearise();
      inverse_->reweigh(gram_, ridges_);
      Iterate next = at_;
      next.coefficients = targets_;
      next.intercept = precondition(next.coefficients);
      for (Index i = 0; i < n_; ++i)
        next.values[i] = targets_[i] - next.intercept - ridges_[i] * next.coefficients[i];
      for (int halvings = 0; !(objective(next) <= reached); ++halvings) {
        if (halvings == 8) return;
        next.intercept = std::midpoint(next.intercept, at_.intercept);
        for (Index i = 0; i < n_; ++i) {
          next.coefficients[i] = std::midpoint(next.coefficients[i], at_.coefficients[i]);
          next.values[i] = std::midpoint(next.values[i], at_.values[i]);
        }
      }
      at_ = std::move(next);
      const double before = std::exchange(reached, objective(at_));
      if (before - reached < reached / 100) return;
    }
  }

  /// Returns whether it came close.
  bool solve_whole() {
    constexpr int most_steps = 8;
    Errors errors{infinity, infinity};
    for (int step = 0; step < most_steps; ++step) {
      std::vector<double> margins = at_.values;
      for (double& margin : margins) margin += at_.intercept;
      linearise();
      if (errors.drift > 0.1) inverse_->reweigh(gram_, ridges_);
      if (step == 0) {
        const Product product = pass(at_.coefficients);
        std::ranges::fill(at_.values, 0);
        add_to_values(at_, rows_, product);
      }
      errors = solve_linear(margins);
      if (errors.residual + errors.drift <= goal_) return true;
      if (!std::isfinite(errors.drift)) return false;
    }
    return false;
  }

  /// Conjugate gradients, until the margins have moved so far that a new step would gain more.
  Errors solve_linear(std::span<const double> margins) {
    constexpr int most_passes = 20;
    std::vector<double> direction(n_);
    std::vector<double> residuals(n_);
    double last_size = infinity;
    for (int passes = 0;; ++passes) {
      for (Index i = 0; i < n_; ++i)
        residuals[i] = targets_[i] - at_.values[i] - ridges_[i] * at_.coefficients[i];
      std::vector<double> step = residuals;
      at_.intercept = precondition(step);
      if (!std::isfinite(sum_of(step) + at_.intercept)) return {infinity, infinity};
      Errors errors{0, 0};
      for (Index i = 0; i < n_; ++i) {
        residuals[i] -= at_.intercept;
        errors.residual = std::max(errors.residual, std::abs(residuals[i]));
        errors.drift =
            std::max(errors.drift, std::pow(at_.values[i] + at_.intercept - margins[i], 2) / 2);
      }
      if (errors.residual + errors.drift <= goal_) return errors;
      if (passes > 0 && errors.residual < std::min(errors.drift, 1.0)) return errors;
      if (passes == most_passes) return {infinity, infinity};

      const double size = dot(residuals.data(), step.data(), n_);
      add_scaled(step.data(), size / std::exchange(last_size, size), direction.data(), n_);
      direction = std::move(step);
      const Product product = pass(direction);
      double curvature = dot(direction.data(), product.values.data(), n_);
      for (Index i = 0; i < n_; ++i) curvature += ridges_[i] * direction[i] * direction[i];
      if (!(curvature > 0)) return {infinity, infinity};
      add_scaled(at_.coefficients.data(), size / curvature, direction.data(), n_);
      add_to_values(at_, rows_, product, size / curvature);
    }
  }

  Product pass(std::span<const double> vector) {
    if (settings_.reports_progress) gram_.meter().set_progress(1 - std::pow(0.8, at_.iterations));
    ++at_.iterations;
    return gram_.product(rows_, rows_, vector, precision_, Reuse::unlikely);
  }

  Gram& gram_;
  const Subproblem& problem_;
  const SolverSettings& settings_;
  Index n_;
  std::vector<Index> rows_ = all_indices(n_);
  double goal_;
  Precision precision_;
  Iterate at_;  ///< Not feasible until the end.
  std::vector<double> ridges_;
  std::vector<double> targets_;
  std::optional<LowRankInverse<T>> inverse_;
  std::vector<double> balance_;  ///< That inverse times ones, once it is needed.
};

bool suits_newton(const Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                  const Iterate& iterate) {
  const Source::Traits traits = gram.traits();
  constexpr Index fewest_rows = 8000;
  // Working sets then compute each entry about once.
  const bool is_cached = traits.is_costly() &&
                         ColumnCache<float>::whole_bytes(gram.size()) <= 2 * settings.cache_bytes;
  const bool suits_passes =
      traits.has_symmetric_products && !traits.may_skip && !traits.is_expensive && !is_cached;
  // It has no dual point to show, or to save, before the end.
  const bool may_stop_early =
      gram.meter().is_limited() || settings.max_iterations || settings.journal;
  return problem.size() >= fewest_rows && suits_passes && !may_stop_early &&
         settings.is_semidefinite && std::isfinite(problem.c) &&
         std::ranges::min(problem.weights) > 0 &&
         std::ranges::none_of(iterate.coefficients, std::identity());
}

}  // namespace

void solve_logistic(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                    Iterate& iterate) {
  if (suits_newton(gram, problem, settings, iterate)) {
    // Woodbury's identity magnifies the rounding in the factor by the condition number.
    double condition = 0;
    for (Index i = 0; i < problem.size(); ++i)
      condition += problem.c * problem.weights[i] * std::pow(gram.magnitude(i), 2) / 4;
    const bool is_narrow = gram.traits().fastest == Precision::float32 && condition < 1e7;
    std::optional<Iterate> near = is_narrow
                                      ? LogisticNewton<float>(gram, problem, settings).solve()
                                      : LogisticNewton<double>(gram, problem, settings).solve();
    if (near) iterate = std::move(*near);
    if (iterate.stop != StopReason::converged) return;
  }
  solve_box_qp(gram, problem, settings, iterate);
}

}  // namespace mercer
