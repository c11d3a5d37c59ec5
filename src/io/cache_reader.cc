#include "io/cache_reader.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "io/batches.h"
#include "io/cache_format.h"
#include "io/checksum.h"
#include "io/libsvm_reader.h"
#include "io/little_endian.h"
#include "io/table_reader.h"
#include "io/text.h"
#include "io/text_decoder.h"

namespace mercer::io {
namespace {

[[noreturn]] void refuse_cache(const std::string& source, std::string_view fault) {
  Origin{.file = source}.fail(
      fmt::format("the cache is {}; make it again with mercer cache", fault));
}

void require_sound(bool condition, const std::string& source) {
  if (!condition) refuse_cache(source, "damaged: its parts do not agree");
}

/// Takes words and texts from the front of some bytes.
class WordReader {
 public:
  WordReader(std::string_view bytes, const std::string& source) : rest_(bytes), source_(source) {}

  [[nodiscard]] std::uint64_t word() {
    return read_little_endian<std::uint64_t>(take(cache::word))[0];
  }
  [[nodiscard]] Index up_to(std::uint64_t most) {
    const std::uint64_t value = word();
    require_sound(value <= most, source_);
    return static_cast<Index>(value);
  }
  /// Of things that follow, each of a word or more.
  [[nodiscard]] Index count() { return up_to(rest_.size() / cache::word); }
  [[nodiscard]] std::optional<char> decimal_mark() {
    const std::uint64_t mark = word();
    require_sound(mark == 0 || mark == '.' || mark == ',', source_);
    return mark == 0 ? std::nullopt : std::optional(static_cast<char>(mark));
  }
  [[nodiscard]] std::string text() {
    const std::size_t size = up_to(rest_.size());
    return std::string(take((size + cache::word - 1) / cache::word * cache::word).substr(0, size));
  }

 private:
  std::string_view take(std::size_t size) {
    require_sound(size <= rest_.size(), source_);
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  const std::string& source_;
};

std::string_view find_cache_index(std::string_view bytes, const std::string& source) {
  if (bytes.size() < cache::prefix_bytes + cache::trailer_bytes || !bytes.ends_with(cache::magic))
    refuse_cache(source, "cut short, or damaged at its end");
  const std::uint64_t version = WordReader(bytes.substr(cache::word), source).word();
  const std::size_t end = bytes.size() - cache::trailer_bytes;
  WordReader trailer(bytes.substr(end), source);
  const std::size_t offset = trailer.up_to(end);
  const std::string_view index = bytes.substr(offset, end - offset);
  // The version seeds the checksum, so damage is never taken for age.
  if (checksum(index, version) != trailer.word())
    refuse_cache(source, "damaged: the checksum of its index does not match");
  if (version == 0 || version > cache::version) {
    refuse_cache(source, fmt::format("in format {}, and this release reads up to {}", version,
                                     cache::version));
  }
  return index;
}

/// Format 1 kept a file's bytes, and took each cell that was not UTF-8 for Windows-1252.
TextCells decode_format_1(const TextCells& cells, const std::string& source) {
  TextCells decoded;
  cells.for_each([&](Index /*row*/, std::string_view cell) {
    if (is_utf8(cell)) return decoded.push_back(cell);
    std::string text;
    for (const char& byte : cell) {
      const bool is_unassigned = std::string_view("\x81\x8D\x8F\x90\x9D").find(byte) != cell.npos;
      if (is_ascii({&byte, 1})) {
        text += byte;
      } else {
        TextDecoder(source, is_unassigned ? "latin1" : "windows-1252").decode({&byte, 1}, text);
      }
    }
    decoded.push_back(text);
  });
  return decoded;
}

class CacheBatches final : public Batches {
 public:
  CacheBatches(HeldBytes bytes, std::string source, Dataset::Contents& contents)
      : bytes_(std::move(bytes)), source_(std::move(source)) {
    WordReader index(find_cache_index(bytes_.view, source_), source_);
    version_ = WordReader(bytes_.view.substr(cache::word), source_).word();
    const std::string text_file = printable(index.text());
    Table& table = outline_.heading;
    table.origin.file =
        text_file == source_ ? source_ : fmt::format("{} (a cache of {})", source_, text_file);

    if (index.up_to(1) == 1) {
      outline_.libsvm = {index.up_to(max_feature_index), index.up_to(1) == 1,
                         index.up_to(bytes_.view.size())};
    } else {
      const std::uint64_t separator = index.up_to(cache::no_separator);
      if (separator == cache::no_separator) {
        table.origin.unit = "row";
        table.dialect.may_have_totals = false;
      } else {
        table.dialect.separator = static_cast<char>(separator);
      }
      table.has_header = index.up_to(1) == 1;
    }
    for (Index left = index.count(); left > 0; --left) {
      table.columns.push_back({.name = index.text(), .decimal_mark = index.decimal_mark()});
    }
    tidy_names(table.columns);
    require_sound(outline_.libsvm ? table.columns.size() <= 1 : !table.columns.empty(), source_);
    for (Index left = index.count(); left > 0; --left) contents.notes.push_back(index.text());
    read_batch_list(index);
    contents.source = version_ == 1 ? CacheSource{text_file} : read_reading(index);
    if (outline_.libsvm)
      contents.notes.push_back(describe_libsvm(rows(), outline_.libsvm->largest_index));
    if (table.dialect.separator) contents.notes.push_back(describe_table(table, rows()));
  }

  [[nodiscard]] Batch read(Index batch, Indices positions) const override {
    Table table = blank_batch(batch, positions);
    table.origin.lines = array<Index>(batch, 0, cache::Kind::int64, table.rows);
    parallel_for(std::ssize(positions), grain_for(4 * table.rows), [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k)
        read_cells(block(batch, 1 + positions[k]), table.rows, table.columns[k]);
    });
    return Batch::of(std::move(table));
  }

  [[nodiscard]] std::shared_ptr<const LibsvmRows> read_features(Index batch) const override {
    const auto number = [&](cache::LibsvmBlock which) {
      return 1 + std::ssize(heading().columns) + static_cast<Index>(which);
    };
    const Index size = start(batch + 1) - start(batch);
    const LibsvmOutline whole = outline_.libsvm.value_or(LibsvmOutline{});
    LibsvmRows own{.origin = blank_batch(batch, {}).origin,
                   .offsets = array<Index>(batch, number(cache::LibsvmBlock::offsets),
                                           cache::Kind::int64, size + 1),
                   .largest_index = whole.largest_index,
                   .has_index_zero = whole.has_index_zero};
    const Index entries = own.offsets.back();
    require_sound(own.offsets[0] == 0 && std::ranges::is_sorted(own.offsets), source_);
    own.origin.lines = array<Index>(batch, 0, cache::Kind::int64, size);
    own.values =
        array<double>(batch, number(cache::LibsvmBlock::values), cache::Kind::float64, entries);
    own.indices = array<std::int32_t>(batch, number(cache::LibsvmBlock::indices),
                                      cache::Kind::int32, entries);
    const auto is_in_range = [&](Index index) {
      return index >= (whole.has_index_zero ? 0 : 1) && index <= whole.largest_index;
    };
    require_sound(std::ranges::all_of(own.indices, is_in_range), source_);
    require_sound(std::ranges::all_of(own.values, [](double x) { return std::isfinite(x); }),
                  source_);
    for (Index row = 0; row < size; ++row) {
      const auto end = own.indices.begin() + own.offsets[row + 1];
      require_sound(std::adjacent_find(own.indices.begin() + own.offsets[row], end,
                                       std::greater_equal{}) == end,
                    source_);
    }
    return std::make_shared<const LibsvmRows>(std::move(own));
  }

 private:
  struct Block {
    cache::Kind kind;
    std::string_view bytes;
  };

  void read_batch_list(WordReader& index) {
    const std::size_t size = bytes_.view.size();
    const std::size_t directory_bytes =
        cache::entry_bytes *
        (1 + heading().columns.size() + (outline_.libsvm ? cache::libsvm_blocks : 0));
    for (Index left = index.count(); left > 0; --left) {
      const Index own = index.up_to(size / cache::word - rows());  // Each row has its line.
      outline_.starts.push_back(rows() + own);
      directories_.push_back(bytes_.view.substr(index.up_to(size), directory_bytes));
      require_sound(own > 0 && directories_.back().size() == directory_bytes, source_);
    }
    require_sound(rows() > 0, source_);
  }

  /// The end of the index: how the text was read, and from where.
  CacheSource read_reading(WordReader& index) {
    Table& table = outline_.heading;
    table.dialect.decimal_mark = index.decimal_mark();
    table.dialect.is_header_settled = index.up_to(1) == 1;
    for (Index left = index.count(); left > 0; --left)
      table.dialect.missing.push_back(index.text());
    for (TableColumn& column : table.columns) {
      const std::uint64_t declared = index.up_to(cache::nominal | cache::typed);
      column.is_nominal = (declared & cache::nominal) != 0;
      column.is_typed = (declared & cache::typed) != 0;
    }
    return {index.text(), index.word(), index.word(), index.word()};
  }

  [[nodiscard]] Block block(Index batch, Index number) const {
    WordReader entry(directories_[batch].substr(number * cache::entry_bytes), source_);
    const std::size_t offset = entry.up_to(bytes_.view.size());
    const std::string_view bytes =
        bytes_.view.substr(offset, entry.up_to(bytes_.view.size() - offset));
    const Index kind = entry.up_to(static_cast<std::uint64_t>(cache::Kind::int32));
    if (checksum(bytes, kind) != entry.word())
      refuse_cache(
          source_,
          fmt::format("damaged: the checksum of its block at byte {} does not match", offset));
    return {static_cast<cache::Kind>(kind), bytes};
  }

  template <class T>
  [[nodiscard]] std::vector<T> array(Index batch, Index number, cache::Kind kind,
                                     Index size) const {
    const Block found = block(batch, number);
    std::vector<T> values = read_little_endian<T>(found.bytes);
    require_sound(found.kind == kind && std::ssize(values) == size, source_);
    return values;
  }

  void read_cells(const Block& found, Index size, TableColumn& column) const {
    if (found.kind == cache::Kind::text && !outline_.libsvm) {
      auto& cells = std::get<TextCells>(column.cells);
      require_sound(cells.assign(found.bytes, size), source_);
      if (version_ == 1 && !is_ascii(found.bytes)) cells = decode_format_1(cells, source_);
      return;
    }
    const bool has_places = !outline_.libsvm;
    require_sound(found.kind == (has_places ? cache::Kind::decimals : cache::Kind::float64) &&
                      std::ssize(found.bytes) == size * (has_places ? 9 : 8),
                  source_);
    auto values = read_little_endian<double>(found.bytes.substr(0, 8 * size));
    require_sound(
        has_places || std::ranges::all_of(values, [](double y) { return std::isfinite(y); }),
        source_);
    column.cells = std::move(values);
    column.places = read_little_endian<std::uint8_t>(found.bytes.substr(8 * size));
  }

  HeldBytes bytes_;
  std::string source_;
  std::vector<std::string_view> directories_;
  std::uint64_t version_ = 0;
};

}  // namespace

Dataset::Contents read_cache(HeldBytes bytes, const std::string& source) {
  Dataset::Contents contents;
  contents.stored = std::make_shared<const CacheBatches>(std::move(bytes), source, contents);
  return contents;
}

std::optional<std::filesystem::path> find_cache_source(const std::filesystem::path& path) {
  std::error_code absent;
  if (!is_regular_file(path, absent)) return {};
  try {
    HeldBytes bytes = map_file(PosixFile(path));
    if (!bytes.view.starts_with(cache::magic)) return {};
    return read_cache(std::move(bytes), path.native()).source.find(path);
  } catch (const FileError&) {
    return {};  // Reading it will say what is wrong.
  }
}

void check_cache_options(const ReadOptions& options, const Dataset::Contents& cache) {
  const Outline& outline = cache.stored->outline();
  if (options.separator || options.decimal_mark || options.header || options.skip_lines ||
      !options.missing.empty() || !options.encoding.empty()) {
    outline.heading.origin.fail(
        "this is a cache, so its rows are already parsed; pass --separator, --decimal, --header, "
        "--skip-lines, --missing and --encoding to mercer cache");
  }
  if (options.format && (options.format == DataFormat::libsvm) != outline.libsvm.has_value()) {
    outline.heading.origin.fail(
        fmt::format("this is the cache of a {}, and cannot be read in another format",
                    outline.libsvm ? "LIBSVM file" : "table"));
  }
}

}  // namespace mercer::io
