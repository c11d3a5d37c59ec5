#include "gram/sequence_entries.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/parallel.h"

namespace mercer {

std::vector<double> SequenceEntries::norms_of(const MatrixView& x, Indices rows,
                                              Meter& meter) const {
  std::vector<double> norms(rows.size());
  parallel_for(std::ssize(rows), 8, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      meter.check();
      rules_.logarithms(x, rows.subspan(i, 1), x, rows.subspan(i, 1), &norms[i]);
    }
  });
  return norms;
}

std::vector<double> SequenceEntries::kept_norms(const MatrixView& z, Indices rows,
                                                Meter& meter) const {
  std::unique_lock lock(mutex_);
  norms_.resize(z.rows(), std::numeric_limits<double>::quiet_NaN());
  std::vector<Index> missing;
  std::ranges::copy_if(rows, std::back_inserter(missing),
                       [&](Index row) { return std::isnan(norms_[row]); });
  lock.unlock();
  const std::vector<double> found = norms_of(z, missing, meter);
  lock.lock();
  for (std::size_t k = 0; k < missing.size(); ++k) norms_[missing[k]] = found[k];
  return gather(norms_, rows);
}

void SequenceEntries::block(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
                            RowPointers<double> out, Meter& meter) const {
  if (rows.empty() || columns.empty()) return;
  const std::vector<double> row_norms =
      &x == &z ? kept_norms(z, rows, meter) : norms_of(x, rows, meter);
  const std::vector<double> column_norms = kept_norms(z, columns, meter);
  const bool is_turned = columns.size() < rows.size();
  const Indices few = is_turned ? columns : rows;
  const Indices many = is_turned ? rows : columns;
  // A piece takes some milliseconds, if an entry's time goes as the product of the two lengths.
  constexpr Index cells = 1 << 28;
  const Index affordable = cells / ((1 + stored_per_row(x)) * (1 + stored_per_row(z)));
  const Index width = std::clamp<Index>(affordable / 24 * 24, 24, 384);
  const Index height = std::clamp<Index>(affordable / width, 1, 32);
  const Index across = ceil_div(std::ssize(many), width);
  parallel_for(ceil_div(std::ssize(few), height) * across, 1, [&](Index piece, Index) {
    meter.check();
    const Index top = piece / across * height;
    const Index left = piece % across * width;
    const Indices own = few.subspan(top, std::min(height, std::ssize(few) - top));
    const Indices others = many.subspan(left, std::min(width, std::ssize(many) - left));
    std::vector<double> logarithms(own.size() * others.size());
    rules_.logarithms(is_turned ? z : x, own, is_turned ? x : z, others, logarithms.data());
    for (Index k = 0; k < std::ssize(logarithms); ++k) {
      Index i = top + k / std::ssize(others);
      Index j = left + k % std::ssize(others);
      if (is_turned) std::swap(i, j);
      const double norm = (row_norms[i] + column_norms[j]) / 2;
      const bool are_both_empty = row_norms[i] == column_norms[j];
      out[i][j] = std::isfinite(norm) ? std::exp(logarithms[k] - norm) : are_both_empty ? 1 : 0;
    }
  });
}

Index SequenceTables::bytes(const Kernel& kernel, const MatrixView& vectors, Index outputs) {
  const std::optional<SequenceRules> rules = kernel_rules(kernel).sequences;
  if (!rules) return 0;
  constexpr Index most = Index{256} << 20;
  const Index bytes = outputs * rules->table_bytes;
  // A byte takes as long to make as a hundred pairs of letters, and a few hundred rows should repay
  // it.
  const Index pairs = vectors.rows() * stored_per_row(vectors) * stored_per_row(vectors);
  return bytes <= std::min(most, 4 * pairs) ? bytes : 0;
}

SequenceTables::SequenceTables(const SequenceRules& rules, const MatrixView& vectors,
                               std::vector<std::vector<double>> coefficients, Meter& meter)
    : entries_(rules), outputs_(coefficients.size()) {
  const std::vector<double> norms = entries_.norms_of(vectors, all_indices(vectors.rows()), meter);
  parallel_for(std::ssize(outputs_), 1, [&](Index k, Index) {
    meter.check();
    std::vector<double>& factors = coefficients[k];
    for (std::size_t j = 0; j < norms.size(); ++j) {
      outputs_[k].error += 8 * epsilon(Precision::float64) * std::abs(factors[j]);
      if (std::isinf(norms[j])) outputs_[k].if_empty += factors[j];
      factors[j] *= std::isinf(norms[j]) ? 0 : std::exp(-norms[j] / 2);
    }
    outputs_[k].sum = rules.tabulate(vectors, factors);
  });
}

void SequenceTables::evaluate(const MatrixView& x, Index row, double* values, double* variances,
                              Meter& meter) const {
  const double norm = entries_.norms_of(x, {&row, 1}, meter).front();
  for (const Output& output : outputs_) {
    *values++ = std::isinf(norm) ? output.if_empty : output.sum(x, row) * std::exp(-norm / 2);
    *variances++ = output.error * output.error;
  }
}

}  // namespace mercer
