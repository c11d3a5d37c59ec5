#include "gram/tail_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace mercer {

template <Real T>
TailIndex<T>::TailIndex(const Points& points, Indices members) {
  Index entries = 0;
  Index last_column = 0;
  for (const Index member : members) {
    const auto tail = points.tail(member);
    entries += std::ssize(tail);
    if (!tail.empty()) last_column = std::max(last_column, tail.back().column);
  }
  if (entries > std::numeric_limits<std::uint32_t>::max()) {
    throw std::length_error("the rows of X have too many non-zeros: over two million each");
  }
  constexpr Index least_buckets = max_columns >> 32;  // So that a tag fits in 32 bits.
  bits_ = static_cast<int>(std::bit_width(
      static_cast<std::uint64_t>(std::max(least_buckets, std::min(2 * entries, last_column)))));

  // A counting sort. Each bucket's start is first its end, and is counted down as it fills.
  starts_.assign((Index{1} << bits_) + 1, 0);
  for (const Index member : members) {
    for (const auto& entry : points.tail(member)) ++starts_[bucket(entry.column)];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  postings_.resize(entries);
  if (tag(last_column) != 0) tags_.resize(entries);
  for (Index j = std::ssize(members) - 1; j >= 0; --j) {
    for (const auto& [column, value] : points.tail(members[j])) {
      const Index place = --starts_[bucket(column)];
      postings_[place] = {static_cast<std::uint32_t>(j), static_cast<T>(value)};
      if (!tags_.empty()) tags_[place] = tag(column);
    }
  }
}

template <Real T>
template <class Visitor>
void TailIndex<T>::for_each_match(const Points& other, Index i, Visitor&& visit) const {
  // Some lists are looked up first, with no branch to mispredict, so that their loads overlap.
  struct List {
    const Points::TailEntry* entry;
    std::uint32_t begin;
    std::uint32_t end;
  };
  std::array<List, 64> lists;
  const bool has_tags = !tags_.empty();
  for (auto rest = other.tail(i); !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), lists.size()));
    rest = rest.subspan(some.size());
    std::size_t count = 0;
    for (const auto& entry : some) {
      const List list{&entry, starts_[bucket(entry.column)], starts_[bucket(entry.column) + 1]};
      __builtin_prefetch(postings_.data() + list.begin);
      lists[count] = list;
      count += static_cast<std::size_t>(list.begin != list.end) &
               static_cast<std::size_t>(has_tags || tag(entry.column) == 0);
    }
    for (const auto& [entry, begin, end] : std::span(lists).first(count)) {
      const T value = static_cast<T>(entry->value);
      const std::uint32_t wanted = tag(entry->column);
      for (std::size_t p = begin; p != end; ++p) {
        if (!has_tags || tags_[p] == wanted) visit(postings_[p].member, value, postings_[p].value);
      }
    }
  }
}

template <Real T>
void TailIndex<T>::add_products(const Points& other, Index i, T* out) const {
  if (other.geometry().metric == Metric::dot) {
    for_each_match(other, i, [out](Index j, T x, T z) { out[j] += x * z; });
    return;
  }
  if (other.geometry().metric == Metric::overlap) {
    for_each_match(other, i, [out](Index j, T x, T z) {
      out[j] += 2 * std::abs(std::min(std::max(z, std::min(x, T{0})), std::max(x, T{0})));
    });
    return;
  }
  if (other.geometry().metric == Metric::minimum) {
    for_each_match(other, i, [out](Index j, T x, T z) { out[j] += std::min(x, z); });
    return;
  }
  for_each_match(other, i, [out](Index j, T x, T z) {
    out[j] += x * (4 * z / (x + std::numeric_limits<T>::min() + z));
  });
}

template class TailIndex<float>;
template class TailIndex<double>;

}  // namespace mercer
