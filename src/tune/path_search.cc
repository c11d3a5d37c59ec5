#include "tune/path_search.h"

#include <mercer/errors.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/dense.h"
#include "compute/resources.h"
#include "gram/many_products.h"
#include "gram/oracle.h"
#include "training/limits.h"
#include "training/sampler.h"
#include "tune/parts.h"
#include "tune/ridge_path.h"
#include "tune/scoring.h"

namespace mercer::tuning {
namespace {

/// An eigendecomposition of so many takes some tens of seconds.
constexpr Index most_path_rows = 4000;

class PathSearch {
 public:
  PathSearch(const TrainingSet& set, const Search& search, const SearchGrid& grid,
             const Options& options, Index memory, Meter& meter)
      : set_(set),
        search_(search),
        grid_(grid),
        options_(options),
        memory_(memory),
        meter_(meter),
        loss_(scored_loss(set.problem(), search.scoring)) {}

  /// Every gamma, the usual one first, for as long as the meter allows.
  PathFindings on(const Sample& sample) {
    const bool has_folds = !search_.folds.empty() || search_.fold_count;
    const std::vector<Part> parts = has_folds ? divide(set_, sample, search_, options_.seed)
                                              : std::vector<Part>{{sample, sample}};
    PathFindings found{.folds = std::ssize(parts),
                       .leaves_one_out = !has_folds && !is_likelihood()};
    std::vector<Index> order = all_indices(parts.empty() ? 0 : grid_.gammas().size());
    std::ranges::stable_sort(order, {},
                             [&](Index k) { return std::abs(k - grid_.gammas().usual); });
    try {
      for (const Index k : order) {
        const std::optional<double> gamma = grid_.gammas().values[k];
        const DenseMatrix square = square_at(gamma, sample.rows);
        std::vector<DenseMatrix> scores;
        scores.reserve(parts.size());
        for (const Part& part : parts) scores.push_back(score(square, sample, part, has_folds));
        add_trials(gamma, std::ssize(sample.rows), scores, found);
        meter_.set_progress(to_double(std::ranges::find(order, k) - order.begin() + 1) /
                            to_double(std::ssize(order)));
      }
    } catch (const Interrupted& interrupted) {
      if (interrupted.reason == StopReason::cancelled) throw Cancelled();
      found.stop = interrupted.reason;
    }
    return found;
  }

 private:
  [[nodiscard]] bool is_likelihood() const {
    return search_.scoring == Scoring::marginal_likelihood;
  }
  [[nodiscard]] double alpha_at(Index k) const { return 1 / (2 * grid_.costs().values[k].value()); }

  [[nodiscard]] DenseMatrix square_at(std::optional<double> gamma,
                                      const std::vector<Index>& rows) const {
    Problem problem = set_.problem();
    apply({gamma, {}}, problem);
    const Oracle oracle(set_.x(), problem.kernel, memory_, options_.memo);
    Gram gram = oracle.gram(rows, meter_);
    return whole_matrix(gram);
  }

  [[nodiscard]] static DenseMatrix block_of(const DenseMatrix& square, Indices rows,
                                            Indices columns) {
    DenseMatrix block(std::ssize(rows), std::ssize(columns));
    for (Index i = 0; i < block.rows(); ++i)
      std::ranges::transform(columns, block[i],
                             [own = square[rows[i]]](Index j) { return own[j]; });
    return block;
  }

  [[nodiscard]] DenseMatrix targets_of(Indices rows) const {
    DenseMatrix targets(std::ssize(rows), set_.outputs());
    for (Index i = 0; i < targets.rows(); ++i) std::ranges::copy(set_.targets(rows[i]), targets[i]);
    return transposed(targets.all());
  }

  /// A row for each alpha, and a column for each target. NaN where there is no solution.
  [[nodiscard]] DenseMatrix score(const DenseMatrix& square, const Sample& sample, const Part& part,
                                  bool is_held_out) const {
    const std::vector<Index> places = places_in(sample, part.training.rows);
    const RidgePath path(block_of(square, places, places), part.training.weights,
                         targets_of(part.training.rows), set_.problem().intercept, meter_);
    const DenseMatrix truths = is_held_out ? targets_of(part.held_out.rows) : DenseMatrix();
    const DenseMatrix turned =
        is_held_out ? path.turned(block_of(square, places_in(sample, part.held_out.rows), places))
                    : DenseMatrix();
    const std::vector<double>& weights = part.held_out.weights;
    const double total = std::reduce(weights.begin(), weights.end());
    const bool is_squared = std::holds_alternative<Squared>(loss_);
    DenseMatrix scores(grid_.costs().size(), set_.outputs());
    for (Index k = 0; k < scores.rows(); ++k) {
      if (!path.can_solve(alpha_at(k))) {
        std::fill_n(scores[k], scores.columns(), std::numeric_limits<double>::quiet_NaN());
      } else if (is_likelihood()) {
        std::ranges::copy(path.likelihoods(alpha_at(k)), scores[k]);
      } else {
        DenseMatrix errors =
            is_held_out ? path.predictions(turned, alpha_at(k)) : path.left_out_errors(alpha_at(k));
        for (Index t = 0; t < errors.rows(); ++t) {
          double* own = errors[t];
          if (is_held_out) add_scaled(own, -1, truths[t], errors.columns());
          std::transform(own, own + errors.columns(), own,
                         [&](double e) { return is_squared ? e * e : std::abs(e); });
          scores[k][t] = -dot(own, weights.data(), errors.columns()) / total;
        }
      }
    }
    return scores;
  }

  void add_trials(std::optional<double> gamma, Index rows, const std::vector<DenseMatrix>& scores,
                  PathFindings& found) const {
    const Index targets = set_.outputs();
    // `chosen` has the place of each target's alpha.
    const auto add = [&](std::optional<double> c, const std::vector<Index>& chosen, bool competes) {
      Trial& trial = found.trials.emplace_back(Trial{.gamma = gamma, .c = c, .rows = rows});
      for (const DenseMatrix& fold : scores) {
        double& mean = trial.scores.emplace_back();
        for (Index t = 0; t < targets; ++t) mean += fold[chosen[t]][t] / to_double(targets);
      }
      trial.status = std::isnan(trial.score()) ? Trial::Status::failed : Trial::Status::complete;
      if (!competes ||
          !(trial.score() > (found.best ? found.trials[*found.best].score() : -infinity)))
        return;
      found.best = std::ssize(found.trials) - 1;
      found.alphas.resize(targets);
      std::ranges::transform(chosen, found.alphas.begin(), [&](Index k) { return alpha_at(k); });
    };
    std::vector<Index> chosen(targets);
    std::vector<double> best(targets, -infinity);
    for (Index k = 0; k < grid_.costs().size(); ++k) {
      add(grid_.costs().values[k], std::vector(targets, k), !search_.alpha_per_target);
      for (Index t = 0; t < targets; ++t) {
        double sum = 0;
        for (const DenseMatrix& fold : scores) sum += fold[k][t];
        if (sum > best[t]) std::tie(best[t], chosen[t]) = std::pair(sum, k);
      }
    }
    if (search_.alpha_per_target) add(std::nullopt, chosen, true);
  }

  const TrainingSet& set_;
  const Search& search_;
  const SearchGrid& grid_;
  const Options& options_;
  Index memory_;
  Meter& meter_;
  Loss loss_;
};

void check_paths(const TrainingSet& set, const Search& search) {
  if (!set.is_ridge() || set.classifies() || set.problem().radius || search.scorer) {
    throw std::invalid_argument(
        "an alpha for each target and the marginal likelihood are for regression with the squared "
        "loss, and take no radius or scorer");
  }
  if (search.scoring == Scoring::marginal_likelihood &&
      (!search.folds.empty() || search.fold_count || search.leave_one_out))
    throw std::invalid_argument("the marginal likelihood holds no row out, so it takes no folds");
}

}  // namespace

PathFindings search_paths(const TrainingSet& set, const Search& search, const SearchGrid& grid,
                          const Limits& limits, const Options& options, Meter& meter) {
  check_paths(set, search);
  const Index memory = limits.memory_bytes.value_or(usable_memory() / 2);
  Ceiling most{set.total_weighted()};
  most.cap(most_path_rows, StopReason::converged);
  while (most.size > 2 && RidgePath::bytes(most.size, set.outputs()) > memory / 2)
    most.cap(most.size * 15 / 16, StopReason::memory_limit);
  while (most.size > 2 && meter.evaluations_left() &&
         Gram::triangle_cost(most.size) * grid.gammas().size() > *meter.evaluations_left())
    most.cap(most.size * 15 / 16, StopReason::budget);
  meter.set_stage("searching");
  PathSearch paths(set, search, grid, options, memory / 4, meter);
  Sampler sampler(set, options.seed);
  // Under a deadline the sample doubles, and the last that was searched to the end decides.
  constexpr Index quick_rows = 250;
  PathFindings found;
  for (Index rows = limits.seconds ? std::min(quick_rows, most.size) : most.size;;
       rows = std::min(2 * rows, most.size)) {
    PathFindings next = paths.on(sampler.take_weighted(rows));
    const StopReason stop = next.stop;
    if (stop == StopReason::converged || !found.best) found = std::move(next);
    found.stop = stop == StopReason::converged ? most.limit : stop;
    if (stop != StopReason::converged || rows == most.size) return found;
  }
}

}  // namespace mercer::tuning
