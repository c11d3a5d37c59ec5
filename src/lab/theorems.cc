// The paper's results: their settings, their conditions and their bounds.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "lab/optimum.h"
#include "lab/setting.h"

namespace mercer::lab {
namespace {

constexpr Index rows_per_pair = 128;
constexpr double quarter = 0.25 * (1 + 1e-12);  // With room for the rounding of λ = 1/(4d).

bool is_near(double value, double wanted) { return std::abs(value - wanted) <= 1e-12 * wanted; }

template <class OneLoss>
bool has(const Setting& setting) {
  return std::holds_alternative<OneLoss>(setting.loss);
}

double lambda_d(const Setting& setting) { return setting.lambda * static_cast<double>(setting.d); }

/// (2u₁ − u₂)² at its least over ½ ≤ p ≤ 2: on a grid, and then on finer ones around the best.
double least_discord(const Setting& setting) {
  const LossFunction loss(setting.loss);
  const auto discord = [&](double p) {
    const double step = 1 / (p * lambda_d(setting));
    return 2 * shift(loss, setting.target, 0, step / 2) - shift(loss, setting.target, 0, step);
  };
  const double sign = std::copysign(1.0, discord(1));
  double least = infinity;
  double low = 0.5;
  double high = 2;
  for (const int points : {1024, 64, 64, 64, 64, 64, 64, 64, 64}) {
    const double spacing = (high - low) / points;
    double best = low;
    least = infinity;
    for (int k = 0; k <= points; ++k) {
      const double value = sign * discord(low + k * spacing);
      if (value <= 0) return 0;  // It is continuous, so it has a root.
      if (value < least) best = low + k * spacing;
      least = std::min(least, value);
    }
    low = std::max(0.5, best - spacing);
    high = std::min(2.0, best + spacing);
  }
  return least * least;
}

void add_ball_bounds(const Setting& setting, std::vector<Bound>& found) {
  const double root = std::sqrt(static_cast<double>(setting.d));
  if (!has<Absolute>(setting) || setting.lambda != 0 || !is_near(setting.target, 1 / root) ||
      !is_near(setting.radius.value_or(0), std::numbers::sqrt2)) {
    return;
  }
  found.push_back({"Theorem 1", 1 / (70 * root)});
  if (setting.d == 1 || setting.budget > most_budget(setting.d - 1)) {
    found.push_back({"Corollary 1", 1 / (70 * root)});
  }
}

void add_penalty_bounds(const Setting& setting, std::vector<Bound>& found) {
  if (setting.lambda == 0 || setting.radius || has<LinearLoss>(setting)) return;
  const double product = lambda_d(setting);
  found.push_back({"Theorem 2", product / 60 * least_discord(setting)});
  if (has<Absolute>(setting) && is_near(setting.target, 1 / (4 * product))) {
    found.push_back({"Corollary 2", 1 / (960 * product)});
  } else if (has<Hinge>(setting) && product <= quarter) {
    found.push_back({"Corollary 3", product / 60});
  } else if (has<Squared>(setting) && std::abs(setting.target) == 1) {
    found.push_back({"Corollary 4", product / (60 * std::pow(1 + 2 * product, 4))});
  }
}

bool suits_rank_theorem(const Setting& setting) {
  return setting.sampling == Sampling::signed_blocks && setting.inside == 1 &&
         setting.outside == 0 && has<Squared>(setting) && std::abs(setting.target) == 1 &&
         setting.lambda > 0 && !setting.radius && setting.rank && setting.rank <= setting.d;
}

void check_lambda(std::string_view result, double lambda) {
  if (lambda > 0 && std::isfinite(lambda)) return;
  refuse("{} needs a finite lambda above 0, not {}", result, lambda);
}

Index given_d(std::string_view result, const Sizes& sizes) {
  if (!sizes.d) refuse("{} needs d", result);
  check_d(*sizes.d);
  return *sizes.d;
}

/// The given d, or else the one that the result picks.
Index chosen_d(std::string_view result, const Sizes& sizes, double picked) {
  if (sizes.d) return given_d(result, sizes);
  if (picked > static_cast<double>(most_d)) {
    refuse("{} would need d = {:g}, and the most is 2³⁰", result, picked);
  }
  return picked >= 1 ? static_cast<Index>(picked) : 1;
}

double d_for_budget(double budget) { return std::ceil(std::sqrt(100 * budget / 3)); }

Setting sized(std::string_view result, Setting setting, const Sizes& sizes) {
  setting.m = sizes.m.value_or(rows_per_pair * setting.d);
  setting.budget = sizes.budget.value_or(most_budget(setting.d));
  check_setting(setting);
  if (const auto unmet = unmet_condition(setting)) refuse("{} needs {}", result, *unmet);
  return setting;
}

Setting in_a_ball(Index d) {
  return {.d = d, .target = 1 / std::sqrt(static_cast<double>(d)), .radius = std::numbers::sqrt2};
}

}  // namespace

std::optional<std::string> unmet_condition(const Setting& setting) {
  const Index d = setting.d;
  if (setting.sampling != Sampling::pairs) return "rows that are drawn in pairs";
  if (setting.inside != 1 || setting.outside != 0) return "entries of 1 and 0";
  if (setting.m < rows_per_pair * d) {
    return fmt::format("m ≥ 128d = {}, not {}", rows_per_pair * d, setting.m);
  }
  if (setting.budget && setting.budget <= most_budget(d)) return std::nullopt;
  return fmt::format("a budget below 0.06d², so at most {} for d = {}{}", most_budget(d), d,
                     setting.budget ? fmt::format(", not {}", *setting.budget) : "");
}

std::vector<Bound> bounds(const Setting& setting) {
  check_setting(setting);
  std::vector<Bound> found;
  if (!unmet_condition(setting)) {
    add_ball_bounds(setting, found);
    add_penalty_bounds(setting, found);
  }
  if (suits_rank_theorem(setting)) {
    const double product = lambda_d(setting);
    found.push_back({std::string(rank_theorem), 1 / (2 * product * product * (1 + product))});
  }
  return found;
}

Setting theorem1(const Sizes& sizes) {
  return sized("Theorem 1", in_a_ball(given_d("Theorem 1", sizes)), sizes);
}

Setting corollary1(Index budget, std::optional<Index> m) {
  Index d = chosen_d("Corollary 1", {}, std::sqrt(static_cast<double>(budget) / 0.06) - 1);
  while (most_budget(d) < budget) ++d;
  return sized("Corollary 1", in_a_ball(d), {.m = m, .budget = budget});
}

Setting theorem2(const Loss& loss, double lambda, double target, const Sizes& sizes) {
  constexpr std::string_view result = "Theorem 2";
  check_lambda(result, lambda);
  if (LossFunction(loss).rules().can_be_negative) {
    refuse("{} needs a loss that is never negative, not the {} loss", result, name(loss));
  }
  return sized(result,
               {.d = given_d(result, sizes), .loss = loss, .target = target, .lambda = lambda},
               sizes);
}

// The paper's target is 1/(2pλd), but p is not known in advance. That of p = 2 serves every p.
Setting corollary2(double lambda, const Sizes& sizes) {
  constexpr std::string_view result = "Corollary 2";
  check_lambda(result, lambda);
  if (!sizes.d && !sizes.budget) refuse("{} needs d or a budget", result);
  const Index d = chosen_d(result, sizes, d_for_budget(sizes.budget.value_or(0)));
  return sized(result,
               {.d = d, .target = 1 / (4 * lambda * static_cast<double>(d)), .lambda = lambda},
               sizes);
}

// The paper has λd ≤ ½, where p = 2 gives u₁ = ½ and u₂ = 1, and so a bound of 0.
Setting corollary3(double lambda, const Sizes& sizes) {
  constexpr std::string_view result = "Corollary 3";
  check_lambda(result, lambda);
  const Setting setting{.d = chosen_d(result, sizes, std::floor(quarter / lambda)),
                        .loss = Hinge{},
                        .lambda = lambda};
  if (lambda_d(setting) > quarter) refuse("{} needs λd ≤ 1/4, not {}", result, lambda_d(setting));
  return sized(result, setting, sizes);
}

// The bound is the paper's equation (5). Its constant 2⁻¹⁸ is above that for λ near 1.
Setting corollary4(double lambda, const Sizes& sizes) {
  constexpr std::string_view result = "Corollary 4";
  check_lambda(result, lambda);
  const double reach = std::max<double>(sizes.budget.value_or(0), 1 / (lambda * lambda));
  return sized(
      result,
      {.d = chosen_d(result, sizes, d_for_budget(reach)), .loss = Squared{}, .lambda = lambda},
      sizes);
}

Setting theorem3(double lambda, Index d, std::optional<Index> m) {
  check_lambda(rank_theorem, lambda);
  check_d(d);
  const Setting setting{.d = d,
                        .m = m.value_or(16 * d),
                        .loss = Squared{},
                        .lambda = lambda,
                        .rank = d,
                        .sampling = Sampling::signed_blocks};
  check_setting(setting);
  return setting;
}

}  // namespace mercer::lab
