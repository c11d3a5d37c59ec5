#include "model/label_screen.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "compute/vectors.h"
#include "data/matrix_builder.h"
#include "gram/tile_loops.h"

namespace mercer {

LabelScreen::LabelScreen(const Expansion& expansion, const Points& support, Index most_bytes)
    : expansion_(expansion), layout_(expansion), support_(support), most_bytes_(most_bytes) {
  if (auto quantised = QuantisedRows::of(support, most_bytes))
    in_integers_ = support.with(std::move(quantised));
  Meter unlimited;
  const std::optional<Locality> locality = Locality::of(support, unlimited, 4);
  is_local_ = locality.has_value();
  if (!saves_work()) return;
  for (const Group& group : layout_.runs()) {
    Part& part = parts_.emplace_back(Part{group, indices_between(group.begin, group.end)});
    if (locality) std::ranges::sort(part.columns, {}, [&](Index j) { return locality->place(j); });
    for (Index r = 0; r < layout_.height(); ++r) {
      for (const Index j : part.columns) {
        part.vectors.push_back(expansion.coefficients[r * layout_.size() + j]);
        part.total += std::abs(part.vectors.back());
      }
    }
  }
  masses_ = masses_of(expansion, support);
}

void LabelScreen::evaluate(const MatrixView& x, Meter& meter,
                           const ExpansionPredictor::Consumer& consume) const {
  const Index row_bytes = 64 + 16 * (std::ssize(expansion_.intercepts) + layout_.height()) +
                          (in_integers_ ? 2 * x.columns() : 0) +
                          (support_.is_mapped() ? 16 * stored_per_row(support_.matrix()) : 0) +
                          Points::bytes_per_point(x, support_.geometry());
  const Index batch = ceil_div(x.rows(), ceil_div(x.rows(), 1 + most_bytes_ / row_bytes));
  for (Index first = 0; first < x.rows(); first += batch) {
    const Index last = std::min(first + batch, x.rows());
    evaluate_batch(
        Points(x, indices_between(first, last), support_), meter,
        [&](Index i, auto values, auto variances) { consume(first + i, values, variances); });
    meter.set_progress(to_double(last) / to_double(x.rows()));
  }
}

void LabelScreen::evaluate_batch(Points points, Meter& meter,
                                 const ExpansionPredictor::Consumer& consume) const {
  constexpr Precision precision = Precision::float32;
  constexpr double left_out = 1e-3;  // By each part, in the units of an SVM's margin.
  const Index count = points.count();
  const Index height = layout_.height();
  const Index outputs = std::ssize(expansion_.intercepts);
  meter.charge(count * support_.count());
  if (in_integers_) points = points.with(in_integers_->quantised<float>()->further(points));
  const Points& support = points.quantised<float>() != nullptr ? *in_integers_ : support_;
  const std::optional<Locality> locality =
      is_local_ ? Locality::of(points, meter, 4) : std::nullopt;
  std::vector<Index> order = all_indices(count);
  for (Index i = 0; i < count && locality; ++i) order[locality->place(i)] = i;

  std::vector<double> sums(outputs * count);
  std::vector<double> squares(outputs * count);
  std::vector<double> omitted(outputs);
  std::vector<double> own;
  for (const auto& [group, columns, vectors, total] : parts_) {
    if (columns.empty()) continue;
    // Small coefficients mean a small margin.
    const double allowed = left_out * std::min(1.0, total / to_double(std::ssize(vectors)));
    own.assign(2 * height * count, 0);
    const Index skipped = multiply_tiles(
        {points, order}, {support, columns}, locality, precision,
        {vectors, height, own.data(), &own[height * count], total > 0 ? allowed / total : 0},
        meter);
    parallel_for(height, grain_for(count), [&, &group = group](Index begin, Index end) {
      for (Index r = begin; r < end; ++r) {
        const Index output = layout_.output(group, r);
        add_scaled(&sums[output * count], 1, &own[r * count], count);
        add_scaled(&squares[output * count], 1, &own[(height + r) * count], count);
        omitted[output] += skipped > 0 ? allowed / error_deviations : 0;
      }
    });
  }

  parallel_for(count, grain_for(20 * outputs + 50), [&](Index begin, Index end) {
    std::vector<double> values(outputs);
    std::vector<double> variances(outputs);
    for (Index k = begin; k < end; ++k) {
      const RowRounding rounding =
          in_product(points.rounding(order[k], precision), height, precision);
      for (Index r = 0; r < outputs; ++r) {
        values[r] = sums[r * count + k];
        variances[r] = rounding.variance(values[r], squares[r * count + k], masses_[r]);
        if (omitted[r] > 0) variances[r] = std::pow(std::sqrt(variances[r]) + omitted[r], 2);
      }
      consume(order[k], values, variances);
    }
  });
}

}  // namespace mercer
