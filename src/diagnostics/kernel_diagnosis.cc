// inspect(x, kernel): plans the sample, and runs the checks and the measurements on it.
#include <fmt/core.h>
#include <mercer/diagnostics.h>
#include <mercer/errors.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compute/parallel.h"
#include "compute/resources.h"
#include "diagnostics/checks.h"
#include "diagnostics/dimension.h"
#include "diagnostics/rademacher.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "model/problem.h"
#include "transform/unlabelled.h"

namespace mercer {
namespace diagnostics {
namespace {

void check_inspection(const KernelInspectionOptions& options) {
  if (options.sample < 1) {
    throw std::invalid_argument(
        fmt::format("the sample needs at least one row, not {}", options.sample));
  }
  if (!(options.radius > 0 && std::isfinite(options.radius))) {
    throw std::invalid_argument(
        fmt::format("the radius must be finite and above 0, not {}", options.radius));
  }
  if (options.tolerance && !(*options.tolerance > 0 && *options.tolerance < 1)) {
    throw std::invalid_argument(
        fmt::format("the tolerance must be above 0 and below 1, not {}", *options.tolerance));
  }
  check_not_negative("the number of eigenfunctions", options.eigenfunctions);
  check_options({.evaluations = options.evaluations});
}

/// The squared loss takes every kernel with every regularisation.
Problem as_ridge(const Kernel& kernel, const KernelInspectionOptions& options) {
  Problem problem{.kernel = kernel, .loss = Squared{}, .lambda = options.lambda, .c = options.c};
  if (options.alpha) problem.alpha = {*options.alpha};
  if (!options.lambda && !options.c && !options.alpha) problem.c = 1;
  return problem;
}

class KernelInspector {
 public:
  KernelInspector(const TrainingSet& set, const KernelInspectionOptions& options, Meter& meter)
      : set_(set), kernel_(set.problem().kernel), options_(options), meter_(meter) {}

  KernelDiagnosis run() && {
    meter_.set_stage("evaluating");
    const Square square =
        measure_square(set_.x(), kernel_, random_rows(set_.rows(), sample_size(), options_.seed),
                       options_.tolerance, meter_);
    result_.rows = set_.rows();
    result_.sample = square.rows;
    result_.tolerance = square.tolerance;
    meter_.set_stage("checking");
    check_square(square, meter_, result_);
    if (result_.passed() && !is_semidefinite(kernel_)) {
      result_.notes.push_back(fmt::format(
          "This {} kernel is not positive semi-definite on all data, so its fits get no gap.",
          name(kernel_)));
    }
    if (result_.finite.failures > 0) {
      result_.notes.emplace_back("There is no spectrum, as not every entry is finite.");
    } else {
      meter_.set_stage("decomposing");
      analyse(square);
    }
    result_.kernel_evaluations = meter_.spent();
    return std::move(result_);
  }

 private:
  /// A budget keeps back the whole diagonal if that is a small part of it.
  [[nodiscard]] Index sample_size() const {
    constexpr Index beyond_any_memory = Index{1} << 26;
    Index size = std::min({options_.sample, set_.rows(), beyond_any_memory});
    const Index budget = options_.evaluations.value_or(square_cost(kernel_, size));
    if (square_cost(kernel_, size) > budget) {
      const Index diagonal = diagonal_cost(kernel_, set_.rows());
      const Index left = budget - (diagonal <= budget / 8 ? diagonal : 0);
      size = largest(size, [&](Index n) { return square_cost(kernel_, n) <= left; });
    }
    if (size == 0) {
      throw std::invalid_argument(fmt::format("a budget of {} is too small: one row takes {}",
                                              budget, square_cost(kernel_, 1)));
    }
    const Index bytes = SymmetricEigen::bytes(size) + 3 * DenseMatrix::bytes(size, size);
    if (bytes > usable_memory()) {
      throw MemoryLimitError(
          fmt::format("a sample of {} rows needs {}M, which this machine lacks: take fewer",
                      io::with_commas(size), ceil_div(bytes, 1 << 20)));
    }
    return size;
  }

  void analyse(const Square& square) {
    const Index size = square.size();
    DenseMatrix symmetric(size, size);
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) {
        symmetric[i][j] = square.entries[i][j] / 2 + square.entries[j][i] / 2;
        if (!std::isfinite(symmetric[i][j] * static_cast<double>(size * size))) {
          result_.notes.emplace_back("There is no spectrum, as it would overflow float64.");
          return;
        }
      }
    }
    const SymmetricEigen eigen(std::move(symmetric), [this] { meter_.check(); });
    result_.eigenvalues = eigen.values();
    if (result_.symmetry.failures == 0) find_eigenfunctions(eigen);
    if (!result_.passed()) {
      result_.notes.emplace_back(
          "The effective dimension and the Rademacher complexity need a kernel that passes the "
          "checks.");
      return;
    }
    measure_dimension(eigen);
    result_.rademacher = estimate_rademacher(square, options_.radius, options_.seed, meter_);
    result_.rademacher->all_rows_bound =
        result_.is_sampled() ? all_rows_bound() : std::optional(result_.rademacher->bound);
  }

  void find_eigenfunctions(const SymmetricEigen& eigen) {
    const std::vector<double>& values = eigen.values();
    // The extension divides by the eigenvalue, and so magnifies the entries' errors.
    const double least = std::max(1e-12, result_.tolerance / 100) *
                         std::max({values.front(), -values.back(), 1e-280});
    const Index count =
        std::min<Index>(options_.eigenfunctions,
                        std::ranges::count_if(values, [&](double e) { return e > least; }));
    if (count == 0) return;
    const std::vector<Index>& rows = result_.sample;
    const Index size = std::ssize(rows);
    const DenseMatrix vectors = eigen.vectors(count);
    ModelParts parts{{.support_vectors = set_.vectors(rows),
                      .support = rows,
                      .coefficients = std::vector<double>(count * size),
                      .intercepts = std::vector<double>(count)}};
    parts.problem = transformation(kernel_);
    parts.training_rows = set_.rows();
    parts.report = {.method = result_.is_sampled() ? Method::subsample : Method::exact,
                    .kernel_evaluations = meter_.spent(),
                    .rows_used = size};
    result_.eigenfunction_values.resize(size * count);
    for (Index j = 0; j < count; ++j) {
      const std::span vector(vectors[j], size);
      const double peak = std::ranges::max(vector, {}, [](double u) { return std::abs(u); });
      const double factor = std::copysign(std::sqrt(static_cast<double>(size)), peak);
      for (Index i = 0; i < size; ++i) {
        result_.eigenfunction_values[i * count + j] = factor * vector[i];
        parts.coefficients[j * size + i] = factor * vector[i] / values[j];
      }
    }
    result_.eigenfunctions.emplace(std::move(parts));
    find_positions();
  }

  void find_positions() {
    if (set_.x().columns() > 1 || set_.is_precomputed()) return;
    std::vector<double>& positions = result_.positions;
    for (const Index row : result_.sample) positions.push_back(value_at(set_.x(), row, 0));
    const auto is_number = [](double value, Index row) {
      return value == static_cast<double>(row);
    };
    const bool are_identifiers =
        !has_formula(kernel_) && std::ranges::equal(positions, result_.sample, is_number);
    if (are_identifiers) positions.clear();
  }

  void measure_dimension(const SymmetricEigen& eigen) {
    const DimensionEstimator estimator(eigen, set_.rows());
    const double mu = 0.5 / cost_of(set_.problem(), set_.rows(), 0);
    if (!std::isfinite(1e4 * mu)) throw std::overflow_error("λ·rows overflows float64");
    const KernelDiagnosis::Dimension& dimension = result_.dimension.emplace(estimator.at(mu));
    for (int power = -3; power <= 3 && mu > 0; ++power) {
      meter_.check();
      result_.dimension_path.push_back(estimator.at(mu * std::pow(10.0, power)));
    }
    if (dimension.effective) return;
    result_.notes.emplace_back(
        estimator.hidden(mu) > 0.5
            ? "The effective dimension is unknown: eigenvalues that matter at this lambda are lost "
              "in the rounding of the largest. Scale the features, or regularise more."
            : "The sample is too small to tell the effective dimension or the rank at this lambda: "
              "sample more rows.");
  }

  [[nodiscard]] std::optional<double> all_rows_bound() {
    const Index size = std::ssize(result_.sample);
    const Index cost = diagonal_cost(kernel_, set_.rows());
    // The caller's functions may be slow, and without a diagonal of their own give it in blocks.
    const auto* custom = std::get_if<Custom>(&kernel_);
    const bool is_expensive = custom != nullptr && cost > size * size / (custom->diagonal ? 1 : 8);
    const auto refuse = [&](std::string_view why) {
      result_.notes.push_back(
          fmt::format("There is no Rademacher bound for all the rows: {}.", why));
      return std::nullopt;
    };
    if (!is_semidefinite(kernel_)) return refuse("their matrix may be indefinite");
    if (is_expensive || cost > meter_.evaluations_left().value_or(cost)) {
      return refuse("their diagonal costs too much beside the sample or the budget");
    }
    const std::vector<double> diagonal = measure_diagonal(set_.x(), kernel_, meter_);
    const double slack = -result_.tolerance * result_.eigenvalues.front();
    const auto bad = std::ranges::find_if(
        diagonal, [&](double entry) { return !(std::isfinite(entry) && entry >= slack); });
    if (bad != diagonal.end()) {
      return refuse(fmt::format("row {}, outside the sample, has k(x, x) = {:g}, as no kernel can",
                                bad - diagonal.begin(), *bad));
    }
    const double trace = std::max(0.0, std::reduce(diagonal.begin(), diagonal.end()));
    return options_.radius * std::sqrt(trace) / static_cast<double>(set_.rows());
  }

  const TrainingSet& set_;
  const Kernel& kernel_;
  const KernelInspectionOptions& options_;
  Meter& meter_;
  KernelDiagnosis result_;
};

}  // namespace
}  // namespace diagnostics

KernelDiagnosis inspect(const MatrixView& x, const Kernel& kernel,
                        const KernelInspectionOptions& options, const Execution& execution) {
  diagnostics::check_inspection(options);
  const Problem problem = diagnostics::as_ridge(kernel, options);
  const std::vector<double> zeros(x.rows());
  Meter meter({.evaluations = options.evaluations}, execution);
  KernelDiagnosis diagnosis;
  with_threads(execution.threads, [&] {
    const TrainingSet set(x, zeros, problem);
    try {
      diagnosis = diagnostics::KernelInspector(set, options, meter).run();
    } catch (const Interrupted&) {
      throw Cancelled();
    }
  });
  return diagnosis;
}

}  // namespace mercer
