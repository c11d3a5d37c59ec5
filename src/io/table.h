/// What a Dataset holds: a table's cells as they were written, or a LIBSVM file's rows.
///
/// Cells stay text until they are encoded, because only then is it known what they are: the same
/// "007" is a number to one model and a category to another.
#pragma once

#include <mercer/dataset.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "io/cache_source.h"

namespace mercer::io {

/// Strings packed end to end, each after its length in base 128: one byte of overhead for most.
class TextCells {
 public:
  void push_back(std::string_view cell) {
    if (cell.size() == 1 && used_ + 2 <= bytes_.size()) {
      char* at = bytes_.data() + std::exchange(used_, used_ + 2);
      at[0] = 1;
      at[1] = cell[0];
    } else {
      append(cell);
    }
  }

  /// Moves all the cells of `other` to the end. It keeps its memory.
  void take(TextCells& other);

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), used_}; }
  /// Takes what `bytes` gave. False unless that is just `rows` cells.
  [[nodiscard]] bool assign(std::string_view packed, Index rows);
  void clear() { used_ = 0; }

  /// If there are `rows` cells and each is one digit, writes their values and returns true.
  [[nodiscard]] bool read_digits(Index rows, double* values) const;

  /// Calls visit(row, cell) for each cell in order, until that returns false.
  template <class Visitor>
  void visit_while(Visitor visit) const {
    const char* at = bytes_.data();
    const char* const end = at + used_;
    for (Index row = 0; at != end; ++row) {
      // Columns of 0 and 1 are common. With a fixed step, the next cell need not wait for this one.
      if (*at == 1) {
        if (!visit(row, std::string_view(at + 1, 1))) return;
        at += 2;
        continue;
      }
      std::size_t length = 0;
      for (int shift = 0;; shift += 7) {
        const auto digit = static_cast<unsigned char>(*at++);
        length |= std::size_t{digit & 0x7FU} << shift;
        if (digit < 0x80) break;
      }
      if (!visit(row, std::string_view(at, length))) return;
      at += length;
    }
  }

  template <class Visitor>
  void for_each(Visitor visit) const {
    visit_while([&](Index row, std::string_view cell) {
      visit(row, cell);
      return true;
    });
  }

  /// False only if no cell holds `c`.
  [[nodiscard]] bool may_contain(char c) const {
    return std::string_view(bytes_.data(), used_).find(c) != std::string_view::npos;
  }

 private:
  void append(std::string_view cell);

  std::vector<char> bytes_;
  std::size_t used_ = 0;
};

struct TableColumn {
  std::string name;
  std::variant<TextCells, std::vector<double>> cells{};
  /// That of its first number that reads in only one way, such as "1,5" or "0.125".
  std::optional<char> decimal_mark{};
  bool is_nominal = false;             ///< Its file declares that it holds categories.
  std::vector<std::uint8_t> places{};  ///< Of numbers that were text: see decimal_cells.h.
  bool is_typed = false;  ///< Its file stores numbers, so any that are spelt out have a point.
};

/// Where rows came from, for messages.
struct Origin {
  std::string file{};              ///< Printable. Empty for columns in memory.
  std::vector<Index> lines{};      ///< The line of each row of a file.
  std::string_view unit = "line";  ///< What `lines` count: "row" in a file that is not text.
  bool is_part = false;            ///< There are other rows, so these make no total.

  [[nodiscard]] Index line(Index row) const { return lines.empty() ? row : lines[row]; }
  /// "line 12", or in memory "row 11", counted from 0.
  [[nodiscard]] std::string place(Index row) const;
  /// These throw FileError for a file, and std::invalid_argument for columns in memory.
  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void fail(Index row, std::string_view column, std::string_view message) const;
};

/// Throws for a file that holds more than `max_bytes`.
[[noreturn]] void refuse_size(const Origin& origin, Index max_bytes);

/// What is true of all of a table's cells.
struct Dialect {
  std::optional<char> separator{};     ///< Of a text file.
  std::optional<char> decimal_mark{};  ///< The rest is what the caller said.
  std::vector<std::string> missing{};
  bool is_header_settled = false;  ///< By the caller, or by a model's columns.
  bool may_have_totals = true;     ///< In its last row. Parquet and Arrow hold nothing but data.
};

struct Table {
  Origin origin{};
  std::vector<TableColumn> columns{};
  Index rows = 0;
  bool has_header = true;
  bool is_float32 = false;  ///< In its file.
  Dialect dialect{};

  [[nodiscard]] std::vector<std::string> names() const;
  void clear_rows();  ///< It keeps its memory.
  /// A copy with only the rows for which `keep` is true.
  [[nodiscard]] Table select(const std::vector<bool>& keep) const;
  [[nodiscard]] Table select(const std::vector<bool>& keep,
                             std::span<const TableColumn* const> chosen) const;
};

/// "column 1" for position 0 of a table with no header.
[[nodiscard]] std::string default_name(Index position);

/// What an empty first name becomes. pandas' index and R's row names have one.
inline constexpr std::string_view index_name = "Unnamed: 0";

/// Makes every name clean, unique and not empty, in the way of pandas: "x", "x.1", "Unnamed: 2".
void tidy_names(std::vector<TableColumn>& columns);

/// Compressed sparse rows with the file's own indices, rising within each row, and no zeros.
struct LibsvmRows {
  Origin origin{};
  std::vector<double> labels{};  ///< Empty if the lines had none.
  std::vector<double> values{};
  std::vector<std::int32_t> indices{};
  std::vector<Index> offsets{0};
  Index largest_index = 0;
  bool has_index_zero = false;

  [[nodiscard]] Index rows() const { return std::ssize(offsets) - 1; }
};

class Batches;

}  // namespace mercer::io

struct mercer::Dataset::Contents {
  std::variant<io::Table, io::LibsvmRows> rows;
  std::vector<std::string> notes;
  std::vector<std::string> warnings{};
  std::shared_ptr<const io::Batches> stored{};  ///< In place of `rows`.
  io::CacheSource source{};                     ///< Of a cache.
};
