#include "frontier/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/text.h"

namespace mercer::sweeping {
namespace {

using Limit = std::optional<Index> Frontier::Point::*;

/// Of the points that match the best error, one with the smallest limit, and of those the best.
std::optional<Index> least_that_is_as_good(const Frontier& frontier, double most_error,
                                           Limit limit) {
  std::optional<Index> least;
  const auto standing = [&](Index k) {
    return std::pair(frontier.points[k].*limit, frontier.points[k].error);
  };
  for (Index k = 0; k < std::ssize(frontier.points); ++k) {
    if (!(frontier.points[k].*limit && frontier.points[k].error <= most_error)) continue;
    if (!least || standing(k) < standing(*least)) least = k;
  }
  return least;
}

std::string outcome_text(const Frontier& frontier, const Frontier::Point& point) {
  return fmt::format("an error of {} in {} s", error_text(frontier, point.error),
                     rounded_text(point.report.seconds, 2));
}

std::string budget_text(const Frontier& frontier, Index evaluations) {
  return fmt::format("{} ({})", share_text(evaluations, frontier.rows),
                     io::count_of(evaluations, "kernel evaluation"));
}

/// Empty if no point has that kind of limit.
std::string advice_on(const Frontier& frontier, Limit limit, std::optional<Index> least) {
  std::vector<const Frontier::Point*> tried;
  for (const Frontier::Point& point : frontier.points) {
    if (point.*limit) tried.push_back(&point);
  }
  if (tried.empty()) return {};
  const bool is_rank = limit == &Frontier::Point::rank;
  const char* noun = is_rank ? "rank" : "budget";
  const auto spending = [&](const Frontier::Point& point) {
    const Index amount = (point.*limit).value_or(0);
    return fmt::format("{} with {}",
                       is_rank ? io::with_commas(amount) : budget_text(frontier, amount),
                       name(point.method));
  };
  if (!least) {
    const Frontier::Point& nearest = *std::ranges::min(tried, {}, &Frontier::Point::error);
    return fmt::format(
        "No {} that was tried matches the best error. The closest is {}, which gave {}.", noun,
        spending(nearest), outcome_text(frontier, nearest));
  }
  const Frontier::Point& point = frontier.points[*least];
  const auto [lowest, highest] = std::ranges::minmax(tried, {}, limit);
  if (lowest->*limit == highest->*limit && solved_point(frontier) == nullptr) {
    return fmt::format("Only one {} was tried: {} gave {}.", noun, spending(point),
                       outcome_text(frontier, point));
  }
  if (point.*limit == highest->*limit && solved_point(frontier) == nullptr) {
    return fmt::format(
        "Only the largest {} tried matches the best error, so more may do better: {} gave {}.",
        noun, spending(point), outcome_text(frontier, point));
  }
  return fmt::format("The smallest {} that matches the best error is {}. It gave {}.{}", noun,
                     spending(point), outcome_text(frontier, point),
                     point.*limit == lowest->*limit ? " Nothing smaller was tried." : "");
}

std::string advice_on_exact(const Frontier& frontier, double most_error) {
  const Frontier::Point* exact = solved_point(frontier);
  if (exact == nullptr) {
    return "There is no exact fit to compare with, so a larger limit than any tried here might do "
           "better.";
  }
  std::string text =
      fmt::format("The exact fit gave {}, and used {}.", outcome_text(frontier, *exact),
                  budget_text(frontier, exact->report.kernel_evaluations));
  if (exact->error > most_error) {
    return text + " An approximate fit did better, which suggests that gamma and C need tuning.";
  }
  if (!frontier.least_budget) return text;
  const Report& least = frontier.points[*frontier.least_budget].report;
  if (least.seconds < exact->report.seconds) return text;
  return text + (least.kernel_evaluations < exact->report.kernel_evaluations
                     ? " So here a budget saves no time."
                     : " It is both quicker and cheaper, so use no budget.");
}

}  // namespace

void advise(Frontier& frontier, std::optional<double> slack) {
  const auto& points = frontier.points;
  if (points.empty()) {
    frontier.advice = {"No fit finished in time. Raise the time limit."};
    return;
  }
  const auto best = std::ranges::min_element(points, {}, &Frontier::Point::error);
  frontier.best = best - points.begin();
  frontier.slack = slack.value_or(best->standard_error);
  const double most_error = best->error + frontier.slack;
  if (frontier.constant_error <= most_error) {
    frontier.advice = {fmt::format(
        "No fit did clearly better than a constant, which gave {}. {}",
        error_text(frontier, frontier.constant_error),
        solved_point(frontier) != nullptr
            ? "No budget will help: tune gamma and C, or check the target and the features."
            : "Try larger limits, tune gamma and C, or check the target and the features.")};
    return;
  }
  frontier.least_budget = least_that_is_as_good(frontier, most_error, &Frontier::Point::budget);
  frontier.least_rank = least_that_is_as_good(frontier, most_error, &Frontier::Point::rank);
  frontier.advice = {advice_on(frontier, &Frontier::Point::budget, frontier.least_budget),
                     advice_on(frontier, &Frontier::Point::rank, frontier.least_rank),
                     advice_on_exact(frontier, most_error)};
  std::erase(frontier.advice, "");
}

const Frontier::Point* solved_point(const Frontier& frontier) {
  if (frontier.points.empty()) return nullptr;
  const Frontier::Point& first = frontier.points.front();
  const bool is_solved =
      first.method == Method::exact && first.report.stop_reason == StopReason::converged;
  return is_solved ? &first : nullptr;
}

bool counts_mistakes(const Frontier& frontier) { return frontier.error_name == "error rate"; }

std::string error_text(const Frontier& frontier, double error) {
  return counts_mistakes(frontier) ? fmt::format("{:.2f}%", 100 * error) : rounded_text(error, 4);
}

std::string share_text(Index evaluations, Index rows) {
  const auto side = static_cast<double>(rows);
  return rounded_text(100 * static_cast<double>(evaluations) / side / side, 3) + '%';
}

std::string rounded_text(double value, int digits) {
  const double size = std::abs(value);
  if (size < 1e15 && size >= std::min(1000.0, std::pow(10.0, digits)) - 0.5)
    return io::with_commas(std::llround(value));
  return fmt::format("{:.{}g}", value, digits);
}

}  // namespace mercer::sweeping
