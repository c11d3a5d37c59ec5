#include "fit/plan.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <mercer/sequences.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "compute/buffer.h"
#include "evaluate/calibrator.h"
#include "kernels/kernels.h"
#include "methods/leader.h"
#include "methods/linear_method.h"
#include "methods/nystrom/landmarks.h"
#include "methods/reach.h"

namespace mercer {
namespace {

/// That of the process which would run the exact solvers.
Footprint solvers_footprint(const Facts& facts, const Limits& limits) {
  const Footprint own(facts, limits.memory_bytes);
  return facts.ranks == 1 ? own : leaders_footprint(own, limits);
}

/// A nu form's margin or tube is an order statistic of all the rows' values, and a kernel without a
/// formula needs the rows' places.
bool can_certify_in_passes(const Facts& facts) {
  return has_formula(facts.problem.kernel) && !facts.problem.nu;
}

/// All that several ranks refuse.
void check_ranks(const Facts& facts, Method method) {
  if (facts.ranks == 1) return;
  if (!has_formula(facts.problem.kernel)) {
    throw std::invalid_argument(
        row_form(facts.problem.kernel) != RowForm::features
            ? "several ranks cannot use a kernel of sequences; run in one process"
            : "several ranks cannot use a precomputed or custom kernel, as no rank can evaluate it "
              "on another's rows; run in one process");
  }
  if (spec_of(method).size == nullptr) {
    throw std::invalid_argument(fmt::format(
        "several ranks cannot use {}, as each of its steps may draw any row; run in one process",
        name(method)));
  }
}

[[noreturn]] void refuse_memory(Index limit, std::string_view who, Index least) {
  throw MemoryLimitError(
      fmt::format("a memory limit of {} bytes is too small: {} needs at least {} bytes ({}M)",
                  limit, who, least, ceil_div(least, 1 << 20)));
}

/// The whole matrix of so many rows is stored in a tenth of a second.
constexpr Index quickly_stored = 4000;

class Planner {
 public:
  Planner(const Facts& facts, const Limits& limits, const Options& options)
      : facts_(facts), limits_(limits), options_(options) {}

  /// Empty if the memory is too small.
  [[nodiscard]] std::optional<Plan> plan() const {
    std::optional<Plan> plan = options_.method == Method::automatic ? choose() : as_asked();
    if (!plan || !has_room_to_certify(plan->method)) return std::nullopt;
    plan->limits = limits_;
    if (should_rehearse()) plan->pilot = Pilot::rehearsal;
    plan->calibration = calibration_for(*plan);
    plan->spared = spared_for(*plan);
    return plan;
  }

 private:
  [[nodiscard]] std::optional<Plan> by(Method method, Why why) const {
    const Limits limits = limits_for(method, why);
    const std::optional<Way> way = best_way(method, facts_, limits, options_);
    if (!way) return std::nullopt;
    return Plan{.method = method, .choice = {why}, .way = *way, .for_method = limits};
  }

  /// A certificate's lower bound gets nearly half of a budget that is not tiny. Newton's method
  /// takes far longer than its entries do, so where `auto` chooses Nyström's it weighs that too.
  [[nodiscard]] Limits limits_for(Method method, Why why) const {
    Limits limits = limits_;
    if (!limits.evaluations || method == Method::exact) return limits;
    const Index budget = *(limits.evaluations = worth_storing());
    const Index least = std::min(budget, 16 * facts_.whole_rows);
    const bool has_groups =
        options_.certified && facts_.ranks == 1 && !limits.seconds && !is_learner(method);
    if (has_groups) limits.evaluations = std::max(least, budget / 20 * 11);
    if ((why == Why::free_gap && has_groups) || why == Why::low_rank) {
      const Index rank = timely_rank(solvers_, budget, options_.certified ? 8 : 1);
      limits.evaluations = std::clamp((rank + 1) * facts_.whole_rows, least, *limits.evaluations);
    }
    return limits;
  }

  /// Whether `auto` has some idea of the exact fit's cost, and entries so cheap that it should not
  /// take longer.
  [[nodiscard]] bool weighs_time() const {
    return facts_.rehearsed && (std::isfinite(facts_.rehearsed->entries) || facts_.is_ridge()) &&
           facts_.whole_rows > quickly_stored && !facts_.keeps_entries() && !options_.certified &&
           !facts_.problem.nu;
  }

  /// The part of the budget for methods that store their entries. That makes a budget go furthest,
  /// but an entry then takes some ten times as long as the exact solver's, unless its formula is
  /// slow.
  [[nodiscard]] Index worth_storing() const {
    const Index budget = limits_.evaluations.value_or(0);
    if (!weighs_time()) return budget;
    const Rehearsed& found = facts_.rehearsed.value();
    const double exact = found.likeliest();
    const double rows = to_double(facts_.whole_rows);
    double most = 0;
    if (facts_.is_ridge()) {
      // Each cell is factored, in a time that grows as the cube of its rows.
      const double usual = 16 * rows * rows;
      most = std::sqrt(2 * (std::isfinite(exact) ? std::max(exact, usual) : usual) * rows *
                       facts_.cycles_per_entry);
    } else {
      const double slower = std::clamp(60 / facts_.cycles_per_entry, 3.0, 20.0);
      // A budget that is too small for a forecast is all stored, so a larger one must not get less.
      most =
          std::max({exact / slower, std::min(0.015 * rows * rows, exact / 6), found.least_budget});
    }
    return static_cast<Index>(std::min(most, to_double(budget)));
  }

  /// Cells on that part, and then the exact solver at its full speed on as many rows as the rest
  /// allows. Empty unless those are clearly more than it could store.
  [[nodiscard]] std::optional<Plan> cells_and_wide_sample() const {
    if (!weighs_time()) return std::nullopt;
    const double stored = to_double(worth_storing());
    const double share = 0.8 * (to_double(limits_.evaluations.value_or(0)) - stored) /
                         facts_.rehearsed.value().likeliest();
    // With more, the two together would take longer than the exact fit.
    const double rows = to_double(facts_.rows) * std::pow(std::clamp(share, 0.0, 0.4), 0.57);
    if (share < 0.1 || rows * rows < 3 * stored) return std::nullopt;
    std::optional<Plan> plan = by(Method::cells, Why::near_exact);
    if (plan) plan->blended_rows = static_cast<Index>(rows);
    return plan && plan->way.placement == Placement::resident ? plan : std::nullopt;
  }

  /// Whether only the data can tell if the exact solver would finish.
  [[nodiscard]] bool should_rehearse() const {
    const bool is_auto = options_.method == Method::automatic;
    const bool may_be_exact =
        spec_of(options_.method).gives_way == MethodSpec::Exact::within_reach &&
        options_.landmarks.rule == LandmarkRule::automatic && !has_landmarks(options_.landmarks);
    if (!may_be_exact || facts_.rehearsed || facts_.evidence || facts_.ranks > 1 ||
        facts_.rows < facts_.whole_rows || facts_.is_closed_form() || !holds_all_rows()) {
      return false;
    }
    const double passes = to_double(limits_.evaluations.value_or(0)) / to_double(facts_.rows) /
                          to_double(facts_.rows);
    if (limits_.seconds)
      return may_finish_in_time() && !options_.certified &&
             (!limits_.evaluations || passes >= ample_passes);
    if (!is_auto || !limits_.evaluations) return false;
    if (!is_exact_in_reach()) return true;
    // To keep the whole matrix is sure to do, but takes much longer unless it is small.
    return facts_.rows > quickly_stored && !facts_.keeps_entries() && passes < ample_passes &&
           (!options_.certified || passes > 0.7);
  }

  /// Whether only a deadline stands in the exact solver's way, and may not.
  [[nodiscard]] bool may_finish_in_time() const {
    // The cost model may be wrong by several times, but not by this many.
    constexpr double far_too_long = 20;
    return limits_.seconds && reach_.limit == StopReason::converged &&
           cost_of_solve(solvers_, facts_.rows, facts_.rows).seconds <
               far_too_long * *limits_.seconds;
  }

  /// Whether the rank and the memory allow the exact solver.
  [[nodiscard]] bool holds_all_rows() const {
    return limits_.rank.value_or(facts_.rows) >= facts_.rows &&
           !solvers_.refuses(solvers_.least(facts_.rows));
  }

  /// Whether the exact method is sure to finish. Under a deadline only a closed form is.
  [[nodiscard]] bool is_exact_in_reach() const {
    return reach_.limit == StopReason::converged && (!limits_.seconds || facts_.is_closed_form());
  }

  [[nodiscard]] std::optional<Plan> as_asked() const {
    using enum MethodSpec::Exact;
    const Method method = options_.method;
    if (method == Method::exact || has_landmarks(options_.landmarks)) return by(method, Why::asked);
    const MethodSpec::Exact gives_way = spec_of(method).gives_way;
    if (gives_way >= without_limit && !has_limit(limits_)) return by(Method::exact, Why::no_limit);
    const bool is_exact = is_exact_in_reach() &&
                          gives_way >= (facts_.is_closed_form() ? in_closed_form : within_reach);
    return by(is_exact ? Method::exact : method, Why::asked);
  }

  /// `auto`. The first rule that holds decides.
  [[nodiscard]] std::optional<Plan> choose() const {
    const bool has_own_landmarks = has_landmarks(options_.landmarks);
    if (!has_limit(limits_)) {
      return by(has_own_landmarks ? Method::nystrom : Method::exact, Why::asked);
    }
    if (has_own_landmarks) return by(Method::nystrom, Why::landmarks_given);
    if (facts_.evidence) return by_evidence(*facts_.evidence);
    if (is_exact_in_reach() && !weighs_time()) return by(Method::exact, Why::limits_allow);

    std::optional<Plan> sample = by(Method::subsample, Why::nu_form);
    if (!sample || facts_.problem.nu) return sample;
    if (std::optional<Plan> landmarks = case_for_nystrom(sample->way)) return landmarks;
    Why& why = sample->choice.why;
    if (options_.certified) {
      why = Why::cheapest_gap;
    } else if (limits_.rank.value_or(facts_.rows) < facts_.rows) {
      why = is_semidefinite(facts_.problem.kernel) ? Why::rank_is_ample : Why::indefinite;
    } else if (facts_.start) {
      why = Why::warm_start;
    } else if (facts_.has_tiny_pairs()) {
      why = Why::tiny_pairs;
    } else if (std::optional<Plan> both = cells_and_wide_sample()) {
      return both;
    } else {
      add_comparison(*sample);
    }
    return sample;
  }

  /// Empty unless the request settles it, or the cost model rates it above that sub-sample.
  [[nodiscard]] std::optional<Plan> case_for_nystrom(const Way& sample) const {
    if (reach_.limit == StopReason::converged) return std::nullopt;
    if (options_.landmarks.rule != LandmarkRule::automatic) {
      return by(Method::nystrom, Why::landmarks_given);
    }
    if (!is_semidefinite(facts_.problem.kernel)) return std::nullopt;
    if (facts_.start == Method::nystrom) return by(Method::nystrom, Why::warm_start);
    const bool has_rank = limits_.rank.value_or(facts_.rows) < facts_.rows;
    if (!has_rank && !(options_.certified && limits_.evaluations)) return std::nullopt;
    // A budget that cannot pay for the rank's triangle buys no more as landmarks.
    if (reach_.limit == StopReason::budget && !options_.certified) return std::nullopt;
    std::optional<Plan> plan = by(Method::nystrom, has_rank ? Why::rank_binds : Why::free_gap);
    // Where they are level but for the rounding of their sizes, it has the gap in its favour.
    return plan && plan->way.worth >= 0.97 * sample.worth ? plan : std::nullopt;
  }

  /// Cells much smaller than the gaps between a rare class's rows may each get one, which is too
  /// few to learn from. No pilot would notice, as it hardly changes the error.
  [[nodiscard]] bool scatters_a_class(Index cell) const {
    return facts_.classifies() && facts_.rarest_class >= rare_rows &&
           10 * facts_.rarest_class * cell < facts_.rows;
  }

  /// Only the data can tell whether cells would beat the sub-sample.
  void add_comparison(Plan& sample) const {
    constexpr Index least_budget = 50'000;
    constexpr Index least_cell = 16;
    const std::optional<Way> cells = best_way(Method::cells, facts_, sample.for_method, options_);
    const Ceiling width = cells ? cells->sizes.width : Ceiling{0, StopReason::memory_limit};
    const bool is_by_budget = limits_.evaluations && !limits_.seconds;
    if (width.limit == StopReason::memory_limit && width.size < facts_.least_rows()) {
      sample.choice.why = Why::small_memory;
    } else if (is_by_budget && (*limits_.evaluations < least_budget || width.size < least_cell)) {
      sample.choice.why = Why::small_budget;
    } else if (is_by_budget && scatters_a_class(width.size)) {
      sample.choice.why = Why::rare_class;
    } else {
      sample.choice.why = Why::no_pilot_model;
      sample.rival_rows = cells.value().sizes.rows.size;
    }
    if (sample.choice.why != Why::small_memory) sample.pilot = Pilot::comparison;
  }

  [[nodiscard]] std::optional<Plan> by_evidence(const Evidence& evidence) const {
    if (evidence.inconclusive) {
      return by(Method::subsample, evidence.underfits ? Why::underfits : *evidence.inconclusive);
    }
    // Where neither is clearly better, a blend is about as good as whichever of its parts proves to
    // be. But it holds some rows twice, which could pass a rank.
    const double blended = 0.97 * std::min(evidence.cells_forecast, evidence.sample_so_far);
    const bool blends = evidence.can_blend && !limits_.rank && blended < evidence.sample_grown;
    const double odds = std::pow(evidence.sample_so_far / evidence.cells_forecast, 2.5);
    const double cells_share = evidence.favours_cells() ? 1
                               : blends                 ? std::min(odds / (1 + odds), 0.85)
                                                        : 0;
    std::optional<Plan> plan;
    if (evidence.is_low_rank) plan = by(Method::nystrom, Why::low_rank);
    if (!plan && evidence.underfits && !limits_.evaluations)
      plan = by(Method::average, Why::underfits);
    if (!plan && cells_share > 0) plan = by(Method::cells, Why::held_out_errors);
    if (!plan)
      plan = by(Method::subsample, evidence.underfits ? Why::underfits : Why::held_out_errors);
    if (!plan) return plan;
    plan->choice = {plan->choice.why, evidence.cells.mean, evidence.sample.mean,
                    plan->method == Method::cells ? cells_share : 1};
    return plan;
  }

  /// An exact fit has its gap without a certificate.
  [[nodiscard]] bool has_room_to_certify(Method method) const {
    if (!options_.certified || method == Method::exact) return true;
    const Index resident = solvers_.to_certify();
    return !solvers_.refuses(
        can_certify_in_passes(facts_) ? std::min(resident, Footprint::ample_for_passes) : resident);
  }

  [[nodiscard]] Calibrating calibration_for(const Plan& plan) const {
    if (!options_.probabilities) return Calibrating::none;
    const Method asked = options_.method;
    const bool has_room_for_folds =
        !limits_.memory_bytes ||
        (asked == Method::automatic && !solvers_.refuses(2 * solvers_.least(facts_.rows)));
    if (plan.method == Method::exact && Calibrator::can_cross_validate(facts_.problem) &&
        !limits_.evaluations && !limits_.rank && !limits_.seconds && has_room_for_folds) {
      return Calibrating::folds;
    }
    const bool needs_all_rows = options_.certified || facts_.problem.task == Task::one_class ||
                                facts_.start || plan.method == Method::exact ||
                                plan.method == Method::nystrom;
    const bool is_approximate =
        reach_.limit == StopReason::budget ||
        (reach_.limit != StopReason::converged && plan.way.placement != Placement::resident) ||
        (limits_.seconds && asked == Method::average);
    return is_approximate && !needs_all_rows ? Calibrating::spared_rows : Calibrating::trial;
  }

  [[nodiscard]] Spared spared_for(const Plan& plan) const {
    const Index rows = facts_.rows;
    if (plan.calibration == Calibrating::spared_rows) {
      return {rows_to_calibrate(facts_), 0.15};
    }
    // A linear model of all the rows has its gap, or its training loss, for nothing.
    const bool needs_all_rows = options_.certified || facts_.start ||
                                (may_finish_in_time() && !facts_.rehearsed) ||
                                plan.method == Method::exact ||
                                (spec_of(plan.method).is_same_on_any_ranks &&
                                 (plan.way.sizes.rows.size == rows || facts_.has_communicator));
    if (needs_all_rows || rows < facts_.whole_rows || is_learner(plan.method) ||
        plan.way.sizes.width.size == 0 || std::holds_alternative<LinearLoss>(facts_.problem.loss)) {
      return {};
    }
    // To score a row takes an entry for each support vector that has a say in it.
    const auto& [used, width] = plan.way.sizes;
    constexpr Index cells_with_a_say = 4;
    const double each = to_double(plan.method == Method::average ? used.size
                                  : plan.method == Method::cells
                                      ? std::min(used.size, cells_with_a_say * width.size)
                                      : width.size);
    const auto share_for = [&](Index count) {
      return limits_.evaluations ? to_double(count) * each / to_double(*limits_.evaluations + 1)
                                 : 0.03;
    };
    if (facts_.problem.task == Task::one_class) {
      const auto count = std::min(
          rows / 5, static_cast<Index>(std::clamp(20 / facts_.problem.nu.value_or(1), 1e3, 1e4)));
      return {count, std::min(share_for(count), 0.35)};
    }
    const Index count = rows_to_validate(facts_);
    if (10 * count > rows || share_for(fewest_to_validate) > 0.1) return {};
    const double share = std::max(std::min(share_for(count), 0.04), share_for(fewest_to_validate));
    return {count, limits_.seconds ? std::max(share, 0.03) : share};
  }

  const Facts& facts_;
  const Limits& limits_;
  const Options& options_;
  Footprint solvers_ = solvers_footprint(facts_, limits_);
  Ceiling reach_ = reach_of_solve(solvers_, limits_, options_);  ///< Of one exact solve.
};

/// A callback may be so slow that its entries are all that takes time. A time limit is then a
/// budget, which the methods can plan for where they could only feel their way to a deadline.
std::optional<Index> entries_within_time(const Facts& facts, const Limits& limits) {
  if (!limits.seconds || facts.seconds_per_entry.value_or(0) < slow_entry_seconds) return {};
  return static_cast<Index>(std::min(0.8 * *limits.seconds / *facts.seconds_per_entry, 1e18));
}

Index least_memory(const Facts& facts, Limits limits, const Options& options) {
  constexpr Index beyond_any_memory = Index{1} << 50;
  return 1 + largest(beyond_any_memory, [&](Index bytes) {
           limits.memory_bytes = bytes;
           return !Planner(facts, limits, options).plan();
         });
}

}  // namespace

Plan plan(const Facts& facts, const Limits& given, const Options& options) {
  const Method method = options.method;
  check_ranks(facts, method);
  if (method == Method::exact) check_exact_rank(given, facts.rows);

  Limits limits = given;
  if (const Index rank = spec_of(method).default_rank; rank > 0 && !has_limit(limits)) {
    limits.rank = rank;
  }
  const std::optional<Index> timely = entries_within_time(facts, limits);
  if (timely) {
    limits.seconds.reset();
    limits.evaluations = std::min(*timely, limits.evaluations.value_or(*timely));
  }

  std::optional<Plan> plan = Planner(facts, limits, options).plan();
  if (!plan) {
    refuse_memory(limits.memory_bytes.value_or(facts.default_memory),
                  method != Method::automatic ? fmt::format("the {} method", name(method))
                  : options.certified         ? "a certified fit"
                                              : "any fit",
                  least_memory(facts, limits, options));
  }
  if (timely == limits.evaluations) plan->time_as_budget = timely;
  if (limits.seconds && is_expensive(facts.problem.kernel) && !facts.is_closed_form() &&
      !facts.seconds_per_entry) {
    plan->pilot = Pilot::pace;
  }
  return *plan;
}

bool should_remember(const Facts& facts, const Limits& limits) {
  if (!limits.evaluations || facts.ranks > 1 || !has_formula(facts.problem.kernel)) return false;
  Facts with_memo = facts;
  with_memo.has_memo = true;
  const Index most =
      std::min(*limits.evaluations, Gram::triangle_cost(std::min<Index>(facts.rows, 1 << 26)));
  return 16 * most <= Footprint(with_memo, limits.memory_bytes).for_oracle();
}

Certifying plan_certificate(const Facts& facts, const Limits& limits, bool tightens) {
  check_ranks(facts, Method::exact);
  const Footprint solvers = solvers_footprint(facts, limits);
  const Index least = solvers.to_certify();
  if (!can_certify_in_passes(facts)) {
    if (solvers.refuses(least)) refuse_memory(solvers.memory(), "this certificate", least);
  } else if (solvers.refuses(least) || (facts.ranks > 1 && !tightens)) {
    return Certifying::in_passes;
  }
  return facts.ranks == 1 ? Certifying::resident : Certifying::on_leader;
}

std::string to_string(const Plan& plan) {
  constexpr std::array placements{"resident", "sampled", "spread"};
  constexpr std::array pilots{"", ", after timing the kernel", ", unless exact is in reach",
                              ", unless a pilot prefers another"};
  const auto& [placement, sizes, piece, cost, worth] = plan.way;
  return fmt::format(
      "{} on {} {} rows ({}), {} wide ({}){}: {:.3g} entries, {:.3g} bytes, {:.3g} s, worth {:.0f}",
      name(plan.method), sizes.rows.size, placements.at(static_cast<std::size_t>(placement)),
      name(sizes.rows.limit), sizes.width.size, name(sizes.width.limit),
      pilots.at(static_cast<std::size_t>(plan.pilot)), cost.entries, cost.bytes, cost.seconds,
      worth);
}

}  // namespace mercer
