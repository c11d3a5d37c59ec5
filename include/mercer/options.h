/// What a fit may spend (Limits), and how it goes about it (Options).
///
/// A member with a line in `option_table` is checked, is compared among ranks, and is a flag of the
/// command and a parameter of the Python estimators. Its default is its initialiser.
#pragma once

#include <mercer/matrix.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mercer {

class Communicator;
class Model;

/// Reaching a limit gives a usable model and a report that names the limit. Only a memory limit
/// that is too small for anything throws (MemoryLimitError).
struct Limits {
  std::optional<Index> evaluations{};   ///< Kernel entries computed. Never exceeded.
  std::optional<Index> rank{};          ///< Support vectors, landmarks or features in the model.
  std::optional<double> seconds{};      ///< Wall-clock time.
  std::optional<Index> memory_bytes{};  ///< Working memory, beyond the data and the model.
};

/// With no limit and no landmarks, each of the methods up to `average` gives the exact answer,
/// except `features`: its model never holds a training row, and then has 1,024 features.
enum class Method {
  automatic,  ///< "auto": exact where the limits allow it; otherwise a pilot chooses.
  exact,      ///< All the rows. At a limit it stops where it is.
  subsample,  ///< As many random rows as the limits allow, with the same C.
  nystrom,    ///< All the rows, with the model confined to the span of some landmarks.
  features,   ///< Orthogonal random Fourier features: Gaussian, Laplacian and Matérn kernels.
  cells,      ///< Local models on a partition of space, with the same C.
  average,    ///< The mean of models on random parts, with the same λ.

  // Learners from the literature, to compare with. They run as they are, with or without a limit,
  // and `automatic` never chooses one.
  budget_perceptron,  ///< One pass of the Perceptron, which forgets a random row beyond the rank.
  forgetron,          ///< The same, but it shrinks its model and then forgets the oldest row.
  batch_perceptron,   ///< Steps towards random rows among those of the least margin.
  doubly_stochastic,  ///< Gradient steps, each on random rows and new random features.
  cur,                ///< The best model on columns that are drawn by their leverage.
  early_stopping,     ///< Gradient descent from 0, for at most `max_iterations` steps.
};

/// In the order of the enumerators.
inline constexpr auto method_names = std::to_array<std::string_view>(
    {"auto", "exact", "subsample", "nystrom", "features", "cells", "average", "budget_perceptron",
     "forgetron", "batch_perceptron", "doubly_stochastic", "cur", "early_stopping"});

/// Throws std::invalid_argument for an unknown name, listing the known ones.
[[nodiscard]] Method make_method(std::string_view name);
[[nodiscard]] std::string_view name(Method method);

/// Each is named as it is spelled here.
enum class LandmarkRule {
  automatic,   ///< "auto": `rpcholesky` where the diagonal is at hand, otherwise `uniform`.
  uniform,     ///< Random rows.
  rpcholesky,  ///< Rows drawn in proportion to what the earlier ones leave of their diagonal.
  greedy,      ///< The rows with the most left: incomplete Cholesky.
  kmeans,      ///< The centres of k-means.
  labels,      ///< The rows that the model so far fits worst and that add the most.
};

/// In the order of the enumerators.
inline constexpr auto landmark_rule_names = std::to_array<std::string_view>(
    {"auto", "uniform", "rpcholesky", "greedy", "kmeans", "labels"});

/// Throws std::invalid_argument for an unknown name, listing the known ones.
[[nodiscard]] LandmarkRule make_landmark_rule(std::string_view name);
[[nodiscard]] std::string_view name(LandmarkRule rule);

/// A rule, or the caller's own landmarks, of which the limits may allow only the first few.
struct Landmarks {
  LandmarkRule rule = LandmarkRule::automatic;
  std::vector<Index> rows{};  ///< Training rows.
  MatrixView points{};        ///< Or any rows as wide as those.
};

/// Kernel entries that one fit leaves for the next, within each fit's memory limit. It forgets them
/// when the kernel changes, or the rows do but for more at their end. It cannot see into a Custom
/// kernel's functions, or behind rows that only identify their examples. It serves one fit at a
/// time.
class KernelMemo {
 public:
  KernelMemo();
  [[nodiscard]] Index entries() const;

 private:
  friend class Oracle;
  std::shared_ptr<class Memo> memo_;
};

struct Progress {
  std::string_view stage;  ///< Such as "solving". Valid during the call only.
  double fraction = 0;     ///< A guess, from 0 to 1, at how much of the stage is done.
  Index kernel_evaluations = 0;
  double seconds = 0;
};

/// Called some ten times a second, from any of the working threads but never from two at once.
/// An exception that it throws reaches the caller.
using ProgressCallback = std::function<void(const Progress&)>;

/// A file in which a fit keeps its progress. The same call, made again, resumes from it.
struct Checkpoint {
  std::string path{};   ///< Empty for none.
  double seconds = 60;  ///< Between writes.
};

/// Rank 0 keeps its progress in the checkpoint's path, and rank k in that with ".k" after it.
[[nodiscard]] std::string checkpoint_path(const Checkpoint& checkpoint, Index rank);

struct Options {
  Method method = Method::automatic;
  /// SVMs: the largest violation of the optimality conditions, as in LIBSVM (default 1e-3).
  /// Ridge: the norm of the residual relative to that of the targets (default 1e-6).
  /// In a ball, and for `nystrom` and `features`, it bounds the gap relative to the objective.
  std::optional<double> tolerance{};
  /// Steps for each class pair or target. By default, max(10⁷, 1000·rows) for SVMs and 1,000
  /// conjugate-gradient steps for ridge.
  std::optional<Index> max_iterations{};
  bool certified = false;  ///< Give a gap within the limits, whatever that costs in accuracy.
  bool shrinking = true;   ///< SVMs: set aside the rows that look settled, and recheck them last.
  bool float64 = false;    ///< Never use float32 tiles, even where they are accurate enough.
  Index cache_bytes = Index{200} << 20;  ///< For kernel columns, within the memory limit.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 for all, within any CPU quota and OMP_NUM_THREADS.
  const std::atomic<bool>* cancel = nullptr;  ///< Set it, from any thread, to end the call.
  ProgressCallback progress{};
  Landmarks landmarks{};  ///< For `nystrom`. Giving any makes `auto` choose it.
  /// A model of the same rows to resume from. The limits are those of this call alone.
  const Model* start = nullptr;
  /// Keeps the entries that this fit computes, and supplies those of earlier fits for nothing.
  KernelMemo* memo = nullptr;
  /// Gives the model a Calibration, within the same limits. The logistic loss has one without it.
  bool probabilities = false;
  Checkpoint checkpoint{};
  /// With one, every rank makes the same call on its own shard of the rows (communicator.h).
  Communicator* communicator = nullptr;
};

/// One member of a Limits or an Options, which it borrows, with what a front end needs to offer it.
struct Option {
  /// An enumeration, with its names in the order of its enumerators.
  struct Choice {
    template <class Enum>
    Choice(Enum* member, std::span<const std::string_view> all)
        : names(all),
          get([member] { return static_cast<std::size_t>(*member); }),
          set([member](std::size_t place) { *member = static_cast<Enum>(place); }) {}

    std::span<const std::string_view> names;
    std::function<std::size_t()> get;
    std::function<void(std::size_t)> set;
  };
  /// A string is the path of a file.
  using Member = std::variant<bool*, int*, Index*, std::uint64_t*, double*, std::optional<Index>*,
                              std::optional<double>*, std::string*, Choice>;

  /// How a number is written, and what it may be. None may be negative.
  enum class Form {
    plain,
    positive,     ///< Finite and above 0.
    evaluations,  ///< As `parse_budget` reads it.
    bytes,        ///< As `parse_bytes` does.
    seconds,      ///< As `parse_seconds` does.
  };
  /// Where the command's help lists it.
  enum class Topic { solver, limits, model, checkpoints };

  std::string_view name;  ///< Python's.
  Member member;
  std::string_view help;  ///< For a bool, an order to do what `true` does.
  Form form = Form::plain;
  /// By default `name` with dashes, after "--", or after "--no-" for a bool that starts as true.
  std::string_view flag{};
  std::string_view noun{};  ///< What messages call it. By default, `name`.
  Topic topic = Topic::solver;
  bool is_local = false;  ///< The ranks of one fit may differ in it.
  /// Every Python estimator that calls `fit` takes it. If not, only those that name it do.
  bool is_everywhere = true;

  /// The member's value, exactly and as `parse` reads it. Empty if it has none.
  [[nodiscard]] std::string text() const;
  /// Sets the member, and checks it. A share of the kernel matrix is of `rows` squared.
  void parse(std::string_view text, Index rows = 1) const;
  /// Throws std::invalid_argument, naming the option and its value.
  void check() const;
};

[[nodiscard]] inline std::vector<Option> option_table(Limits& limits) {
  using enum Option::Form;
  constexpr Option::Topic topic = Option::Topic::limits;
  return {
      {.name = "budget",
       .member = &limits.evaluations,
       .help = "The most kernel values to compute: a count, or a share of the full kernel matrix, "
               "such as 1%",
       .form = evaluations,
       .topic = topic},
      {.name = "rank",
       .member = &limits.rank,
       .help = "The largest model size, in support vectors, landmarks or random features",
       .topic = topic},
      {.name = "time_limit",
       .member = &limits.seconds,
       .help = "Time limit for the fit, such as 30s or 5m",
       .form = seconds,
       .flag = "--time",
       .noun = "time limit",
       .topic = topic},
      {.name = "memory_limit",
       .member = &limits.memory_bytes,
       .help = "Limit on working memory, such as 2G",
       .form = bytes,
       .flag = "--memory",
       .noun = "memory limit",
       .topic = topic},
  };
}

[[nodiscard]] inline std::vector<Option> option_table(Options& options) {
  using enum Option::Form;
  using enum Option::Topic;
  return {
      {.name = "method",
       .member = Option::Choice(&options.method, method_names),
       .help = "How to fit within the limits",
       .is_everywhere = false},
      {.name = "landmarks",
       .member = Option::Choice(&options.landmarks.rule, landmark_rule_names),
       .help = "How nystrom chooses its landmarks",
       .noun = "rule for landmarks",
       .is_everywhere = false},
      {.name = "tol",
       .member = &options.tolerance,
       .help = "Stopping tolerance (default: 1e-3 for SVMs, 1e-6 for ridge)",
       .form = positive,
       .noun = "tolerance",
       .is_everywhere = false},
      {.name = "max_iter",
       .member = &options.max_iterations,
       .help = "The most solver steps for each pair of classes or target",
       .noun = "iteration limit",
       .is_everywhere = false},
      {.name = "certified",
       .member = &options.certified,
       .help =
           "Reserve part of the limits to report the gap, a bound on the distance from the optimum",
       .topic = limits,
       .is_everywhere = false},
      {.name = "cache_size",
       .member = &options.cache_bytes,
       .help = "Size of the kernel cache",
       .form = bytes,
       .flag = "--cache",
       .noun = "cache size",
       .is_local = true,
       .is_everywhere = false},
      {.name = "shrinking",
       .member = &options.shrinking,
       .help = "Use the shrinking heuristic",
       .is_everywhere = false},
      {.name = "float64",
       .member = &options.float64,
       .help = "Compute every kernel entry in float64"},
      {.name = "random_state",
       .member = &options.seed,
       .help = "Random seed",
       .flag = "--seed",
       .noun = "seed"},
      {.name = "n_jobs",
       .member = &options.threads,
       .help = "Number of threads; 0 uses all available cores",
       .flag = "--threads",
       .noun = "number of threads",
       .is_local = true},
      {.name = "probability",
       .member = &options.probabilities,
       .help = "Calibrate the model, so that it gives class probabilities or prediction intervals",
       .flag = "--probabilities",
       .topic = model,
       .is_everywhere = false},
      {.name = "checkpoint",
       .member = &options.checkpoint.path,
       .help = "Save progress to this file, and resume from it if it exists",
       .topic = checkpoints,
       .is_local = true,
       .is_everywhere = false},
      {.name = "checkpoint_every",
       .member = &options.checkpoint.seconds,
       .help = "How often to save progress",
       .form = seconds,
       .noun = "time between checkpoints",
       .topic = checkpoints,
       .is_local = true,
       .is_everywhere = false},
  };
}

/// Visits the lines of both tables, for copies of these values.
void for_each_option(Limits limits, Options options,
                     const std::function<void(const Option&)>& visit);
/// Throws as `Option::check` does.
void check_options(const Limits& limits, const Options& options = {});

/// How a prediction or a certificate runs. The fields mean what they do in Options.
struct Execution {
  int threads = 0;
  const std::atomic<bool>* cancel = nullptr;
  ProgressCallback progress{};
  Communicator* communicator = nullptr;  ///< For a certificate. Predictions need no other rank.
  std::optional<Index> memory_bytes{};   ///< As in Limits.
};

/// Parses "5000000", "1e7" or "1%" (of rows²). As in Python, a number up to 1 that is written with
/// a point or an exponent is a share too. These four throw std::invalid_argument.
[[nodiscard]] Index parse_budget(std::string_view text, Index rows);
/// Parses "1048576", "500M", "2G", "1.5GiB": K, M, G and T are powers of 1024.
[[nodiscard]] Index parse_bytes(std::string_view text);
/// Parses "30", "30s", "250ms", "5m", "1.5h".
[[nodiscard]] double parse_seconds(std::string_view text);
/// Parses "1000" or "1e3": a whole number from `least` to `most`.
[[nodiscard]] Index parse_count(std::string_view text, Index least, Index most);

}  // namespace mercer
