/// A lower bound on the optimum, from exact solves on groups of the rows that matter.
///
/// Share the penalty among disjoint groups in proportion to their sizes. The objective is then the
/// sum of the groups' own, so its least is at least the sum of theirs. A row whose term is never
/// negative can be left out as well, and if it has no loss at the optimum, that costs nothing. So k
/// groups of the n likely support vectors give a bound for n²/2k entries, and one group can give
/// the optimum.
///
/// A larger budget only merges groups, and then adds rows, so it never gives a lower bound.
#pragma once

#include "methods/context.h"
#include "training/examples.h"

namespace mercer {

struct GroupTerms {
  std::span<const double> clearances;  ///< Of each example, under a good model.
  const Expansion& model;              ///< That one. A single group starts from it.
  bool is_thorough;  ///< It takes as many rows as it can, and solves to a hundredth of the usual
                     ///< tolerance.
  bool knows_support = false;  ///< The entries of the model's support vectors are in the memo.
};

struct GroupBound {
  std::vector<double> lowers;     ///< For each output, in the solvers' units. They may be −∞.
  std::optional<Fitted> model{};  ///< The solution, if there was one group.
  bool has_solved = false;
  bool lacks_memory = false;  ///< For all the rows, and not the budget.
};

/// `examples` are all of the context's.
[[nodiscard]] GroupBound bound_by_groups(const FitContext& context, const Examples& examples,
                                         const GroupTerms& terms);

/// For solves that only raise a bound.
[[nodiscard]] SolverSettings settings_to_tighten(const FitContext& context, Index rows,
                                                 bool is_retained);

}  // namespace mercer
