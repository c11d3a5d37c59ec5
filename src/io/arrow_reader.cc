#include "io/arrow_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <system_error>

#include "io/batches.h"
#include "io/child_process.h"
#include "io/decimal_marks.h"
#include "io/text.h"

namespace mercer::io {
namespace {

/// The one that the user names, or else that of the environment which holds this program.
std::string find_python() {
  const char* chosen = std::getenv("MERCER_PYTHON");  // NOLINT(concurrency-mt-unsafe)
  if (chosen != nullptr && *chosen != 0) return chosen;
  std::error_code absent;
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe", absent).parent_path() / "python3";
  return beside.is_absolute() && exists(beside, absent) ? beside.native() : "python3";
}

/// The child's messages, as arrow_reader.py describes them.
class ArrowMessages {
 public:
  enum class Kind : Index { heading = 1, batch, end, failure };
  enum Trait : Index { categories = 1, numbers = 2, float64 = 4 };

  explicit ArrowMessages(const ArrowInput& input)
      : origin_{.file = input.source}, format_(input.format.name) {
    try {
      // -P keeps the current folder out of the places that Python imports from.
      child_.emplace(std::vector<std::string>{python_, "-P", "-Wignore", "-c",
                                              std::string(arrow_reader_script), format_},
                     input.file);
    } catch (const std::system_error& error) {
      origin_.fail(fmt::format(
          "reading this {} needs Python with pyarrow, but {} cannot be run ({}); pip install "
          "pyarrow, or set MERCER_PYTHON to a Python that has it",
          format_, printable(python_), error.code().message()));
    }
  }

  /// Whether the next message is of that kind. If not, it must be the end.
  [[nodiscard]] bool next_is(Kind expected) {
    const auto kind = static_cast<Kind>(count());
    if (kind == Kind::failure) origin_.fail(printable(text()));
    require(kind == expected || kind == Kind::end);
    return kind == expected;
  }

  [[nodiscard]] Index count(Index most = std::numeric_limits<Index>::max()) {
    Index value = 0;
    fill(std::span(&value, 1));
    require(value >= 0 && value <= most);
    return value;
  }

  [[nodiscard]] std::string text() {
    std::string result(count(max_line_bytes), '\0');
    fill(std::span(result));
    return result;
  }

  /// These two append a column's cells, and return the bytes that those take.
  Index append(std::vector<double>& values, Index rows) {
    values.resize(values.size() + rows);
    fill(std::span(values).last(rows));
    return 8 * rows;
  }

  Index append(TextCells& cells, Index rows) {
    offsets_.resize(rows + 1);
    fill(std::span(offsets_));
    require(offsets_[0] >= 0 && std::ranges::is_sorted(offsets_));
    characters_.resize(offsets_.back() - offsets_[0]);
    fill(std::span(characters_));
    for (Index row = 0; row < rows; ++row) {
      cells.push_back(
          trim(std::string_view(characters_)
                   .substr(offsets_[row] - offsets_[0], offsets_[row + 1] - offsets_[row])));
    }
    return std::ssize(characters_) + rows;
  }

  void require(bool is_understood) const {
    if (is_understood) return;
    origin_.fail(fmt::format("cannot read the {}, because {} printed something unexpected", format_,
                             printable(python_)));
  }

 private:
  template <class T>
  void fill(std::span<T> values) {
    const std::span bytes(reinterpret_cast<char*>(values.data()), values.size_bytes());
    if (child_->output().read(bytes) == bytes.size()) return;
    origin_.fail(fmt::format(
        "{} {} before it had read the whole {}; the file may be damaged, memory may have run "
        "out, or that Python may be older than 3.11 (MERCER_PYTHON names another)",
        printable(python_), child_->wait(), format_));
  }

  Origin origin_;
  std::string format_;
  std::string python_ = find_python();
  std::optional<ChildProcess> child_;
  std::vector<Index> offsets_;
  std::string characters_;
};

std::vector<TableColumn> receive_columns(ArrowMessages& messages, const Origin& origin) {
  const Index width = messages.count();
  if (width > max_table_columns) {
    origin.fail(fmt::format("the table has more than the limit of {} columns",
                            with_commas(max_table_columns)));
  }
  std::vector<TableColumn> columns(width);
  for (TableColumn& column : columns) {
    const Index traits = messages.count();
    column.name = messages.text();
    column.is_nominal = (traits & ArrowMessages::categories) != 0;
    column.is_typed = (traits & ArrowMessages::numbers) != 0;
    if ((traits & ArrowMessages::float64) != 0) column.cells = std::vector<double>();
  }
  tidy_names(columns);
  return columns;
}

void check_arrow_options(const ReadOptions& options, const ArrowInput& input) {
  if (options.format == DataFormat::libsvm || options.separator || options.header == false ||
      options.skip_lines.value_or(0) > 0 || !options.encoding.empty()) {
    Origin{.file = input.source}.fail(
        fmt::format("--format libsvm, --separator, --no-header, --skip-lines and --encoding are "
                    "for text, and do not apply to this {}",
                    input.format.name));
  }
}

}  // namespace

std::optional<ArrowFormat> find_arrow_format(std::string_view bytes) {
  using namespace std::string_view_literals;
  // Each has a byte that no header of a text table would, such as Thrift's first after PAR1.
  static constexpr auto formats =
      std::to_array<ArrowFormat>({{"PAR1\x15"sv, "Parquet file"},
                                  {"ARROW1\0\0"sv, "Arrow file"},
                                  {"\xFF\xFF\xFF\xFF"sv, "Arrow stream"}});
  for (const ArrowFormat& format : formats) {
    if (bytes.starts_with(format.magic)) return format;
  }
  return {};
}

Table read_arrow(const ArrowInput& input, const ReadOptions& options,
                 std::vector<std::string>& notes, const std::function<void(const Table&)>& take) {
  check_arrow_options(options, input);
  Table table{.origin = {.file = input.source, .unit = "row"},
              .dialect = {.decimal_mark = options.decimal_mark,
                          .missing = options.missing,
                          .is_header_settled = true,
                          .may_have_totals = false}};
  ArrowMessages messages(input);
  messages.require(messages.next_is(ArrowMessages::Kind::heading));
  const Index total = messages.count();
  table.columns = receive_columns(messages, table.origin);
  const Index width = std::ssize(table.columns);
  if (width == 0) table.origin.fail("the table has no columns");
  // Each cell takes a byte or more, so a file that states too many is refused unread.
  input.watch(0, total, std::min(total, std::numeric_limits<Index>::max() / width) * width);

  Index rows = 0, bytes = 0, bytes_taken = 0;
  const auto hand_over = [&] {
    find_decimal_marks(table);
    if (!take) return;
    take(table);
    table.clear_rows();
    bytes_taken = bytes;
  };
  while (messages.next_is(ArrowMessages::Kind::batch)) {
    // A file's own batches may be tiny, and are then joined.
    constexpr Index enough_bytes = Index{1} << 20;
    const Index size = messages.count(most_batch_rows);
    if (take && (table.rows + size > most_batch_rows || bytes - bytes_taken > enough_bytes))
      hand_over();
    for (TableColumn& column : table.columns)
      bytes += std::visit([&](auto& cells) { return messages.append(cells, size); }, column.cells);
    for (Index row = 0; row < size; ++row) table.origin.lines.push_back(++rows);
    table.rows += size;
    input.watch(rows, total, bytes);
  }
  if (rows == 0) table.origin.fail("the table has no rows");
  hand_over();
  notes.push_back(fmt::format("Read {} of {} from the {}.", count_of(rows, "row"),
                              count_of(width, "column"), input.format.name));
  return table;
}

}  // namespace mercer::io
