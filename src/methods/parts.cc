#include "methods/parts.h"

#include <algorithm>
#include <array>
#include <mutex>

#include <atomic>
#include <cmath>
#include "compute/parallel.h"
#include "kernels/kernels.h"
#include "methods/pool.h"
#include "methods/reach.h"
#include "training/sampler.h"

namespace mercer {

namespace {

/// A part's model is so far from the optimum that the solver's last steps would change no error.
constexpr double part_looseness = 20;

/// For a tree or a deal of the rows, and two more copies of the coefficients.
Index kept_bytes(const Facts& facts, Index rows) {
  return 8 * (10 + 2 * facts.outputs_per_row()) * rows;
}

/// The largest that fit in the memory, that many at once. Under a budget, each retains its matrix.
Index part_within(const Footprint& footprint, const Limits& limits, Index rows, Index at_once) {
  const Footprint own = footprint.divided(at_once, kept_bytes(footprint.facts(), rows));
  return largest(rows, [&](Index n) {
    return limits.evaluations ? own.can_retain(n) : !own.refuses(own.least(n));
  });
}

/// Each thread solves a part, unless fewer must for the parts to be of an ample size.
Ceiling largest_part(const Footprint& footprint, const Limits& limits, Index rows) {
  Ceiling size{rows};
  size.cap(std::max(part_within(footprint, limits, rows, footprint.facts().threads),
                    std::min(ample_part, part_within(footprint, limits, rows, 1))),
           StopReason::memory_limit);
  return size;
}

Index parts_at_once(const Footprint& footprint, const Limits& limits, Index rows) {
  const Index size = largest_part(footprint, limits, rows).size;
  return std::max<Index>(1, largest(footprint.facts().threads, [&](Index count) {
                           return part_within(footprint, limits, rows, count) >= size;
                         }));
}

Index bytes_of_least_part(const Footprint& footprint) {
  const Index rows = footprint.facts().least_rows();
  return footprint.least(rows) + footprint.to_retain(rows);
}

/// The rows may have half of the memory that the least part leaves.
double rows_in_memory(const Footprint& footprint) {
  const Index spare = std::max<Index>(0, footprint.limit() - bytes_of_least_part(footprint));
  return to_double(spare) / 2 / to_double(kept_bytes(footprint.facts(), 1));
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
  ExactFit fit{{set.blank_model()}};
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

Index least_for_parts(const Footprint& footprint, const Options& /*options*/) {
  const Facts& facts = footprint.facts();
  return std::min(footprint.least(facts.rows),
                  bytes_of_least_part(footprint) + 2 * kept_bytes(facts, facts.least_rows()));
}

Sizes size_parts(const Footprint& footprint, const Limits& limits, const Options& options,
                 PartsBudget by_budget) {
  const Facts& facts = footprint.facts();
  Ceiling rows{facts.rows};
  rows.cap(limits.rank, StopReason::rank);
  if (limits.memory_bytes) {
    rows.cap(static_cast<Index>(rows_in_memory(footprint)), StopReason::memory_limit);
  }
  Sizes sizes = by_budget(facts, limits, options, rows);
  sizes.width.cap(largest_part(footprint, limits, sizes.rows.size).size, StopReason::memory_limit);
  return sizes;
}

std::optional<Sizes> size_parts_spread(const Footprint& footprint, const Limits& limits,
                                       const Options& options, PartsBudget by_budget) {
  const Facts& facts = footprint.facts();
  const Index piece = rows_of_piece(footprint);
  // A certificate leaves a budget or a deadline too few rows for more than one piece.
  if (options.certified || piece < facts.least_rows()) return std::nullopt;
  Ceiling rows{facts.rows};
  rows.cap(limits.rank, StopReason::rank);
  const double share = rows_in_memory(footprint.of_piece(piece)) / to_double(piece);
  if (limits.memory_bytes && share < 1) {
    rows.cap(static_cast<Index>(share * to_double(facts.rows)), StopReason::memory_limit);
  }
  Sizes sizes = by_budget(facts, limits, options, rows);
  const Index own = std::min(static_cast<Index>(std::min(share, 1.0) * to_double(piece)),
                             sizes.rows.size / facts.ranks);
  sizes.width.cap(largest_part(footprint.of_piece(piece), limits, own).size,
                  StopReason::memory_limit);
  return sizes;
}

Index rows_of_piece(const Footprint& footprint) {
  return footprint.rows_within(0.4, 3, 140 + 16 * footprint.facts().outputs_per_row());
}

Cost cost_of_parts(const Footprint& footprint, Index rows, Index width) {
  const Cost one = cost_of_solve(footprint, rows, width);
  const double count = to_double(rows) / to_double(std::max<Index>(std::min(rows, width), 1));
  return {count * one.entries, one.bytes, count * one.seconds};
}

double worth_of_parts(double rows, double width) {
  return rows * std::pow(std::min(1.0, width / std::clamp(rows, 1.0, to_double(ample_part))), 0.25);
}

PartFitter::PartFitter(const FitContext& context, Index rows)
    : context_(context),
      options_(context.options),
      at_once_(parts_at_once(context.footprint, context.limits, rows)),
      footprint_(context.footprint.divided(at_once_, kept_bytes(context.footprint.facts(), rows))),
      most_rows_(largest_part(context.footprint, context.limits, rows)) {
  options_.cache_bytes /= at_once_;
}

Index PartFitter::cost(Index rows) const {
  return Pool::cost(context_.oracle.is_expensive(), rows);
}

void PartFitter::fit(const Work& work, Meter& meter) const {
  std::mutex taking;
  Index finished = 0;
  meter.set_stage("solving parts");
  std::atomic<Index> next = 0;
  parallel_for(std::min(at_once_, work.count), 1, [&](Index, Index) {
    for (Index part = next++; part < work.count && !meter.interruption(); part = next++) {
      const double most = work.share * static_cast<double>(cost(work.size_of(part)));
      Meter own(meter, Meter::Allowance{static_cast<Index>(most)});
      std::optional<ExactFit> fit = fit_one(work, part, own);
      const std::lock_guard lock(taking);
      if (fit) work.take(part, std::move(*fit));
      meter.set_progress(static_cast<double>(++finished) / static_cast<double>(work.count));
    }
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
    // A row is passed over for good, so it must first meet the classes that it could be taken for.
    if (work.screens) bring_rare_classes_forward(context_.set, rows, 1);
    Pool pool(within, std::move(rows), [&](Index row, Index) { return work.weight_of(row); });
    if (work.screens) {
      pool.grow(meter);
    } else {
      pool.add(count, meter);
    }
    fit = pool.solve(meter, part_looseness);
  } else {
    fit = fit_exact(within, weighted_sample(rows, work.weight_of),
                    {.retain = should_retain(within, count),
                     .is_last_resort = false,
                     .looseness = count == context_.all_rows() ? 1 : part_looseness});
  }
  if (fit && is_interruption(fit->model.report.stop_reason) && meter.interruption())
    return std::nullopt;
  return fit;
}

void add_part(Report& report, const Report& part) {
  report.iterations.resize(part.iterations.size());
  std::ranges::transform(report.iterations, part.iterations, report.iterations.begin(),
                         std::plus());
  report.rows_used += part.rows_used;
  if (is_trouble(part.stop_reason)) report.stop_reason = part.stop_reason;
}

}  // namespace mercer
