// The stochastic batch Perceptron.
//
// Step       It keeps a direction h with ‖h‖ ≤ 1, and every row's margin y·h(x). Think of the
//            margins as the floor of a basin with water in it. It draws a row from under the water,
//            adds η·y·k(x, ·) to h, and shrinks h back into the ball. As in Cotter's code, steps
//            come in twos, one for each basin, and the n-th two have η = 1/(2·√(n·max k(x, x))).
//            The model is the mean of the directions, over its water level.
// Departure  The paper fixes the volume of the water. Here the level is the γ for which h/γ has the
//            least objective, so that it solves the problem that was posed.
// Cost       One column for each step, and a sort of the rows for each run of steps.
// Reference  Cotter, Shalev-Shwartz and Srebro, The kernelized stochastic batch Perceptron, 2012.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "compute/random.h"
#include "compute/vectors.h"
#include "methods/learners/common.h"
#include "methods/learners/learners.h"
#include "solvers/bounds.h"

namespace mercer {
namespace {

/// The level, and the rows under it. With an intercept each class has a basin of its own, and the
/// same weight of both is covered. Without one, all the rows are on both sides at half their
/// weight.
class Water {
 public:
  Water(const Subproblem& problem, const Iterate& direction) {
    const auto [first, second] = basins(problem, direction);
    const double squares = squared_norm(direction, 0).most();
    // The margin covers the rounding that the values gather.
    const double lowest = (1 + 1e-9) * std::sqrt(squares) / problem.radius;
    // The objective is least where level × Σ weight × margin, over what is covered, is ‖h‖²/C.
    const double goal = squares / problem.c;
    const double part = problem.has_intercept ? 1 : 0.5;
    double sum = 0;
    double covered = 0;
    std::array<double, 2> passed{};  // The weight of each side's rows before the present ones.
    for (auto a = first.begin(), b = second.begin(); a != first.end() && b != second.end();) {
      const double height = (a->first + b->first) / 2;
      const std::array ends{passed[0] + part * problem.weights[a->second],
                            passed[1] + part * problem.weights[b->second]};
      const double end = std::min(ends[0], ends[1]);
      const double wanted =
          height > 0 && height >= lowest ? (goal / height - sum) / (2 * height) : infinity;
      if (wanted < 0) break;
      level_ = height;
      layers_.push_back({std::min(end, covered + wanted), {a->second, b->second}});
      if (covered + wanted <= end) return;
      sum += 2 * (end - covered) * height;
      covered = end;
      if (ends[0] == end) passed[0] += part * problem.weights[(a++)->second];
      if (ends[1] == end) passed[1] += part * problem.weights[(b++)->second];
    }
    level_ = sum > 0 ? std::max({level_, lowest, goal / sum}) : infinity;
  }

  /// Infinite if no multiple of the direction is better than none.
  [[nodiscard]] double level() const { return level_; }
  [[nodiscard]] bool is_empty() const { return layers_.empty(); }

  /// A row of that side, in proportion to its weight under the water.
  [[nodiscard]] Index draw(Index side, Random& random) const {
    const double depth = random.uniform() * layers_.back().top;
    return std::ranges::lower_bound(layers_, depth, {}, &Layer::top)->rows[side];
  }

 private:
  using Basin = std::vector<std::pair<double, Index>>;  ///< Margins and their rows, rising.
  struct Layer {
    double top;  ///< The weight of either side up to here.
    std::array<Index, 2> rows;
  };

  static std::pair<Basin, Basin> basins(const Subproblem& problem, const Iterate& direction) {
    std::array<Basin, 2> sides;
    for (Index i = 0; i < problem.size(); ++i) {
      const double y = problem.targets[i];
      sides[problem.has_intercept && y < 0 ? 1 : 0].emplace_back(y * direction.values[i], i);
    }
    for (Basin& side : sides) std::ranges::sort(side);
    if (!problem.has_intercept) sides[1] = sides[0];
    return {std::move(sides[0]), std::move(sides[1])};
  }

  double level_ = 0;
  std::vector<Layer> layers_;
};

/// Takes the steps after the first `taken`, all from the same water.
void step_towards(const Water& water, Index taken, Index count, double unit, Gram& gram,
                  const Subproblem& problem, Random& random, Iterate& direction) {
  std::map<Index, double> moves;
  for (Index t = taken + 1; t <= taken + count; ++t) {
    const Index row = water.draw(t % 2, random);
    moves[row] +=
        problem.targets[row] * unit / (2 * std::sqrt(static_cast<double>(ceil_div(t, 2))));
  }
  std::vector<Index> rows;
  std::vector<double> sizes;
  for (const auto& [row, size] : moves) {
    rows.push_back(row);
    sizes.push_back(size);
  }
  const Product change = gram.product(all_indices(gram.size()), rows, sizes, Precision::float64);
  add_scaled(direction.values.data(), 1, change.values.data(), gram.size());
  for (const auto& [row, size] : moves) direction.coefficients[row] += size;
  if (const double squares = squared_norm(direction, 0).value; squares > 1) {
    direction.scale(1 / std::sqrt(squares));
  }
}

Iterate run_batch_perceptron(Gram& gram, const Subproblem& problem, Index steps, double unit,
                             Random& random) {
  Iterate direction(problem.size());
  Iterate mean(problem.size());
  mean.stop = StopReason::rank;  // It has no stopping rule, so it always wants more.
  try {
    for (Index& taken = mean.iterations; taken < steps;) {
      const Water water(problem, direction);
      if (water.is_empty()) break;
      // Late steps are small, so a run of them can share a level, and a block of the kernel.
      const Index count = std::min({2 + 2 * (taken / 64), Index{64}, steps - taken});
      step_towards(water, taken, count, unit, gram, problem, random, direction);
      // Each direction counts in proportion to its step's number.
      const double earlier = static_cast<double>(taken) / static_cast<double>(taken + count);
      const double share = 1 - earlier * earlier;
      mean.scale(1 - share);
      add_scaled(mean.coefficients.data(), share, direction.coefficients.data(), problem.size());
      add_scaled(mean.values.data(), share, direction.values.data(), problem.size());
      taken += count;
    }
  } catch (const Interrupted& interruption) {
    mean.stop = interruption.reason;
  }
  mean.scale(1 / Water(problem, mean).level());
  if (problem.has_intercept) mean.intercept = problem.best_intercept(mean.values);
  return mean;
}

/// For each pair, if that many rows serve them all.
Ceiling most_steps(const FitContext& context, Index rows) {
  const TrainingSet& set = context.set;
  Ceiling steps{context.options.max_iterations.value_or(std::max<Index>(1000, 2 * rows)),
                StopReason::iteration_limit};
  if (const auto rank = context.limits.rank; rank && *rank < rows) {
    steps.cap(*rank / set.outputs(), StopReason::rank);
  }
  if (const auto left = context.meter.evaluations_left()) {
    steps.cap(*left / (std::max<Index>(rows, 1) * set.outputs_per_row()), StopReason::budget);
  }
  return steps;
}

Fitted fit_batch_perceptron(const FitContext& context) {
  const auto most_rows = [&] {
    const Footprint& footprint = context.footprint;
    Ceiling rows{context.all_rows()};
    if (const auto left = context.meter.evaluations_left()) {
      // Four rows for each step, or more if something else allows fewer steps.
      const Index each = *left / context.set.outputs_per_row();
      const auto balanced = static_cast<Index>(2 * std::sqrt(each));
      const Index steps = most_steps(context, std::min(balanced, rows.size)).size;
      rows.cap(std::max(std::min(balanced, each / 2), each / (steps + 1)), StopReason::budget);
    }
    rows.cap(largest(rows.size, [&](Index n) { return footprint.least(n) <= footprint.limit(); }),
             StopReason::memory_limit);
    const Ceiling steps = most_steps(context, rows.size);
    if (steps.size == 0) return steps;
    return rows.size < context.all_rows() ? rows : Ceiling{rows.size, steps.limit};
  };
  return grow_learner(context.meter, context.least_rows(), most_rows, [&](Index rows) {
    const Examples examples = stand_ins(context, rows);
    Gram gram = context.oracle.gram(examples.rows(), context.meter);
    const double diagonal = std::ranges::max(gram.diagonal());
    const double unit = diagonal > 0 ? 1 / std::sqrt(diagonal) : 1;
    const Ceiling steps = most_steps(context, examples.size());
    if (steps.size == 0) throw Interrupted(steps.limit);
    Random random(context.options.seed);
    return learn_outputs(examples, gram, [&](Gram& own, const Subproblem& problem) {
      return run_batch_perceptron(own, problem, steps.size, unit, random);
    });
  });
}

}  // namespace

extern constexpr MethodSpec batch_perceptron_method{
    .objection =
        [](Method method, const Problem& problem) {
          const std::optional<std::string> why = needs_hinge(method, problem);
          return why ? why : needs_semidefinite(method, problem);
        },
    .least_bytes = least_for_learner,
    .learn = fit_batch_perceptron};

}  // namespace mercer
