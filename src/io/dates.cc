#include "io/dates.h"

#define ONLY_C_LOCALE 1  // English names of months, in any letter case.
#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "io/text.h"

namespace mercer::io {
namespace {

using Days = std::chrono::duration<double, date::days::period>;

struct DateFormat {
  std::size_t least_digits, most_digits;  ///< With which the text starts.
  const char* format;                     ///< _ stands for the text's own separator.
  std::optional<DateOrder> order{};
};

constexpr auto date_formats = std::to_array<DateFormat>({
    {4, 4, "%Y_%m_%d"},
    {4, 4, "%Y_%b_%d"},
    {4, 4, "%Y_%m"},
    {4, 4, "%Y_%b"},
    {4, 4, "%YM%m"},
    {8, 8, "%4Y%2m%2d"},
    {1, 2, "%d_%m_%Y", DateOrder::day_first},
    {1, 2, "%d_%m_%y", DateOrder::day_first},
    {1, 2, "%m_%d_%Y", DateOrder::month_first},
    {1, 2, "%m_%d_%y", DateOrder::month_first},
    {2, 2, "%y_%m_%d", DateOrder::year_first},
    {1, 2, "%d_%b_%Y"},
    {1, 2, "%d_%b_%y"},
    {1, 2, "%d%b%Y"},
    {1, 2, "%m_%Y"},
    {0, 0, "%b_%d_%Y"},
    {0, 0, "%b_%Y"},
    {0, 0, "%b-%y"},
    {0, 0, "%a %b %d %Y"},
    {0, 0, "%a %d %b %Y"},
});

/// Reads from the front of `text`, and removes what it read.
template <class Value, class... More>
bool take(std::string_view& text, const char* format, Value& value, More... more) {
  thread_local std::istringstream stream = [] {  // Making one costs more than parsing.
    std::istringstream made;
    made.imbue(std::locale::classic());
    return made;
  }();
  stream.clear();
  stream.str(std::string(text));
  if (date::from_stream(stream, format, value, more...).fail()) return false;
  text.remove_prefix(text.size() - std::max<std::streamsize>(stream.rdbuf()->in_avail(), 0));
  return true;
}

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

/// All of `text`, as days after midnight in UTC.
std::optional<double> parse_clock(std::string_view text, bool follows_date) {
  // The library's arithmetic is undefined on seconds with no digit, or with very many.
  for (std::size_t at = text.find(':'); at != text.npos; at = text.find(':', at + 1)) {
    const std::size_t digits = leading_digits(text.substr(at + 1));
    if (digits == 0 || digits > 2) return {};
  }
  const bool is_compact = follows_date && leading_digits(text) == 6;
  const bool has_half = text.ends_with('m') || text.ends_with('M');
  const auto formats = has_half ? std::array{"%I:%M:%S %p", "%I:%M %p", "%I %p"}
                                : std::array{"%H:%M:%S", "%H:%M", "%2H%2M%2S"};
  std::chrono::nanoseconds clock{};
  const auto fits = [&](const char* format) { return take(text, format, clock); };
  if (std::none_of(formats.begin(), formats.end() - (is_compact ? 0 : 1), fits)) return {};
  if (clock > std::chrono::hours{24}) return {};  // The library takes a duration of any length.

  text = trim(text);
  std::chrono::minutes offset{};
  if (!text.empty() && text != "Z" && text != "UTC" && text != "GMT") {
    if (!follows_date) return {};  // 9:00-17:00 is a range.
    date::fields<std::chrono::seconds> unused;
    const char* format = text.find(':') == text.npos ? "%z" : "%Ez";
    if (!take(text, format, unused, static_cast<std::string*>(nullptr), &offset) || !text.empty())
      return {};
  }
  return Days(clock - offset).count();
}

std::optional<Time> parse_date(std::string_view whole, const DateFormat& spelling, char separator) {
  std::string format = spelling.format;
  std::ranges::replace(format, '_', separator);
  std::string_view rest = whole;
  date::fields<std::chrono::seconds> fields;
  if (!take(rest, format.c_str(), fields)) return {};
  const bool has_day = format.find('d') != format.npos;
  const date::year_month_day day =
      has_day ? fields.ymd : fields.ymd.year() / fields.ymd.month() / 1;
  // The library takes a year of fewer digits, and so would take 1.2.3 for a date.
  const bool is_short = format.find("%y") != format.npos;
  const std::size_t end = whole.size() - rest.size();
  if (!day.ok() || day.year() < date::year{1000} ||
      (format.ends_with("%y") && !is_digit(whole[end - 2]))) {
    return {};
  }
  Time time{.days = Days(date::sys_days(day).time_since_epoch()).count(),
            .has_order = spelling.order.has_value(),
            .has_short_year = is_short};
  if (rest.empty()) return time;
  if (!has_day || std::string_view("T :").find(rest[0]) == rest.npos) return {};
  const std::optional<double> clock = parse_clock(trim(rest.substr(1)), true);
  if (!clock) return {};
  time.days += *clock;
  return time;
}

}  // namespace

std::optional<Time> parse_time(std::string_view text, DateOrder order) {
  constexpr std::size_t shortest = 4, longest = 60;
  if (text.size() < shortest || text.size() > longest || std::ranges::none_of(text, is_digit))
    return {};
  std::string spaced(text);
  std::ranges::replace(spaced, ',', ' ');
  const std::size_t digits = leading_digits(text);
  if (digits < text.size() && text[digits] == ':') {
    const std::optional<double> clock = parse_clock(text, false);
    return clock ? std::optional(Time{.days = *clock, .has_date = false}) : std::nullopt;
  }
  const std::size_t mark = spaced.find_first_of("-/. ");
  for (const DateFormat& spelling : date_formats) {
    if (digits < spelling.least_digits || digits > spelling.most_digits) continue;
    if (spelling.order.value_or(order) != order) continue;
    if (const auto time = parse_date(spaced, spelling, mark == spaced.npos ? '-' : spaced[mark]))
      return time;
  }
  return {};
}

bool is_time(std::string_view text) {
  return std::ranges::any_of(date_orders,
                             [&](DateOrder order) { return parse_time(text, order).has_value(); });
}

std::string format_date(double days) {
  constexpr double farthest = 3e6;  // Beyond the year 9999.
  const date::year_month_day day{date::sys_days(
      date::days(static_cast<int>(std::floor(std::clamp(days, -farthest, farthest)))))};
  return fmt::format("{:04}-{:02}-{:02}", int{day.year()}, unsigned{day.month()},
                     unsigned{day.day()});
}

}  // namespace mercer::io
