/// The parameters of a Calibration, from a model's outputs on rows whose targets are known.
#pragma once

#include <optional>
#include <vector>

namespace mercer {

struct HeldOutValue {
  double value;   ///< f + b
  double target;  ///< ±1 for a pair of classes.
  double weight;  ///< About 1 for each row that it stands for.
};
using Scores = std::vector<HeldOutValue>;

/// The target 1 has the probability 1/(1 + exp(slope·value + offset)). The slope is always below 0,
/// so a probability never falls as the decision value rises.
struct Platt {
  double slope = -1;
  double offset = 0;
};

/// A class with less weight than this says too little when it is held out.
inline constexpr double least_to_hold_out = 5;
[[nodiscard]] double lighter_class(const Scores& scores);

/// The sigmoid of the highest likelihood, with the targets drawn towards 1/2 by Laplace's rule.
/// If its slope is not negative, the values say nothing, and it gives the classes' shares. The odds
/// of the target 1 are really that many times higher than among these rows.
///
/// Reference  Lin, Lin and Weng, A note on Platt's probabilistic outputs for support vector
///            machines, Machine Learning 68, 2007.
[[nodiscard]] Platt fit_platt(const Scores& held_out, double odds = 1);
/// The same with an offset of 0, so that it agrees with the values' signs.
[[nodiscard]] Platt fit_platt_through_origin(const Scores& scores);
/// Whether that sigmoid is one for which the values said nothing.
[[nodiscard]] bool is_flat(Platt sigmoid);

/// The mean absolute error, without those beyond five standard deviations.
[[nodiscard]] double laplace_scale(const Scores& held_out);

/// What to add to a one-class model's values for that share of them to be below 0. It is 0 if the
/// share is so already, within two standard errors.
[[nodiscard]] double shift_to_level(Scores held_out, double share);

/// The middles of five bins of equal weight on each side of 0, as in LIBSVM. Empty unless each side
/// has five rows.
[[nodiscard]] std::vector<double> density_marks(Scores scores);

}  // namespace mercer
