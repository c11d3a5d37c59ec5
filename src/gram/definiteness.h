/// Tests of a matrix that has no formula to vouch for it. One that fails is indefinite, by more
/// than float32 entries could explain. One that passes may still be.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "gram/gram.h"

namespace mercer {

/// A copy of the entries among some rows.
class Square {
 public:
  explicit Square(Index order) : order_(order), entries_(order * order) {}
  /// Throws Interrupted.
  Square(Gram& gram, Indices rows);
  /// With the factor that tests it.
  [[nodiscard]] static Index bytes(Index order) { return 16 * order * order; }

  [[nodiscard]] double& operator()(Index i, Index j) { return entries_[i * order_ + j]; }
  [[nodiscard]] double operator()(Index i, Index j) const { return entries_[i * order_ + j]; }

  /// The place of the entry that is furthest from its mirror image, if that is over `share` of the
  /// largest entry.
  [[nodiscard]] std::optional<std::pair<Index, Index>> asymmetry(double share) const;
  /// Whether it is symmetric and has a Cholesky factor. Cost: order³/3 flops.
  [[nodiscard]] bool looks_semidefinite() const;

 private:
  Index order_;
  std::vector<double> entries_;
};

/// Up to `count` rows, each chosen for its large entries with those before. A negative direction
/// needs rows that are tied to each other, and under a narrow kernel random ones are not.
/// Cost: their kernel rows, unless they are all the rows. Throws Interrupted.
[[nodiscard]] std::vector<Index> tied_rows(Gram& gram, Index count);

/// Whether some dozens of Lanczos steps find no negative Ritz value. Each takes a product with the
/// whole matrix. Throws Interrupted.
///
/// Reference  Golub and Van Loan, Matrix Computations, 4th ed., §10.1.
[[nodiscard]] bool passes_lanczos(Gram& gram);

}  // namespace mercer
