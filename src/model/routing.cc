#include "model/routing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "data/row_algebra.h"
#include "gram/cross_kernel.h"
#include "kernels/kernels.h"

namespace mercer {

std::vector<double> score_rows(const Split& split, const Kernel& kernel, const MatrixView& x,
                               Indices rows, Meter& meter) {
  const Index count = std::ssize(rows);
  std::vector<double> scores(count);
  if (split.column >= 0) {
    meter.charge(ceil_div(count, std::max<Index>(1, stored_per_row(x))));
    if (split.column >= x.columns()) return scores;
    parallel_for(count, grain_for(20), [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) scores[k] = value_at(x, rows[k], split.column);
    });
    return scores;
  }

  const MatrixView& vectors = split.score.support_vectors;
  const std::vector<double>& coefficients = split.score.coefficients;
  if (has_formula(kernel)) {
    meter.charge(count * vectors.rows());
    // To look up each non-zero in a sparse direction would take longer than to spread that out.
    const bool spreads = vectors.is_sparse() && vectors.rows() == 1 &&
                         50 * count * stored_per_row(x) > vectors.columns();
    std::vector<double> spread(spreads ? vectors.columns() : 0);
    if (spreads)
      for_each_nonzero(vectors, 0, [&](Index column, double value) { spread[column] = value; });
    const auto product = [&](Index row, Index j) {
      if (!spreads) return dot_rows(x, row, vectors, j);
      double sum = 0;
      for_each_nonzero(x, row, [&](Index column, double value) {
        if (column < vectors.columns()) sum += value * spread[column];
      });
      return sum;
    };
    parallel_for(count, grain_for(4 * stored_per_row(x)), [&](Index begin, Index end) {
      meter.check();
      for (Index k = begin; k < end; ++k) {
        for (Index j = 0; j < vectors.rows(); ++j) {
          scores[k] += coefficients[j] * product(rows[k], j);
        }
      }
    });
  } else {
    CrossKernel(kernel, vectors).for_each_row(x, rows, meter, [&](Index k, auto kernel_row) {
      scores[k] =
          std::transform_reduce(kernel_row.begin(), kernel_row.end(), coefficients.begin(), 0.0);
    });
  }
  for (double& score : scores) score += split.score.intercepts.front();
  return scores;
}

void route(const Partition& partition, const Kernel& kernel, const MatrixView& x, Indices rows,
           Meter& meter,
           const std::function<void(Index, Indices, std::span<const double>)>& visit) {
  struct Arrival {
    Index place;
    std::vector<Index> rows{};
    std::vector<double> weights{};

    void add(Index row, double weight) {
      if (!(weight > 0)) return;
      rows.push_back(row);
      weights.push_back(weight);
    }
  };
  std::vector<Arrival> waiting{{partition.splits.empty() ? flip_cell(0) : 0,
                                {rows.begin(), rows.end()},
                                std::vector<double>(rows.size(), 1)}};
  while (!waiting.empty()) {
    const Arrival here = std::move(waiting.back());
    waiting.pop_back();
    if (here.rows.empty()) continue;
    if (here.place < 0) {
      visit(flip_cell(here.place), here.rows, here.weights);
      continue;
    }
    const Split& split = partition.splits[here.place];
    const std::vector<double> scores = score_rows(split, kernel, x, here.rows, meter);
    Arrival below{split.below};
    Arrival above{split.above};
    for (std::size_t k = 0; k < scores.size(); ++k) {
      const double beyond = scores[k] - split.threshold;
      double share = beyond < 0 ? 0 : 1;
      if (std::abs(beyond) < split.width) share = (1 + beyond / split.width) / 2;
      const double weight = here.weights[k];
      const double dead = std::min(sliver_weight / weight, widest_fade);
      share = std::clamp((share - dead) / (1 - 2 * dead), 0.0, 1.0);
      below.add(here.rows[k], weight * (1 - share));
      above.add(here.rows[k], weight * share);
    }
    waiting.push_back(std::move(above));
    waiting.push_back(std::move(below));
  }
}

}  // namespace mercer
