#include "model/expansion_predictor.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "compute/parallel.h"
#include "gram/strip.h"
#include "kernels/kernels.h"

namespace mercer {

ExpansionPredictor::ExpansionPredictor(const Expansion& expansion, const Kernel& kernel,
                                       bool is_kept)
    : expansion_(expansion), layout_(expansion) {
  const MatrixView& vectors = expansion.support_vectors;
  if (is_kept && SequenceTables::bytes(kernel, vectors, std::ssize(expansion.intercepts)) > 0) {
    std::vector each(expansion.intercepts.size(), std::vector<double>(vectors.rows()));
    layout_.for_each([&](Index j, Index output, double a) { each[output][j] = a; });
    Meter unlimited;
    tables_.emplace(kernel_rules(kernel).sequences.value(), vectors, std::move(each), unlimited);
    return;
  }
  if (!has_formula(kernel)) {
    given_ = std::make_unique<const CrossKernel>(kernel, vectors);
    return;
  }
  support_ = std::make_unique<const Points>(vectors, all_indices(vectors.rows()), kernel);
  // The weights are worth having if they are not much larger than the support vectors.
  // For very many outputs of few and wide vectors, the tiles are faster.
  const bool suits_tiles =
      std::ssize(expansion.intercepts) >= 64 && vectors.rows() <= stored_per_row(vectors);
  if (support_->geometry().is_linear && !suits_tiles &&
      std::ssize(expansion.intercepts) <= (4 * vectors.rows() * stored_per_row(vectors) + 4096) /
                                              std::max<Index>(1, vectors.columns())) {
    weights_.assign(expansion.intercepts.size(), PrimalWeights(vectors.columns()));
    // Each piece passes over all the coefficients, so there are few.
    parallel_for(std::ssize(weights_), std::max<Index>(16, ceil_div(std::ssize(weights_), 8)),
                 [&](Index begin, Index end) {
                   layout_.for_each([&](Index j, Index output, double a) {
                     if (output >= begin && output < end) weights_[output].add(vectors, j, a);
                   });
                 });
    for (PrimalWeights& weights : weights_) weights.finish();
  }
}

void ExpansionPredictor::evaluate_given(const MatrixView& x, Indices rows, Meter& meter,
                                        const Consumer& consume) const {
  given_->for_each_row(x, rows, meter, [&](Index k, std::span<const double> kernel_row) {
    std::vector<double> values(expansion_.intercepts.size());
    std::vector<double> variances(values.size());
    layout_.for_each([&](Index j, Index output, double a) {
      values[output] += a * kernel_row[j];
      variances[output] += std::pow(epsilon(Precision::float64), 2) *
                           (std::pow(a * kernel_row[j], 2) + std::pow(values[output], 2) / 8);
    });
    consume(rows[k], values, variances);
  });
}

void ExpansionPredictor::evaluate_tables(const MatrixView& x, Indices rows, Meter& meter,
                                         const Consumer& consume) const {
  meter.charge(std::ssize(rows) * layout_.size());
  parallel_for(std::ssize(rows), 1, [&](Index k, Index) {
    std::vector<double> values(expansion_.intercepts.size());
    std::vector<double> variances(values.size());
    tables_->evaluate(x, rows[k], values.data(), variances.data(), meter);
    consume(rows[k], values, variances);
  });
}

void ExpansionPredictor::evaluate_linear(const MatrixView& x, Indices rows, Meter& meter,
                                         const Consumer& consume) const {
  const Index work = std::ssize(weights_) * stored_per_row(x);
  parallel_for(std::ssize(rows), grain_for(work), [&](Index begin, Index end) {
    meter.check();
    std::vector<double> values(weights_.size());
    std::vector<double> variances(weights_.size());
    for (const Index row : rows.subspan(begin, end - begin)) {
      double size = 0;
      for_each_nonzero(x, row, [&](Index, double value) { size += value * value; });
      const RowRounding rounding = support_->geometry().rounding(size, Precision::float64);
      for (std::size_t k = 0; k < weights_.size(); ++k) {
        values[k] = weights_[k].dot(x, row);
        variances[k] = rounding.variance(values[k], 0, weights_[k].mass());
      }
      consume(row, values, variances);
    }
  });
}

bool ExpansionPredictor::gains_from_float32() const {
  // Classes of a few vectors each spend their time on the outputs, whose rounding it must track.
  return support_ && weights_.empty() && support_->suits_float32() &&
         support_->count() >= 8 * std::ssize(expansion_.class_sizes) &&
         static_cast<double>(support_->count()) * support_->geometry().cycles > 2000;
}

template <Real T>
std::vector<std::optional<ExpansionPredictor::Run<T>>> ExpansionPredictor::pack() const {
  const Index most = Panels<T>::most_columns(support_->geometry());
  std::vector<Group> pieces;
  for (const Group& group : layout_.runs()) {
    for (Index first = group.begin; first < group.end; first += most)
      pieces.push_back({group.number, first, std::min(first + most, group.end)});
  }
  std::vector<std::optional<Run<T>>> runs(pieces.size());
  parallel_for(std::ssize(pieces), 1, [&](Index k, Index) {
    const auto& [number, begin, end] = pieces[k];
    runs[k].emplace(
        Run<T>{{*support_, indices_between(begin, end)},
               {end - begin, &expansion_.coefficients[begin], layout_.height(), layout_.size()},
               pieces[k]});
  });
  return runs;
}

std::vector<double> masses_of(const Expansion& expansion, const Points& support) {
  std::vector<double> magnitudes(support.count());
  for (Index j = 0; j < support.count(); ++j)
    magnitudes[j] = support.geometry().magnitude(support.sizes(j));
  std::vector<double> masses(expansion.intercepts.size());
  Layout(expansion).for_each(
      [&](Index j, Index output, double a) { masses[output] += std::pow(a * magnitudes[j], 2); });
  return masses;
}

void ExpansionPredictor::evaluate(const MatrixView& x, Indices rows, Precision precision,
                                  Meter& meter, const Consumer& consume,
                                  bool wants_variances) const {
  if (rows.empty()) return;
  if (tables_) return evaluate_tables(x, rows, meter, consume);
  if (given_) return evaluate_given(x, rows, meter, consume);
  meter.charge(std::ssize(rows) * (weights_.empty()
                                       ? support_->count()
                                       : std::min(support_->count(), std::ssize(weights_))));
  if (!weights_.empty()) {
    evaluate_linear(x, rows, meter, consume);
  } else if (precision == Precision::float32) {
    evaluate_in<float>(x, rows, meter, consume, wants_variances);
  } else {
    evaluate_in<double>(x, rows, meter, consume, wants_variances);
  }
}

template <Real T>
void ExpansionPredictor::evaluate_in(const MatrixView& x, Indices rows, Meter& meter,
                                     const Consumer& consume, bool wants_variances) const {
  auto& packed = std::get<Packed<T>>(packed_);
  std::call_once(packed.once, [&] { packed.runs = pack<T>(); });
  if (wants_variances)
    std::call_once(has_masses_, [&] { masses_ = masses_of(expansion_, *support_); });

  // Several strips share each run while it is in the cache, unless their outputs or their tails'
  // sums would not fit there.
  const Index outputs = std::ssize(expansion_.intercepts);
  const Index most = outputs < 64 && !support_->geometry().has_tail ? 4 : 1;
  const Index strips =
      std::clamp<Index>(std::ssize(rows) / (8 * strip_rows * thread_count()), 1, most);
  const Index grain = std::clamp<Index>((1 << 20) / outputs, 1, strip_rows * strips);
  std::atomic<Index> done = 0;
  parallel_for(std::ssize(rows), grain, [&](Index begin, Index end) {
    meter.check();
    evaluate_piece<T>(x, rows.subspan(begin, end - begin), consume, wants_variances);
    meter.set_progress(static_cast<double>(done += end - begin) / static_cast<double>(rows.size()));
  });
}

template <Real T>
void ExpansionPredictor::evaluate_piece(const MatrixView& x, Indices rows, const Consumer& consume,
                                        bool wants_variances) const {
  const Index count = std::ssize(rows);
  const Index height = layout_.height();
  const Index outputs = std::ssize(expansion_.intercepts);
  const Index tracked = wants_variances ? outputs : 0;
  std::vector<double> values(count * outputs);
  std::vector<double> variances(count * tracked);  // At first, the sums of the terms' squares.
  const Points points(x, {rows.begin(), rows.end()}, *support_);
  const std::vector<Index> all = all_indices(count);
  std::vector<Strip<T>> strips;
  strips.reserve(ceil_div(count, strip_rows));
  for (Index first = 0; first < count; first += strip_rows) {
    const Index size = std::min(strip_rows, count - first);
    strips.emplace_back(points, tile_routines<T>(), size).load(Indices(all).subspan(first, size));
  }
  std::vector<double> sums;
  std::vector<double> squares;
  std::vector<Index> served(height);
  for (const std::optional<Run<T>>& run : std::get<Packed<T>>(packed_).runs) {
    sums.assign(height * count, 0);
    squares.assign(wants_variances ? sums.size() : 0, 0);
    for (Index first = 0; first < count; first += strip_rows) {
      strips[first / strip_rows].add_products(run->panels, run->coefficients, &sums[first],
                                              wants_variances ? &squares[first] : nullptr, count);
    }
    for (Index r = 0; r < height; ++r) served[r] = layout_.output(run->group, r);
    for (const Index i : all) {
      for (Index r = 0; r < height; ++r) values[i * outputs + served[r]] += sums[r * count + i];
      for (Index r = 0; r < height && wants_variances; ++r)
        variances[i * outputs + served[r]] += squares[r * count + i];
    }
  }
  for (const Index i : all) {
    const std::span own = std::span(values).subspan(i * outputs, outputs);
    const std::span spread = std::span(variances).subspan(i * tracked, tracked);
    const RowRounding rounding =
        in_product(points.rounding(i, precision_of<T>), height, precision_of<T>);
    for (Index k = 0; k < tracked; ++k)
      spread[k] = rounding.variance(own[k], spread[k], masses_[k]);
    consume(rows[i], own, spread);
  }
}

}  // namespace mercer
