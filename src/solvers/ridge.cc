#include "solvers/ridge.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "compute/parallel.h"
#include "solvers/many_targets.h"
#include "solvers/preconditioners.h"
#include "solvers/ridge_target.h"

namespace mercer {
namespace {

class RidgeSolver {
 public:
  RidgeSolver(Gram& gram, std::span<const Subproblem> problems, const SolverSettings& settings,
              std::span<Iterate> iterates)
      : gram_(gram),
        settings_(settings),
        is_semidefinite_(settings.is_semidefinite),
        has_intercept_(problems.front().has_intercept),
        rows_(all_indices(gram.size())),
        weights_(problems.front().weights),
        tolerance_(settings.tolerance.value_or(default_ridge_tolerance)),
        steps_left_(settings.max_iterations.value_or(1000)) {
    for (const double weight : weights_) {
      ridges_.push_back(1 / (2 * problems.front().c * weight));
    }
    targets_.reserve(problems.size());
    for (std::size_t t = 0; t < problems.size(); ++t) {
      targets_.emplace_back(problems[t], ridges_, tolerance_, settings, iterates[t]);
    }
  }

  /// Returns why any target that is not converged stopped.
  StopReason solve() {
    try {
      const Index break_even = factor_cost_in_passes();
      const Index usual_passes =
          takes_neighbours() ? std::lround(6 - 3 * std::log10(tolerance_ + 1e-16)) : 60;
      if (!factor_fits()) {
        iterate(steps_left_);
      } else {
        if (break_even > usual_passes && is_well_posed()) iterate(break_even);
        factor();
      }
    } catch (const Interrupted& interruption) {
      return interruption.reason;
    }
    return steps_left_ == 0 ? StopReason::iteration_limit : StopReason::precision;
  }

  [[nodiscard]] bool is_converged(std::size_t target) const {
    return targets_[target].is_converged();
  }

 private:
  using Targets = std::vector<RidgeTarget*>;

  [[nodiscard]] double order() const { return static_cast<double>(gram_.size()); }

  /// A core does about 8 multiply-adds a cycle in float64.
  [[nodiscard]] Index factor_cost_in_passes() const {
    const double pass = gram_.traits().cycles_per_entry + static_cast<double>(targets_.size()) / 4;
    return static_cast<Index>(order() * to_double(settings_.scale) / 6 / 8 / pass);
  }
  [[nodiscard]] bool factor_fits() const {
    return Cholesky::bytes(gram_.size()) <= settings_.memory_bytes &&
           !gram_.meter().obstacle(gram_.cost(gram_.size(), gram_.size() * 2));
  }
  [[nodiscard]] double condition_bound() {
    double sum = 0;
    for (const Index i : rows_) sum += gram_.diagonal()[i] / ridges_[i];
    return sum;
  }
  [[nodiscard]] bool is_well_posed() { return is_semidefinite_ && condition_bound() < 1e9; }

  [[nodiscard]] Targets unconverged() {
    Targets result;
    for (RidgeTarget& target : targets_) {
      if (!target.is_converged()) result.push_back(&target);
    }
    return steps_left_ > 0 ? result : Targets{};
  }

  /// The light jitter is just enough to outweigh rounding. If the system is singular that gives
  /// huge coefficients, whose products are mostly rounding. The heavy one then acts as a small
  /// ridge, and gives nearly the weighted least-squares fit.
  [[nodiscard]] std::vector<double> jittered_ridges(double heavy) {
    double typical = 0;
    for (const Index i : rows_) typical += weights_[i] * std::abs(gram_.diagonal()[i]) / order();
    std::vector<double> ridges = ridges_;
    for (const Index i : rows_) {
      const double light =
          4 * order() * epsilon(Precision::float64) * std::abs(gram_.diagonal()[i]);
      ridges[i] = std::max({ridges[i], light, heavy * typical / weights_[i]});
    }
    return ridges;
  }

  void factor() {
    const Targets all = unconverged();
    // Its rounding is bounded more loosely, and what that leaves in doubt goes on below.
    if (pays_to_step_together(gram_.size(), std::ssize(all), settings_.memory_bytes) &&
        is_well_posed() && !gram_.meter().obstacle(gram_.cost(gram_.size(), gram_.size() * 3))) {
      gram_.meter().set_stage("factoring");
      inverse_ = {};
      step_together(gram_, ridges_, has_intercept_, all);
      --steps_left_;
    }
    for (const double heavy : {0.0, 1e-8, 1e-4}) {
      Targets live = unconverged();
      if (heavy > 1e-8) std::erase_if(live, std::mem_fn(&RidgeTarget::has_model));
      if (live.empty() || (heavy > 0 && is_well_posed())) return;
      gram_.meter().set_stage("factoring");
      inverse_ = {};  // The low-rank one's memory is needed.
      const Cholesky cholesky = factor_whole(gram_, jittered_ridges(heavy));
      set_inverse([&](double* x) { cholesky.solve(x); });
      for (RidgeTarget* target : live) target->restart();
      while (!live.empty() && steps_left_ > 0) {
        std::vector<double> before;
        for (const RidgeTarget* target : live) before.push_back(target->residual());
        step(live, false, Precision::float64);
        std::erase_if(live, [&, k = 0](const RidgeTarget* target) mutable {
          return !(target->residual() < 0.7 * before[k++]) || target->is_converged();
        });
      }
    }
  }

  void iterate(Index most_steps) {
    Targets live = unconverged();
    if (live.empty()) return;
    gram_.meter().set_stage("preconditioning");
    Precision precision = suits_float32() ? Precision::float32 : Precision::float64;
    // Woodbury's identity magnifies the rounding in the factor by the condition number.
    const bool is_narrow = precision == Precision::float32 && condition_bound() < 1e7;
    set_inverse(is_narrow ? low_rank_inverse<float>() : low_rank_inverse<double>());
    gram_.meter().set_stage("solving");

    double last_replaced = 1;
    bool may_refresh = precision == Precision::float32;
    for (Index count = 0; !live.empty() && count < most_steps; ++count, live = unconverged()) {
      step(live, true, precision);
      // Once, while that hardly disturbs the recurrence, the first long steps' rounding is taken
      // out.
      const auto will_be_swamped = [&](auto* t) {
        return t->noise() > tolerance_ && t->residual() < 100 * t->noise();
      };
      if (may_refresh && std::ranges::any_of(live, will_be_swamped)) {
        may_refresh = false;
        replace_values(live, false);
        continue;
      }
      // Below its rounding error, the recurrence's residual says nothing about the true one.
      if (std::ranges::all_of(live, [](auto* t) { return t->residual() > t->noise() / 4; }))
        continue;
      if (unconverged().empty()) return;
      replace_values(live, true);
      const double reached = worst_residual(live);
      if (!(reached < last_replaced / 4)) {
        if (precision == Precision::float64) return;
        precision = Precision::float64;
      }
      last_replaced = reached;
    }
  }

  template <Real T>
  [[nodiscard]] Inverse low_rank_inverse() {
    const auto low_rank = std::make_shared<const LowRankInverse<T>>(
        gram_, ridges_, preconditioner_rank<T>(), takes_neighbours(), settings_.seed);
    return [low_rank](double* x) { low_rank->solve(x); };
  }

  /// With them, a rough kernel takes about three passes for each digit.
  [[nodiscard]] bool takes_neighbours() const {
    constexpr Index fewest_rows = 4000;  // On fewer, their small squares outweigh the passes.
    const Source::Traits traits = gram_.traits();
    const Index n = gram_.size();
    return settings_.is_rough && is_semidefinite_ && !traits.is_free && !traits.is_expensive &&
           !traits.is_remote && n > fewest_rows &&
           LowRankInverse<double>::bytes_with_neighbours(n) <= settings_.memory_bytes &&
           !gram_.meter().obstacle(8 * NeighbourFactor::cost(n));
  }

  /// Building it costs n·rank² multiply-adds, which is at most that of some thirty passes.
  template <Real T>
  [[nodiscard]] Index preconditioner_rank() const {
    if (!is_semidefinite_) return 0;
    const Index n = gram_.size();
    const double worthwhile = std::sqrt(320 * order() * gram_.traits().cycles_per_entry);
    Index rank = std::min(n / 2, static_cast<Index>(worthwhile));
    const Index memory = std::min(settings_.memory_bytes, Index{1} << 30);
    while (rank > 0 && (LowRankInverse<T>::bytes(n, rank) > memory ||
                        gram_.meter().obstacle(gram_.cost(n, 4 * rank)))) {
      rank = rank * 15 / 16;
    }
    return rank;
  }

  /// Rounding perturbs K by a matrix whose norm is about the root sum of squares of a row of it,
  /// and that must stay well below the ridge.
  [[nodiscard]] bool suits_float32() {
    if (settings_.float64 || gram_.traits().fastest != Precision::float32) return false;
    double squares = 0;
    for (const Index i : rows_) {
      const auto [relative, absolute] = gram_.rounding(i, Precision::float32);
      const double diagonal = std::abs(gram_.diagonal()[i]);
      const double error = (relative * diagonal + absolute * std::sqrt(diagonal)) / ridges_[i];
      squares += error * error;
    }
    // That takes all of a row's entries to be large, and a rough kernel's fall away quickly.
    return squares < (takes_neighbours() ? 10 : 0.01);
  }

  void set_inverse(Inverse inverse) {
    inverse_ = std::move(inverse);
    balance_.assign(has_intercept_ ? gram_.size() : 0, 1);
    if (has_intercept_) inverse_(balance_.data());
  }

  void step(const Targets& live, bool conjugate, Precision precision) {
    const Index n = gram_.size();
    std::vector<double> directions(live.size() * n);
    parallel_for(std::ssize(live), 1, [&](Index t, Index) {
      gram_.meter().check();
      std::ranges::copy(live[t]->direction(inverse_, balance_, conjugate), &directions[t * n]);
    });
    const Product product = gram_.product(rows_, rows_, directions, precision);
    for (Index t = 0; t < std::ssize(live); ++t) {
      live[t]->step(&product.values[t * n], &product.variances[t * n], conjugate);
    }
    --steps_left_;
    if (timer_.rings()) {
      for (Index t = 0; t < std::ssize(targets_); ++t)
        settings_.journal.put(t, targets_[t].coefficients());
    }
    if (settings_.reports_progress) {
      gram_.meter().set_progress(std::log(worst_residual(live)) / std::log(tolerance_));
    }
  }

  void replace_values(const Targets& live, bool restarts) {
    const Index n = gram_.size();
    std::vector<double> coefficients;
    for (const RidgeTarget* target : live) {
      coefficients.insert(coefficients.end(), target->coefficients().begin(),
                          target->coefficients().end());
    }
    const Product product = gram_.product(rows_, rows_, coefficients, Precision::float64);
    for (Index t = 0; t < std::ssize(live); ++t) {
      live[t]->replace_values(&product.values[t * n], &product.variances[t * n], restarts);
    }
  }

  [[nodiscard]] static double worst_residual(const Targets& live) {
    double worst = 0;
    for (const RidgeTarget* target : live) worst = std::max(worst, target->best_residual());
    return worst;
  }

  Gram& gram_;
  const SolverSettings& settings_;
  bool is_semidefinite_;
  bool has_intercept_;
  std::vector<Index> rows_;
  std::span<const double> weights_;
  std::vector<double> ridges_;
  double tolerance_;
  Index steps_left_;
  std::vector<RidgeTarget> targets_;
  Inverse inverse_;
  std::vector<double> balance_;
  Journal::Timer timer_{settings_.journal};
};

}  // namespace

void solve_ridge(Gram& gram, std::span<const Subproblem> problems, const SolverSettings& settings,
                 std::span<Iterate> iterates) {
  RidgeSolver solver(gram, problems, settings, iterates);
  const StopReason trouble = solver.solve();
  for (std::size_t t = 0; t < iterates.size(); ++t) {
    iterates[t].stop = solver.is_converged(t) ? StopReason::converged : trouble;
  }
}

}  // namespace mercer
