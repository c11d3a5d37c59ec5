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

  /// The logarithms of K(x, x).
  [[nodiscard]] std::vector<double> norms_of(const MatrixView& x, Indices rows, Meter& meter) const;

 private:
  [[nodiscard]] std::vector<double> kept_norms(const MatrixView& z, Indices rows,
                                               Meter& meter) const;

  SequenceRules rules_;
  mutable std::mutex mutex_;
  mutable std::vector<double> norms_;  ///< NaN until asked for.
};

/// The outputs of an expansion from its kernel's tables, with no entries. It borrows nothing.
class SequenceTables {
 public:
  /// What they take, if the kernel has tables and that many support vectors repay them. Or else 0.
  [[nodiscard]] static Index bytes(const Kernel& kernel, const MatrixView& vectors, Index outputs);

  /// Each of `coefficients` is an output's, with one for each of the vectors.
  SequenceTables(const SequenceRules& rules, const MatrixView& vectors,
                 std::vector<std::vector<double>> coefficients, Meter& meter);

  /// Writes that row's outputs, and the variances of their rounding errors.
  void evaluate(const MatrixView& x, Index row, double* values, double* variances,
                Meter& meter) const;

 private:
  struct Output {
    SequenceRules::Sum sum{};
    double if_empty = 0;  ///< Rows without a word are alike.
    double error = 0;
  };
  SequenceEntries entries_;
  std::vector<Output> outputs_;
};

}  // namespace mercer
