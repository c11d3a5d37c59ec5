#include "io/npy_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>

#include "compute/parallel.h"
#include "io/batches.h"
#include "io/npy_header.h"
#include "io/numbers.h"
#include "io/spool.h"
#include "io/text.h"

namespace mercer::io {
namespace {

/// IEEE binary16: a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction.
double from_float16(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10) & 0x1F);
  const auto fraction = static_cast<double>(bits & 0x3FF);
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1F) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) == 0 ? magnitude : -magnitude;
}

/// The values of an array, whatever their type, byte order and layout.
class NpyValues {
 public:
  NpyValues(const NpyHeader& header, std::string_view bytes) : header_(header), bytes_(bytes) {}

  /// Writes that column's rows from `first` on.
  void copy(Index first, Index column, std::span<double> out) const {
    const bool is_native = header_.big_endian == (std::endian::native == std::endian::big);
    if (is_native && header_.kind == 'f' && header_.value_bytes > 2) {
      return header_.value_bytes == 4 ? copy_as<float>(first, column, out)
                                      : copy_as<double>(first, column, out);
    }
    for (double& value : out) value = number(first++, column);
  }

  [[nodiscard]] double number(Index row, Index column) const {
    const std::uint64_t value = bits(row, column);
    if (header_.kind == 'b') return value == 0 ? 0 : 1;
    if (header_.kind == 'u') return static_cast<double>(value);
    if (header_.kind == 'i') return static_cast<double>(with_sign(value));
    if (header_.value_bytes == 2) return from_float16(value);
    if (header_.value_bytes == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(value));
    return std::bit_cast<double>(value);
  }

  /// Of an integer.
  [[nodiscard]] std::string digits(Index row, Index column) const {
    const std::uint64_t value = bits(row, column);
    return header_.kind == 'u' ? std::to_string(value) : std::to_string(with_sign(value));
  }

 private:
  [[nodiscard]] Index place_of(Index row, Index column) const {
    return header_.by_columns ? column * header_.rows + row : row * header_.columns + column;
  }

  template <Real T>
  void copy_as(Index first, Index column, std::span<double> out) const {
    const char* start = bytes_.data() + place_of(first, column) * sizeof(T);
    const std::size_t step = (header_.by_columns ? 1 : header_.columns) * sizeof(T);
    for (std::size_t k = 0; k < out.size(); ++k) {
      T value = 0;
      std::memcpy(&value, start + k * step, sizeof(T));
      out[k] = value;
    }
  }

  [[nodiscard]] std::uint64_t bits(Index row, Index column) const {
    const Index size = header_.value_bytes, place = place_of(row, column);
    std::uint64_t value = 0;
    for (Index i = 0; i < size; ++i) {
      const char byte = bytes_[place * size + (header_.big_endian ? i : size - 1 - i)];
      value = (value << 8) | static_cast<unsigned char>(byte);
    }
    return value;
  }

  [[nodiscard]] std::int64_t with_sign(std::uint64_t value) const {
    const Index spare_bits = 64 - 8 * header_.value_bytes;
    return static_cast<std::int64_t>(value << spare_bits) >> spare_bits;
  }

  NpyHeader header_;
  std::string_view bytes_;
};

void check_npy_size(const NpyHeader& header, Index bytes, const Origin& origin) {
  const Index row_bytes = header.columns * header.value_bytes;
  if (header.rows > bytes / row_bytes) {
    const Index rows = std::min(header.rows, std::numeric_limits<Index>::max() / row_bytes);
    origin.fail(fmt::format("the NumPy array is cut short: its values take {}, and there are {}",
                            count_of(rows * row_bytes, "byte"), with_commas(bytes)));
  }
  if (bytes > header.rows * row_bytes)
    origin.fail("more data follows the NumPy array; save one array in each file");
}

/// Integers that float64 would round are kept as a text file has them, so that none are merged.
TextCells spell_out(const NpyValues& values, Index first, Index rows, Index column) {
  TextCells cells;
  for (Index row = 0; row < rows; ++row) cells.push_back(values.digits(first + row, column));
  return cells;
}

class NpyBatches final : public Batches {
 public:
  NpyBatches(HeldBytes bytes, const NpyHeader& header, Origin origin,
             std::vector<std::string> missing, Index batch_rows)
      : bytes_(std::move(bytes)),
        header_(header),
        values_(header, bytes_.view.substr(header.size)) {
    outline_.heading = {.origin = std::move(origin),
                        .has_header = false,
                        .dialect = {.missing = std::move(missing)}};
    for (Index j = 0; j < header.columns; ++j)
      outline_.heading.columns.push_back({.name = default_name(j)});
    outline_.is_float32 = header.kind == 'f' && header.value_bytes <= 4;
    while (rows() < header.rows)
      outline_.starts.push_back(std::min(rows() + batch_rows, header.rows));
  }

  [[nodiscard]] Batch read(Index batch, Indices positions) const override {
    return Batch::of(table(batch, positions));
  }

  [[nodiscard]] Table table(Index batch, Indices positions) const {
    const Index first = start(batch);
    Table result = blank_batch(batch, positions);
    result.is_float32 = outline_.is_float32;
    result.dialect = heading().dialect;
    result.origin.lines.resize(result.rows);
    std::iota(result.origin.lines.begin(), result.origin.lines.end(), first + 1);
    std::vector<std::vector<double>> columns = to_columns(first, result.rows, positions);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (header_.kind == 'f' || are_exact(columns[k])) {
        result.columns[k].cells = std::move(columns[k]);
      } else {
        result.columns[k].cells = spell_out(values_, first, result.rows, positions[k]);
      }
    }
    return result;
  }

 private:
  /// Takes a few rows at a time, which stay in the cache while each column passes over them.
  [[nodiscard]] std::vector<std::vector<double>> to_columns(Index first, Index size,
                                                            Indices positions) const {
    constexpr Index band = 128;
    std::vector<std::vector<double>> columns(positions.size());
    for (std::vector<double>& column : columns) column.resize(size);
    const Index grain = band * grain_for(band * std::ssize(positions));
    parallel_for(size, grain, [&](Index begin, Index end) {
      for (Index row = begin; row < end; row += band) {
        for (std::size_t k = 0; k < columns.size(); ++k) {
          values_.copy(first + row, positions[k],
                       std::span(columns[k]).subspan(row, std::min(band, end - row)));
        }
      }
    });
    return columns;
  }

  HeldBytes bytes_;
  NpyHeader header_;
  NpyValues values_;
};

}  // namespace

HeldBytes gather_npy(const Chunks& bytes, const std::string& source, Index max_bytes,
                     Index most_in_memory) {
  const Origin origin{.file = source};
  std::string_view piece = bytes();
  const NpyHeader header = read_npy_header(piece, origin);
  const Index row_bytes = header.columns * header.value_bytes;
  if (header.rows > max_bytes / row_bytes) refuse_size(origin, max_bytes);
  // The spool grows with the bytes that arrive, whatever the header promised.
  Spool spool(most_in_memory);
  for (Index held = -static_cast<Index>(header.size); !piece.empty(); piece = bytes()) {
    spool.append(piece);
    held += std::ssize(piece);
    if (held > header.rows * row_bytes) break;
  }
  return std::move(spool).finish();
}

Dataset::Contents read_npy(HeldBytes bytes, const std::string& source, const ReadOptions& options,
                           bool in_batches) {
  const Origin origin{.file = source, .unit = "row"};
  if (options.format == DataFormat::libsvm || options.separator || options.decimal_mark ||
      options.header.value_or(false) || options.skip_lines.value_or(0) > 0) {
    origin.fail(
        "this is a NumPy array, but --format libsvm, --separator, --decimal, --header and "
        "--skip-lines are for text");
  }
  const NpyHeader header = read_npy_header(bytes.view, origin);
  check_npy_size(header, std::ssize(bytes.view.substr(header.size)), origin);
  constexpr Index batch_cells = Index{1} << 16, least_rows = 16;
  const Index batch_rows = std::clamp(batch_cells / header.columns, least_rows, most_batch_rows);
  const auto batches = std::make_shared<const NpyBatches>(
      std::move(bytes), header, origin, options.missing, in_batches ? batch_rows : header.rows);
  Dataset::Contents contents;
  if (in_batches) {
    contents.stored = batches;
  } else {
    contents.rows = batches->table(0, all_indices(header.columns));
  }
  contents.notes.push_back(fmt::format("Read {} of {} from a NumPy array.",
                                       count_of(header.rows, "row"),
                                       count_of(header.columns, "column")));
  return contents;
}

}  // namespace mercer::io
