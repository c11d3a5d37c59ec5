#include "model/predictor.h"

#include <algorithm>
#include <numeric>

#include "compute/dense.h"
#include "model/routing.h"

namespace mercer {
namespace {

/// In float64 and in float32, with what is kept beside the panels.
Index packed_bytes_each(const Expansion& expansion, const Kernel& kernel) {
  const MatrixView& vectors = expansion.support_vectors;
  const Index plain = (vectors.is_sparse() ? 48 : 12) * stored_per_row(vectors) + 48;
  const auto* composite = std::get_if<Composite>(&kernel);
  const Index height = Layout(expansion).height();
  Index bytes =
      12 * (height < many_vectors ? height : round_up(height, tile_routines<float>().width));
  if (composite == nullptr) return bytes + plain;
  // A factor may have features of its own too.
  for (const Factor& factor : composite->factors())
    bytes += plain + 20 * std::ssize(factor.map) + 8 * stored_per_row(vectors);
  return bytes;
}

/// The terms from `begin` up to `end`.
Expansion slice_of(const Expansion& whole, Index begin, Index end) {
  const Layout layout(whole);
  std::vector<Index> chosen(end - begin);
  std::iota(chosen.begin(), chosen.end(), begin);
  Expansion slice{.support_vectors = take_rows(whole.support_vectors, chosen),
                  .intercepts = whole.intercepts};
  for (Index r = 0; r < layout.height(); ++r) {
    const auto row = whole.coefficients.begin() + r * layout.size();
    slice.coefficients.insert(slice.coefficients.end(), row + begin, row + end);
  }
  if (whole.class_sizes.empty()) return slice;
  for (const Group& group : layout.groups())
    slice.class_sizes.push_back(std::clamp(group.end, begin, end) -
                                std::clamp(group.begin, begin, end));
  return slice;
}

/// Gives `consume` each row once for each slice. The slices' outputs add up to the expansion's.
void evaluate_in_slices(const Expansion& expansion, const Kernel& kernel, Index most_bytes,
                        const MatrixView& x, Indices rows, Meter& meter,
                        const Predictor::Consumer& consume) {
  const Index size = expansion.support_vectors.rows();
  const Index step =
      std::max(widest_panel, most_bytes / (2 * packed_bytes_each(expansion, kernel)));
  for (Index begin = 0; begin < size; begin += step) {
    const Expansion slice = slice_of(expansion, begin, std::min(size, begin + step));
    ExpansionPredictor(slice, kernel).evaluate(x, rows, Precision::float64, meter, consume, false);
  }
}

}  // namespace

Index Predictor::packed_bytes(const ModelParts& parts) {
  Index bytes = parts.support_vectors.rows() * packed_bytes_each(parts, parts.problem.kernel);
  for (const Expansion& cell : parts.partition.cells)
    bytes += cell.support_vectors.rows() * packed_bytes_each(cell, parts.problem.kernel);
  return bytes;
}

Predictor::Predictor(const ModelParts& parts, std::optional<Index> most_bytes, bool is_kept)
    : parts_(parts), most_bytes_(most_bytes) {
  if (!most_bytes) {
    whole_.emplace(parts, parts.problem.kernel, is_kept);
    for (const Expansion& cell : parts.partition.cells)
      cells_.emplace_back(cell, parts.problem.kernel);
  }
  if (parts.fourier) fourier_ = std::make_unique<const FourierMap>(parts.fourier->frequencies);
}

void Predictor::evaluate(const MatrixView& x, Indices rows, Precision precision, Meter& meter,
                         const Consumer& consume, bool wants_variances) const {
  if (parts_.is_in_kernel_space() && whole_) {
    whole_->evaluate(x, rows, precision, meter, consume, wants_variances);
    return;
  }
  const Index outputs = std::ssize(parts_.intercepts);
  Index batch = 1 + (Index{1} << 20) / outputs;
  // A row has its sums, and a number, a weight and a score on each side of a split.
  if (most_bytes_) batch = std::min(batch, 1024 + *most_bytes_ / (8 * outputs + 64));
  for (Index first = 0; first < std::ssize(rows); first += batch) {
    evaluate_sum(x, rows.subspan(first, std::min(batch, std::ssize(rows) - first)), meter, consume);
  }
}

void Predictor::evaluate_in_any_order(const MatrixView& x, Indices rows, Meter& meter,
                                      const Consumer& consume) const {
  std::vector<Index> places = all_indices(std::ssize(rows));
  const auto row_at = [&](Index place) { return rows[place]; };
  std::ranges::sort(places, {}, row_at);
  std::vector<Index> rising = gather(rows, places);
  rising.erase(std::ranges::unique(rising).begin(), rising.end());
  if (rising.empty()) return;
  evaluate(x, rising, Precision::float64, meter, [&](Index row, auto values, auto variances) {
    for (const Index place : std::ranges::equal_range(places, row, {}, row_at)) {
      consume(place, values, variances);
    }
  });
}

void Predictor::evaluate_sum(const MatrixView& x, Indices rows, Meter& meter,
                             const Consumer& consume) const {
  const Index outputs = std::ssize(parts_.intercepts);
  std::vector<double> sums(rows.size() * outputs);
  const auto place = [](Indices among, Index row) {
    return std::ranges::lower_bound(among, row) - among.begin();
  };
  const auto add = [&](Index row, double weight, std::span<const double> values) {
    add_scaled(&sums[place(rows, row) * outputs], weight, values.data(), outputs);
  };

  const Kernel& kernel = parts_.problem.kernel;
  const auto apply = [&](const Expansion& expansion, const ExpansionPredictor* kept, Indices own,
                         const Consumer& take) {
    if (kept != nullptr) return kept->evaluate(x, own, Precision::float64, meter, take, false);
    evaluate_in_slices(expansion, kernel, most_bytes_.value_or(0), x, own, meter, take);
  };
  apply(parts_, whole_ ? &*whole_ : nullptr, rows,
        [&](Index row, auto values, auto /*variances*/) { add(row, 1, values); });
  const auto add_cell = [&](Index cell, Indices own, std::span<const double> weights) {
    const Expansion& expansion = parts_.partition.cells[cell];
    apply(expansion, whole_ ? &cells_[cell] : nullptr, own,
          [&](Index row, auto values, auto) { add(row, weights[place(own, row)], values); });
    for (std::size_t k = 0; k < own.size(); ++k) add(own[k], weights[k], expansion.intercepts);
  };
  if (!parts_.partition.cells.empty()) route(parts_.partition, kernel, x, rows, meter, add_cell);
  if (const auto& fourier = parts_.fourier) {
    const bool is_one_each = parts_.problem.task == Task::transform;
    const Index terms = is_one_each ? 2 : fourier_->size();
    fourier_->for_each_row(x, rows, meter, [&](Index k, std::span<const double> waves) {
      for (Index r = 0; r < outputs; ++r) {
        sums[k * outputs + r] += dot(waves.data() + (is_one_each ? 2 * r : 0),
                                     fourier->weights.data() + r * terms, terms);
      }
    });
  }
  // No bound rests on these, so their rounding is not tracked.
  const std::vector<double> variances(outputs);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    consume(rows[k], std::span(sums).subspan(k * outputs, outputs), variances);
  }
}

}  // namespace mercer
