#include "kernels/kernels.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "data/matrix_rows.h"
#include "kernels/scale_gamma.h"

namespace mercer {
namespace {

/// The mean of term(entry) over all the entries of x, the implicit zeros too.
template <class Term>
double mean_of(const MatrixView& x, Term term) {
  const double entries = static_cast<double>(x.rows()) * static_cast<double>(x.columns());
  const auto sum = [&](const auto& stored) {
    const Index count = std::ssize(stored.values);
    const Index grain = grain_for(0);
    std::vector<double> parts(ceil_div(count, grain));
    parallel_for(count, grain, [&](Index begin, Index end) {
      parts[begin / grain] = std::transform_reduce(
          stored.values.begin() + begin, stored.values.begin() + end, 0.0, std::plus(), term);
    });
    const double implicit = entries - static_cast<double>(count);
    return std::accumulate(parts.begin(), parts.end(), implicit > 0 ? implicit * term(0) : 0.0);
  };
  return std::visit(sum, x.storage()) / entries;
}

template <class Term>
Spread spread_of(const MatrixView& x, Term term) {
  const double mean = mean_of(x, term);
  const double variance =
      mean_of(x, [&](double value) { return (term(value) - mean) * (term(value) - mean); });
  // Equal entries differ from their mean by its rounding, and that is no spread.
  const double first = term(value_at(x, 0, 0));
  const bool is_tiny = variance < 1e-20 * mean * mean;
  if (is_tiny && mean_of(x, [&](double value) { return std::abs(term(value) - first); }) == 0) {
    return {first, 0};
  }
  return {mean, variance};
}

template <class... Kinds>
bool is_one_of(const Kernel& kernel) {
  return (std::holds_alternative<Kinds>(kernel) || ...);
}

}  // namespace

Kernel make_kernel(std::string_view name, const KernelParameters& parameters) {
  const auto [gamma, coef0, degree] = parameters;
  if (name == "rbf" || name == "gaussian") return Gaussian{gamma};
  if (name == "linear") return Linear{};
  if (name == "poly" || name == "polynomial") return Polynomial{gamma, coef0, degree};
  if (name == "sigmoid") return Sigmoid{gamma, coef0};
  if (name == "laplacian") return Laplacian{gamma};
  if (name == "matern12") return Matern{gamma, 0.5};
  if (name == "matern32") return Matern{gamma, 1.5};
  if (name == "matern52") return Matern{gamma, 2.5};
  if (name == "cosine") return Cosine{};
  if (name == "chi2") return ChiSquared{gamma};
  if (name == "additive_chi2") return AdditiveChiSquared{};
  if (name == "tanimoto") return Tanimoto{};
  if (name == "precomputed") return Precomputed{};
  if (name == "custom") return Custom{};
  throw std::invalid_argument(
      fmt::format("unknown kernel '{}'; the kernels are rbf, linear, poly, sigmoid, laplacian, "
                  "matern12, matern32, matern52, cosine, chi2, additive_chi2, tanimoto and "
                  "precomputed",
                  name));
}

std::string_view name(const Kernel& kernel) {
  struct Name {
    const char* operator()(const Gaussian& /*kernel*/) const { return "rbf"; }
    const char* operator()(const Linear& /*kernel*/) const { return "linear"; }
    const char* operator()(const Polynomial& /*kernel*/) const { return "poly"; }
    const char* operator()(const Sigmoid& /*kernel*/) const { return "sigmoid"; }
    const char* operator()(const Laplacian& /*kernel*/) const { return "laplacian"; }
    const char* operator()(const Matern& matern) const {
      return matern.nu < 1 ? "matern12" : matern.nu < 2 ? "matern32" : "matern52";
    }
    const char* operator()(const Cosine& /*kernel*/) const { return "cosine"; }
    const char* operator()(const ChiSquared& /*kernel*/) const { return "chi2"; }
    const char* operator()(const AdditiveChiSquared& /*kernel*/) const { return "additive_chi2"; }
    const char* operator()(const Tanimoto& /*kernel*/) const { return "tanimoto"; }
    const char* operator()(const Precomputed& /*kernel*/) const { return "precomputed"; }
    const char* operator()(const Custom& /*kernel*/) const { return "custom"; }
  };
  return std::visit(Name{}, kernel);
}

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
  return {"rbf",      "linear", "poly", "sigmoid",       "laplacian", "matern12",   "matern32",
          "matern52", "cosine", "chi2", "additive_chi2", "tanimoto",  "precomputed"};
}

Spread spread_for_gamma(const MatrixView& x, const Kernel& kernel) {
  // (x − z)²/(x + z) is between (√x − √z)² and twice that.
  const Spread spread = std::holds_alternative<ChiSquared>(kernel)
                            ? spread_of(x, [](double value) { return std::sqrt(value); })
                            : spread_of(x, [](double value) { return value; });
  if (!std::isfinite(spread.variance)) {
    check_contents(x);
    check_domain(kernel, x);
  }
  return spread;
}

double scale_gamma(const MatrixView& x, const Kernel& kernel) {
  if (x.rows() == 0) return 1;
  return gamma_for_variance(kernel, x.columns(),
                            [&] { return spread_for_gamma(x, kernel).variance; });
}

double gamma_for_variance(const Kernel& kernel, Index columns,
                          const std::function<double()>& find_variance) {
  if (is_one_of<Cosine, Tanimoto, AdditiveChiSquared, Precomputed, Custom>(kernel)) return 1;
  if (columns == 0) return 1;
  const auto d = static_cast<double>(columns);
  const double variance = find_variance();
  if (!std::isfinite(variance))
    throw std::overflow_error("the variance of X overflows float64; scale the features");
  double gamma = 1 / (d * variance);
  if (std::holds_alternative<Laplacian>(kernel)) gamma = 1 / (d * std::sqrt(variance));
  if (std::holds_alternative<Matern>(kernel)) gamma = 1 / std::sqrt(d * variance);
  return std::isfinite(gamma) ? gamma : 1;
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
  const auto* matern = std::get_if<Matern>(&kernel);
  if (matern != nullptr && matern->nu != 0.5 && matern->nu != 1.5 && matern->nu != 2.5) {
    throw std::invalid_argument(
        fmt::format("the Matérn kernel's nu must be 0.5, 1.5 or 2.5, not {}", matern->nu));
  }
  const auto* custom = std::get_if<Custom>(&kernel);
  const double diagonal = custom != nullptr ? custom->constant_diagonal.value_or(0) : 0;
  if (!std::isfinite(diagonal) || diagonal < 0) {
    throw std::invalid_argument(fmt::format(
        "a kernel's constant diagonal must be finite and at least 0, not {}", diagonal));
  }
}

void check_domain(const Kernel& kernel, const MatrixView& x) {
  if (!is_one_of<ChiSquared, AdditiveChiSquared>(kernel)) return;
  for (Index row = 0; row < x.rows(); ++row) {
    for_each_nonzero(x, row, [&](Index column, double value) {
      if (value > 0) return;
      throw std::invalid_argument(
          fmt::format("X contains {} at row {}, column {} (from 0), but the {} kernel takes no "
                      "negative features",
                      value, row, column, name(kernel)));
    });
  }
}

void throw_kernel_overflow() {
  throw std::overflow_error(
      "sums of the kernel's values overflow float64; scale the features, or lower gamma or the "
      "degree");
}

bool has_formula(const Kernel& kernel) { return !is_one_of<Precomputed, Custom>(kernel); }

bool is_semidefinite(const Kernel& kernel) {
  const auto* polynomial = std::get_if<Polynomial>(&kernel);
  if (polynomial == nullptr) return !is_one_of<Sigmoid, AdditiveChiSquared>(kernel);
  const double degree = polynomial->degree;
  return degree == 0 || (polynomial->coef0 >= 0 && degree == std::floor(degree));
}

}  // namespace mercer
