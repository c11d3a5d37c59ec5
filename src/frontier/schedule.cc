#include "frontier/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace mercer::sweeping {
namespace {

std::vector<Index> rising(std::vector<Index> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// …, 0.1%, 0.3%, 1%, 3%, … of rows², as `parse_budget` reads them, and below `most`.
std::vector<Index> usual_budgets(Index rows, Index most) {
  const double entries = static_cast<double>(rows) * static_cast<double>(rows);
  const double least = std::min(
      {std::clamp(entries / 1e4, 1e3, 1e6), entries / 100, static_cast<double>(most) / 100});
  std::vector<Index> budgets;
  for (int power = -12; power <= 1; ++power) {
    for (const int digit : {1, 3}) {
      const Index budget = parse_budget(fmt::format("{}e{}%", digit, power), rows);
      if (budget > 0 && budget + 1 >= static_cast<Index>(least) && budget < most) {
        budgets.push_back(budget);
      }
    }
  }
  return rising(std::move(budgets));
}

std::vector<Index> usual_ranks(Index rows) {
  std::vector<Index> ranks{10, 30, 100, 300, 1000, 3000, 10'000};
  std::erase_if(ranks, [&](Index rank) { return rank >= rows; });
  return ranks;
}

}  // namespace

Schedule::Schedule(std::span<const Method> methods, const Sweep& sweep, Index rows,
                   Index fitted_rows, const Frontier::Point* exact)
    : budgets_(rising(sweep.budgets)),
      ranks_(rising(sweep.ranks)),
      patience_(std::numeric_limits<double>::infinity()) {
  if (!lists_its_steps(sweep)) {
    const bool is_solved = exact != nullptr && exact->report.stop_reason == StopReason::converged;
    budgets_ = usual_budgets(
        rows, is_solved ? exact->report.kernel_evaluations : std::numeric_limits<Index>::max());
    ranks_ = usual_ranks(fitted_rows);
    patience_ = exact != nullptr ? std::max(2.0, exact->report.seconds) : 10;
  }
  // Where the rank binds, auto is nystrom.
  const bool has_nystrom = std::ranges::count(methods, Method::nystrom) > 0;
  for (const Method method : methods) {
    if (method == Method::exact) continue;
    ladders_.push_back({method, false, budgets_});
    if (method != Method::automatic || !has_nystrom) ladders_.push_back({method, true, ranks_});
  }
  // Even the first step of these uses all the rows: to fit at a rank, or in an average's model.
  for (Ladder& ladder : ladders_) {
    const Method method = ladder.method;
    const bool takes_a_sample =
        method == Method::subsample || method == Method::cells || method == Method::average;
    if (ladder.is_of_ranks ? !takes_a_sample : method == Method::average) {
      ladder.next_seconds = exact != nullptr ? exact->report.seconds / 2 : 1;
    }
  }
}

std::optional<Frontier::Point> Schedule::next() {
  std::erase_if(ladders_, [](const Ladder& ladder) { return ladder.steps.empty(); });
  if (ladders_.empty()) return {};
  current_ = &*std::ranges::min_element(ladders_, {}, &Ladder::next_seconds);
  Frontier::Point point{.method = current_->method};
  (current_->is_of_ranks ? point.rank : point.budget) = current_->steps.front();
  return point;
}

void Schedule::record(const Report& report, double seconds) {
  Ladder& ladder = *current_;
  // A step triples the budget or the rank, and Newton's method takes the square of the rank.
  const double growth = ladder.last_seconds > 0 ? seconds / ladder.last_seconds : 1;
  ladder.next_seconds = seconds * std::clamp(growth, 1.0, 10.0);
  ladder.last_seconds = seconds;
  ladder.steps = ladder.steps.subspan(1);
  if (std::isinf(patience_) || ladder.steps.empty()) return;
  if (report.stop_reason == StopReason::converged) {
    ladder.steps = {};
  } else if (seconds > patience_ || ladder.next_seconds > 3 * patience_) {
    ladder.steps = {};
    if (std::ranges::count(slow_, name(ladder.method)) == 0) slow_.push_back(name(ladder.method));
  }
}

Index Schedule::steps_left() const {
  Index count = 0;
  for (const Ladder& ladder : ladders_) count += std::ssize(ladder.steps);
  return count;
}

void Schedule::explain(std::vector<std::string>& notes) const {
  if (slow_.empty()) return;
  notes.push_back(
      fmt::format("Larger limits were skipped where a fit would take over {:.3g} s, for {}. To try "
                  "them anyway, list the budgets or ranks.",
                  patience_, fmt::join(slow_, ", ")));
}

}  // namespace mercer::sweeping
