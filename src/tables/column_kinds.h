/// Tells identifiers from quantities, and columns of text from numbers with mistakes in them.
#pragma once

#include <functional>

#include "tables/column_scan.h"

namespace mercer::io {

/// What else a column's table has to say of it.
struct Surroundings {
  bool leads_other_columns = false;  ///< It is the first, and not the only one to predict from.
  Index rows = 0;                    ///< With those that have no target.
  std::function<bool()> is_sorted_by_class{};
};

/// As "id", "CustomerID" and "index" are.
[[nodiscard]] bool is_named_as_identifier(std::string_view name);

/// Whether a column of numbers only tells the rows apart. In a sorted file it would give the target
/// away, and then mislead on new rows. Throws if the column's name leaves that in doubt.
[[nodiscard]] bool numbers_the_rows(const ColumnScan& scan, const Surroundings& table);

/// Whether its numbers name things that may recur, as those of "store_id" do.
[[nodiscard]] bool holds_codes(const ColumnScan& scan);

/// The column as numbers, if it is text only for the unit that follows them, as in "12.5 kg". A few
/// whole numbers, as in "2WD" and "4WD", are better left as categories.
[[nodiscard]] std::optional<ColumnScan> find_unit(const ColumnScan& scan,
                                                  const LevelCounts& counts);

/// Whether most values occur only once, so that new rows would seldom share one.
[[nodiscard]] bool is_identifier_or_prose(const LevelCounts& counts);

/// Whether they are many numbers with the same text beside each, as in "CHF 49.90" or "50 kg", and
/// unlike "class 12".
[[nodiscard]] bool are_amounts(const LevelCounts& counts);

/// Whether a column with those levels, some of them text, is one of numbers with mistakes in it.
[[nodiscard]] bool has_stray_text(const ColumnScan& scan, const LevelCounts& counts);

}  // namespace mercer::io
