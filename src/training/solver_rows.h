/// The rows that a pass or a primal solver goes over: some resident rows' examples, or else the
/// rows of this rank's shard that have weight.
#pragma once

#include <memory>

#include "training/examples.h"

namespace mercer {

/// It borrows what it is given.
class SolverRows {
 public:
  explicit SolverRows(const Examples& examples)
      : data_(examples.set()), examples_(&examples), size_(examples.size()) {}
  SolverRows(const Rows& data, RowAllocator<double> allocator);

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
    return examples_ != nullptr ? examples_->rows()[k] : weighted_ ? (*weighted_)[k] : k;
  }
  [[nodiscard]] std::vector<Index> in_data(Indices some) const;
  /// The place of each of those training rows, or −1.
  [[nodiscard]] std::vector<Index> find(Indices numbers) const;
  /// A shard's has no `coefficient_rows`.
  [[nodiscard]] Output output(Index index) const;

 private:
  const Rows& data_;
  const Examples* examples_ = nullptr;
  Index size_;
  RowAllocator<double> allocator_;
  std::shared_ptr<RowVector<Index>> weighted_;  ///< Null if every row of the shard is.
};

}  // namespace mercer
