/// A tree of median splits over some rows, grown only as far as it is asked for.
///
/// Narrow rows are split along a feature, and wide ones along a sampled principal direction. A
/// kernel without a formula has no coordinates, and is split between two of its rows by its own
/// distance. All that is charged to the meter.
#pragma once

#include <deque>

#include "methods/context.h"

namespace mercer {

/// Roughly what a level of splits costs for each row, in evaluations.
[[nodiscard]] double split_cost(const Facts& facts);

/// A node is known by its number, and the root is 0.
class Tree {
 public:
  /// `rows` are in random order.
  Tree(const FitContext& context, std::vector<Index> rows);

  [[nodiscard]] Index size(Index node) const { return nodes_[node].end - nodes_[node].begin; }
  [[nodiscard]] Indices rows(Index node) const {
    return Indices(rows_).subspan(nodes_[node].begin, size(node));
  }
  [[nodiscard]] std::vector<Index> shuffled_rows(Index node) const;

  /// Splits the node's largest part again and again while `wants(largest size, Σ cost(size))`, as
  /// far as the meter allows, and returns the parts.
  [[nodiscard]] std::vector<Index> cut(Index node, const std::function<Index(Index)>& cost,
                                       const std::function<bool(Index, Index)>& wants,
                                       Meter& meter);
  /// The largest node of at most that size around the row at that place in the tree's order.
  [[nodiscard]] Index node_around(Index place, Index most, Meter& meter);

  /// Calls visit(node) for all that the node has been split into.
  void for_each_below(Index node, const std::function<void(Index)>& visit) const;
  /// The partition into the highest nodes that are `is_cell`, or else leaves.
  [[nodiscard]] Partition partition(const std::function<bool(Index)>& is_cell,
                                    const std::function<Expansion(Index)>& model_of) const;

 private:
  struct Node {
    Index begin;
    Index end;
    bool is_tried = false;
    std::optional<Split> split{};  ///< Its children are nodes.
  };
  const Split* split(Index node, Meter& meter);
  [[nodiscard]] Split choose_direction(Indices rows, Meter& meter) const;

  FitContext context_;
  std::vector<Index> rows_;
  std::deque<Node> nodes_;
};

}  // namespace mercer
