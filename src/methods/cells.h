/// The cells method: a local model for each cell of a partition of space, each with the whole
/// problem's C. Neighbouring cells are blended along their borders.
///
/// A budget sets the cells' size. Cells that pass over settled rows cost less than their triangles,
/// so space is taken a region at a time, and each is cut by what the earlier ones cost. Under a
/// deadline small cells come first, and larger ones replace them for as long as there is time.
#pragma once

#include <map>

#include "methods/held_out.h"
#include "methods/parts.h"
#include "methods/tree.h"
#include "training/sampler.h"

namespace mercer {

class CellFitter {
 public:
  explicit CellFitter(const FitContext& context);

  /// The rows in a cell, if the context's whole budget went on cells and none were passed over.
  [[nodiscard]] Index size_for_budget() const;
  /// What it costs to find a few cells.
  [[nodiscard]] double cost_of_finding() const;
  /// Fits cells of at most `size` rows at random places, within the meter's limits, holding a
  /// quarter of each one's rows out.
  [[nodiscard]] std::vector<HeldOut> try_out(Index size, Meter& meter);

  /// Spends what the context's meter has left.
  [[nodiscard]] ModelParts fit();

 private:
  [[nodiscard]] Ceiling plan_rows();
  void fit_by_budget();
  void fit_by_levels();
  [[nodiscard]] std::vector<Index> cut_to_size(Index size);
  [[nodiscard]] Index cost(Indices nodes) const;
  [[nodiscard]] bool is_pure(Index node) const;
  void solve(Indices nodes, double share);
  [[nodiscard]] ModelParts assemble();

  FitContext context_;
  Sampler sampler_;
  PartFitter fitter_;
  Ceiling rows_;
  Tree tree_;
  Ceiling most_;  ///< Rows in a cell.
  std::map<Index, ExactFit> solved_;
};

}  // namespace mercer
