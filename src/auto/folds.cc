#include "auto/folds.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "auto/columns.h"
#include "compute/buffer.h"
#include "compute/random.h"
#include "io/text.h"

namespace mercer {
namespace automatic {
namespace {

/// With this many, a 90% interval's coverage is known to a point. More are held out if one trial
/// can spare them, up to the second figure.
constexpr Index enough_rows = 1000;
constexpr Index enough_under_a_limit = 200;
constexpr Index ample_rows = 5000;
constexpr Index most_folds = 5;

void check_hold_out(const HoldOut& hold_out, Index rows) {
  const auto& [groups, time_column] = hold_out;
  if (!groups.empty() && !time_column.empty())
    throw std::invalid_argument("give groups or a time column, not both");
  if (groups.empty()) return;
  if (std::ssize(groups) != rows) {
    throw std::invalid_argument(
        fmt::format("there are {} rows, but groups for {}", rows, groups.size()));
  }
  if (std::ranges::count(groups, groups.front()) == rows)
    throw std::invalid_argument("all the rows are of one group, so none can be held out");
}

Index feature_of_time(const Schema& schema, const std::string& name) {
  const auto found = std::ranges::find(schema.columns, name, &ColumnEncoding::name);
  if (found == schema.columns.end())
    throw std::invalid_argument(fmt::format("there is no column {} for the time", io::quote(name)));
  if (found->kind != ColumnEncoding::Kind::number && !found->holds_times()) {
    throw std::invalid_argument(
        fmt::format("column {} cannot give the time: it has neither numbers nor dates, or it was "
                    "left out for being constant or a row number (pass --numeric to keep it)",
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

/// Each class goes round the folds.
std::vector<Index> deal_classes(const Rows& rows, Indices order, Index folds) {
  std::vector<Index> next = all_indices(rows.class_count());
  std::vector<Index> dealt;
  for (const Index row : order) dealt.push_back(next[rows.find_class(row)]++ % folds);
  return dealt;
}

/// A trial cannot know a class that it holds out whole, so such rows go to no fold.
void keep_lone_classes(const Rows& rows, Indices order, std::vector<Index>& dealt) {
  std::vector<std::set<Index>> folds_of(rows.class_count());
  for (std::size_t k = 0; k < order.size(); ++k)
    folds_of[rows.find_class(order[k])].insert(dealt[k]);
  for (std::size_t k = 0; k < order.size(); ++k) {
    if (folds_of[rows.find_class(order[k])].size() < 2) dealt[k] = -1;
  }
}

/// The period of each row, from 0 to `last`. Rows of the same time are in the same one.
std::vector<Index> deal_periods(const MatrixView& x, Index feature, Index last) {
  std::vector<double> rising(x.rows());
  for (Index row = 0; row < x.rows(); ++row) rising[row] = value_at(x, row, feature);
  const std::vector<double> times = rising;
  std::ranges::sort(rising);
  std::vector<Index> dealt(x.rows());
  for (Index row = 0; row < x.rows(); ++row) {
    const auto tied = std::ranges::equal_range(rising, times[row]);
    dealt[row] = (tied.begin() - rising.begin() + std::ssize(tied) / 2) * (last + 1) / x.rows();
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
                                             const AutoOptions& options, bool is_limited) {
  const auto& [groups, time_column] = options.hold_out;
  check_hold_out(options.hold_out, rows.rows());
  std::vector<Index> order = all_indices(rows.rows());
  std::erase_if(order, [&](Index row) { return !(rows.find_weight(row) > 0); });
  Random(options.seed).shuffle(order);
  const Index all = std::ssize(order);
  const Index parts = std::max(all / ample_rows,
                               all < (most_folds + 1) * enough_rows ? most_folds : most_folds + 1);

  std::vector<std::vector<Index>> folds(parts);
  if (!time_column.empty()) {
    folds = {latest_rows(rows, order, feature_of_time(schema, time_column), ceil_div(all, parts))};
  } else {
    std::vector<Index> dealt = groups.empty() ? deal_classes(rows, order, parts)
                                              : deal_groups(order, groups, parts, options.seed);
    keep_lone_classes(rows, order, dealt);
    for (Index k = 0; k < all; ++k) {
      if (dealt[k] >= 0) folds[dealt[k]].push_back(order[k]);
    }
  }
  std::vector<std::vector<Index>> chosen;
  for (Index held = 0; std::vector<Index> & fold : folds) {
    if (held >= (is_limited ? enough_under_a_limit : enough_rows) || !leaves_enough(rows, fold))
      continue;
    held += std::ssize(fold);
    chosen.push_back(std::move(fold));
  }
  return chosen;
}

}  // namespace automatic

std::vector<Fold> folds_for(const EncodedDataset& training, const HoldOut& hold_out, Index count,
                            std::uint64_t seed) {
  using namespace automatic;
  const auto& [groups, time_column] = hold_out;
  const MatrixView& x = training.data.x;
  check_hold_out(hold_out, x.rows());
  if (groups.empty() && time_column.empty()) return {};
  if (count < 2 || count > x.rows()) {
    throw std::invalid_argument(
        fmt::format("the number of folds must be from 2 to the {} rows, not {}", x.rows(), count));
  }
  const bool is_by_time = groups.empty();
  const std::vector<Index> dealt =
      is_by_time ? deal_periods(x, feature_of_time(training.schema, time_column), count)
                 : deal_groups(all_indices(x.rows()), groups, count, seed);
  std::vector<Fold> folds;
  for (Index k = 0; k <= count; ++k) {
    Fold fold;
    for (Index row = 0; row < x.rows(); ++row) {
      if (dealt[row] == k) fold.held_out.push_back(row);
      if (dealt[row] < k || (dealt[row] > k && !is_by_time)) fold.training.push_back(row);
    }
    if (!fold.training.empty() && !fold.held_out.empty()) folds.push_back(std::move(fold));
  }
  if (folds.empty())
    throw std::invalid_argument("the rows have too few different times for any to be held out");
  return folds;
}

}  // namespace mercer
