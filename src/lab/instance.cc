// Drawing a hard instance, and scoring coefficients on it.
#include <algorithm>
#include <cmath>

#include "compute/random.h"
#include "data/matrix_rows.h"
#include "lab/optimum.h"
#include "lab/setting.h"

namespace mercer::lab {
namespace {

/// Appendix A.1 and section 5. Pair i's second point is its first, or else block d + i.
std::vector<Index> draw_blocks(const Setting& setting, Random& random) {
  const Index d = setting.d;
  std::vector<Index> seconds(d);
  for (Index i = 0; i < d; ++i) seconds[i] = i + d * random.below(2);
  std::vector<Index> blocks(setting.m);
  if (setting.sampling == Sampling::independent) {
    for (Index& block : blocks) {
      const Index point = random.below(2 * d);
      block = point < d ? point : seconds[point - d];
    }
    return blocks;
  }
  for (Index row = 0; row < setting.m; row += 2) {
    blocks[row] = random.below(d);
    blocks[row + 1] = seconds[blocks[row]];
  }
  random.shuffle(blocks);
  return blocks;
}

}  // namespace

struct Instance::State {
  explicit State(const Setting& setting) : problem{setting, {}, {}} {
    check_setting(setting);
    check_room("the instance", 2.0 * setting.m + 8.0 * setting.d);
    problem.targets.assign(2 * setting.d, setting.target);
    problem.rows.resize(2 * setting.d);
  }

  /// Once the blocks and their targets are in place.
  void solve() {
    for (const Index block : blocks) ++problem.rows[block];
    best = problem.solve();
    is_held_back = problem.is_held_back(best);
    optimum = problem.objective(best);
    resolution = 1e-14 * (std::abs(optimum) + problem.objective(std::vector<double>(best.size())));
  }

  [[nodiscard]] std::vector<double> sums(std::span<const double> coefficients) const {
    if (coefficients.size() != blocks.size()) {
      throw Faulty(Fault::wrong_shape, fmt::format("there are {} coefficients for {} rows",
                                                   coefficients.size(), blocks.size()));
    }
    std::vector<double> result(problem.rows.size());
    for (std::size_t row = 0; row < blocks.size(); ++row) {
      if (!std::isfinite(coefficients[row])) {
        throw Faulty(Fault::not_finite,
                     fmt::format("the coefficient of row {} is {}", row,
                                 std::isnan(coefficients[row]) ? "NaN" : "infinite"));
      }
      result[blocks[row]] += coefficients[row];
    }
    return result;
  }

  BlockProblem problem;
  std::vector<Index> blocks;
  std::vector<double> best;
  double optimum = 0;
  double resolution = 0;  ///< An error below this is rounding.
  bool is_held_back = false;
};

Instance::Instance(const Setting& setting, std::uint64_t seed) {
  const auto state = std::make_shared<State>(setting);
  Random random(seed);
  if (setting.sampling == Sampling::signed_blocks) {
    state->blocks = all_indices(setting.m);
    for (Index& block : state->blocks) block /= setting.m / (2 * setting.d);
    for (double& target : state->problem.targets) target *= random.below(2) == 0 ? 1 : -1;
  } else {
    state->blocks = draw_blocks(setting, random);
  }
  state->solve();
  state_ = state;
}

Instance::Instance(const Setting& setting, std::vector<Index> blocks) {
  const auto state = std::make_shared<State>(setting);
  if (std::ssize(blocks) != setting.m) {
    refuse("m is {}, but {} rows were given a block", setting.m, blocks.size());
  }
  for (const Index block : blocks) {
    if (block >= 0 && block < 2 * setting.d) continue;
    refuse("there is no block {}: they are from 0 to 2d − 1 = {}", block, 2 * setting.d - 1);
  }
  state->blocks = std::move(blocks);
  state->solve();
  state_ = state;
}

const Setting& Instance::setting() const { return state_->problem.setting; }
std::span<const Index> Instance::blocks() const { return state_->blocks; }
std::vector<double> Instance::targets() const { return gather(state_->problem.targets, blocks()); }

std::vector<double> Instance::block(Indices rows, Indices columns) const {
  const Setting& own = setting();
  check_row_numbers(rows, own.m);
  check_row_numbers(columns, own.m);
  check_room("the block", static_cast<double>(rows.size()) * static_cast<double>(columns.size()));
  const std::vector<Index> across = gather(state_->blocks, columns);
  std::vector<double> entries(rows.size() * columns.size());
  auto entry = entries.begin();
  for (const Index row : rows) {
    const Index down = state_->blocks[row];
    for (const Index other : across) *entry++ = other == down ? own.inside : own.outside;
  }
  return entries;
}

double Instance::squared_norm(std::span<const double> coefficients) const {
  return state_->problem.squared_norm(state_->sums(coefficients));
}

double Instance::objective(std::span<const double> coefficients) const {
  return state_->problem.objective(state_->sums(coefficients));
}

double Instance::optimum() const { return state_->optimum; }

std::vector<double> Instance::solution() const {
  std::vector<double> shares = state_->best;
  for (std::size_t b = 0; b < shares.size(); ++b) {
    shares[b] /= static_cast<double>(std::max<Index>(state_->problem.rows[b], 1));
  }
  return gather(shares, blocks());
}

double Instance::error(std::span<const double> coefficients) const {
  const std::vector<double> sums = state_->sums(coefficients);
  const double objective = state_->problem.objective(sums);
  if (!std::isfinite(objective)) {
    throw Faulty(Fault::not_finite, "the coefficients are so large that the objective overflows");
  }
  const double norm = std::sqrt(std::max(0.0, state_->problem.squared_norm(sums)));
  constexpr double rounding = 1e-9;
  const double radius = setting().radius.value_or(infinity);
  if (state_->is_held_back && norm > radius * (1 + rounding)) {
    throw Faulty(Fault::outside_ball,
                 fmt::format("the norm is {:.10g}, and the radius only {:.10g}", norm, radius));
  }
  const double excess = objective - optimum();
  return std::abs(excess) <= state_->resolution ? 0 : excess;
}

}  // namespace mercer::lab
