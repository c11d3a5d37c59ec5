#include "tune/shared_kernel.h"

#include <algorithm>
#include <cmath>

#include "compute/dense.h"

namespace mercer::tuning {
namespace {

std::vector<double> product_within(Gram& gram, Indices rows, Indices columns,
                                   std::span<const double> vector, double error) {
  if (error > 0 && gram.traits().fastest == Precision::float32) {
    Product quick =
        gram.product(rows, columns, vector, Precision::float32, Reuse::unlikely, error / 100);
    const auto is_within = [&](double variance) {
      return error_deviations * std::sqrt(variance) + quick.left_out <= error;
    };
    if (std::ranges::all_of(quick.variances, is_within)) return std::move(quick.values);
  }
  return gram.product(rows, columns, vector, Precision::float64, Reuse::unlikely, error / 100)
      .values;
}

}  // namespace

SharedKernel::SharedKernel(const Bench& bench, bool retains)
    : oracle_(bench.set.x(), bench.problem.kernel, bench.footprint.for_oracle(), bench.options.memo,
              {}, bench.footprint.facts().copying),
      gram_(oracle_.gram(bench.sample.rows, bench.meter)) {
  if (retains) gram_.retain();
  oracle_.examine(gram_);
}

std::vector<double> SharedKernel::outputs(Indices places, std::vector<Term> terms,
                                          std::span<const double> intercepts, Meter& meter,
                                          double error) const {
  const Index rows = std::ssize(places), count = std::ssize(intercepts);
  std::ranges::stable_sort(terms, {}, &Term::place);
  std::vector<Index> support;
  for (const Term& term : terms) {
    if (support.empty() || support.back() != term.place) support.push_back(term.place);
  }

  Gram gram = view(all_indices(gram_.size()), meter);
  if (count == 1 && !gram.traits().is_free) {
    std::vector<double> coefficients(support.size());
    for (Index k = 0; const Term& term : terms) {  // A row may be listed twice.
      if (term.place != support[k]) ++k;
      coefficients[k] += term.coefficient;
    }
    std::vector<double> values = product_within(gram, places, support, coefficients, error);
    for (double& value : values) value += intercepts[0];
    return values;
  }

  const Index width = std::min<Index>(rows, 1024),
              height = working_bytes / (1024 * bytes_of<double>);
  std::vector<double> block(std::min(height, std::ssize(support)) * width), sums(count * rows);
  for (Index first = 0; first < rows; first += width) {
    const Indices own = places.subspan(first, std::min(width, rows - first));
    auto term = terms.begin();
    for (Index top = 0; top < std::ssize(support); top += height) {
      const Indices batch =
          Indices(support).subspan(top, std::min(height, std::ssize(support) - top));
      const std::vector<double*> kernel_rows = row_pointers(block.data(), std::ssize(batch), width);
      gram.block<double>(batch, own, kernel_rows);
      for (std::size_t k = 0; k < batch.size(); ++k) {
        for (; term != terms.end() && term->place == batch[k]; ++term) {
          add_scaled(&sums[term->output * rows + first], term->coefficient, kernel_rows[k],
                     std::ssize(own));
        }
      }
    }
  }

  std::vector<double> result(rows * count);
  for (Index i = 0; i < rows; ++i) {
    for (Index r = 0; r < count; ++r) result[i * count + r] = sums[r * rows + i] + intercepts[r];
  }
  return result;
}

}  // namespace mercer::tuning
