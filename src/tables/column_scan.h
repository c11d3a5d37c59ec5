/// What choosing an encoding needs to know of a whole column, in memory that does not grow with the
/// rows. The counts and moments gather as batches are added; each other question takes a pass.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "data/moments.h"
#include "io/batches.h"
#include "tables/column_values.h"
#include "tables/level_counts.h"

namespace mercer::io {

class ColumnScan {
 public:
  /// It borrows `batches`.
  ColumnScan(const Batches& batches, Index position, Spelling spelling)
      : batches_(&batches), position_(position), spelling_(std::move(spelling)) {}

  /// Each batch must be added, in order, before anything is asked.
  void add(const Table& batch, const TableColumn& column);
  void add_all();

  /// The same column in another spelling, with all its batches added.
  [[nodiscard]] ColumnScan respelt(Spelling spelling) const;

  [[nodiscard]] const Table& heading() const { return batches_->heading(); }
  [[nodiscard]] const TableColumn& column() const { return heading().columns[position_]; }
  [[nodiscard]] const Spelling& spelling() const { return spelling_; }

  /// The counts, with no values, and with lines for rows.
  [[nodiscard]] const Numbers& numbers() const { return numbers_; }
  /// As spelt, with lines for rows.
  [[nodiscard]] LevelCounts levels() const;
  /// Those of one run of rows after another, until `visit` returns false.
  void for_each_level(const std::function<bool(const Level&)>& visit) const;
  /// The first cell, exactly as it was written, of which `holds` is true.
  [[nodiscard]] std::optional<std::string> find_cell(
      const std::function<bool(std::string_view)>& holds) const;
  /// How often each number occurs, or nothing if there are more than `most`.
  [[nodiscard]] std::optional<std::map<double, Index>> counts(Index most) const;

  // The rest is for a column with numbers and no text.
  [[nodiscard]] Moments moments() const { return moments_.value(); }
  /// The mean, if it holds only 0, 1 and missing values.
  [[nodiscard]] std::optional<double> share_of_ones() const;
  [[nodiscard]] bool is_exact() const;  ///< See `are_exact`.
  [[nodiscard]] bool is_whole() const;
  /// The least and the greatest, if each row has a whole number of its own.
  [[nodiscard]] std::optional<std::pair<double, double>> range_of_distinct_integers() const;

 private:
  /// Until `visit` returns false, which is then returned.
  bool for_each_batch(const std::function<bool(const Table&, const TableColumn&)>& visit) const;
  bool for_each_values(const std::function<bool(const std::vector<double>&)>& visit) const;

  const Batches* batches_;
  Index position_;
  Spelling spelling_;
  Numbers numbers_;
  RunningMoments moments_;
  std::optional<Index> ones_ = 0;
};

}  // namespace mercer::io
