#include <fmt/core.h>

#include "compute/buffer.h"
#include "compute/vectors.h"
#include "io/text.h"
#include "methods/parts.h"
#include "model/layout.h"
#include "shares/methods.h"

namespace mercer::shares {
namespace {

/// The sum of expansions that are laid out alike. Each is emptied once it is no longer needed.
void add_expansions(const Job& job, std::vector<ModelParts>& parts, Expansion& sum) {
  Index bytes = 0;
  Index size = 0;
  for (const ModelParts& part : parts) {
    bytes += matrix_bytes(part.support_vectors);
    size += std::ssize(part.support);
    add_scaled(sum.intercepts.data(), 1, part.intercepts.data(), job.data.outputs());
  }
  const Index height = job.data.outputs_per_row();
  MatrixBuilder builder(job.data.x(), bytes, job.allocator);
  sum.support.reserve(size);
  sum.coefficients.resize(height * size);
  for (Index own = 0; own < job.data.class_count(); ++own) {
    for (ModelParts& part : parts) {
      const auto [number, begin, end] = Layout(part).groups()[own];
      builder.add(part.support_vectors, begin, end);
      for (Index r = 0; r < height; ++r) {
        std::copy_n(part.coefficients.begin() + r * std::ssize(part.support) + begin, end - begin,
                    sum.coefficients.begin() + r * size + std::ssize(sum.support));
      }
      sum.support.insert(sum.support.end(), part.support.begin() + begin,
                         part.support.begin() + end);
      if (job.data.classifies()) sum.class_sizes[own] += end - begin;
      if (own + 1 == job.data.class_count()) part = {};
    }
  }
  sum.support_vectors = std::move(builder).finish();
}

}  // namespace

ModelParts fit_mean(const Job& job) {
  const TrainingData& data = job.data;
  const Index groups =
      round_up(ceil_div(21 * job.all_rows() / 20, job.piece_rows()), job.comm.size());
  const auto group_of = [&](Index row) -> Index {
    if (!job.uses(row)) return -1;
    return static_cast<Index>(lot_of(data.first_row() + row, job.options.seed) *
                              static_cast<double>(groups));
  };
  const auto fit_group = [&](Piece piece, Job::Terms terms) {
    terms.method = Method::average;
    terms.weight_factor = static_cast<double>(job.all_rows()) / static_cast<double>(piece.size());
    terms.share_of_time *= 0.9;  // The vectors are copied once more.
    return job.fit(std::move(piece), terms);
  };
  ModelParts mean = data.blank_model();
  Report& report = mean.report;
  std::vector<ModelParts> parts;
  StopReason limit = StopReason::converged;
  const auto take = [&](Index /*group*/, Index /*rows*/, ModelParts part) {
    limit = graver(limit, part.report.stop_reason);
    if (part.report.rows_used == 0) return;
    add_part(report, part.report);
    mean.prediction_tolerance = part.prediction_tolerance;
    if (job.allocator.spills) {
      MatrixBuilder builder(data.x(), matrix_bytes(part.support_vectors), job.allocator);
      builder.add(part.support_vectors, 0, part.support_vectors.rows());
      part.support_vectors = std::move(builder).finish();
    }
    parts.push_back(std::move(part));
  };
  if (const auto stop = fit_groups(job, groups, group_of, fit_group, take)) limit = *stop;
  if (parts.empty()) return fit_last_resort(job, Method::average, limit);

  for (ModelParts& part : parts) {
    scale(part, static_cast<double>(part.report.rows_used) / static_cast<double>(report.rows_used));
  }
  report.notes = {fmt::format("The mean of the models of {}, on {} of the {} rows.",
                              io::count_of(std::ssize(parts), "random piece"),
                              io::with_commas(report.rows_used), io::with_commas(job.all_rows())),
                  "Its gap takes a pass over all the rows; certify gives it."};
  add_expansions(job, parts, mean);
  report.method = Method::average;
  report.stop_reason = job.cause_of(limit);
  return mean;
}

}  // namespace mercer::shares
