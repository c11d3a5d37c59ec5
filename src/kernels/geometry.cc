#include "kernels/geometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "compute/buffer.h"
#include "compute/random.h"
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

/// One from each of `most` equal runs of the rows. A fixed stride could follow a period of the
/// data.
std::vector<Index> scattered(Indices rows, Index most) {
  if (std::ssize(rows) <= most) return {rows.begin(), rows.end()};
  Random random(0);
  std::vector<Index> sample(most);
  for (Index k = 0; k < most; ++k)
    sample[k] = rows[k * std::ssize(rows) / most + random.below(std::ssize(rows) / most)];
  return sample;
}

struct ColumnSample {
  Index column = 0;
  double density = 0;  ///< The share of the rows that differ from `usual`.
  double mean = 0;
  double usual = 0;
};

/// The columns in which a sample of the rows has a non-zero, rising. The cost does not grow with
/// the width of a sparse matrix. The sample sets the centre, and so the last bits of every entry.
std::vector<ColumnSample> sample_columns(const MatrixView& x, Indices rows) {
  const std::vector<Index> sample = scattered(rows, 512);
  const Index count = std::ssize(sample);
  const double share = 1 / static_cast<double>(count);
  std::vector<ColumnSample> columns;
  const bool narrow = x.columns() <= 16 * count * stored_per_row(x);
  if (narrow) columns.resize(x.columns());
  for (const Index row : sample) {
    for_each_nonzero(x, row, [&](Index column, double value) {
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

/// Centres a well-filled column on the value that most rows have, which Boyer and Moore's vote
/// finds, or else on its mean.
void find_usual_value(const MatrixView& x, Indices sample, ColumnSample& entry) {
  double leader = 0;
  Index lead = 0;
  for (const Index row : sample) {
    const double value = value_at(x, row, entry.column);
    if (lead == 0) leader = value;
    lead += value == leader ? 1 : -1;
  }
  const Index others = std::ranges::count_if(
      sample, [&](Index row) { return value_at(x, row, entry.column) != leader; });
  const bool has_majority = 2 * others <= std::ssize(sample);
  entry.usual = has_majority ? leader : entry.mean;
  entry.density = has_majority ? to_double(others) / to_double(std::ssize(sample)) : 1;
}

}  // namespace

Geometry::Geometry(const Kernel& kernel, const MatrixView& x, Indices rows, Copying copying)
    : Geometry(kernel_rules(kernel), x, rows, copying) {}

Geometry::Geometry(const KernelRules& rules, const MatrixView& x, Indices rows, Copying copying)
    : Formula(formula_in(rules)), stays_dense_(copying == Copying::avoided && !x.is_sparse()) {
  // The Matérn kernels' square root would magnify any cancellation near 0, as might a scalar
  // profile.
  choose_layout(x, rows, metric == Metric::squared || (decays && has_scalar_profile()));
}

void Geometry::take_form(bool is_product_wanted) {
  if (!decays || is_product(metric) == is_product_wanted) return;
  if (is_quadratic(metric)) {
    scale = is_product_wanted ? scale * std::numbers::sqrt2 : scale / std::numbers::sqrt2;
    metric = is_product_wanted ? Metric::dot : Metric::squared;
  } else if (is_radial) {
    metric = is_product_wanted ? Metric::overlap : Metric::absolute;
  } else {
    metric = is_product_wanted ? Metric::harmonic : Metric::chi_squared;
  }
}

void Geometry::choose_layout(const MatrixView& x, Indices rows, bool must_not_cancel,
                             double close_share) {
  std::vector<ColumnSample> columns = sample_columns(x, rows);
  const std::vector<Index> sample = scattered(rows, 64);
  double filled = 0;
  for (ColumnSample& entry : columns) {
    if (is_radial && entry.density > 0.5) find_usual_value(x, sample, entry);
    filled += entry.density;
  }

  // A non-zero costs about two dense features, or four beside the search for close pairs. Each of
  // those costs a merge of the rows as they are stored.
  const auto width = static_cast<double>(x.columns());
  const bool divides = decays && !is_radial;
  const double merging = 32 * close_share * to_double(stored_per_row(x));
  const double sparse_cost = must_not_cancel ? 4 * filled + merging + 32 : 2 * filled + 8;
  is_sparse = sparse_cost < width && !stays_dense_;
  mends_cancellation = is_sparse && must_not_cancel;
  // With no zeros to pass over, only squared differences cost more than their product.
  take_form(is_sparse || (is_quadratic(metric) && !must_not_cancel));
  has_tail = false;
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
  has_tail = x.columns() > widest_without_tail;
  terms = filled;
  cycles = (has_tail ? 4 : 1) + filled * (divides ? division_cycles : 0.1);
  if (!has_tail) {
    head = all_indices(x.columns());
    centre.resize(x.columns());
  }
  for (const ColumnSample& entry : columns) {
    if (!has_tail) {
      centre[entry.column] = entry.usual;
    } else if (entry.density >= least_head_density || entry.usual != 0) {
      head.push_back(entry.column);
      centre.push_back(entry.usual);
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

bool Geometry::avoid_cancellation(double largest_size, const MatrixView& x, Indices rows) {
  constexpr double costs_five_digits = 1e5;
  if (!decays || is_additive() || !is_product(metric) || mends_cancellation ||
      largest_size <= costs_five_digits) {
    return false;
  }
  choose_layout(x, rows, true);
  return true;
}

bool Geometry::avoid_mending(double close_share, const MatrixView& x, Indices rows) {
  if (close_share == 0) return false;
  choose_layout(x, rows, true, close_share);
  return true;
}

double Geometry::distance(double x, double z) const {
  const double difference = (x - z) * scale;
  if (is_radial) return size_of(difference) / (metric == Metric::dot ? 2 : 1);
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
    // Beside a large offset, every addition is rounded as coarsely as the last, by up to ε/2.
    const double of_offset = offset == 0 ? 0 : std::abs(offset) / (std::abs(offset) + size);
    const double alike = drift(terms) * (1 + 1.5 * of_offset);
    // A scalar profile need not keep the drift in proportion to its own value.
    const double in_argument = in_sum + (has_scalar_profile() ? alike : 0);
    return {unit + steepness * alike, in_argument * steepness * magnitude(size)};
  }

  const double reach = size + typical_size / 2;
  const double cancellation = mends_cancellation ? most_cancellation : 0;
  if (has_scalar_profile()) {
    // Far rows may count here. But a row is no larger than this one and their distance together,
    // so the error in t is at most this times 1 + |t|, which the steepness allows for.
    const double in_argument =
        in_sum * (cancellation + 2 * (1 + (is_quadratic(metric) ? std::sqrt(reach) : reach)));
    return {unit + steepness * (in_argument + drift(terms)), steepness * in_argument};
  }

  // The entries that are not negligible are with nearby rows, which are of about this row's size,
  // or else typical ones.
  const double flushed = flushed_below(precision);
  if (is_product(metric) && !mends_cancellation) {
    // An error in t moves 2ᵗ by ln 2 times as much. A dense row's partial sums are within half its
    // size, beside which its features' own rounding may count as eight more terms. Its terms are
    // not alike, but the smallest of a run may all be rounded away.
    const double sizes = metric == Metric::dot ? reach : 2 * reach;
    const double share =
        is_sparse ? std::max(in_sum, drift(terms))
                  : std::max(unit * std::sqrt(terms + 12) / 8,
                             drift(std::min<double>(terms, feature_run) + terms / feature_run));
    return {unit + std::numbers::ln2 * share * sizes, flushed};
  }
  // An entry that is not mended has sizes of at most `cancellation` times its |t|.
  const double unmended = profile.shape == Profile::Shape::matern
                              ? std::sqrt(cancellation * reach) / 2
                              : cancellation * (1 + std::min(reach, 64.0));
  if (!is_radial) {
    // No partial sum exceeds the distance. Rounding x and z moves their term by about ε·|x − z|/2,
    // and Σ (x − z)² is at most the distance times the two sizes.
    const double farthest = std::min(2 * reach, -std::log2(flushed));
    return {unit + in_sum * (unmended + farthest) + unit * std::sqrt(farthest * reach) / 2,
            flushed};
  }
  const double differences = 2 * (is_quadratic(metric) ? 1 + std::sqrt(reach) : reach);
  return {unit + in_sum * (unmended + differences), flushed};
}

bool Geometry::suits_float32(double largest_size) const {
  if (is_normalised()) return true;
  if (is_additive() || (mends_cancellation && profile.shape != Profile::Shape::matern))
    return false;
  if (decays) return rounding(largest_size, Precision::float32).relative < 5e-3;
  const double largest = magnitude(largest_size);
  return largest < 1e5 && largest_size < 1e10 && magnitude(typical_size) > 1e-4;
}

}  // namespace mercer
