/// Transformers: models whose outputs are features. Their task is Task::transform, and they are
/// saved and loaded as any other model is. Each has at least one output, which is 0 if it found no
/// feature at all.
#pragma once

#include <mercer/kernels.h>
#include <mercer/matrix.h>
#include <mercer/model.h>
#include <mercer/options.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mercer {

/// rows × outputs() features, computed in float64 a batch of rows at a time.
/// Throws  std::invalid_argument unless `model` is a transformer and `x` suits it;
///         std::overflow_error; MemoryLimitError if the result cannot fit the machine; Cancelled.
template <Real T = double>
[[nodiscard]] std::vector<T> transform(const Model& model, const MatrixView& x,
                                       const Execution& execution = {});

/// The a.rows() × b.rows() values of a kernel that has a formula, in float64.
/// Throws as `transform` does, and std::invalid_argument for rows of different widths.
[[nodiscard]] std::vector<double> kernel_matrix(const Kernel& kernel, const MatrixView& a,
                                                const MatrixView& b,
                                                const Execution& execution = {});

enum class EigenSolver {
  automatic,  ///< Whichever should cost less.
  dense,      ///< Forms the matrix: O(rows³) flops in about 24·rows² bytes.
  iterative,  ///< Needs only products with it, and memory in proportion to rows × components.
};

struct PcaOptions {
  std::optional<Index> components{};  ///< By default, all those whose eigenvalue is above 0.
  bool drop_zeros = false;            ///< Leave out the components whose eigenvalue is 0.
  /// `exact`; `nystrom`, on all the rows in the span of some landmarks; or `subsample`, on some of
  /// the rows. `automatic` is exact where the limits allow it.
  Method method = Method::automatic;
  EigenSolver solver = EigenSolver::automatic;
  /// Iterative: accept once ‖K̃u − λu‖ ≤ tolerance·λ for each pair, or is lost in rounding.
  double tolerance = 1e-10;
  Index max_restarts = 200;  ///< Iterative: the most times that it may fill its subspace.
  /// Asks for a way back from components to rows: ridge regression with this alpha.
  std::optional<double> inverse_alpha{};
  std::uint64_t seed = 0;
};

struct PrincipalComponents {
  Model model;  ///< A row's projections on the components. It holds the report.
  std::vector<double> eigenvalues{};  ///< Falling, not divided by the rows, and never below 0.
  /// One after another, each with an element for each of `rows`, and its largest one positive.
  /// Those rows' projections are these times the eigenvalues' roots.
  std::vector<double> eigenvectors{};
  std::vector<Index> rows{};       ///< Rising. All the rows, unless the method was `subsample`.
  std::optional<Model> inverse{};  ///< It predicts a row from its projections.
};

/// Kernel principal components: the leading eigenpairs of K̃ = (I − 11ᵀ/m)·K·(I − 11ᵀ/m).
///
/// Eigenvalues below 10⁻¹² of the largest (2·10⁻⁷ for float32 rows), or lost in the rounding of K,
/// count as 0. So do the negative ones of an indefinite kernel, with a warning in the report. An
/// exact fit with the linear kernel compares each with the columns that it is made of instead, so a
/// large column or offset costs the others nothing.
///
/// Reference  Schölkopf, Smola and Müller, Nonlinear component analysis as a kernel eigenvalue
///            problem, 1998.
/// Throws     std::invalid_argument; std::overflow_error; MemoryLimitError, also where there is no
///            limit and the machine's memory is too small.
[[nodiscard]] PrincipalComponents fit_kernel_pca(const MatrixView& x, const Kernel& kernel,
                                                 const PcaOptions& options = {},
                                                 const Limits& limits = {},
                                                 const Execution& execution = {});

/// The Nyström features W^(−½)·k(landmarks, x), where W is the kernel among those rows of `x`.
/// Their dot products are the kernel's values within the landmarks' span.
///
/// The coefficients are the symmetric W^(−½). Eigenvalues that are lost in rounding are left out of
/// it, and the report says how many. A negative one gives −|λ|^(−½). A budget, a rank or a time
/// limit may allow only the first few landmarks. Throws as `fit_kernel_pca` does.
[[nodiscard]] Model fit_nystrom_features(const MatrixView& x, const Kernel& kernel,
                                         std::span<const Index> landmarks,
                                         const Limits& limits = {},
                                         const Execution& execution = {});

/// `count` features √(2/count)·cos(ω·x + phase) of rows with that many columns, whose dot products
/// estimate a Gaussian, Laplacian or Matérn kernel. Throws std::invalid_argument for any other.
[[nodiscard]] Model random_features(const Kernel& kernel, Index columns, Index count,
                                    std::uint64_t seed = 0);
/// The same from the caller's own draws: a dense row ω and a phase for each feature.
[[nodiscard]] Model random_features(const Kernel& kernel, const MatrixView& frequencies,
                                    std::span<const double> phases);

}  // namespace mercer
