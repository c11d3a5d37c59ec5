/// Sorts the rows of all the shards into groups, each small enough for one rank to hold.
#pragma once

#include "compute/meter.h"
#include "data/matrix_builder.h"
#include "training/rows.h"

namespace mercer {

/// Copies of some training rows, in their order.
struct Piece {
  Matrix x;
  std::vector<double> y;
  std::vector<double> weights;  ///< As they were given.
  std::vector<Index> rows;      ///< Their numbers in the whole problem.

  [[nodiscard]] Index size() const { return std::ssize(rows); }
};

/// One pass copies each row to its group's place, so that no group has to search all the data.
class Deal {
 public:
  /// `group_of` gives one of this rank's rows a group, or −1 for none, and is asked twice.
  /// Throws Interrupted.
  Deal(const Rows& data, Index groups, const std::function<Index(Index)>& group_of,
       RowAllocator<char> allocator, Meter& meter);

  /// In all the shards.
  [[nodiscard]] Index rows(Index group) const { return static_cast<Index>(totals_[2 * group]); }
  /// Gives each rank the group that `group_for` names for it, or nothing for −1.
  [[nodiscard]] Piece collect(const std::function<Index(Index)>& group_for) const;

 private:
  const Rows& data_;
  RowVector<char> records_;
  std::vector<Index> starts_;   ///< Of each group's records, and their end.
  std::vector<double> totals_;  ///< Each group's rows and bytes.
};

}  // namespace mercer
