/// A fit that takes in rows until its budget is spent, computing each entry once.
///
/// It retains the matrix of a pool of rows. A new row is first compared with the support vectors
/// alone, which gives its prediction. If that is settled, the row is passed over, at a fraction of
/// the cost of joining. So a budget reaches further the sparser the solution is, and every batch
/// measures the held-out error for nothing. Between batches it solves only roughly. The model is
/// the solution on the last pool.
#pragma once

#include <memory>

#include "gram/stored_matrix.h"
#include "methods/exact.h"
#include "methods/rough_model.h"

namespace mercer {

class Pool {
 public:
  /// A row's weight, once that many rows have been seen.
  using Weigher = std::function<double(Index row, Index seen)>;
  /// It takes the rows in that order, and makes room for what the context's meter has left.
  Pool(const FitContext& context, std::vector<Index> order, Weigher weigher);

  /// Takes in the next `count` rows, or as many as the limits allow. Returns whether it took them
  /// all.
  bool add(Index count, Meter& meter);
  /// Starts with the first `count` rows if the memo has all their entries, which it then takes for
  /// nothing. Returns whether it did.
  bool start_from_memo(Index count, Meter& meter);
  /// Only measures `held_out` on the next `count` rows. Throws Interrupted.
  void judge_next(Index count, Meter& meter);
  /// The size of batch that wastes little on rows which a better model would have passed over.
  [[nodiscard]] Index next_batch() const;
  /// Adds batches until the rows or a limit run out.
  void grow(Meter& meter);
  /// Solves on the pool, as loosely as in an ExactPlan. If that is interrupted, the model is the
  /// last rough one. Empty if there is neither.
  [[nodiscard]] std::optional<ExactFit> solve(Meter& meter, double looseness = 1);

  [[nodiscard]] Index seen() const { return seen_; }
  [[nodiscard]] bool has_seen_all() const { return seen_ == std::ssize(order_); }
  /// What last kept it from taking all that was asked, or `converged`.
  [[nodiscard]] StopReason limit() const { return limit_; }
  /// The last batch's rows, under the model from before it.
  [[nodiscard]] const std::vector<HeldOut>& held_out() const { return held_out_; }
  /// The support vectors of that model.
  [[nodiscard]] Index support() const { return model_ ? std::ssize(model_->expansion.support) : 0; }
  /// The pool's rows, in the order of its matrix, once it has seen any.
  [[nodiscard]] Sample sample() const;
  /// That matrix, which is free. It is valid until the next batch.
  [[nodiscard]] Gram gram(Meter& meter) const { return {matrix_, meter}; }

  /// What a pool of that size costs at most, if its rows come in one batch.
  [[nodiscard]] static Index cost(bool is_expensive, Index rows);

 private:
  [[nodiscard]] Index least_rows() const;
  [[nodiscard]] Gram operator_on(Index rows, Meter& meter);
  [[nodiscard]] Precision enough_precision(const Gram& gram) const;
  void make_room(Precision precision);
  [[nodiscard]] Footprint beside_matrix() const;
  void solve_roughly(Meter& meter);
  [[nodiscard]] Ceiling affordable(Index wanted, const Meter& meter) const;
  [[nodiscard]] Index screen(Index count, Meter& meter);
  void admit(Meter& meter);

  FitContext context_;
  std::vector<Index> order_;
  Weigher weigher_;
  Judge judge_;
  Ceiling capacity_;
  std::optional<Gram> operator_;  ///< Of the first rows in the order.
  std::shared_ptr<StoredMatrix> matrix_;
  Index seen_ = 0;
  StopReason limit_ = StopReason::converged;
  /// Its support vectors are the matrix's first members.
  std::optional<RoughModel> model_;
  Index solved_ = 0;  ///< The rows that had been seen when it was made.
  std::vector<HeldOut> held_out_;
  Index joined_ = 0;  ///< Of those.
};

}  // namespace mercer
