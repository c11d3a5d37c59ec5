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
  ColumnScan(const Batches& batches, Index position) : batches_(&batches), position_(position) {}

  /// Each batch must be added, in order, before anything is asked.
  void add(const Table& batch, const TableColumn& column);
  void add_all();

  [[nodiscard]] const Table& heading() const { return batches_->heading(); }
  [[nodiscard]] const TableColumn& column() const { return heading().columns[position_]; }

  /// The counts, with no values, and with lines for rows. Throws as `read_numbers` does.
  [[nodiscard]] const Numbers& numbers() const;
  /// Whether a column that holds text is one of numbers with some mistakes in it. It is not where
  /// text prevails, nor where it is one of a few grades, as in 2, 3, 4, "5more".
  [[nodiscard]] bool has_stray_text() const;
  /// `by_value`, numbers that are equal make one level, however they were spelled.
  [[nodiscard]] LevelCounts levels(bool by_value = false) const;
  /// How often each number occurs, or nothing if there are more than `most`.
  [[nodiscard]] std::optional<std::map<double, Index>> counts(Index most) const;

  // The rest is for a column with numbers and no text.
  [[nodiscard]] Moments moments() const { return moments_.value(); }
  /// The mean, if it holds only 0, 1 and gaps.
  [[nodiscard]] std::optional<double> share_of_ones() const;
  [[nodiscard]] bool is_exact() const;  ///< See `are_exact`.
  [[nodiscard]] bool holds_distinct_integers() const;

 private:
  /// Until `visit` returns false, which is then returned.
  bool for_each_batch(const std::function<bool(const Table&, const TableColumn&)>& visit) const;
  bool for_each_values(const std::function<bool(const std::vector<double>&)>& visit) const;

  const Batches* batches_;
  Index position_;
  Numbers numbers_;
  RunningMoments moments_;
  std::optional<Index> ones_ = 0;
};

}  // namespace mercer::io
