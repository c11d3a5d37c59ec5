/// The table of kernels: all that the library knows of each.
///
/// To add one, put its struct in the variant of mercer/kernels.h, declare its `rules_of` below, and
/// define that in a file of its own here. The struct's members that are named as in
/// KernelParameters are set from those, checked, saved and, for gamma, tuned.
#pragma once

#include <mercer/kernels.h>
#include <mercer/sequences.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/matrix_rows.h"
#include "kernels/formula.h"

namespace mercer {

class Random;

/// The rule for gamma="scale".
struct GammaScale {
  /// From the number of columns and the variance of all the entries. If null, gamma is 1.
  double (*from)(double columns, double variance) = nullptr;
  bool takes_roots = false;  ///< The variance is that of the entries' square roots.
};

/// scikit-learn's rule, for a gamma that multiplies a sum of squares or of products.
[[nodiscard]] inline double inverse_total_variance(double columns, double variance) {
  return 1 / (columns * variance);
}

/// Where a search looks when it is given no values.
struct SearchRange {
  /// It tries the "scale" gamma times 4^k, for k from `lowest` to `highest`.
  int lowest = -4;
  int highest = 5;
  /// The size of entry that its range for C suits, where the mean of k(x, x) is no guide.
  std::optional<double> usual_entry{};
};

/// The distribution of ω for which k(x, z) is the mean of cos(ω·(x − z)).
struct FourierSpectrum {
  /// If so, ω is a standard normal vector times one draw. If not, each element is a draw.
  bool is_isotropic = true;
  std::function<double(Random&)> draw{};
};

/// A kernel that the library computes from whole texts or series, and not on the tiles.
struct SequenceRules {
  RowForm form;
  /// Throws std::invalid_argument for a row on which it is not defined.
  void (*check)(const MatrixView& x) = nullptr;
  /// out[i·|columns| + j] is the logarithm of K(a's row rows[i], b's row columns[j]), before that
  /// is normalised. It is faster if the columns are the more.
  std::function<void(const MatrixView& a, Indices rows, const MatrixView& b, Indices columns,
                     double* out)>
      logarithms{};
  double (*scale_gamma)(const MatrixView& x) = nullptr;
  std::string settings{};  ///< Its parameters beyond KernelParameters, in words.

  /// If there is one, it makes a table of that many bytes, from which Σ_j factors[j]·K(a row, z's
  /// row j), not normalised, costs no more than reading the row.
  using Sum = std::function<double(const MatrixView& x, Index row)>;
  std::function<Sum(const MatrixView& z, std::span<const double> factors)> tabulate{};
  Index table_bytes = 0;
};

/// Those of one kernel, with its parameters.
struct KernelRules {
  std::string_view name;
  std::string_view alias{};  ///< Another name that `make_kernel` takes.
  /// For a struct that has several names: a kernel of each.
  std::vector<Kernel> (*named_forms)() = nullptr;
  bool is_listed = true;  ///< Whether its name is enough to use it.
  /// What is wrong with a parameter that KernelParameters does not have, if anything.
  std::string fault{};

  // With neither of these, the caller supplies the values.
  std::optional<Formula> formula{};
  std::optional<SequenceRules> sequences{};
  bool is_semidefinite = true;
  bool is_on_trust = false;  ///< That is not known, so its entries are tested as they come.
  std::optional<double> constant_diagonal{};  ///< k(x, x), if it is the same for every x.
  bool is_rough = false;          ///< It has a kink where x = z, so its eigenvalues fall slowly.
  bool has_rank_of_rows = false;  ///< The rank of K is at most that of X.

  bool takes_negatives = true;     ///< Whether it is defined on negative features.
  bool needs_raw_columns = false;  ///< Centring a table's columns would spoil it.

  GammaScale gamma_scale{};
  SearchRange search{};
  std::optional<FourierSpectrum> spectrum{};
};

// Each is defined in its kernel's file.
KernelRules rules_of(const Gaussian& kernel);
KernelRules rules_of(const Linear& kernel);
KernelRules rules_of(const Polynomial& kernel);
KernelRules rules_of(const Sigmoid& kernel);
KernelRules rules_of(const Laplacian& kernel);
KernelRules rules_of(const Matern& kernel);
KernelRules rules_of(const RationalQuadratic& kernel);
KernelRules rules_of(const Cosine& kernel);
KernelRules rules_of(const ChiSquared& kernel);
KernelRules rules_of(const AdditiveChiSquared& kernel);
KernelRules rules_of(const Tanimoto& kernel);
KernelRules rules_of(const MinMax& kernel);
KernelRules rules_of(const Spectrum& kernel);
KernelRules rules_of(const GappedKmer& kernel);
KernelRules rules_of(const GlobalAlignment& kernel);
KernelRules rules_of(const Precomputed& kernel);
KernelRules rules_of(const Custom& kernel);
KernelRules rules_of(const Composite& kernel);

[[nodiscard]] KernelRules kernel_rules(const Kernel& kernel);

}  // namespace mercer
