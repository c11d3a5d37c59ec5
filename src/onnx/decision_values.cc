#include "onnx/decision_values.h"

#include <array>

#include "kernels/kernels.h"
#include "model/layout.h"
#include "model/routing.h"
#include "onnx/arithmetic.h"
#include "onnx/kernel_values.h"
#include "onnx/metrics.h"

namespace mercer::onnx {
namespace {

/// `a` times the transpose of some columns of a row-major matrix.
Value times_transposed(const Value& a, std::span<const double> matrix, Index height, Index begin,
                       Index end) {
  const Index stride = std::ssize(matrix) / height;
  std::vector<double> turned = a.graph->room_for(end - begin, height);
  for (Index r = 0; r < height; ++r) {
    for (Index j = begin; j < end; ++j) turned[(j - begin) * height + r] = matrix[r * stride + j];
  }
  return op("MatMul", {a, a.graph->reals(turned, {end - begin, height})});
}

/// From the kernel's values to the outputs. Where each class has its own vectors, a pair's output
/// is the sum of a share from each of its two classes.
Value weighted_sums(const Expansion& expansion, const Value& entries) {
  const Layout layout(expansion);
  const Index height = layout.height();
  const std::vector<Group> runs = layout.runs();
  if (runs.size() == 1)
    return times_transposed(entries, expansion.coefficients, height, 0, layout.size());
  std::vector<Value> shares{zeros_beside(entries)};
  std::vector<Index> earlier(expansion.intercepts.size()), later(earlier);
  Index width = 1;
  for (const Group& own : runs) {
    if (own.begin == own.end) continue;
    shares.push_back(times_transposed(slice(entries, own.begin, own.end), expansion.coefficients,
                                      height, own.begin, own.end));
    for (Index r = 0; r < height; ++r)
      (r < own.number ? later : earlier)[layout.output(own, r)] = width++;
  }
  entries.graph->note_width(width);
  const Value all = side_by_side(shares);
  return take(all, earlier) + take(all, later);
}

/// Whether the kernel is linear, and a weight for each column takes no more room than the vectors.
bool has_few_weights(const Expansion& expansion, const Kernel& kernel) {
  const MatrixView& z = expansion.support_vectors;
  return std::holds_alternative<Linear>(kernel) &&
         std::ssize(expansion.intercepts) <= 4 * z.rows() * stored_per_row(z) / z.columns();
}

Value linear_values(const Expansion& expansion, const Value& x) {
  const MatrixView& z = expansion.support_vectors;
  const Index outputs = std::ssize(expansion.intercepts);
  std::vector<double> weights = x.graph->room_for(z.columns(), outputs);
  std::vector<long double> sums(weights.size());  // Their terms often cancel.
  Layout(expansion).for_each([&](Index j, Index output, long double coefficient) {
    if (coefficient == 0) return;
    for_each_nonzero(
        z, j, [&](Index f, double value) { sums[f * outputs + output] += coefficient * value; });
  });
  std::ranges::copy(sums, weights.begin());
  return op("MatMul", {x, x.graph->reals(weights, {z.columns(), outputs})});
}

/// Some of the rows that reached a split, as `route` passes them on.
struct Branch {
  Value x{};
  Value weights{};
  Value is_taken{};  ///< A truth for each of the split's rows.
};

Branch take_branch(const Value& x, const Value& weights) {
  const Value is_taken = reshaped(above(weights, 0), {-1});
  const auto taken = [&](const Value& a) { return op("Compress", {a, is_taken}, {{"axis", 0}}); };
  return {taken(x), taken(weights), is_taken};
}

/// The branch's `values` in their rows' places, and zeros in the rest.
Value in_place(const Branch& branch, const Value& values, Index outputs) {
  Graph& graph = *values.graph;
  const Value ones = cast(branch.is_taken, Type::integer);
  const Value places = op("CumSum", {ones, graph.integer(0)}) * ones;
  const Value zeros = graph.row(std::vector<double>(outputs));
  return op("Gather", {op("Concat", {zeros, values}, {{"axis", 0}}), places});
}

/// The share of each row's weight that goes above the split. The numbers are those of `route`.
Value share_above(const Split& split, const Kernel& kernel, const Branch& here) {
  const Value score =
      split.column >= 0
          ? slice(here.x, split.column, split.column + 1)
          : expansion_values(split.score, has_formula(kernel) ? Linear{} : kernel, here.x);
  if (split.width == 0) return 1 - as_real(below(score, split.threshold));
  const Value share = ((score + -split.threshold) / split.width + 1) / 2;
  const Value dead = at_most(score.graph->number(sliver_weight) / here.weights, widest_fade);
  return clamped((share - dead) / (1 - dead * 2), 0, 1);
}

/// The rows go down the tree, so that a cell gets only its own, and their sums come back up.
Value partition_values(const Partition& partition, const Kernel& kernel, const Value& x) {
  const auto& [splits, cells] = partition;
  if (splits.empty()) return expansion_values(cells[0], kernel, x);
  std::map<Index, Branch> branches{{0, {x, zeros_beside(x) + 1}}};
  for (Index k = 0; k < std::ssize(splits); ++k) {
    const Branch& here = branches.at(k);
    const Value share = share_above(splits[k], kernel, here);
    branches[splits[k].below] = take_branch(here.x, here.weights * (1 - share));
    branches[splits[k].above] = take_branch(here.x, here.weights * share);
  }
  std::vector<Value> sums(splits.size());
  const auto from = [&](Index child) {
    const Branch& branch = branches.at(child);
    const Value values =
        child >= 0 ? sums[child]
                   : expansion_values(cells[flip_cell(child)], kernel, branch.x) * branch.weights;
    return in_place(branch, values, std::ssize(cells[0].intercepts));
  };
  for (Index k = std::ssize(splits) - 1; k >= 0; --k) {
    const Value lower = from(splits[k].below);
    sums[k] = lower + from(splits[k].above);
  }
  return sums[0];
}

Value fourier_values(const ModelParts& parts, const FourierFeatures& fourier, const Value& x) {
  const Value angles = column_sums(Summand::product, x, fourier.frequencies);
  std::array<std::vector<double>, 2> weights;
  for (std::size_t k = 0; k < fourier.weights.size(); ++k)
    weights.at(k % 2).push_back(fourier.weights[k]);
  const auto weighted = [&](const Value& waves, const std::vector<double>& own) {
    return parts.problem.task == Task::transform
               ? waves * x.graph->row(own)
               : times_transposed(waves, own, std::ssize(parts.intercepts), 0,
                                  fourier.frequencies.rows());
  };
  const Value cosines = weighted(cosine(angles), weights[0]);
  return cosines + weighted(op("Sin", {angles}), weights[1]);
}

}  // namespace

Value expansion_values(const Expansion& expansion, const Kernel& kernel, const Value& x) {
  Graph& graph = *x.graph;
  const Value intercepts = graph.row(expansion.intercepts);
  if (expansion.support_vectors.rows() == 0) return zeros_beside(x) + intercepts;
  if (has_few_weights(expansion, kernel)) return linear_values(expansion, x) + intercepts;
  const auto of_block = [&](const Value& block) -> std::vector<Block> {
    const Value sums = weighted_sums(expansion, kernel_values(kernel, block, expansion));
    return {{sums + intercepts, std::ssize(expansion.intercepts)}};
  };
  return graph.in_blocks(x, of_block)[0].value;
}

Value decision_values(const ModelParts& parts, const Value& x) {
  const Kernel& kernel = parts.problem.kernel;
  x.graph->note_width(std::ssize(parts.intercepts));
  Value values = expansion_values(parts, kernel, x);
  if (!parts.partition.cells.empty())
    values = values + partition_values(parts.partition, kernel, x);
  if (parts.fourier && parts.fourier->frequencies.rows() > 0)
    values = values + fourier_values(parts, *parts.fourier, x);
  return values;
}

}  // namespace mercer::onnx
