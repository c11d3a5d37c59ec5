/// Rows as people have them, in a file or in named columns. encoding.h makes features of them.
#pragma once

#include <mercer/matrix.h>
#include <mercer/options.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mercer {

inline constexpr Index max_line_bytes = Index{64} << 20;
inline constexpr Index max_table_columns = 1'000'000;
inline constexpr Index max_feature_index = 2'147'483'647;  ///< In a LIBSVM file.

enum class DataFormat { table, libsvm };

/// What is left empty is found from the file's content.
struct ReadOptions {
  std::optional<DataFormat> format{};
  std::optional<char> separator{};     ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal_mark{};  ///< '.' or ','.
  std::optional<bool> header{};        ///< Whether the table's first row names its columns.
  std::optional<Index> skip_lines{};   ///< The lines above the table.
  std::vector<std::string> missing{};  ///< Further spellings of a missing value.
  /// The most data to accept, after decompression. By default 8 GiB, or where the data is not held
  /// in memory (large_data.h), 64 times the file's size if that is more.
  std::optional<Index> max_bytes{};
  /// Of the text, by any name that iconv knows. By default UTF-8, or what a byte-order mark says.
  std::string encoding{};
  /// Columns that the caller will ask for. A first row that holds one of these names is a header.
  std::vector<std::string> names{};
  struct Expected;                             ///< Private to the library.
  std::shared_ptr<const Expected> expected{};  ///< Set by `reading_for` (encoding.h).
};

/// A column in memory. NaN and the empty string are missing values. Text is UTF-8, and is read as a
/// file's cells are, so it may hold numbers and dates too. Columns with no names go by position.
struct Column {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::string>> cells;
};

/// A table, or the rows of a LIBSVM file. Immutable and cheap to copy.
class Dataset {
 public:
  struct Contents;  ///< Private to the library.

  /// Throws std::invalid_argument unless there are columns, all of one length.
  explicit Dataset(std::vector<Column> columns);
  explicit Dataset(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  [[nodiscard]] DataFormat format() const;
  [[nodiscard]] Index rows() const;
  /// Sentences on how the file was understood, and on any lines that were skipped.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  /// Sentences that the user should be shown.
  [[nodiscard]] const std::vector<std::string>& warnings() const;
  [[nodiscard]] const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

/// Reads a delimited table, a LIBSVM file or a NumPy array (as a table with no header), plain or
/// compressed, a Parquet or Arrow file, or a cache (large_data.h); "-" is standard input.
///
/// Cost    One pass, on one thread, with time and memory in proportion to the text.
/// Throws  FileError, naming the file, the line and the value; Cancelled.
[[nodiscard]] Dataset read_dataset(const std::filesystem::path& path,
                                   const ReadOptions& options = {},
                                   const Execution& execution = {});

/// The same, from a file's bytes. `source` names them in messages.
[[nodiscard]] Dataset parse_dataset(std::string_view bytes, const ReadOptions& options = {},
                                    std::string_view source = "data");

}  // namespace mercer
