/// One round of the box solver: SMO on each of its working sets, side by side, and then one step
/// along the sum of their moves.
///
/// Reference  Hsieh, Si and Dhillon, Communication-efficient parallel block minimization for kernel
///            machines, arXiv:1608.02010. Here each set keeps its own Σ a.
#pragma once

#include <deque>

#include "solvers/box_plan.h"
#include "solvers/kkt_scan.h"
#include "solvers/values.h"
#include "solvers/working_block.h"

namespace mercer {

/// It borrows all that it is made from.
template <Real T>
class WorkingSets {
 public:
  WorkingSets(Gram& gram, const Box& box, const BoxPlan& plan)
      : gram_(gram), box_(box), plan_(plan) {}

  void choose(BoxPlan::Sets wanted, Indices active, const KktScan& scan);
  /// One set of all the rows, as in WorkingBlock::assign_all.
  void choose_all();
  [[nodiscard]] const std::vector<std::vector<Index>>& members() const { return sets_; }

  /// Solves each to that violation, in `most_steps` between them, and moves the iterate and its
  /// values on the active rows. Returns whether anything moved. If it throws, nothing has.
  bool advance(double goal, Index most_steps, Indices active, Accuracy accuracy, Iterate& iterate);

 private:
  struct Move {
    Index row;
    double coefficient;
  };
  void make_blocks(Index count, Index capacity);
  /// The share of the moves to make, given K times them.
  [[nodiscard]] double step_length(std::span<const Move> moves, Indices active,
                                   const Product& product) const;

  Gram& gram_;
  const Box& box_;
  const BoxPlan& plan_;
  std::vector<std::vector<Index>> sets_;
  bool takes_all_ = false;
  bool was_local_ = false;
  Index moved_ = 0;  ///< In the last round.
  std::deque<WorkingBlock<T>> blocks_;
  Index capacity_ = 0;  ///< Of each block.
};

}  // namespace mercer
