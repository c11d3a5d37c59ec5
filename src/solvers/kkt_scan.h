/// The slopes of the active rows, gathered once a round for the stopping rule, shrinking and the
/// choice of the working set.
#pragma once

#include <vector>

#include "solvers/box.h"

namespace mercer {

struct KktScan {
  void take(const Box& box, Indices active);
  /// How far the k-th active row is from wanting to move, with the intercept at the level.
  [[nodiscard]] double clearance(Index k) const { return std::min(level - up[k], down[k] - level); }

  Extremes extremes;
  Index free = 0;
  double level = 0;        ///< The mean slope of the free variables, if there are any.
  std::vector<double> up;  ///< These two follow the order of the active rows.
  std::vector<double> down;
};

}  // namespace mercer
