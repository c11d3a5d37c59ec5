/// What Nyström's method and random features share: choosing how many rows and features the limits
/// allow, and fitting a linear model on them for every output.
#pragma once

#include "methods/context.h"
#include "solvers/bounds.h"
#include "solvers/newton.h"
#include "training/examples.h"

namespace mercer {

/// The rows for a design: all of them, unless that would leave too few features to be of use.
[[nodiscard]] Ceiling plan_rows(const FitContext& context);

/// The least memory in which there is any design.
[[nodiscard]] Index least_for_design(const FitContext& context);

/// The rows of a design: some examples, or all of this rank's share of a communicator's rows.
class DesignRows {
 public:
  /// These borrow what they are given. `free_bytes` is for the design and the Newton systems.
  DesignRows(const FitContext& context, const Examples& examples);
  DesignRows(const TrainingData& data, Index free_bytes, RowAllocator<double> allocator)
      : data_(data), size_(data.rows()), free_bytes_(free_bytes), allocator_(allocator) {}

  [[nodiscard]] const TrainingData& data() const { return data_; }
  [[nodiscard]] const Comm& comm() const { return data_.comm(); }
  [[nodiscard]] bool are_examples() const { return examples_ != nullptr; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index free_bytes() const { return free_bytes_; }
  /// The training rows behind the whole communicator's design, and those that there are.
  [[nodiscard]] Index used() const { return are_examples() ? examples_->row_count() : all_; }
  [[nodiscard]] Index all() const { return all_; }
  [[nodiscard]] bool is_whole() const { return used() == all_; }

  /// Where some of them are in `data().x()`.
  [[nodiscard]] std::vector<Index> in_data(Indices rows) const;
  [[nodiscard]] Output output(Index index) const {
    return are_examples() ? examples_->output(index) : whole_output(data_, index, allocator_);
  }

 private:
  const TrainingData& data_;
  const Examples* examples_ = nullptr;
  Index size_;
  Index all_ = data_.total_weighted();
  Index free_bytes_;
  RowAllocator<double> allocator_;
};

/// Sizes a design for that many examples.
class DesignPlan {
 public:
  /// `own_bytes(rank)` is what the method holds besides the design, if that is not stored.
  DesignPlan(const FitContext& context, Index examples, std::function<Index(Index)> own_bytes);
  DesignPlan(const FitContext& context, const DesignRows& rows,
             std::function<Index(Index)> own_bytes);

  /// The most features, up to `wanted`, that what is left of the limits allows.
  [[nodiscard]] Ceiling most(Ceiling wanted) const;
  /// Whether every rank can.
  [[nodiscard]] bool can_store(Index rank) const { return !comm_.any(spare_bytes(rank, true) < 0); }
  /// What such a design leaves of the memory.
  [[nodiscard]] Index spare_bytes(Index rank, bool is_stored) const;

 private:
  const FitContext& context_;
  Index examples_;
  Index free_bytes_;
  Comm comm_;
  std::function<Index(Index)> own_bytes_;
};

/// A design's features, computed once and held.
class StoredDesign {
 public:
  StoredDesign(const Design& streamed, Index rows, Meter& meter);
  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const double* row(Index i) const { return &values_[i * design_.rank()]; }

 private:
  Buffer<double> values_;
  Design design_;
};

struct LinearFit {
  std::vector<double> weights;  ///< A row for each output.
  std::vector<double> intercepts;
  Report report;  ///< Its rows, iterations, and why the solvers stopped.
  Bounds bounds;
  double squared_duals = 0;  ///< Summed over the rows and outputs.
};

/// An upper bound on vᵀKv under the true kernel, for an output's dual point. It is called once for
/// each output, by several threads at once unless there is a communicator.
using NormBound = std::function<double(const Output&, const LinearIterate&)>;

/// The design has a row for each of `rows`.
[[nodiscard]] LinearFit fit_linear(const FitContext& context, const DesignRows& rows,
                                   const Design& design, const NormBound& norm_bound);

}  // namespace mercer
