/// A classifier's classes in the order that settles its ties.
#pragma once

#include <mercer/model.h>

#include <algorithm>

#include "model/problem.h"

namespace mercer {

/// Whom a pair votes for, by a value that is positive for `first`.
constexpr Index pair_winner(Index first, Index second, double value) {
  return value > 0 ? first : second;
}

class ClassOrder {
 public:
  explicit ClassOrder(const ModelParts& parts)
      : order_(parts.class_order), size_(std::ssize(parts.classes)) {}
  /// The rising order.
  explicit ClassOrder(Index classes) : size_(classes) {}

  [[nodiscard]] Index size() const { return size_; }
  /// The position in `classes` of the one at that place in the order.
  [[nodiscard]] Index operator[](Index place) const {
    return order_.empty() ? place : order_[place];
  }

  /// Calls visit(i, j, pair, sign) for the places i < j. That pair's output, times the sign, is
  /// positive for the class at i.
  template <class Visitor>
  void for_each_pair(Visitor&& visit) const {
    for (Index i = 0; i < size_; ++i) {
      const Index first = (*this)[i];
      for (Index j = i + 1; j < size_; ++j) {
        const Index second = (*this)[j];
        if (first < second) {
          visit(i, j, pair_index(first, second, size_), 1.0);
        } else {
          visit(i, j, pair_index(second, first, size_), -1.0);
        }
      }
    }
  }

  /// The position in `classes` of the one with the most votes, given output(pair).
  template <class Output>
  [[nodiscard]] Index winner(Output output) const {
    std::vector<Index> votes(size_);
    for_each_pair([&](Index i, Index j, Index pair, double sign) {
      ++votes[pair_winner(i, j, sign * output(pair))];
    });
    return (*this)[std::ranges::max_element(votes) - votes.begin()];
  }

 private:
  std::span<const Index> order_;
  Index size_;
};

}  // namespace mercer
