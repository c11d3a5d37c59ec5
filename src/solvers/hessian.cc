#include "solvers/hessian.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace mercer {
namespace {

/// Systematic sampling, in proportion to the weights.
WeightedRows sample_of(const WeightedRows& all, double spacing) {
  WeightedRows sample;
  double owed = spacing / 2;
  for (Index k = 0; k < all.size(); ++k) {
    if (all.weights[k] < spacing) {
      owed += all.weights[k];
      if (owed < spacing) continue;
      owed -= spacing;
    }
    sample.add(all.rows[k], std::max(all.weights[k], spacing));
  }
  return sample;
}

WeightedRows difference(const WeightedRows& now, const WeightedRows& before) {
  WeightedRows change(now.size() + before.size(), now.weights.get_allocator());
  for (Index a = 0, b = 0; a < now.size() || b < before.size();) {
    const bool is_new = a < now.size() && (b == before.size() || now.rows[a] <= before.rows[b]);
    const Index row = is_new ? now.rows[a] : before.rows[b];
    const double added = is_new ? now.weights[a++] : 0;
    change.add(row, added - (b < before.size() && before.rows[b] == row ? before.weights[b++] : 0));
  }
  return change;
}

}  // namespace

double WeightedRows::total() const { return std::reduce(weights.begin(), weights.end()); }

Index Hessian::bytes(Index rank) {
  return 2 * Cholesky::bytes(rank + 1) + Cholesky::outer_product_bytes(rank);
}

void Hessian::assign(WeightedRows curvatures, double mu, Meter& meter) {
  if (!comm_.any(mu != mu_ || curvatures != curvatures_)) return;
  mu_ = -1;
  curvatures_ = std::move(curvatures);
  const Index rank = design_.rank();
  // The dozen passes of a solve cost as much as forming H at a rank of 300.
  const Index wanted = sample_per_feature_ * rank;
  is_sampled_ = rank > 300 * uses_ && comm_.sum(curvatures_.size()) > 3 * wanted &&
                (design_.is_stored() || !meter.evaluations_left());
  form(is_sampled_
           ? sample_of(curvatures_, comm_.sum(curvatures_.total()) / static_cast<double>(wanted))
           : curvatures_,
       meter);

  // The jitter outweighs rounding, so that every direction leads downhill.
  constexpr double jitter = 1 + 1e-12;
  factor_ = Cholesky(0);
  factor_ = Cholesky(rank + 1);
  const std::vector<double*>& triangle = factor_.rows();
  for (Index j = 0; j <= rank; ++j) std::copy_n(sum_.rows()[j], j + 1, triangle[j]);
  for (Index j = 0; j <= rank; j += dense_block) {
    const Index length = std::min(dense_block, rank + 1 - j) * Cholesky::stride(j);
    comm_.add_up({triangle[j], triangle[j] + length});
  }
  for (Index j = 0; j < rank; ++j) triangle[j][j] = triangle[j][j] * jitter + mu;
  const double corner = comm_.sum(formed_.total());
  triangle[rank][rank] = has_intercept_ && corner > 0 ? corner * jitter : 1;
  factor_.factor([&] { meter.check(); });
  mu_ = mu;
}

void Hessian::form(WeightedRows wanted, Meter& meter) {
  const Index rank = design_.rank();
  // If it is interrupted, the next call starts again.
  const WeightedRows before = std::exchange(formed_, {});
  WeightedRows change = difference(wanted, before);
  // Taking rows away leaves their rounding, which must stay small beside what remains.
  if (2 * change.size() >= wanted.size()) {
    change = wanted;
    sum_ = Cholesky(0);
    sum_ = Cholesky(rank + 1);
  }
  const auto add = [&](std::span<const double* const> features, Index first) {
    sum_.add_outer_products<double>(features, rank, change.weights.data() + first,
                                    [&] { meter.check(); });
    for (Index k = 0; has_intercept_ && k < std::ssize(features); ++k) {
      add_scaled(sum_.rows()[rank], change.weights[first + k], features[k], rank);
    }
  };
  design_.read(change.rows, add, meter);
  formed_ = std::move(wanted);
}

std::vector<double> Hessian::times(const std::vector<double>& x, Meter& meter) const {
  const Index rank = design_.rank();
  RowVector<double> terms(curvatures_.size(), curvatures_.weights.get_allocator());
  std::vector<double> product = design_.sweep(
      curvatures_.rows, std::span(x).first(rank),
      [&](Index k, double value) { return terms[k] = curvatures_.weights[k] * (value + x[rank]); },
      meter);
  product.push_back(has_intercept_ ? std::reduce(terms.begin(), terms.end()) : 0);
  comm_.add_up(product);
  add_scaled(product.data(), mu_, x.data(), rank);
  return product;
}

std::vector<double> Hessian::solve(std::vector<double> right, Meter& meter) {
  const Index n = std::ssize(right);
  std::vector<double> search = right;
  factor_.solve(search.data());
  if (!is_sampled_) return search;

  std::vector<double> x(n);
  std::vector<double> direction = search;
  double alignment = dot(right.data(), search.data(), n);
  const double goal = 1e-3 * alignment;
  const Index most_steps = std::clamp<Index>(design_.rank() / 40, 8, 40);
  for (Index step = 0; step < most_steps && alignment > goal; ++step) {
    const std::vector<double> product = times(direction, meter);
    const double length = alignment / dot(direction.data(), product.data(), n);
    add_scaled(x.data(), length, direction.data(), n);
    add_scaled(right.data(), -length, product.data(), n);
    search = right;
    factor_.solve(search.data());
    const double next = dot(right.data(), search.data(), n);
    add_scaled(search.data(), next / alignment, direction.data(), n);
    direction = search;
    alignment = next;
  }
  if (alignment > goal) {
    sample_per_feature_ *= 3;
    mu_ = -1;
  }
  return x;
}

}  // namespace mercer
