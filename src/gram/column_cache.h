/// Whole columns of a kernel matrix, within a fixed number of bytes.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "compute/buffer_pool.h"
#include "compute/scans.h"

namespace mercer {

/// Solvers go round and round the same columns. When those outnumber the slots, evicting the least
/// recently used would evict each just before its next use, so a column gives up its slot only
/// after it has sat idle while the cache was asked for several times its capacity.
template <Real T>
class ColumnCache {
 public:
  /// For a matrix of that order. Memory is touched only as slots fill.
  template <class Allocate>
  ColumnCache(Index order, Index bytes, Allocate allocate)
      : order_(order),
        capacity_(std::min(order, bytes / (bytes_of<T> * stride(order)))),
        memory_(allocate(std::min(bytes, BufferPool::common_size(whole_bytes(order))))),
        slot_of_(order, none) {}

  /// Columns are aligned for SIMD, and padded with at least one zero to this length.
  [[nodiscard]] static Index stride(Index order) { return round_up(order + 1, scan_padding); }
  [[nodiscard]] static Index whole_bytes(Index order) {
    return bytes_of<T> * order * stride(order);
  }
  [[nodiscard]] bool has_room_for_all() const { return capacity_ == order_; }

  [[nodiscard]] bool contains(Index column) const { return slot_of_[column] != none; }

  /// The column, or null.
  [[nodiscard]] const T* use(Index column) {
    ++clock_;
    if (!contains(column)) return nullptr;
    slots_[slot_of_[column]].last_use = clock_;
    return values(slot_of_[column]);
  }

  /// How many of that many more columns `admit` would take now.
  [[nodiscard]] Index room(Index wanted) const {
    const Index unused = capacity_ - std::ssize(slots_);
    if (wanted <= unused) return wanted;
    return std::min(wanted,
                    unused + std::ranges::count_if(slots_, [&](Slot s) { return is_idle(s); }));
  }

  /// Space for the caller to write the column in, for which there must be room.
  [[nodiscard]] T* admit(Index column) {
    if (std::ssize(slots_) < capacity_) {
      hand_ = std::ssize(slots_);
      slots_.emplace_back();
    }
    while (!is_idle(slots_[hand_])) hand_ = (hand_ + 1) % capacity_;
    if (slots_[hand_].column != none) slot_of_[slots_[hand_].column] = none;
    slots_[hand_] = {column, clock_};
    slot_of_[column] = hand_;
    std::fill(values(hand_) + order_, values(hand_ + 1), T{0});
    return values(hand_);
  }

  /// Frees the slot of a column that is in the cache.
  void forget(Index column) { slots_[std::exchange(slot_of_[column], none)] = {}; }

 private:
  static constexpr Index none = -1;
  struct Slot {
    Index column = none;
    Index last_use = 0;
  };
  [[nodiscard]] T* values(Index slot) const {
    return static_cast<T*>(memory_.get()) + slot * stride(order_);
  }
  [[nodiscard]] bool is_idle(const Slot& slot) const {
    constexpr Index patience = 8;
    if (has_room_for_all()) return slot.column == none;
    return slot.column == none || clock_ - slot.last_use > patience * capacity_;
  }

  Index order_;
  Index capacity_;
  std::shared_ptr<void> memory_;
  std::vector<Index> slot_of_;
  std::vector<Slot> slots_;
  Index hand_ = 0;
  Index clock_ = 0;  ///< Columns asked for so far.
};

}  // namespace mercer
