#include "methods/parts.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "compute/parallel.h"
#include "kernels/kernels.h"
#include "methods/pool.h"
#include "training/sampler.h"

namespace mercer {

namespace {

/// For a tree or a deal of the rows, and two more copies of the coefficients.
Index kept_bytes(const FitContext& context) {
  return 8 * (10 + 2 * context.set.outputs_per_row()) * context.all_rows();
}

std::string record_of(const ExactFit& fit, const Meter& meter) {
  const ModelParts& model = fit.model;
  const Report& report = model.report;
  // A later run under a budget must see it go as this one did, or it would plan other parts.
  const Index spent = meter.evaluations_left() ? meter.spent() : 0;
  std::string record;
  put_values<Index>(record,
                    std::array<Index, 4>{spent, report.rows_used, static_cast<Index>(report.method),
                                         static_cast<Index>(report.stop_reason)});
  for (const auto* numbers : {&model.support, &model.class_sizes, &report.iterations})
    put_values<Index>(record, *numbers);
  for (const auto* values : {&model.coefficients, &model.intercepts})
    put_values<double>(record, *values);
  put_values<double>(record, std::array{model.prediction_tolerance});
  put_values<Bounds>(record, fit.bounds ? std::span(&*fit.bounds, 1) : std::span<const Bounds>());
  return record;
}

std::optional<ExactFit> restore(std::string_view record, const TrainingSet& set, Meter& meter) {
  const std::vector<Index> facts = take_values<Index>(record);
  try {
    meter.charge(facts[0]);
  } catch (const Interrupted&) {
    return std::nullopt;
  }
  ExactFit fit{set.blank_model()};
  ModelParts& model = fit.model;
  Report& report = model.report = {.method = static_cast<Method>(facts[2]),
                                   .stop_reason = static_cast<StopReason>(facts[3]),
                                   .rows_used = facts[1]};
  for (auto* numbers : {&model.support, &model.class_sizes, &report.iterations})
    *numbers = take_values<Index>(record);
  for (auto* values : {&model.coefficients, &model.intercepts})
    *values = take_values<double>(record);
  model.prediction_tolerance = take_values<double>(record).front();
  for (const Bounds& bounds : take_values<Bounds>(record)) fit.bounds = bounds;
  model.support_vectors = set.vectors(model.support);
  return fit;
}

}  // namespace

Index PartFitter::least_bytes(const FitContext& context) {
  const Footprint& footprint = context.footprint;
  const Index rows = context.least_rows();
  const Index one = footprint.least(rows) - footprint.shared() + footprint.to_retain(rows);
  return footprint.shared() + kept_bytes(context) + thread_count() * one;
}

PartFitter::PartFitter(const FitContext& context)
    : context_(context),
      options_(context.options),
      footprint_(context.footprint.divided(thread_count(), kept_bytes(context))) {
  options_.cache_bytes /= thread_count();
}

Ceiling PartFitter::most_rows(Index wanted) const {
  const auto fits = [&](Index n) {
    if (context_.limits.evaluations) return footprint_.can_retain(n);
    return !context_.limits.memory_bytes || footprint_.least(n) <= footprint_.limit();
  };
  Ceiling rows{wanted};
  rows.cap(largest(wanted, fits), StopReason::memory_limit);
  return rows;
}

Index PartFitter::cost(Index rows) const { return Pool::cost(context_.oracle, rows); }

void PartFitter::fit(const Work& work, Meter& meter) const {
  std::mutex taking;
  Index finished = 0;
  meter.set_stage("solving parts");
  parallel_for(work.count, 1, [&](Index part, Index) {
    if (meter.interruption()) return;
    const double most = work.share * static_cast<double>(cost(work.size_of(part)));
    Meter own(meter, Meter::Allowance{static_cast<Index>(most)});
    std::optional<ExactFit> fit = fit_one(work, part, own);
    const std::lock_guard lock(taking);
    if (fit) work.take(part, std::move(*fit));
    meter.set_progress(static_cast<double>(++finished) / static_cast<double>(work.count));
  });
}

std::optional<ExactFit> PartFitter::fit_one(const Work& work, Index part, Meter& meter) const {
  std::vector<Index> rows = work.rows_of(part);
  // Nothing tells whether a function of the user's is still the same one.
  if (!context_.journal || !has_formula(context_.set.problem().kernel))
    return solve(work, std::move(rows), meter);
  const Sample sample = weighted_sample(rows, work.weight_of);
  const Journal journal = context_.journal.within(sample.rows).within(sample.weights);
  const Index key = meter.evaluations_left().value_or(-1);
  if (const std::string record = journal.find(key); !record.empty())
    return restore(record, context_.set, meter);
  std::optional<ExactFit> fit = solve(work, std::move(rows), meter);
  // An exact model of all the rows has a fuller report, and its solver keeps its own records.
  if (fit && fit->model.report.method != Method::exact)
    journal.put(key, std::as_bytes(std::span<const char>(record_of(*fit, meter))));
  return fit;
}

std::optional<ExactFit> PartFitter::solve(const Work& work, std::vector<Index> rows,
                                          Meter& meter) const {
  const Index count = std::ssize(rows);
  const FitContext within = context(meter);
  std::optional<ExactFit> fit;
  if (context_.limits.evaluations) {
    Pool pool(within, std::move(rows), [&](Index row, Index) { return work.weight_of(row); });
    if (work.screens) {
      pool.grow(meter);
    } else {
      pool.add(count, meter);
    }
    fit = std::move(pool.fit());
  } else {
    fit = fit_exact(within, weighted_sample(rows, work.weight_of),
                    {should_retain(within, count), false});
  }
  if (fit && is_interruption(fit->model.report.stop_reason)) return std::nullopt;
  return fit;
}

void add_part(Report& report, const Report& part) {
  report.iterations.resize(part.iterations.size());
  std::ranges::transform(report.iterations, part.iterations, report.iterations.begin(),
                         std::plus());
  report.rows_used += part.rows_used;
  if (part.stop_reason == StopReason::iteration_limit ||
      part.stop_reason == StopReason::precision) {
    report.stop_reason = part.stop_reason;
  }
}

void scale(Expansion& expansion, double factor) {
  for (double& coefficient : expansion.coefficients) coefficient *= factor;
  for (double& intercept : expansion.intercepts) intercept *= factor;
}

}  // namespace mercer
