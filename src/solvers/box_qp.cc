#include "solvers/box_qp.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "solvers/active_set.h"
#include "solvers/box.h"
#include "solvers/box_plan.h"
#include "solvers/selection.h"
#include "solvers/values.h"
#include "solvers/working_sets.h"

namespace mercer {
namespace {

/// Runs the rounds in T. All its state that matters is in the iterate.
template <Real T>
class BoxSolver {
 public:
  BoxSolver(Gram& gram, const Subproblem& problem, const SolverSettings& settings, Iterate& iterate)
      : gram_(gram),
        problem_(problem),
        settings_(settings),
        iterate_(iterate),
        box_(problem, iterate),
        active_(problem.size()),
        plan_(gram, box_, settings, precision),
        sets_(gram, box_, plan_),
        tolerance_(box_tolerance(problem, settings)),
        goal_(0.9 * tolerance_),
        max_steps_(
            settings.max_iterations.value_or(std::max<Index>(10'000'000, 1000 * problem.size()))) {}

  /// Sets the iterate's stop reason and intercept. In float32, `precision` asks for float64.
  void solve() {
    try {
      iterate_.stop = iterate();
      active_.catch_up(gram_, iterate_, accuracy_);
    } catch (const Interrupted& interruption) {
      iterate_.stop = interruption.reason;
    }
    iterate_.has_values = active_.is_whole();
    iterate_.intercept = intercept();
    iterate_.learned = problem_.form == Form::margin ? -box_.epsilon() : box_.epsilon();
  }

 private:
  static constexpr Precision precision = precision_of<T>;

  StopReason iterate() {
    if (should_grow()) active_.start_from_sample(box_, settings_.scale);
    bool has_grown = false;
    while (true) {
      box_.level_sides(active_.rows());
      scan_.take(box_, active_.rows());
      if (std::exchange(has_grown, false) && active_.shrink_to_margin(box_, scan_)) continue;
      const Extremes extremes = scan_.extremes;
      if (extremes.violation() > std::max(goal(), active_.is_growing() ? spread_ / 2 : 0)) {
        if (const auto stop = run_round(extremes)) return *stop;
      } else if (active_.is_growing()) {
        has_grown = active_.grow(box_, gram_, iterate_, accuracy_);
      } else if (!active_.is_whole()) {
        active_.take_back(gram_, iterate_, accuracy_);
      } else if (!settings_.allows_for_rounding || widened_extremes().violation() <= tolerance_) {
        return StopReason::converged;
      } else if (!resolve_doubt(extremes)) {
        return StopReason::precision;
      }
    }
  }

  /// A cache computes its columns on all the rows, so it would save nothing.
  [[nodiscard]] bool should_grow() const {
    return settings_.shrinking && settings_.is_semidefinite && !plan_.has_cache() &&
           !gram_.traits().is_free && !box_.has_sides() &&
           std::ranges::none_of(iterate_.coefficients, std::identity());
  }

  std::optional<StopReason> run_round(Extremes extremes) {
    if (iterate_.iterations >= max_steps_) return StopReason::iteration_limit;
    if (!std::isfinite(extremes.violation()) || is_swamped()) return StopReason::precision;
    report_progress(extremes.violation());
    if (settings_.shrinking && active_.shrink(box_, scan_)) return std::nullopt;

    const bool takes_all = plan_.takes_all_rows() && active_.is_whole();
    BoxPlan::Sets wanted{problem_.size()};
    if (takes_all) {
      sets_.choose_all();
    } else {
      wanted = plan_.sets(std::ssize(active_.rows()), scan_.free);
      if (const auto obstacle = fit_within_limits(wanted)) return obstacle;
      sets_.choose(wanted, active_.rows(), scan_);
    }
    const Index size = std::ssize(sets_.members().front());
    const double reduction = plan_.reduction(size, std::ssize(active_.rows()), scan_.free);
    const double round_goal = std::max(extremes.violation() / reduction, 0.7 * goal());
    // Steps over all the rows soon stop to let the settled ones be shrunk.
    const Index steps =
        std::min((takes_all ? 2 : 100) * size * wanted.count, max_steps_ - iterate_.iterations);
    if (!sets_.advance(round_goal, steps, active_.rows(), accuracy_, iterate_)) {
      gram_.meter().check();
      return StopReason::precision;
    }
    noise_ = free_error();
    if (timer_.rings()) settings_.journal.put(0, iterate_.coefficients);
    return std::nullopt;
  }

  /// Returns the limit that leaves room for no working set, if there is one.
  std::optional<StopReason> fit_within_limits(BoxPlan::Sets& sets) const {
    const Index smallest = box_.has_sides() ? 8 : 2;
    while (const auto obstacle = obstacle_to_round(sets)) {
      if (sets.size <= smallest) return obstacle;
      if (sets.count == 1) sets.size = std::max(smallest, sets.size / 2);
      sets.count = ceil_div(sets.count, 2);
      sets.are_local = sets.are_local && sets.size >= smallest_neighbourhood;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<StopReason> obstacle_to_round(BoxPlan::Sets sets) const {
    if (!settings_.reserve_for_values || !gram_.meter().is_limited()) return std::nullopt;
    const Index members = sets.count * sets.size;
    return gram_.meter().obstacle(
        gram_.cost(problem_.size() + sets.size, members) +
        (sets.are_local ? gram_.cost(problem_.size(), sets.count * seeds_per_set + 1) : 0) +
        active_.catch_up_cost(box_, gram_, members));
  }

  [[nodiscard]] double error(Index i) const {
    return error_deviations * std::sqrt(iterate_.variances[i]) + iterate_.left_out;
  }

  /// The mean over the free variables of the last round's first set.
  [[nodiscard]] double free_error() const {
    double sum = 0;
    double count = 0;
    for (const Index i : sets_.members().front()) {
      if (!box_.is_free(i)) continue;
      sum += error(i);
      ++count;
    }
    return sum / std::max(count, 1.0);
  }

  /// There is no point in solving far below the rounding of values that must then be recomputed.
  [[nodiscard]] double goal() const {
    return settings_.allows_for_rounding ? std::max(goal_, noise_ / 2) : goal_;
  }

  /// The extremes, if every value were as wrong as it may be.
  [[nodiscard]] Extremes widened_extremes() const {
    Extremes widened = box_.no_extremes();
    for (const Index i : active_.rows()) {
      widened.include(box_.up(i) + error(i), box_.down(i) - error(i));
    }
    return widened;
  }

  /// Whether rounding has grown to the size of the targets, so that further rounds mean nothing.
  /// Cheap products are exact and show nothing of the blocks' rounding, but a stall would.
  [[nodiscard]] bool is_swamped() const {
    if (precision == Precision::float32 && gram_.traits().has_cheap_products &&
        iterate_.iterations > 100 * problem_.size()) {
      return true;
    }
    return std::ranges::any_of(sets_.members(), [&](Indices set) {
      return std::ranges::any_of(set, [&](Index i) { return !(error(i) < spread_); });
    });
  }

  /// The rule holds as computed, but not with the errors allowed for. Returns whether something
  /// could be done about that.
  bool resolve_doubt(Extremes extremes) {
    constexpr int most_attempts = 8;
    if (++attempts_ > most_attempts) return false;
    const double doubt = widened_extremes().violation() - extremes.violation();
    // Where recomputed values set off moves as long as before, their block is lost in rounding.
    if (doubt > std::max(tolerance_, std::exchange(last_doubt_, doubt) / 3)) return false;
    noise_ = 0;
    if (doubt < tolerance_ / 2) {
      goal_ = std::min(0.9 * goal_, tolerance_ - 1.2 * doubt);
      return true;
    }
    // Twice the error takes in the rows that the corrections to come may bring into play.
    std::vector<Index> doubtful;
    for (const Index i : active_.rows()) {
      const double reach = 2 * error(i);
      const bool is_near = box_.up(i) + reach > extremes.down || box_.down(i) - reach < extremes.up;
      // A support vector's error goes into the norm, and there it would widen the gap.
      const bool blurs_gap = box_.coefficient(i) != 0 && error(i) > 10 * tolerance_;
      if ((is_near && reach > tolerance_ - goal_) || blurs_gap) doubtful.push_back(i);
    }
    const bool as_modelled = recompute_values(gram_, iterate_, doubtful, 100 * accuracy_.tolerance);
    return as_modelled || precision == Precision::float64;
  }

  /// LIBSVM's choice at the optimum. Short of it, the one that is best for the coefficients.
  [[nodiscard]] double intercept() {
    if (!problem_.has_intercept) return 0;
    const bool is_short = iterate_.stop != StopReason::converged && iterate_.has_values;
    if (is_short && problem_.form == Form::plain) return problem_.best_intercept(iterate_.values);
    return box_.settle_intercept(active_.rows());
  }

  void report_progress(double violation) const {
    if (!settings_.reports_progress) return;
    // The violation stays high while the support vectors are found, at about a step for each.
    const auto steps = static_cast<double>(iterate_.iterations);
    const double found = steps / (steps + static_cast<double>(problem_.size()) / 2);
    const double closed = std::max(0.0, std::log(spread_ / violation) / std::log(spread_ / goal_));
    gram_.meter().set_progress(found / 2 + closed * (1 - found / 2));
  }

  Gram& gram_;
  const Subproblem& problem_;
  const SolverSettings& settings_;
  Iterate& iterate_;
  Box box_;
  ActiveSet active_;
  KktScan scan_;
  BoxPlan plan_;
  WorkingSets<T> sets_;
  double tolerance_;
  /// What products leave out adds up, so each gets a very small share of the tolerance.
  Accuracy accuracy_{precision, 1e-5 * tolerance_};
  double goal_;  ///< For the computed violation. It leaves room for rounding within the tolerance.
  double spread_ = problem_.spread();
  Index max_steps_;
  int attempts_ = 0;
  double noise_ = 0;
  double last_doubt_ = infinity;
  Journal::Timer timer_{settings_.journal};
};

}  // namespace

double box_tolerance(const Subproblem& problem, const SolverSettings& settings) {
  const double spread = problem.spread();
  return settings.tolerance.value_or(default_box_tolerance) *
         (spread > 0 ? std::min(spread, 1.0) : 1);
}

void solve_box_qp(Gram& gram, const Subproblem& problem, const SolverSettings& settings,
                  Iterate& iterate) {
  if (!settings.float64 && gram.traits().fastest == Precision::float32) {
    BoxSolver<float>(gram, problem, settings, iterate).solve();
    if (!settings.keeps_cache) gram.cache_columns(0, Precision::float32);
    if (iterate.stop != StopReason::precision) return;
    try {
      recompute_values(gram, iterate, all_indices(problem.size()), 0);
    } catch (const Interrupted& interruption) {
      iterate.stop = interruption.reason;
      return;
    }
  }
  BoxSolver<double>(gram, problem, settings, iterate).solve();
  if (!settings.keeps_cache) gram.cache_columns(0, Precision::float64);
}

Index least_box_memory(Index rows) {
  return WorkingBlock<double>::bytes(std::min(rows, smallest_working_set));
}

}  // namespace mercer
