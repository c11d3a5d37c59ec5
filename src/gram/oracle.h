/// One fit's access to its kernel. It makes the Gram operator of any of the rows, on whichever
/// source the kernel needs, and holds what those share: the memo, and what has been seen of whether
/// the kernel is valid.
#pragma once

#include <mercer/options.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "gram/definiteness.h"
#include "gram/given_entries.h"
#include "gram/gram.h"
#include "gram/memo.h"

namespace mercer {

/// The source of some rows' entries, in the place of this process's tiles.
using SourceMaker = std::function<std::shared_ptr<const Source>(std::vector<Index>, Meter&)>;

/// It borrows all that it is given, must outlive its operators, and is safe to use from several
/// threads at once.
class Oracle {
 public:
  /// `bytes` is for the memo and for chunks of entries, which a kernel with a formula and no `memo`
  /// does not need.
  Oracle(const MatrixView& x, const Kernel& kernel, Index bytes, KernelMemo* memo = nullptr,
         SourceMaker maker = {}, Copying copying = Copying::allowed);
  /// What it takes beyond `bytes`, where it needs them.
  [[nodiscard]] static Index least_bytes(Index rows);

  /// `scale` is as for `tile_source`.
  [[nodiscard]] Gram gram(std::vector<Index> rows, Meter& meter, Index scale = 1) const;
  [[nodiscard]] bool is_expensive() const { return memo_ != nullptr; }
  /// Whether the diagonal comes without blocks around it.
  [[nodiscard]] bool has_diagonal() const;

  /// Whether other processes hold the rows.
  [[nodiscard]] bool is_remote() const { return static_cast<bool>(maker_); }

  /// Whether the kernel is taken on trust. Its entries are then tested as they come, and any call
  /// that finds them not symmetric throws std::invalid_argument.
  [[nodiscard]] bool is_given() const { return is_on_trust_; }
  /// False if the formula is indefinite, or if a kernel without one was caught being so.
  [[nodiscard]] bool is_semidefinite() const { return is_semidefinite_; }
  /// Tests an operator whose entries are free.
  void examine(Gram& gram) const;
  /// Tests a square among those rows, as far as the meter allows. A callback is asked for at most
  /// an eighth more than has been spent. `is_thorough` adds passes over a precomputed matrix.
  void examine(Indices rows, Meter& meter, bool is_thorough) const;
  /// For a solver that has found a negative aᵀKa, beyond rounding.
  void report_indefinite() const;

 private:
  void examine_square(const std::vector<Index>& rows, Index order, Meter& meter) const;
  void examine_overlap(Indices ids, Indices rows, Indices columns, RowPointers<double> block) const;
  void judge(const Square& square, Indices rows) const;
  void given_diagonal(Indices rows, double* out, Meter& meter) const;

  MatrixView x_;
  const Kernel& kernel_;
  SourceMaker maker_;
  Copying copying_;
  Index chunk_entries_;
  Index largest_square_;
  bool is_on_trust_;
  std::optional<GivenEntries> given_;
  std::shared_ptr<Memo> memo_;
  mutable std::atomic<bool> is_semidefinite_;
  mutable std::atomic<int> examinations_ = 0;
  mutable std::atomic<Index> tested_rows_ = 0;  ///< The most that one test has covered.
  mutable std::mutex diagonal_mutex_;
  mutable std::vector<double> diagonal_;  ///< Of a kernel without a formula; NaN until asked for.
};

}  // namespace mercer
