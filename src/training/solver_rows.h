/// The rows that a pass or a primal solver goes over: some resident rows' examples, or else all of
/// this rank's shard, as they are.
#pragma once

#include "training/examples.h"

namespace mercer {

/// It borrows what it is given.
class SolverRows {
 public:
  explicit SolverRows(const Examples& examples)
      : data_(examples.set()), examples_(&examples), size_(examples.size()) {}
  SolverRows(const Rows& data, RowAllocator<double> allocator)
      : data_(data), size_(data.rows()), allocator_(allocator) {}

  [[nodiscard]] const Rows& data() const { return data_; }
  [[nodiscard]] const Comm& comm() const { return data_.comm(); }
  /// Null for a shard.
  [[nodiscard]] const Examples* examples() const { return examples_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] RowAllocator<double> allocator() const { return allocator_; }
  /// The training rows behind those of all the ranks.
  [[nodiscard]] Index used() const {
    return examples_ != nullptr ? examples_->row_count() : data_.total_weighted();
  }
  [[nodiscard]] bool is_whole() const { return used() == data_.total_weighted(); }

  /// Where one of them is in `data().x()`.
  [[nodiscard]] Index in_data(Index k) const {
    return examples_ != nullptr ? examples_->rows()[k] : k;
  }
  [[nodiscard]] std::vector<Index> in_data(Indices some) const {
    return examples_ != nullptr ? gather(examples_->rows(), some)
                                : std::vector(some.begin(), some.end());
  }
  /// The place of each of those training rows, or −1.
  [[nodiscard]] std::vector<Index> find(Indices numbers) const {
    if (examples_ != nullptr) return examples_->find(numbers);
    std::vector<Index> places;
    for (const Index number : numbers) {
      const Index row = number - data_.first_row();
      places.push_back(row >= 0 && row < size_ && data_.find_weight(row) > 0 ? row : -1);
    }
    return places;
  }
  [[nodiscard]] Output output(Index index) const {
    return examples_ != nullptr ? examples_->output(index) : whole_output(data_, index, allocator_);
  }

 private:
  const Rows& data_;
  const Examples* examples_ = nullptr;
  Index size_;
  RowAllocator<double> allocator_;
};

}  // namespace mercer
