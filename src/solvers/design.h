/// The matrix Φ of a linear model, with a row of features for each example: held in memory, or
/// computed again, a chunk of rows at a time, in every pass.
#pragma once

#include <functional>
#include <span>

#include "compute/dense.h"
#include "compute/meter.h"
#include "gram/source.h"

namespace mercer {

class Design {
 public:
  /// Borrows row-major values.
  Design(const double* values, Index stride, Index rank)
      : values_(values), stride_(stride), rank_(rank) {}

  /// Writes the raw features of some rows, and charges the meter for them.
  using Compute = std::function<void(Indices, RowPointers<double>, Meter&)>;
  /// A row's features are L⁻¹ times its raw ones, or those themselves if there is no `triangle`.
  Design(Compute compute, Index rank, const Cholesky* triangle)
      : rank_(rank), compute_(std::move(compute)), triangle_(triangle) {}

  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] bool is_stored() const { return !compute_; }
  /// What a pass takes, besides a few words for each row.
  [[nodiscard]] static Index working_bytes(Index rank, bool is_stored);

  /// One pass, which returns Σ_k respond(k, φ_k·weights)·φ_k over the positions k of `rows`.
  /// With no weights the products are 0. `respond` is called from several threads at once.
  std::vector<double> sweep(Indices rows, std::span<const double> weights,
                            const std::function<double(Index, double)>& respond,
                            Meter& meter) const;

  /// Calls visit(the features of a chunk of `rows`, the first one's position), in order.
  using Visitor = std::function<void(std::span<const double* const>, Index)>;
  void read(Indices rows, const Visitor& visit, Meter& meter) const {
    for_each_chunk(rows, true, visit, meter);
  }

 private:
  void for_each_chunk(Indices rows, bool divides, const Visitor& visit, Meter& meter) const;

  const double* values_ = nullptr;
  Index stride_ = 0;
  Index rank_;
  Compute compute_;
  const Cholesky* triangle_ = nullptr;
};

}  // namespace mercer
