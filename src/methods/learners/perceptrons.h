/// The kernel Perceptron on a budget: after a mistake it keeps the row, and if that is one more
/// than its rank allows, it forgets another.
///
/// Forgetting  The randomised budget Perceptron forgets one of the earlier rows at random. The
///             self-tuned Forgetron multiplies f by some φ ≤ 1, and forgets the oldest. If that has
///             the coefficient ±σ and the margin μ, the damage is Ψ = (σφ)² + 2σφ − 2σφ²μ, and φ is
///             the largest for which all the damage is at most 15/32 for each mistake.
/// Scale       That takes k(x, x) and the steps to be at most 1, so σ and μ are measured in the
///             largest of each so far. A row's weight is its step. An intercept adds 1 to k.
/// Classes     Each pair has its own Perceptron, and they share the rows that are kept.
/// Cost        For each row, an entry with each of those. Forgetting takes none.
/// Reference   Cavallanti, Cesa-Bianchi and Gentile, Tracking the best hyperplane with a simple
///             budget Perceptron, 2007. Dekel, Shalev-Shwartz and Singer, The Forgetron: a
///             kernel-based Perceptron on a budget, 2008.
#pragma once

#include <mercer/model.h>

#include <vector>

#include "gram/oracle.h"
#include "training/training_set.h"

namespace mercer {

class Perceptrons {
 public:
  /// Resumes from `model`, whose support vectors must be the first rows of the oracle's matrix.
  /// With none, it needs only the problem, the classes and the method in the report. Throws
  /// std::invalid_argument if the model is no online learner's.
  Perceptrons(const ModelParts& model, Index rank, std::uint64_t seed);

  /// Takes those rows of the set in turn. Row i of the set is row `first` + i of the oracle. If it
  /// throws Interrupted, each row has been taken whole or not at all.
  void learn(const TrainingSet& set, Indices rows, const Oracle& oracle, Index first, Meter& meter);

  [[nodiscard]] Index rows_seen() const { return seen_; }
  /// Sets all of the expansion but its vectors, with the oracle's rows as `support`; the state; and
  /// the report's stop reason, rows and iterations.
  void write(ModelParts& model) const;

 private:
  struct Kept {
    Index row;                         ///< The oracle's.
    Index own;                         ///< Its class.
    std::vector<double> coefficients;  ///< One for each other class.
    std::vector<double> later_sums;    ///< As in OnlineState.
    Index place = 0;                   ///< In the operator at hand.
    Index column = 0;                  ///< In the block at hand.
  };

  void resume(const ModelParts& model);
  [[nodiscard]] Index run_length(const Meter& meter) const;
  /// Calls visit(own's coefficient row, other's) for each pair that both classes are in.
  template <class Visitor>
  void for_shared_pairs(Index own, Index other, Visitor&& visit) const;
  /// The coefficients that the row earns: its weight, signed, in the pairs that get it wrong.
  [[nodiscard]] std::vector<double> corrections(Index own, double weight,
                                                const double* kernel_row) const;
  void keep(Kept fresh, const double* kernel_row, double diagonal);
  void forget();
  void shrink_for(const Kept& oldest, Index r);

  bool is_forgetron_;
  double offset_;  ///< What the intercept adds to the kernel.
  Index classes_;
  Index rank_;
  std::uint64_t seed_;
  std::vector<Kept> kept_;  ///< The oldest first.
  Index seen_ = 0;
  std::vector<Index> mistakes_;
  std::vector<double> allowances_;
  double largest_weight_ = 0;
  double largest_diagonal_ = 0;
};

}  // namespace mercer
