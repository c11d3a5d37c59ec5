/// Random Fourier features. By Bochner's theorem a shift-invariant kernel is the mean of
/// cos(ω·(x − z)) over its spectrum, so cos(ω·x) and sin(ω·x), for q random ω and over √q, are
/// features whose dot product estimates it.
///
/// Where the spectrum is isotropic, each block of as many ω as there are columns is orthogonal,
/// which lowers the variance and leaves the mean. Otherwise the ω are independent.
/// Reference  Yu, Suresh, Choromanski, Holtmann-Rice and Kumar, Orthogonal random features, 2016.
#pragma once

#include <cstdint>

#include "gram/cross_kernel.h"

namespace mercer {

[[nodiscard]] bool has_fourier_features(const Kernel& kernel);

/// For a kernel that has such features. The first rows do not depend on `count`. Throws
/// Interrupted.
[[nodiscard]] Matrix draw_frequencies(const Kernel& kernel, Index count, Index columns,
                                      std::uint64_t seed, Meter& meter);

/// One feature of one row counts as an evaluation.
class FourierMap {
 public:
  /// It borrows the frequencies.
  explicit FourierMap(const MatrixView& frequencies) : angles_(linear_, frequencies) {}

  [[nodiscard]] Index size() const { return 2 * angles_.size(); }

  /// Calls visit(position in `rows`, cos and sin of each ω·x in turn), from several threads.
  void for_each_row(const MatrixView& x, Indices rows, Meter& meter,
                    const std::function<void(Index, std::span<const double>)>& visit) const;

 private:
  Kernel linear_ = Linear{};
  CrossKernel angles_;
};

}  // namespace mercer
