#include "io/libsvm_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/batches.h"
#include "io/dates.h"
#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

struct Entry {
  std::int32_t index;
  double value;
};

std::string_view without_comment(std::string_view line) { return line.substr(0, line.find('#')); }

/// Whether `word` has the shape index:value, which "12:30:00" and "12:30,5" do not.
bool looks_like_entry(std::string_view word) {
  const std::size_t colon = word.find(':');
  if (colon == 0 || colon == word.npos || word.find_first_of(":,;|\"", colon + 1) != word.npos) {
    return false;
  }
  return word.starts_with("qid:") || std::ranges::all_of(word.substr(0, colon), is_digit);
}

void refuse_byte_order_mark(std::string_view word, const LineReader& lines) {
  if (word.find(byte_order_mark) != word.npos) lines.fail(lines.line(), misplaced_byte_order_mark);
}

double read_label(std::string_view word, const LineReader& lines, bool is_guess) {
  const std::optional<double> label = parse_number(word);
  if (!label || !std::isfinite(*label)) {
    refuse_byte_order_mark(word, lines);
    if (word.find(',') != word.npos) {
      lines.fail(
          lines.line(),
          fmt::format("the label {} has a comma, as in a multi-label file; give each line one "
                      "label, with a point for any decimal mark",
                      quote(word)));
    }
    lines.fail(lines.line(),
               fmt::format("the label {} is not a finite number{}", quote(word),
                           is_guess ? " (if this is not a LIBSVM file, pass --format table)" : ""));
  }
  return *label;
}

Entry read_entry(std::string_view word, const LineReader& lines) {
  const auto fail = [&](std::string_view fault) {
    refuse_byte_order_mark(word, lines);
    lines.fail(lines.line(), fmt::format("{} {}", quote(word), fault));
  };
  const std::size_t colon = word.find(':');
  if (colon == word.npos) fail("is not of the form index:value");
  const Index index = parse_integer(word.substr(0, colon)).value_or(-1);
  if (index < 0 || index > max_feature_index) {
    fail(fmt::format("has an index that is not a whole number from 0 to {}", max_feature_index));
  }
  const double value = parse_number(word.substr(colon + 1)).value_or(NAN);
  if (!std::isfinite(value)) fail("has a value that is not a finite number");
  return {static_cast<std::int32_t>(index), value};
}

void append_row(LibsvmRows& rows, std::vector<Entry>& entries, const LineReader& lines) {
  if (!std::ranges::is_sorted(entries, {}, &Entry::index))
    std::ranges::sort(entries, {}, &Entry::index);
  if (const auto twice = std::ranges::adjacent_find(entries, {}, &Entry::index);
      twice != entries.end()) {
    lines.fail(lines.line(), fmt::format("index {} occurs twice", twice->index));
  }
  for (const auto [index, value] : entries) {
    rows.has_index_zero |= index == 0;
    rows.largest_index = std::max<Index>(rows.largest_index, index);
    if (value == 0) continue;
    rows.indices.push_back(index);
    rows.values.push_back(value);
  }
  rows.offsets.push_back(std::ssize(rows.values));
}

/// False at the end of the file. The first row settles whether the lines are `labelled`.
bool read_libsvm_row(LineReader& lines, bool is_guess, std::optional<bool>& labelled,
                     LibsvmRows& rows) {
  while (const auto line = lines.next()) {
    const std::string_view text = without_comment(*line);
    std::string_view rest = text;
    const std::string_view word = take_word(rest);
    if (word.empty()) continue;
    const bool has_label = word.find(':') == word.npos;
    if (labelled.value_or(has_label) != has_label) {
      lines.fail(lines.line(), fmt::format("the line starts with {}, but those above have {}",
                                           quote(word), has_label ? "no label" : "a label"));
    }
    labelled = has_label;
    if (has_label) rows.labels.push_back(read_label(word, lines, is_guess));
    read_libsvm_features(has_label ? rest : text, lines, rows);
    rows.origin.lines.push_back(lines.line());
    return true;
  }
  if (!labelled) rows.origin.fail("there is no data");
  return false;
}

}  // namespace

bool looks_like_libsvm(std::string_view preview, bool is_expected) {
  Index alike = 0, unlike = 0;
  LineReader lines(preview);
  while (const auto line = lines.next()) {
    std::string_view rest = without_comment(*line);
    const std::string_view first = take_word(rest);
    Index entries = looks_like_entry(first) ? 1 : 0, others = 0;
    for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
      ++(looks_like_entry(word) ? entries : others);
    }
    const bool has_labels =
        others == 0 && entries > 0 && first.find_first_not_of("0123456789,") == first.npos;
    const bool delimited = (first.find_first_of(",;|\"") != first.npos &&
                            (entries < 2 || others > 0) && !has_labels) ||
                           (!looks_like_entry(first) && !parse_number(first) && is_time(first));
    const bool tabbed = line->find('\t') != line->npos;  // A TSV file may have a column of times.
    if (!delimited && entries > 0 && (entries > others || !tabbed)) {
      ++alike;
    } else if (delimited || others > 0 || (is_expected && !first.empty() && !parse_number(first))) {
      ++unlike;
    }
  }
  return alike > 0 ? alike >= unlike : is_expected && unlike == 0;
}

void read_libsvm_features(std::string_view text, const LineReader& lines, LibsvmRows& rows) {
  std::vector<Entry> entries;
  entries.reserve(std::ranges::count(text, ':'));
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    if (!word.starts_with("qid:")) entries.push_back(read_entry(word, lines));
  }
  append_row(rows, entries, lines);
}

LibsvmRows read_libsvm(LineReader& lines, bool is_guess) {
  LibsvmRows rows{.origin = {.file = lines.source()}};
  for (std::optional<bool> labelled; read_libsvm_row(lines, is_guess, labelled, rows);) {
  }
  return rows;
}

void read_libsvm_in_batches(LineReader& lines, bool is_guess,
                            const std::function<void(const LibsvmRows&)>& take) {
  constexpr Index enough_entries = Index{1} << 17;
  std::optional<bool> labelled;
  for (bool has_more = true; has_more;) {
    LibsvmRows rows{.origin = {.file = lines.source()}};
    while (has_more && rows.rows() < most_batch_rows && std::ssize(rows.values) < enough_entries)
      has_more = read_libsvm_row(lines, is_guess, labelled, rows);
    if (rows.rows() > 0) take(rows);
  }
}

std::string describe_libsvm(Index rows, Index largest_index) {
  return fmt::format("Read {} in LIBSVM format, with indices up to {}.", count_of(rows, "row"),
                     largest_index);
}

}  // namespace mercer::io
