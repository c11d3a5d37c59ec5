/// The kernel entries that have been computed, so that none is computed twice.
///
/// It keeps the rectangles as they came, and each serves its mirror image too. In a new request,
/// the rows that the same rectangles cross lack the same entries, so what is missing is again a
/// few rectangles. Once its memory is full it keeps no more.
#pragma once

#include <mercer/kernels.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "gram/source.h"

namespace mercer {

/// Safe to use from several threads at once.
class Memo {
 public:
  /// Forgets everything unless it is of the same kernel, its rows are the first of those with these
  /// hashes, and it fits in `bytes`.
  void prepare(const Kernel& kernel, std::vector<std::uint64_t> hashes, Index bytes);

  // For a memo of entries that lie elsewhere. These take no lock, and a Compute may call them.
  void expect_ids(Index count);
  /// A row-major rectangle, which must outlive the memo.
  void adopt(std::vector<Index> rows, std::vector<Index> columns, const double* values);

  [[nodiscard]] Index entries() const { return entries_; }

  /// Computes the block of these places in `ids`.
  using Compute = std::function<void(Indices, Indices, RowPointers<double>)>;
  /// out[i][j] = K(ids[rows[i]], ids[columns[j]]).
  void fetch(Indices ids, Indices rows, Indices columns, RowPointers<double> out,
             const Compute& compute);

 private:
  /// A rectangle as seen from one of its two sides.
  struct View {
    const double* values;
    Index row_step;
    Index element_step;
    std::vector<Index> across;  ///< The ids of the other side.
  };
  struct KeptRow {
    std::int32_t view;
    std::int32_t number;
  };
  class Request;

  void keep(std::vector<Index> rows, std::vector<Index> columns, std::vector<double> values);

  std::mutex mutex_;
  std::string kernel_;
  std::vector<std::uint64_t> hashes_;
  Index room_ = 0;
  Index bytes_ = 0;
  Index entries_ = 0;
  std::vector<std::vector<double>> values_;
  std::vector<View> views_;
  std::vector<std::vector<KeptRow>> kept_rows_;  ///< Those of each id.
  std::vector<Index> places_;  ///< Scratch: each id's place in a request, or −1.
};

}  // namespace mercer
