// The experiments on a budget of kernel evaluations: sections 2, 3 and 5.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/text.h"
#include "lab/experiments.h"
#include "lab/learners.h"
#include "lab/setting.h"
#include "lab/statistics.h"

namespace mercer::lab {
namespace {

constexpr double fixed_lambda = 1.0 / 256;

/// The paper's, and the library's if it was run.
std::vector<std::string> subsamplers(const Workbench& bench) {
  std::vector<std::string> names{std::string(paper_name), std::string(name(Method::subsample))};
  std::erase_if(names, [&](const std::string& learner) { return bench.of(learner).empty(); });
  return names;
}

void claim_lemma3(Workbench& bench) {
  const auto fewest = std::ranges::min_element(
      bench.experiment().measurements, {},
      [](const Measurement& one) { return one.bounds.empty() ? 1 : one.missed.mean; });
  bench.claim("Every learner on the oracle misses more than half of the pairs (Lemma 3).",
              fewest->missed.mean > 0.5,
              fmt::format("The fewest is {:.1f}%, by {} at d = {}.", 100 * fewest->missed.mean,
                          fewest->learner, fewest->setting.d));
}

void fit_slopes(Workbench& bench, std::span<const Setting> settings) {
  for (const Measurement& last : bench.experiment().measurements) {
    if (last.setting != settings.back()) continue;
    std::vector<double> budgets;
    std::vector<double> errors;
    for (const Measurement* measurement : bench.of(last.learner)) {
      if (!(mean_error(*measurement) > 0)) continue;
      budgets.push_back(static_cast<double>(measurement->setting.budget.value_or(0)));
      errors.push_back(mean_error(*measurement));
    }
    if (errors.size() < settings.size()) continue;
    bench.experiment().slopes.push_back({last.learner, logarithmic_slope(budgets, errors)});
  }
}

/// Every learner, at each d, with the largest budget that the theorems allow.
void sweep(Workbench& bench, Index most, const std::function<Setting(Index)>& setting_of) {
  std::vector<Setting> settings;
  for (Index d = 64; d <= most; d *= 2) settings.push_back(setting_of(d));
  bench.measure(settings, bench.methods());
  fit_slopes(bench, settings);
  bench.claim_bounds("Every learner that returns coefficients is on or above each bound.");
  claim_lemma3(bench);
}

void claim_slope(Workbench& bench, double wanted, std::string_view in_words) {
  const auto slope_of = [&](std::string_view learner) {
    const auto& slopes = bench.experiment().slopes;
    const auto found = std::ranges::find(slopes, learner, &Experiment::Slope::learner);
    return found == slopes.end() ? std::nan("") : found->value;
  };
  bool holds = true;
  std::vector<std::string> figures;
  for (const std::string& learner : subsamplers(bench)) {
    holds = holds && std::abs(slope_of(learner) - wanted) <= 0.05;
    figures.push_back(fmt::format("{:.3f} for {}", slope_of(learner), learner));
  }
  bench.claim(
      fmt::format("Sub-sampling's slope against the budget is within 0.05 of {}.", in_words), holds,
      fmt::format("It is {}. The control, the zero model, has {:.3f}: the targets shrink "
                  "with d, so a slope alone shows nothing.",
                  fmt::join(figures, " and "), slope_of(zero_name)));
}

/// That the learner goes from about the zero model's error to under a twentieth of it.
void claim_fall(Workbench& bench, const std::string& learner, std::string_view result) {
  std::vector<const Measurement*> curve = bench.of(learner);
  std::erase_if(curve, [&](const Measurement* measurement) {
    return result_behind(measurement->setting) != result;
  });
  const auto figure = [](const Measurement* measurement) {
    return fmt::format("{:.3g} at B = {}", share_of_zero(*measurement),
                       io::with_commas(measurement->setting.budget.value_or(0)));
  };
  bench.claim(
      fmt::format("In the setting of {}, the error of {} is over half the zero model's below "
                  "0.06d², and under a twentieth of it well past d².",
                  result, learner),
      share_of_zero(*curve.front()) > 0.5 && share_of_zero(*curve.back()) < 0.05,
      fmt::format("Its share is {} and {}.", figure(curve.front()), figure(curve.back())));
}

void claim_points(Workbench& bench) {
  const Setting setting{.d = 8, .m = 256, .loss = Squared{}, .lambda = 0.1, .outside = 0.25};
  const Instance instance(setting, bench.harness().instance_seed(setting, 0));
  double worst = 0;
  for (const Kernel& kernel : {Kernel(Linear{}), Kernel(Polynomial{}), Kernel(Gaussian{})}) {
    const double error = instance.error(fit_points(instance, kernel, bench.harness().execution()));
    worst = std::max(worst, std::abs(error));
  }
  bench.claim(
      "As points, an instance is the same problem for the linear, polynomial and Gaussian "
      "kernels (section 2).",
      worst < 1e-9,
      fmt::format("With entries of 1 and 0.25, the exact method's Δ is at most {:.1e}.", worst));
}

}  // namespace

std::string_view result_behind(const Setting& setting) {
  if (setting.radius) return "Theorem 1";
  return is_classification(setting.loss) ? "Corollary 3" : "Corollary 2";
}

void try_theorem1(Workbench& bench) {
  bench.experiment().description =
      "The target is 1/√d, ‖f‖² ≤ 2, m = 128d, and the budget B is the largest below 0.06d². The "
      "bound is 1/(70√d), which falls as B^(−1/4) (Corollary 1).";
  sweep(bench, 1024, [](Index d) { return theorem1({.d = d}); });
  claim_slope(bench, -0.25, "−1/4");
}

void try_corollary2(Workbench& bench) {
  bench.experiment().description =
      "λ = 1/256, the target is 1/(4λd), m = 128d, and the budget B is the largest below 0.06d². "
      "The bound is 1/(960λd), which falls as B^(−1/2).";
  sweep(bench, 1024, [](Index d) { return corollary2(fixed_lambda, {.d = d}); });
  claim_slope(bench, -0.5, "−1/2");
}

void try_corollary3(Workbench& bench) {
  bench.experiment().description =
      "Every label is 1, λ = 1/(4d), m = 128d, and the budget B is the largest below 0.06d². The "
      "bound is λd/60 = 1/240, however large B is.";
  sweep(bench, 512, [](Index d) { return corollary3(0.25 / d); });
}

void try_corollary4(Workbench& bench) {
  bench.experiment().description =
      "The target is 1, λ = 1/256, m = 128d, and the budget B is the largest below 0.06d². The "
      "bound is λd/(60(1 + 2λd)⁴), and that of Theorem 2, from which it comes, is higher.";
  sweep(bench, 512, [](Index d) { return corollary4(fixed_lambda, {.d = d}); });
}

void try_theorem2(Workbench& bench) {
  bench.experiment().description =
      "A loss with no corollary. Every label is 1, λ = 1/(16d), m = 128d, and the budget B is the "
      "largest below 0.06d².";
  sweep(bench, 256, [](Index d) { return theorem2(Logistic{}, 0.0625 / d, 1, {.d = d}); });
}

void try_threshold(Workbench& bench) {
  constexpr Index d = 16;
  bench.experiment().description =
      "Here d = 16 is fixed, and the budget grows from below 0.06d² to 256d², which is 1/64 of the "
      "matrix. The library's subsample keeps C, not λ, so where λ > 0 it underfits, and its error "
      "falls slowly. The auto method detects that, and keeps λ.";
  std::vector<Setting> settings;
  for (Setting setting :
       {theorem1({.d = d}), corollary2(fixed_lambda, {.d = d}), corollary3(0.25 / d)}) {
    settings.push_back(setting);
    for (Index budget = d * d / 4; budget <= 256 * d * d; budget *= 4) {
      setting.budget = budget;
      settings.push_back(setting);
    }
  }
  bench.measure(settings, bench.methods());
  for (const std::string& learner : subsamplers(bench)) claim_fall(bench, learner, "Theorem 1");
  for (const char* result : {"Corollary 2", "Corollary 3"}) {
    claim_fall(bench, std::string(paper_name), result);
    const std::string automatic(name(Method::automatic));
    if (!bench.of(automatic).empty()) claim_fall(bench, automatic, result);
  }
  bench.claim_bounds("Below 0.06d², every learner is on or above each bound.");
}

void try_linear_loss(Workbench& bench) {
  bench.experiment().description =
      "With the loss y·u, α = −y/(λm) is optimal for every matrix. Here d = 64, λ = 1/256, and the "
      "budget is 0.";
  const std::array settings{
      Setting{.d = 64, .m = 8192, .loss = LinearLoss{}, .lambda = fixed_lambda, .budget = 0}};
  std::vector<Method> methods = bench.methods();
  if (std::ranges::count(methods, Method::exact) == 0) methods.push_back(Method::exact);
  bench.measure(settings, methods);
  const Measurement& exact = *bench.of(name(Method::exact)).at(0);
  bench.claim(
      "The exact method reaches Δ = 0 with no evaluation.",
      std::abs(share_of_zero(exact)) < 1e-12 && most_evaluations(exact) == 0,
      fmt::format("Its Δ is {:.2g} after {}, and the zero model's is {:.3g}.", mean_error(exact),
                  io::count_of(most_evaluations(exact), "evaluation"), exact.zero_error));
}

void try_variants(Workbench& bench) {
  bench.experiment().description =
      "Theorem 1's setting at d = 1,024, then with rows drawn independently (section 5), and then "
      "with 0.5 outside the blocks (section 2). The paper expects its results to hold for both, "
      "and proves them for neither.";
  std::vector<Setting> settings(3, theorem1({.d = 1024}));
  settings[1].sampling = Sampling::independent;
  settings[2].outside = 0.5;
  bench.measure(settings, std::vector<Method>());
  const std::vector<const Measurement*> paper = bench.of(paper_name);
  const auto ratio = [&](std::size_t k) {
    return mean_error(*paper.at(k)) / bounds(settings.front()).front().value;
  };
  bench.claim(
      "Sub-sampling's error on independent rows is within 5% of that on pairs.",
      std::abs(ratio(1) / ratio(0) - 1) < 0.05,
      fmt::format("They are {:.1f} and {:.1f} times Theorem 1's bound.", ratio(1), ratio(0)));
  bench.claim(
      "Theorem 1's construction does not carry over to 0.5 outside the blocks, where the "
      "rows share a direction that nearly fits a constant target.",
      ratio(2) < 1, fmt::format("Sub-sampling's error is {:.2f} times the bound for 0.", ratio(2)));
  claim_points(bench);
}

}  // namespace mercer::lab
