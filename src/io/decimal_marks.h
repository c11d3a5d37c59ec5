/// Decides whether a table's "1,234" and "1.234" are near one or above a thousand.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/table.h"

namespace mercer::io {

/// Finds each column's decimal mark. The first of these that applies decides:
///
/// 1. The column's first number that reads in only one way, such as "1,5" or "0.125".
/// 2. The other columns, if they agree.
/// 3. A point, in a comma-separated file. With any separator but a semicolon (which is what
///    decimal-comma locales write), "1.234" has a decimal point too.
class DecimalMarks {
 public:
  /// A mark that is `given` is every column's.
  explicit DecimalMarks(std::optional<char> given) : given_(given) {}

  /// Takes the table's batches in order.
  void add(const Table& batch);
  /// Whether no later batch can make that column's mark anything else.
  [[nodiscard]] bool is_point(Index column) const {
    return (given_ ? given_ : evidence_[column].mark) == '.';
  }
  /// Sets the marks. Throws FileError for a column of numbers that is left in doubt.
  void settle(Table& table, char separator) const;

 private:
  struct Evidence {
    std::optional<char> mark;
    std::optional<Index> doubtful_line;  ///< Of the first number that reads in two ways.
    std::string doubtful_cell;
    Index numbers = 0, texts = 0;

    void add(const TextCells& cells, const Origin& origin);
  };

  std::optional<char> given_;
  std::vector<Evidence> evidence_;
};

}  // namespace mercer::io
