#include "lab/setting.h"

#include <fmt/format.h>
#include <mercer/errors.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/resources.h"
#include "model/problem.h"

namespace mercer::lab {
namespace {

// In the order of their enumerators.
constexpr auto sampling_names =
    std::to_array<std::string_view>({"pairs", "independent", "signed_blocks"});
constexpr auto fault_names = std::to_array<std::string_view>(
    {"overspent", "wrong_shape", "not_finite", "outside_ball", "no_coefficients"});

/// Within these, the optimum's search for a multiplier neither overflows nor underflows.
bool is_moderate(double value) { return value >= 1e-30 && value <= 1e30; }

void check_matrices(const Setting& setting) {
  check_d(setting.d);
  const Index blocks = 2 * setting.d;
  if (setting.m < 2 || setting.m > Index{1} << 53) {
    refuse("m must be from 2 to 2⁵³, not {}", setting.m);
  }
  if (setting.sampling == Sampling::pairs && setting.m % 2 != 0) {
    refuse("m must be even, as rows are drawn in pairs, not {}", setting.m);
  }
  if (setting.sampling == Sampling::signed_blocks && setting.m % blocks != 0) {
    refuse("m must be a multiple of 2d = {}, as the blocks are equal, not {}", blocks, setting.m);
  }
  if (!is_moderate(setting.inside)) {
    refuse("inside must be from 1e-30 to 1e30, not {}", setting.inside);
  }
  const double least = -setting.inside / static_cast<double>(blocks - 1);
  if (!(setting.outside > least && setting.outside < setting.inside)) {
    refuse(
        "outside must be above {:g} and below {:g}, for the blocks' matrix to be positive "
        "definite, not {}",
        least, setting.inside, setting.outside);
  }
}

void check_objective(const Setting& setting) {
  check_problem({.loss = setting.loss,
                 .lambda = setting.lambda,
                 .intercept = false,
                 .radius = setting.radius},
                1);
  if (setting.lambda != 0 && !is_moderate(setting.lambda)) {
    refuse("lambda must be 0, or from 1e-30 to 1e30, not {}", setting.lambda);
  }
  if (!is_moderate(setting.radius.value_or(1))) {
    refuse("the radius must be from 1e-30 to 1e30, not {}", setting.radius.value_or(1));
  }
  if (!(std::abs(setting.target) <= 1e30)) {
    refuse("the target must be from -1e30 to 1e30, not {}", setting.target);
  }
  if (is_classification(setting.loss) && std::abs(setting.target) != 1) {
    refuse("the {} loss needs a target of 1 or -1, not {}", name(setting.loss), setting.target);
  }
  if (std::holds_alternative<Logistic>(setting.loss) && setting.lambda == 0 && !setting.radius) {
    refuse("the logistic loss has no minimum here with lambda = 0 and no radius");
  }
}

}  // namespace

Sampling make_sampling(std::string_view name) {
  const auto* const found = std::ranges::find(sampling_names, name);
  if (found == sampling_names.end()) {
    refuse("unknown sampling '{}'; choose from {}", name,
           fmt::format("{}", fmt::join(sampling_names, ", ")));
  }
  return static_cast<Sampling>(found - sampling_names.begin());
}

std::string_view name(Sampling sampling) {
  return sampling_names.at(static_cast<std::size_t>(sampling));
}

std::string_view name(Fault fault) { return fault_names.at(static_cast<std::size_t>(fault)); }

void check_d(Index d) {
  if (d < 1 || d > most_d) refuse("d must be from 1 to 2³⁰, not {}", d);
}

void check_setting(const Setting& setting) {
  check_matrices(setting);
  check_objective(setting);
  if (const Index budget = setting.budget.value_or(0); budget < 0) {
    refuse("the budget must be at least 0, not {}", budget);
  }
  if (const Index rank = setting.rank.value_or(1); rank < 1) {
    refuse("the rank must be at least 1, not {}", rank);
  }
}

void check_row_numbers(std::span<const Index> rows, Index m) {
  for (const Index row : rows) {
    if (row < 0 || row >= m) refuse("there is no row {}: they are from 0 to {}", row, m - 1);
  }
}

void check_room(std::string_view what, double numbers) {
  if (8 * numbers <= static_cast<double>(usable_memory())) return;
  throw MemoryLimitError(fmt::format("{} needs {:.3g} bytes, and the machine has {:.3g}", what,
                                     8 * numbers, static_cast<double>(usable_memory())));
}

}  // namespace mercer::lab
