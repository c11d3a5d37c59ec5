// Theorem 3, and the two things that it does not say.
#include <fmt/core.h>
#include <mercer/transform.h>

#include <algorithm>
#include <cmath>

#include "lab/experiments.h"
#include "lab/learners.h"
#include "lab/ledger.h"

namespace mercer::lab {
namespace {

Execution execution_for(const Oracle& oracle) { return {.cancel = Ledger::cancel_flag(oracle)}; }

Matrix features_by(const Model& map, const MatrixView& x, const Oracle& oracle) {
  return {transform(map, x, execution_for(oracle)), x.rows(), map.outputs()};
}

/// The best landmarks that there are: one row from each of d blocks.
Matrix nystrom_map(const Oracle& oracle) {
  const Setting& setting = oracle.setting();
  std::vector<Index> landmarks(setting.d);
  for (Index k = 0; k < setting.d; ++k) landmarks[k] = k * (setting.m / setting.d);
  const Matrix x = row_numbers(setting.m);
  return features_by(
      fit_nystrom_features(x, kernel_of(oracle), landmarks, {}, execution_for(oracle)), x, oracle);
}

/// Theorem 3 lets a map see the points. They are the same in every instance: only the signs differ.
/// It takes half of the rank. With all of it, its expected Δ is nearer to the bound than a mean
/// over a few random signs can resolve.
Matrix random_map(const Oracle& oracle) {
  const Matrix x = Instance(oracle.setting(), 0).points(Gaussian{});
  return features_by(
      random_features(Gaussian{}, x.columns(), oracle.setting().d / 2, oracle.seed()), x, oracle);
}

Matrix label_map(const Oracle& oracle) {
  std::vector<double> feature = oracle.targets();
  for (double& value : feature) value /= std::sqrt(2 * oracle.setting().d);
  return {std::move(feature), oracle.setting().m, 1};
}

void claim_predictor_is_lower(Workbench& bench) {
  const std::vector<const Measurement*> curve = bench.of(name(Method::nystrom));
  const auto bound_of = [](const Measurement* measurement) {
    return bounds(measurement->setting).front().value;
  };
  const bool holds = std::ranges::all_of(curve, [&](const Measurement* measurement) {
    const Setting& setting = measurement->setting;
    return setting.lambda * setting.d >= 1 || mean_error(*measurement) < bound_of(measurement);
  });
  bench.claim(
      "First caveat: for λd < 1, the ordinary Nyström predictor of rank d is below the "
      "bound, which is about other coefficients.",
      holds,
      fmt::format("At λd = 1/4, nystrom has Δ = {:.3g}, and the bound is {:.3g}.",
                  mean_error(*curve.at(0)), bound_of(curve.at(0))));
}

void claim_labels_escape(Workbench& bench) {
  bool holds = true;
  double worst = 0;
  for (const Measurement* measurement : bench.of(feature_names[2])) {
    holds = holds && std::abs(mean_error(*measurement)) < 1e-12;
    worst = std::max(worst, std::abs(mean_error(*measurement)));
  }
  bench.claim("Second caveat: one feature that is made from the labels reaches Δ = 0.", holds,
              fmt::format("Its Δ is at most {:.1e}.", worst));
}

}  // namespace

void try_theorem3(Workbench& bench) {
  constexpr Index d = 16;
  bench.experiment().description =
      "There are 2d = 32 equal blocks with random signs, and no budget. With K′ the matrix of up "
      "to d "
      "features, the coefficients (K′ + λm/2·I)⁻¹y are used with the true kernel. The bound is "
      "1/(2(λd)²(1 + λd)). Here there are d Nyström features, d/2 random ones, or one from the "
      "labels.";
  std::vector<Learner> learners{make_learner(zero_name), make_learner(name(Method::nystrom))};
  const std::array maps{nystrom_map, random_map, label_map};
  for (std::size_t k = 0; k < maps.size(); ++k) {
    learners.push_back(
        {.name = std::string(feature_names[k]), .features = maps[k], .is_thread_safe = true});
  }
  std::ranges::copy_if(bench.plan().learners, std::back_inserter(learners),
                       [](const Learner& learner) { return learner.features != nullptr; });
  std::vector<Setting> settings;
  for (const double product : {0.25, 0.5, 1.0, 2.0, 4.0}) {
    settings.push_back(theorem3(product / d, d));
  }
  bench.measure(settings, [&](const Setting& /*setting*/) { return learners; });
  bench.claim_bounds("Features that ignore the labels are on or above the bound.");
  claim_predictor_is_lower(bench);
  claim_labels_escape(bench);
}

}  // namespace mercer::lab
