#include "tables/feature_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/huge_pages.h"
#include "io/text.h"
#include "tables/column_values.h"
#include "tables/each_column.h"

namespace mercer::io {
namespace {

using Kind = ColumnEncoding::Kind;

Index count_features(const ColumnEncoding& encoding) {
  if (encoding.kind == Kind::category) return std::ssize(encoding.categories);
  return encoding.kind == Kind::number ? 1 : 0;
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

std::vector<double> FeatureEncoder::Slot::numbers(const Table& table, const TableColumn& column) {
  Numbers read = read_numbers(table, column);
  refuse_text(table, column, read);
  gaps += read.gaps;
  std::vector<double> values = std::move(read.values);
  for (Index row = 0; read.gaps > 0 && row < table.rows; ++row) {
    if (!std::isnan(values[row])) continue;
    if (!encoding->fill) {
      table.origin.fail(row, column.name,
                        "the value is missing, and this model has nothing to fill a gap with");
    }
    values[row] = encoding->fill.value_or(0);
  }
  const double centre = encoding->centre, scale = encoding->scale;
  if (centre == 0 && scale == 1) return values;
  for (double& value : values) value = (value - centre) / scale;
  if (are_finite(values)) return values;
  const auto first = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  table.origin.fail(first - values.begin(), column.name, "the number is too large to standardise");
}

std::vector<Index> FeatureEncoder::Slot::codes(const Table& table, const TableColumn& column) {
  auto [levels, result] = read_levels(column);
  if (!categories) categories.emplace(encoding->categories, value_key);
  std::vector<Index> positions;
  for (const Level& level : levels) {
    const std::optional<Index> position = find_level(*categories, level.text, column.decimal_mark);
    positions.push_back(position.value_or(-1));
    if (level.text.empty()) {
      gaps += level.count;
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

FeatureEncoder::FeatureEncoder(std::span<const ColumnEncoding> encodings) {
  for (const ColumnEncoding& encoding : encodings) {
    slots_.push_back({&encoding, width_});
    width_ += count_features(encoding);
  }
}

/// Calls set(row, slot, feature, value), from several threads, for each entry that is not zero.
template <class Setter>
void FeatureEncoder::for_each_entry(const Table& table, std::span<const TableColumn* const> columns,
                                    Setter set) {
  EncodedData unused;
  for_each_column(std::ssize(slots_), table.rows, unused, [&](Index k, EncodedData& /*log*/) {
    Slot& slot = slots_[k];
    const Index feature = slot.first_feature, rows = table.rows;
    slot.name = columns[k]->name;
    if (slot.encoding->kind == Kind::number) {
      const std::vector<double> values = slot.numbers(table, *columns[k]);
      for (Index row = 0; row < rows; ++row) {
        if (values[row] != 0) set(row, k, feature, values[row]);
      }
    } else {
      const std::vector<Index> codes = slot.codes(table, *columns[k]);
      for (Index row = 0; row < rows; ++row) {
        if (codes[row] >= 0) set(row, k, feature + codes[row], 1.0);
      }
    }
  });
}

Matrix FeatureEncoder::encode(const Table& table, std::span<const TableColumn* const> columns) {
  const Index width = width_, slots = std::ssize(slots_);
  rows_ += table.rows;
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

void FeatureEncoder::report(EncodedData& log) const {
  for (const Slot& slot : slots_) {
    log.gaps += slot.gaps;
    log.unseen_categories += slot.unseen;
    // A column at the limit had rare categories in training too, and its note has said so.
    if (slot.unseen > 0 && std::ssize(slot.encoding->categories) < max_categories) {
      log.warnings.push_back(fmt::format(
          "Column {} has {} with a category that training never saw, first {}. Such a cell sets "
          "none of the column's features.",
          quote(slot.name), count_of(slot.unseen, "cell"), slot.first_unseen));
    }
    if (rows_ > 1 && slot.gaps == rows_)
      log.warnings.push_back(fmt::format("Column {} has no value in any row.", quote(slot.name)));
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
