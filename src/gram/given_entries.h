/// The entries of a kernel that has no formula: asked of the caller's functions or their store,
/// read from a precomputed matrix, or computed from sequences. They are checked, and charged to the
/// meter.
#pragma once

#include <mercer/kernels.h>

#include <mutex>

#include "gram/sequence_entries.h"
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
  /// Whether there is a store, and what it lacks of x's matrix cannot cost more than the meter has
  /// left, however that is asked for. It pays only for confirming the store.
  [[nodiscard]] bool can_complete(const MatrixView& x, Meter& meter) const;

 private:
  /// Is told of each call: its first row and column among those asked for, its width, and its
  /// entries.
  using Witness = std::function<void(Index, Index, Index, std::span<const double>)>;
  void ask(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
           RowPointers<double> out, Meter& meter, const Witness& witness = {}) const;
  void ask_diagonal(const MatrixView& x, Indices rows, double* out, Meter& meter,
                    const Witness& witness = {}) const;
  /// The same two, for what the store lacks.
  void recall(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
              RowPointers<double> out, Meter& meter) const;
  void recall_diagonal(const MatrixView& x, Indices rows, double* out, Meter& meter) const;
  [[nodiscard]] double entry_of(const MatrixView& x, Index i, Index j, Meter& meter) const;
  [[nodiscard]] std::vector<std::uint64_t> keys_of(const MatrixView& x, Indices rows) const;
  [[nodiscard]] Index next_chunk(const Meter& meter) const;
  double checked(double entry, Index row, Index column) const;

  const Custom* custom_;  ///< With neither of these, the kernel is precomputed.
  std::optional<SequenceEntries> sequences_;
  Index chunk_entries_;
  NonFinite non_finite_;
  mutable std::mutex calling_;
  // These two are guarded by calling_, and give the callback's pace.
  mutable double seconds_ = 0;
  mutable Index entries_ = 0;
};

}  // namespace mercer
