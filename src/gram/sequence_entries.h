/// The entries of a kernel of sequences, normalised, and computed on all the threads.
#pragma once

#include <mutex>

#include "gram/source.h"
#include "kernels/rules.h"

namespace mercer {

/// Safe to use from several threads at once.
class SequenceEntries {
 public:
  explicit SequenceEntries(SequenceRules rules) : rules_(std::move(rules)) {}

  /// As GivenEntries::block, but its caller does the counting. z is the same in every call, and the
  /// norms of its rows are kept.
  void block(const MatrixView& x, Indices rows, const MatrixView& z, Indices columns,
             RowPointers<double> out, Meter& meter) const;

 private:
  /// The logarithms of K(x, x).
  [[nodiscard]] std::vector<double> norms_of(const MatrixView& x, Indices rows, Meter& meter) const;
  [[nodiscard]] std::vector<double> kept_norms(const MatrixView& z, Indices rows,
                                               Meter& meter) const;

  SequenceRules rules_;
  mutable std::mutex mutex_;
  mutable std::vector<double> norms_;  ///< NaN until asked for.
};

}  // namespace mercer
