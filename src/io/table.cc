#include "io/table.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <stdexcept>
#include <unordered_map>

#include "io/text.h"

namespace mercer::io {
namespace {

template <class T>
std::vector<T> kept(const std::vector<T>& values, const std::vector<bool>& keep) {
  std::vector<T> result;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (keep[row]) result.push_back(values[row]);
  }
  return result;
}

TextCells kept(const TextCells& cells, const std::vector<bool>& keep) {
  TextCells result;
  cells.for_each([&](Index row, std::string_view cell) {
    if (keep[row]) result.push_back(cell);
  });
  return result;
}

}  // namespace

void TextCells::append(std::string_view cell) {
  // One check for room, not one for each byte: most cells are a few bytes long.
  constexpr std::size_t longest_length = 10;
  const std::size_t needed = used_ + longest_length + cell.size();
  if (needed > bytes_.size()) bytes_.resize(needed + needed / 8);
  char* at = bytes_.data() + used_;
  std::size_t length = cell.size();
  for (; length >= 0x80; length >>= 7) *at++ = static_cast<char>(length | 0x80);
  *at++ = static_cast<char>(length);
  used_ = at + cell.copy(at, cell.size()) - bytes_.data();
}

void TextCells::take(TextCells& other) {
  bytes_.resize(used_);
  bytes_.insert(bytes_.end(), other.bytes_.data(), other.bytes_.data() + other.used_);
  used_ += std::exchange(other.used_, 0);
}

bool TextCells::assign(std::string_view packed, Index rows) {
  std::size_t at = 0;
  for (; at < packed.size(); --rows) {
    if (packed[at] == 1) {
      at += 2;
      continue;
    }
    std::size_t length = 0;
    for (int shift = 0;; shift += 7) {
      if (at == packed.size() || shift > 28) return false;
      const auto digit = static_cast<unsigned char>(packed[at++]);
      length |= std::size_t{digit & 0x7FU} << shift;
      if (digit < 0x80) break;
    }
    at += length;
  }
  if (at != packed.size() || rows != 0) return false;
  bytes_.assign(packed.begin(), packed.end());
  used_ = packed.size();
  return true;
}

bool TextCells::read_digits(Index rows, double* values) const {
  if (static_cast<Index>(used_) != 2 * rows) return false;
  const char* bytes = bytes_.data();
  char others = 0;  // No branch, so that it is vectorised.
  for (Index row = 0; row < rows; ++row) {
    const auto digit = static_cast<unsigned char>(bytes[2 * row + 1] - '0');
    others = static_cast<char>(others | (bytes[2 * row] ^ 1) | (digit > 9 ? 1 : 0));
  }
  if (others != 0) return false;
  for (Index row = 0; row < rows; ++row) values[row] = bytes[2 * row + 1] - '0';
  return true;
}

std::string Origin::place(Index row) const {
  return fmt::format("{} {}", file.empty() ? "row" : unit, line(row));
}

void Origin::fail(std::string_view message) const {
  if (file.empty()) throw std::invalid_argument(std::string(message));
  throw FileError(fmt::format("{}: {}", file, message));
}

void Origin::fail(Index row, std::string_view column, std::string_view message) const {
  const std::string text = fmt::format("{}, column {}: {}", place(row), quote(column), message);
  if (file.empty()) throw std::invalid_argument(text);
  throw FileError(fmt::format("{}, {}", file, text));
}

void refuse_size(const Origin& origin, Index max_bytes) {
  origin.fail(fmt::format("the data is larger than the limit of {}; raise it with --max-data",
                          count_of(max_bytes, "byte")));
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> result;
  result.reserve(columns.size());
  for (const TableColumn& column : columns) result.push_back(column.name);
  return result;
}

void Table::clear_rows() {
  for (TableColumn& column : columns) std::visit([](auto& cells) { cells.clear(); }, column.cells);
  origin.lines.clear();
  rows = 0;
}

Table Table::select(const std::vector<bool>& keep) const {
  std::vector<const TableColumn*> all;
  all.reserve(columns.size());
  for (const TableColumn& column : columns) all.push_back(&column);
  return select(keep, all);
}

Table Table::select(const std::vector<bool>& keep,
                    std::span<const TableColumn* const> chosen) const {
  Table result{.origin = {.file = origin.file, .unit = origin.unit, .is_part = origin.is_part},
               .has_header = has_header};
  for (Index row = 0; row < rows; ++row) {
    if (keep[row]) result.origin.lines.push_back(origin.line(row));
  }
  result.rows = std::ssize(result.origin.lines);
  for (const TableColumn* column : chosen) {
    result.columns.push_back({.name = column->name, .places = kept(column->places, keep)});
    std::visit([&](const auto& cells) { result.columns.back().cells = kept(cells, keep); },
               column->cells);
  }
  return result;
}

std::string default_name(Index position) { return fmt::format("column {}", position + 1); }

void tidy_names(std::vector<TableColumn>& columns) {
  std::unordered_map<std::string, Index> repeats;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string wanted = clean_text(columns[i].name);
    if (wanted.empty()) wanted = fmt::format("Unnamed: {}", i);
    std::string name = wanted;
    while (!repeats.try_emplace(name, 0).second) {
      name = fmt::format("{}.{}", wanted, ++repeats[wanted]);
    }
    columns[i].name = std::move(name);
  }
}

}  // namespace mercer::io
