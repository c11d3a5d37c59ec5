// The CUR decomposition K ≈ C·U·R as a learner. K is symmetric, so R = Cᵀ.
//
// Columns    A column is drawn in proportion to its leverage: the squared length of its row in an
//            orthonormal basis of K's leading subspace. An SVD would take all of K, so a quarter of
//            the columns are first drawn by randomly pivoted Cholesky, and span that subspace.
// Core       Any U gives a model in the span of the chosen columns. The published C⁺·K·R⁺ takes all
//            of K. The inverse of the block where C meets R takes no more entries, and gives the
//            model of the least objective in that span, so it is the one used.
// Cost       rows·rank entries, and rows·rank² flops for each of Newton's steps.
// Reference  Mahoney and Drineas, CUR matrix decompositions for improved data analysis, 2009.

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "methods/learners/common.h"
#include "methods/learners/learners.h"
#include "methods/linear_fit.h"
#include "methods/linear_method.h"
#include "methods/nystrom/landmarks.h"

namespace mercer {
namespace {

using Columns = PartialCholesky<double>;

Index pilot_rank(Index rank) { return ceil_div(rank, 4); }

/// The diagonal of F·(FᵀF)⁻¹·Fᵀ, which adds up to the rank.
std::vector<double> leverages(const Columns& factor, Meter& meter) {
  const Index rank = factor.rank();
  const auto check = [&] { meter.check(); };
  const std::vector<const double*> pointers =
      row_pointers(factor.row(0), factor.order(), factor.stride());
  Cholesky products(rank);
  products.add_outer_products<double>(pointers, rank, std::vector(pointers.size(), 1.0).data(),
                                      check);
  for (Index j = 0; j < rank; ++j) products.rows()[j][j] *= 1 + 1e-10;
  products.factor(check);
  std::vector<double> result(factor.order());
  parallel_for(factor.order(), grain_for(rank * rank), [&](Index begin, Index end) {
    check();
    std::vector<double> row(rank);
    for (Index i = begin; i < end; ++i) {
      std::copy_n(pointers[i], rank, row.begin());
      products.solve_lower(row.data());
      result[i] = dot(row.data(), row.data(), rank);
    }
  });
  return result;
}

Columns draw_columns(Gram& gram, Index rank, std::uint64_t seed) {
  Random random(seed);
  Columns factor(gram, pilot_rank(rank), negligible_landmark);
  while (factor.add_random(random) > 0) {
  }
  if (factor.rank() == 0) return factor;
  const std::vector<double> scores = leverages(factor, gram.meter());
  // A fifth of the draws are uniform, as a column that the first ones miss has no leverage in them.
  const double uniform = static_cast<double>(factor.rank()) / static_cast<double>(4 * gram.size());
  factor.reserve(rank);
  std::vector<double> weights(gram.size());
  do {
    // The factor draws by weight × remainder. A column that adds almost nothing has to wait, or it
    // would magnify rounding.
    for (Index i = 0; i < gram.size(); ++i) {
      const double left = factor.remainder(i);
      weights[i] = left > 0 ? (scores[i] + uniform) / std::max(left, 1e-3 * gram.diagonal()[i]) : 0;
    }
  } while (factor.add_random(random, weights) > 0);
  return factor;
}

Fitted fit_on_columns(const FitContext& context, const Examples& examples, Gram& gram, Index most) {
  const TrainingSet& set = context.set;
  context.meter.set_stage("choosing columns");
  const Columns factor = draw_columns(gram, most, context.options.seed);
  const Index rank = factor.rank();
  std::vector<double> roots(gram.size());
  bool is_complete = true;
  for (Index i = 0; i < gram.size(); ++i) {
    const double left = gram.diagonal()[i] - factor.explained()[i];
    if (left < -1e-3 * factor.explained()[i]) context.oracle.report_indefinite();
    roots[i] = std::sqrt(std::max(left, 0.0));
    is_complete = is_complete && factor.remainder(i) == 0;
  }
  if (rank == 0 && !is_complete) throw Interrupted(StopReason::budget);
  const auto norm_bound = [&](const Output& output, const LinearIterate& at) {
    double beyond = 0;
    for (Index k = 0; k < output.problem.size(); ++k) {
      beyond += std::abs(at.duals[k]) * roots[output.examples[k]];
    }
    return dot(at.pull.data(), at.pull.data(), rank) + beyond * beyond;
  };
  LinearFit fit = fit_linear(context, SolverRows(examples),
                             Design(factor.row(0), factor.stride(), rank), norm_bound);

  Fitted parts{set.blank_model()};
  parts.support = gather(examples.rows(), factor.pivots());
  parts.support_vectors = set.vectors(parts.support);
  parts.class_sizes.clear();
  parts.coefficients = std::move(fit.weights);
  parts.intercepts = std::move(fit.intercepts);
  const Cholesky triangle = factor.triangle(rank);
  for (Index r = 0; r < set.outputs(); ++r) {
    triangle.solve_upper(parts.coefficients.data() + r * rank);
  }
  Report& report = parts.report = std::move(fit.report);
  if (!is_complete || !examples.is_whole()) {
    report.stop_reason = graver(report.stop_reason, StopReason::rank);
  } else if (fit.bounds.gap() > 0.01 * std::abs(fit.bounds.objective) + 1e-12 * set.rows()) {
    // With little regularisation, even what is negligible beside the diagonal can matter.
    report.stop_reason = graver(report.stop_reason, StopReason::precision);
  }
  parts.outcome.size = rank;
  return parts;
}

Fitted fit_cur(const FitContext& context) {
  Ceiling rows =
      spec_of(Method::nystrom).size(context.footprint, context.left(), context.options).rows;
  if (const auto left = context.meter.evaluations_left()) {
    // Eight rows for each column, or more if the rank allows fewer columns.
    const Index rank = std::min(context.limits.rank.value_or(rows.size), rows.size);
    const auto balanced = static_cast<Index>(std::sqrt(8 * static_cast<double>(*left)));
    rows.cap(std::max(std::min(balanced, *left / 3), *left / (rank + 2)), StopReason::budget);
  }
  if (rows.size < context.least_rows()) throw Interrupted(rows.limit);
  const Examples examples = stand_ins(context, rows.size);
  Gram gram = context.oracle.gram(examples.rows(), context.meter);
  const Index size = std::ssize(gram.diagonal());
  const DesignRoom room = DesignRoom::resident(context.footprint, size, [&](Index rank) {
    return Cholesky::bytes(rank) + Columns::bytes(size, pilot_rank(rank));
  });
  const auto most_columns = [&] {
    Ceiling rank{size, rows.limit};
    rank.cap(context.limits.rank, StopReason::rank);
    if (const auto left = context.meter.evaluations_left()) {
      // The last few may prove too expensive, as choosing among candidates has its own small cost.
      rank.cap(*left / (size + 1), StopReason::budget);
    }
    rank.cap(largest(rank.size, [&](Index r) { return room.can_store(r); }),
             StopReason::memory_limit);
    return rank;
  };
  return grow_learner(context.meter, 1, most_columns,
                      [&](Index rank) { return fit_on_columns(context, examples, gram, rank); });
}

}  // namespace

extern constexpr MethodSpec cur_method{
    .objection = needs_semidefinite,
    .least_bytes =
        [](const Footprint& footprint, const Options& options) {
          return spec_of(Method::nystrom).least_bytes(footprint, options);
        },
    .learn = fit_cur};

}  // namespace mercer
