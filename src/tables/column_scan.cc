#include "tables/column_scan.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/scratch.h"
#include "io/numbers.h"

namespace mercer::io {
namespace {

/// Nothing, unless there are only 0, 1 and missing values.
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
  const Numbers own = parse_numbers(batch, column, spelling_);
  if (own.first_fault && !numbers_.first_fault)
    numbers_.first_fault = {batch.origin.line(own.first_fault->row), own.first_fault->message};
  if (own.texts > 0 && numbers_.texts == 0) {
    numbers_.first_text_row = batch.origin.line(own.first_text_row);
    numbers_.first_text = own.first_text;
    numbers_.starts_with_text = own.starts_with_text && numbers_.numbers + numbers_.missing == 0;
  }
  numbers_.numbers += own.numbers;
  numbers_.truths += own.truths;
  numbers_.missing += own.missing;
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

ColumnScan ColumnScan::respelt(Spelling spelling) const {
  ColumnScan scan(*batches_, position_, std::move(spelling));
  scan.add_all();
  return scan;
}

LevelCounts ColumnScan::levels() const {
  return count_levels(batches_->count(), [this](Index b) {
    const Batch batch = batches_->read(b, std::array{position_});
    std::vector<Level> levels = read_levels(*batch.columns[0], spelling_).levels;
    for (Level& level : levels) level.first_row = batch.table->origin.line(level.first_row);
    return levels;
  });
}

void ColumnScan::for_each_level(const std::function<bool(const Level&)>& visit) const {
  for_each_batch([&](const Table& batch, const TableColumn& column) {
    return read_levels_in_runs(column, spelling_, [&](Levels run) {
      for (Level& level : run.levels) level.first_row = batch.origin.line(level.first_row);
      return std::ranges::all_of(run.levels, visit);
    });
  });
}

std::optional<std::string> ColumnScan::find_cell(
    const std::function<bool(std::string_view)>& holds) const {
  std::optional<std::string> found;
  for_each_batch([&](const Table& /*batch*/, const TableColumn& column) {
    TextCells made;
    text_cells(column, made).visit_while([&](Index /*row*/, std::string_view cell) {
      if (holds(cell)) found = cell;
      return !found;
    });
    return !found;
  });
  return found;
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

bool ColumnScan::is_whole() const {
  return for_each_values([](const std::vector<double>& values) {
    return std::ranges::none_of(values, [](double value) { return value > std::floor(value); });
  });
}

std::optional<std::pair<double, double>> ColumnScan::range_of_distinct_integers() const {
  double least = INFINITY, last = -INFINITY;
  bool rises = true;
  const bool are_whole = for_each_values([&](const std::vector<double>& values) {
    for (const double value : values) {
      if (value != std::floor(value) || value == last) return false;
      rises = rises && value > last;
      least = std::min(least, value);
      last = value;
    }
    return true;
  });
  if (!are_whole) return {};
  if (rises) return std::pair(least, last);
  RowVector<double> all(RowAllocator<double>(batches_->count() > 1));
  all.reserve(numbers_.numbers);
  for_each_values([&](const std::vector<double>& values) {
    all.insert(all.end(), values.begin(), values.end());
    return true;
  });
  std::ranges::sort(all);
  if (std::ranges::adjacent_find(all) != all.end()) return {};
  return std::pair(least, all.back());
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
    return visit(parse_numbers(batch, column, spelling_).values);
  });
}

}  // namespace mercer::io
