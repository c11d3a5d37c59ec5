// The features method: a linear model on random Fourier features (gram/fourier.h), held in memory
// where they fit and otherwise computed again in every pass.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "evaluate/claims.h"
#include "gram/fourier.h"
#include "methods/growth.h"
#include "methods/linear_fit.h"
#include "methods/linear_method.h"

namespace mercer {
namespace {

Fitted fit_on_waves(const FitContext& context, const SolverRows& rows, Index pairs,
                    bool is_stored) {
  const Rows& set = rows.data();
  context.meter.set_stage("computing features");
  Matrix frequencies = draw_frequencies(set.problem().kernel, pairs, set.x().columns(),
                                        context.options.seed, context.meter);
  const FourierMap map(frequencies);
  const double unit = 1 / std::sqrt(static_cast<double>(pairs));
  const auto compute = [&](Indices own, RowPointers<double> out, Meter& meter) {
    map.for_each_row(set.x(), rows.in_data(own), meter, [&](Index k, auto waves) {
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

  Fitted parts{set.blank_model()};
  parts.intercepts = std::move(fit.intercepts);
  parts.fourier = {std::move(frequencies), std::move(fit.weights)};
  Report& report = parts.report = std::move(fit.report);
  report.method = Method::features;
  report.stop_reason = graver(report.stop_reason, StopReason::rank);
  parts.outcome.size = 2 * pairs;
  if (rows.is_whole())
    report.training_loss = fit.bounds.loss / static_cast<double>(set.total_rows());
  const double floor = fit.bounds.lower >= 0 ? 0 : -infinity;
  parts.outcome.gap.missing =
      state_lower_bound(report, rows.is_whole() ? fit.bounds.lower : floor, set.total_rows(), true);
  return parts;
}

/// The frequencies are packed for the tiles, and a stored design is read through a streamed one.
Index bytes_for_waves(const Facts& facts, const Options& /*options*/, Index rank, bool /*apart*/) {
  return 8 * (rank + 64) * facts.columns + Design::working_bytes(rank, false) +
         8 * rank * 32 * facts.threads;
}

/// More features always help, but ever less once they far outnumber the rows.
Ceiling wanted_waves(const Limits& limits, const Options& /*options*/, Index rows) {
  return {limits.rank.value_or(std::max<Index>(512, 8 * rows)), StopReason::rank};
}

Fitted fit_features(const FitContext& context, const SolverRows& rows, const DesignRoom& room) {
  const Ceiling wanted =
      wanted_waves(context.limits, context.options, rows.comm().sum(rows.size()));
  const auto pairs = [&] {
    const Ceiling rank = room.most(wanted, context.left());
    return Ceiling{rank.size / 2, rank.limit};
  };
  const auto fit = [&](Index count) {
    return fit_on_waves(context, rows, count, !rows.comm().any(!room.can_store(2 * count)));
  };
  return grow_model(context.meter, {.first = 16, .power = 1.7}, pairs, fit, rows.comm());
}

constexpr LinearMethod on_waves{bytes_for_waves, wanted_waves, fit_features};

}  // namespace

std::optional<std::string> needs_fourier_features(Method /*method*/, const Problem& problem) {
  if (has_fourier_features(problem.kernel)) return std::nullopt;
  return fmt::format(
      "random features need a shift-invariant kernel (rbf, laplacian or matern), not {}; exact, "
      "subsample, nystrom, cells and average can serve it",
      name(problem.kernel));
}

// It is chosen for a model without training rows, which no other method may stand in for. No number
// of features is exact, so they need a limit.
extern constexpr MethodSpec features_method =
    linear_spec<on_waves, Method::features>({.objection = needs_fourier_features,
                                             .is_in_kernel_space = false,
                                             .gives_way = MethodSpec::Exact::never,
                                             .default_rank = 1024});

}  // namespace mercer
