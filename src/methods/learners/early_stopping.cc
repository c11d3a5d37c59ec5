// Gradient descent in the kernel's space, from f = 0, where stopping early regularises.
//
// Step       With g = −w∘ℓ′(f + b) and μ = 1/C:  a ← (1 − ημ)·a + η·g,  then into the ball. The
//            intercept is always at its best. η = 1/(μ + L·σ), where L bounds ℓ″ and σ is the
//            largest eigenvalue of W·K, centred if there is an intercept.
// Kinks      Rounding one off makes L large and the steps short, so those steps have momentum.
// Filter     For the squared loss with equal weights, T steps fit the share
//            (1 − (1 − η·(2s + μ))ᵀ)·2s/(2s + μ) of y along an eigenvector of K of eigenvalue s.
// Cost       The triangle of the rows that the limits allow, once, and 2·rows² flops a step.
// Reference  Raskutti, Wainwright and Yu, Early stopping and non-parametric regression, 2014.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "compute/random.h"
#include "compute/root.h"
#include "compute/vectors.h"
#include "methods/learners/common.h"
#include "methods/learners/learners.h"
#include "solvers/bounds.h"
#include "solvers/box_qp.h"
#include "solvers/ridge.h"

namespace mercer {
namespace {

class GradientDescent {
 public:
  GradientDescent(const FitContext& context, Gram& gram, const Subproblem& problem)
      : context_(context), gram_(gram), problem_(problem), at_(size_) {}

  /// The iterate of the least objective. For a smooth loss that is the last.
  Iterate run() {
    constexpr Index usual_steps = 200;
    const Index steps = context_.options.max_iterations.value_or(usual_steps);
    const double tolerance = context_.options.tolerance.value_or(
        problem_.loss.is<Squared>() ? default_ridge_tolerance : default_box_tolerance);
    double least = settle();
    double lower = -infinity;
    const double negligible = 1e-6 * least;
    const auto is_solved = [&] {
      return least - lower <= tolerance * std::max(std::abs(least), negligible);
    };
    Iterate best = at_;
    Iterate before = at_;
    const bool has_kink = problem_.loss.dual(1).is_piecewise_linear();
    StopReason stop = StopReason::iteration_limit;
    Index taken = 0;
    try {
      const double top = top_eigenvalue();
      for (; taken < steps && !is_solved() && context_.oracle.is_semidefinite(); ++taken) {
        const Smoothed loss(problem_.loss, problem_.spread(),
                            1 - static_cast<double>(taken) / static_cast<double>(steps));
        if (has_kink) coast(before, taken);
        const Iterate direction = steepest(loss.softness);
        const double squares = squared_norm(direction, error_deviations).most();
        lower = std::max(
            lower, dual_bound(problem_, direction.coefficients, squares, at_.intercept).value);
        step(direction, loss.curvature * top);
        if (is_clearly_negative(at_)) context_.oracle.report_indefinite();
        if (const double objective = settle(); objective <= least) {
          least = objective;
          best = at_;
        }
      }
      if (is_solved()) stop = StopReason::converged;
      if (!context_.oracle.is_semidefinite()) stop = StopReason::precision;
    } catch (const Interrupted& interruption) {
      stop = interruption.reason;
    }
    best.iterations = taken;
    best.stop = stop;
    return best;
  }

 private:
  /// The function with those coefficients.
  Iterate expanded(std::vector<double> coefficients) {
    Product product = gram_.product(all_, all_, coefficients, Precision::float64);
    Iterate function;
    function.coefficients = std::move(coefficients);
    function.values = std::move(product.values);
    function.variances = std::move(product.variances);
    return function;
  }

  /// By the power method. It falls short, but the steps are stable unless that is by half.
  double top_eigenvalue() {
    constexpr int rounds = 12;
    const std::span<const double> w = problem_.weights;
    Random random(context_.options.seed);
    std::vector<double> v(size_);
    for (Index i = 0; i < size_; ++i) v[i] = w[i] * random.uniform();
    double top = 0;
    double floor = 0;  // Centring may leave nothing but rounding.
    for (int round = 0; round < rounds; ++round) {
      const Iterate f = expanded(v);
      const double squares = squared_norm(f, 0).value;
      if (!(squares > 0)) break;
      const double uncentred =
          std::inner_product(w.begin(), w.end(), f.values.begin(), 0.0, std::plus(),
                             [](double weight, double value) { return weight * value * value; });
      if (round == 0) floor = 1e-6 * uncentred / squares;
      const double mean = problem_.has_intercept ? dot(w.data(), f.values.data(), size_) /
                                                       std::reduce(w.begin(), w.end())
                                                 : 0;
      for (Index i = 0; i < size_; ++i) v[i] = w[i] * (f.values[i] - mean);
      top = std::max(floor, dot(v.data(), f.values.data(), size_) / squares);
      for (double& element : v) element /= top;
    }
    return top;
  }

  /// Minus the gradient of the smoothed loss, at that loss's best intercept. It is a dual point.
  Iterate steepest(double softness) {
    std::vector<double> pulls(size_);
    const auto slope = [&](double intercept) {
      Slope sum;
      for (Index i = 0; i < size_; ++i) {
        const auto [t, rate] = problem_.term(i).response(at_.values[i] + intercept, 0, softness);
        pulls[i] = problem_.weights[i] * t;
        sum += {-pulls[i], problem_.weights[i] * rate, std::abs(pulls[i])};
      }
      return sum;
    };
    const double spread = problem_.spread();
    slope(problem_.has_intercept && spread > 0
              ? find_root(slope, -infinity, infinity, at_.intercept, 1e-12, spread)
              : at_.intercept);
    problem_.balance(pulls);
    return expanded(std::move(pulls));
  }

  /// Nesterov's momentum: goes on along the last move, which began at `before`.
  void coast(Iterate& before, Index taken) {
    const double share = static_cast<double>(taken) / static_cast<double>(taken + 3);
    const Iterate earlier = std::exchange(before, at_);
    at_.scale(1 + share);
    add_scaled(at_.coefficients.data(), -share, earlier.coefficients.data(), size_);
    add_scaled(at_.values.data(), -share, earlier.values.data(), size_);
  }

  void step(const Iterate& direction, double stiffness) {
    const double mu = 1 / problem_.c;
    // With no curvature at all, the optimum is where the direction meets the ball.
    const double size = mu + stiffness > 0
                            ? 1 / (mu + stiffness)
                            : problem_.radius / std::sqrt(squared_norm(direction, 0).value);
    if (!std::isfinite(size)) return;
    at_.scale(1 - size * mu);
    add_scaled(at_.coefficients.data(), size, direction.coefficients.data(), size_);
    add_scaled(at_.values.data(), size, direction.values.data(), size_);
    // The margin covers the rounding that the values gather.
    const double factor = (1 - 1e-9) * problem_.radius / std::sqrt(squared_norm(at_, 0).most());
    if (factor < 1) at_.scale(factor);
  }

  /// Takes the best intercept, and returns the objective.
  double settle() {
    if (problem_.has_intercept) at_.intercept = problem_.best_intercept(at_.values);
    return problem_.total_loss(at_.values, at_.intercept) +
           squared_norm(at_, 0).value / (2 * problem_.c);
  }

  const FitContext& context_;
  Gram& gram_;
  const Subproblem& problem_;
  Index size_ = problem_.size();
  std::vector<Index> all_ = all_indices(size_);
  Iterate at_;
};

Fitted fit_early_stopping(const FitContext& context) {
  const auto most_rows = [&] {
    Ceiling rows{context.all_rows()};
    rows.cap(context.limits.rank, StopReason::rank);
    if (const auto left = context.meter.evaluations_left()) {
      rows.cap(largest(rows.size, [&](Index n) { return Gram::triangle_cost(n) <= *left; }),
               StopReason::budget);
    }
    rows.cap(largest(rows.size, [&](Index n) { return context.footprint.can_retain(n); }),
             StopReason::memory_limit);
    return rows;
  };
  return grow_learner(context.meter, context.least_rows(), most_rows, [&](Index rows) {
    const Examples examples = stand_ins(context, rows);
    context.meter.set_stage("computing the kernel");
    Gram gram = context.oracle.gram(examples.rows(), context.meter);
    gram.retain();
    context.oracle.examine(gram);
    Fitted parts = learn_outputs(examples, gram, [&](Gram& own, const Subproblem& problem) {
      return GradientDescent(context, own, problem).run();
    });
    StopReason& stop = parts.report.stop_reason;
    if (!examples.is_whole() && !is_interruption(stop)) stop = StopReason::rank;
    return parts;
  });
}

}  // namespace

extern constexpr MethodSpec early_stopping_method{
    .objection = needs_semidefinite, .least_bytes = least_for_learner, .learn = fit_early_stopping};

}  // namespace mercer
