/// The work of LIBSVM's svm-train, svm-predict and svm-scale, with their files, their folds and
/// their words (docs/reference/libsvm.md). Messages name their flags.
///
/// The data is what `read_dataset` or `parse_dataset` gives for a LIBSVM file. Faults in it throw
/// FileError.
#pragma once

#include <mercer/dataset.h>
#include <mercer/libsvm.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace mercer::io {
struct LibsvmFile;
}

namespace mercer::libsvm {

/// Takes what a program says as it goes.
struct Listener {
  /// Whole lines of its standard output.
  std::function<void(std::string_view)> print = [](std::string_view /*lines*/) {};
  /// A sentence.
  std::function<void(std::string_view)> warn = [](std::string_view /*sentence*/) {};
};

/// In the order of svm-train's -t.
enum class KernelType { linear, polynomial, rbf, sigmoid, precomputed };

/// As its model files spell it. `make_kernel` takes that too.
[[nodiscard]] std::string_view kernel_name(KernelType kernel);

/// With svm-train's defaults.
struct Settings {
  SvmType type = SvmType::c_svc;
  KernelType kernel = KernelType::rbf;
  KernelParameters kernel_parameters{.gamma = 0};  ///< A γ of 0 stands for 1/(the largest index).
  double c = 1;
  double nu = 0.5;
  double epsilon = 0.1;
  std::map<double, double> class_weights{};
  Options options{.cache_bytes = Index{100} << 20};

  [[nodiscard]] bool classifies() const {
    return type == SvmType::c_svc || type == SvmType::nu_svc;
  }
  [[nodiscard]] bool regresses() const {
    return type == SvmType::epsilon_svr || type == SvmType::nu_svr;
  }
  [[nodiscard]] bool has_c() const { return type == SvmType::c_svc || regresses(); }
  [[nodiscard]] bool has_nu() const {
    return type != SvmType::c_svc && type != SvmType::epsilon_svr;
  }
};

/// The text of the model file. It prints LIBSVM's lines about the fit. A classifier of rows that
/// all have one label gives that label to every row.
[[nodiscard]] std::string train(const Dataset& data, const Settings& settings,
                                const Listener& listener = {});

struct Scores {
  Index right = 0;
  double percent_right = 0;
  double mean_squared_error = 0;
  double squared_correlation = 0;  ///< NaN if either side is constant.
};

/// Of each row's prediction by a model of the other folds, which are those that LIBSVM deals with
/// the GNU C library. Throws std::invalid_argument for fewer than two.
[[nodiscard]] Scores cross_validate(const Dataset& data, const Settings& settings, Index folds,
                                    const Listener& listener = {});

/// A model file, as svm-predict uses it.
class Predictor {
 public:
  struct Output {
    std::string predictions;  ///< The text of the output file.
    std::string remarks;      ///< What it then prints: its scores, if the rows have labels.
  };

  /// Throws FileError unless the file is a LIBSVM model, with probabilities if they are wanted.
  Predictor(const std::filesystem::path& model, bool probabilities);

  /// With probabilities, a classifier predicts the most probable class, and not by votes.
  [[nodiscard]] Output predict(const Dataset& data, const Execution& execution = {}) const;

 private:
  std::shared_ptr<const io::LibsvmFile> file_;
  bool probabilities_;
};

struct Interval {
  double low = 0;
  double high = 0;
  bool operator==(const Interval&) const = default;
};

/// What svm-scale's flags ask for.
struct ScaleSettings {
  std::optional<double> low{}, high{};    ///< The ends of the features' interval.
  std::optional<Interval> target_goal{};  ///< Scales the target too.
  /// A range file to write, and one whose ranges and intervals take the place of all others.
  std::optional<std::filesystem::path> save{}, restore{};

  [[nodiscard]] Interval goal_or(Interval usual = {-1, 1}) const {
    return {low.value_or(usual.low), high.value_or(usual.high)};
  }
};

/// Throws std::invalid_argument if an interval is empty, or it both saves and restores.
void check_settings(const ScaleSettings& settings);

/// Prints the rows, with each feature mapped from its own range to the interval.
void scale(const Dataset& data, const ScaleSettings& settings, const Listener& listener);

}  // namespace mercer::libsvm
