/// The entries of a kernel that has no formula: asked of the caller's functions, or read from a
/// precomputed matrix. They are checked, and charged to the meter.
#pragma once

#include <mercer/kernels.h>

#include <mutex>

#include "gram/source.h"

namespace mercer {

/// Safe to use from several threads at once: it calls the functions one at a time.
class GivenEntries {
 public:
  /// What becomes of an entry that is NaN or infinite.
  enum class NonFinite { refuse, keep };

  /// It borrows the kernel. One call asks for at most `chunk_entries`. Throws
  /// std::invalid_argument for a Custom kernel without its function.
  GivenEntries(const Kernel& kernel, Index chunk_entries, NonFinite non_finite = NonFinite::refuse);

  /// out[i][j] = k(row rows[i] of x, row columns[j] of z). For a precomputed kernel z is not used,
  /// and `columns` are those of x.
  void block(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
             RowPointers<double> out, Meter& meter) const;
  void diagonal(const MatrixView& x, Indices rows, double* out, Meter& meter) const;

 private:
  void ask(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
           RowPointers<double> out, Meter& meter) const;
  void ask_diagonal(const MatrixView& x, Indices rows, double* out, Meter& meter) const;
  [[nodiscard]] Index next_chunk(const Meter& meter) const;
  double checked(double entry, Index row, Index column) const;

  const Custom* custom_;  ///< Null if the kernel is precomputed.
  Index chunk_entries_;
  NonFinite non_finite_;
  mutable std::mutex calling_;
  // These two are guarded by calling_, and give the callback's pace.
  mutable double seconds_ = 0;
  mutable Index entries_ = 0;
};

}  // namespace mercer
