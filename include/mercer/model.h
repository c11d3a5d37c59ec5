/// A fitted kernel machine.
#pragma once

#include <mercer/matrix.h>
#include <mercer/options.h>
#include <mercer/problem.h>
#include <mercer/report.h>
#include <mercer/schema.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

/// f(x) = Σ coefficient_j · k(x, support vector j) + intercept, for each output. An output is a
/// target, or one of the class pairs (0,1), (0,2), …, (k−2,k−1).
struct Expansion {
  /// Stored as the data was. For a precomputed kernel, one column that repeats `support`.
  Matrix support_vectors{};
  std::vector<Index> support{};  ///< The training row of each, or −1 if it is none.
  /// Where a classifier's support vectors each serve only their own class's pairs, they are grouped
  /// by class, and this is the number in each. Otherwise it is empty.
  std::vector<Index> class_sizes{};
  /// Row-major, one column per support vector, and one row per output. With `class_sizes` there are
  /// LIBSVM's k − 1 rows instead: for the pair i < j, class i's coefficients are in row j − 1, and
  /// class j's in row i.
  std::vector<double> coefficients{};
  std::vector<double> intercepts{};  ///< One per output.
};

/// A cut through space. Rows that score below the threshold go to one side and the rest to the
/// other, but within `width` of it both sides have a say.
struct Split {
  Index column = -1;  ///< The score is this feature or, if that is −1, the one output of
  Expansion score{};  ///< this, under the linear kernel, or the model's if it has no formula.
  double threshold = 0;
  double width = 0;
  Index below = 0;  ///< A later split's number, or −1 − a cell's.
  Index above = 0;
};

/// Local models, and a tree of splits that leads to them. The first split is its root.
struct Partition {
  std::vector<Split> splits{};
  std::vector<Expansion> cells{};  ///< One more than the splits, or none.
};

/// f(x) = Σ weight_2j · cos(ω_j·x) + weight_2j+1 · sin(ω_j·x), for each output.
struct FourierFeatures {
  Matrix frequencies{};  ///< One dense float64 row for each ω.
  /// Row-major, one row per output. A transformer's output j has ω_j alone, and so two weights.
  std::vector<double> weights{};
};

/// What turns outputs into probabilities. Only the members for the model's task are filled.
struct Calibration {
  /// For each pair, its earlier class has the probability 1/(1 + exp(slope·f + offset)). A class
  /// that had no weight is ruled out by slopes of 0 and offsets of ±1000.
  std::vector<double> slopes{};
  std::vector<double> offsets{};
  /// For each target, σ: its error has about the density exp(−|error|/σ)/(2σ).
  std::vector<double> laplace_scales{};
  /// For one class, LIBSVM's ten rising marks among the training rows' decision values.
  std::vector<double> density_marks{};

  bool operator==(const Calibration&) const = default;
};

/// What an automatic model (auto.h) found out about itself, on rows that were held out.
struct Insight {
  /// A pair's sigmoid is given f + bend·f³, as ridge's f follows the probability and not its
  /// log-odds. Such a model predicts the likeliest class, and takes no vote.
  double bend = 0;
  /// Over two classes' coupled probabilities are raised to this power, and scaled to add up to 1.
  double sharpness = 1;
  /// For each target, the logarithm of the usual size of its error at a row, under the model's
  /// kernel. It has no outputs if there were no rows to tell.
  Expansion spread{};
  /// For each target in turn, the held-out errors over that size, rising.
  std::vector<double> errors{};
  /// For each of the schema's columns, or each feature if it has none. They add up to 1.
  std::vector<double> importances{};
};

/// What an online learner needs, beyond its expansion, to resume where it stopped (online.h).
struct OnlineState {
  std::vector<Index> queue{};  ///< The positions of the support vectors, the oldest first.
  // The rest is for the Forgetron.
  /// Laid out as the coefficients are: what each support vector and the later ones add up to at it.
  std::vector<double> later_sums{};
  std::vector<double> allowances{};  ///< For each pair, the damage that forgetting may still do.
  double largest_weight = 0;
  double largest_diagonal = 0;
};

/// Everything that a model holds. Its outputs are the sums of those of its own expansion, its
/// partition and its features.
struct ModelParts : Expansion {
  Problem problem{};
  Index training_rows = 0;
  std::vector<double> classes{};  ///< The labels, rising. Empty unless it classifies.
  Partition partition{};
  std::optional<FourierFeatures> fourier{};
  double prediction_tolerance = 0;  ///< The rounding error that `predict` may leave in a target.
  Report report{};                  ///< Of the fit that made the model.
  Schema schema{};
  std::string metadata{};  ///< UTF-8 text that is kept for the program that made the model.
  Calibration calibration{};
  /// Positions in `classes`, in the order that settles ties, if that is not the rising one. LIBSVM
  /// uses the order of first appearance.
  std::vector<Index> class_order{};
  std::optional<OnlineState> online{};
  std::optional<Insight> insight{};

  /// Whether it is an expansion alone, which has a norm and so an objective.
  [[nodiscard]] bool is_in_kernel_space() const { return partition.cells.empty() && !fourier; }
};

/// Of some rows, row-major.
struct Predictions {
  std::vector<double> values{};           ///< As `Model::predict` gives them.
  std::vector<double> decision_values{};  ///< If the model has one output.
  std::vector<double> probabilities{};    ///< If it has them.
};

/// Immutable, cheap to copy, and safe to use from several threads at once.
///
/// A row's result depends on no other row, but for the last digits of its rounding.
///
/// Dense rows to predict must have `features()` columns. CSR rows may have any width: absent
/// columns are zeros, and further ones count in the kernel as usual.
class Model {
 public:
  /// Throws std::invalid_argument unless the parts agree with each other.
  explicit Model(ModelParts parts);

  /// One label per row, by the pairs' votes (the earliest class wins a tie; with two classes a
  /// decision value of exactly 0 gives the later one), or rows × outputs() targets. A one-class
  /// model gives 1 where its value is above 0, and else −1. Labels are those that the float64
  /// decision values give. An automatic model gives the class of the highest probability.
  [[nodiscard]] std::vector<double> predict(const MatrixView& x,
                                            const Execution& execution = {}) const;

  /// rows × outputs() values of f, in float64. As in LIBSVM, a positive value is a vote for the
  /// earlier class of its pair.
  [[nodiscard]] std::vector<double> decision_function(const MatrixView& x,
                                                      const Execution& execution = {}) const;

  /// rows × classes probabilities, from the pairs' by Wu, Lin and Weng's coupling. A one-class
  /// model gives two columns: normal and outlier. Throws std::invalid_argument unless
  /// `has_probabilities()`.
  [[nodiscard]] std::vector<double> probabilities(const MatrixView& x,
                                                  const Execution& execution = {}) const;
  [[nodiscard]] bool has_probabilities() const {
    return !parts().calibration.slopes.empty() || !parts().calibration.density_marks.empty();
  }

  /// All three for the price of one, in float64.
  [[nodiscard]] Predictions predict_in_detail(const MatrixView& x,
                                              const Execution& execution = {}) const;

  [[nodiscard]] const ModelParts& parts() const;
  [[nodiscard]] const Problem& problem() const { return parts().problem; }
  [[nodiscard]] const Schema& schema() const { return parts().schema; }
  [[nodiscard]] const std::vector<double>& classes() const { return parts().classes; }
  [[nodiscard]] bool is_classifier() const { return !classes().empty(); }
  [[nodiscard]] bool is_one_class() const { return problem().task == Task::one_class; }
  /// For a precomputed kernel, the number of training rows.
  [[nodiscard]] Index features() const;
  [[nodiscard]] Index outputs() const { return std::ssize(parts().intercepts); }

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// scikit-learn's "ovr" scores, rows × classes, from the pairs' decision values: each class's votes
/// plus s/(3(|s| + 1)), where s sums its pairs' signed values. That term lies within ±1/3, so it
/// orders classes with equal votes and no others. Throws std::invalid_argument unless there are two
/// or more classes, and a value for each pair in each row.
[[nodiscard]] std::vector<double> one_vs_rest_scores(std::span<const double> decision_values,
                                                     Index classes);

/// The same model with the functions of its Custom kernel, which a file cannot hold. Throws
/// std::invalid_argument if its kernel is another.
[[nodiscard]] Model with_kernel(const Model& model, Custom kernel);

/// Writes the model atomically: on any failure it throws FileError and leaves `path` as it was.
void save(const Model& model, const std::filesystem::path& path);
/// Throws FileError if the file is missing, damaged, or from a newer format.
[[nodiscard]] Model load(const std::filesystem::path& path);

/// The bytes of the model file, and back. `from_bytes` throws as `load` does.
[[nodiscard]] std::string to_bytes(const Model& model);
[[nodiscard]] Model from_bytes(std::string_view bytes);

}  // namespace mercer
