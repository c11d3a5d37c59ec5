#include "gram/definiteness.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/dense.h"
#include "compute/random.h"

namespace mercer {
namespace {

/// How far below 0 the rounding of float32 entries may put an eigenvalue.
double definiteness_slack(Index order, double largest_diagonal) {
  return 1e-5 * std::max(1.0, static_cast<double>(order) / 192) * largest_diagonal +
         std::numeric_limits<double>::min();
}

}  // namespace

Square::Square(Gram& gram, Indices rows) : Square(std::ssize(rows)) {
  gram.block<double>(rows, rows, row_pointers(entries_.data(), order_, order_));
}

std::optional<std::pair<Index, Index>> Square::asymmetry(double share) const {
  double worst = 0;
  for (const double entry : entries_) worst = std::max(worst, share * std::abs(entry));
  std::optional<std::pair<Index, Index>> place;
  for (Index i = 0; i < order_; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double difference = std::abs((*this)(i, j) - (*this)(j, i));
      if (difference <= worst) continue;
      worst = difference;
      place = {j, i};
    }
  }
  return place;
}

bool Square::looks_semidefinite() const {
  double largest = 0;
  for (Index i = 0; i < order_; ++i) largest = std::max(largest, std::abs((*this)(i, i)));
  const double slack = definiteness_slack(order_, largest);
  Cholesky factor(order_);
  for (Index i = 0; i < order_; ++i) {
    double* row = factor.rows()[i];
    for (Index j = 0; j <= i; ++j) {
      row[j] = (*this)(i, j);
      if (std::abs(row[j] - (*this)(j, i)) > slack) return false;
    }
    row[i] += slack;
  }
  factor.factor([] {});
  return factor.is_definite();
}

std::vector<Index> tied_rows(Gram& gram, Index count) {
  const Index size = gram.size();
  const std::vector<Index> all = all_indices(size);
  std::vector<Index> order = all;
  if (size <= count) return order;
  constexpr Index batch = 16;
  std::vector<double> block(batch * size);
  std::vector<double> ties(size);
  for (Index taken = 0; taken + batch < count; taken += batch) {
    gram.block<double>(Indices(order).subspan(taken, batch), all,
                       row_pointers(block.data(), batch, size));
    for (Index i = 0; i < batch; ++i) {
      for (Index j = 0; j < size; ++j) ties[j] += std::abs(block[i * size + j]);
    }
    const auto rest = order.begin() + taken + batch;
    std::ranges::partial_sort(rest, std::min(rest + batch, order.begin() + count), order.end(), {},
                              [&](Index j) { return std::pair(-ties[j], j); });
  }
  order.resize(count);
  std::ranges::sort(order);
  return order;
}

bool passes_lanczos(Gram& gram) {
  constexpr int most_steps = 48;
  const Index size = gram.size();
  const std::vector<Index> all = all_indices(size);
  const double slack = definiteness_slack(size, std::abs(std::ranges::max(gram.diagonal())));
  Random random(0);
  std::vector<double> next(size);
  for (double& element : next) element = random.normal();
  std::vector<double> current(size);
  // The Ritz values are above −slack as long as the pivots of the tridiagonal T + slack·I are
  // positive. They stay within the spectrum even once the vectors are no longer orthogonal.
  double pivot = std::numeric_limits<double>::infinity();
  for (int step = 0; step < most_steps; ++step) {
    const double beside = std::sqrt(dot(next.data(), next.data(), size));
    if (!std::isnormal(beside) || (step > 0 && beside < slack)) break;
    for (double& element : next) element /= beside;
    const std::vector<double> previous = std::exchange(current, next);
    next = gram.product(all, all, current, Precision::float64, Reuse::unlikely).values;
    add_scaled(next.data(), -beside, previous.data(), size);
    const double diagonal = dot(next.data(), current.data(), size);
    add_scaled(next.data(), -diagonal, current.data(), size);
    pivot = diagonal + slack - beside / pivot * beside;
    if (pivot <= 0) return false;
  }
  return true;
}

}  // namespace mercer
