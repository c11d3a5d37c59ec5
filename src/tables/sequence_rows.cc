#include "tables/sequence_rows.h"

#include <fmt/core.h>
#include <mercer/sequences.h>
#include <utf8proc.h>

#include <stdexcept>

#include "compute/buffer.h"
#include "io/numbers.h"
#include "tables/column_values.h"

namespace mercer {
namespace {

/// Rows whose values stand in the first columns, one after another.
template <Real T>
class SequenceRows {
 public:
  /// Throws std::invalid_argument.
  void add(double value) {
    if (place_ == sequence_columns)
      throw std::invalid_argument(fmt::format("row {} (from 0) is too long: the limit is {}",
                                              offsets_.size() - 1, sequence_columns));
    if (value != 0) {
      values_.push_back(static_cast<T>(value));
      indices_.push_back(place_);
    }
    ++place_;
  }
  void add_text(std::string_view text) {
    for (utf8proc_int32_t letter = 0; !text.empty();) {
      const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &letter);
      if (size < 0)
        throw std::invalid_argument(
            fmt::format("row {} (from 0) is not UTF-8", offsets_.size() - 1));
      add(letter);
      text.remove_prefix(size);
    }
    end_row();
  }
  void end_row() {
    if (values_.size() >> 31 != 0)
      throw std::invalid_argument("the sequences have over 2³¹ letters or numbers in all");
    offsets_.push_back(static_cast<std::int32_t>(values_.size()));
    place_ = 0;
  }
  [[nodiscard]] Matrix finish() && {
    return {std::move(values_), std::move(indices_), std::move(offsets_), sequence_columns};
  }

 private:
  std::vector<T> values_;
  std::vector<std::int32_t> indices_;
  std::vector<std::int32_t> offsets_{0};
  std::int32_t place_ = 0;
};

}  // namespace

Matrix text_rows(std::span<const std::string> texts) {
  SequenceRows<float> rows;
  for (const std::string& text : texts) rows.add_text(text);
  return std::move(rows).finish();
}

Matrix series_rows(std::span<const std::vector<double>> series, Index dimensions) {
  SequenceRows<double> rows;
  for (Index row = 0; row < std::ssize(series); ++row) {
    const Index count = std::ssize(series[row]);
    if (count == 0 || dimensions < 1 || count % dimensions != 0) {
      throw std::invalid_argument(fmt::format(
          "series {} (from 0) {}", row,
          count == 0 ? "is empty" : "has a length that is not a multiple of its dimensions"));
    }
    rows.add(to_double(count / dimensions));
    rows.add(to_double(dimensions));
    for (const double value : series[row]) rows.add(value);
    rows.end_row();
  }
  return std::move(rows).finish();
}

Index io::choose_sequence_column(const Batches& batches, Indices positions) {
  const Batch first = batches.read(0, positions);
  Index chosen = -1;
  std::size_t most = 0;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    std::size_t letters = 0;
    if (const auto* cells = std::get_if<TextCells>(&first.columns[k]->cells))
      cells->for_each([&](Index /*row*/, std::string_view cell) {
        letters += is_number(cell) ? 0 : cell.size();
      });
    if (letters > most) chosen = positions[k];
    most = std::max(most, letters);
  }
  if (chosen < 0)
    batches.heading().origin.fail(
        "the kernel needs a column of sequences, but no feature holds text");
  return chosen;
}

Matrix io::encode_sequences(const Table& table, const TableColumn& column) {
  SequenceRows<float> rows;
  TextCells made;
  text_cells(column, made).for_each([&](Index row, std::string_view cell) {
    try {
      rows.add_text(cell);
    } catch (const std::invalid_argument&) {
      table.origin.fail(row, column.name,
                        fmt::format("a sequence is text of at most {} letters", sequence_columns));
    }
  });
  return std::move(rows).finish();
}

}  // namespace mercer
