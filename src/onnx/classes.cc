// The steps and the numbers are those of model/class_order.h and model/probabilities.cc.
#include "onnx/classes.h"

#include <algorithm>
#include <cmath>

#include "data/matrix_rows.h"
#include "model/class_order.h"
#include "model/probabilities.h"
#include "onnx/arithmetic.h"

namespace mercer::onnx {
namespace {

/// rows × members × members, with 0 on the diagonal. Entry (i, j) is what member i gets from its
/// pair with member j: `earlier` if it is that pair's earlier class, and else `later`.
Value cross_table(const Value& earlier, const Value& later, Indices members, Index classes) {
  const Index pairs = pair_count(classes), size = std::ssize(members);
  std::vector<Index> places;
  places.reserve(size * size);
  for (const Index i : members) {
    for (const Index j : members) {
      places.push_back(i == j  ? 2 * pairs
                       : i < j ? pair_index(i, j, classes)
                               : pairs + pair_index(j, i, classes));
    }
  }
  earlier.graph->note_width(classes * classes);
  return take(side_by_side({earlier, later, zeros_beside(earlier)}), places, {size, size});
}

std::vector<Index> members_in(const ClassOrder& order) {
  std::vector<Index> members(order.size());
  for (Index place = 0; place < order.size(); ++place) members[place] = order[place];
  return members;
}

/// A column for each place in the order. A value of exactly 0 is a vote for the later place.
Value count_votes(const ClassOrder& order, const Value& pairs) {
  std::vector<double> is_reversed(pair_count(order.size()));
  order.for_each_pair(
      [&](Index, Index, Index pair, double sign) { is_reversed[pair] = sign < 0 ? 1 : 0; });
  const Value is_level = as_real(op("Equal", {pairs, pairs.graph->number(0)}));
  const Value wins = as_real(above(pairs, 0)) + is_level * pairs.graph->row(is_reversed);
  return sum_along(cross_table(wins, 1 - wins, members_in(order), order.size()), 2);
}

/// In the model's order, the classes that no pair rules out.
std::vector<Index> possible_classes(const ModelParts& parts) {
  const ClassOrder order(parts);
  std::vector<Index> members = members_in(order);
  order.for_each_pair([&](Index i, Index j, Index pair, double sign) {
    const double offset = sign * parts.calibration.offsets[pair];
    if (parts.calibration.slopes[pair] == 0 && std::abs(offset) == certain_offset)
      std::erase(members, order[offset > 0 ? i : j]);
  });
  return members.empty() ? members_in(order) : members;
}

/// Minimises pᵀQp by the same coordinate steps as `couple`, since that stops well short of the
/// minimum. With r_ij for i's share against j, `losses` has r_ji in place (i, j).
Value coupled(const Value& wins, const Value& losses, Index size) {
  Graph& graph = *wins.graph;
  const auto count = static_cast<double>(size);
  const Value diagonal = sum_along(squared(losses), 2), crossed = wins * losses;
  const auto sweep = [&](const Value& /*round*/, std::vector<Value>& state) {
    const Value start = state[0];
    const Value slopes = diagonal * start - sum_along(crossed * with_axis(start, 1), 2);
    const Value is_level =
        below(op("Abs", {slopes - row_sums(start * slopes)}), coupling_tolerance / count);
    const Value moves = as_real(below(row_sums(as_real(is_level)), count));
    const auto step_along = [&](const Value& i, std::vector<Value>& both) {
      const Value p = both[0], own_slopes = both[1];
      const Value unit = as_real(op("Equal", {graph.integers(all_indices(size), {1, size}), i}));
      const Value step = moves * row_sums((p - unit) * own_slopes) / row_sums(unit * diagonal);
      const Value row_of_q = unit * diagonal - op("Gather", {crossed, i}, {{"axis", 1}});
      const Value total = step + 1;
      both = {(p + step * unit) / total, (own_slopes + step * row_of_q) / total};
      return std::optional<Value>();
    };
    state[0] = graph.repeat(size, {start, slopes}, step_along)[0];
    return std::optional(cast(op("ReduceSum", {moves}, {{"keepdims", 0}}), Type::truth));
  };
  return graph.repeat(std::max<Index>(100, size), {diagonal * 0 + 1 / count}, sweep)[0];
}

Value shares_of_earlier(const ModelParts& parts, const Value& pairs) {
  Graph& graph = *pairs.graph;
  const Value f = parts.insight ? pairs + squared(pairs) * pairs * parts.insight->bend : pairs;
  const Value exponent =
      f * graph.row(parts.calibration.slopes) + graph.row(parts.calibration.offsets);
  return clamped(graph.number(1) / (op("Exp", {exponent}) + 1), least_pair_share,
                 1 - least_pair_share);
}

Value shares_of_normal(const std::vector<double>& marks, const Value& values) {
  const Value passed = row_sums(as_real(op("LessOrEqual", {values.graph->row(marks), values})));
  return clamped(passed / density_mark_count, 0.001, 0.999);
}

}  // namespace

Value first_largest(const Value& scores) { return as_real(op("ArgMax", {scores}, {{"axis", 1}})); }

Value vote_winners(const ModelParts& parts, const Value& pairs) {
  const ClassOrder order(parts);
  const Value places = op("ArgMax", {count_votes(order, pairs)}, {{"axis", 1}});
  return as_real(op("Gather", {pairs.graph->list(members_in(order)), places}));
}

Value class_scores(Index classes, const Value& pairs) {
  const Value sums = sum_along(cross_table(pairs, pairs * -1, all_indices(classes), classes), 2);
  const Value within_a_third = sums / ((op("Abs", {sums}) + 1) * 3);
  return count_votes(ClassOrder(classes), pairs) + within_a_third;
}

Value class_probabilities(const ModelParts& parts, const Value& pairs) {
  const Index classes = std::ssize(parts.classes);
  const Value earlier = classes == 0 ? shares_of_normal(parts.calibration.density_marks, pairs)
                                     : shares_of_earlier(parts, pairs);
  const Value later = 1 - earlier;
  if (classes <= 2) return side_by_side({earlier, later});

  const std::vector<Index> members = possible_classes(parts);
  const Index size = std::ssize(members);
  const Value wins = cross_table(earlier, later, members, classes);
  Value p = size > 2 ? coupled(wins, cross_table(later, earlier, members, classes), size)
                     : sum_along(wins, 2) + (size == 1 ? 1 : 0);
  if (parts.insight) {
    p = power(at_least(p, 0), parts.insight->sharpness);
    p = p / row_sums(p);
  }
  std::vector<Index> places(classes, size);
  for (Index k = 0; k < size; ++k) places[members[k]] = k;
  return take(side_by_side({p, zeros_beside(p)}), places);
}

}  // namespace mercer::onnx
