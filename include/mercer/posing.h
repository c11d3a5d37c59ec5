/// From what a user asks for and a table, to the rows and the Problem that `fit` takes. These are
/// the choices that `mercer train` makes, and docs/reference/command.md lists them.
#pragma once

#include <mercer/large_data.h>
#include <mercer/parameters.h>

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace mercer {

/// A Problem, but for what depends on the data. What is left empty is chosen.
struct ProblemRequest {
  std::optional<std::string> kernel{};
  std::optional<std::variant<double, GammaRule>> gamma{};
  std::optional<double> coef0{}, degree{};
  std::optional<std::string> loss{};
  std::optional<double> epsilon{}, tau{}, c{}, lambda{}, alpha{}, radius{}, nu{};
  bool intercept = true;
  bool balanced = false;  ///< Starts from `balanced_class_weights`.
  std::vector<std::pair<std::string, double>>
      class_weights{};  ///< By label, as spelt. They multiply.
  /// Of the Spectrum and GappedKmer kernels.
  std::optional<Index> word_length{}, informative{}, mismatches{};
  bool one_strand = false;

  [[nodiscard]] bool weighs_classes() const { return balanced || !class_weights.empty(); }
};

/// The loss that it names, or else the one that its alpha, tau or epsilon belongs to.
[[nodiscard]] std::optional<Loss> named_loss(const ProblemRequest& request);

/// `encode_for_training`, where the loss bears on the task, and the kernel on whether columns are
/// standardised. For a precomputed kernel it throws FileError unless the rows are its matrix.
[[nodiscard]] EncodedDataset encode_for_problem(const Dataset& data, const ProblemRequest& request,
                                                TrainingOptions options = {}, Share share = {},
                                                const Execution& execution = {});

/// Fills in the defaults, which with an `earlier` problem are its values. Throws
/// std::invalid_argument for an unknown kernel, loss or label, and leaves other checks to `fit`.
[[nodiscard]] Problem pose_problem(const ProblemRequest& request, const EncodedDataset& training,
                                   const Problem* earlier = nullptr);

}  // namespace mercer
