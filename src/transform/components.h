/// Principal components as functions, whichever method found them.
#pragma once

#include "solvers/centred_eigen.h"

namespace mercer {

/// Only those whose eigenvalue is above the zero level.
struct Components {
  std::vector<double> values{};
  std::vector<Index> rows{};  ///< Those that the vectors have an element for.
  DenseMatrix vectors{};
  /// Component j of x is coefficients[j]·k(support, x) + intercepts[j].
  std::vector<Index> support{};
  DenseMatrix coefficients{};
  std::vector<double> intercepts{};
  /// Whether there is no support, and component j is coefficients[j]·x + intercepts[j].
  bool is_on_columns = false;
  Report report{};
};

/// What is wanted of them.
struct ComponentRule {
  std::optional<Index> count;
  double zero_share;  ///< Of the largest eigenvalue.

  /// How many of the leading pairs count, and a warning in `report` if trouble left any out.
  [[nodiscard]] Index count_positive(const Eigenpairs& pairs, Report& report) const;
};

/// From the eigenpairs of those rows' centred matrix.
[[nodiscard]] Components components_from(const Eigenpairs& pairs, std::vector<Index> rows,
                                         const ComponentRule& rule);

/// Makes each vector's largest element positive.
void fix_signs(Components& components);

}  // namespace mercer
