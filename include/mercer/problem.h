/// What to learn. With m rows and weights w, every model minimises
///
///     P(f) = (1/m) Σ w_t ℓ(f(x_t) + b, y_t) + (λ/2) ‖f‖²,   subject to ‖f‖ ≤ R if there is one.
///
/// More than two classes give one such problem for each pair, and several targets one for each
/// target. Their objectives add up, m is the whole row count in all of them, and each has its own
/// ball. Within a pair, y is 1 for the earlier class and −1 for the later.
///
/// The nu forms learn a margin ρ or a tube ε too. In place of w_t ℓ they sum
///
///     nu-SVC      w_t (max(0, ρ − y_t (f(x_t) + b)) − νρ),   with λ = 1/m,
///     nu-SVR      w_t (max(0, |y_t − f(x_t) − b| − ε) + νε),
///     one class   w_t (max(0, ρ − f(x_t)) − νρ),             with λ = 1/m.
///
/// As in LIBSVM, a nu-SVC's model is (f + b)/ρ, and a one-class model is f − ρ.
#pragma once

#include <mercer/kernels.h>
#include <mercer/matrix.h>

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace mercer {

/// max(0, 1 − y·u), named "hinge": the support vector classifier.
struct Hinge {
  bool operator==(const Hinge&) const = default;
};

/// max(0, |y − u| − ε), named "epsilon_insensitive": support vector regression.
struct EpsilonInsensitive {
  double epsilon = 0.1;
  bool operator==(const EpsilonInsensitive&) const = default;
};

/// (y − u)², named "squared": kernel ridge regression.
struct Squared {
  bool operator==(const Squared&) const = default;
};

/// max(0, 1 − y·u)², named "squared_hinge".
struct SquaredHinge {
  bool operator==(const SquaredHinge&) const = default;
};

/// log(1 + exp(−y·u)), named "logistic".
struct Logistic {
  bool operator==(const Logistic&) const = default;
};

/// |y − u|, named "absolute".
struct Absolute {
  bool operator==(const Absolute&) const = default;
};

/// max(τ·r, (τ − 1)·r) with r = y − u and 0 < τ < 1, named "quantile".
struct Quantile {
  double tau = 0.5;
  bool operator==(const Quantile&) const = default;
};

/// y·u, named "linear". It is unbounded with an intercept, or with neither λ > 0 nor a ball.
struct LinearLoss {
  bool operator==(const LinearLoss&) const = default;
};

/// Later releases add alternatives, so give a visitor a generic case.
using Loss = std::variant<Hinge, EpsilonInsensitive, Squared, SquaredHinge, Logistic, Absolute,
                          Quantile, LinearLoss>;

/// The parameters of all the losses together, as flags and files carry them.
struct LossParameters {
  double epsilon = 0.1;
  double tau = 0.5;
};

/// Throws std::invalid_argument for an unknown name, listing the known ones.
[[nodiscard]] Loss make_loss(std::string_view name, const LossParameters& parameters = {});
[[nodiscard]] std::string_view name(const Loss& loss);
[[nodiscard]] LossParameters parameters(const Loss& loss);
[[nodiscard]] std::vector<std::string_view> loss_names();
/// Whether the loss is for classes only: hinge, squared_hinge and logistic.
[[nodiscard]] bool is_classification(const Loss& loss);

enum class Task {
  classify,
  regress,
  one_class,  ///< Tell rows like the training rows from others. It needs `nu`, and takes no y.
  transform,  ///< The outputs are features. Only the functions of transform.h make such a model.
};

/// Give the regularisation in at most one of its three forms. With none, it is λ = 0 if there is a
/// ball, and otherwise c = 1, or alpha = 1 for the squared loss.
struct Problem {
  Kernel kernel = Gaussian{};
  Loss loss = Hinge{};
  std::optional<double> lambda{};  ///< λ ≥ 0.
  std::optional<double> c{};       ///< LIBSVM's C > 0, which may be infinite: λ = 1/(C·m).
  std::vector<double> alpha{};     ///< Ridge's alpha ≥ 0, one or one per target: λ = 2·alpha/m.
  bool intercept = true;           ///< Whether there is a b. It is not penalised.
  std::map<double, double> class_weights{};  ///< By label; multiplies the weights of its rows.
  std::optional<double> radius{};            ///< R > 0.
  /// By default it follows from the loss. Any loss can classify, on targets of ±1.
  std::optional<Task> task{};
  /// 0 < ν ≤ 1 asks for the nu form of the hinge loss, which takes no regularisation, or of the
  /// epsilon-insensitive one, whose ε is then learned. ν is at least the share of the weight that
  /// has a loss, and at most that of the support vectors.
  std::optional<double> nu{};

  bool operator==(const Problem&) const = default;
};

[[nodiscard]] bool is_classification(const Problem& problem);

/// Borrowed labels or regression targets. A vector or span of doubles converts to it. A one-class
/// problem reads only the weights.
struct Targets {
  std::span<const double> values;   ///< Row-major, rows × columns. A label is any finite number.
  std::span<const double> weights;  ///< One per row, or empty for ones. Up to 0 drops the row.
  Index columns = 1;                ///< More than one for regression only.

  Targets() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Targets(std::span<const double> y, std::span<const double> row_weights = {}, Index count = 1)
      : values(y), weights(row_weights), columns(count) {}
  Targets(const std::vector<double>& y) : values(y) {}
  // NOLINTEND(google-explicit-constructor)
};

}  // namespace mercer
