#include "io/cache_writer.h"

#include <algorithm>
#include <array>

#include "compute/parallel.h"
#include "io/batches.h"
#include "io/cache_format.h"
#include "io/checksum.h"
#include "io/decimal_cells.h"
#include "io/libsvm_reader.h"
#include "io/little_endian.h"

namespace mercer::io {
namespace {

struct CacheBlock {
  cache::Kind kind = cache::Kind::text;
  std::string bytes{};
};

template <class T>
CacheBlock block_of(cache::Kind kind, const std::vector<T>& values) {
  CacheBlock block{kind};
  append_little_endian<T>(block.bytes, values);
  return block;
}

/// Numbers with a point are parsed once, here, if the point is known to be a decimal one.
CacheBlock block_of(const TableColumn& column, bool has_decimal_point) {
  if (const auto* values = std::get_if<std::vector<double>>(&column.cells)) {
    CacheBlock block = block_of(cache::Kind::decimals, *values);
    block.bytes.append(values->size(), static_cast<char>(shortest_places));
    return block;
  }
  const auto& cells = std::get<TextCells>(column.cells);
  const auto parsed = has_decimal_point ? to_decimal_cells(cells) : std::nullopt;
  if (!parsed) return {cache::Kind::text, std::string(cells.bytes())};
  CacheBlock block = block_of(cache::Kind::decimals, parsed->values);
  append_little_endian<std::uint8_t>(block.bytes, parsed->places);
  return block;
}

void append_word(std::string& bytes, std::uint64_t value) {
  append_little_endian<std::uint64_t>(bytes, std::array{value});
}

void pad_to_word(std::string& bytes) {
  bytes.resize((bytes.size() + cache::word - 1) / cache::word * cache::word);
}

void append_text(std::string& bytes, std::string_view text) {
  append_word(bytes, text.size());
  pad_to_word(bytes.append(text));
}

class CacheWriter {
 public:
  explicit CacheWriter(const CacheOutput& output) : output_(output), pending_(cache::magic) {
    append_word(pending_, cache::version);
  }

  void add_batch(const Origin& origin, std::vector<CacheBlock> blocks) {
    blocks.insert(blocks.begin(), block_of(cache::Kind::int64, origin.lines));
    std::string directory;
    for (const auto& [kind, bytes] : blocks) {
      const auto code = static_cast<std::uint64_t>(kind);
      append_little_endian<std::uint64_t>(
          directory,
          std::array<std::uint64_t, 4>{size(), bytes.size(), code, checksum(bytes, code)});
      pad_to_word(pending_.append(bytes));
    }
    append_word(batches_, origin.lines.size());
    append_word(batches_, size());
    pending_ += directory;
    flush();
  }

  void finish(const Table& heading, const std::optional<LibsvmOutline>& libsvm,
              const std::vector<std::string>& notes) {
    std::string index;
    append_text(index, heading.origin.file);
    append_word(index, libsvm ? 1 : 0);
    if (libsvm) {
      append_word(index, libsvm->largest_index);
      append_word(index, libsvm->has_index_zero ? 1 : 0);
      append_word(index, libsvm->entries);
    } else {
      const std::optional<char> separator = heading.dialect.separator;
      append_word(index, separator ? static_cast<unsigned char>(*separator) : cache::no_separator);
      append_word(index, heading.has_header ? 1 : 0);
    }
    append_word(index, heading.columns.size());
    for (const TableColumn& column : heading.columns) {
      append_text(index, column.name);
      append_word(index, column.decimal_mark.value_or(0));
    }
    append_word(index, notes.size());
    for (const std::string& note : notes) append_text(index, note);
    append_word(index, batches_.size() / (2 * cache::word));
    index += batches_;
    append_word(index, heading.dialect.decimal_mark.value_or(0));
    append_word(index, heading.dialect.is_header_settled ? 1 : 0);
    append_word(index, heading.dialect.missing.size());
    for (const std::string& text : heading.dialect.missing) append_text(index, text);
    for (const TableColumn& column : heading.columns) {
      append_word(index,
                  (column.is_nominal ? cache::nominal : 0) | (column.is_typed ? cache::typed : 0));
    }
    const CacheSource source = output_.source ? output_.source() : CacheSource{};
    append_text(index, source.path);
    for (const std::uint64_t word : {source.size, source.modified, source.checksum.value_or(0)})
      append_word(index, word);

    const std::uint64_t offset = size();
    pending_ += index;
    append_word(pending_, offset);
    append_word(pending_, checksum(index, cache::version));
    pending_ += cache::magic;
    flush();
  }

 private:
  [[nodiscard]] std::uint64_t size() const { return written_ + pending_.size(); }

  void flush() {
    output_.write(pending_);
    written_ += pending_.size();
    pending_.clear();
  }

  const CacheOutput& output_;
  std::string pending_;
  std::uint64_t written_ = 0;
  std::string batches_;  ///< Their part of the index.
};

}  // namespace

void cache_table(const TableReading& read, const ReadOptions& options, const CacheOutput& output) {
  CacheWriter writer(output);
  const auto add = [&](const Table& batch) {
    std::vector<CacheBlock> blocks(batch.columns.size());
    parallel_for(std::ssize(blocks), grain_for(20 * batch.rows), [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        const TableColumn& column = batch.columns[j];
        const auto mark = options.decimal_mark ? options.decimal_mark : column.decimal_mark;
        blocks[j] = block_of(column, mark == '.');
      }
    });
    writer.add_batch(batch.origin, std::move(blocks));
  };
  std::vector<std::string> notes;
  const Table heading = read(notes, add);
  writer.finish(heading, {}, notes);
}

void cache_libsvm(LineReader& lines, bool is_guess, const CacheOutput& output) {
  CacheWriter writer(output);
  Table heading{.origin = {.file = lines.source()}};
  LibsvmOutline outline;
  read_libsvm_in_batches(lines, is_guess, [&](const LibsvmRows& rows) {
    std::vector<CacheBlock> blocks;
    if (!rows.labels.empty()) {
      heading.columns = {{.name = "label"}};
      blocks.push_back(block_of(cache::Kind::float64, rows.labels));
    }
    blocks.push_back(block_of(cache::Kind::float64, rows.values));
    blocks.push_back(block_of(cache::Kind::int32, rows.indices));
    blocks.push_back(block_of(cache::Kind::int64, rows.offsets));
    writer.add_batch(rows.origin, std::move(blocks));
    outline = {std::max(outline.largest_index, rows.largest_index),
               outline.has_index_zero || rows.has_index_zero,
               outline.entries + std::ssize(rows.values)};
  });
  writer.finish(heading, outline, {});
}

}  // namespace mercer::io
