/// An inverted index of the rare columns of some points. Comparing a row with all of them costs one
/// look-up for each of its non-zeros and one multiply-add for each that they share.
#pragma once

#include <cstdint>
#include <vector>

#include "gram/points.h"

namespace mercer {

template <Real T>
class TailIndex {
 public:
  TailIndex() = default;
  TailIndex(const Points& points, Indices members);

  /// out[j] += a product metric between the tails of `other`'s point i and of member j.
  void add_products(const Points& other, Index i, T* out) const;

 private:
  /// A column's low bits choose its bucket, and its high bits are the tag, so the index's size
  /// follows the non-zeros and not the matrix's width.
  struct Posting {
    std::uint32_t member;
    T value;
  };

  template <class Visitor>
  void for_each_match(const Points& other, Index i, Visitor&& visit) const;
  [[nodiscard]] Index bucket(Index column) const { return column & ((Index{1} << bits_) - 1); }
  [[nodiscard]] std::uint32_t tag(Index column) const {
    return static_cast<std::uint32_t>(column >> bits_);
  }

  int bits_ = 0;
  std::vector<std::uint32_t> starts_;
  std::vector<Posting> postings_;
  std::vector<std::uint32_t> tags_;  ///< Of the postings. Empty if all are 0.
};

}  // namespace mercer
