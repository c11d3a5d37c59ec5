/// Builds the matrix of features, from a table's columns or from a LIBSVM file's rows.
#pragma once

#include <mercer/encoding.h>

#include <optional>
#include <span>

#include "io/table.h"
#include "tables/lookup.h"
#include "tables/spelling.h"

namespace mercer::io {

[[nodiscard]] Index count_features(std::span<const ColumnEncoding> encodings);

/// The most features that they set in one row.
[[nodiscard]] Index count_entries(std::span<const ColumnEncoding> encodings);

/// Rows of `width` features with so many entries are dense, unless wide one-hot columns would leave
/// them nearly all zeros.
[[nodiscard]] constexpr bool is_dense(Index width, Index entries) {
  return width <= max_categories || width <= 8 * entries;
}

/// Encodes a table's batches, and counts their missing values and unseen categories.
class FeatureEncoder {
 public:
  /// It borrows `encodings`, none of which is of an ignored column, and a spelling for each.
  FeatureEncoder(std::span<const ColumnEncoding> encodings, std::span<const Spelling> spellings);

  /// Applies encodings[i] to columns[i].
  [[nodiscard]] Matrix encode(const Table& table, std::span<const TableColumn* const> columns);
  /// Adds the counts and warnings of all the batches so far.
  void report(bool are_new_rows, EncodedData& log) const;

 private:
  /// A column.
  struct Slot {
    const ColumnEncoding* encoding;
    const Spelling* spelling;
    Index first_feature, first_entry;
    std::string name{};
    std::optional<Lookup> categories{};
    Index missing = 0, unseen = 0;
    bool has_unseen_missing = false;
    std::string first_unseen{};  ///< Its text and place.

    /// With NaN for a missing one.
    [[nodiscard]] std::vector<double> quantities(const Table& table, const TableColumn& column);
    void fill_and_standardise(const Table& table, std::vector<double>& values) const;
    /// For each row the position of its category, or −1.
    [[nodiscard]] std::vector<Index> codes(const Table& table, const TableColumn& column);
  };

  template <class Setter>
  void for_each_entry(const Table& table, std::span<const TableColumn* const> columns, Setter set);

  std::vector<Slot> slots_;
  Index width_ = 0, entries_ = 0;
  Index rows_ = 0;
};

/// The width of what the next function gives.
[[nodiscard]] Index libsvm_width(Index largest_index, bool has_index_zero, int first_index,
                                 Index width);

/// CSR rows, at least `width` wide, in which index k is column k − first_index. An index below
/// `first_index` is a feature that training never saw, so it gets a column after all the others.
[[nodiscard]] Matrix encode_features(const LibsvmRows& rows, int first_index, Index width);

}  // namespace mercer::io
