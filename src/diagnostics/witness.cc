#include "diagnostics/witness.h"

#include <algorithm>
#include <cmath>

#include "compute/dense.h"
#include "compute/symmetric_eigen.h"
#include "kernels/rounding.h"

namespace mercer::diagnostics {
namespace {

/// The unit vector on some places that makes vᵀCv least.
struct Direction {
  std::vector<Index> places{};  ///< Those of the largest elements first.
  std::vector<double> vector{};
  double value = 0;
  bool is_witness = false;
};

class WitnessSearch {
 public:
  WitnessSearch(const Square& square, Meter& meter)
      : square_(square), check_([&meter] { meter.check(); }) {}

  [[nodiscard]] std::optional<Direction> run(Indices places, Indices suspects) const {
    if (places.empty()) return {};
    const Index lowest = std::ranges::min(places, {}, [&](Index i) { return scaled(i, i); });
    for (const Indices few : {Indices(&lowest, 1), suspects}) {
      if (few.empty()) continue;
      if (Direction direction = solve(few); direction.is_witness) return direction;
    }
    if (is_definite_when_shifted(places)) return {};
    std::optional<Direction> found = halve(solve(places));
    if (!found) return {};
    return prune(std::move(*found));
  }

 private:
  [[nodiscard]] double scaled(Index i, Index j) const {
    return (square_.entries[i][j] / 2 + square_.entries[j][i] / 2) / square_.scales[i] /
           square_.scales[j];
  }

  [[nodiscard]] bool is_definite_when_shifted(Indices places) const {
    Cholesky factor(std::ssize(places));
    for (Index i = 0; i < factor.order(); ++i) {
      for (Index j = 0; j <= i; ++j) factor.rows()[i][j] = scaled(places[i], places[j]);
      factor.rows()[i][i] += square_.tolerance;
    }
    factor.factor(check_);
    return factor.is_definite();
  }

  [[nodiscard]] Direction solve(Indices places) const {
    const Index size = std::ssize(places);
    DenseMatrix negated(size, size);
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) negated[i][j] = -scaled(places[i], places[j]);
    }
    const DenseMatrix leading = SymmetricEigen(std::move(negated), check_).vectors(1);
    const double* v = leading[0];
    std::vector<Index> order = all_indices(size);
    std::ranges::stable_sort(order, std::greater(), [&](Index k) { return std::abs(v[k]); });

    // The verdict rests on this sum and its own rounding, not on the eigensolver.
    Direction direction;
    double length = 0, mass = 0;
    for (const Index i : order) {
      direction.places.push_back(places[i]);
      direction.vector.push_back(v[i]);
      length += std::abs(v[i]);
      double row_sum = 0;
      for (Index j = 0; j < size; ++j) {
        const double term = scaled(places[i], places[j]) * v[j];
        row_sum += term;
        mass += std::abs(v[i] * term);
      }
      direction.value += v[i] * row_sum;
    }
    const double rounding = static_cast<double>(size + 4) * epsilon(Precision::float64) * mass;
    direction.is_witness = direction.value < -square_.tolerance * length * length - rounding;
    return direction;
  }

  /// The smallest witness among ever smaller halves. A half may be one where the whole is not, as
  /// it has fewer entries to blame.
  [[nodiscard]] std::optional<Direction> halve(Direction direction) const {
    std::optional<Direction> found;
    while (direction.value < -square_.tolerance) {
      if (direction.is_witness) found = direction;
      if (direction.places.size() == 1) break;
      direction = solve(Indices(direction.places).first((direction.places.size() + 1) / 2));
    }
    return found;
  }

  /// Drops rows while it stays a witness: an eighth at a time while they are many, and then any
  /// one.
  [[nodiscard]] Direction prune(Direction witness) const {
    constexpr Index few = 32;
    while (std::ssize(witness.places) > few) {
      Direction less = solve(Indices(witness.places).first(witness.places.size() * 7 / 8));
      if (!less.is_witness) return witness;
      witness = std::move(less);
    }
    for (Index k = std::ssize(witness.places) - 1; k >= 0 && witness.places.size() > 1; --k) {
      std::vector<Index> others = witness.places;
      others.erase(others.begin() + k);
      if (Direction less = solve(others); less.is_witness) {
        witness = std::move(less);
        k = std::ssize(witness.places);
      }
    }
    return witness;
  }

  const Square& square_;
  std::function<void()> check_;
};

}  // namespace

std::optional<KernelDiagnosis::Witness> find_witness(const Square& square, Indices places,
                                                     Indices suspects, Meter& meter) {
  const std::optional<Direction> found = WitnessSearch(square, meter).run(places, suspects);
  if (!found) return {};
  std::vector<Index> order = all_indices(std::ssize(found->places));
  std::ranges::sort(order, {}, [&](Index k) { return found->places[k]; });
  const std::vector<Index> own = gather(found->places, order);

  KernelDiagnosis::Witness witness{gather(square.rows, own), gather(found->vector, order)};
  for (std::size_t k = 0; k < own.size(); ++k) witness.vector[k] /= square.scales[own[k]];
  const double unit = std::ranges::max(witness.vector, {}, [](double a) { return std::abs(a); });
  for (double& element : witness.vector) element /= unit;
  witness.value = found->value / unit / unit;
  return witness;
}

}  // namespace mercer::diagnostics
