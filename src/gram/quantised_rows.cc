#include "gram/quantised_rows.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "compute/parallel.h"
#include "gram/points.h"

namespace mercer {
namespace {

/// The grid of the smallest gap between some thousands of the features, up to the largest of them.
std::optional<Grid> guess_grid(const Points& points) {
  constexpr Index sample_rows = 64;
  constexpr Index from_each = 32;
  const Geometry& geometry = points.geometry();
  const MatrixView& x = points.matrix();
  std::vector<double> values;
  for (Index k = 0; k < sample_rows; ++k) {
    const Index row = points.matrix_row(k * points.count() / sample_rows);
    for (Index f = 0; f < from_each; ++f) {
      values.push_back(value_at(x, row, (f * x.columns() / from_each + k) % x.columns()));
    }
  }
  // A dot product cannot be shifted.
  if (!geometry.is_radial) values.push_back(0);
  std::ranges::sort(values);
  if (!geometry.is_radial && values.front() < 0) return std::nullopt;

  const double unit = epsilon(Precision::float32);
  const double span = values.back() - values.front();
  double gap = span;
  for (std::size_t k = 1; k < values.size(); ++k) {
    if (values[k] - values[k - 1] > 4 * unit * span) gap = std::min(gap, values[k] - values[k - 1]);
  }
  if (!std::isnormal(gap) || !std::isfinite(span)) return std::nullopt;
  const double top = std::round(span / gap);
  const double step = span / top;
  if (!geometry.is_radial) return Grid{0, step, top, 0, unit};
  // Even if all the errors of a row's features add up, they stay within that allowance.
  const double slack = unit * std::sqrt(geometry.typical_size) / 4 / geometry.scale;
  return Grid{values.front(), step, top, std::min(0.25, slack / step), 0};
}

/// Row i in float64, in `spare` unless it is stored so.
const double* features_of(const Points& points, Index i, std::vector<double>& spare) {
  const MatrixView& x = points.matrix();
  const Index row = points.matrix_row(i);
  if (const auto* dense = std::get_if<DenseRows<double>>(&x.storage())) {
    return &dense->values[row * x.columns()];
  }
  if (const auto* dense = std::get_if<DenseRows<float>>(&x.storage())) {
    const auto values = dense->values.subspan(row * x.columns(), x.columns());
    spare.assign(values.begin(), values.end());
    return spare.data();
  }
  spare.assign(x.columns(), 0);
  for_each_nonzero(x, row, [&](Index column, double value) { spare[column] = value; });
  return spare.data();
}

}  // namespace

std::shared_ptr<const QuantisedRows> QuantisedRows::of(const Points& points, Index most_bytes) {
  const Geometry& geometry = points.geometry();
  const Index width = points.matrix().columns();
  const auto is_faster = [&](Index depth) {
    return 1.2 + static_cast<double>(depth) / 16 < 0.8 * geometry.cycles;
  };
  if (geometry.is_sum() || !is_quadratic(geometry.metric) || geometry.is_linear ||
      !is_faster(width / 16))
    return nullptr;
  const std::optional<Grid> guess = guess_grid(points);
  if (!guess) return nullptr;

  const double most_sum = geometry.is_radial ? 0x7fffffff : 0x3fffffff;
  for (const int bits : {1, 8, 16}) {
    const std::optional<IntegerRoutines> routines = integer_routines(bits);
    QuantisedRows quantised;
    quantised.depth_ = ceil_div(width * bits, 32);
    // Under a normaliser each row has its own scale, which is 1 for any row of zeros and ones.
    const bool suits_kernel = !geometry.is_normalised() || (bits == 1 && guess->step == 1);
    if (!routines || !suits_kernel || !is_faster(quantised.depth_) ||
        bytes(points.count(), quantised.depth_) > most_bytes) {
      continue;
    }
    Grid grid = *guess;
    grid.top = std::min<double>(routines->top,
                                std::floor(std::sqrt(most_sum / static_cast<double>(width))));
    if (guess->top > grid.top) continue;
    // Most of the room to spare is left above, where counts beyond the sample's would be.
    if (bits == 16 && geometry.is_radial) {
      grid.origin -= std::floor((grid.top - guess->top) / 4) * grid.step;
    }
    quantised.routines_ = *routines;
    quantised.grid_ = grid;
    // Features that were never float32 are far closer, and their entries are then that much better.
    for (const double slack : {0x1p-8, 1.0}) {
      quantised.slack_ = slack;
      if (quantised.encode(points))
        return std::make_shared<const QuantisedRows>(std::move(quantised));
    }
  }
  return nullptr;
}

std::shared_ptr<const QuantisedRows> QuantisedRows::further(const Points& points) const {
  const auto others = std::make_shared<QuantisedRows>();
  others->routines_ = routines_;
  others->grid_ = grid_;
  others->depth_ = depth_;
  for (const double slack : {slack_, 1.0}) {
    others->slack_ = slack;
    if (points.matrix().columns() == columns_ && others->encode(points)) return others;
  }
  return nullptr;
}

bool QuantisedRows::encode(const Points& points) {
  Grid grid = grid_;
  grid.slack *= slack_;
  columns_ = points.matrix().columns();
  const Geometry& geometry = points.geometry();
  const double unit = grid.step * geometry.scale;
  factor_ = static_cast<float>(unit * unit / (geometry.metric == Metric::dot ? 2 : 1));
  offset_ = static_cast<float>(geometry.offset);
  words_ = Buffer<Word>(points.count() * depth_);
  row_terms_.resize(points.count());
  column_terms_.resize(points.count());
  std::atomic<bool> holds = std::isnormal(factor_);
  parallel_for(points.count(), grain_for(columns_), [&](Index begin, Index end) {
    std::vector<double> spare;
    for (Index i = begin; i < end && holds; ++i) {
      const std::optional<LevelSums> sums =
          routines_.encode(grid, features_of(points, i, spare), columns_, &words_[i * depth_]);
      if (!sums) {
        holds = false;
        return;
      }
      // −‖x − z‖² = 2·Σ x·(z − bias) − (Σ x² − 2·bias·Σ x) − Σ z², and 2·x·z lacks the squares.
      column_terms_[i] = geometry.is_radial ? sums->squares : 0;
      row_terms_[i] = column_terms_[i] - 2 * routines_.bias * sums->levels;
    }
  });
  return holds;
}

Word QuantisedRows::write_row(Index i, Word* out) const {
  std::copy_n(&words_[i * depth_], depth_, out);
  return row_terms_[i];
}

Word QuantisedRows::write_column(Index i, Word* out, Index stride) const {
  const Word* words = &words_[i * depth_];
  const Word flipped = routines_.flipped;
  for (Index w = 0; w < depth_; ++w) out[w * stride] = words[w] ^ flipped;
  return column_terms_[i];
}

}  // namespace mercer
