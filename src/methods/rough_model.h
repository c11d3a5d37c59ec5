/// A quick, loose solve on a stored matrix: good enough to tell which rows matter, and to start
/// from.
#pragma once

#include "evaluate/held_out.h"
#include "methods/context.h"
#include "training/examples.h"

namespace mercer {

struct RoughModel {
  /// Solves for the sample, whose k-th row is the operator's k-th. Throws Interrupted.
  RoughModel(const FitContext& context, const Sample& sample, const Gram& gram,
             const Expansion* start, std::optional<Index> most_steps = {});

  /// A row's own outputs (held_out.h), from its entries with the support vectors.
  [[nodiscard]] std::vector<double> outputs(const TrainingSet& set, Index row,
                                            const double* entries) const;

  Expansion expansion;  ///< It lacks the vectors themselves.
  /// Among the sample's rows: those of the support vectors, and then of the others that are not
  /// settled.
  std::vector<Index> places;
};

}  // namespace mercer
