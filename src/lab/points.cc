// Points on which a kernel with a formula gives a hard matrix (Lemma 1, and what follows it).
#include <cmath>

#include "kernels/kernels.h"
#include "lab/setting.h"

namespace mercer::lab {
namespace {

/// A row has a coordinate for its block, and one that all rows share. These are their squares.
struct Squares {
  double own;
  double shared;
};

Squares for_dot_products(const Setting& setting, const Polynomial& kernel) {
  const auto dot_product = [&](double entry) {
    return (std::pow(entry, 1 / kernel.degree) - kernel.coef0) / kernel.gamma;
  };
  const double shared = dot_product(setting.outside);
  const double own = dot_product(setting.inside) - shared;
  if (!(shared >= 0 && own > 0 && std::isfinite(own))) {
    refuse("points for this kernel need gamma and a degree above 0, and outside ≥ coef0^degree");
  }
  return {own, shared};
}

Squares for_distances(const Setting& setting, const Gaussian& kernel) {
  if (setting.inside != 1) {
    refuse("the Gaussian kernel is 1 inside the blocks, not {}", setting.inside);
  }
  if (kernel.gamma == 0) refuse("points for the Gaussian kernel need gamma above 0");
  constexpr double far = 50;  // e⁻⁵⁰ is lost in rounding beside 1.
  return {(setting.outside == 0 ? far : -std::log(setting.outside)) / (2 * kernel.gamma), 0};
}

Squares squares_for(const Setting& setting, const Kernel& kernel) {
  check_kernel(kernel);
  if (setting.outside < 0) refuse("points need outside ≥ 0, not {}", setting.outside);
  if (const auto* gaussian = std::get_if<Gaussian>(&kernel)) {
    return for_distances(setting, *gaussian);
  }
  if (const auto* polynomial = std::get_if<Polynomial>(&kernel)) {
    return for_dot_products(setting, *polynomial);
  }
  if (!std::holds_alternative<Linear>(kernel)) {
    refuse("there are points for the linear, poly and rbf kernels, not for {}", name(kernel));
  }
  return for_dot_products(setting, {.degree = 1});
}

}  // namespace

Matrix Instance::points(const Kernel& kernel) const {
  const auto [own, shared] = squares_for(setting(), kernel);
  check_room("the matrix of points", 5.0 * setting().m);
  const Index shared_column = 2 * setting().d;
  std::vector<double> values;
  std::vector<Index> columns;
  std::vector<Index> offsets{0};
  for (const Index block : blocks()) {
    values.push_back(std::sqrt(own));
    columns.push_back(block);
    if (shared > 0) {
      values.push_back(std::sqrt(shared));
      columns.push_back(shared_column);
    }
    offsets.push_back(std::ssize(values));
  }
  return {std::move(values), std::move(columns), std::move(offsets),
          shared_column + (shared > 0 ? 1 : 0)};
}

}  // namespace mercer::lab
