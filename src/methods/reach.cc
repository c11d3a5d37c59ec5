#include "methods/reach.h"

#include <algorithm>
#include <cmath>

#include "compute/buffer.h"
#include "model/problem.h"

namespace mercer {

double certificate_cost(const Facts& facts, const Options& options, Index rows) {
  const bool is_wanted = options.certified && rows < facts.whole_rows;
  return is_wanted ? to_double(facts.whole_rows) * to_double(rows) : 0;
}

Ceiling reach_of_solve(const Footprint& footprint, const Limits& limits, const Options& options,
                       std::optional<double> passes) {
  const Facts& facts = footprint.facts();
  Ceiling rows{facts.rows};
  rows.cap(limits.rank, StopReason::rank);
  if (footprint.refuses(footprint.least(rows.size))) {
    rows.cap(largest(rows.size, [&](Index n) { return !footprint.refuses(footprint.least(n)); }),
             StopReason::memory_limit);
  }
  if (!limits.evaluations || facts.is_closed_form()) return rows;

  const auto within = [&](auto cost, Index most) {
    const auto fits = [&](Index n) {
      return cost(n) + certificate_cost(facts, options, n) <= to_double(*limits.evaluations);
    };
    return fits(most) ? most : largest(most, fits);
  };
  const auto by_passes = [&](double count) {
    return within([&](Index n) { return count * to_double(n) * to_double(n); }, rows.size);
  };
  if (by_passes(ample_passes) == rows.size) return rows;

  const auto triangle = [](Index n) { return to_double(Gram::triangle_cost(n)); };
  const Index by_triangle = within(triangle, rows.size);
  // Fewer than all the rows may cost more than they do, with their certificate.
  const Index retained =
      within(triangle, largest(by_triangle, [&](Index n) { return footprint.can_retain(n); }));
  if (retained == by_triangle) {
    rows.cap(retained, StopReason::budget);
    return rows;
  }
  if (!passes && retained < facts.least_rows()) passes = usual_passes(facts);
  rows.cap(std::max(retained, passes ? by_passes(*passes) : 0),
           limits.memory_bytes ? StopReason::memory_limit : StopReason::budget);
  return rows;
}

/// On the benchmark problems an SVM computes 0.2 to 1.6 of its matrix, and ridge about four times
/// it. The solvers' own work is some microseconds for each row and output.
Cost cost_of_solve(const Footprint& footprint, Index rows, Index width) {
  width = std::min(rows, width);
  constexpr double seconds_per_row = 4e-6;
  constexpr double seconds_per_pair = 1.5e-5;
  const Facts& facts = footprint.facts();
  const double n = to_double(width);
  const double triangle = facts.is_closed_form() ? 0 : n * n / 2;
  // A row is a support vector in few of its pairs.
  const double outputs = to_double(facts.outputs_per_row());
  const double pairs = to_double(pair_count(std::min(facts.classes, width / 2)));
  const double seconds = (facts.is_ridge() ? 8 : 1) * triangle * entry_seconds(facts) +
                         pairs * seconds_per_pair +
                         n * (facts.classifies() ? std::sqrt(outputs) : outputs) * seconds_per_row;
  return {triangle, to_double(footprint.least(width) - footprint.shared()),
          seconds / to_double(facts.threads)};
}

}  // namespace mercer
