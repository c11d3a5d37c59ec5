/// Dates and times as files spell them. None of it depends on the locale or on the time zone.
#pragma once

#include <mercer/schema.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace mercer::io {

inline constexpr std::array date_orders{DateOrder::day_first, DateOrder::month_first,
                                        DateOrder::year_first};

struct Time {
  double days = 0;  ///< Since the start of 1970 in UTC, or with no date since midnight.
  bool has_date = true;
  bool has_order = false;       ///< It is spelt in a way that only a DateOrder explains.
  bool has_short_year = false;  ///< Two digits, taken for 1969 to 2068.
};

/// The whole of `text` as a date, a time of day, or both. A time with no zone is taken for UTC.
[[nodiscard]] std::optional<Time> parse_time(std::string_view text, DateOrder order);

/// Whether it is one in any order.
[[nodiscard]] bool is_time(std::string_view text);

/// As in 2020-01-31.
[[nodiscard]] std::string format_date(double days);

}  // namespace mercer::io
