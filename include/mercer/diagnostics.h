/// Is this a kernel, how large is its space on these rows, and what does a model's norm promise?
///
/// Rows are numbered as in `x`, from 0. A figure that is unknown is empty, and a note says why.
#pragma once

#include <mercer/kernels.h>
#include <mercer/matrix.h>
#include <mercer/model.h>
#include <mercer/options.h>
#include <mercer/page.h>
#include <mercer/problem.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mercer {

struct KernelInspectionOptions {
  Index sample = 1000;                 ///< The most rows to examine. Time grows as its cube.
  std::optional<Index> evaluations{};  ///< Never exceeded: the sample shrinks to fit.
  /// The regularisation, in at most one of Problem's three forms. With none, c = 1.
  std::optional<double> lambda{};
  std::optional<double> c{};
  std::optional<double> alpha{};
  double radius = 1;         ///< The Rademacher complexity is that of {f: ‖f‖ ≤ radius}.
  Index eigenfunctions = 4;  ///< The most to find.
  /// The error that k(x, z) may have, as a share of √(k(x, x)·k(z, z)), with the median k(x, x) in
  /// place of a smaller one. By default it is 10⁻⁵ for a custom or precomputed kernel, which covers
  /// float32, and about 10⁻¹⁰ for the library's own.
  std::optional<double> tolerance{};
  std::uint64_t seed = 0;
};

/// What n sampled rows say of a kernel on m rows.
struct KernelDiagnosis {
  /// A condition on single entries.
  struct Check {
    struct Offence {
      Index row = 0;
      Index column = 0;
      double value = 0;      ///< k(row, column).
      double reference = 0;  ///< What it is held against: see each check.
    };

    Index failures = 0;
    std::vector<Offence> offences{};  ///< Up to ten of them, the worst first.
  };

  /// A vector a, with aᵀKa below 0 by more than the tolerance can explain.
  struct Witness {
    std::vector<Index> rows{};  ///< Rising.
    std::vector<double> vector{};
    double value = 0;  ///< aᵀKa.
  };

  /// With μ = λm/2, tr K(K + μI)⁻¹ for all m rows. From a sample, all of these are estimates.
  struct Dimension {
    double lambda = 0;
    double low = 0;   ///< It errs downwards,
    double high = 0;  ///< and this upwards.
    /// These two are empty if `low` and `high` are too far apart to tell.
    std::optional<double> effective{};
    /// The number of eigenvalues above μ: a guide, not a bound, to the rank that ridge needs.
    std::optional<Index> rank{};
  };

  /// The empirical Rademacher complexity (radius/n)·E√(σᵀKσ) of the sample, over random signs σ.
  struct Rademacher {
    double radius = 1;
    double bound = 0;     ///< radius·√(tr K)/n.
    double estimate = 0;  ///< By Monte Carlo,
    double low = 0;       ///< with its 95% interval.
    double high = 0;
    /// radius·√(tr K)/m for all the rows, if their whole diagonal was to be had.
    std::optional<double> all_rows_bound{};
  };

  Index rows = 0;               ///< m.
  std::vector<Index> sample{};  ///< Rising. From one seed, each sample holds the smaller ones.
  Index kernel_evaluations = 0;
  double tolerance = 0;

  /// Entries that are NaN or infinite, with no reference. The other checks leave out enough rows to
  /// avoid them.
  Check finite{};
  Check symmetry{};        ///< Pairs of rows, against k(column, row).
  Check cauchy_schwarz{};  ///< Pairs of rows, against √(k(row, row)·k(column, column)).
  /// Rows, against the diagonal that a Custom kernel declares, if it does.
  std::optional<Check> declared_diagonal{};
  std::optional<Witness> witness{};  ///< Empty if the sample's matrix is positive semi-definite.

  /// Of the sample's (K + Kᵀ)/2, falling. Divided by n, they estimate the integral operator's.
  /// Empty if an entry is not finite.
  std::vector<double> eigenvalues{};
  /// A transformer (transform.h) whose output j is φ_j(x) = √n·Σ_i u_ji·k(x, x_i)/eigenvalue_j, for
  /// the leading positive eigenvalues. On the sample each has the mean square 1, and its largest
  /// value is positive.
  std::optional<Model> eigenfunctions{};
  std::vector<double> eigenfunction_values{};  ///< Row-major: those outputs on the sample.
  std::vector<double> positions{};             ///< The sample's one feature, if it has just one.

  // The rest needs a kernel that passed.
  std::optional<Dimension> dimension{};
  std::vector<Dimension> dimension_path{};  ///< From λ/1000 to 1000·λ, unless λ = 0.
  std::optional<Rademacher> rademacher{};
  std::vector<std::string> notes{};

  /// Whether no check failed. That holds for the sample's rows, and proves nothing of others.
  [[nodiscard]] bool passed() const {
    return finite.failures + symmetry.failures + cauchy_schwarz.failures == 0 && !witness &&
           (!declared_diagonal || declared_diagonal->failures == 0);
  }
  [[nodiscard]] bool is_sampled() const { return std::ssize(sample) < rows; }
};

/// Examines the kernel on a random sample of the rows. K(i, j) and K(j, i) are computed apart.
///
/// Cost    n² evaluations, and perhaps the diagonal of all the rows; O(n³) flops, 56·n² bytes.
/// Throws  std::invalid_argument, also for a budget too small for one row; std::overflow_error;
///         MemoryLimitError; Cancelled.
[[nodiscard]] KernelDiagnosis inspect(const MatrixView& x, const Kernel& kernel,
                                      const KernelInspectionOptions& options = {},
                                      const Execution& execution = {});

struct ModelInspectionOptions {
  std::optional<Index> evaluations{};  ///< Never exceeded: what would take more is left unknown.
  double confidence = 0.95;            ///< That all the outputs' risk bounds hold at once.
  double loss_cap = 1;  ///< Where a regression's loss is cut off, in the model's units.
};

/// The evaluations with which inspecting `model` takes a few seconds at most. With no limit, the
/// norm of a large one takes minutes.
[[nodiscard]] Index quick_inspection_budget(const Model& model);

struct ModelDiagnosis {
  /// For independent rows and a kernel that was chosen without them, with the confidence asked for,
  ///
  ///     risk ≤ training_loss + complexity + deviation.
  ///
  /// Each row counts once, whatever its weight in the fit. The norm and the intercept are rounded
  /// up to a grid, and the deviation pays for a union bound over it and over the outputs.
  struct Risk {
    Index rows = 0;                         ///< n: for a pair of classes, their rows.
    std::optional<double> training_loss{};  ///< It needs the data.
    double complexity = 0;                  ///< 2L·(‖f‖·√(tr K)/n + |b|/√n).
    double deviation = 0;                   ///< 3·cap·√(ln(2/δ)/(2n)).
    std::optional<double> bound{};          ///< The sum of the three.
    /// Whether it reaches the cap, and so says nothing. Without the data, that may be unknown.
    std::optional<bool> is_vacuous{};
  };

  /// A class pair or a target.
  struct Output {
    std::vector<std::string> classes{};  ///< A pair's labels. The output is positive for the first.
    double intercept = 0;                ///< b, in the model's units,
    std::optional<double> norm{};        ///< as ‖f‖ is.
    std::optional<Risk> risk{};
  };

  /// The model as weights·x + intercept, with x and a regression target in the data's own units.
  struct Primal {
    std::vector<Index> features{};  ///< Rising. Of sparse rows, those that the model uses.
    std::vector<std::string>
        names{};                    ///< "column" or "column = category". Empty if there are none.
    std::vector<double> scales{};   ///< What the schema divides each feature by.
    std::vector<double> weights{};  ///< Row-major: outputs × features.
    std::vector<double> intercepts{};
  };

  /// The loss whose mean is the risk. For classes it is "ramp", min(1, max(0, 1 − y·u)), which is
  /// at least the error rate, or a one-class model's share of outliers. Otherwise it is a
  /// regression loss's name, and that loss is cut off at the cap. Empty if there is no such loss.
  std::string loss{};
  double loss_cap = 1;
  double confidence = 0.95;
  std::vector<Output> outputs{};   ///< Empty for a transformer.
  std::optional<Primal> primal{};  ///< For the linear kernel.
  Index kernel_evaluations = 0;
  std::vector<std::string> notes{};
};

/// What is known of a model without its data.
///
/// Cost    The square of its support vectors, in evaluations.
/// Throws  std::invalid_argument; std::overflow_error; Cancelled.
[[nodiscard]] ModelDiagnosis inspect(const Model& model, const ModelInspectionOptions& options = {},
                                     const Execution& execution = {});
/// The same with its training rows, which cost a prediction more. Weights are not read.
[[nodiscard]] ModelDiagnosis inspect(const Model& model, const MatrixView& x, const Targets& y,
                                     const ModelInspectionOptions& options = {},
                                     const Execution& execution = {});

[[nodiscard]] Page to_page(const KernelDiagnosis& diagnosis);
[[nodiscard]] Page to_page(const ModelDiagnosis& diagnosis);
[[nodiscard]] std::string to_json(const KernelDiagnosis& diagnosis);
[[nodiscard]] std::string to_json(const ModelDiagnosis& diagnosis);

}  // namespace mercer
