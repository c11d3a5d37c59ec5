#include "methods/features.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "gram/fourier.h"
#include "io/text.h"
#include "methods/constant.h"
#include "methods/linear_model.h"
#include "training/sampler.h"

namespace mercer {
namespace {

ModelParts fit_on(const FitContext& context, const DesignRows& rows, Index pairs, bool is_stored) {
  const TrainingData& set = rows.data();
  context.meter.set_stage("computing features");
  Matrix frequencies = draw_frequencies(set.problem().kernel, pairs, set.x().columns(),
                                        context.options.seed, context.meter);
  const FourierMap map(frequencies);
  const double unit = 1 / std::sqrt(static_cast<double>(pairs));
  const auto compute = [&](Indices own, Lines<double> out, Meter& meter) {
    map.for_each_line(set.x(), rows.in_data(own), meter, [&](Index k, auto waves) {
      std::ranges::transform(waves, out[k], [unit](double wave) { return unit * wave; });
    });
  };
  const Design streamed(compute, map.size(), nullptr);
  std::optional<StoredDesign> stored;
  if (is_stored) stored.emplace(streamed, rows.size(), context.meter);

  // Nothing is known of the true kernel but that its entries are at most 1.
  const auto norm_bound = [&](const Output& /*output*/, const LinearIterate& at) {
    double sum = 0;
    for (const double dual : at.duals) sum += std::abs(dual);
    return std::pow(rows.comm().sum(sum), 2);
  };
  LinearFit fit = fit_linear(context, rows, stored ? stored->design() : streamed, norm_bound);
  for (double& weight : fit.weights) weight *= unit;

  ModelParts parts = set.blank_model();
  parts.intercepts = std::move(fit.intercepts);
  parts.fourier = {std::move(frequencies), std::move(fit.weights)};
  Report& report = parts.report = std::move(fit.report);
  report.method = Method::features;
  report.stop_reason = graver(report.stop_reason, StopReason::rank);
  report.notes.push_back(fmt::format("Fitted {} random features on {} of the {} rows.",
                                     io::with_commas(2 * pairs), io::with_commas(report.rows_used),
                                     io::with_commas(rows.all())));
  if (rows.is_whole())
    report.training_loss = fit.bounds.loss / static_cast<double>(set.total_rows());
  const double floor = fit.bounds.lower >= 0 ? 0 : -infinity;
  state_lower_bound(report, rows.is_whole() ? fit.bounds.lower : floor, set.total_rows(), true);
  return parts;
}

}  // namespace

ModelParts fit_features(const FitContext& context) {
  const Ceiling rows = plan_rows(context);
  if (rows.size < context.least_rows()) return fit_constant(context, Method::features, rows.limit);
  const Examples examples(context.set, Sampler(context.set, context.options.seed).take(rows.size));
  return fit_features(context, {context, examples});
}

ModelParts fit_features(const FitContext& context, const DesignRows& rows) {
  // The frequencies are packed for the tiles, and a stored design is read through a streamed one.
  const DesignPlan plan(context, rows, [&](Index rank) {
    return 8 * (rank + 64) * context.set.x().columns() + Design::working_bytes(rank, false) +
           8 * rank * 32 * thread_count();
  });
  // More features always help, but ever less once they far outnumber the rows.
  const Ceiling useful{std::max<Index>(512, 8 * rows.comm().sum(rows.size())), StopReason::rank};
  const auto pairs = [&] {
    const Ceiling rank =
        plan.most(context.limits.rank ? Ceiling{*context.limits.rank, StopReason::rank} : useful);
    return Ceiling{rank.size / 2, rank.limit};
  };
  auto parts = climb(
      context.meter, 16, 1.7, pairs,
      [&](Index count) { return fit_on(context, rows, count, plan.can_store(2 * count)); },
      rows.comm());
  if (parts) return std::move(*parts);
  return fit_constant(context, Method::features,
                      context.meter.interruption().value_or(pairs().limit));
}

}  // namespace mercer
