#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "compute/alignments.h"
#include "compute/buffer.h"
#include "compute/random.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

struct Series {
  std::vector<double> values;
  Index dimensions = 1;

  [[nodiscard]] Index steps() const { return std::ssize(values) / dimensions; }
};

constexpr Index heading_columns = 2;  // The steps and the dimensions.

Series series_of(const MatrixView& x, Index row) {
  const bool has_heading = x.columns() == sequence_columns;
  Series series;
  if (has_heading) series.dimensions = static_cast<Index>(value_at(x, row, 1));
  series.values.resize(has_heading ? static_cast<Index>(value_at(x, row, 0)) * series.dimensions
                                   : x.columns());
  for_each_nonzero(x, row, [&](Index column, double value) {
    const Index place = column - (has_heading ? heading_columns : 0);
    if (place >= 0 && place < std::ssize(series.values)) series.values[place] = value;
  });
  return series;
}

void check_series(const MatrixView& x) {
  if (x.columns() == 0 || x.columns() > sequence_columns) {
    throw std::invalid_argument(fmt::format("a series has from 1 to {} numbers, not {}",
                                            sequence_columns - heading_columns, x.columns()));
  }
  const auto is_count = [](double value) { return value >= 1 && value == std::floor(value); };
  for (Index row = 0; x.columns() == sequence_columns && row < x.rows(); ++row) {
    const double steps = value_at(x, row, 0);
    const double dimensions = value_at(x, row, 1);
    if (is_count(steps) && is_count(dimensions) && dimensions == value_at(x, 0, 1) &&
        steps * dimensions <= sequence_columns - heading_columns)
      continue;
    throw std::invalid_argument(
        fmt::format("row {} (from 0) is no series with the dimensions of the first", row));
  }
}

void align_series(double gamma, const MatrixView& a, Indices rows, const MatrixView& b,
                  Indices columns, double* out) {
  std::vector<Series> own;
  std::vector<Series> others;
  own.reserve(rows.size());
  others.reserve(columns.size());
  for (const Index row : rows) own.push_back(series_of(a, row));
  for (const Index column : columns) others.push_back(series_of(b, column));
  const Index dimensions = own.front().dimensions;
  if (others.front().dimensions != dimensions) {
    throw std::invalid_argument(fmt::format("series of {} and of {} dimensions cannot be aligned",
                                            dimensions, others.front().dimensions));
  }
  // Those of like lengths share a panel.
  std::vector<Index> order = all_indices(std::ssize(others));
  std::ranges::sort(order, std::greater(), [&](Index j) { return others[j].steps(); });
  const AlignmentRoutines& routines = alignment_routines();
  const Index lanes = routines.series;
  const Index cells = others[order.front()].steps() * lanes;
  Buffer<double> panel(cells * dimensions);
  Buffer<double> mantissas(cells);
  Buffer<double> exponents(cells);
  std::fill_n(panel.data(), cells * dimensions, 0.0);
  for (Index first = 0; first < std::ssize(order); first += lanes) {
    const Indices members =
        Indices(order).subspan(first, std::min(lanes, std::ssize(order) - first));
    for (Index k = 0; k < std::ssize(members); ++k) {
      for (Index at = k; const double value : others[members[k]].values)
        panel[std::exchange(at, at + lanes)] = value;
    }
    for (std::size_t i = 0; i < own.size(); ++i) {
      routines.align(own[i].values, {panel.data(), others[members[0]].steps(), dimensions},
                     gamma * std::numbers::log2e, mantissas.data(), exponents.data());
      for (Index k = 0; k < std::ssize(members); ++k) {
        const Index last = (others[members[k]].steps() - 1) * lanes + k;
        out[i * columns.size() + members[k]] =
            std::log(mantissas[last]) + std::numbers::ln2 * exponents[last];
      }
    }
  }
}

double cuturis_gamma(const MatrixView& x) {
  constexpr Index pairs = 501;
  Random random(0);
  std::vector<double> lengths;
  std::vector<double> squares;
  for (Index k = 0; k < pairs; ++k) {
    const Series a = series_of(x, random.below(x.rows()));
    const Series b = series_of(x, random.below(x.rows()));
    const double* from = &a.values[random.below(a.steps()) * a.dimensions];
    const double* to = &b.values[random.below(b.steps()) * b.dimensions];
    double square = 0;
    for (Index d = 0; d < a.dimensions; ++d) square += (from[d] - to[d]) * (from[d] - to[d]);
    lengths.push_back(to_double(a.steps()));
    if (square > 0) squares.push_back(square);
  }
  if (squares.empty()) return 1;
  std::ranges::sort(lengths);
  std::ranges::sort(squares);
  return std::min(1e300, 1 / (2 * squares[squares.size() / 2] * lengths[pairs / 2]));
}

}  // namespace

KernelRules rules_of(const GlobalAlignment& kernel) {
  return {.name = "global-alignment",
          .alias = "global_alignment",
          .sequences = SequenceRules{RowForm::series, check_series,
                                     std::bind_front(align_series, kernel.gamma), cuturis_gamma},
          .constant_diagonal = 1,
          .needs_raw_columns = true,
          .search = {.lowest = -3, .highest = 3}};
}

}  // namespace mercer
