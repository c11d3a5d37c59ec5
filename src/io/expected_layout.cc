#include "io/expected_layout.h"

#include <algorithm>

#include "io/header_row.h"
#include "io/numbers.h"

namespace mercer::io {
namespace {

using Expected = ReadOptions::Expected;

/// The table starts at the row with the model's names, unless data comes before that.
std::optional<Index> find_names(TextRows rows, const Expected& expected) {
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Likeness likeness = expected.compare(rows[i]);
    if (likeness.has_names) return i;
    if (likeness.is_data()) break;
  }
  return {};
}

/// Failing that, at the first row that has the model's width, below any titles.
std::optional<Index> find_first_row(TextRows rows, const Expected& expected) {
  const auto is_text = [](const Likeness& row) { return row.texts > 0 && row.values == 0; };
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Likeness own = expected.compare(rows[i]);
    const bool is_above_header = i + 1 < std::ssize(rows) && own.values == 0 &&
                                 is_text(expected.compare(rows[i + 1])) &&
                                 rows[i].filled() < rows[i + 1].filled();
    if (is_above_header) continue;
    if (own.width > 0) return i;
    if (!rows[i].is_prose()) break;
  }
  return {};
}

/// Whether a later separator makes more sense of a row. None does once the row is all known values,
/// as a lone "0,5" is where tabs separate.
bool is_better(const Likeness& row, const Likeness& best, char separator) {
  if (best.is_data() && best.unseen == 0) return false;
  if (row.is_data() != best.is_data()) return row.is_data();
  if (row.values != best.values) return row.values > best.values;
  return separator != ' ' && best.texts > 0 && row.width > best.width;
}

/// A second row such as "--" is data if those are the model's categories.
void keep_values_like_rules(TextRows rows, const Expected& expected, TableLayout& layout) {
  if (layout.has_rule && expected.compare(rows[1]).values > 0) layout.has_rule = false;
}

/// For a first row that lacks the model's names.
std::optional<bool> is_other_header(TextRows rows, const ReadOptions& options) {
  const Expected& expected = *options.expected;
  const Likeness first = expected.compare(rows[0]);
  if (first.has_a_name || (first.texts > 0 && first.values == 0)) return true;
  const std::span<const std::string> cells = rows[0].cells;
  const bool names_index = cells[0].empty() || (first.texts > 0 && !is_number(cells[0]));
  if (cells.size() > 2 && names_index && count_from_zero(cells.subspan(1))) return true;
  if (!expected.header) {  // The model came from an array, so it knows nothing of headers.
    if (cells[0].empty() && rows[0].filled() + 1 == rows[0].size()) return true;
    if (starts_with_column_numbers(rows)) return true;
    if (count_from_zero(cells) && (cells.size() > 2 || expected.starts_with_fractions)) return {};
    const bool is_data = first.texts == 0 && starts_with_header(rows, options) == false;
    return is_data ? std::optional(false) : std::nullopt;
  }
  const bool is_all_new = first.values == 0 && first.unseen > 0;
  const bool may_be_title = rows[0].filled() == 1 && cells.size() > 2 && !cells[0].empty();
  const bool is_in_doubt =
      (is_all_new && (*expected.header || may_be_title)) || starts_with_column_numbers(rows);
  return is_in_doubt ? std::nullopt : std::optional(false);
}

}  // namespace

std::optional<TableLayout> find_expected_layout(std::string_view preview,
                                                const ReadOptions& options) {
  const Expected& expected = *options.expected;
  std::string separators(1, options.separator.value_or(expected.separator));
  for (const char other : options.separator ? "" : usual_separators) {
    if (other != separators[0] && preview.find(other) != preview.npos) separators += other;
  }
  std::optional<TableLayout> best;
  Likeness best_likeness;
  for (const char separator : separators) {
    std::vector<TextRow> all = split_rows(preview, separator);
    if (separator == ' ') std::erase_if(all, [](const TextRow& row) { return row.is_comment(); });
    const TextRows first = TextRows(all).first(options.skip_lines && !all.empty() ? 1 : all.size());
    if (const auto at = options.header == false ? std::nullopt : find_names(first, expected)) {
      TableLayout layout = layout_from(all, *at, separator, true, preview);
      const Index width = all[*at].size() + 1;
      if (expected.has_row_names && *at + 1 < std::ssize(all) && all[*at + 1].extent() == width &&
          all[*at].filled() + 1 == width) {
        layout.has_row_names = true;
        layout.width = width;
      }
      const Likeness as_data = expected.compare(all[*at]);
      if (as_data.is_data() && as_data.unseen == 0) layout.header_may_recur = false;
      keep_values_like_rules(TextRows(all).subspan(*at), expected, layout);
      return layout;
    }
    const std::optional<Index> at = find_first_row(first, expected);
    if (!at) continue;
    const Likeness likeness = expected.compare(all[*at]);
    const bool may_be_header = likeness.values == 0 && *at + 1 < std::ssize(all);
    const Likeness sample = may_be_header ? expected.compare(all[*at + 1]) : likeness;
    if (best && !is_better(sample, best_likeness, separator)) continue;
    const TextRows rows = TextRows(all).subspan(*at);
    best = layout_from(all, *at, separator,
                       options.header ? options.header : is_other_header(rows, options), preview);
    if (best->has_header == false) best->width = likeness.width;
    best_likeness = sample;
    keep_values_like_rules(rows, expected, *best);
  }
  return best;
}

}  // namespace mercer::io
