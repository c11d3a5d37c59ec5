#include <cmath>
#include <stdexcept>

#include "kernels/rules.h"

namespace mercer {
namespace {

double whole_power(double t, double degree) { return std::pow(t, degree); }

double fractional_power(double t, double degree) {
  if (t < 0) {
    throw std::invalid_argument(
        "gamma·x·z + coef0 is negative for some rows, so the poly kernel has no real value with a "
        "fractional degree; raise coef0, or use a whole degree");
  }
  return std::pow(t, degree);
}

double root_of_power(double reach, double degree) { return std::pow(reach, degree / 2); }

}  // namespace

KernelRules rules_of(const Polynomial& kernel) {
  const auto [gamma, coef0, degree] = kernel;
  const bool is_whole = degree == std::floor(degree);
  const Profile profile{.shape = is_whole ? Profile::Shape::power : Profile::Shape::scalar,
                        .degree = degree,
                        .function = is_whole ? whole_power : fractional_power};
  return {.name = "poly",
          .alias = "polynomial",
          .formula = Formula{.profile = profile,
                             .scale = std::sqrt(gamma),
                             .offset = coef0,
                             .steepness = degree,
                             .magnitude_at = root_of_power},
          .is_semidefinite = degree == 0 || (coef0 >= 0 && is_whole),
          .gamma_scale = {inverse_total_variance},
          // With no constant term, gamma only multiplies the kernel, as C does.
          .search = coef0 == 0 ? SearchRange{0, 0} : SearchRange{-2, 1}};
}

}  // namespace mercer
