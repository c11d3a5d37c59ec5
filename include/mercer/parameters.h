/// A problem's parameters in the forms in which people give and read them.
#pragma once

#include <mercer/communicator.h>
#include <mercer/encoding.h>
#include <mercer/problem.h>

#include <optional>
#include <string_view>

namespace mercer {

/// scikit-learn's ways of finding γ from the data.
enum class GammaRule {
  scale,      ///< "scale": `scale_gamma`.
  automatic,  ///< "auto": 1/columns.
  pairwise,   ///< Python's None, as in `pairwise_kernels`: 1/columns, but 1 for chi-squared.
};

/// Nothing unless `name` is "scale" or "auto".
[[nodiscard]] std::optional<GammaRule> find_gamma_rule(std::string_view name);

/// It is 1 for a kernel that has no γ. With a communicator, it is of all the ranks' rows.
[[nodiscard]] double choose_gamma(GammaRule rule, const MatrixView& x, const Kernel& kernel,
                                  Communicator* communicator = nullptr);
/// Of all the rows, of which `data` may hold a share.
[[nodiscard]] double choose_gamma(GammaRule rule, const EncodedData& data, const Kernel& kernel);

/// One penalty in its three forms: λ·rows = 1/C = 2·alpha.
struct Regularisation {
  double lambda = 0;
  double c = 0;
  double alpha = 0;
};

/// That of one target, or the default if the problem gives none. The form that it gives is exact.
[[nodiscard]] Regularisation regularisation(const Problem& problem, Index rows, Index target = 0);

struct UsedParameters {
  bool gamma, coef0, degree, epsilon, tau;
};

/// The parameters on which the problem's kernel and loss depend.
[[nodiscard]] UsedParameters used_parameters(const Problem& problem);

/// Its own, or else the one that follows from its loss.
[[nodiscard]] Task task_of(const Problem& problem);

/// That of the task's support vector machine, which is also the only one with a nu form.
[[nodiscard]] Loss usual_loss(Task task);
/// Whether a problem with this loss and an intercept has a minimum.
[[nodiscard]] bool allows_intercept(const Loss& loss);
/// Whether its classifiers have probabilities without `Options::probabilities`.
[[nodiscard]] bool gives_probabilities(const Loss& loss);

}  // namespace mercer
