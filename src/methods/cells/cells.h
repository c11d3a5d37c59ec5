/// The cells method: a local model for each cell of a partition of space, each with the whole
/// problem's C. Neighbouring cells are blended along their borders.
///
/// A budget sets the cells' size. Cells that pass over settled rows cost less than their triangles,
/// so space is taken a region at a time, and each is cut by what the earlier ones cost. Under a
/// deadline small cells come first, and larger ones replace them for as long as there is time.
#pragma once

#include <map>

#include "evaluate/held_out.h"
#include "methods/cells/tree.h"
#include "methods/parts.h"
#include "training/sampler.h"

namespace mercer {

/// The most rows in a cell of the first level, under a deadline.
inline constexpr Index first_cell = 256;

class CellFitter {
 public:
  CellFitter(const FitContext& context, const Sizes& sizes);

  [[nodiscard]] Index rows() const { return rows_.size; }

  /// The rows in a cell, if the context's whole budget went on cells and none were passed over.
  [[nodiscard]] Index size_for_budget() const;
  /// About how many they would have after paying for the tree out of that budget.
  [[nodiscard]] double size_for(Index budget) const;
  /// What it costs to find a few cells.
  [[nodiscard]] double cost_of_finding() const;
  /// Fits cells of at most `size` rows at random places, within the meter's limits, holding a
  /// quarter of each one's rows out.
  [[nodiscard]] std::vector<HeldOut> try_out(Index size, Meter& meter);
  /// What cells of that size should take on all the rows, at the pace of those.
  [[nodiscard]] double seconds_to_fit() const { return seconds_to_fit_; }

  /// Spends what the context's meter has left.
  [[nodiscard]] Fitted fit();

 private:
  void fit_by_budget();
  void fit_by_levels();
  [[nodiscard]] std::vector<Index> cut_to_size(Index size);
  [[nodiscard]] Index cost(Indices nodes) const;
  [[nodiscard]] bool is_pure(Index node) const;
  void solve(Indices nodes, double share);
  [[nodiscard]] Fitted assemble();

  FitContext context_;
  Sampler sampler_;
  Ceiling rows_;
  PartFitter fitter_;
  double split_cost_;
  Tree tree_;
  Ceiling most_;  ///< Rows in a cell.
  std::map<Index, ExactFit> solved_;
  double seconds_to_fit_ = 0;
};

/// For rows that are not resident: a sample's tree cuts space into regions, each of which is a
/// piece that gets its own cells.
[[nodiscard]] Fitted fit_regions(const Job& job, const Sizes& sizes);

}  // namespace mercer
