#include "kernels/geometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "compute/buffer.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

/// For each float32 lane.
constexpr double division_cycles = 0.5;

Formula formula_in(const KernelRules& rules) {
  if (!rules.formula)
    throw std::logic_error(fmt::format("a {} kernel has no geometry", rules.name));
  return *rules.formula;
}

struct ColumnSample {
  Index column = 0;
  double density = 0;
  double mean = 0;
};

/// The columns in which a sample of the rows has a non-zero, rising. The cost does not grow with
/// the width of a sparse matrix. The sample sets the centre, and so the last bits of every entry.
std::vector<ColumnSample> sample_columns(const MatrixView& x, Indices rows) {
  const Index step = std::max<Index>(1, ceil_div(std::ssize(rows), 512));
  const Index count = ceil_div(std::ssize(rows), step);
  const double share = 1 / static_cast<double>(count);
  std::vector<ColumnSample> columns;
  const bool narrow = x.columns() <= 16 * count * stored_per_row(x);
  if (narrow) columns.resize(x.columns());
  for (Index k = 0; k < count; ++k) {
    for_each_nonzero(x, rows[k * step], [&](Index column, double value) {
      ColumnSample& entry = narrow ? columns[column] : columns.emplace_back();
      entry = {column, entry.density + share, entry.mean + share * value};
    });
  }
  if (!narrow) {
    std::ranges::stable_sort(columns, {}, &ColumnSample::column);
    for (std::size_t k = 1; k < columns.size(); ++k) {
      if (columns[k].column != columns[k - 1].column) continue;
      columns[k].density += std::exchange(columns[k - 1].density, 0);
      columns[k].mean += columns[k - 1].mean;
    }
  }
  std::erase_if(columns, [](const ColumnSample& entry) { return entry.density == 0; });
  return columns;
}

}  // namespace

Geometry::Geometry(const Kernel& kernel, const MatrixView& x, Indices rows)
    : Geometry(kernel_rules(kernel), x, rows) {}

Geometry::Geometry(const KernelRules& rules, const MatrixView& x, Indices rows)
    : Formula(formula_in(rules)) {
  choose_layout(x, rows);
  // With no zeros to pass over, the differences cost no more.
  if (metric == Metric::harmonic && !is_sparse) sum_differences(x, rows);
}

void Geometry::choose_layout(const MatrixView& x, Indices rows) {
  const std::vector<ColumnSample> columns = sample_columns(x, rows);
  // A sparse layout centres only the columns that are mostly filled anyway.
  const auto is_centred = [&](const ColumnSample& entry) {
    return is_radial && entry.density > 0.5;
  };
  double filled = 0;
  for (const ColumnSample& entry : columns) filled += is_centred(entry) ? 1 : entry.density;

  // A non-zero costs about two dense features in a product, and far more in a distance, which
  // has no SIMD path for sparse rows.
  const auto width = static_cast<double>(x.columns());
  const bool divides = decays && !is_radial;
  is_sparse = is_product(metric) ? 2 * filled + 8 < width : 32 * filled + 64 < width;
  head.clear();
  centre.clear();
  centred.clear();
  slots_.clear();
  if (!is_sparse) {
    centre.resize(x.columns());
    for (const ColumnSample& entry : columns) centre[entry.column] = is_radial ? entry.mean : 0;
    terms = width;
    cycles = 1 + width * (divides ? division_cycles : 1.0 / 16);
    return;
  }

  // A column of density p costs an entry about p/10 cycles in a panel, and 2p² in the index.
  const double least_head_density = 1.0 / 20;
  constexpr Index widest_without_tail = 256;
  has_tail = !is_product(metric) || x.columns() > widest_without_tail;
  terms = filled;
  cycles = (has_tail ? 4 : 1) + filled * (divides ? division_cycles : 0.1);
  if (!has_tail) {
    head = all_indices(x.columns());
    centre.resize(x.columns());
  }
  if (!is_product(metric)) return;
  for (const ColumnSample& entry : columns) {
    const double middle = is_centred(entry) ? entry.mean : 0;
    if (!has_tail) {
      centre[entry.column] = middle;
    } else if (entry.density >= least_head_density) {
      head.push_back(entry.column);
      centre.push_back(middle);
    }
  }
  index_head(std::ssize(rows) * stored_per_row(x));
}

/// The table stays small beside the values that are stored.
void Geometry::index_head(Index stored) {
  if (head.empty()) return;
  slots_.assign(std::min({head.back() + 1, stored / 4, Index{1} << 17}), -1);
  for (Index slot = 0; slot < depth(); ++slot) {
    if (head[slot] < std::ssize(slots_)) slots_[head[slot]] = static_cast<std::int32_t>(slot);
    if (centre[slot] != 0) centred.push_back(slot);
  }
}

void Geometry::sum_differences(const MatrixView& x, Indices rows) {
  if (metric == Metric::dot) scale /= std::numbers::sqrt2;
  metric = metric == Metric::dot ? Metric::squared : Metric::chi_squared;
  has_tail = false;
  choose_layout(x, rows);
}

bool Geometry::avoid_cancellation(double largest_size, const MatrixView& x, Indices rows) {
  constexpr double costs_five_digits = 1e5;
  if (!decays || is_additive() || !is_product(metric) || largest_size <= costs_five_digits)
    return false;
  sum_differences(x, rows);
  return true;
}

double Geometry::distance(double x, double z) const {
  const double difference = (x - z) * scale;
  if (is_radial) return size_of(difference);
  return difference * (difference / (x * scale + z * scale + std::numeric_limits<double>::min()));
}

double Geometry::size_of(double feature) const {
  return is_quadratic(metric) ? feature * feature : std::abs(feature);
}

double Geometry::diagonal(double size) const {
  if (decays) return is_additive() ? 0 : 1;
  if (is_normalised()) return size > 0 ? 1 : 0;
  return profile.function(size + offset, profile.degree);
}

double Geometry::magnitude(double size) const {
  if (is_additive()) return (size + typical_size) / std::sqrt(typical_size + 0x1p-400);
  if (decays || is_normalised()) return 1;
  return magnitude_at(size + std::abs(offset), profile.degree);
}

RowRounding Geometry::rounding(double size, Precision precision) const {
  // An addition's error has a deviation of at most 0.29·ε of its result, and no partial sum is
  // larger than the rows' sizes. The profile and the sum along a tile's row add ε between them.
  const double unit = epsilon(precision);
  const double in_sum = unit * 0.25 * std::sqrt(terms + 4);
  // Features with few values add the same term again and again, and it rounds the same way each
  // time. With n terms that costs a dot product up to about n·ε/5, in all its entries alike.
  const auto drift = [unit](double count) { return unit * count / (5 * error_deviations); };
  if (is_normalised()) {
    // A row has at least size/4 non-zeros. Tanimoto's quotient at most doubles each error.
    // One of counts has at most `size`.
    const double count =
        std::max(terms, is_quadratic(metric) ? size / 4 : std::min(size, 16 * terms));
    const double gain = normaliser == Normaliser::tanimoto ? 2 : 1;
    return {gain * (unit + drift(count)), gain * unit * 0.25 * std::sqrt(count + 4)};
  }
  if (is_additive()) return {unit + drift(terms), in_sum * magnitude(size)};
  if (!decays) {
    // A scalar profile need not keep the drift in proportion to its own value.
    const double in_argument = in_sum + (has_scalar_profile() ? drift(terms) : 0);
    return {unit + steepness * drift(terms), in_argument * steepness * magnitude(size)};
  }

  const double reach = size + typical_size / 2;
  if (has_scalar_profile()) {
    // Far rows may count here. But a row is no larger than this one and their distance together,
    // so the error in t is at most this times 1 + |t|, which the steepness allows for.
    const double in_argument =
        in_sum * (is_sparse ? 1024 : 2 * (1 + (is_quadratic(metric) ? std::sqrt(reach) : reach)));
    return {unit + steepness * (in_argument + drift(terms)), steepness * in_argument};
  }

  // The entries that are not negligible are with nearby rows, which are of about this row's size,
  // or else typical ones.
  const double flushed = flushed_below(precision);
  if (metric == Metric::dot) return {unit + in_sum * reach, flushed};
  if (metric == Metric::harmonic) return {unit + in_sum * 2 * reach, flushed};
  if (is_sparse)
    return {1024 * in_sum * (1 + std::min(reach, 64.0)), flushed};  // See tail_index.h.
  if (metric == Metric::chi_squared) {
    // No partial sum exceeds the distance. Rounding x and z moves their term by about ε·|x − z|/2,
    // and Σ (x − z)² is at most the distance times the two sizes.
    const double farthest = std::min(2 * reach, -std::log2(flushed));
    return {unit + in_sum * farthest + unit * std::sqrt(farthest * reach) / 2, flushed};
  }
  return {unit + in_sum * 2 * (metric == Metric::squared ? 1 + std::sqrt(reach) : reach), flushed};
}

bool Geometry::suits_float32(double largest_size) const {
  if (is_normalised()) return true;
  if (is_additive() || (is_sparse && !is_product(metric))) return false;
  if (decays) return rounding(largest_size, Precision::float32).relative < 5e-3;
  const double largest = magnitude(largest_size);
  return largest < 1e5 && largest_size < 1e10 && magnitude(typical_size) > 1e-4;
}

}  // namespace mercer
