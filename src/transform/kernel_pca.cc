#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/transform.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/huge_pages.h"
#include "compute/parallel.h"
#include "kernels/rules.h"
#include "transform/limited_pca.h"

namespace mercer {
namespace {

void check_pca(const Kernel& kernel, const PcaOptions& options) {
  if (options.components.value_or(1) < 1) {
    throw std::invalid_argument(
        fmt::format("the number of components must be at least 1, not {}", *options.components));
  }
  check_not_negative("the tolerance", options.tolerance);
  check_not_negative("the iteration limit", static_cast<double>(options.max_restarts));
  check_not_negative("alpha", options.inverse_alpha);
  if (options.inverse_alpha && std::holds_alternative<Precomputed>(kernel)) {
    throw std::invalid_argument("a precomputed kernel has no rows for an inverse to lead back to");
  }
  if (options.inverse_alpha && !kernel_rules(kernel).takes_negatives) {
    throw std::invalid_argument(fmt::format(
        "the {} kernel has no inverse, as it cannot take components, which may be negative",
        name(kernel)));
  }
}

bool is_at_limit(StopReason stop) {
  return stop != StopReason::converged && stop != StopReason::precision;
}

/// Adds components of value 0 up to `count`. Any orthonormal vectors do for those, and where a
/// limit has been reached they are left as zeros.
void pad_components(Components& found, Index count, std::uint64_t seed, Meter& meter) {
  const Index have = std::ssize(found.values);
  if (have >= count) return;
  found.values.resize(count);
  found.intercepts.resize(count);
  if (is_at_limit(found.report.stop_reason)) return;
  try {
    DenseMatrix vectors(count, std::ssize(found.rows));
    copy_rows(found.vectors.all(), vectors.all());
    const Rectangle<double> added = vectors.all().with_rows(have, count - have);
    Random random(seed + 2);
    for (Index j = 0; j < added.rows; ++j) {
      meter.check();
      add_noise(added.with_rows(j, 1), 1, random);
    }
    (void)orthonormalise(added, vectors.all().with_rows(0, have), false, meter);
    found.vectors = std::move(vectors);
  } catch (const Interrupted& interruption) {
    found.report.stop_reason = interruption.reason;
  }
}

void warn_of_stop(Components& found) {
  Report& report = found.report;
  if (report.stop_reason == StopReason::iteration_limit) {
    report.warnings.emplace_back(
        "The eigensolver reached its iteration limit before its tolerance. The usual cause is "
        "eigenvalues that are nearly equal, as a large gamma makes them.");
  } else if (found.values.empty() && is_at_limit(report.stop_reason)) {
    report.warnings.emplace_back("The limits are too small for any component, so all are 0.");
  }
}

/// What is left of the limits, or that share of it.
Limits limits_left(Limits limits, const Meter& meter, Index parts) {
  if (const auto left = meter.evaluations_left()) limits.evaluations = *left / parts;
  if (const auto left = meter.seconds_left()) {
    limits.seconds = *left / static_cast<double>(parts);
  }
  return limits;
}

/// Ridge regression from the projections of the rows back to the rows, with the same kernel.
FitResult fit_inverse(const Unlabelled& data, const Components& found, const PcaOptions& options,
                      Limits limits, const Execution& execution) {
  // Limits that allow no component leave no rows either, and the regression needs some.
  const std::vector<Index> rows = found.rows.empty() ? all_indices(data.x().rows()) : found.rows;
  const Index count = std::max<Index>(1, std::ssize(found.values));
  const Index columns = data.x().columns();
  std::vector<Index> places = all_indices(std::ssize(rows));
  if (limits.memory_bytes) {
    // Half is for what the components hold, and a quarter for the rows that the regression copies.
    const Index most = *limits.memory_bytes / 4 / (bytes_of<double> * (count + columns));
    if (most < std::ssize(places)) {
      places = random_rows(std::ssize(rows), std::max<Index>(most, 1), options.seed);
    }
    *limits.memory_bytes /= 4;
  }
  const Index size = std::ssize(places);
  std::vector<double> projections(size * count);
  std::vector<double> targets(size * columns);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < found.coefficients.rows(); ++j) {
      projections[i * count + j] = found.vectors[j][places[i]] * std::sqrt(found.values[j]);
    }
    for_each_nonzero(data.x(), rows[places[i]],
                     [&](Index column, double value) { targets[i * columns + column] = value; });
  }
  const Problem problem{.kernel = data.kernel(),
                        .loss = Squared{},
                        .alpha = {options.inverse_alpha.value_or(1)},
                        .intercept = false};
  try {
    FitResult result = fit({projections, size, count}, {targets, {}, columns}, problem, limits,
                           {.tolerance = 1e-9,
                            .seed = options.seed,
                            .threads = execution.threads,
                            .cancel = execution.cancel,
                            .progress = execution.progress});
    if (size < std::ssize(rows)) {
      result.report.stop_reason = graver(result.report.stop_reason, StopReason::memory_limit);
    }
    return result;
  } catch (const MemoryLimitError& error) {
    throw MemoryLimitError(
        fmt::format("the inverse gets a quarter of the limit, and {}", error.what()));
  }
}

PrincipalComponents assemble(const Unlabelled& data, Components found,
                             std::optional<Model> inverse) {
  const Index size = std::ssize(found.rows);
  std::vector<double> vectors = zeros_on_huge_pages(found.values.size() * size);
  copy_rows(found.vectors.all(), {vectors.data(), found.vectors.rows(), size, size});
  found.vectors = {};
  const Rectangle<const double> coefficients = found.coefficients.all();
  return {found.is_on_columns
              ? data.make_linear_model(coefficients, found.intercepts, found.report)
              : data.make_model(found.support, coefficients, found.intercepts, found.report),
          std::move(found.values), std::move(vectors), std::move(found.rows), std::move(inverse)};
}

}  // namespace

PrincipalComponents fit_kernel_pca(const MatrixView& x, const Kernel& kernel,
                                   const PcaOptions& options, const Limits& limits,
                                   const Execution& execution) {
  check_options(limits);
  check_pca(kernel, options);
  Meter whole(limits, execution);
  std::optional<PrincipalComponents> result;
  with_threads(execution.threads, [&] {
    // An inverse gets half of the budget and the time, and whatever the components leave.
    Limits own = limits_left(limits, whole, options.inverse_alpha ? 2 : 1);
    if (own.seconds) *own.seconds *= 0.95;  // The rest is for writing the results.
    Meter meter(whole, own);
    meter.set_stage("finding components");
    const Unlabelled data(x, kernel, limits, meter);
    Components found = find_components(data, options);
    warn_of_stop(found);
    if (options.components && !options.drop_zeros) {
      pad_components(found, std::min(*options.components, x.rows()), options.seed, meter);
    }
    fix_signs(found);
    std::optional<Model> inverse;
    if (options.inverse_alpha) {
      auto [model, report] =
          fit_inverse(data, found, options, limits_left(limits, whole, 1), execution);
      found.report.kernel_evaluations = report.kernel_evaluations;
      found.report.stop_reason = graver(found.report.stop_reason, report.stop_reason);
      for (const std::string& warning : report.warnings) {
        found.report.warnings.push_back("In the inverse: " + warning);
      }
      inverse = std::move(model);
    }
    result = assemble(data, std::move(found), std::move(inverse));
  });
  return std::move(*result);
}

}  // namespace mercer
