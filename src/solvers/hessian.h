/// Newton's system for a linear model: H = Σ d_k·φ_k·φ_kᵀ + μI, bordered by the intercept's row.
///
/// Where the rank is moderate, or passes are scarce, H is formed and factored, and is updated with
/// only the rows whose curvature has changed. Otherwise the factor of a sample of the rows
/// preconditions conjugate gradients, as in Falkon. The sample grows while they are slow.
/// Reference  Rudi, Carratino and Rosasco, FALKON: an optimal large scale kernel method, 2017.
#pragma once

#include <vector>

#include "comm/comm.h"
#include "compute/scratch.h"
#include "solvers/design.h"

namespace mercer {

/// Some of a design's rows, rising, each with a weight that is not 0.
struct WeightedRows {
  WeightedRows() = default;
  /// With room for that many.
  WeightedRows(Index most, RowAllocator<double> allocator) : rows(allocator), weights(allocator) {
    rows.reserve(most);
    weights.reserve(most);
  }

  RowVector<Index> rows;
  RowVector<double> weights;

  void add(Index row, double weight) {
    if (weight == 0) return;
    rows.push_back(row);
    weights.push_back(weight);
  }
  [[nodiscard]] Index size() const { return std::ssize(rows); }
  [[nodiscard]] double total() const;
  bool operator==(const WeightedRows&) const = default;
};

class Hessian {
 public:
  /// A factor that has many `uses`, as a quadratic loss's does, is worth forming at a higher rank.
  /// The sum is over the rows of all the shards, and each rank factors it.
  Hessian(const Design& design, bool has_intercept, Index uses, Comm comm = {})
      : design_(design), has_intercept_(has_intercept), uses_(uses), comm_(std::move(comm)) {}
  [[nodiscard]] static Index bytes(Index rank);

  /// Sets the curvatures d. If nothing has changed, nor does the factor.
  void assign(WeightedRows curvatures, double mu, Meter& meter);
  /// H⁻¹·right, near enough for a Newton step. Both end with the intercept's element.
  [[nodiscard]] std::vector<double> solve(std::vector<double> right, Meter& meter);

 private:
  void form(WeightedRows wanted, Meter& meter);
  [[nodiscard]] std::vector<double> times(const std::vector<double>& x, Meter& meter) const;

  const Design& design_;
  bool has_intercept_;
  Index uses_;
  Comm comm_;
  Index sample_per_feature_ = 6;
  WeightedRows curvatures_;
  double mu_ = -1;  ///< Negative while there is no factor.
  bool is_sampled_ = false;
  WeightedRows formed_;
  Cholesky sum_{0};  ///< Over this rank's `formed_`, and not factored.
  Cholesky factor_{0};
};

}  // namespace mercer
