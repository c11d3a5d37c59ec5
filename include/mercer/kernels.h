/// Kernel functions, with scikit-learn's parameters.
#pragma once

#include <mercer/matrix.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace mercer {

/// exp(−γ‖x − z‖²), named "rbf".
struct Gaussian {
  double gamma = 1;
  bool operator==(const Gaussian&) const = default;
};

/// x·z, named "linear".
struct Linear {
  bool operator==(const Linear&) const = default;
};

/// (γ x·z + coef0)^degree, named "poly". With coef0 < 0 or a fractional degree it is indefinite: no
/// certificate. A fractional degree is slow, and throws std::invalid_argument at a negative base.
struct Polynomial {
  double gamma = 1;
  double coef0 = 0;
  double degree = 3;
  bool operator==(const Polynomial&) const = default;
};

/// tanh(γ x·z + coef0), named "sigmoid". It is indefinite: no certificate.
struct Sigmoid {
  double gamma = 1;
  double coef0 = 0;
  bool operator==(const Sigmoid&) const = default;
};

/// exp(−γ‖x − z‖₁), named "laplacian".
struct Laplacian {
  double gamma = 1;
  bool operator==(const Laplacian&) const = default;
};

/// With s = √(2ν) γ‖x − z‖₂, so that γ is the inverse of the length scale:
/// e⁻ˢ for ν = 0.5 ("matern12"), (1 + s) e⁻ˢ for 1.5 ("matern32"), and (1 + s + s²/3) e⁻ˢ for 2.5
/// ("matern52").
struct Matern {
  double gamma = 1;
  double nu = 1.5;
  bool operator==(const Matern&) const = default;
};

/// (1 + γ‖x − z‖²)^−degree, named "rational_quadratic": a mixture of Gaussians of many widths. It
/// is several times slower than those.
struct RationalQuadratic {
  double gamma = 1;
  double degree = 3;
  bool operator==(const RationalQuadratic&) const = default;
};

/// x·z/(‖x‖·‖z‖), and 0 if either row is 0. Named "cosine".
struct Cosine {
  bool operator==(const Cosine&) const = default;
};

/// exp(−γ Σ (x − z)²/(x + z)), for features that are not negative. Named "chi2".
struct ChiSquared {
  double gamma = 1;
  bool operator==(const ChiSquared&) const = default;
};

/// −Σ (x − z)²/(x + z), for features that are not negative. Named "additive_chi2". It is
/// indefinite, though not once it is centred: no certificate.
struct AdditiveChiSquared {
  bool operator==(const AdditiveChiSquared&) const = default;
};

/// x·z/(‖x‖² + ‖z‖² − x·z), and 0 if both rows are 0: on bits, the Jaccard index. Named "tanimoto".
struct Tanimoto {
  bool operator==(const Tanimoto&) const = default;
};

/// Σ min(x, z)/Σ max(x, z), and 0 if both rows are 0, for counts that are not negative. Named
/// "minmax".
struct MinMax {
  bool operator==(const MinMax&) const = default;
};

// The next three take the rows that sequences.h makes. Each is K(x, z)/√(K(x, x)·K(z, z)) for the K
// that it describes. A text too short for one word has 1 with any other such, and 0 with the rest.

/// The number of pairs of equal words of `length` letters, in any alphabet. Named "spectrum".
struct Spectrum {
  Index length = 5;
  bool operator==(const Spectrum&) const = default;
};

/// For DNA: the sum over the pairs of words of `length` letters of C(length − m, informative),
/// where they differ in m places. Named "gapped-kmer". Case does not count, U is T, and a word with
/// N, another code for an uncertain base, or a gap is passed over. Reference  Ghandi, Lee,
/// Mohammad-Noori and Beer, PLoS Computational Biology 10, 2014.
struct GappedKmer {
  Index length = 11;
  Index informative = 7;
  /// Pairs with a greater m are left out. That saves no time, and may lose definiteness, which is
  /// then tested and taken on trust as a Custom kernel's is.
  std::optional<Index> mismatches{};
  bool reverse_complement = true;  ///< The words of the other strand count too.
  bool operator==(const GappedKmer&) const = default;
};

/// For series of any lengths: the sum over all their alignments of the product of g/(2 − g), with
/// g = exp(−γ‖xᵢ − zⱼ‖²) for each pair of steps that is aligned. Named "global-alignment".
/// Reference  Cuturi, Fast global alignment kernels, 2011. Its σ² is 1/(2γ).
struct GlobalAlignment {
  double gamma = 1;
  bool operator==(const GlobalAlignment&) const = default;
};

/// The rows are the kernel's values: column j holds those with training row j, so the training
/// matrix is square. Only the entries that are needed are read. Named "precomputed".
struct Precomputed {
  bool operator==(const Precomputed&) const = default;
};

class EntryStore;

/// The caller's own kernel, named "custom". For examples that are not vectors, let each row be one
/// number that identifies its example.
///
/// The functions are called from any thread, but by one fit or prediction never from two at once.
/// What they throw reaches the caller. A model file holds the rows but not the functions: see
/// `with_kernel`.
struct Custom {
  /// out[i·b.rows() + j] = k(row i of a, row j of b). The rows are stored as the data was.
  std::function<void(const MatrixView& a, const MatrixView& b, std::span<double> out)> block{};
  /// Optional: out[i] = k(row i, row i). Without it, the diagonal comes from small blocks.
  std::function<void(const MatrixView& a, std::span<double> out)> diagonal{};
  /// Optional: k(x, x) for every x, which then costs nothing.
  std::optional<double> constant_diagonal{};
  /// Optional: where what the functions return is kept, and looked up first (entry_store.h).
  std::shared_ptr<EntryStore> store{};
  /// Optional: out[i] = a hash of the example that row i identifies, by which the store knows it.
  /// By default it is that of the row's own numbers.
  std::function<void(const MatrixView& a, std::span<std::uint64_t> out)> keys{};

  /// Functions cannot be compared, so any two are equal.
  bool operator==(const Custom& /*other*/) const { return true; }
};

struct Factor;

/// A weight, times the product of some of a composite kernel's factors. With none it is a constant.
struct Term {
  double weight = 1;
  std::vector<Index> factors{};  ///< Their places, which may repeat.
  bool operator==(const Term&) const = default;
};

/// A sum of terms, named "composite". `applied`, + and * are the easy way to make one. It cannot be
/// changed, and copies share its numbers.
class Composite {
 public:
  /// It has no term, and so cannot be fitted.
  Composite();
  /// Throws std::invalid_argument, naming the cause, unless they make a kernel of at most
  /// `most_terms` terms.
  Composite(std::vector<Factor> factors, std::vector<Term> terms);
  static constexpr Index most_terms = 4096;

  [[nodiscard]] const std::vector<Factor>& factors() const;
  [[nodiscard]] const std::vector<Term>& terms() const;
  bool operator==(const Composite& other) const;

  struct Parts;  ///< For the library's own use.
  [[nodiscard]] const Parts& parts() const { return *parts_; }

 private:
  std::shared_ptr<const Parts> parts_;
};

/// Later releases add alternatives, so give a visitor a generic case.
using Kernel =
    std::variant<Gaussian, Linear, Polynomial, Sigmoid, Laplacian, Matern, Cosine, ChiSquared,
                 Tanimoto, Precomputed, Custom, AdditiveChiSquared, RationalQuadratic, Composite,
                 MinMax, Spectrum, GappedKmer, GlobalAlignment>;

/// A function of one column: straight between the points (knots[k], values[k]), and level beyond
/// the first and the last. The knots rise. With none, it leaves the column as it is.
struct Warp {
  std::vector<double> knots{};
  std::vector<double> values{};
  bool operator==(const Warp&) const = default;
};

/// A kernel with a formula, on features that are made from a row by these steps in turn. A step
/// that is empty does nothing.
struct Factor {
  Kernel kernel{};
  std::vector<Index> columns{};            ///< Take these, counted from 0.
  std::vector<Warp> warps{};               ///< One for each of those.
  std::vector<std::vector<double>> map{};  ///< A feature is the dot product with each row of this.
  /// One for each feature, which multiplies the kernel's gamma in it. So a Gaussian with a gamma of
  /// 1 becomes exp(−Σ gammas[f]·(x[f] − z[f])²).
  std::vector<double> gammas{};
  bool operator==(const Factor&) const = default;
};

/// These take kernels that have a formula, and weights that are at least 0. They multiply out any
/// brackets, and throw as Composite's constructor does.
[[nodiscard]] Kernel applied(Factor factor);
[[nodiscard]] Kernel operator+(const Kernel& a, const Kernel& b);
[[nodiscard]] Kernel operator*(const Kernel& a, const Kernel& b);
[[nodiscard]] Kernel operator*(double weight, const Kernel& kernel);
[[nodiscard]] Kernel constant_kernel(double value);

/// The parameters of all the kernels together, as flags and files carry them.
struct KernelParameters {
  double gamma = 1;
  double coef0 = 0;
  double degree = 3;
};

/// The kernel of that name ("gaussian" and "polynomial" are accepted too), from the parameters that
/// it uses. Throws std::invalid_argument for an unknown name, listing the known ones.
[[nodiscard]] Kernel make_kernel(std::string_view name, const KernelParameters& parameters = {});
[[nodiscard]] std::string_view name(const Kernel& kernel);
[[nodiscard]] KernelParameters parameters(const Kernel& kernel);
/// The same kernel with those of the parameters that it uses. A composite one uses none.
[[nodiscard]] Kernel with_parameters(Kernel kernel, const KernelParameters& parameters);
[[nodiscard]] bool has_gamma(const Kernel& kernel);
/// The names that users may give, which leaves out "custom" and "composite".
[[nodiscard]] std::vector<std::string_view> kernel_names();

/// A γ that suits the spread of `x`. With d columns and v the variance of all the entries together,
/// it is scikit-learn's "scale", 1/(d·v). The kernels whose γ multiplies a distance, not its
/// square, get 1/(d·√v) (Laplacian) and 1/√(d·v) (Matérn). For chi-squared, v is the variance of
/// the entries' square roots. It is 1 where v is 0, and for the cosine, Tanimoto, additive
/// chi-squared, MinMax, word, precomputed, custom and composite kernels. Global alignment has
/// Cuturi's: σ is the median distance between two steps, times the root of the median length.
[[nodiscard]] double scale_gamma(const MatrixView& x, const Kernel& kernel = Gaussian{});

}  // namespace mercer
