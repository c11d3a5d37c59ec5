#include "kernels/kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/alternatives.h"
#include "data/matrix_rows.h"
#include "kernels/feature_map.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

/// A kernel of each name, those with a formula first.
std::vector<Kernel> named_kernels() {
  std::vector<Kernel> kernels;
  for (const Kernel& kind : one_of_each(Kernel{})) {
    const auto forms = kernel_rules(kind).named_forms;
    for (const Kernel& form : forms != nullptr ? forms() : std::vector{kind})
      kernels.push_back(form);
  }
  std::ranges::stable_partition(kernels, has_formula);
  return kernels;
}

void check_signs(const Factor& factor, const MatrixView& x) {
  if (kernel_rules(factor.kernel).takes_negatives) return;
  std::vector<Index> read = factor.columns;
  std::ranges::sort(read);
  for (Index row = 0; row < x.rows(); ++row) {
    for_each_nonzero(x, row, [&](Index column, double value) {
      if (value > 0 || !(read.empty() || std::ranges::binary_search(read, column))) return;
      throw std::invalid_argument(
          fmt::format("X contains {} at row {}, column {} (from 0), but the {} kernel takes no "
                      "negative features",
                      value, row, column, name(factor.kernel)));
    });
  }
}

}  // namespace

KernelRules kernel_rules(const Kernel& kernel) {
  return std::visit([](const auto& known) { return rules_of(known); }, kernel);
}

Kernel with_parameters(Kernel kernel, const KernelParameters& parameters) {
  std::visit(
      [&](auto& known) {
        if constexpr (requires { known.gamma; }) known.gamma = parameters.gamma;
        if constexpr (requires { known.coef0; }) known.coef0 = parameters.coef0;
        if constexpr (requires { known.degree; }) known.degree = parameters.degree;
      },
      kernel);
  return kernel;
}

Kernel make_kernel(std::string_view name, const KernelParameters& parameters) {
  for (Kernel& kernel : named_kernels()) {
    const KernelRules rules = kernel_rules(kernel);
    if (name.empty() || (name != rules.name && name != rules.alias)) continue;
    return with_parameters(std::move(kernel), parameters);
  }
  const std::vector<std::string_view> names = kernel_names();
  throw std::invalid_argument(fmt::format("unknown kernel '{}'; the kernels are {} and {}", name,
                                          fmt::join(names.begin(), names.end() - 1, ", "),
                                          names.back()));
}

std::string_view name(const Kernel& kernel) { return kernel_rules(kernel).name; }

KernelParameters parameters(const Kernel& kernel) {
  KernelParameters result;
  std::visit(
      [&](const auto& known) {
        if constexpr (requires { known.gamma; }) result.gamma = known.gamma;
        if constexpr (requires { known.coef0; }) result.coef0 = known.coef0;
        if constexpr (requires { known.degree; }) result.degree = known.degree;
      },
      kernel);
  return result;
}

bool has_gamma(const Kernel& kernel) {
  return std::visit(
      [](const auto& known) {
        return requires { known.gamma; };
      },
      kernel);
}

std::vector<std::string_view> kernel_names() {
  std::vector<std::string_view> names;
  for (const Kernel& kernel : named_kernels()) {
    if (kernel_rules(kernel).is_listed) names.push_back(name(kernel));
  }
  return names;
}

void check_kernel(const Kernel& kernel) {
  const auto [gamma, coef0, degree] = parameters(kernel);
  if (!std::isfinite(gamma) || gamma < 0) {
    throw std::invalid_argument(fmt::format("gamma must be finite and at least 0, not {}", gamma));
  }
  if (!std::isfinite(coef0)) {
    throw std::invalid_argument(fmt::format("coef0 must be finite, not {}", coef0));
  }
  if (!(degree >= 0 && degree < 0x1p31)) {
    throw std::invalid_argument(
        fmt::format("degree must be at least 0 and below 2³¹, not {}", degree));
  }
  const std::string fault = kernel_rules(kernel).fault;
  if (!fault.empty()) throw std::invalid_argument(fault);
}

void check_domain(const Kernel& kernel, const MatrixView& x) {
  const auto* composite = std::get_if<Composite>(&kernel);
  if (composite == nullptr) {
    check_signs({kernel}, x);
    if (const auto sequences = kernel_rules(kernel).sequences) sequences->check(x);
    return;
  }
  for (const Factor& factor : composite->factors()) {
    check_width(factor, x.columns());
    check_signs(factor, x);
  }
}

void throw_kernel_overflow() {
  throw std::overflow_error(
      "sums of the kernel's values overflow float64; scale the features, or lower gamma or the "
      "degree");
}

bool has_formula(const Kernel& kernel) { return kernel_rules(kernel).formula.has_value(); }

bool is_semidefinite(const Kernel& kernel) { return kernel_rules(kernel).is_semidefinite; }

bool is_on_trust(const Kernel& kernel) { return kernel_rules(kernel).is_on_trust; }

bool is_expensive(const Kernel& kernel) {
  return !has_formula(kernel) && !std::holds_alternative<Precomputed>(kernel);
}

RowForm row_form(const Kernel& kernel) {
  const std::optional<SequenceRules> rules = kernel_rules(kernel).sequences;
  return rules ? rules->form : RowForm::features;
}

std::optional<double> constant_diagonal(const Kernel& kernel) {
  return kernel_rules(kernel).constant_diagonal;
}

}  // namespace mercer
