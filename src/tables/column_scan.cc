#include "tables/column_scan.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/scratch.h"

namespace mercer::io {
namespace {

/// Nothing, unless there are only 0, 1 and gaps.
std::optional<Index> count_ones(const std::vector<double>& values) {
  Index ones = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (value * (1 - value) != 0) return {};
    ones += static_cast<Index>(value);
  }
  return ones;
}

}  // namespace

void ColumnScan::add(const Table& batch, const TableColumn& column) {
  const Numbers own = parse_numbers(batch, column);
  if (own.first_infinite_row && !numbers_.first_infinite_row)
    numbers_.first_infinite_row = batch.origin.line(*own.first_infinite_row);
  if (own.texts > 0 && numbers_.texts == 0) {
    numbers_.first_text_row = batch.origin.line(own.first_text_row);
    numbers_.first_text = own.first_text;
    numbers_.starts_with_text = own.starts_with_text && numbers_.numbers + numbers_.gaps == 0;
  }
  numbers_.numbers += own.numbers;
  numbers_.truths += own.truths;
  numbers_.gaps += own.gaps;
  numbers_.texts += own.texts;
  if (numbers_.texts > 0 || own.numbers == 0) return;

  const std::optional<Index> ones = count_ones(own.values);
  ones_ = ones && ones_ ? std::optional(*ones + *ones_) : std::nullopt;
  const auto count = static_cast<double>(own.numbers);
  const double share = static_cast<double>(ones.value_or(0)) / count;
  moments_.add(ones ? Moments{share, std::sqrt(share * (1 - share))} : io::moments(own.values),
               count);
}

void ColumnScan::add_all() {
  for_each_batch([this](const Table& batch, const TableColumn& column) {
    add(batch, column);
    return true;
  });
}

const Numbers& ColumnScan::numbers() const {
  refuse_infinity(heading(), column(), numbers_);
  return numbers_;
}

bool ColumnScan::has_stray_text() const {
  constexpr Index most_grades = 10;
  if (numbers_.texts == 0 || numbers_.texts >= numbers_.numbers) return false;
  if (!counts(most_grades)) return true;
  Index occurrences = 0;
  return for_each_batch([&](const Table& /*batch*/, const TableColumn& column) {
    for (const Level& level : read_levels(column).levels)
      occurrences += level.text == numbers_.first_text ? level.count : 0;
    return occurrences < 2;
  });
}

LevelCounts ColumnScan::levels(bool by_value) const {
  return count_levels(batches_->count(), [&](Index b) {
    const Batch batch = batches_->read(b, std::array{position_});
    const TableColumn& column = *batch.columns[0];
    std::vector<Level> levels =
        (by_value ? to_levels(parse_numbers(*batch.table, column).values) : read_levels(column))
            .levels;
    for (Level& level : levels) level.first_row = batch.table->origin.line(level.first_row);
    return levels;
  });
}

std::optional<std::map<double, Index>> ColumnScan::counts(Index most) const {
  std::map<double, Index> result;
  const bool are_few = for_each_values([&](const std::vector<double>& values) {
    for (const double value : values) {
      if (!std::isnan(value)) ++result[value];
      if (std::ssize(result) > most) return false;
    }
    return true;
  });
  return are_few ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<double> ColumnScan::share_of_ones() const {
  if (!ones_) return {};
  return static_cast<double>(*ones_) / static_cast<double>(numbers_.numbers);
}

bool ColumnScan::is_exact() const {
  // None of n numbers is more than √n deviations from their mean, which mostly spares the pass.
  const auto [mean, deviation] = moments();
  return std::abs(mean) + deviation * std::sqrt(static_cast<double>(numbers_.numbers)) < 0x1p52 ||
         for_each_values(are_exact);
}

bool ColumnScan::holds_distinct_integers() const {
  double last = -INFINITY;
  bool rises = true;
  const bool are_whole = for_each_values([&](const std::vector<double>& values) {
    for (const double value : values) {
      if (value != std::floor(value) || value == last) return false;
      rises = rises && value > last;
      last = value;
    }
    return true;
  });
  if (!are_whole || rises) return are_whole;
  RowVector<double> all(RowAllocator<double>(batches_->count() > 1));
  all.reserve(numbers_.numbers);
  for_each_values([&](const std::vector<double>& values) {
    all.insert(all.end(), values.begin(), values.end());
    return true;
  });
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) == all.end();
}

bool ColumnScan::for_each_batch(
    const std::function<bool(const Table&, const TableColumn&)>& visit) const {
  for (Index b = 0; b < batches_->count(); ++b) {
    const Batch batch = batches_->read(b, std::array{position_});
    if (!visit(*batch.table, *batch.columns[0])) return false;
  }
  return true;
}

bool ColumnScan::for_each_values(
    const std::function<bool(const std::vector<double>&)>& visit) const {
  return for_each_batch([&](const Table& batch, const TableColumn& column) {
    return visit(parse_numbers(batch, column).values);
  });
}

}  // namespace mercer::io
