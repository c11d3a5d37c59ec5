#include "libsvm/folds.h"

#include <array>
#include <cstdint>
#include <map>

namespace mercer::libsvm {
namespace {

/// The numbers of glibc's unseeded rand(): the upper 31 bits of r_i = r_{i−3} + r_{i−31} mod 2³².
/// The first 31 terms are the powers of 16807 modulo 2³¹ − 1, the next three repeat the first, and
/// the 310 after them are dropped.
class LaggedFibonacci {
 public:
  LaggedFibonacci() {
    std::uint64_t power = 1;
    for (std::uint32_t& term : terms_) {
      term = static_cast<std::uint32_t>(power);
      power = power * 16807 % 2147483647;
    }
    for (int dropped = 0; dropped < 310; ++dropped) next();
  }

  Index next() {
    std::uint32_t& term = terms_[i_ % lag];
    term += terms_[(i_ - 3) % lag];
    ++i_;
    return term >> 1;
  }

 private:
  static constexpr std::size_t lag = 31;
  std::array<std::uint32_t, lag> terms_{};  // r_i is at i mod 31.
  std::size_t i_ = lag + 3;
};

std::vector<std::vector<Index>> rows_by_class(const LibsvmRows& rows) {
  std::map<double, std::vector<Index>> members;
  for (Index row = 0; row < rows.rows(); ++row) members[rows.labels[row]].push_back(row);
  std::vector<std::vector<Index>> groups;
  for (const double label : class_labels(rows)) groups.push_back(std::move(members[label]));
  return groups;
}

}  // namespace

Folds deal_folds(const LibsvmRows& rows, Index count, bool stratified) {
  std::vector<std::vector<Index>> groups{all_indices(rows.rows())};
  if (stratified) groups = rows_by_class(rows);
  LaggedFibonacci random;
  Folds folds(count);
  for (std::vector<Index>& group : groups) {
    const Index size = std::ssize(group);
    for (Index i = 0; i < size; ++i) std::swap(group[i], group[i + random.next() % (size - i)]);
    for (Index k = 0; k < count; ++k) {
      folds[k].insert(folds[k].end(), group.begin() + k * size / count,
                      group.begin() + (k + 1) * size / count);
    }
  }
  return folds;
}

}  // namespace mercer::libsvm
