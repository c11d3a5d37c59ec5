/// The library's learners on an Oracle. Each goes through `fit`, with row numbers for its rows.
#pragma once

#include <mercer/lab.h>

#include <array>

namespace mercer::lab {

inline constexpr std::string_view zero_name = "zero";
inline constexpr std::string_view paper_name = "paper_subsample";
/// The feature maps that Theorem 3 is tried on.
inline constexpr std::array<std::string_view, 3> feature_names{"nystrom_features",
                                                               "random_features", "label_feature"};

/// The setting's objective, with that kernel.
[[nodiscard]] Problem problem_of(const Setting& setting, Kernel kernel);

/// One column: 0, 1, …, count − 1.
[[nodiscard]] Matrix row_numbers(Index count);
/// The oracle as a kernel on those.
[[nodiscard]] Custom kernel_of(const Oracle& oracle);

/// (ΦΦᵀ + λm/2·I)⁻¹y, for the features Φ.
[[nodiscard]] std::vector<double> ridge_coefficients(const Matrix& features, const Oracle& oracle);

/// `fit` with the exact method on the instance's points, which give its blocks away.
[[nodiscard]] std::vector<double> fit_points(const Instance& instance, const Kernel& kernel,
                                             const Execution& execution);

}  // namespace mercer::lab
