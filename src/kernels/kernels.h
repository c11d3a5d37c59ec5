/// The checks of a kernel, and the commonest questions to its rules in rules.h.
#pragma once

#include <mercer/kernels.h>

namespace mercer {

/// Throws std::invalid_argument if a parameter is out of range.
void check_kernel(const Kernel& kernel);

/// Throws std::invalid_argument, naming the first bad place, if the kernel is not defined on x,
/// which must have passed `check_contents`.
void check_domain(const Kernel& kernel, const MatrixView& x);

/// For sums of kernel values that have left the range of float64.
[[noreturn]] void throw_kernel_overflow();

/// Whether the library computes its values from the features. If not, it has no Geometry.
[[nodiscard]] bool has_formula(const Kernel& kernel);

/// Whether its matrices are positive semi-definite for all data, as certificates assume.
/// Values that the caller supplies are taken on trust.
[[nodiscard]] bool is_semidefinite(const Kernel& kernel);

/// Whether that is only assumed.
[[nodiscard]] bool is_on_trust(const Kernel& kernel);

/// Whether an entry may take so long that none should be computed twice.
[[nodiscard]] bool is_expensive(const Kernel& kernel);

/// k(x, x), if it is known to be the same for every x.
[[nodiscard]] std::optional<double> constant_diagonal(const Kernel& kernel);

}  // namespace mercer
