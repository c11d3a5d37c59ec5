/// Fitting a setting on the folds of one sample, and predicting the rows that they hold out.
#pragma once

#include <memory>

#include "gram/gram.h"
#include "methods/footprint.h"
#include "tune/grid.h"
#include "tune/parts.h"

namespace mercer::tuning {

/// What a trainer borrows. `set` refers to `problem`, which the trainer moves from setting to
/// setting. The sample has its weights.
struct Bench {
  Problem& problem;
  const TrainingSet& set;
  const Sample& sample;
  const Limits& limits;
  const Options& options;
  const Footprint& footprint;
  Meter& meter;
};

struct FoldResult {
  /// The held-out rows' outputs, with their intercepts, row-major. Empty if there is no solution.
  std::vector<double> outputs{};
  bool converged = true;
  double steps_per_row = 0;   ///< Of a solver whose work grows with C.
  bool is_unchanged = false;  ///< The model is that of the fold's last C, so there are no outputs.
};

inline constexpr Index most_folds_at_once = 16;

class Trainer {
 public:
  Trainer() = default;
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  virtual ~Trainer() = default;

  [[nodiscard]] virtual Index folds() const = 0;
  [[nodiscard]] virtual const Sample& held_out(Index fold) const = 0;

  /// Begins a path, along which each fold's C must not fall. This and `run` throw Interrupted.
  virtual void set_gamma(std::optional<double> gamma) = 0;
  /// The results of the folds from `first` up to `last`.
  [[nodiscard]] virtual std::vector<FoldResult> run(std::optional<double> c, Index first,
                                                    Index last) = 0;
};

/// Unless a budget or the caller's own kernel calls for more.
inline constexpr Index most_kept_bytes = Index{1} << 30;

/// What lasts from one C to the next.
enum class Kept {
  nothing,
  columns,  ///< Each fold's own cache. There must be just one output.
  matrix,   ///< The sample's whole matrix, in float64.
};

/// The exact solvers on views of one operator, each resuming from its fold's last solution.
/// `at_once` folds are solved at a time.
[[nodiscard]] std::unique_ptr<Trainer> shared_fits(const Bench& bench, std::vector<Part> parts,
                                                   Kept kept, Index at_once);
/// Ridge's closed form, as one fold that holds out every row.
[[nodiscard]] std::unique_ptr<Trainer> leave_one_out(const Bench& bench);
/// `fit` itself, for whatever the others cannot pose.
[[nodiscard]] std::unique_ptr<Trainer> separate_fits(const Bench& bench, std::vector<Part> parts);

/// What a separate fit may spend for each row, with the prediction of as many.
[[nodiscard]] Index separate_cost_per_row(const Limits& limits, Index rows);

}  // namespace mercer::tuning
