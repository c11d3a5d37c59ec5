#include <fmt/core.h>
#include <mercer/transform.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "compute/symmetric_eigen.h"
#include "io/text.h"
#include "transform/unlabelled.h"

namespace mercer {
namespace {

struct InverseRoot {
  DenseMatrix matrix;
  Index dropped = 0;
};

Index inverse_root_bytes(Index order) {
  constexpr Index beyond_any_memory = Index{1} << 26;
  if (order > beyond_any_memory) return Index{1} << 60;
  return SymmetricEigen::bytes(order) + 4 * DenseMatrix::bytes(order, order);
}

/// V·sign(Λ)·|Λ|^(−½)·Vᵀ, from the kernel matrix V·Λ·Vᵀ.
InverseRoot inverse_root(Gram gram) {
  const Index order = gram.size();
  const auto check = [&] { gram.meter().check(); };
  DenseMatrix matrix(order, order);
  gram.lower_triangle<double>(row_pointers(matrix[0], order, matrix.all().stride),
                              gram.meter().evaluations_left() ? 1 : Gram::triangle_step);
  const SymmetricEigen eigen(std::move(matrix), check);
  const std::vector<double>& values = eigen.values();
  const double lost = 8 * epsilon(Precision::float64) * std::max(values.front(), -values.back());
  const auto is_lost = [&](double value) { return std::abs(value) <= lost; };
  const Index dropped = std::ranges::count_if(values, is_lost);
  const DenseMatrix vectors = eigen.vectors(is_lost(values.back()) ? order - dropped : order);
  DenseMatrix scaled = transposed(vectors.all());
  std::vector<double> factors(vectors.rows());
  for (Index j = 0; j < vectors.rows(); ++j) {
    if (!is_lost(values[j])) factors[j] = std::sqrt(std::abs(values[j])) / values[j];
  }
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j < vectors.rows(); ++j) scaled[i][j] *= factors[j];
  }
  return {product_of(scaled.all(), {vectors.all()}, check), dropped};
}

Ceiling landmarks_within(const Unlabelled& data, Index wanted) {
  Ceiling ceiling{wanted};
  ceiling.cap(data.limits().rank, StopReason::rank);
  if (const std::optional<Index> budget = data.limits().evaluations) {
    ceiling.cap(largest(wanted, [&](Index n) { return Gram::triangle_cost(n, 1) <= *budget; }),
                StopReason::budget);
  }
  if (data.limits().memory_bytes) {
    data.require(1, inverse_root_bytes(1), "any fit");
    ceiling.cap(largest(wanted, [&](Index n) { return data.fits(n, inverse_root_bytes(n)); }),
                StopReason::memory_limit);
  } else if (!data.limits().seconds) {
    data.require(ceiling.size, inverse_root_bytes(ceiling.size),
                 fmt::format("a rank of {}", io::with_commas(ceiling.size)));
  }
  return ceiling;
}

/// Under a deadline the sizes grow by stages, and a budget pays for them all.
Model fit_features_within(const Unlabelled& data, Indices landmarks) {
  const Ceiling ceiling = landmarks_within(data, std::ssize(landmarks));
  Report report{.method = Method::nystrom, .stop_reason = ceiling.limit};
  InverseRoot best;
  try {
    for (Index size = 0; size < ceiling.size;) {
      const Index next = std::max<Index>(64, 2 * size);
      size = data.limits().seconds && next + next / 2 < ceiling.size ? next : ceiling.size;
      best = inverse_root(
          data.oracle().gram({landmarks.begin(), landmarks.begin() + size}, data.meter()));
    }
  } catch (const Interrupted& interruption) {
    report.stop_reason = interruption.reason;
  }
  const Index count = report.rows_used = best.matrix.rows();
  if (best.dropped > 0) {
    report.notes.push_back(
        fmt::format("The landmarks' matrix has rank {}: {} left out, being lost in rounding.",
                    io::with_commas(count - best.dropped),
                    io::count_of(best.dropped, "eigenvalue was", "eigenvalues were")));
  }
  if (count == 0) {
    report.warnings.emplace_back(
        "The limits are too small for any landmark: the one feature is 0.");
  }
  return data.make_model(landmarks.first(count), best.matrix.all(), std::vector<double>(count),
                         std::move(report));
}

}  // namespace

Model fit_nystrom_features(const MatrixView& x, const Kernel& kernel,
                           std::span<const Index> landmarks, const Limits& limits,
                           const Execution& execution) {
  if (landmarks.empty()) throw std::invalid_argument("Nyström features need a landmark");
  for (const Index row : landmarks) {
    if (row >= 0 && row < x.rows()) continue;
    throw std::invalid_argument(
        fmt::format("landmark {} is not one of the {} rows of X", row, x.rows()));
  }
  Meter meter(limits, execution);
  meter.set_stage("normalising");
  std::optional<Model> model;
  with_threads(execution.threads, [&] {
    model = fit_features_within(Unlabelled(x, kernel, limits, meter), landmarks);
  });
  return std::move(*model);
}

}  // namespace mercer
