/// What the library keeps with a composite kernel, and asks of one.
#pragma once

#include <memory>
#include <string>

#include "kernels/feature_map.h"

namespace mercer {

struct Composite::Parts {
  std::vector<Factor> factors;
  std::vector<Term> terms;
  std::vector<std::shared_ptr<const FeatureMap>> maps;  ///< For each factor. Null if it is plain.
  std::vector<double> scales;                           ///< Of their formulas.
};

/// Any kernel that has a formula.
[[nodiscard]] Composite as_composite(const Kernel& kernel);

/// Whether it is one factor as it stands, which the tiles compute as they do a kernel by name.
[[nodiscard]] bool is_one_factor(const Composite& kernel);

/// Bytes that tell apart any two composite kernels. Other kernels have none.
[[nodiscard]] std::string identity_of(const Kernel& kernel);

/// Its first few terms, with the kernels' names and no numbers but the weights.
[[nodiscard]] std::string formula_text(const Composite& kernel);

/// Roughly how much it matters to the kernel that two rows have the values a and b in that column.
/// Only the ratios between its columns have a meaning.
[[nodiscard]] double column_distance(const Composite& kernel, Index column, double a, double b);

}  // namespace mercer
