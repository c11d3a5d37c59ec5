/// The kernel matrix of some of an operator's rows, in memory. Rows may join and leave, and no
/// entry among those that stay is computed twice.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gram/gram.h"

namespace mercer {

/// As a Source it numbers its members by their places, and must not change while it is in use.
class StoredMatrix : public Source {
 public:
  /// An empty one, with room for that many members. Its memory is touched only as they come.
  [[nodiscard]] static std::shared_ptr<StoredMatrix> with_room(Index capacity, Precision precision);
  [[nodiscard]] static Index bytes(Index capacity, Precision precision);

  /// The operator's number for each.
  [[nodiscard]] const std::vector<Index>& members() const { return members_; }
  [[nodiscard]] Index size() const { return std::ssize(members_); }
  [[nodiscard]] virtual Index touched_bytes() const = 0;

  /// It gets a row's place among those offered, and its entries. Several threads may call it at
  /// once.
  using Screen = std::function<bool(Index, const double*)>;
  /// Compares those rows with the first `known` members. The ones that pass the screen, or all if
  /// there is none, wait to join. There must be room for them all. Throws Interrupted.
  virtual void offer(Gram& gram, Indices rows, Index known, const Screen& screen) = 0;
  [[nodiscard]] Index waiting() const { return std::ssize(waiting_); }
  /// Computes the rest of their entries, and makes them members. `known` is what it was for them,
  /// and `step` is as for Gram::lower_triangle. If it throws Interrupted, they are still waiting.
  virtual void admit(Gram& gram, Index known, Index step) = 0;
  void dismiss() { waiting_.clear(); }

  /// Keeps the members at those places, in that order. None may be waiting.
  virtual void keep(Indices places) = 0;

 protected:
  std::vector<Index> members_;
  std::vector<Index> waiting_;
};

}  // namespace mercer
