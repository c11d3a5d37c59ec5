#include "solvers/newton.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "compute/root.h"
#include "solvers/ball.h"
#include "solvers/box_qp.h"
#include "solvers/ridge.h"

namespace mercer {
namespace {

double squares(const std::vector<double>& x) { return dot(x.data(), x.data(), std::ssize(x)); }

class Newton {
 public:
  Newton(const Design& design, Indices rows, const Subproblem& problem, Index most_steps,
         Hessian& hessian, Meter& meter)
      : design_(design),
        rows_(rows),
        problem_(problem),
        most_steps_(most_steps),
        hessian_(hessian),
        meter_(meter),
        at_(problem, design.rank()) {
    if (problem.has_intercept) at_.intercept = problem.best_intercept(at_.values);
    least_objective_ = 1e-6 * problem.total_loss(at_.values, at_.intercept);
    if (problem.is_piecewise_linear()) softness_ = unit_;
  }

  [[nodiscard]] const LinearIterate& iterate() const { return at_; }
  [[nodiscard]] bool is_smooth() const { return softness_ == 0; }

  /// From now on it keeps its state there, and starts from what an earlier run kept.
  void keep_in(const Journal& journal) {
    journal_ = journal;
    timer_ = Journal::Timer(journal);
  }

  /// Resumes from where it is, with μ = 1/C, to that relative gap.
  StopReason solve(double mu, double tolerance) {
    // A new C moves the solution further than a sharp smoothing can follow in a few steps.
    if (!is_smooth() && mu != mu_)
      softness_ = std::max(softness_, unit_ * std::min(0.1, std::abs(mu / mu_ - 1)));
    mu_ = mu;
    StopReason stop{};
    try {
      problem_.comm.together([&] {
        if (journal_) resume();
        stop = descend(tolerance);
      });
    } catch (const Interrupted& interruption) {
      stop = interruption.reason;
    }
    if (at_.iterations > 0) keep();
    return stop;
  }

 private:
  /// Calls visit(key, part) for parts that are small beside the memory.
  template <class Visitor>
  void for_each_part_of_anchors(Visitor visit) {
    constexpr Index part = 1 << 20;
    for (Index first = 0; !is_smooth() && first < problem_.size(); first += part) {
      visit(first + 1, std::span(anchors_).subspan(first, std::min(part, problem_.size() - first)));
    }
  }

  void keep() {
    if (!journal_) return;
    for_each_part_of_anchors(
        [&](Index key, std::span<const double> part) { journal_.put(key, part); });
    std::vector<double> state = at_.weights;
    state.insert(state.end(), {at_.intercept, softness_});
    journal_.put(0, state);
  }

  /// The leader's model goes with any rank's anchors, should a kill have left them a step apart.
  void resume() {
    const Index rank = design_.rank();
    std::vector<double> state(rank + 2);
    if (!problem_.comm.any(problem_.comm.leads() && journal_.read(0, state))) return;
    problem_.comm.add_up(state);
    const auto take = [&](Index k, double value) { return (spare_[k] = value, 0.0); };
    design_.sweep(rows_, std::span(state).first(rank), take, meter_);
    (void)problem_.comm.any(false);  // No rank takes the model unless all can.
    at_.values.swap(spare_);
    at_.weights.assign(state.begin(), state.begin() + rank);
    at_.intercept = state[rank];
    softness_ = state[rank + 1];
    for_each_part_of_anchors([&](Index key, std::span<double> part) { journal_.read(key, part); });
  }

  StopReason descend(double tolerance) {
    for (int stalls = 0; stalls < 3; ++at_.iterations) {
      const auto [objective, slack, smoothing] = respond();
      const std::vector<double> descent = steepest_descent();
      const double scale = std::max(std::abs(objective), least_objective_);
      if (slack + squares(descent) / (2 * mu_) <= tolerance * scale) return StopReason::converged;
      if (at_.iterations >= most_steps_) return StopReason::iteration_limit;
      if (journal_ && problem_.comm.any(timer_.rings())) keep();

      hessian_.assign(std::move(curvatures_), mu_, meter_);
      const std::vector<double> direction = hessian_.solve(descent, meter_);
      const double decrement = dot(descent.data(), direction.data(), design_.rank());
      // The step to new anchors must outweigh the error in solving for them.
      if (slack > tolerance * scale / 2 && decrement < std::min(slack, smoothing) / 4) {
        sharpen();
      } else {
        stalls = step(direction) * decrement > 1e-18 * scale ? 0 : stalls + 1;
      }
    }
    return StopReason::precision;
  }

  [[nodiscard]] Response response(Index i, double shift = 0) const {
    return problem_.term(i).response(at_.values[i] + at_.intercept + shift, anchors_[i], softness_);
  }

  /// Three sums over all the shards' rows, of what terms(i) gives for each.
  template <class Terms>
  [[nodiscard]] Slope sum_rows(Terms terms) const {
    const Index grain = grain_for(10);
    std::vector<Slope> parts(ceil_div(problem_.size(), grain));
    parallel_for(problem_.size(), grain, [&](Index begin, Index end) {
      meter_.check();
      Slope part;
      for (Index i = begin; i < end; ++i) part += terms(i);
      parts[begin / grain] = part;
    });
    Slope sum;
    for (const Slope& part : parts) sum += part;
    return sum_over(problem_.comm, sum);
  }

  /// The derivative of the smoothed loss, a `length` along a change of the values.
  template <class Change>
  [[nodiscard]] Slope loss_slope(Change change, double length) const {
    return sum_rows([&](Index i) {
      const auto [t, rate] = response(i, length * change(i));
      const double moved = problem_.weights[i] * change(i);
      return Slope{-moved * t, moved * change(i) * rate, std::abs(moved * t)};
    });
  }

  struct Standing {
    double objective;
    double slack;      ///< The part of the gap that is due to the smoothing.
    double smoothing;  ///< Twice what that takes from the gains.
  };

  /// Takes the best intercept, and the dual point that the values call for.
  Standing respond() {
    if (problem_.has_intercept && spread_ > 0) {
      const auto slope = [&](double b) { return loss_slope([](Index) { return 1.0; }, b); };
      at_.intercept += find_root(slope, -infinity, infinity, 0, 1e-12, unit_);
    }
    curvatures_ = {problem_.size(), spare_.get_allocator()};
    for (Index i = 0; i < problem_.size(); ++i) {
      const auto [t, rate] = response(i);
      spare_[i] = problem_.weights[i] * t;
      curvatures_.add(rows_[i], problem_.weights[i] * rate);
    }
    problem_.balance(spare_);
    move_duals(spare_);

    const auto [loss, slack, smoothing] = sum_rows([&](Index i) {
      const double w = problem_.weights[i];
      const double u = at_.values[i] + at_.intercept;
      const double own = problem_.loss(u, problem_.targets[i]);
      if (is_smooth()) return Slope{w * own};
      const double t = at_.duals[i] / w;
      return Slope{w * own, w * (own - problem_.term(i).gain(t) + t * u),
                   softness_ * w * (t - anchors_[i]) * (t - anchors_[i])};
    });
    return {loss + mu_ * squares(at_.weights) / 2, slack, smoothing};
  }

  /// Swaps them in. Near the end, few of a piecewise linear loss's variables still move, so Φᵀ·v is
  /// updated with their changes alone.
  void move_duals(RowVector<double>& duals) {
    moves_.rows.clear();
    moves_.weights.clear();
    for (Index i = 0; i < problem_.size(); ++i) {
      moves_.add(rows_[i], is_smooth() ? duals[i] : duals[i] - at_.duals[i]);
    }
    std::vector<double> pull = design_.sweep(
        moves_.rows, {}, [&](Index k, double) { return moves_.weights[k]; }, meter_);
    problem_.comm.add_up(pull);
    if (!is_smooth()) add_scaled(pull.data(), 1, at_.pull.data(), design_.rank());
    at_.pull = std::move(pull);
    at_.duals.swap(duals);
  }

  /// Its last element is the intercept's, which is already at its best.
  [[nodiscard]] std::vector<double> steepest_descent() const {
    std::vector<double> descent = at_.pull;
    add_scaled(descent.data(), -mu_, at_.weights.data(), design_.rank());
    descent.push_back(0);
    return descent;
  }

  void sharpen() {
    for (Index i = 0; i < problem_.size(); ++i) anchors_[i] = at_.duals[i] / problem_.weights[i];
    softness_ = std::max(softness_ / 3, 1e-6 * unit_);
  }

  /// Moves to the minimum along the direction, and returns how far that is.
  double step(const std::vector<double>& direction) {
    const Index rank = design_.rank();
    RowVector<double>& changes = spare_;
    const auto keep = [&](Index k, double value) { return (changes[k] = value, 0.0); };
    design_.sweep(rows_, std::span(direction).first(rank), keep, meter_);
    const double along = mu_ * dot(at_.weights.data(), direction.data(), rank);
    const double own = mu_ * dot(direction.data(), direction.data(), rank);
    const auto slope = [&](double length) {
      Slope sum = loss_slope([&](Index i) { return changes[i] + direction[rank]; }, length);
      return sum += {along + length * own, own, 0};
    };
    const double first = std::abs(slope(0).value);
    const auto relative = [&](double length) {
      const Slope sum = slope(length);
      return Slope{sum.value, sum.rate, first};
    };
    const double length = find_root(relative, 0, infinity, 1, 1e-3);
    add_scaled(at_.weights.data(), length, direction.data(), rank);
    add_scaled(at_.values.data(), length, changes.data(), problem_.size());
    at_.intercept += length * direction[rank];
    return length;
  }

  const Design& design_;
  Indices rows_;
  const Subproblem& problem_;
  Index most_steps_;
  Hessian& hessian_;
  Meter& meter_;
  LinearIterate at_;
  RowVector<double> anchors_ = problem_.zeros();
  RowVector<double> spare_ = problem_.zeros();
  WeightedRows moves_{problem_.size(), spare_.get_allocator()};
  WeightedRows curvatures_;
  double spread_ = problem_.spread();
  double unit_ = spread_ > 0 ? spread_ / 2 : 1;
  double softness_ = 0;
  double least_objective_ = 0;
  double mu_ = 1;
  Journal journal_;
  Journal::Timer timer_{journal_};
};

LinearIterate shrunk_into_ball(const Subproblem& problem, LinearIterate at) {
  // The margin covers the rounding of the model's coefficients.
  const double factor = (1 - 1e-9) * problem.radius / std::sqrt(squares(at.weights));
  if (factor < 1) {
    for (double& weight : at.weights) weight *= factor;
    for (double& value : at.values) value *= factor;
  }
  if (problem.has_intercept) at.intercept = problem.best_intercept(at.values);
  return at;
}

}  // namespace

Bounds bounds_in_span(const Subproblem& problem, const LinearIterate& at) {
  const double loss = problem.total_loss(at.values, at.intercept);
  return {.objective = loss + squares(at.weights) / (2 * problem.c),
          .loss = loss,
          .lower = dual_bound(problem, at.duals, squares(at.pull), at.intercept).value};
}

double primal_goal(const Subproblem& problem, std::optional<double> asked) {
  const double tolerance =
      asked.value_or(problem.loss.is<Squared>() ? default_ridge_tolerance : default_box_tolerance);
  return std::max(problem.is_piecewise_linear() ? tolerance / 10 : tolerance * tolerance, 1e-11);
}

LinearIterate solve_primal(const Design& design, Indices rows, const Subproblem& problem,
                           const SolverSettings& settings, Hessian& hessian, Meter& meter) {
  constexpr Index usual_steps = 2000;
  const double goal = primal_goal(problem, settings.tolerance);
  Newton newton(design, rows, problem, settings.max_iterations.value_or(usual_steps), hessian,
                meter);
  if (std::isinf(problem.radius)) {
    newton.keep_in(settings.journal);
    // Without any regularisation there is no gap to stop on.
    const double weight = problem.total_weight();
    const bool is_free = std::isinf(problem.c);
    const StopReason stop = newton.solve(is_free ? 1e-12 * (weight + 1) : 1 / problem.c, goal);
    LinearIterate result = shrunk_into_ball(problem, newton.iterate());
    result.stop = is_free && stop == StopReason::converged ? StopReason::precision : stop;
    return result;
  }

  LinearIterate best = newton.iterate();
  Bounds best_bounds = bounds_in_span(problem, best);
  const auto solve = [&](const Subproblem& inner, double tightening) {
    const StopReason stop = newton.solve(1 / inner.c, goal * tightening);
    LinearIterate inside = shrunk_into_ball(problem, newton.iterate());
    const Bounds bounds = bounds_in_span(problem, inside);
    if (bounds.gap() <= best_bounds.gap()) {
      best_bounds = bounds;
      best = std::move(inside);
    }
    return BallTrial{stop, std::sqrt(squares(newton.iterate().weights)),
                     bounds_in_span(inner, newton.iterate()).gap(), bounds};
  };
  const StopReason stop = search_ball(problem, 0, settings, solve);
  best.stop = stop;
  best.iterations = newton.iterate().iterations;
  return best;
}

}  // namespace mercer
