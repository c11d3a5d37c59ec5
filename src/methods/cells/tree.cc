#include "methods/cells/tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <queue>

#include "compute/dense.h"
#include "compute/evenly_spaced.h"
#include "compute/random.h"
#include "data/row_algebra.h"
#include "kernels/composite.h"
#include "kernels/kernels.h"
#include "losses/loss.h"
#include "model/routing.h"

namespace mercer {
namespace {

constexpr Index widest_for_features = 128;
/// Of the scores' mean distance from their median.
constexpr double border_share = 0.45;

/// The feature with the largest mean absolute deviation, which outliers sway less than the
/// variance. Under a composite kernel, that is as the kernel sees it.
Index widest_feature(const MatrixView& x, const Composite* kernel, Indices sample, Meter& meter) {
  meter.charge(std::ssize(sample));
  std::vector<double> spreads(x.columns());
  std::vector<double> values(sample.size());
  for (Index column = 0; column < x.columns(); ++column) {
    std::ranges::transform(sample, values.begin(),
                           [&](Index row) { return value_at(x, row, column); });
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    for (const double value : values) {
      spreads[column] += kernel != nullptr ? column_distance(*kernel, column, value, *middle)
                                           : std::abs(value - *middle);
    }
  }
  return std::ranges::max_element(spreads) - spreads.begin();
}

/// Two steps of the power method on the sample's covariance, from the line through two of its rows.
Matrix principal_direction(const MatrixView& x, Indices sample, Meter& meter) {
  std::vector<double> weights(sample.size());
  weights.front() = 1;
  weights.back() = -1;
  for (int step = 0;; ++step) {
    RowBuilder builder(x);
    for (std::size_t k = 0; k < sample.size(); ++k) {
      if (weights[k] != 0) builder.add(x, sample[k], weights[k]);
    }
    builder.end_row();
    Matrix direction = std::move(builder).finish();
    if (step == 2) return direction;
    meter.charge(2 * std::ssize(sample));
    std::ranges::transform(sample, weights.begin(),
                           [&](Index row) { return dot_rows(x, row, direction, 0); });
    const double mean =
        std::reduce(weights.begin(), weights.end()) / static_cast<double>(weights.size());
    const auto [least, most] = std::ranges::minmax(weights);
    for (double& weight : weights) weight = most > least ? (weight - mean) / (most - least) : 0;
  }
}

/// What `score_rows` gives for the pivots rows[first] and the next, but through the oracle's memo.
std::vector<double> pivot_scores(const Oracle& oracle, Indices rows, Index first, Meter& meter) {
  const Index count = std::ssize(rows);
  std::vector<double> kernel_rows(2 * count);
  oracle.gram({rows.begin(), rows.end()}, meter)
      .block<double>(std::array{first, first + 1}, all_indices(count),
                     row_pointers(kernel_rows.data(), 2, count));
  add_scaled(kernel_rows.data(), -1, &kernel_rows[count], count);
  kernel_rows.resize(count);
  return kernel_rows;
}

/// Sets the threshold in the gap between unequal scores that is nearest to the median, and the
/// width from their spread. Returns false if they are nearly all equal.
bool place_threshold(Split& split, std::vector<double> scores) {
  const Index count = std::ssize(scores);
  std::ranges::nth_element(scores, scores.begin() + count / 2);
  const double median = scores[count / 2];
  double before = -infinity;
  double after = infinity;
  Index below = 0;
  Index above = 0;
  double deviation = 0;
  for (const double score : scores) {
    if (score < median) before = std::max(before, score), ++below;
    if (score > median) after = std::min(after, score), ++above;
    deviation += std::abs(score - median) / static_cast<double>(count);
  }
  if (32 * std::max(below, above) < count || !std::isfinite(deviation)) return false;
  const auto [low, high] = below >= above ? std::pair(before, median) : std::pair(median, after);
  split.threshold = std::max(low / 2 + high / 2, std::nextafter(low, high));
  split.width = border_share * deviation;
  return true;
}

/// A warp may stretch the column around the threshold, and squeeze the tail that gave the border
/// its width. This makes the border as wide as is usual in the kernel's own terms.
void narrow_border(const Composite& kernel, const std::vector<double>& values, Split& split) {
  const auto away = [&](double value) {
    return column_distance(kernel, split.column, value, split.threshold);
  };
  const std::vector<Index> sample = evenly_spaced(all_indices(std::ssize(values)), 256);
  double usual = 0;
  for (const Index k : sample)
    usual += border_share * away(values[k]) / to_double(std::ssize(sample));
  while (split.width > 0 && std::max(away(split.threshold - split.width),
                                     away(split.threshold + split.width)) > usual) {
    split.width = split.width > 1e-300 ? 0.8 * split.width : 0;
  }
}

}  // namespace

Tree::Tree(const FitContext& context, std::vector<Index> rows)
    : context_(context), rows_(std::move(rows)), nodes_{{0, std::ssize(rows_)}} {}

std::vector<Index> Tree::shuffled_rows(Index node) const {
  std::vector<Index> rows(rows_.begin() + nodes_[node].begin, rows_.begin() + nodes_[node].end);
  std::ranges::sort(rows);  // So that it does not matter how far the node has been split.
  Random(context_.options.seed + nodes_[node].begin).shuffle(rows);
  return rows;
}

double split_cost(const Facts& facts) {
  if (!has_formula(facts.problem.kernel)) return 2;
  if (facts.columns > widest_for_features) return 1.5;
  return 0.1 + 1 / std::max(1.0, static_cast<double>(facts.stored_per_row));
}

Split Tree::choose_direction(Indices rows, Meter& meter) const {
  const TrainingSet& set = context_.set;
  const auto sample = [&](Index share, Index least, Index most) {
    return rows.first(
        std::min(std::ssize(rows), std::clamp(std::ssize(rows) / share, least, most)));
  };
  if (!has_formula(set.problem().kernel)) {
    const Indices pivots = rows.first(2);
    return {.score = {set.vectors(pivots), {pivots.begin(), pivots.end()}, {}, {1, -1}, {0}}};
  }
  // The rows' principal direction may be one that a composite kernel ignores.
  const auto* composite = std::get_if<Composite>(&set.problem().kernel);
  if (set.x().columns() <= widest_for_features || (composite != nullptr && !set.x().is_sparse())) {
    return {.column = widest_feature(set.x(), composite, sample(8, 8, 256), meter)};
  }
  return {.score = {principal_direction(set.x(), sample(8, 4, 64), meter), {-1}, {}, {1}, {0}}};
}

const Split* Tree::split(Index node, Meter& meter) {
  Node& own = nodes_[node];
  const std::span<Index> rows = std::span(rows_).subspan(own.begin, size(node));
  // The first rows were the parent's pivots, which would make poor ones again.
  if (!own.is_tried && size(node) >= 4) std::rotate(rows.begin(), rows.begin() + 2, rows.end());
  // A sample of equal rows shows no direction, and the next one may.
  constexpr Index attempts = 3;
  for (Index attempt = 0; attempt < attempts && !own.is_tried && size(node) >= 4; ++attempt) {
    const Index first = attempt * size(node) / 4;
    Split split = choose_direction(rows.subspan(first), meter);
    const Kernel& kernel = context_.set.problem().kernel;
    const std::vector<double> scores =
        has_formula(kernel) ? score_rows(split, kernel, context_.set.x(), rows, meter)
                            : pivot_scores(context_.oracle, rows, first, meter);
    if (!place_threshold(split, scores)) continue;
    if (const auto* composite = std::get_if<Composite>(&kernel);
        composite != nullptr && split.column >= 0)
      narrow_border(*composite, scores, split);
    std::vector<Index> above;
    Index middle = own.begin;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (scores[k] < split.threshold) {
        rows_[middle++] = rows[k];
      } else {
        above.push_back(rows[k]);
      }
    }
    std::ranges::copy(above, rows_.begin() + middle);
    split.below = std::ssize(nodes_);
    split.above = split.below + 1;
    nodes_.push_back({own.begin, middle});
    nodes_.push_back({middle, own.end});
    own.split = std::move(split);
    break;
  }
  own.is_tried = true;
  return own.split ? &*own.split : nullptr;
}

std::vector<Index> Tree::cut(Index node, const std::function<Index(Index)>& cost,
                             const std::function<bool(Index, Index)>& wants, Meter& meter) {
  std::vector<Index> parts;
  std::priority_queue<std::pair<Index, Index>> open;
  open.emplace(size(node), node);
  Index total = cost(size(node));
  try {
    while (!open.empty() && wants(open.top().first, total)) {
      const Index top = open.top().second;
      const Split* own = split(top, meter);
      open.pop();
      if (own == nullptr) {
        parts.push_back(top);
        continue;
      }
      total -= cost(size(top));
      for (const Index child : {own->below, own->above}) {
        open.emplace(size(child), child);
        total += cost(size(child));
      }
    }
  } catch (const Interrupted&) {  // The parts so far still cover the node.
  }
  for (; !open.empty(); open.pop()) parts.push_back(open.top().second);
  return parts;
}

Index Tree::node_around(Index place, Index most, Meter& meter) {
  Index node = 0;
  for (const Split* own = nullptr; size(node) > most && (own = split(node, meter)) != nullptr;) {
    node = place < nodes_[own->below].end ? own->below : own->above;
  }
  return node;
}

void Tree::for_each_below(Index node, const std::function<void(Index)>& visit) const {
  for (std::vector<Index> open{node}; !open.empty();) {
    const std::optional<Split>& own = nodes_[open.back()].split;
    open.pop_back();
    if (!own) continue;
    visit(open.emplace_back(own->below));
    visit(open.emplace_back(own->above));
  }
}

Partition Tree::partition(const std::function<bool(Index)>& is_cell,
                          const std::function<Expansion(Index)>& model_of) const {
  Partition result;
  const auto place = [&](Index node) {
    const std::optional<Split>& own = nodes_[node].split;
    if (own && !is_cell(node)) {
      result.splits.push_back(*own);
      return std::ssize(result.splits) - 1;
    }
    result.cells.push_back(model_of(node));
    return flip_cell(std::ssize(result.cells) - 1);
  };
  place(0);
  for (std::size_t k = 0; k < result.splits.size(); ++k) {
    const Index below = place(result.splits[k].below);
    const Index above = place(result.splits[k].above);
    result.splits[k].below = below;
    result.splits[k].above = above;
  }
  // The more rows a cell has, the sharper its model, and the less its neighbour has to add.
  const double cell_rows = static_cast<double>(size(0)) / static_cast<double>(result.cells.size());
  const double narrowing = std::min(1.0, std::sqrt(300 / cell_rows));
  for (Split& split : result.splits) split.width *= narrowing;
  return result;
}

}  // namespace mercer
