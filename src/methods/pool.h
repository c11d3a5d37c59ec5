/// A fit that takes in rows until its budget is spent, computing each entry once.
///
/// It retains the matrix of a pool of rows. A new row is first compared with the support vectors
/// alone, which gives its prediction. If that is settled, the row is passed over, at a fraction of
/// the cost of joining. So a budget reaches further the sparser the solution is, and every batch
/// measures the held-out error for nothing. The model is the exact solution on the pool.
#pragma once

#include <memory>

#include "evaluate/held_out.h"
#include "gram/stored_source.h"
#include "methods/exact.h"

namespace mercer {

class Pool {
 public:
  /// A row's weight, once that many rows have been seen.
  using Weigher = std::function<double(Index row, Index seen)>;
  /// It takes the rows in that order. The context's meter is not used.
  Pool(const FitContext& context, std::vector<Index> order, Weigher weigher);

  /// Takes in the next `count` rows, or as many as the limits allow, and solves. Returns whether it
  /// took them all.
  bool add(Index count, Meter& meter);
  /// Starts with the first `count` rows if the memo has all their entries, which it then takes for
  /// nothing. Returns whether it did.
  bool start_from_memo(Index count, Meter& meter);
  /// Only measures `held_out` on the next `count` rows. Throws Interrupted.
  void judge_next(Index count, Meter& meter);
  /// The errors of the pool's own rows in three folds, at the λ that a fit of that many rows has
  /// with the problem's C. It costs no evaluation. Throws Interrupted.
  [[nodiscard]] std::vector<HeldOut> cross_validate(Index rows_stood_for, Meter& meter) const;
  /// The size of batch that wastes little on rows which a better model would have passed over.
  [[nodiscard]] Index next_batch() const;
  /// Adds batches until the rows or a limit run out.
  void grow(Meter& meter);

  [[nodiscard]] Index seen() const { return seen_; }
  [[nodiscard]] bool has_seen_all() const { return seen_ == std::ssize(order_); }
  /// What last kept it from taking all that was asked, or `converged`.
  [[nodiscard]] StopReason limit() const { return limit_; }
  [[nodiscard]] std::optional<ExactFit>& fit() { return fit_; }
  /// The last batch's rows, under the model from before it.
  [[nodiscard]] const std::vector<HeldOut>& held_out() const { return held_out_; }
  /// The pool's matrix, which is free. It is valid until the next batch.
  [[nodiscard]] Gram gram(Meter& meter) const { return {stored_source(matrix_), meter}; }

  /// What a pool of that size costs at most, if its rows come in one batch.
  [[nodiscard]] static Index cost(bool is_expensive, Index rows);

 private:
  class Intake;
  [[nodiscard]] std::vector<double> own_outputs(const Expansion& model, Index row,
                                                const double* kernel_row) const;
  [[nodiscard]] Index least_rows() const;
  void rearrange();
  [[nodiscard]] std::vector<Index> places_of(Indices rows) const;
  [[nodiscard]] ExactFit solve_on(Indices rows, double factor, const Expansion* start,
                                  Meter& meter) const;
  void solve(Meter& meter);

  FitContext context_;
  std::vector<Index> order_;
  Weigher weigher_;
  Judge judge_;
  Ceiling capacity_;
  Index seen_ = 0;
  StopReason limit_ = StopReason::converged;
  std::vector<Index> rows_;  ///< After `rearrange`, the support vectors come first, in their order.
  std::shared_ptr<StoredMatrix> matrix_ = std::make_shared<StoredMatrix>();
  std::optional<ExactFit> fit_;
  std::vector<HeldOut> held_out_;
};

}  // namespace mercer
