/// The linear kernel needs no entries: Σ_j v_j·k(x, z_j) = w·x, with w = Σ_j v_j·z_j.
#pragma once

#include <mercer/model.h>

#include <vector>

#include "gram/source.h"

namespace mercer {

class PrimalWeights {
 public:
  explicit PrimalWeights(Index columns) : weights_(columns), errors_(columns) {}

  /// w += factor·(that row). The sums are compensated, as their terms often cancel.
  void add(const MatrixView& x, Index row, double factor);
  /// Folds the compensation in. To be called after the last `add`.
  void finish();
  /// Columns of x beyond those of w count for nothing.
  [[nodiscard]] double dot(const MatrixView& x, Index row) const;
  /// The sum of the squares of its terms, for RowRounding.
  [[nodiscard]] double mass() const { return mass_; }

 private:
  std::vector<double> weights_;
  std::vector<double> errors_;
  double mass_ = 0;
};

/// Whether a dense w is small beside the matrix.
[[nodiscard]] bool suits_primal_weights(const MatrixView& x);

/// Makes each output of the expansion the product with its row of `weights`, which becomes a
/// support vector, as wide and as sparse as `like`. The intercepts stay as they are.
void set_linear_weights(Expansion& expansion, std::span<const double> weights,
                        const MatrixView& like);

/// Source::product for those rows of x, at the cost of one evaluation for each row and column.
void add_linear_products(const MatrixView& x, Indices rows, Indices columns, ProductArrays arrays);

}  // namespace mercer
