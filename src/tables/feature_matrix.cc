#include "tables/feature_matrix.h"

#include <fmt/core.h>
#include <mercer/sequences.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/huge_pages.h"
#include "data/matrix_rows.h"
#include "io/text.h"
#include "tables/column_values.h"
#include "tables/date_values.h"
#include "tables/each_column.h"
#include "tables/sequence_rows.h"

namespace mercer::io {
namespace {

using Kind = ColumnEncoding::Kind;

Index count_entries(const ColumnEncoding& encoding) {
  constexpr Index usual_letters = 512;
  if (encoding.kind == Kind::sequence) return usual_letters;
  return encoding.kind == Kind::ignored ? 0 : 1 + 2 * std::ssize(encoding.cycles);
}

Index count_features(const ColumnEncoding& encoding) {
  if (encoding.kind == Kind::sequence) return sequence_columns;
  return encoding.kind == Kind::category ? std::ssize(encoding.categories)
                                         : count_entries(encoding);
}

/// CSR from `slots` entries for each row, some of which are zeros.
Matrix pack(std::vector<double> values, std::vector<Index> indices, Index slots, Index width) {
  std::vector<Index> offsets{0};
  Index kept = 0;
  for (Index entry = 0; entry < std::ssize(values); ++entry) {
    if (values[entry] != 0) {
      values[kept] = values[entry];
      indices[kept++] = indices[entry];
    }
    if ((entry + 1) % slots == 0) offsets.push_back(kept);
  }
  values.resize(kept);
  indices.resize(kept);
  return {std::move(values), std::move(indices), std::move(offsets), width};
}

template <SparseIndex I>
Matrix shift_indices(const LibsvmRows& rows, int first_index, Index width) {
  std::vector<double> values = rows.values;
  std::vector<I> indices(rows.indices.begin(), rows.indices.end());
  for (I& index : indices) index -= first_index;
  for (Index row = 0; row < rows.rows(); ++row) {
    const Index begin = rows.offsets[row], end = rows.offsets[row + 1];
    if (begin == end || indices[begin] >= 0) continue;
    indices[begin] = static_cast<I>(width - 1);
    std::rotate(indices.begin() + begin, indices.begin() + begin + 1, indices.begin() + end);
    std::rotate(values.begin() + begin, values.begin() + begin + 1, values.begin() + end);
  }
  return {std::move(values), std::move(indices),
          std::vector<I>(rows.offsets.begin(), rows.offsets.end()), width};
}

}  // namespace

Index count_features(std::span<const ColumnEncoding> encodings) {
  Index count = 0;
  for (const ColumnEncoding& encoding : encodings) count += count_features(encoding);
  return count;
}

Index count_entries(std::span<const ColumnEncoding> encodings) {
  Index count = 0;
  for (const ColumnEncoding& encoding : encodings) count += count_entries(encoding);
  return count;
}

std::vector<double> FeatureEncoder::Slot::quantities(const Table& table,
                                                     const TableColumn& column) {
  Numbers read = encoding->kind == Kind::number
                     ? read_numbers(table, column, *spelling)
                     : read_times(table, column, encoding->kind, *spelling);
  missing += read.missing;
  return std::move(read.values);
}

void FeatureEncoder::Slot::fill_and_standardise(const Table& table,
                                                std::vector<double>& values) const {
  for (Index row = 0; missing > 0 && row < table.rows; ++row) {
    if (!std::isnan(values[row])) continue;
    if (!encoding->fill)
      table.origin.fail(row, name,
                        "the value is missing, and this model has nothing to fill it with");
    values[row] = encoding->fill.value_or(0);
  }
  const double centre = encoding->centre, scale = encoding->scale;
  if (centre == 0 && scale == 1) return;
  for (double& value : values) value = (value - centre) / scale;
  if (are_finite(values)) return;
  const auto first = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  table.origin.fail(first - values.begin(), name, "the number is too large to standardise");
}

std::vector<Index> FeatureEncoder::Slot::codes(const Table& table, const TableColumn& column) {
  auto [levels, result] = read_levels(column, *spelling);
  if (!categories) categories = Lookup::of_levels(encoding->categories);
  std::vector<Index> positions;
  for (const Level& level : levels) {
    const std::optional<Index> position =
        level.text.empty() && encoding->fill
            ? static_cast<Index>(*encoding->fill)
            : categories->find_cell(level.text, spelling->decimal_mark);
    positions.push_back(position.value_or(-1));
    if (level.text.empty()) {
      missing += level.count;
      has_unseen_missing = !position;
    } else if (!position) {
      if (unseen == 0)
        first_unseen =
            fmt::format("{} ({})", quote(level.text), table.origin.place(level.first_row));
      unseen += level.count;
    }
  }
  for (Index& code : result) code = positions[code];
  return std::move(result);
}

FeatureEncoder::FeatureEncoder(std::span<const ColumnEncoding> encodings,
                               std::span<const Spelling> spellings) {
  for (std::size_t k = 0; k < encodings.size(); ++k) {
    slots_.push_back({&encodings[k], &spellings[k], width_, entries_});
    width_ += count_features(encodings[k]);
    entries_ += count_entries(encodings[k]);
  }
}

/// Calls set(row, entry, feature, value), from several threads, for each entry that is not zero.
template <class Setter>
void FeatureEncoder::for_each_entry(const Table& table, std::span<const TableColumn* const> columns,
                                    Setter set) {
  EncodedData unused;
  for_each_column(std::ssize(slots_), table.rows, unused, [&](Index k, EncodedData& /*log*/) {
    Slot& slot = slots_[k];
    const Index feature = slot.first_feature, entry = slot.first_entry, rows = table.rows;
    slot.name = columns[k]->name;
    if (slot.encoding->kind == Kind::category) {
      const std::vector<Index> codes = slot.codes(table, *columns[k]);
      for (Index row = 0; row < rows; ++row) {
        if (codes[row] >= 0) set(row, entry, feature + codes[row], 1.0);
      }
      return;
    }
    std::vector<double> values = slot.quantities(table, *columns[k]);
    for (Index next = 1; const Cycle cycle : slot.encoding->cycles) {
      for (Index row = 0; row < rows; ++row) {
        if (std::isnan(values[row])) continue;
        const double angle = phase(values[row], days_in(cycle));
        set(row, entry + next, feature + next, std::sin(angle));
        set(row, entry + next + 1, feature + next + 1, std::cos(angle));
      }
      next += 2;
    }
    slot.fill_and_standardise(table, values);
    for (Index row = 0; row < rows; ++row) {
      if (values[row] != 0) set(row, entry, feature, values[row]);
    }
  });
}

Matrix FeatureEncoder::encode(const Table& table, std::span<const TableColumn* const> columns) {
  const Index width = width_, slots = entries_;
  rows_ += table.rows;
  if (slots_.size() == 1 && slots_[0].encoding->kind == Kind::sequence)
    return encode_sequences(table, *columns[0]);
  if (is_dense(width, slots)) {
    std::vector<double> values = zeros_on_huge_pages(table.rows * width);
    for_each_entry(table, columns, [&](Index row, Index, Index feature, double value) {
      values[row * width + feature] = value;
    });
    return {std::move(values), table.rows, width};
  }
  std::vector<double> values(table.rows * slots);
  std::vector<Index> indices(values.size());
  for_each_entry(table, columns, [&](Index row, Index slot, Index feature, double value) {
    values[row * slots + slot] = value;
    indices[row * slots + slot] = feature;
  });
  return pack(std::move(values), std::move(indices), slots, width);
}

void FeatureEncoder::report(bool are_new_rows, EncodedData& log) const {
  for (const Slot& slot : slots_) {
    log.gaps += slot.missing;
    log.unseen_categories += slot.unseen;
    if (slot.unseen > 0 && are_new_rows) {
      const bool is_full = std::ssize(slot.encoding->categories) == max_categories;
      log.warnings.push_back(
          fmt::format("Column {} has {} with a category that training never saw{}, first {}. In "
                      "those rows, all of the column's one-hot features are 0.",
                      quote(slot.name), count_of(slot.unseen, "cell"),
                      is_full ? " or saw too seldom" : "", slot.first_unseen));
    }
    if (rows_ > 1 && slot.missing == rows_) {
      log.warnings.push_back(fmt::format("Column {} has no value in any row.", quote(slot.name)));
    } else if (slot.has_unseen_missing && are_new_rows) {
      log.warnings.push_back(
          fmt::format("Column {} has {}, but had none in training. In those rows, all of the "
                      "column's one-hot features are 0.",
                      quote(slot.name), count_of(slot.missing, "missing value")));
    }
  }
}

Index libsvm_width(Index largest_index, bool has_index_zero, int first_index, Index width) {
  return std::max(width, largest_index + 1 - first_index) +
         (has_index_zero && first_index > 0 ? 1 : 0);
}

Matrix encode_features(const LibsvmRows& rows, int first_index, Index width) {
  width = libsvm_width(rows.largest_index, rows.has_index_zero, first_index, width);
  return std::max(width, std::ssize(rows.values)) <= std::numeric_limits<std::int32_t>::max()
             ? shift_indices<std::int32_t>(rows, first_index, width)
             : shift_indices<std::int64_t>(rows, first_index, width);
}

}  // namespace mercer::io
