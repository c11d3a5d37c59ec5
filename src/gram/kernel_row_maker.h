/// Computes whole kernel rows of views that are made of a few groups of rows, as a pair of classes
/// is.
///
/// Each group is packed once for all the views. It may also keep what has been computed of its own
/// square, which every view that has the group needs.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "compute/buffer.h"
#include "gram/source.h"

namespace mercer {

/// Safe to use from several threads at once.
class KernelRowMaker {
 public:
  /// Group g has ids[starts[g]] up to ids[starts[g + 1]]. The source must have a packing.
  KernelRowMaker(std::shared_ptr<const Source> source, Indices ids, Indices starts,
                 bool keeps_squares);

  [[nodiscard]] static Index packed_bytes(Source::Packing packing, Indices starts);
  [[nodiscard]] static Index square_bytes(Indices starts);

  [[nodiscard]] Index rows_at_once() const { return rows_at_once_; }

  /// The groups that make up `ids`, one after another. Empty if there are none.
  [[nodiscard]] std::vector<Index> groups_of(Indices ids) const;

  /// Writes those kernel rows of the view that has these groups and ids, and charges for what it
  /// computes.
  void write(Indices groups, Indices ids, Indices rows, RowPointers<float> out, Meter& meter);

 private:
  struct Group {
    std::vector<Index> ids;
    std::unique_ptr<const PackedColumns> columns;
    Buffer<float> square;  ///< Kernel rows, in the order in which they were wanted.
    std::vector<const float*> kernel_rows;  ///< Each member's, or null. Empty if none are kept.
    Index kept = 0;
    std::mutex mutex;  ///< Held while kernel rows are made, so that none is counted twice.
  };
  static void write_own(Group& group, Indices members, RowPointers<float> out, Index start,
                        Meter& meter);

  std::shared_ptr<const Source> source_;
  Index rows_at_once_ = source_->packing().value_or(Source::Packing{}).rows_at_once;
  std::vector<Group> groups_;
  std::unordered_map<Index, Index> group_by_first_id_;
};

}  // namespace mercer
