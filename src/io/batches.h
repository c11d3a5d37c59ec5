/// A dataset as runs of consecutive rows, each of which fits in memory. Encoding sees data only so,
/// and what is in memory already is the case of one batch.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "data/matrix_rows.h"
#include "io/table.h"

namespace mercer::io {

/// The most rows in a batch of a file, which bounds what one-hot encoding can make of it.
inline constexpr Index most_batch_rows = 8192;

/// Some columns of some rows.
struct Batch {
  std::shared_ptr<const Table> table;
  std::vector<const TableColumn*> columns;  ///< Those of `table` that were asked for, in order.

  /// With all the columns of `own`.
  [[nodiscard]] static Batch of(Table own);
  /// A copy with only the rows for which `keep` is true.
  [[nodiscard]] Batch select(const std::vector<bool>& keep) const;
};

/// What is true of a whole LIBSVM file.
struct LibsvmOutline {
  Index largest_index = 0;
  bool has_index_zero = false;
  Index entries = 0;
};

struct Outline {
  /// The columns, with no cells. Its origin has no lines, so it takes a line for a row. A LIBSVM
  /// file has one column if it has labels.
  Table heading{};
  std::optional<LibsvmOutline> libsvm{};
  bool is_float32 = false;
  std::vector<Index> starts{0};  ///< The first row of each batch, and then the number of rows.
};

/// Safe to use from several threads at once.
class Batches {
 public:
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  virtual ~Batches() = default;

  [[nodiscard]] const Outline& outline() const { return outline_; }
  [[nodiscard]] const Table& heading() const { return outline_.heading; }
  [[nodiscard]] Index count() const { return std::ssize(outline_.starts) - 1; }
  [[nodiscard]] Index start(Index batch) const { return outline_.starts[batch]; }
  [[nodiscard]] Index rows() const { return outline_.starts.back(); }

  /// The columns at those positions. Both throw FileError.
  [[nodiscard]] virtual Batch read(Index batch, Indices positions) const = 0;
  /// Of a LIBSVM file. Its `largest_index` and `has_index_zero` are the whole file's.
  [[nodiscard]] virtual std::shared_ptr<const LibsvmRows> read_features(Index batch) const;

 protected:
  Batches() = default;
  /// With the columns' names and the origin, but no cells and no lines.
  [[nodiscard]] Table blank_batch(Index batch, Indices positions) const;

  Outline outline_;
};

/// `table` with no cells, as `Outline::heading` is.
[[nodiscard]] Table heading_of(const Table& table);

[[nodiscard]] std::shared_ptr<const Batches> batches_of(const Dataset& data);
/// It borrows `table`.
[[nodiscard]] std::shared_ptr<const Batches> batches_of(const Table& table);

/// All the rows of a LIBSVM file.
[[nodiscard]] LibsvmRows join_libsvm(const Batches& batches);

}  // namespace mercer::io
