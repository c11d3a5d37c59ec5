/// Nyström's landmarks, and the factor of their matrix.
#pragma once

#include <optional>

#include "comm/comm.h"
#include "solvers/partial_cholesky.h"

namespace mercer {

struct Basis {
  Matrix points;
  std::vector<Index> rows;  ///< −1 for a point that is no training row.
  Cholesky triangle;
  double rounding;    ///< The deviation of an entry between them.
  Index dropped = 0;  ///< Given landmarks that the others made redundant.
  /// If the landmarks all but span every example: the largest share of a diagonal that they leave.
  std::optional<double> leaves_at_most{};
};

/// That of the factor's pivots, which are those points and rows.
[[nodiscard]] Basis basis_of(const PartialCholesky<double>& factor, const Gram& gram, Matrix points,
                             std::vector<Index> rows);

/// Gives every rank the leader's.
[[nodiscard]] Basis from_leader(std::optional<Basis> own, const Comm& comm);

}  // namespace mercer
