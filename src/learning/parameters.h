/// A kernel and ridge's alpha as a vector of free numbers, which is all zeros at the start.
///
/// Alpha, a term's weight, a feature's scale and the rise of each piece of a warp are multiplied by
/// the exponential of theirs, and so keep their signs. An entry of a map has its own added, in a
/// unit that moves the feature by a part of its spread. So one step size suits them all, whatever
/// the columns' units.
#pragma once

#include <span>
#include <vector>

#include "compute/dense_matrix.h"
#include "kernels/composite.h"

namespace mercer::learning {

/// Whether the factor's numbers are learned.
[[nodiscard]] bool is_learned(const Factor& factor);

/// The factor's features of those rows, dense.
[[nodiscard]] DenseMatrix features_of(const Factor& factor, const MatrixView& x, Indices rows);
/// For each column of them, the standard deviation, which is exactly 0 for a constant.
[[nodiscard]] std::vector<double> spreads_of(const DenseMatrix& features);

class Parameters {
 public:
  /// Each factor that is learned has its gammas. `sample` gives the columns' spreads.
  Parameters(Composite start, double alpha, const MatrixView& x, Indices sample);

  [[nodiscard]] Index size() const { return size_; }
  static constexpr Index of_alpha = 0;
  [[nodiscard]] static Index of_weight(Index term) { return 1 + term; }
  /// What kind of number each is.
  enum class Kind { weight, scale, rise, entry };
  [[nodiscard]] std::vector<Kind> kinds() const;

  [[nodiscard]] Composite kernel(std::span<const double> numbers) const;
  [[nodiscard]] double alpha(std::span<const double> numbers) const;

  /// Adds to `gradient` what follows from `by_feature`, the derivative in the `features` that
  /// factor k of `kernel` makes of those rows.
  void add_gradient(const Composite& kernel, Index k, const MatrixView& x, Indices rows,
                    const DenseMatrix& features, DenseMatrix by_feature,
                    std::span<double> gradient) const;

 private:
  /// Where a factor's numbers begin.
  struct Places {
    Index scales = 0;
    Index map = 0;
    Index rises = 0;
    std::vector<double> map_units{};  ///< Row by row.
  };

  Composite start_;
  double alpha_;
  std::vector<Places> places_;
  Index size_;
};

}  // namespace mercer::learning
