// The Geometry of a sum of products, from those of its factors.
#include <algorithm>
#include <cmath>

#include "kernels/geometry.h"

namespace mercer {

Geometry::Geometry(std::vector<Term> sum, std::vector<std::shared_ptr<const Geometry>> parts)
    : products(std::move(sum)), factors(std::move(parts)) {
  constexpr double cycles_to_combine = 0.3;
  decays = true;  // All that is asked of it is whether the diagonal is free.
  for (const auto& factor : factors) {
    decays = decays && factor->has_free_diagonal();
    has_tail = has_tail || factor->has_tail;
    centre.resize(centre.size() + factor->centre.size());
    cycles += factor->cycles;
  }
  for (const Term& product : products)
    cycles += cycles_to_combine * static_cast<double>(1 + product.factors.size());
}

bool Geometry::are_fractions(const Term& product) const {
  return std::ranges::all_of(
      product.factors, [&](Index k) { return factors[k]->decays && !factors[k]->is_additive(); });
}

double Geometry::diagonal(Sizes sizes) const {
  if (!is_sum()) return diagonal(sizes.front());
  double total = 0;
  for (const Term& product : products) {
    double value = product.weight;
    for (const Index k : product.factors) value *= factors[k]->diagonal(sizes[k]);
    total += value;
  }
  return total;
}

/// By the Cauchy–Schwarz inequality over the terms.
double Geometry::magnitude(Sizes sizes) const {
  if (!is_sum()) return magnitude(sizes.front());
  double squares = 0;
  for (const Term& product : products) {
    double own = 1;
    for (const Index k : product.factors) own *= factors[k]->magnitude(sizes[k]);
    squares += product.weight * own * own;
  }
  return std::sqrt(squares);
}

/// In a product, the relative errors add, and so do the absolute ones, each times the other
/// factors' magnitudes. Terms that may be negative can cancel the others, so errors that are
/// relative to the terms are not so to the sum, beyond the size of those.
RowRounding Geometry::rounding(Sizes sizes, Precision precision) const {
  if (!is_sum()) return rounding(sizes.front(), precision);
  const double unit = epsilon(precision);
  double relative = 0;
  double absolute_squares = 0;
  double signed_squares = 0;
  for (const Term& product : products) {
    RowRounding own{unit / 2, 0};
    double reach = 1;
    for (const Index k : product.factors) {
      const RowRounding next = factors[k]->rounding(sizes[k], precision);
      const double magnitude = factors[k]->magnitude(sizes[k]);
      own = {own.relative + next.relative + unit / 2,
             own.absolute * magnitude + reach * next.absolute};
      reach *= magnitude;
    }
    relative = std::max(relative, own.relative);
    const bool is_fraction = are_fractions(product);
    own.absolute += is_fraction ? flushed_below(precision) : 0;
    absolute_squares += product.weight * own.absolute * own.absolute;
    signed_squares += is_fraction ? 0 : product.weight * reach * reach;
  }
  relative += unit / 2 * std::sqrt(static_cast<double>(products.size()));
  return {relative, std::sqrt(absolute_squares) + 2 * relative * std::sqrt(signed_squares)};
}

}  // namespace mercer
