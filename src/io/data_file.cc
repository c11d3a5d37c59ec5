// From a file to a Dataset: its bytes, decompressed, and then an array, a cache, Arrow's
// columns or lines of text.
#include <fcntl.h>
#include <fmt/core.h>
#include <mercer/large_data.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <mercer/files.h>
#include "compute/parallel.h"
#include "io/arff_header.h"
#include "io/arrow_reader.h"
#include "io/batches.h"
#include "io/cache_format.h"
#include "io/cache_reader.h"
#include "io/cache_writer.h"
#include "io/checksum.h"
#include "io/expected_layout.h"
#include "io/libsvm_reader.h"
#include "io/npy_header.h"
#include "io/npy_reader.h"
#include "io/size_limit.h"
#include "io/spool.h"
#include "io/table_reader.h"
#include "io/text.h"
#include "io/text_decoder.h"
#include "io/ticker.h"

namespace mercer {
namespace {

constexpr Index usual_max_bytes = Index{8} << 30;

void check(const ReadOptions& options) {
  if (const auto c = options.separator; c && (*c == '"' || *c == '\n' || *c == '\r')) {
    throw std::invalid_argument(fmt::format("the separator cannot be {}", io::quote({&*c, 1})));
  }
  if (const auto c = options.decimal_mark; c && *c != '.' && *c != ',') {
    throw std::invalid_argument(fmt::format("the decimal mark cannot be {}", io::quote({&*c, 1})));
  }
}

/// What is being read.
struct DataStream {
  io::Chunks bytes;  ///< Decompressed.
  std::string source;
  Index max_bytes;
  io::SizeLimit& limit;
  io::Ticker& ticker;
  const io::PosixFile* file = nullptr;  ///< If it is a regular one, read from its start.
  bool is_held = false;                 ///< Its rows must fit in memory.

  /// Says that each byte will take `growth` bytes of memory, if the rows are held there.
  void expect_growth(double growth) const {
    if (is_held) limit.keep_within_memory(growth);
  }

  [[nodiscard]] bool starts_with(std::string_view magic) {
    return io::peek(bytes).starts_with(magic);
  }

  /// The file, unless it is compressed, so that `magic` does not start it.
  [[nodiscard]] std::optional<io::HeldBytes> map(std::string_view magic) const {
    if (file == nullptr) return {};
    io::HeldBytes mapped = io::map_file(*file);
    return mapped.view.starts_with(magic) ? std::optional(std::move(mapped)) : std::nullopt;
  }
};

bool holds_libsvm(std::string_view preview, const ReadOptions& options) {
  if (options.format) return options.format == DataFormat::libsvm;
  if (options.separator || io::looks_like_arff(preview)) return false;
  const auto expected = options.expected ? options.expected->format : std::nullopt;
  if (!io::looks_like_libsvm(preview, expected == DataFormat::libsvm)) return false;
  if (expected != DataFormat::table) return true;
  // A time of day looks like an index and a value.
  const auto rows = io::split_rows(preview, options.expected->separator);
  return rows.empty() || !(options.expected->compare(rows[0]).is_data() ||
                           options.expected->compare(rows[0]).has_names);
}

/// The least memory for each byte of such text, once each of its cells has become a feature.
double growth_in_memory(std::string_view text) {
  const auto cells = std::ranges::count_if(
      text, [](char c) { return std::string_view(",;\t|\n").find(c) != std::string_view::npos; });
  return 1 + 8 * static_cast<double>(cells) / static_cast<double>(text.size() + 1);
}

/// Calls read(the lines from the first of the data on, whether they are LIBSVM's).
void read_lines(const DataStream& stream, const ReadOptions& options,
                const std::function<void(io::LineReader&, bool)>& read) {
  io::TextDecoder decoder(stream.source, options.encoding);
  const auto refill = [&](std::string& text) {
    const std::string_view piece = stream.bytes();
    decoder.decode(piece, text);
    return !piece.empty();
  };
  io::LineReader lines(refill, stream.source);
  while (lines.line() < options.skip_lines.value_or(0) && lines.next()) {
  }
  lines.skip_blank_lines();
  read(lines, holds_libsvm(lines.preview(), options));
}

/// pyarrow maps the file, so what is compressed or comes through a pipe is first copied to scratch.
io::Table read_arrow_table(const DataStream& stream, io::ArrowFormat format,
                           const ReadOptions& options, std::vector<std::string>& notes,
                           const std::function<void(const io::Table&)>& take = {}) {
  const bool is_in_place = stream.map(format.magic).has_value();
  io::Spool copy(0);
  for (std::string_view piece; !is_in_place && !(piece = stream.bytes()).empty();)
    copy.append(piece);
  stream.expect_growth(take ? 1 : 2);  // The cells, and then as much again for their features.
  const auto watch = [&](Index done, Index total, Index bytes) {
    stream.limit.check(bytes);
    stream.ticker.tick(done, total);
  };
  return io::read_arrow({format, is_in_place ? *stream.file : copy.file(), stream.source, watch},
                        options, notes, take);
}

void cache_rows(DataStream& stream, const ReadOptions& options, const io::CacheOutput& output) {
  if (const auto format = io::find_arrow_format(io::peek(stream.bytes))) {
    const auto read = [&](std::vector<std::string>& notes, const auto& take) {
      return read_arrow_table(stream, *format, options, notes, take);
    };
    return io::cache_table(read, options, output);
  }
  read_lines(stream, options, [&](io::LineReader& lines, bool is_libsvm) {
    stream.expect_growth(1);
    if (is_libsvm) return io::cache_libsvm(lines, !options.format, output);
    const auto read = [&](std::vector<std::string>& notes, const auto& take) {
      return io::read_table(lines, options, notes, take);
    };
    io::cache_table(read, options, output);
  });
}

Dataset::Contents read_stored_cache(const DataStream& stream, const ReadOptions& options,
                                    Index most_in_memory) {
  std::optional<io::HeldBytes> bytes = stream.map(io::cache::magic);
  if (!bytes) {
    io::Spool spool(most_in_memory);
    for (std::string_view piece; !(piece = stream.bytes()).empty();) spool.append(piece);
    bytes = std::move(spool).finish();
  }
  Dataset::Contents contents = io::read_cache(std::move(*bytes), stream.source);
  io::check_cache_options(options, contents);
  if (stream.file != nullptr && contents.source.has_changed(stream.file->name())) {
    contents.warnings.push_back(
        fmt::format("{} has changed since the cache {} was made, which still holds the old rows. "
                    "To use the new ones, make it again with mercer cache.",
                    io::printable(contents.source.path), stream.source));
  }
  return contents;
}

Dataset::Contents read_whole(DataStream& stream, const ReadOptions& options) {
  const Index no_limit = io::allowance({});
  if (stream.starts_with(io::npy_magic)) {
    return io::read_npy(io::gather_npy(stream.bytes, stream.source, stream.max_bytes, no_limit),
                        stream.source, options, false);
  }
  Dataset::Contents contents;
  if (stream.starts_with(io::cache::magic)) {
    contents = read_stored_cache(stream, options, no_limit);
    if (contents.stored->outline().libsvm)
      contents.rows = io::join_libsvm(*std::exchange(contents.stored, nullptr));
    return contents;
  }
  if (const auto format = io::find_arrow_format(io::peek(stream.bytes))) {
    contents.rows = read_arrow_table(stream, *format, options, contents.notes);
    return contents;
  }
  read_lines(stream, options, [&](io::LineReader& lines, bool is_libsvm) {
    stream.expect_growth(growth_in_memory(lines.preview()));
    if (is_libsvm) {
      const auto& rows =
          contents.rows.emplace<io::LibsvmRows>(io::read_libsvm(lines, !options.format));
      contents.notes.push_back(io::describe_libsvm(rows.rows(), rows.largest_index));
    } else {
      const auto& table =
          contents.rows.emplace<io::Table>(io::read_table(lines, options, contents.notes));
      contents.notes.push_back(io::describe_table(table, table.rows));
    }
  });
  return contents;
}

Dataset::Contents read_in_batches(DataStream& stream, const ReadOptions& options,
                                  Index most_in_memory) {
  if (stream.starts_with(io::npy_magic)) {
    std::optional<io::HeldBytes> bytes = stream.map(io::npy_magic);
    if (!bytes)
      bytes = io::gather_npy(stream.bytes, stream.source, stream.max_bytes, most_in_memory);
    return io::read_npy(std::move(*bytes), stream.source, options, true);
  }
  if (stream.starts_with(io::cache::magic))
    return read_stored_cache(stream, options, most_in_memory);
  io::Spool spool(most_in_memory);
  cache_rows(stream, options, {[&](std::string_view bytes) { spool.append(bytes); }});
  return io::read_cache(std::move(spool).finish(), stream.source);
}

Dataset read_file(const std::filesystem::path& path, const ReadOptions& options,
                  const Execution& execution, bool is_held,
                  const std::function<Dataset::Contents(DataStream&)>& read,
                  io::RunningChecksum* stored_sum = nullptr) {
  check(options);
  const io::PosixFile file = path == "-" ? io::PosixFile(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                                                         "standard input", "read")
                                         : io::PosixFile(path);
  const Index size = file.size().value_or(0);
  std::string buffer(std::size_t{1} << 16, '\0');
  io::Ticker ticker(execution, "reading");
  Index done = 0;
  const auto chunks = [&] {
    const std::string_view chunk(buffer.data(), file.read(buffer));
    if (stored_sum != nullptr) stored_sum->add(chunk);
    ticker.tick(done += std::ssize(chunk), size);
    return chunk;
  };
  const Index max_bytes =
      options.max_bytes.value_or(std::max(usual_max_bytes, is_held ? 0 : 64 * size));
  io::SizeLimit limit(io::printable(file.name()), max_bytes, execution.cancel);
  const bool is_regular = file.size() && path != "-";
  if (is_regular) limit.set_file(path, size);
  DataStream stream{limit.read(chunks),
                    limit.source(),
                    max_bytes,
                    limit,
                    ticker,
                    is_regular ? &file : nullptr,
                    is_held && !options.max_bytes};
  const auto contents = std::make_shared<Dataset::Contents>();
  with_threads(execution.threads, [&] { *contents = read(stream); });
  return Dataset(contents);
}

}  // namespace

Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options,
                     const Execution& execution) {
  return read_file(path, options, execution, true,
                   [&](DataStream& stream) { return read_whole(stream, options); });
}

Dataset parse_dataset(std::string_view bytes, const ReadOptions& options, std::string_view source) {
  check(options);
  const Index max_bytes = options.max_bytes.value_or(usual_max_bytes);
  io::SizeLimit limit(io::printable(source), max_bytes);
  io::Ticker silent({}, "reading");
  DataStream stream{limit.read([&] { return std::exchange(bytes, {}); }), limit.source(), max_bytes,
                    limit, silent};
  return Dataset(std::make_shared<const Dataset::Contents>(read_whole(stream, options)));
}

Dataset open_dataset(const std::filesystem::path& path, const ReadOptions& options,
                     const Execution& execution) {
  return read_file(path, options, execution, !execution.memory_bytes, [&](DataStream& stream) {
    return read_in_batches(stream, options, io::allowance(execution.memory_bytes));
  });
}

Dataset write_cache(const std::filesystem::path& text, const std::filesystem::path& cache,
                    const ReadOptions& options, const Execution& execution) {
  std::error_code absent;
  if (exists(cache, absent) && !is_regular_file(cache, absent) && !is_directory(cache, absent)) {
    throw FileError(fmt::format("cannot write {}: a cache is mapped, so it must be a regular file",
                                io::printable(cache.native())));
  }
  io::RunningChecksum sum;
  const auto write = [&](DataStream& stream) {
    const io::Origin origin{.file = stream.source};
    if (stream.starts_with(io::cache::magic)) origin.fail("this is a cache already");
    if (stream.starts_with(io::npy_magic)) {
      origin.fail("a NumPy array needs no cache: unless it is compressed, it is mapped as it is");
    }
    io::AtomicFile file(cache, text);
    io::CacheSource source =
        stream.file != nullptr ? io::CacheSource::of(text, cache) : io::CacheSource{};
    const auto summed = [&] {
      while (!stream.bytes().empty()) {  // What pyarrow mapped has not passed through the sum.
      }
      source.checksum = sum.value();
      return source;
    };
    cache_rows(stream, options, {[&](std::string_view bytes) { file.write(bytes); }, summed});
    file.commit();
    return io::read_cache(io::map_file(io::PosixFile(cache)), io::printable(cache.native()));
  };
  return read_file(text, options, execution, false, write, &sum);
}

}  // namespace mercer
