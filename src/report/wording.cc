#include "report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/text.h"

namespace mercer {
namespace {

using io::count_of;
using io::with_commas;
using Sentences = std::vector<std::string>;

std::string pilot_errors(const Fitted& fitted) {
  const bool classifies = !fitted.classes.empty();
  const auto show = [&](double error) {
    return classifies ? fmt::format("{:.1f}%", 100 * error) : fmt::format("{:.3g}", error);
  };
  const Choice& choice = fitted.outcome.choice;
  return fmt::format(
      "in a small trial, the held-out {} was about {} for cells (local models) and {} for a "
      "sub-sample",
      classifies ? "error" : "loss", show(choice.cells_error), show(choice.sample_error));
}

/// What follows "Using subsample: ".
std::string grounds(const Fitted& fitted) {
  switch (fitted.outcome.choice.why) {
    case Why::nu_form:
      return "it is the only approximation for a model with nu";
    case Why::landmarks_given:
      return "you gave its landmarks, or a rule for choosing them";
    case Why::rank_binds:
      return "at this rank, it can learn from more rows than a sub-sample can";
    case Why::rank_is_ample:
      return "the other limits allow too few landmarks for nystrom to do better";
    case Why::indefinite:
      return "nystrom needs a positive semi-definite kernel";
    case Why::free_gap:
      return "its certificate needs no extra kernel evaluations";
    case Why::lowest_objective:
      return "the model that was fitted for the certificate turned out to be the better one";
    case Why::rare_class:
      return "cells (local models) would each get too few rows of the rarest class";
    case Why::tiny_pairs:
      return "there are too many small classes to try cells (local models) as well";
    case Why::cheapest_gap:
      return "you asked for a certified fit, and this method is the cheapest to certify";
    case Why::warm_start:
      return "it can resume from the earlier model";
    case Why::small_budget:
      return "the budget is too small to try cells (local models) as well";
    case Why::small_memory:
      return "the memory limit is too small for cells (local models)";
    case Why::spares_rows:
      return "the limits allow every row except those held out for validation";
    case Why::near_exact:
      return "the budget is a little too small for an exact fit, and " + pilot_errors(fitted);
    case Why::no_pilot_model:
      return "the limits are too tight to compare methods first";
    case Why::seemed_in_reach:
      return "an exact fit seemed possible within the limits, but was not";
    case Why::few_held_out:
      return "a small trial had too few held-out rows to show that another method is better";
    case Why::low_rank:
      return "the kernel matrix is nearly of low rank, and " + pilot_errors(fitted);
    case Why::underfits:
      return "in a small trial, a sample of the rows underfitted with the same C, and did clearly "
             "better with the same lambda";
    case Why::cells_unfinished:
      return "after a small trial, too little of the limits was left for cells (local models)";
    default:
      return pilot_errors(fitted);
  }
}

std::string reason_for(const Fitted& fitted) {
  const Report& report = fitted.report;
  const Choice& choice = fitted.outcome.choice;
  if (choice.why == Why::asked || choice.why == Why::no_limit) return "";
  if (fitted.outcome.is_constant)
    return "Using a constant: the limits are too small for anything more.";
  if (report.method == Method::exact) {
    return report.stop_reason == StopReason::converged
               ? "Using exact: the limits allow it."
               : "Using exact: the limits allow all the rows to be used.";
  }
  const std::string chosen =
      fitted.outcome.blended_rows > 0
          ? fmt::format("a blend of {:.0f}% cells with a sub-sample", 100 * choice.cells_share)
          : std::string(name(report.method));
  return fmt::format("Using {}: {}.", chosen, grounds(fitted));
}

void describe_model(const Fitted& fitted, Sentences& notes) {
  const Report& report = fitted.report;
  const Outcome& outcome = fitted.outcome;
  const auto of_all = [&](Index rows) {
    return fmt::format("{} of the {} rows", with_commas(rows), with_commas(outcome.all_rows));
  };
  const auto add = [&]<class... Values>(fmt::format_string<Values...> format, Values&&... values) {
    notes.push_back(fmt::format(format, std::forward<Values>(values)...));
  };
  const std::string rows = of_all(report.rows_used);
  const Index steps = report.iterations.empty() ? 0 : std::ranges::max(report.iterations);
  if (outcome.drawn_rows > 0) add("Drew {} at random.", of_all(outcome.drawn_rows));
  if (outcome.blended_rows > 0)
    add("Fitted the sub-sample on a random {}.", of_all(outcome.blended_rows));
  switch (report.method) {
    case Method::exact:
      return;
    case Method::subsample:
      if (outcome.choice.why == Why::lowest_objective) {
        return add("Fitted on the {} that an earlier model fitted least well.", rows);
      }
      return add("Fitted on a random {}.", rows);
    case Method::nystrom:
      add("Fitted {} ({}{}) on {}.", count_of(outcome.size, "landmark"),
          outcome.rule ? name(*outcome.rule) : "given", outcome.is_streamed ? ", streamed" : "",
          rows);
      if (outcome.dropped_landmarks == 0) return;
      return add("Left out {} that added nothing to the others.",
                 count_of(outcome.dropped_landmarks, "landmark"));
    case Method::features:
      return add("Fitted {} random features on {}.", with_commas(outcome.size), rows);
    case Method::cells:
      return add("Fitted on {}, in {}{}.", rows, count_of(outcome.size, "cell"),
                 outcome.regions > 0 ? " of " + count_of(outcome.regions, "region") : "");
    case Method::average:
      if (outcome.size == 1)
        return add("Fitted on a random {}, with the same lambda as for all of them.", rows);
      return add("Averaged {}, fitted on {} rows each.", count_of(outcome.size, "model"),
                 with_commas(report.rows_used / outcome.size));
    case Method::budget_perceptron:
    case Method::forgetron:
      add("Saw {} once, made {}, and kept {}.", count_of(report.rows_used, "row"),
          count_of(std::reduce(report.iterations.begin(), report.iterations.end()), "mistake"),
          count_of(std::ssize(fitted.support), "row"));
      return add(
          "The regularisation has no effect on this learner; it only defines the objective that "
          "certify reports.");
    case Method::doubly_stochastic:
      return add("Took {}, each on {} and {} new random features.", count_of(steps, "step"),
                 count_of(outcome.batch_rows, "random row"), with_commas(outcome.size));
    case Method::cur:
      return add("Fitted {} on {}.", count_of(outcome.size, "column"), rows);
    default:
      return add("Took {} on {}.", count_of(steps, "step"), rows);
  }
}

std::string why_no_gap(const GapFacts& gap) {
  switch (gap.missing) {
    case NoGap::none:
      break;
    case NoGap::indefinite:
      return "The kernel is not positive semi-definite, so there is no norm, objective or gap.";
    case NoGap::overflow:
      return "There is no gap, as the objective overflows float64.";
    case NoGap::no_lower_bound:
      return "There is no gap, as a lower bound for this problem needs a pass over the kernel "
             "matrix. Run certify to get one.";
    case NoGap::outside_space:
      return "A model made of cells or random features is not a single kernel expansion, so it has "
             "no objective or gap. Judge it on held-out rows, or ask for a certified fit.";
    case NoGap::takes_a_pass:
      return "The gap was not computed, as that needs a pass over all the rows. Run certify to get "
             "it.";
    case NoGap::closed_form:
      return "The linear loss is solved with no kernel evaluations, but its objective needs a pass "
             "over the rows. Run certify to get it.";
    case NoGap::stray_intercept:
      return "The model has an intercept and its problem has none, so it has no objective or gap.";
    case NoGap::fit_stopped:
      return "The fit stopped before it could measure its gap. Run certify to get it.";
    case NoGap::pass_stopped:
      return "The run stopped before it could measure the gap.";
    case NoGap::too_expensive:
      return fmt::format("The budget is too small: computing the gap takes {} kernel evaluations.",
                         gap.cost);
    case NoGap::unknown_problem:
      return "A LIBSVM file does not record C, nu or epsilon, so its objective is unknown.";
  }
  return "";
}

Sentences notes_on_fit(const Fitted& fitted, const Options& options) {
  const Report& report = fitted.report;
  const Outcome& outcome = fitted.outcome;
  Sentences notes;
  const auto add_if = [&](bool holds, const std::string& sentence) {
    if (holds) notes.push_back(sentence);
  };
  if (!outcome.is_constant && !outcome.kept_start) describe_model(fitted, notes);
  add_if(outcome.kept_start,
         "Kept the earlier model, as the limits are too small to improve on it.");
  add_if(outcome.was_levelled,
         fmt::format("Set the offset so that a fraction nu of {} are outliers.",
                     count_of(outcome.spared_rows, "held-out row")));
  std::ranges::move(notes_on(outcome.gap), std::back_inserter(notes));
  add_if(report.holds_weights,
         "The solver could not reach its tolerance with coefficients on the rows, so the model "
         "holds the columns' weights, as one support vector for each output.");
  add_if(outcome.choice.why == Why::no_limit,
         fmt::format("With no limit, {} is the exact method.", name(options.method)));
  add_if(outcome.time_as_budget.has_value(),
         fmt::format("At this kernel's speed, the time limit allowed a budget of {} evaluations.",
                     with_commas(outcome.time_as_budget.value_or(0))));
  const CalibrationFacts& calibration = outcome.calibration;
  add_if(outcome.spared_rows > 0 && options.probabilities,
         fmt::format("Held out {}, and calibrated the probabilities on {}.",
                     count_of(outcome.spared_rows, "row"), with_commas(calibration.scored_rows)));
  add_if(outcome.spared_rows == 0 && calibration.scored_rows > 0,
         fmt::format("Calibrated the probabilities on {} that a trial model did not see.",
                     count_of(calibration.scored_rows, "row")));
  add_if(outcome.started_afresh,
         "Started afresh, as the earlier model's support vectors are not among these rows.");
  add_if(outcome.outgrew_sample,
         "Started afresh, as the limits allow too few rows to include the earlier model's.");
  add_if(outcome.checkpoint_records > 0,
         fmt::format("Resumed from {} of the checkpoint.",
                     count_of(outcome.checkpoint_records, "record")));
  add_if(report.stop_reason == StopReason::converged &&
             report.gap > 0.05 * std::abs(report.objective.value_or(0)) + 1e-12,
         "The solver converged, but the gap is over 5% of the objective. That can happen with a "
         "large C or large weights; lower the tolerance to narrow it.");
  add_if(outcome.ranks > 1,
         fmt::format("{} MPI ranks sent {} bytes in {} collectives.", outcome.ranks,
                     with_commas(outcome.bytes_sent), with_commas(outcome.collectives)));
  return notes;
}

std::string why_constant(const Report& report) {
  if (report.stop_reason == StopReason::cancelled) {
    return "The fit was cancelled before it had a kernel model, so this one predicts a constant.";
  }
  std::string limit(name(report.stop_reason));
  std::ranges::replace(limit, '_', ' ');
  return fmt::format("The {} is too small for any kernel model, so this one predicts a constant.{}",
                     limit,
                     report.method == Method::exact
                         ? " The exact method needs all the rows; auto would use a sub-sample."
                         : "");
}

const char* why_stuck(const Fitted& fitted) {
  if (fitted.outcome.has_infinite_c) {
    return "With an infinite C there is a solution only if every row can be fitted without loss, "
           "and the solver found none. Use a finite C.";
  }
  if (fitted.report.stop_reason == StopReason::iteration_limit) {
    return "The solver reached its iteration limit before its tolerance. The usual cause is "
           "features on a large or uneven scale: standardise them, or lower C or gamma.";
  }
  return std::holds_alternative<Squared>(fitted.problem.loss)
             ? "The system is singular or too ill-conditioned to reach the tolerance in float64; "
               "this is the best solution found. Raise alpha, or check the features' scale."
             : "Rounding in float64 is larger than the tolerance. The usual cause is features on a "
               "large or uneven scale: standardise them, lower C or gamma, or raise the tolerance.";
}

std::string why_uncalibrated(const Fitted& fitted) {
  if (fitted.problem.task == Task::one_class) {
    return "There are no probabilities: they need five rows on each side of the boundary.";
  }
  if (fitted.classes.empty())
    return "There are no prediction intervals, as no row could be held out to measure the errors.";
  return fmt::format(
      "No row could be held out for {} of the {} class pairs, so their probabilities are the plain "
      "logistic function of the decision value, uncalibrated.",
      fitted.outcome.calibration.missing, fitted.intercepts.size());
}

Sentences warnings_on_fit(const Fitted& fitted, const Options& options) {
  const Outcome& outcome = fitted.outcome;
  Sentences warnings;
  if (outcome.is_constant) warnings.push_back(why_constant(fitted.report));
  if (outcome.lacks_margin) {
    warnings.emplace_back(
        "The classes overlap too much for so small a nu: the margin is within the tolerance of 0, "
        "so the model is largely arbitrary. Raise nu.");
  }
  if (outcome.calibration.missing > 0) warnings.push_back(why_uncalibrated(fitted));
  if (outcome.is_stuck) warnings.emplace_back(why_stuck(fitted));
  if (options.certified && !fitted.report.gap && warnings.empty()) {
    warnings.emplace_back("A certified fit was asked for, but it has no gap; the notes say why.");
  }
  return warnings;
}

}  // namespace

ModelParts worded(Fitted fitted, const Options& options) {
  Report& report = fitted.report;
  report.is_indefinite = fitted.outcome.gap.missing == NoGap::indefinite;
  report.reason = reason_for(fitted);
  report.notes = notes_on_fit(fitted, options);
  report.warnings = warnings_on_fit(fitted, options);
  return std::move(static_cast<ModelParts&>(fitted));
}

std::vector<std::string> notes_on(const GapFacts& gap) {
  Sentences notes;
  if (gap.missing != NoGap::none) notes.push_back(why_no_gap(gap));
  if (gap.is_weak) {
    notes.emplace_back(
        "The lower bound is weak, so the gap may be overstated. A better bound needs a pass over "
        "the kernel matrix: raise the budget.");
  }
  if (gap.is_untightened) {
    notes.emplace_back(
        "The rest of the budget is unspent: a tighter bound needs as much memory as an exact fit.");
  }
  if (gap.is_on_trust) {
    notes.emplace_back(
        "The lower bound assumes that the kernel is positive semi-definite. The entries seen so "
        "far agree with that, but do not prove it.");
  }
  return notes;
}

// These are the words in stored files, so they stay as they are whatever the sentences above
// become.
void recover_facts(Report& report) {
  const auto says = [&](std::string_view words) {
    return std::ranges::any_of(report.notes,
                               [&](const std::string& note) { return note.starts_with(words); });
  };
  report.is_indefinite = says("The kernel is not positive semi-definite, so there is no norm");
  report.holds_weights = says("The solver could not reach its tolerance with coefficients on");
}

}  // namespace mercer
