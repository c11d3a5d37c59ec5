#include "solvers/preconditioners.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "compute/parallel.h"
#include "compute/random.h"

namespace mercer {
namespace {

/// Below this share of its diagonal entry, a remainder is only rounding.
template <Real T>
constexpr double negligible = sizeof(T) == 4 ? 1e-5 : 1e-11;

/// The rank r at which building and iterating take least time, given the `gain` g at the trial
/// rank. That is about the largest eigenvalue that is left, and conjugate gradients take some 12·√g
/// passes. It falls roughly as r^−1.5, and the optimum is where r² = 20·√g·n·(an entry's cycles).
Index best_rank(const Gram& gram, Index trial_rank, double gain) {
  const double scale = 20 * std::sqrt(std::max(gain, 0.0) * std::pow(trial_rank, 1.5)) *
                       static_cast<double>(gram.size()) * gram.traits().cycles_per_entry;
  return static_cast<Index>(std::min(std::pow(scale, 1 / 2.75), static_cast<double>(gram.size())));
}

}  // namespace

Cholesky factor_whole(Gram& gram, std::span<const double> ridges) {
  Cholesky matrix(gram.size());
  gram.lower_triangle<double>(matrix.rows());
  for (Index i = 0; i < gram.size(); ++i) matrix.rows()[i][i] += ridges[i];
  matrix.factor([&] { gram.meter().check(); });
  return matrix;
}

template <Real T>
Index LowRankInverse<T>::bytes(Index order, Index rank) {
  const Index trial = rank > trial_rank ? PartialCholesky<T>::bytes(order, trial_rank) : 0;
  return trial + PartialCholesky<T>::bytes(order, rank) + Cholesky::outer_product_bytes(rank) +
         Cholesky::bytes(rank);
}

template <Real T>
LowRankInverse<T>::LowRankInverse(Gram& gram, std::span<const double> ridges, Index most_rank,
                                  bool with_neighbours, std::uint64_t seed)
    : factor_(gram, std::min(most_rank, trial_rank), negligible<T>), inverse_(gram.size()) {
  const Index n = gram.size();
  invert_ridges(gram, ridges, false);
  // The preconditioned matrix's eigenvalues exceed 1 by no more than this in all.
  const auto excess = [&] {
    double total = 0;
    for (Index i = 0; i < n; ++i) total += factor_.remainder(i) * inverse_[i];
    return total;
  };
  Random random(seed);
  const auto fill = [&] {
    constexpr double small_enough = 30;
    for (double left = excess(); left > small_enough;) {
      const Index taken = factor_.add_random(random, inverse_);
      if (taken == 0) return factor_.room() == 0;
      const double before = std::exchange(left, excess());
      gain_ = (before - left) / static_cast<double>(taken);  // By each recent pivot.
    }
    return false;
  };
  const bool leaves_much = fill();
  if (leaves_much && !with_neighbours && most_rank > trial_rank && factor_.rank() == trial_rank) {
    factor_.reserve(std::clamp(best_rank(gram, trial_rank, gain_), trial_rank, most_rank));
    fill();
  }
  if (leaves_much && with_neighbours) {
    whiten(gram, seed);
  } else {
    // The ridge alone keeps most eigenvalues together at 1, which suits conjugate gradients best,
    // unless what is left is nearly diagonal: a pivot then takes little more than its own entry.
    double squares = 0;
    for (Index i = 0; i < n; ++i) squares += std::pow(factor_.remainder(i) * inverse_[i], 2);
    invert_ridges(gram, ridges, gain_ * excess() < 2 * squares);
  }
  factor_core(gram);
}

template <Real T>
void LowRankInverse<T>::reweigh(Gram& gram, std::span<const double> ridges) {
  invert_ridges(gram, ridges, true);
  factor_core(gram);
}

template <Real T>
void LowRankInverse<T>::invert_ridges(Gram& gram, std::span<const double> ridges,
                                      bool with_remainder) {
  for (Index i = 0; i < gram.size(); ++i) {
    const double floor =
        std::max(ridges[i], 100 * negligible<double> * std::abs(gram.diagonal()[i]));
    inverse_[i] = 1 / ((floor > 0 ? floor : 1) + (with_remainder ? factor_.remainder(i) : 0));
  }
}

template <Real T>
void LowRankInverse<T>::factor_core(Gram& gram) {
  const Index n = gram.size();
  const auto check = [&] { gram.meter().check(); };
  core_ = Cholesky(factor_.rank());
  core_.add_outer_products<T>(row_pointers(row(0), n, factor_.stride()), factor_.rank(),
                              inverse_.data(), check);
  for (Index j = 0; j < factor_.rank(); ++j) core_.rows()[j][j] += 1;
  core_.factor(check);
}

template <Real T>
Index LowRankInverse<T>::bytes_with_neighbours(Index order) {
  return bytes(order, trial_rank) + PartialCholesky<T>::bytes(order, trial_rank) +
         NeighbourFactor::bytes(order);
}

template <Real T>
void LowRankInverse<T>::whiten(Gram& gram, std::uint64_t seed) {
  std::vector<double> ridges = std::exchange(inverse_, std::vector<double>(gram.size(), 1));
  for (double& ridge : ridges) ridge = 1 / ridge;
  // A view has no cache, so several threads may ask it for blocks.
  Gram shared = gram.view(all_indices(gram.size()), gram.meter());
  const NeighbourFactor& sparse = neighbours_.emplace(shared, factor_, ridges, seed);
  const Index rank = factor_.rank();
  whitened_ = Buffer<T>(gram.size() * factor_.stride());
  parallel_for(gram.size(), grain_for(NeighbourFactor::width * rank), [&](Index begin, Index end) {
    std::vector<double> sum(rank);
    for (Index i = begin; i < end; ++i) {
      std::ranges::fill(sum, 0);
      for (Index e = 0; e < NeighbourFactor::width; ++e)
        add_scaled(sum.data(), sparse.values(i)[e], factor_.row(sparse.columns(i)[e]), rank);
      std::ranges::transform(sum, &whitened_[i * factor_.stride()],
                             [](double v) { return static_cast<T>(v); });
    }
  });
}

template <Real T>
void LowRankInverse<T>::solve(double* x) const {
  // Woodbury's identity: D⁻¹·(x − F·core⁻¹·Fᵀ·D⁻¹·x).
  if (neighbours_) neighbours_->multiply(x);
  const Index n = factor_.order();
  const Index rank = factor_.rank();
  const Index grain = std::max(grain_for(rank), ceil_div(n, 64));
  std::vector<double> parts(ceil_div(n, grain) * rank);
  parallel_for(n, grain, [&](Index begin, Index end) {
    double* part = parts.data() + begin / grain * rank;
    std::vector<double> factors(end - begin);
    std::transform(x + begin, x + end, &inverse_[begin], factors.begin(), std::multiplies());
    std::vector<double> unwanted(rank);
    vector_routines<T>().add_scaled_rows(row_pointers(row(begin), end - begin, factor_.stride()),
                                         factors.data(), 0, rank, part, unwanted.data());
  });
  for (Index k = rank; k < std::ssize(parts); ++k) parts[k % rank] += parts[k];
  core_.solve(parts.data());
  parallel_for(n, grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      x[i] = inverse_[i] * (x[i] - dot(row(i), parts.data(), rank));
    }
  });
  if (neighbours_) neighbours_->multiply_transposed(x);
}

template class LowRankInverse<float>;
template class LowRankInverse<double>;

}  // namespace mercer
