/// What a fit may spend (Limits), and how it goes about it (Options).
#pragma once

#include <mercer/matrix.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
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
/// when the rows or the kernel change, but cannot see into a Custom kernel's functions, or behind
/// rows that only identify their examples. It serves one fit at a time.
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

/// A file in which a fit keeps its progress. The same call, made again, goes on from it.
struct Checkpoint {
  std::string path{};   ///< Empty for none.
  double seconds = 60;  ///< Between writes.
};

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
  /// A model of the same rows to go on from. The limits are those of this call alone.
  const Model* start = nullptr;
  /// Keeps the entries that this fit computes, and supplies those of earlier fits for nothing.
  KernelMemo* memo = nullptr;
  /// Gives the model a Calibration, within the same limits. The logistic loss has one without it.
  bool probabilities = false;
  Checkpoint checkpoint{};
  /// With one, every rank makes the same call on its own share of the rows (communicator.h).
  Communicator* communicator = nullptr;
};

/// How a prediction or a certificate runs. The fields mean what they do in Options.
struct Execution {
  int threads = 0;
  const std::atomic<bool>* cancel = nullptr;
  ProgressCallback progress{};
  Communicator* communicator = nullptr;  ///< For a certificate. Predictions need no other rank.
  std::optional<Index> memory_bytes{};   ///< As in Limits.
};

/// Parses "5000000", "1e7" or "1%" (of rows²). As in Python, a number up to 1 that is written with
/// a point or an exponent is a share too. These three throw std::invalid_argument.
[[nodiscard]] Index parse_budget(std::string_view text, Index rows);
/// Parses "1048576", "500M", "2G", "1.5GiB": K, M, G and T are powers of 1024.
[[nodiscard]] Index parse_bytes(std::string_view text);
/// Parses "30", "30s", "250ms", "5m", "1.5h".
[[nodiscard]] double parse_seconds(std::string_view text);

}  // namespace mercer
