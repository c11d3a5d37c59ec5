/// The rows of a fit, wherever they are: in memory, mapped from a file, or one shard to each rank.
/// They are checked with their problem, in memory that does not grow with them. A rank sees its own
/// shard's rows, and the classes and totals of all the shards. One process is the case of one rank.
#pragma once

#include <mercer/model.h>

#include <functional>
#include <vector>

#include "comm/comm.h"
#include "data/matrix_rows.h"

namespace mercer {

/// Whether the solution takes no evaluation: the linear loss, with no ball.
[[nodiscard]] inline bool is_closed_form(const Problem& problem) {
  return std::holds_alternative<LinearLoss>(problem.loss) && !problem.radius;
}

/// A sample takes this many rows of a class, if it has room, however rare the class is.
inline constexpr Index rare_rows = 24;

/// It borrows all that it is given.
class Rows {
 public:
  /// Where only other ranks evaluate the kernel, `x` is not what it reads, and is not checked.
  enum class Features { at_hand, elsewhere };

  /// Takes the classes from `y`, unless they are given. Throws std::invalid_argument.
  Rows(const MatrixView& x, const Targets& y, const Problem& problem,
       std::vector<double> classes = {}, Comm comm = {}, Features features = Features::at_hand);

  /// Throws std::invalid_argument if the classes' weights are too unequal for the problem's ν. A
  /// part of the rows need not pass this (Subproblem::mass).
  void check_nu_is_feasible() const;

  /// The same, with the weight of each of this shard's rows multiplied by its `factor`, which may
  /// be 0. Every rank calls it.
  [[nodiscard]] Rows weighted_by(const std::function<double(Index)>& factor) const;

  [[nodiscard]] const MatrixView& x() const { return x_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Targets& given_targets() const { return y_; }
  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] Index rows() const { return x_.rows(); }
  /// m, which counts the rows of no weight too.
  [[nodiscard]] Index total_rows() const { return starts_.back(); }
  /// The number of each rank's first row among them all, and then m.
  [[nodiscard]] Indices starts() const { return starts_; }
  [[nodiscard]] Index first_row() const { return starts_[comm_.rank()]; }
  /// The rows of positive weight, in all the shards.
  [[nodiscard]] Index total_weighted() const { return total_weighted_; }

  /// The fewest of them in a class that has any.
  [[nodiscard]] Index rarest_class() const { return rarest_class_; }
  /// The caller's rows of that class that have weight, in all the shards.
  [[nodiscard]] double rows_of(Index own_class) const { return class_counts_[own_class]; }
  /// The most by which `weighted_by` has multiplied a weight, and at least 1.
  [[nodiscard]] double overweight() const { return overweight_; }

  /// Before its class's.
  [[nodiscard]] double given_weight(Index row) const {
    return (y_.weights.empty() ? 1 : y_.weights[row]) * (factor_ ? factor_(row) : 1);
  }
  [[nodiscard]] double weight_in(Index own_class, Index row) const {
    return class_weights_[own_class] * given_weight(row);
  }
  /// Whether any of the caller's rows of that class has weight.
  [[nodiscard]] bool has_weight(Index own_class) const { return class_totals_[own_class] > 0; }
  /// 0 for regression, whose rows are all of one class.
  [[nodiscard]] Index find_class(Index row) const;
  [[nodiscard]] double find_weight(Index row) const { return weight_in(find_class(row), row); }

  [[nodiscard]] bool classifies() const { return !classes_.empty(); }
  [[nodiscard]] bool is_one_class() const { return problem_.task == Task::one_class; }
  [[nodiscard]] bool is_ridge() const { return std::holds_alternative<Squared>(problem_.loss); }
  [[nodiscard]] bool is_closed_form() const { return mercer::is_closed_form(problem_); }
  [[nodiscard]] const std::vector<double>& classes() const { return classes_; }
  [[nodiscard]] Index class_count() const { return classifies() ? std::ssize(classes_) : 1; }
  [[nodiscard]] std::span<const double> targets(Index row) const {
    static constexpr double inside = 1;
    if (is_one_class()) return {&inside, 1};
    return y_.values.subspan(row * y_.columns, y_.columns);
  }

  /// The class pairs or targets.
  [[nodiscard]] Index outputs() const;
  /// The number of outputs that a row takes part in, and so of a model's rows of coefficients.
  [[nodiscard]] Index outputs_per_row() const {
    return classifies() ? class_count() - 1 : y_.columns;
  }
  /// The output that a class's r-th row of coefficients serves.
  [[nodiscard]] Index output_of(Index own, Index r) const;
  /// A classifier's output's two classes, the earlier first.
  [[nodiscard]] std::pair<Index, Index> pair_of(Index output) const;

  [[nodiscard]] bool is_precomputed() const {
    return std::holds_alternative<Precomputed>(problem_.kernel);
  }
  /// Those rows, as a model holds them.
  [[nodiscard]] Matrix vectors(Indices rows) const;
  /// A model of this problem whose outputs are all 0.
  [[nodiscard]] ModelParts blank_model() const;

 private:
  void check_shapes() const;
  void check_targets() const;
  void check_shards() const;
  void find_classes();
  /// Each class's total weight.
  [[nodiscard]] std::vector<double> weigh_classes();

  MatrixView x_;
  Targets y_;
  const Problem& problem_;
  std::vector<double> classes_;
  Comm comm_;
  std::vector<double> class_weights_;
  std::vector<double> class_totals_;
  std::vector<double> class_counts_;
  std::vector<Index> starts_{0};
  Index total_weighted_ = 0;
  Index rarest_class_ = 0;
  double overweight_ = 1;
  std::function<double(Index)> factor_;
};

}  // namespace mercer
