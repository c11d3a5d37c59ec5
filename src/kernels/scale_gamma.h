/// The two steps of `scale_gamma`, for rows that are not all in one matrix.
#pragma once

#include <mercer/kernels.h>

#include <functional>

namespace mercer {

struct Spread {
  double mean, variance;
};

/// Of all the entries of x, or of their roots if the kernel's rule takes those. Throws as
/// `scale_gamma` does.
[[nodiscard]] Spread spread_for_gamma(const MatrixView& x, const Kernel& kernel);

/// It asks for the variance only if the kernel has a use for it.
[[nodiscard]] double gamma_for_variance(const Kernel& kernel, Index columns,
                                        const std::function<double()>& find_variance);

}  // namespace mercer
