#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/frontier.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <tuple>

#include "compute/parallel.h"
#include "frontier/advice.h"
#include "frontier/gaps.h"
#include "frontier/holdout.h"
#include "frontier/schedule.h"
#include "frontier/watch.h"
#include "io/text.h"
#include "methods/method.h"

namespace mercer {
namespace sweeping {
namespace {

constexpr double usual_seconds = 90;

void check_sweep(const Sweep& sweep, const Problem& problem, const Options& options) {
  if (options.communicator != nullptr) {
    throw std::invalid_argument("a frontier runs in one process, and takes no communicator");
  }
  if (problem.task == Task::one_class) {
    throw std::invalid_argument(
        "a one-class problem has no targets, and so no held-out error to measure");
  }
  for (const Index budget : sweep.budgets) check_options({.evaluations = budget});
  for (const Index rank : sweep.ranks) check_options({.rank = rank});
  check_options({.seconds = sweep.seconds, .memory_bytes = sweep.memory_bytes});
  check_not_negative("the slack", sweep.slack);
  if (!(sweep.target_scale > 0 && std::isfinite(sweep.target_scale))) {
    throw std::invalid_argument(
        fmt::format("the target's scale must be finite and above 0, not {}", sweep.target_scale));
  }
}

std::optional<double> time_for(const Sweep& sweep) {
  return sweep.seconds || lists_its_steps(sweep) ? sweep.seconds : usual_seconds;
}

Index size_of(const ModelParts& model) {
  Index size = model.support_vectors.rows();
  for (const Expansion& cell : model.partition.cells) size += cell.support_vectors.rows();
  return size + (model.fourier ? 2 * model.fourier->frequencies.rows() : 0);
}

class Sweeper {
 public:
  Sweeper(const TrainingSet& whole, const Sweep& sweep, const Options& options)
      : sweep_(sweep),
        options_(options),
        clock_({.seconds = time_for(sweep)}, {.cancel = options.cancel}),
        holdout_(whole, sweep, options.seed),
        set_(whole.x(), holdout_.training_targets(), whole.problem()),
        gaps_(set_),
        watch_(clock_) {}

  Frontier run() {
    frontier_.rows = set_.rows();
    frontier_.held_out_rows = holdout_.rows();
    frontier_.error_name = holdout_.error_name();
    gaps_.learn_from(fit_nothing(Method::automatic).report);
    frontier_.constant_error = holdout_.constant_error();

    methods_ = choose_methods();
    if (std::ranges::count(methods_, Method::exact) > 0) fit_exactly();
    climb();
    if (options_.cancel != nullptr && *options_.cancel) throw Cancelled();
    conclude();
    return std::move(frontier_);
  }

 private:
  [[nodiscard]] bool is_named(Method method) const {
    return std::ranges::count(sweep_.methods, method) > 0;
  }

  [[nodiscard]] Options options_for(Method method) const {
    Options options = options_;
    options.method = method;
    options.probabilities = false;
    options.start = nullptr;
    options.memo = nullptr;
    options.checkpoint = {};
    options.cancel = nullptr;
    options.progress = {};
    if (method != Method::nystrom) options.landmarks = {};
    return options;
  }

  /// It refuses at once whatever the method would.
  [[nodiscard]] FitResult fit_nothing(Method method) const {
    return fit(set_.x(), set_.given_targets(), set_.problem(),
               {.evaluations = 0, .memory_bytes = sweep_.memory_bytes}, options_for(method));
  }

  [[nodiscard]] std::optional<std::string> refusal(Method method) const {
    if (auto why = objection(method, set_.problem())) return why;
    try {
      std::ignore = fit_nothing(method);
    } catch (const MemoryLimitError& error) {
      return error.what();
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return {};
  }

  std::vector<Method> choose_methods() {
    std::vector<Method> methods;
    for (const Method method : sweep_.methods) {
      std::ignore = fit_nothing(method);
      if (std::ranges::count(methods, method) == 0) methods.push_back(method);
    }
    for (std::size_t number = 0; number < method_names.size(); ++number) {
      const auto method = static_cast<Method>(number);
      const bool is_wanted = is_learner(method) ? sweep_.adds_learners : sweep_.methods.empty();
      if (!is_wanted || is_named(method)) continue;
      if (const auto why = refusal(method)) {
        // A refusal goes on to suggest other methods, which are in the sweep already.
        frontier_.notes.push_back(
            fmt::format("Left out {}, as {}.", name(method), why->substr(0, why->find(';'))));
      } else {
        methods.push_back(method);
      }
    }
    return methods;
  }

  void fit_exactly() {
    std::optional<double> seconds = time_for(sweep_);
    if (!seconds && !is_named(Method::exact)) seconds = usual_seconds;
    if (seconds) *seconds /= 3;
    if (!measure({.method = Method::exact}, seconds, 0)) return;
    const StopReason stop = frontier_.points.back().report.stop_reason;
    if (stop == StopReason::converged) return;
    frontier_.warnings.push_back(
        fmt::format("The exact fit stopped short ({}), so the gaps may be overstated, and a "
                    "complete fit may do better than any shown here.",
                    name(stop)));
  }

  void climb() {
    Schedule schedule(methods_, sweep_, set_.rows(), std::ssize(set_.weighted_rows()),
                      frontier_.points.empty() ? nullptr : frontier_.points.data());
    while (const std::optional<Frontier::Point> point = schedule.next()) {
      const auto done = static_cast<double>(frontier_.points.size());
      fraction_ = done / (done + static_cast<double>(schedule.steps_left()));
      if (!measure(*point, {}, schedule.patience())) {
        frontier_.warnings.push_back(
            fmt::format("The time limit of {:g} s left out the slowest {}.",
                        time_for(sweep_).value_or(0), io::count_of(schedule.steps_left(), "fit")));
        break;
      }
      schedule.record(frontier_.points.back().report, last_seconds_);
    }
    schedule.explain(frontier_.notes);
  }

  /// Fits the point, judges it and keeps it. False if the deadline or a cancellation came first.
  bool measure(Frontier::Point point, std::optional<double> seconds, double patience) {
    if (clock_.interruption()) return false;
    Options options = options_for(point.method);
    options.cancel = watch_.stop();
    if (options_.progress) {
      options.progress = [&](const Progress& own) {
        options_.progress(
            {name(point.method), fraction_, spent_ + own.kernel_evaluations, clock_.seconds()});
      };
      options.progress({});
    }
    watch_.restart_memory();
    const double started = clock_.seconds();
    const auto [model, report] =
        fit(set_.x(), set_.given_targets(), set_.problem(),
            {point.budget, point.rank, seconds, sweep_.memory_bytes}, options);
    point.memory_bytes = watch_.memory_growth();
    if (report.stop_reason == StopReason::cancelled) return false;
    const double fitted = clock_.seconds();
    try {
      const auto [error, standard_error] =
          holdout_.error_of(model, {options_.threads, watch_.stop()});
      point.error = error;
      point.standard_error = standard_error;
    } catch (const Cancelled&) {
      return false;
    }
    last_seconds_ = clock_.seconds() - started;
    spent_ += report.kernel_evaluations;
    point.report = report;
    point.size = size_of(model.parts());
    gaps_.learn_from(report);
    ceilings_.push_back(ceiling_of(model, clock_.seconds() - fitted, patience));
    if (is_best_so_far(point)) score_classes(model);
    frontier_.points.push_back(std::move(point));
    return true;
  }

  /// What the points are sorted by in the end.
  [[nodiscard]] std::tuple<bool, bool, Index> place_of(const Frontier::Point& point) const {
    return {point.rank.has_value(), point.budget.has_value(),
            std::ranges::find(methods_, point.method) - methods_.begin()};
  }

  /// Of equal errors, the best is the first in that order.
  [[nodiscard]] bool is_best_so_far(const Frontier::Point& point) const {
    return std::ranges::all_of(frontier_.points, [&](const Frontier::Point& other) {
      return std::pair(point.error, place_of(point)) < std::pair(other.error, place_of(other));
    });
  }

  void score_classes(const Model& model) {
    try {
      frontier_.class_scores = holdout_.class_scores(model, {options_.threads, watch_.stop()});
    } catch (const Cancelled&) {
      frontier_.class_scores = {};
    }
  }

  std::optional<double> ceiling_of(const Model& model, double prediction_seconds, double patience) {
    if (!sweep_.finds_gaps || patience == 0) return {};
    // A pass is a prediction of the other rows in float64. No one may take much of the sweep's
    // time.
    const double seconds = 2 * prediction_seconds *
                           static_cast<double>(set_.weighted_rows().size()) /
                           static_cast<double>(holdout_.rows().size());
    const bool has_time =
        std::isinf(patience) || seconds <= std::min(patience, time_for(sweep_).value_or(0) / 30);
    try {
      return gaps_.ceiling(model.parts(), has_time, clock_);
    } catch (const Interrupted&) {
      return {};
    }
  }

  void conclude() {
    std::vector<Frontier::Point>& points = frontier_.points;
    for (std::size_t k = 0; k < points.size(); ++k) {
      points[k].gap = gaps_.gap(points[k].report, ceilings_[k]);
    }
    frontier_.lower_bound = gaps_.lower_bound();
    gaps_.explain(frontier_.notes);
    if (std::holds_alternative<Composite>(set_.problem().kernel)) {
      frontier_.notes.emplace_back(
          "If the kernel was learned from these rows, as an automatic model's is, it has seen the "
          "held-out ones. Use these errors to compare the fits, and expect higher ones on new "
          "data.");
    }
    std::ranges::stable_sort(points, {},
                             [&](const Frontier::Point& point) { return place_of(point); });
    advise(frontier_, sweep_.slack);
    frontier_.seconds = clock_.seconds();
  }

  const Sweep& sweep_;
  const Options& options_;
  Meter clock_;
  Holdout holdout_;
  TrainingSet set_;
  GapFinder gaps_;
  Watch watch_;
  std::vector<Method> methods_;
  Frontier frontier_;
  std::vector<std::optional<double>> ceilings_;  ///< On each point's objective.
  double last_seconds_ = 0;
  double fraction_ = 0;
  Index spent_ = 0;
};

}  // namespace
}  // namespace sweeping

Frontier frontier(const MatrixView& x, const Targets& y, const Problem& problem, const Sweep& sweep,
                  const Options& options) {
  sweeping::check_sweep(sweep, problem, options);
  Frontier result;
  with_threads(options.threads, [&] {
    const TrainingSet whole(x, y, problem);
    result = sweeping::Sweeper(whole, sweep, options).run();
  });
  return result;
}

}  // namespace mercer
