#include "tune/plan.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "kernels/geometry.h"
#include "kernels/kernels.h"
#include "methods/by_columns.h"
#include "methods/method.h"
#include "methods/nystrom/landmarks.h"
#include "tune/class_scores.h"
#include "tune/shared_kernel.h"

namespace mercer::tuning {
namespace {

/// Beyond this, the factorisations take longer than five folds of conjugate gradients.
constexpr Index most_to_leave_one_out = 4000;

/// A rank, landmarks or a learner with an aim of its own change which setting is best.
bool is_like_exact(const TrainingSet& set, const Limits& limits, const Options& options) {
  const Problem& problem = set.problem();
  return !is_learner(options.method) && !has_landmarks(options.landmarks) &&
         limits.rank.value_or(set.rows()) >= set.rows() && !problem.nu && !problem.radius &&
         !set.is_closed_form();
}

/// Whether rounding would spoil the scores of the shared solvers, which know only the dual.
bool needs_columns(const TrainingSet& set, const SearchGrid& grid) {
  constexpr double harmless_to_a_score = 1e-2;
  const double c = grid.costs().values.back().value_or(0);
  return std::isfinite(c) && dual_rounding(set, c) > harmless_to_a_score;
}

bool has_costly_entries(const TrainingSet& set) {
  const Kernel& kernel = set.problem().kernel;
  if (!has_formula(kernel)) return false;
  Source::Traits traits{};
  traits.cycles_per_entry = cost_of_points(kernel, set.x(), set.weighted_rows()).cycles;
  return traits.is_costly();
}

}  // namespace

Planner::Planner(const TrainingSet& set, const Search& search, const SearchGrid& grid,
                 const Limits& limits, const Options& options)
    : set_(set),
      search_(search),
      limits_(limits),
      options_(options),
      whole_(facts_of(set, limits.memory_bytes), limits.memory_bytes),
      costs_(grid.costs().size()),
      folds_(search.folds.empty() ? search.fold_count.value_or(usual_fold_count)
                                  : std::ssize(search.folds)),
      is_costly_(has_costly_entries(set)),
      is_shared_(is_like_exact(set, limits, options) &&
                 (search.leave_one_out || !needs_columns(set, grid))),
      has_closed_form_(is_shared_ && set.is_ridge() && is_semidefinite(set.problem().kernel) &&
                       std::isfinite(grid.costs().values.back().value_or(0))) {
  if (search.leave_one_out && !has_closed_form_) {
    throw std::invalid_argument(
        "leave-one-out has a closed form only for the squared loss with alpha above 0, a positive "
        "semi-definite kernel, and no rank, landmarks or radius; use folds");
  }
  double held_out = 0;
  for (const Fold& fold : search.folds) held_out += static_cast<double>(fold.held_out.size());
  if (held_out > 0) held_out_share_ = held_out / static_cast<double>(set.rows());
}

bool Planner::leaves_one_out(Index rows) const {
  return search_.leave_one_out ||
         (has_closed_form_ && search_.folds.empty() && !search_.fold_count &&
          search_.scoring != Scoring::roc_auc && rows <= most_to_leave_one_out);
}

bool Planner::must_retain(Index rows) const {
  return is_shared_ && (leaves_one_out(rows) || limits_.evaluations);
}

bool Planner::retains(Index rows) const {
  // A matrix in float64 repays its slower solves where entries are costly, where every step passes
  // over all of them, and where many small class pairs would each have to start on their own.
  constexpr Index few_rows = 1000;
  const bool is_faster = is_costly_ || set_.is_ridge() || (set_.outputs() > 1 && rows <= few_rows);
  const bool is_wanted =
      is_shared_ && !set_.is_precomputed() &&
      (is_expensive(set_.problem().kernel) || (is_faster && rows <= most_kept_bytes / 8 / rows));
  return must_retain(rows) || (is_wanted && fits(rows, true));
}

Kept Planner::kept(Index rows) const {
  if (retains(rows)) return Kept::matrix;
  // The folds' caches share one allowance, so many would each get too little.
  constexpr Index most_caches = 10;
  const bool has_room = !limits_.memory_bytes && folds_ <= most_caches;
  return set_.outputs() == 1 && !set_.is_ridge() && has_room ? Kept::columns : Kept::nothing;
}

Index Planner::at_once(Index rows) const {
  if (!is_shared_ || leaves_one_out(rows) || set_.is_ridge() || limits_.memory_bytes) return 1;
  return std::min({thread_count(), folds_, most_folds_at_once});
}

Index Planner::kept_bytes(Index rows, bool is_retained) const {
  const bool is_one = leaves_one_out(rows);
  const auto n = static_cast<double>(rows), folds = static_cast<double>(is_one ? 1 : folds_);
  const auto per_row = static_cast<double>(set_.outputs_per_row());
  const double held_out = held_out_share_ * n;
  // For each fold: its rows, examples and iterates. For each setting on a path: its rows' errors,
  // and what its FoldScore keeps of a classifier's outputs.
  const double states = folds * n * (96 + (is_shared_ ? 24 * per_row : 0)) + 32 * n;
  const double kept = 1 + (set_.classifies() ? per_row : 0) +
                      static_cast<double>(has_class_scores(set_) ? set_.outputs() : 0);
  const double errors = 4 * held_out * kept * static_cast<double>(costs_ + 4);
  const double outputs = 16 * held_out * std::min(1.0, most_folds_at_once / folds) *
                         static_cast<double>(set_.outputs());
  const double solving =
      static_cast<double>(at_once(rows)) *
      (72 * per_row * n + std::min<double>(SharedKernel::working_bytes, 8 * n * n));
  const double matrix = is_retained ? 8 * n * (n + 10) : 0;
  const double factor =
      is_one ? 4 * n * (n + 3 * dense_block) + 8 * Cholesky::inverse_batch * (n + dense_block) : 0;
  return static_cast<Index>(
      std::min(states + errors + outputs + solving + matrix + factor, 0x1p62));
}

bool Planner::fits(Index rows, bool is_retained) const {
  const Index own = whole_.least(rows) - whole_.shared();
  return kept_bytes(rows, is_retained) <= whole_.limit() - whole_.shared() - at_once(rows) * own;
}

double Planner::cost(Index rows, Index kernels) const {
  const auto count = static_cast<double>(kernels), n = static_cast<double>(rows);
  if (is_shared_) return count * static_cast<double>(Gram::triangle_cost(rows));
  return count * static_cast<double>(costs_) * (static_cast<double>(folds_) + held_out_share_) * n *
         static_cast<double>(separate_cost_per_row(limits_, rows));
}

Ceiling Planner::most_rows(Index wanted, Index kernels, const Meter& meter) const {
  Ceiling rows{wanted};
  if (const std::optional<Index> left = meter.evaluations_left()) {
    const auto is_affordable = [&](Index n) {
      return cost(n, kernels) <= static_cast<double>(*left);
    };
    rows.cap(largest(rows.size, is_affordable), StopReason::budget);
  }
  const auto has_room = [&](Index n) { return fits(n, must_retain(n)); };
  // Folds need less than leaving one out does, so what fits may not be a range from 0.
  if (!has_room(rows.size)) rows.cap(largest(rows.size, has_room), StopReason::memory_limit);
  return rows;
}

Footprint Planner::footprint(Index rows) const {
  return whole_.divided(at_once(rows), kept_bytes(rows, retains(rows)));
}

std::unique_ptr<Trainer> Planner::trainer(const Bench& bench) const {
  const Index rows = std::ssize(bench.sample.rows);
  if (leaves_one_out(rows)) return leave_one_out(bench);
  std::vector<Part> parts = divide(set_, bench.sample, search_, options_.seed);
  if (parts.empty()) return nullptr;
  if (!is_shared_) return separate_fits(bench, std::move(parts));
  return shared_fits(bench, std::move(parts), kept(rows), at_once(rows));
}

}  // namespace mercer::tuning
