// The average method for rows that are not resident, a random piece at a time.
#include "compute/buffer.h"
#include "compute/vectors.h"
#include "evaluate/claims.h"
#include "methods/average/average.h"
#include "methods/parts.h"
#include "methods/pieces.h"
#include "model/layout.h"

namespace mercer {
namespace {

/// The sum of expansions that are laid out alike. Each is emptied once it is no longer needed.
void add_expansions(const Job& job, std::vector<Fitted>& parts, Expansion& sum) {
  Index bytes = 0;
  Index size = 0;
  for (const Fitted& part : parts) {
    bytes += matrix_bytes(part.support_vectors);
    size += std::ssize(part.support);
    add_scaled(sum.intercepts.data(), 1, part.intercepts.data(), job.rows.outputs());
  }
  const Index height = job.rows.outputs_per_row();
  MatrixBuilder builder(job.rows.x(), bytes, job.allocator());
  sum.support.reserve(size);
  sum.coefficients.resize(height * size);
  for (Index own = 0; own < job.rows.class_count(); ++own) {
    for (Fitted& part : parts) {
      const auto [number, begin, end] = Layout(part).groups()[own];
      builder.add(part.support_vectors, begin, end);
      for (Index r = 0; r < height; ++r) {
        std::copy_n(part.coefficients.begin() + r * std::ssize(part.support) + begin, end - begin,
                    sum.coefficients.begin() + r * size + std::ssize(sum.support));
      }
      sum.support.insert(sum.support.end(), part.support.begin() + begin,
                         part.support.begin() + end);
      if (job.rows.classifies()) sum.class_sizes[own] += end - begin;
      if (own + 1 == job.rows.class_count()) part = {};
    }
  }
  sum.support_vectors = std::move(builder).finish();
}

}  // namespace

Fitted fit_mean_of_pieces(const Job& job, const Sizes& /*sizes*/) {
  const Rows& data = job.rows;
  const Index groups = round_up(ceil_div(21 * job.facts.rows / 20, rows_of_piece(job.footprint())),
                                job.comm().size());
  const auto group_of = [&](Index row) -> Index {
    if (!(data.find_weight(row) > 0)) return -1;
    return static_cast<Index>(lot_of(data.first_row() + row, job.options.seed) *
                              static_cast<double>(groups));
  };
  const auto fit_group = [&](Piece piece, Terms terms) {
    terms.keeps_lambda = true;
    if (terms.limits.seconds) *terms.limits.seconds *= 0.9;  // The vectors are copied once more.
    return fit_piece(job, std::move(piece), terms, [](const FitContext& context) {
      return fit_resident(Method::average, context);
    });
  };
  Fitted mean{data.blank_model()};
  Report& report = mean.report;
  std::vector<Fitted> parts;
  StopReason limit = StopReason::converged;
  const auto take = [&](Index /*group*/, Index rows, Fitted part) {
    // A piece's bound is on a mean over its own rows, each of which stands for many.
    if (const std::optional<double> lower = part.report.lower_bound;
        lower && has_floor(data.problem())) {
      const double share = to_double(rows) / to_double(job.facts.whole_rows);
      report.lower_bound = report.lower_bound.value_or(0) +
                           *lower * share * to_double(rows) / to_double(data.total_rows());
    }
    limit = graver(limit, part.report.stop_reason);
    if (part.report.rows_used == 0) return;
    add_part(report, part.report);
    mean.outcome.size += std::max<Index>(part.outcome.size, 1);
    mean.prediction_tolerance = part.prediction_tolerance;
    if (job.allocator().spills) {
      MatrixBuilder builder(data.x(), matrix_bytes(part.support_vectors), job.allocator());
      builder.add(part.support_vectors, 0, part.support_vectors.rows());
      part.support_vectors = std::move(builder).finish();
    }
    parts.push_back(std::move(part));
  };
  if (const auto stop = fit_groups(job, groups, group_of, fit_group, take)) limit = *stop;
  if (parts.empty()) return fit_last_resort(job, Method::average, limit);

  for (Fitted& part : parts) {
    scale(part, static_cast<double>(part.report.rows_used) / static_cast<double>(report.rows_used));
  }
  mean.outcome.gap.missing = NoGap::takes_a_pass;
  add_expansions(job, parts, mean);
  report.method = Method::average;
  report.stop_reason = limit == StopReason::converged ? any_limit(job.limits) : limit;
  return mean;
}

}  // namespace mercer
