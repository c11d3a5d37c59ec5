#include "io/first_rows.h"

#include <mercer/errors.h>

#include <algorithm>

#include "io/numbers.h"
#include "io/record_reader.h"

namespace mercer::io {

Index TextRow::filled() const { return size() - std::ranges::count(cells, std::string()); }

Index TextRow::extent() const {
  Index count = size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

bool TextRow::is_prose() const {
  return is_comment() || cells[0].starts_with("sep=") || (size() == 1 && !is_number(cells[0]));
}

std::vector<TextRow> split_rows(std::string_view preview, char separator) {
  LineReader lines(preview);
  RecordReader records(lines, separator);
  std::vector<TextRow> rows;
  try {
    while (records.next()) {
      TextRow row{records.line(), {records.cells().begin(), records.cells().end()}};
      if (row.filled() > 0) rows.push_back(std::move(row));
    }
  } catch (const FileError&) {
    // The preview may end inside quotes. A real fault is met again when the file is read.
  }
  return rows;
}

bool count_from_zero(std::span<const std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return !cells.empty();
}

}  // namespace mercer::io
