#include "tune/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compute/evenly_spaced.h"
#include "data/matrix_rows.h"
#include "data/moments.h"
#include "gram/oracle.h"
#include "kernels/rules.h"
#include "model/problem.h"

namespace mercer::tuning {
namespace {

Kernel with_gamma(const Kernel& kernel, double gamma) {
  KernelParameters values = parameters(kernel);
  values.gamma = gamma;
  return with_parameters(kernel, values);
}

/// centre·4^k for k from `low` to `high`. The centre is rounded to a power of 2, which keeps the
/// values short, and the same on similar data.
Axis powers_of_four(double centre, int low, int high) {
  const double bounded = std::isfinite(centre) && centre > 0 ? centre : 1;
  const int exponent = std::clamp(static_cast<int>(std::lround(std::log2(bounded))), -900, 900);
  Axis axis{{}, -low, high > low};
  for (int k = low; k <= high; ++k) axis.values.emplace_back(std::ldexp(1.0, exponent + 2 * k));
  return axis;
}

void check_values(std::span<const double> values, const char* name) {
  for (const double value : values) {
    if (value > 0 && std::isfinite(value)) continue;
    throw std::invalid_argument(
        fmt::format("each {} to try must be finite and above 0, not {}", name, value));
  }
}

Axis listed(std::vector<double> values, double usual) {
  std::ranges::sort(values);
  Axis axis{{values.begin(), std::ranges::unique(values).begin()}};
  axis.usual = axis.nearest(usual);
  return axis;
}

Axis gamma_axis(const TrainingSet& set, const Search& search) {
  const Kernel& kernel = set.problem().kernel;
  check_values(search.gammas, "gamma");
  if (!has_gamma(kernel)) {
    if (search.gammas.empty()) return {};
    throw std::invalid_argument(fmt::format("the {} kernel has no gamma to choose", name(kernel)));
  }
  const double scale = scale_gamma(set.x(), kernel);
  if (!search.gammas.empty()) return listed(search.gammas, scale);
  const SearchRange range = kernel_rules(kernel).search;
  return powers_of_four(scale, range.lowest, range.highest);
}

double mean_diagonal(const TrainingSet& set, const Kernel& kernel, Meter& meter) {
  constexpr Index most_rows = 256;
  // A function without a diagonal is asked for small blocks, which the budget would feel.
  const Index affordable = meter.evaluations_left().value_or(most_rows * 1024) / 1024;
  const std::vector<Index> rows =
      evenly_spaced(set.weighted_rows(), std::min(most_rows, affordable));
  if (rows.empty()) return 1;
  try {
    const Oracle oracle(set.x(), kernel, 1 << 20);
    return io::moments(oracle.gram(rows, meter).diagonal()).mean;
  } catch (const Interrupted&) {
    return 1;
  }
}

/// The C at which one row can move its own value by about the targets' spread.
double usual_cost(const TrainingSet& set, const Kernel& kernel, Meter& meter) {
  std::vector<double> weights, targets;
  for (const Index row : set.weighted_rows()) {
    weights.push_back(set.weight(row));
    targets.push_back(set.targets(row)[0]);
  }
  const double spread = set.classifies() || set.is_ridge() ? 1 : io::moments(targets).deviation;
  const std::optional<double> stated = kernel_rules(kernel).search.usual_entry;
  const double entry = stated ? *stated : mean_diagonal(set, kernel, meter);
  return spread / (io::moments(weights).mean * entry);
}

/// For the linear kernel, the further powers of 4 in C that a typical column needs to be fitted,
/// where a large column or offset makes up most of k(x, x). Ordinary rows need none.
int steps_for_narrow_columns(const TrainingSet& set, const Kernel& kernel) {
  constexpr Index most_rows = 256;
  constexpr int spare_steps = 3, most_steps = 40;
  const std::optional<Formula> formula = kernel_rules(kernel).formula;
  if (!formula || !formula->is_linear || set.x().is_sparse()) return 0;
  const std::vector<Index> rows = evenly_spaced(set.weighted_rows(), most_rows);
  std::vector<double> values(rows.size()), variances;
  double mean_square = 0;
  for (Index column = 0; column < set.x().columns(); ++column) {
    for (std::size_t k = 0; k < rows.size(); ++k) values[k] = value_at(set.x(), rows[k], column);
    const auto [mean, deviation] = io::moments(values);
    mean_square += mean * mean + deviation * deviation;
    if (deviation > 0) variances.push_back(deviation * deviation);
  }
  if (variances.empty() || !std::isfinite(mean_square)) return 0;
  const auto median = variances.begin() + (std::ssize(variances) - 1) / 2;
  std::ranges::nth_element(variances, median);
  const double steps =
      std::log2(mean_square / (*median * static_cast<double>(variances.size()))) / 2;
  return static_cast<int>(std::clamp<double>(steps - spare_steps, 0, most_steps));
}

/// The problems that differ from `given` in their regularisation, as the search lists it.
std::vector<Problem> listed_regularisations(const Problem& given, const Search& search) {
  const std::array forms{&search.cs, &search.lambdas, &search.alphas};
  if (std::ranges::count_if(forms, [](const auto* values) { return !values->empty(); }) > 1) {
    throw std::invalid_argument(
        "give the values to try as C, lambda or alpha, but only one of them");
  }
  check_values(search.cs, "C");
  check_values(search.lambdas, "lambda");
  check_values(search.alphas, "alpha");
  Problem blank = given;
  blank.c = blank.lambda = std::nullopt;
  blank.alpha.clear();
  std::vector<Problem> problems;
  for (const double c : search.cs) problems.emplace_back(blank).c = c;
  for (const double lambda : search.lambdas) problems.emplace_back(blank).lambda = lambda;
  for (const double alpha : search.alphas) problems.emplace_back(blank).alpha = {alpha};
  return problems;
}

Axis cost_axis(const TrainingSet& set, Index rows, const Search& search, Method method,
               const Kernel& kernel, Meter& meter) {
  const Problem& given = set.problem();
  std::vector<double> costs;
  for (const Problem& problem : listed_regularisations(given, search)) {
    check_problem(problem, set.classifies() ? 1 : set.outputs());
    costs.push_back(cost_of(problem, rows, 0));
  }
  if (!costs.empty()) return listed(costs, 1);
  if (given.alpha.size() > 1) {
    throw std::invalid_argument("a search takes one alpha for all the targets, not one for each");
  }
  if (given.c || given.lambda || !given.alpha.empty()) return {{cost_of(given, rows, 0)}};
  const bool is_perceptron = method == Method::budget_perceptron || method == Method::forgetron;
  if (is_perceptron || given.radius || (given.nu && set.classifies())) return {};
  const int high = set.is_ridge() ? 10 + steps_for_narrow_columns(set, kernel) : 7;
  return powers_of_four(usual_cost(set, kernel, meter), -3, high);
}

}  // namespace

Index Axis::nearest(std::optional<double> value) const {
  const auto distance = [&](std::optional<double> own) {
    return std::abs(std::log(own.value_or(1) / value.value_or(1)));
  };
  return std::ranges::min_element(values, {}, distance) - values.begin();
}

SearchGrid::SearchGrid(const TrainingSet& set, Index rows, const Search& search, Method method,
                       Meter& meter)
    : given_(set.problem()), search_(search), rows_(rows), gammas_(gamma_axis(set, search)) {
  Problem usual = given_;
  apply({gammas_.values[gammas_.usual], {}}, usual);
  costs_ = cost_axis(set, rows, search, method, usual.kernel, meter);
}

Problem SearchGrid::pose(const Setting& setting) const {
  Problem problem = given_;
  if (costs_.is_automatic && setting.c) {
    if (std::holds_alternative<Squared>(problem.loss)) {
      problem.alpha = {0.5 / *setting.c};
    } else {
      problem.c = setting.c;
    }
  }
  for (Problem& candidate : listed_regularisations(given_, search_)) {
    if (cost_of(candidate, rows_, 0) == setting.c) problem = std::move(candidate);
  }
  apply({setting.gamma, {}}, problem);
  return problem;
}

void apply(const Setting& setting, Problem& problem) {
  if (setting.gamma) problem.kernel = with_gamma(problem.kernel, *setting.gamma);
  if (!setting.c) return;
  problem.c = setting.c;
  problem.lambda.reset();
  problem.alpha.clear();
}

}  // namespace mercer::tuning
