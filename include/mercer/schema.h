/// What training found a table's columns and target to be, and how they became numbers. A model
/// carries it, to treat new rows alike.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

/// Which of the numbers in a date such as 01/02/03 comes first.
enum class DateOrder { day_first, month_first, year_first };

enum class Cycle { day, week, year };

[[nodiscard]] constexpr std::string_view name(Cycle cycle) {
  return cycle == Cycle::day ? "day" : cycle == Cycle::week ? "week" : "year";
}

/// With only its name set, it passes a column of numbers through and refuses a missing value.
struct ColumnEncoding {
  enum class Kind {
    number,    ///< One feature: (value − centre)/scale, with `fill` for a missing value.
    category,  ///< One 0/1 feature for each of `categories`. The empty one is the missing value.
    ignored,   ///< No feature.
    date,      ///< As a number, in days since 1970 in UTC. Then two features for each of `cycles`.
    time,      ///< The same for a time of day alone, in days since midnight.
    sequence,  ///< A text as `text_rows` gives it. No other column then has features.
  };

  std::string name{};
  Kind kind = Kind::number;
  std::optional<double>
      fill{};  ///< For categories, the position of any that stands for a missing one.
  double centre = 0;
  double scale = 1;
  std::vector<std::string> categories{};
  /// Each makes the sine and the cosine of the value's phase, or two zeros if it is missing.
  std::vector<Cycle> cycles{};
  /// What "1,234" and "1.234" are read by. Empty if training did not settle it.
  std::optional<char> decimal_mark = '.';
  std::optional<DateOrder> date_order{};  ///< Empty if no date in training needed one.
  std::string unit{};                     ///< What may follow each number, such as "kg".

  [[nodiscard]] bool holds_times() const { return kind == Kind::date || kind == Kind::time; }
  bool operator==(const ColumnEncoding&) const = default;
};

struct Schema {
  /// All but the target and the weight. Empty where the features came without names.
  std::vector<ColumnEncoding> columns{};
  std::string target{};               ///< The target column's name, or empty.
  std::vector<std::string> labels{};  ///< The text of each of Model::classes(), or empty.
  double target_centre = 0;           ///< A regression model predicts (target − centre)/scale.
  double target_scale = 1;
  std::string weight{};               ///< The name of the column of row weights, or empty.
  std::vector<std::string> layout{};  ///< All the training table's names in order, or empty.
  bool positional = false;           ///< It had no header, so those are "column 1", "column 2", …
  std::optional<int> first_index{};  ///< After a LIBSVM file, the index of feature 0: 0 or 1.
  char separator = ',';              ///< The training table's.
  std::optional<char> decimal_mark = '.';  ///< Of the target, and of features without names.
  std::vector<std::string> missing{};      ///< Further spellings of a missing value,
  std::vector<std::string> not_missing{};  ///< and usual ones that among texts are values.

  bool operator==(const Schema&) const = default;
};

}  // namespace mercer
