#include "auto/folds.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "auto/columns.h"
#include "compute/buffer.h"
#include "compute/random.h"
#include "io/text.h"

namespace mercer::automatic {
namespace {

/// With this many, a 90% interval's coverage is known to a point. More are held out if one trial
/// can spare them, up to the second figure.
constexpr Index enough_rows = 1000;
constexpr Index ample_rows = 5000;
constexpr Index most_folds = 5;

Index feature_of_time(const Schema& schema, const std::string& name) {
  const auto found = std::ranges::find(schema.columns, name, &ColumnEncoding::name);
  if (found == schema.columns.end())
    throw std::invalid_argument(fmt::format("there is no column {} for the time", io::quote(name)));
  if (found->kind != ColumnEncoding::Kind::number && !found->holds_times()) {
    throw std::invalid_argument(fmt::format(
        "column {} cannot give the time: it was left out, or has neither numbers nor dates",
        io::quote(name)));
  }
  return runs_of(schema, 0)[found - schema.columns.begin()].first;
}

/// The latest rows, and any that are tied with them, unless that would be most of the rows.
std::vector<Index> latest_rows(const Rows& rows, std::vector<Index> order, Index feature,
                               Index count) {
  const auto time_of = [&](Index row) { return value_at(rows.x(), row, feature); };
  std::vector<Index> rising = order;
  std::ranges::nth_element(rising, rising.end() - count, {}, time_of);
  const double first = time_of(rising.end()[-count]);
  const auto tied_or_later =
      std::ranges::count_if(order, [&](Index row) { return time_of(row) >= first; });
  const bool takes_ties = 2 * tied_or_later <= std::ssize(order);
  std::erase_if(
      order, [&](Index row) { return takes_ties ? time_of(row) < first : time_of(row) <= first; });
  return order;
}

/// Each group in turn goes to the fold that has the fewest rows so far.
std::vector<Index> deal_groups(Indices order, Indices groups, Index folds, std::uint64_t seed) {
  std::map<Index, Index> sizes;
  for (const Index row : order) ++sizes[groups[row]];
  std::vector<std::pair<Index, Index>> shuffled(sizes.begin(), sizes.end());
  Random(seed).shuffle(shuffled);
  std::vector<Index> filled(folds);
  std::map<Index, Index> fold_of;
  for (const auto& [group, size] : shuffled) {
    const auto least = std::ranges::min_element(filled);
    fold_of[group] = least - filled.begin();
    *least += size;
  }
  std::vector<Index> dealt;
  for (const Index row : order) dealt.push_back(fold_of[groups[row]]);
  return dealt;
}

/// Each class goes round the folds. A class's only row is in none.
std::vector<Index> deal_classes(const Rows& rows, Indices order, Index folds) {
  std::vector<Index> next = all_indices(rows.class_count());
  std::vector<Index> dealt;
  for (const Index row : order) {
    const Index own = rows.find_class(row);
    dealt.push_back(rows.rows_of(own) < 2 ? -1 : next[own]++ % folds);
  }
  return dealt;
}

bool leaves_enough(const Rows& rows, Indices held) {
  std::vector<double> left(rows.class_count());
  for (Index own = 0; own < rows.class_count(); ++own) left[own] = rows.rows_of(own);
  for (const Index row : held) --left[rows.find_class(row)];
  return !held.empty() && rows.total_weighted() - std::ssize(held) >= 2 &&
         std::ranges::count_if(left, [](double count) { return count > 0; }) >=
             (rows.classifies() ? 2 : 1);
}

}  // namespace

std::vector<std::vector<Index>> choose_folds(const Rows& rows, const Schema& schema,
                                             const AutoOptions& options) {
  if (!options.groups.empty() && !options.time_column.empty())
    throw std::invalid_argument("give groups or a time column, not both");
  if (!options.groups.empty() && std::ssize(options.groups) != rows.rows()) {
    throw std::invalid_argument(
        fmt::format("there are {} rows, but groups for {}", rows.rows(), options.groups.size()));
  }
  std::vector<Index> order = all_indices(rows.rows());
  std::erase_if(order, [&](Index row) { return !(rows.find_weight(row) > 0); });
  Random(options.seed).shuffle(order);
  const Index all = std::ssize(order);
  const Index parts = std::max(all / ample_rows,
                               all < (most_folds + 1) * enough_rows ? most_folds : most_folds + 1);

  std::vector<std::vector<Index>> folds(parts);
  if (!options.time_column.empty()) {
    folds = {latest_rows(rows, order, feature_of_time(schema, options.time_column),
                         ceil_div(all, parts))};
  } else {
    const std::vector<Index> dealt = options.groups.empty()
                                         ? deal_classes(rows, order, parts)
                                         : deal_groups(order, options.groups, parts, options.seed);
    for (Index k = 0; k < all; ++k) {
      if (dealt[k] >= 0) folds[dealt[k]].push_back(order[k]);
    }
  }
  std::vector<std::vector<Index>> chosen;
  for (Index held = 0; std::vector<Index> & fold : folds) {
    if (held >= enough_rows || !leaves_enough(rows, fold)) continue;
    held += std::ssize(fold);
    chosen.push_back(std::move(fold));
  }
  return chosen;
}

}  // namespace mercer::automatic
