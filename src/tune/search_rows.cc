#include "tune/search_rows.h"

#include <stdexcept>

#include "kernels/kernels.h"

namespace mercer::tuning {

std::optional<Ceiling> piece_for_search(const Job& job, const Search& search) {
  const Facts& facts = job.facts;
  const bool needs_numbers = !search.folds.empty() || search.scorer ||
                             !job.options.landmarks.rows.empty() ||
                             !has_formula(facts.problem.kernel);
  if (needs_numbers && facts.ranks > 1) {
    throw std::invalid_argument(
        "several ranks search on a sample of the rows, so they cannot use folds, a scorer, "
        "landmarks or a kernel that refer to row numbers; run in one process");
  }
  const Footprint footprint = job.footprint();
  Ceiling piece{facts.rows};
  piece.cap(footprint.rows_of_sample(), StopReason::memory_limit);
  if (facts.ranks > 1) return piece;
  // The folds' solvers and scores take about this for each row that is searched on.
  constexpr Index searched_row = 1500;
  const auto searchable = [&](const Footprint& own) {
    return std::min(own.facts().rows, (own.limit() - own.shared()) / searched_row);
  };
  const bool gains = searchable(footprint.of_piece(piece.size)) > searchable(footprint);
  if (needs_numbers || !job.limits.memory_bytes || piece.size < 4 * facts.least_rows() || !gains) {
    return std::nullopt;
  }
  return piece;
}

void follow(const Comm& comm, std::vector<Trial>& trials) {
  Index count = std::ssize(trials);
  comm.follow(count);
  trials.resize(count);
  for (Trial& trial : trials) {
    comm.follow(trial.gamma, trial.c, trial.rows, trial.status, trial.converged);
    trial.scores = comm.gather_all<double>(trial.scores);
  }
}

}  // namespace mercer::tuning
