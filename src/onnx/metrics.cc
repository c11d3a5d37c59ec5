// ONNX has no sparse product. So the vectors' common columns (the head) are stored as a dense
// matrix, and their non-zeros in the others (the tail) as padded lists, by which x is gathered.
#include "onnx/metrics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "data/matrix_rows.h"
#include "onnx/arithmetic.h"

namespace mercer::onnx {
namespace {

/// A difference of sums is trusted while they are within this many units squared, which costs four
/// of float64's digits.
constexpr double most_cancellation = 1e4;

bool is_distance(Summand summand) {
  return summand != Summand::product && summand != Summand::minimum;
}

Value summands(Summand summand, const Value& x, const Value& z) {
  if (summand == Summand::product) return x * z;
  if (summand == Summand::minimum) return op("Min", {x, z});
  const Value difference = x - z;
  if (summand == Summand::absolute) return op("Abs", {difference});
  return difference * (summand == Summand::chi_squared ? quotient(difference, x + z) : difference);
}

/// Rising. It has all the columns, unless most of many are rare. A rare one with large values is in
/// the head of a distance too, as the tail would cancel.
std::vector<Index> choose_head(Summand summand, const MatrixView& z, double unit) {
  constexpr Index widest_without_tail = 256, rare = 32;
  if (z.columns() <= widest_without_tail) return all_indices(z.columns());
  const double large = is_distance(summand) ? unit * std::sqrt(most_cancellation) : HUGE_VAL;
  std::unordered_map<Index, Index> counts;
  for (Index j = 0; j < z.rows(); ++j) {
    for_each_nonzero(z, j, [&](Index column, double value) {
      counts[column] += std::abs(value) > large ? z.rows() : 1;
    });
  }
  std::vector<Index> head;
  for (const auto& [column, count] : counts) {
    if (rare * count >= z.rows()) head.push_back(column);
  }
  std::ranges::sort(head);
  return 2 * std::ssize(head) > z.columns() ? all_indices(z.columns()) : head;
}

/// ‖x‖² + ‖z‖² − 2·x·z about the vectors' mean, or nothing if that would cancel too much.
std::optional<Value> expanded_squares(const Value& x, std::vector<double> columns, Index size,
                                      double unit) {
  const Index depth = std::ssize(columns) / size;
  std::vector<double> centre(depth), norms(size);
  for (Index f = 0; f < depth; ++f) {
    const std::span<double> column = std::span(columns).subspan(f * size, size);
    centre[f] = std::reduce(column.begin(), column.end()) / static_cast<double>(size);
    for (Index j = 0; j < size; ++j) {
      const double centred = column[j] - centre[f];
      norms[j] += centred * centred;
      column[j] = -2 * centred;
    }
  }
  if (std::ranges::max(norms) > most_cancellation * unit * unit) return {};
  Graph& graph = *x.graph;
  const Value centred = x - graph.row(centre);
  return op("MatMul", {centred, graph.reals(columns, {depth, size})}) + graph.row(norms) +
         row_sums(squared(centred));
}

Value head_sums(Summand summand, const Value& all, const MatrixView& z,
                const std::vector<Index>& head, double unit) {
  Graph& graph = *all.graph;
  const Index depth = std::ssize(head), size = z.rows();
  const bool is_all = depth == z.columns();
  std::vector<double> columns = graph.room_for(depth, size);
  for (Index j = 0; j < size; ++j) {
    for_each_nonzero(z, j, [&](Index column, double value) {
      const Index f = is_all ? column : std::ranges::lower_bound(head, column) - head.begin();
      if (f < depth && head[f] == column) columns[f * size + j] = value;
    });
  }
  const Value x = is_all ? all : take(all, head);
  if (summand == Summand::product) return op("MatMul", {x, graph.reals(columns, {depth, size})});
  if (summand == Summand::expanded_square) {
    if (const std::optional<Value> sums = expanded_squares(x, columns, size, unit)) return *sums;
  }
  graph.note_width(depth * size);
  return sum_along(summands(summand, with_axis(x, 2), graph.reals(columns, {depth, size})), 1);
}

/// Some vectors' non-zeros in the tail, with a column for each vector.
struct PaddedLists {
  Shape shape;
  std::vector<Index> columns;  ///< The padding points just past the last column.
  std::vector<double> values;
};

/// Vectors whose lengths are within a factor of two share their lists. `places` gets the position
/// of each vector among them all.
std::vector<PaddedLists> list_tails(const Graph& graph, const MatrixView& z,
                                    const std::vector<Index>& head, std::vector<Index>& places) {
  std::vector<std::vector<std::pair<Index, double>>> tails(z.rows());
  std::map<int, std::vector<Index>> by_length;
  for (Index j = 0; j < z.rows(); ++j) {
    for_each_nonzero(z, j, [&](Index column, double value) {
      if (!std::ranges::binary_search(head, column)) tails[j].emplace_back(column, value);
    });
    by_length[static_cast<int>(std::bit_width(tails[j].size()))].push_back(j);
  }
  std::vector<PaddedLists> all;
  for (Index next = 0; const auto& [bits, vectors] : by_length) {
    const Index size = std::ssize(vectors);
    Index length = 1;
    for (const Index j : vectors) length = std::max(length, std::ssize(tails[j]));
    PaddedLists lists{{length, size}, {}, graph.room_for(length, size)};
    lists.columns.assign(length * size, z.columns());
    for (Index k = 0; k < size; ++k) {
      places[vectors[k]] = next++;
      for (Index at = k; const auto& [column, value] : tails[vectors[k]]) {
        lists.columns[at] = column;
        lists.values[at] = value;
        at += size;
      }
    }
    all.push_back(std::move(lists));
  }
  return all;
}

Value tail_sums(Summand summand, const Value& x, const MatrixView& z,
                const std::vector<Index>& head) {
  Graph& graph = *x.graph;
  const auto against_zero = [&](const Value& own) {
    const bool is_square = summand == Summand::square || summand == Summand::expanded_square;
    return is_square ? squared(own) : op("Abs", {own});
  };
  const Value padded = side_by_side({x, zeros_beside(x)});
  std::vector<Index> places(z.rows());
  std::vector<Value> listed, covered;
  for (const PaddedLists& lists : list_tails(graph, z, head, places)) {
    graph.note_width(std::ssize(lists.values));
    const Value own = take(padded, lists.columns, lists.shape);
    listed.push_back(sum_along(summands(summand, own, graph.reals(lists.values, lists.shape)), 1));
    if (is_distance(summand)) covered.push_back(sum_along(against_zero(own), 1));
  }
  if (!is_distance(summand)) return take(side_by_side(listed), places);

  // A distance also has the columns that are in x and not in the vector. If there are none, the
  // subtraction leaves only rounding, which a square root would magnify.
  std::vector<double> is_in_tail = graph.room_for(1, z.columns());
  std::ranges::fill(is_in_tail, 1);
  for (const Index column : head) is_in_tail[column] = 0;
  const Value total = row_sums(against_zero(x * graph.row(is_in_tail)));
  const Value rest = total - side_by_side(covered);
  return take(side_by_side(listed) + replaced(rest, op("Less", {rest, total * 0x1p-45}), 0),
              places);
}

}  // namespace

Value column_sums(Summand summand, const Value& x, const MatrixView& z, double unit) {
  x.graph->note_width(std::max(z.rows(), z.columns()));
  const std::vector<Index> head = choose_head(summand, z, unit);
  if (head.empty()) return tail_sums(summand, x, z, head);
  const Value sums = head_sums(summand, x, z, head, unit);
  return std::ssize(head) == z.columns() ? sums : sums + tail_sums(summand, x, z, head);
}

}  // namespace mercer::onnx
