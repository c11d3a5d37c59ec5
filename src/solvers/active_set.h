/// The rows whose values are kept up to date. The others are shrunk, and wait on a stack of
/// batches. A batch is caught up with one product, in which a coefficient counts once however often
/// it has changed.
///
/// Shrinking  Rows that look settled stay shrunk until the rest have converged.
/// Growing    A solve from 0 spends most of its rounds finding the support vectors, with no row
///            settled. So it may start from a sample, and double that whenever it is roughly
///            solved. The sample's model then tells which of the new rows are worth keeping active.
#pragma once

#include <vector>

#include "gram/gram.h"
#include "solvers/kkt_scan.h"
#include "solvers/values.h"

namespace mercer {

class ActiveSet {
 public:
  explicit ActiveSet(Index size) : rows_(all_indices(size)) {}

  /// Rising.
  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
  [[nodiscard]] bool is_whole() const { return shrunk_.empty(); }
  /// Whether some rows have never been active.
  [[nodiscard]] bool is_growing() const { return !is_whole() && shrunk_.front().is_unseen; }

  /// Shrinks all but a few hundred rows, if there are many more. `scale` is as in SolverSettings.
  void start_from_sample(const Box& box, Index scale);
  /// Doubles the sample. If most of it is support vectors, no rows will stay settled, and it takes
  /// them all. Returns whether it only doubled.
  bool grow(const Box& box, Gram& gram, Iterate& iterate, Accuracy accuracy);

  // These shrink rows if they are enough to matter, and return whether they did.

  /// The rows that are in no violating pair.
  bool shrink(const Box& box, const KktScan& scan);
  /// All that are clear of the level, but for the nearest. It is for when the model is good,
  /// though the violation is large.
  bool shrink_to_margin(const Box& box, const KktScan& scan);

  /// The most that `catch_up` would cost after `more` further coefficients have changed.
  [[nodiscard]] Index catch_up_cost(const Box& box, const Gram& gram, Index more) const;
  /// Makes the rows that were shrunk last active. They are the likeliest to have become violators.
  void take_back(Gram& gram, Iterate& iterate, Accuracy accuracy);
  /// Brings every value up to date, and makes every row active.
  void catch_up(Gram& gram, Iterate& iterate, Accuracy accuracy);

 private:
  struct ShrunkRows {
    std::vector<Index> rows;
    std::vector<Index> others;         ///< The rows that stayed active: only they can change.
    std::vector<double> coefficients;  ///< Theirs, at that time.
    bool is_unseen = false;
  };
  template <class Predicate>
  bool shrink_where(const Box& box, Predicate goes);

  std::vector<Index> rows_;
  std::vector<ShrunkRows> shrunk_;
};

}  // namespace mercer
