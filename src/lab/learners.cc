#include "lab/learners.h"

#include <mercer/errors.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/random.h"
#include "lab/ledger.h"
#include "lab/setting.h"

namespace mercer::lab {
namespace {

using Entries = std::function<std::vector<double>(Indices rows, Indices columns)>;

std::vector<Index> numbers_in(const MatrixView& x) {
  const std::span<const double> values = std::get<DenseRows<double>>(x.storage()).values;
  return {values.begin(), values.end()};
}

Custom kernel_on_numbers(Entries entries, double diagonal) {
  const auto block = [entries = std::move(entries)](const MatrixView& a, const MatrixView& b,
                                                    std::span<double> out) {
    std::ranges::copy(entries(numbers_in(a), numbers_in(b)), out.begin());
  };
  return {.block = block, .constant_diagonal = diagonal};
}

Options options_for(const Oracle& oracle, Method method) {
  return {.method = method, .seed = oracle.seed(), .cancel = Ledger::cancel_flag(oracle)};
}

Model finished(FitResult result) {
  if (result.report.stop_reason == StopReason::cancelled) throw Cancelled();
  return std::move(result.model);
}

/// `fit` falls back on a constant, with a warning, even where the problem has no intercept.
void check_not_constant(const ModelParts& parts) {
  if (!parts.support.empty() || parts.fourier || parts.report.warnings.empty()) return;
  throw Faulty(Fault::no_coefficients,
               "the budget is too small for it, so its model is a constant");
}

/// The model's coefficient on each of its training rows.
std::vector<double> coefficients_of(const Model& model) {
  const ModelParts& parts = model.parts();
  if (!parts.is_in_kernel_space()) {
    throw Faulty(Fault::no_coefficients,
                 "its model is made of local ones, which have no coefficients in common");
  }
  check_not_constant(parts);
  std::vector<double> coefficients(parts.training_rows);
  for (std::size_t j = 0; j < parts.support.size(); ++j) {
    coefficients.at(parts.support[j]) += parts.coefficients[j];
  }
  return coefficients;
}

/// A classifier needs two classes, and the paper's rows all have one. So every other row's point
/// and target are negated. With those signs s, the targets s_t·y_t and the entries s_i·s_j·K_ij
/// give the coefficients s_t·α_t the same margins and norm as α has, and they reveal nothing.
std::vector<double> fit_numbered(const Entries& entries, std::vector<double> targets,
                                 const Setting& setting, const Limits& limits,
                                 const Options& options) {
  const Index count = std::ssize(targets);
  std::vector<double> signs(count, 1);
  for (Index t = 0; t < count && is_classification(setting.loss); ++t) {
    signs[t] = t % 2 == 0 ? targets[t] : -targets[t];
    targets[t] = t % 2;  // The earlier class is the one whose target is 1.
  }
  const auto signed_entries = [&](Indices rows, Indices columns) {
    std::vector<double> values = entries(rows, columns);
    auto value = values.begin();
    for (const Index i : rows) {
      for (const Index j : columns) *value++ *= signs[i] * signs[j];
    }
    return values;
  };
  const Problem problem = problem_of(setting, kernel_on_numbers(signed_entries, setting.inside));
  std::vector<double> coefficients =
      coefficients_of(finished(fit(row_numbers(count), targets, problem, limits, options)));
  std::ranges::transform(coefficients, signs, coefficients.begin(), std::multiplies());
  return coefficients;
}

Entries entries_of(const Oracle& oracle) {
  return [oracle](Indices rows, Indices columns) { return oracle.block(rows, columns); };
}

std::vector<double> run_method(Method method, const Oracle& oracle) {
  const Setting& setting = oracle.setting();
  return fit_numbered(entries_of(oracle), oracle.targets(), setting,
                      {.evaluations = oracle.budget_left(), .rank = setting.rank},
                      options_for(oracle, method));
}

/// Section 3.1's four steps.
std::vector<double> subsample_as_published(const Oracle& oracle) {
  const Setting& setting = oracle.setting();
  const std::optional<Index> budget = oracle.budget_left();
  if (!budget) refuse("{} needs a budget", paper_name);
  check_room("the sample's matrix", static_cast<double>(*budget));
  const auto count = static_cast<Index>(std::sqrt(*budget));
  std::vector<double> coefficients(setting.m);
  if (count == 0) return coefficients;

  Random random(oracle.seed());
  std::vector<Index> sample(count);
  for (Index& row : sample) row = random.below(setting.m);
  const std::vector<double> square = oracle.block(sample, sample);
  // One row cannot be two classes, and taking it twice leaves its problem as it is.
  if (count == 1) sample.push_back(sample.front());

  const auto entries = [&](Indices rows, Indices columns) {
    std::vector<double> values;
    values.reserve(rows.size() * columns.size());
    for (const Index i : rows) {
      for (const Index j : columns) values.push_back(square[count == 1 ? 0 : i * count + j]);
    }
    return values;
  };
  const std::vector<double> own = fit_numbered(entries, gather(oracle.targets(), sample), setting,
                                               {}, options_for(oracle, Method::exact));
  // The paper assigns these, which would lose one of a row that is drawn twice.
  for (std::size_t k = 0; k < sample.size(); ++k) coefficients[sample[k]] += own[k];
  return coefficients;
}

/// Each feature of each row is an evaluation. Scoring the model is not part of the fit.
Fitted run_on_points(Method method, const Instance& instance, const Oracle& oracle) {
  const Setting& setting = instance.setting();
  if (is_classification(setting.loss)) {
    refuse("{} runs on the points, where the {} loss would have one class", name(method),
           name(setting.loss));
  }
  const Matrix x = instance.points(Gaussian{});
  const std::vector<double> targets = instance.targets();
  const Options options = options_for(oracle, method);
  const Model model = finished(fit(x, targets, problem_of(setting, Gaussian{}),
                                   {.evaluations = setting.budget, .rank = setting.rank}, options));
  check_not_constant(model.parts());
  std::vector<Index> row_in(2 * setting.d);  // Any, as a block's rows are one point.
  for (Index row = 0; row < setting.m; ++row) row_in[instance.blocks()[row]] = row;
  const std::vector<double> values =
      model.decision_function(take_rows(x, row_in), {.cancel = options.cancel});
  return {gather(values, instance.blocks()), model.parts().report.kernel_evaluations};
}

std::vector<double> zeros(const Oracle& oracle) { return std::vector<double>(oracle.setting().m); }

}  // namespace

Problem problem_of(const Setting& setting, Kernel kernel) {
  return {.kernel = std::move(kernel),
          .loss = setting.loss,
          .lambda = setting.lambda,
          .intercept = false,
          .radius = setting.radius};
}

Matrix row_numbers(Index count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return {std::move(numbers), count, 1};
}

Custom kernel_of(const Oracle& oracle) {
  return kernel_on_numbers(entries_of(oracle), oracle.setting().inside);
}

// The solution has (λm/2)·α = y − f, whichever way the model shares α among equal rows.
std::vector<double> ridge_coefficients(const Matrix& features, const Oracle& oracle) {
  const Setting& setting = oracle.setting();
  Options options = options_for(oracle, Method::exact);
  options.tolerance = 1e-12;
  options.float64 = true;
  std::vector<double> coefficients = oracle.targets();
  const std::vector<double> fitted =
      finished(fit(features, coefficients, problem_of(setting, Linear{}), {}, options))
          .decision_function(features, {.cancel = options.cancel});
  const double ridge = setting.lambda * static_cast<double>(setting.m) / 2;
  for (Index t = 0; t < setting.m; ++t) coefficients[t] = (coefficients[t] - fitted[t]) / ridge;
  return coefficients;
}

std::vector<double> fit_points(const Instance& instance, const Kernel& kernel,
                               const Execution& execution) {
  const std::vector<double> targets = instance.targets();
  return coefficients_of(finished(
      fit(instance.points(kernel), targets, problem_of(instance.setting(), kernel), {},
          {.method = Method::exact, .threads = execution.threads, .cancel = execution.cancel})));
}

Learner make_learner(std::string_view name) {
  Learner learner{.name = std::string(name), .is_thread_safe = true};
  if (name == zero_name || name == paper_name) {
    learner.coefficients = name == zero_name ? zeros : subsample_as_published;
    return learner;
  }
  Method method{};
  try {
    method = make_method(name);
  } catch (const std::invalid_argument& unknown) {
    refuse("{}, {}, {}", unknown.what(), paper_name, zero_name);
  }
  if (method == Method::features || method == Method::doubly_stochastic) {
    learner.on_points = std::bind_front(run_on_points, method);
  } else {
    learner.coefficients = std::bind_front(run_method, method);
  }
  return learner;
}

}  // namespace mercer::lab
