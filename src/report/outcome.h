/// What happened in a fit or a certificate, as facts. wording.h puts them into sentences, and
/// nothing reads those back. They are plain values, which ranks can send each other as bytes.
#pragma once

#include <mercer/model.h>

#include <optional>

namespace mercer {

/// Why a plan has its method.
enum class Why {
  asked,     ///< The caller named it, or gave no limit.
  no_limit,  ///< The caller named another, which with no limit is the exact one.
  // The rest are for `auto` under a limit.
  limits_allow,
  nu_form,
  landmarks_given,
  rank_binds,
  rank_is_ample,
  indefinite,
  free_gap,
  cheapest_gap,
  lowest_objective,
  warm_start,
  small_budget,
  tiny_pairs,
  rare_class,
  small_memory,
  spares_rows,
  // These follow a pilot.
  near_exact,
  no_pilot_model,
  seemed_in_reach,
  few_held_out,
  low_rank,
  underfits,
  held_out_errors,
  cells_unfinished,
};

struct Choice {
  Why why = Why::asked;
  double cells_error = 0;  ///< On the pilot's held-out rows.
  double sample_error = 0;
  double cells_share = 1;  ///< Below 1, the rest of the model is a sub-sample's.
};

enum class NoGap {
  none,
  indefinite,
  overflow,
  no_lower_bound,
  outside_space,    ///< Cells and random features have no norm.
  takes_a_pass,     ///< The model was fitted on a part of the rows, or by no dual solver.
  closed_form,      ///< The gap is 0, but the objective takes a pass.
  stray_intercept,  ///< A constant, for a problem with no intercept.
  fit_stopped,
  pass_stopped,
  too_expensive,
  unknown_problem,
};

struct GapFacts {
  NoGap missing = NoGap::none;
  Index cost = 0;               ///< Of one that is `too_expensive`.
  bool is_weak = false;         ///< The budget ran out before the model's own lower bound.
  bool is_untightened = false;  ///< There was budget to raise that, but no memory for the solver.
  bool is_on_trust = false;     ///< It assumes that a kernel without a formula is semi-definite.
  double allowance = 0;  ///< For the objective's rounding. It has been taken from the lower bound.
};

struct CalibrationFacts {
  Index scored_rows = 0;
  Index missing = 0;  ///< Outputs that had no row to go on.
};

struct Outcome {
  Choice choice{};
  Index all_rows = 0;     ///< With any weight.
  Index drawn_rows = 0;   ///< Of a random part that stood for them, if any did.
  Index spared_rows = 0;  ///< That it did without, to be scored on them.
  Index size = 0;         ///< Landmarks, columns, features, cells or averaged models.
  Index regions = 0;      ///< That the cells were fitted in, one at a time.
  Index blended_rows = 0;
  Index batch_rows = 0;                ///< In a stochastic step, which has `size` new features.
  std::optional<LandmarkRule> rule{};  ///< Empty if the landmarks were given.
  Index dropped_landmarks = 0;
  bool is_streamed = false;
  bool is_constant = false;
  bool is_stuck = false;  ///< A solver ended short of its tolerance, and no limit made it.
  bool has_infinite_c = false;
  bool lacks_margin = false;
  bool was_levelled = false;  ///< A one-class model's offset was set on the spared rows.
  bool started_afresh = false;
  bool kept_start =
      false;  ///< The model is the one to resume from, as the limits bought no better.
  bool outgrew_sample = false;  ///< The model to resume from did.
  std::optional<Index> time_as_budget{};
  GapFacts gap{};
  CalibrationFacts calibration{};
  Index checkpoint_records = 0;
  Index ranks = 1;
  Index bytes_sent = 0;
  Index collectives = 0;
};

/// A model whose report has no sentences yet.
struct Fitted : ModelParts {
  Outcome outcome{};
  /// Of all the examples (evaluate/clearances.h), if a certificate was asked for and they are
  /// known.
  std::vector<double> clearances{};
};

struct Certified : Certificate {
  GapFacts facts{};
  std::vector<double> clearances{};  ///< As in Fitted.
};

}  // namespace mercer
