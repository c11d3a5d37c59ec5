/// Sorts a communicator's rows into groups, each small enough for one rank to hold.
#pragma once

#include "compute/meter.h"
#include "data/matrix_builder.h"
#include "training/training_data.h"

namespace mercer::shares {

/// Copies of some training rows, in their order.
struct Piece {
  Matrix x;
  std::vector<double> y;
  std::vector<double> weights;  ///< As they were given.
  std::vector<Index> rows;      ///< Their numbers among all the communicator's.

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  [[nodiscard]] Index bytes() const { return matrix_bytes(x) + 8 * std::ssize(y) + 16 * size(); }
};

/// One pass copies each row to its group's place, so that no group has to search all the data.
class Deal {
 public:
  /// `group_of` gives one of this rank's rows a group, or −1 for none, and is asked twice.
  /// Throws Interrupted.
  Deal(const TrainingData& data, Index groups, const std::function<Index(Index)>& group_of,
       RowAllocator<char> allocator, Meter& meter);

  /// Over the whole communicator.
  [[nodiscard]] Index rows(Index group) const { return static_cast<Index>(totals_[2 * group]); }
  /// Gives each rank the group that `group_for` names for it, or nothing for −1.
  [[nodiscard]] Piece collect(const std::function<Index(Index)>& group_for) const;

 private:
  const TrainingData& data_;
  RowVector<char> records_;
  std::vector<Index> starts_;   ///< Of each group's records, and their end.
  std::vector<double> totals_;  ///< Each group's rows and bytes.
};

/// Uniform on [0, 1), and the same for a row however the rows are shared.
[[nodiscard]] double lot_of(Index row, std::uint64_t seed);

}  // namespace mercer::shares
