/// Dates and times of day as quantities, and their cycles.
#pragma once

#include <mercer/schema.h>

#include <string>
#include <string_view>
#include <vector>

#include "tables/column_values.h"

namespace mercer::io {

inline constexpr double days_in_year = 365.2425;

[[nodiscard]] double days_in(Cycle cycle);
/// How far through a cycle of `period` days a time is, in radians.
[[nodiscard]] double phase(double days, double period);

/// "a date with the day first", "a time of day" and so on.
[[nodiscard]] std::string describe_time(ColumnEncoding::Kind kind, std::optional<DateOrder> order);

/// In days, for a column of that kind. Throws for a cell that is something else, or whose order is
/// in doubt.
[[nodiscard]] Numbers read_times(const Table& table, const TableColumn& column,
                                 ColumnEncoding::Kind kind, const Spelling& spelling);

}  // namespace mercer::io
