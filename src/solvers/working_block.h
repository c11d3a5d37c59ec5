/// The square block of K on a working set.
#pragma once

#include <memory>
#include <vector>

#include "compute/buffer.h"
#include "gram/gram.h"
#include "solvers/smo.h"

namespace mercer {

/// It borrows the operator.
template <Real T>
class WorkingBlock {
 public:
  /// Members that stay keep their places and entries. Without `saves_entries`, it starts afresh
  /// when many members are new, which is faster for cheap entries.
  WorkingBlock(Gram& gram, Index most_members, bool saves_entries);

  /// The most that it holds for a set of that size.
  [[nodiscard]] static Index bytes(Index size);

  /// Changes to these members, in some order. If it throws, it cannot be used again.
  void assign(std::vector<Index> members);
  /// Changes to all the rows, whose kernel rows stay in the operator's cache and are computed when
  /// they are first needed. The operator must have `rows_at_once`.
  void assign_all();

  [[nodiscard]] const std::vector<Index>& members() const { return members_; }
  [[nodiscard]] const SquareBlock<T>& block() const { return block_; }

 private:
  [[nodiscard]] T* kernel_row(Index place) const {
    return static_cast<T*>(values_.get()) + place * stride_;
  }
  void close_up(Index size, std::vector<Index>& holes);
  void compute(Indices holes);

  Gram& gram_;
  Index most_members_;
  bool saves_entries_;
  Index stride_;
  std::shared_ptr<void> values_;
  Buffer<T> zeros_;
  std::vector<Index> members_;
  std::vector<const T*> kernel_rows_;
  SquareBlock<T> block_{};
};

}  // namespace mercer
