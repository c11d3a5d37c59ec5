#include "io/record_reader.h"

#include <fmt/core.h>
#include <mercer/dataset.h>

#include <algorithm>

#include "io/text.h"

namespace mercer::io {

bool RecordReader::next() {
  while (const auto text = lines_.next()) {
    // A Markdown code fence comes along with a table that was copied from a web page.
    if (text->starts_with("```")) continue;
    if (quoting_ == Quoting::arff && trim(*text).starts_with('%')) continue;
    line_ = lines_.line();
    cells_.clear();
    if (separator_ == ' ' || quoting_ == Quoting::arff) {
      split_quoted(trim(*text));
    } else if (text->find('"') != text->npos) {
      split_quoted(*text);
    } else {
      split_plain(*text);
    }
    return true;
  }
  return false;
}

inline void RecordReader::add_cell(std::string_view text) {
  if (std::ssize(cells_) == max_table_columns) refuse_width();
  text = trim(text);
  cells_.emplace_back(text.data(), text.size());
}

/// The fast path, which copies nothing. Cells are too short for memchr to pay.
void RecordReader::split_plain(std::string_view text) {
  const char separator = separator_;
  const char* start = text.data();
  const char* const end = start + text.size();
  for (const char* at = start; at != end; ++at) {
    if (*at != separator) continue;
    add_cell({start, at});
    start = at + 1;
  }
  add_cell({start, end});
}

void RecordReader::split_quoted(std::string_view text) {
  unquoted_.clear();
  ends_.clear();
  while (true) {
    while (!text.empty() && is_blank(text[0]) && (text[0] != separator_ || separator_ == ' ')) {
      text.remove_prefix(1);
    }
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (quoting_ == Quoting::arff) {
      take_escaped(text);
    } else if (text.starts_with('"')) {
      take_quoted(text);
    }
    const std::size_t end = find_separator(text);
    unquoted_ += text.substr(0, end);
    ends_.push_back(unquoted_.size());
    if (std::ssize(ends_) > max_table_columns) refuse_width();
    if (end == text.size()) break;
    text.remove_prefix(end + 1);
  }
  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    add_cell(std::string_view(unquoted_).substr(start, end - start));
    start = end;
  }
}

/// Appends the quoted text with which `text` starts, and leaves in `text` what follows it.
void RecordReader::take_quoted(std::string_view& text) {
  const Index opened = lines_.line();
  const auto fail = [&](std::string_view where = {}) {
    lines_.fail(
        opened,
        fmt::format("a quote opens a cell and is not closed{}; write a quote inside a cell as \"\"",
                    where));
  };
  text.remove_prefix(1);
  while (true) {
    const std::size_t mark = text.find('"');
    unquoted_ += text.substr(0, mark);
    if (mark == text.npos) {
      const auto more = lines_.next();
      if (!more) fail();
      if (std::ssize(unquoted_) > max_line_bytes) {
        fail(fmt::format(" within the limit of {} MiB", max_line_bytes >> 20));
      }
      unquoted_ += '\n';
      text = more.value_or("");
      continue;
    }
    text.remove_prefix(mark + 1);
    if (!text.starts_with('"')) break;
    unquoted_ += '"';
    text.remove_prefix(1);
  }
  // A stray quote would otherwise swallow all the rows up to the next quoted cell.
  if (lines_.line() != opened && !trim(text.substr(0, find_separator(text))).empty()) fail();
}

/// The same for an ARFF file, if `text` starts with a quote.
void RecordReader::take_escaped(std::string_view& text) {
  if (text.find_first_of("'\"") != 0) return;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[0]) return text.remove_prefix(at + 1);
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    unquoted_ += text[at];
  }
  lines_.fail(line_, "a quote opens a cell and is not closed");
}

std::size_t RecordReader::find_separator(std::string_view text) const {
  return std::min(separator_ == ' ' ? text.find_first_of(" \t") : text.find(separator_),
                  text.size());
}

void RecordReader::refuse_width() const {
  lines_.fail(line_, fmt::format("the row has more than the limit of {} columns; the LIBSVM format "
                                 "suits wider data",
                                 with_commas(max_table_columns)));
}

}  // namespace mercer::io
