#include "fit/automatic.h"

#include <fmt/core.h>

#include <cmath>

#include "fit/pilot.h"
#include "io/text.h"
#include "methods/average.h"
#include "methods/linear_model.h"
#include "methods/nystrom.h"

namespace mercer {
namespace {

ModelParts because(std::string reason, ModelParts parts) {
  Report& report = parts.report;
  if (parts.support.empty() && parts.is_in_kernel_space() && report.rows_used == 0) {
    reason = "Chose a constant, as the limits allow nothing more.";
  } else if (report.method == Method::exact) {
    reason = report.stop_reason == StopReason::converged
                 ? "Chose exact, as the limits allow it."
                 : "Chose exact, as the limits reach all the rows.";
  }
  report.reason = std::move(reason);
  return parts;
}

std::string describe(const TrainingSet& set, const Verdict& verdict) {
  const auto show = [&](const ErrorEstimate& error) {
    return set.classifies() ? fmt::format("{:.1f}%", 100 * error.mean)
                            : fmt::format("{:.3g}", error.mean);
  };
  return fmt::format("a pilot's held-out {} was about {} for cells and {} for a sub-sample",
                     set.classifies() ? "error" : "loss", show(verdict.cells),
                     show(verdict.sample));
}

/// The cells' model, with the sub-sample's as its own expansion.
ModelParts blend(ModelParts cells, ModelParts sample, double cells_share) {
  if (cells.partition.cells.empty()) return cells.report.method == Method::exact ? cells : sample;
  for (Expansion& cell : cells.partition.cells) scale(cell, cells_share);
  scale(sample, 1 - cells_share);
  cells.report.notes.insert(cells.report.notes.begin(), sample.report.notes.front());
  static_cast<Expansion&>(cells) = std::move(static_cast<Expansion&>(sample));
  return cells;
}

class Chooser {
 public:
  explicit Chooser(const FitContext& context)
      : context_(context), subsampler_(std::in_place, context) {}

  ModelParts fit() {
    const Ceiling reach = subsampler_->reach();
    if (context_.set.problem().nu) {
      return subsample("Chose subsample, as the other approximations do not serve the nu forms.");
    }
    if (const char* reason = case_for_nystrom(reach)) return nystrom(reason);
    if (context_.options.certified) {
      return subsample(
          "Chose subsample, as a gap was asked for, and certifying it costs the least.");
    }
    if (context_.limits.rank.value_or(context_.all_rows()) < context_.all_rows()) {
      return subsample("Chose subsample, as the other limits allow no more rows than the rank.");
    }
    if (context_.start != nullptr && context_.start->report.method == Method::subsample) {
      return subsample("Chose subsample, to go on from the earlier model.");
    }
    if (subsampler_->pool() != nullptr) return by_budget(*subsampler_->pool());
    return by_effort();
  }

 private:
  /// Null unless the request itself settles it.
  [[nodiscard]] const char* case_for_nystrom(const Ceiling& reach) const {
    if (reach.limit == StopReason::converged) return nullptr;
    if (context_.options.landmarks.rule != LandmarkRule::automatic) {
      return "Chose nystrom, as a rule for its landmarks was given.";
    }
    if (!context_.oracle.is_semidefinite() ||
        context_.footprint.limit() < least_for_design(context_))
      return nullptr;
    if (reach.limit == StopReason::rank) {
      return "Chose nystrom, as it lets all the rows shape a model of that rank.";
    }
    const Index per_row = context_.limits.evaluations.value_or(0) / context_.all_rows();
    if (context_.options.certified && reach.limit == StopReason::budget && per_row >= 4) {
      return "Chose nystrom, as it has its gap for nothing.";
    }
    if (context_.start != nullptr && context_.start->report.method == Method::nystrom) {
      return "Chose nystrom, to go on from the earlier model.";
    }
    return nullptr;
  }

  ModelParts nystrom(std::string reason) {
    subsampler_.reset();
    return because(std::move(reason), fit_nystrom(context_));
  }

  ModelParts subsample(std::string reason) {
    subsampler_->run(context_.meter);
    return because(std::move(reason), subsampler_->finish());
  }

  ModelParts by_budget(Pool& pool) {
    const Index budget = context_.limits.evaluations.value_or(0);
    CellFitter cells(context_);
    constexpr Index least_for_a_pilot = 50'000;
    if (budget < least_for_a_pilot || 8 * cells.cost_of_finding() > static_cast<double>(budget) ||
        cells.size_for_budget() < 16) {
      return subsample("Chose subsample, as the budget is too small to try cells as well.");
    }
    return act_on(compare_by_budget(context_, pool, cells), cells);
  }

  ModelParts by_effort() {
    {
      Meter pilot(context_.meter, 0.06);
      subsampler_->run(context_.limits.seconds ? pilot : context_.meter);
    }
    if (subsampler_->model() == nullptr) {
      return subsample("Chose subsample, as the limits are too tight for a pilot.");
    }
    if (subsampler_->reach().limit == StopReason::converged) {
      return subsample("Chose subsample, as all the rows looked to be within reach, and were not.");
    }
    if (context_.footprint.limit() < PartFitter::least_bytes(context_)) {
      return subsample("Chose subsample, as the memory is too small for cells.");
    }
    CellFitter cells(context_);
    return act_on(compare_by_effort(context_, *subsampler_, cells), cells);
  }

  ModelParts act_on(const Verdict& verdict, CellFitter& cells) {
    if (verdict.sample.rows == 0) {
      return subsample(
          "Chose subsample, as the pilot held out too few rows to show anything better.");
    }
    const std::string evidence = describe(context_.set, verdict);
    if (verdict.is_low_rank) {
      return nystrom(
          fmt::format("Chose nystrom, as the kernel is nearly of low rank, and {}.", evidence));
    }
    if (verdict.underfits) {
      subsampler_.reset();
      return because(
          "Chose average, as a pilot found that a part of the rows does much worse with "
          "the problem's C than with its λ.",
          fit_average(context_));
    }
    if (verdict.cells_share == 0)
      return subsample(fmt::format("Chose subsample, as {}.", evidence));
    ModelParts sample = subsampler_->finish();
    subsampler_.reset();
    if (sample.report.method == Method::exact) return because({}, std::move(sample));
    ModelParts local = cells.fit();
    if (verdict.cells_share < 1) {
      return because(fmt::format("Chose a blend of {:.0f}% cells with a sub-sample, as {}.",
                                 100 * verdict.cells_share, evidence),
                     blend(std::move(local), std::move(sample), verdict.cells_share));
    }
    // At a deadline, the cells that were never reached are constants. A model that is thrown away
    // would count against a memory limit.
    const bool may_discard = context_.limits.seconds && !context_.limits.memory_bytes;
    if (local.report.rows_used > (may_discard ? context_.all_rows() * 4 / 5 : 0))
      return because(fmt::format("Chose cells, as {}.", evidence), std::move(local));
    sample.report.stop_reason = local.report.stop_reason;
    return because("Chose subsample, as the pilot left too little for cells.", std::move(sample));
  }

  const FitContext& context_;
  std::optional<Subsampler> subsampler_;
};

}  // namespace

ModelParts fit_automatically(const FitContext& context) {
  const bool can_be_exact = Stages(context).reach(context.meter).limit == StopReason::converged;
  if (can_be_exact && (!context.limits.seconds || context.set.is_closed_form())) {
    return because({}, fit_all_rows(context));
  }
  return Chooser(context).fit();
}

}  // namespace mercer
