#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/tune.h>

#include <mercer/parameters.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <stdexcept>

#include "compute/parallel.h"
#include "data/moments.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "methods/growth.h"
#include "training/sampler.h"
#include "tune/duel.h"
#include "tune/path_search.h"
#include "tune/plan.h"
#include "tune/race.h"
#include "tune/search_rows.h"

namespace mercer {
namespace tuning {
namespace {

struct Findings {
  std::vector<Trial> trials{};
  std::optional<Index> best{};
  Index folds = 0;
  bool leaves_one_out = false;
  Review review{};
  StopReason stop = StopReason::converged;

  [[nodiscard]] std::optional<Setting> setting() const {
    return best ? std::optional(Setting{trials[*best].gamma, trials[*best].c}) : std::nullopt;
  }
};

/// Races on nested samples. The first meets the whole grid, and each larger one starts from the
/// choice of the last.
class Ladder {
 public:
  Ladder(Problem& problem, const TrainingSet& set, const Search& search, const SearchGrid& grid,
         const Limits& limits, const Options& options, Meter& meter)
      : problem_(problem),
        set_(set),
        search_(search),
        grid_(grid),
        limits_(limits),
        options_(options),
        meter_(meter),
        planner_(set, search, grid, limits, options),
        sampler_(set, options.seed) {}

  Findings climb() && {
    const Index least = std::min(all_, std::max<Index>(20, 4 * set_.class_count()));
    // Time grows somewhat faster than the square of the rows.
    Growth growth({.first = std::max<Index>(20 * set_.class_count(), 200),
                   .power = 2.2,
                   .least_gain = 4.0 / 3});
    const auto ceiling = [&] {
      const Ceiling rows = growth.size() == 0 ? first_rows() : next_rows(growth.size());
      return rows.size < least ? Ceiling{0, rows.limit} : rows;
    };
    growth.run(meter_, ceiling, [&](Index rows) {
      race_on(rows);
      return rows < all_;
    });
    found_.stop = growth.limit();
    return std::move(found_);
  }

 private:
  /// The least of all/4^k that is at least `rows`.
  [[nodiscard]] Index rung(Index rows) const {
    Index size = all_;
    while (size / 4 >= rows) size /= 4;
    return size;
  }

  [[nodiscard]] Ceiling first_rows() const {
    const Index least = 20 * set_.class_count();
    const Ceiling most = planner_.most_rows(all_, grid_.most_kernels(), meter_);
    // A budget that binds is spent on one sample, as large as it can be.
    if (!search_.prune || most.limit == StopReason::budget || meter_.seconds_left()) return most;
    return {std::min(most.size, rung(std::max<Index>(least, set_.is_ridge() ? 500 : 2000))),
            most.limit};
  }

  [[nodiscard]] Ceiling next_rows(Index rows) const {
    constexpr Index usual_kernels = 6;
    const Index kernels =
        search_.prune ? std::min(usual_kernels, grid_.most_kernels()) : grid_.most_kernels();
    return planner_.most_rows(rows > all_ / 5 ? all_ : 4 * rows, kernels, meter_);
  }

  void race_on(Index rows) {
    const Sample sample = sampler_.take_weighted(rows);
    const Footprint footprint = planner_.footprint(rows);
    const Bench bench{problem_, set_, sample, limits_, options_, footprint, meter_};
    const std::unique_ptr<Trainer> trainer = planner_.trainer(bench);
    if (!trainer) return;
    Race race(*trainer, bench, search_, found_.trials);
    const auto keep = [&] {
      if (!race.best()) return;
      found_.best = race.best();
      found_.folds = trainer->folds();
      found_.leaves_one_out = planner_.leaves_one_out(rows);
      found_.review = race.review();
      // A row that is left out pulls the intercept away from its own class, so ranking the rows
      // across their models would understate the AUC.
      if (found_.leaves_one_out) found_.review.class_scores.auc.reset();
    };
    try {
      race.run(grid_, search_.prune ? found_.setting() : std::nullopt);
    } catch (const Interrupted&) {
      keep();
      throw;
    }
    keep();
  }

  Problem& problem_;
  const TrainingSet& set_;
  const Search& search_;
  const SearchGrid& grid_;
  const Limits& limits_;
  const Options& options_;
  Meter& meter_;
  Planner planner_;
  Sampler sampler_;
  Index all_ = std::ssize(set_.weighted_rows());
  Findings found_;
};

void remark_on_edge(const Axis& axis, std::optional<double> value, const char* name,
                    std::vector<std::string>& notes) {
  if (axis.size() < 2 || (value > axis.values.front() && value < axis.values.back())) return;
  notes.push_back(fmt::format("The best {} is at the {} end of its range; try a wider range.", name,
                              value <= axis.values.front() ? "lower" : "upper"));
}

/// The notes and warnings on a search.
Report account_of(const Findings& found, const SearchGrid& grid, Index all_rows) {
  Report account;
  std::string limit(name(found.stop));
  std::ranges::replace(limit, '_', ' ');
  if (found.stop == StopReason::cancelled) throw Cancelled();
  if (!found.best) {
    if (found.stop == StopReason::converged) {
      throw std::invalid_argument(
          found.trials.empty()
              ? "no fold has both training and validation rows of positive weight"
              : "no setting could be solved and given a finite score on every fold");
    }
    account.warnings.push_back(
        fmt::format("The {} is too small to cross-validate, so gamma and C have their default "
                    "values. Raise it to tune them.",
                    limit));
    return account;
  }
  const Trial& best = found.trials[*found.best];
  if (best.rows < all_rows) {
    account.notes.push_back(
        fmt::format("The {} kept the search to {} of the {} rows. More rows often favour "
                    "a larger gamma.",
                    found.stop == StopReason::converged ? "cost of an eigendecomposition" : limit,
                    io::with_commas(best.rows), io::with_commas(all_rows)));
  } else if (found.stop != StopReason::converged) {
    account.notes.push_back(fmt::format("The {} ended the search early.", limit));
  }
  remark_on_edge(grid.gammas(), best.gamma, "gamma", account.notes);
  remark_on_edge(grid.costs(), best.c, "C", account.notes);
  return account;
}

/// A fit that may spend nothing refuses at once whatever the last one would. It ties a checkpoint
/// to its own setting, so it leaves alone one that exists, and removes one that it made.
void check_last_fit(const Rows& rows, const Problem& problem, const Limits& limits,
                    Options options) {
  std::error_code harmless;
  const std::string own = checkpoint_path(options.checkpoint, rows.comm().rank());
  if (rows.comm().any(std::filesystem::exists(std::filesystem::symlink_status(own, harmless)))) {
    options.checkpoint = {};
  }
  options.progress = {};
  std::ignore = fit(rows.x(), rows.given_targets(), problem,
                    {0, limits.rank, {}, limits.memory_bytes}, options);
  if (!options.checkpoint.path.empty()) std::filesystem::remove(own, harmless);
}

/// The search's fits are of parts of the rows, for their predictions alone.
Options for_search(Options options, const Kernel& kernel) {
  options.certified = options.probabilities = false;
  options.start = nullptr;
  options.checkpoint = {};
  options.communicator = nullptr;
  if (!is_expensive(kernel)) options.memo = nullptr;
  return options;
}

/// The leader's.
Fitted shared(const Rows& rows, Problem problem, Report report = {}, Calibration calibration = {}) {
  Fitted carrier{rows.blank_model()};
  carrier.problem = std::move(problem);
  carrier.report = std::move(report);
  carrier.calibration = std::move(calibration);
  return broadcast(rows.comm(), std::move(carrier));
}

/// Searches on the job's rows, or on the leader's piece of them. The model has no support: it
/// carries the chosen problem, the account of the search, and the folds' calibration.
Fitted choose_setting(const Job& job, const Search& search, const Options& last, Findings& found,
                      Problem& usual) {
  const Rows& rows = job.rows;
  const std::optional<Ceiling> size = piece_for_search(job, search);
  const Piece piece =
      size ? copy_piece(job, thinned(rows, size->size, last.seed, true), false) : Piece{};
  Limits limits = job.limits;
  if (size) limits.memory_bytes = job.footprint().limit_for_piece(piece.size());

  Problem moving = rows.problem();
  std::optional<TrainingSet> set;
  std::optional<SearchGrid> grid;
  if (job.comm().leads()) {
    set.emplace(size ? piece.x : rows.x(),
                size ? Targets(piece.y, piece.weights, job.facts.targets) : rows.given_targets(),
                moving, rows.classes());
    check_folds(*set, search);
    check_score(*set, search);
    grid.emplace(*set, rows.total_rows(), search, last.method, job.meter);
  }
  usual = shared(rows, grid ? grid->pose(grid->usual()) : moving).problem;
  check_last_fit(rows, usual, job.limits, last);
  if (!set || !grid) return shared(rows, moving);

  std::vector<double> alphas;
  if (follows_paths(search)) {
    PathFindings paths = search_paths(*set, search, *grid, limits, job.options, job.meter);
    found = {std::move(paths.trials), paths.best, paths.folds,
             paths.leaves_one_out,    {},         paths.stop};
    if (search.alpha_per_target) alphas = std::move(paths.alphas);
  } else {
    found = Ladder(moving, *set, search, *grid, limits, job.options, job.meter).climb();
  }
  if (size && found.stop == StopReason::converged) found.stop = size->limit;
  Report account = account_of(found, *grid, job.facts.rows);
  Setting setting = found.setting().value_or(grid->usual());
  if (!setting.c) setting.c = grid->usual().c;
  Problem chosen = grid->pose(setting);
  if (!alphas.empty()) {
    chosen.c = chosen.lambda = std::nullopt;
    chosen.alpha = std::move(alphas);
  }
  return shared(rows, std::move(chosen), std::move(account), found.review.calibration);
}

}  // namespace
}  // namespace tuning

Tuning tune(const MatrixView& x, const Targets& y, const Problem& problem, const Search& search,
            const Limits& limits, const Options& options) {
  using namespace tuning;
  if (problem.task == Task::one_class) {
    throw std::invalid_argument(
        "a one-class problem has no targets, so it cannot be cross-validated");
  }
  check_options(limits);
  Meter meter(limits, {options.threads, options.cancel, options.progress});
  KernelMemo memo;
  Options last = options;
  if (last.memo == nullptr && is_expensive(problem.kernel)) last.memo = &memo;
  // Under these limits the last model may be nothing like the folds', whose sigmoids then suit it
  // less well than its own. Those are worth their share of the limits if the log-loss is the aim.
  if (tuning::scoring_of(search) == Scoring::log_loss && (limits.evaluations || limits.seconds) &&
      !gives_probabilities(problem.loss)) {
    last.probabilities = true;
  }

  const Comm comm(options.communicator);
  Findings found;
  Fitted chosen;
  Problem usual;
  Duel met;
  std::string scored_by;
  Index spent = 0;
  Limits left;
  const auto work = [&] {
    const Rows rows(x, y, problem, {}, comm);
    const Options own = for_search(last, problem.kernel);
    Meter half(meter, 0.5);
    std::optional<Oracle> oracle;
    const Job job{rows, facts_of(rows, limits.memory_bytes), limits, own, half, oracle};
    chosen = choose_setting(job, search, last, found, usual);
    follow(comm, found.trials);
    comm.follow(found.best, found.folds, found.leaves_one_out, found.stop,
                found.review.constant_score, found.review.class_scores);
    scored_by = score_name(rows, search);
    // It judges by the default score, on random rows.
    if (found.stop != StopReason::converged && !search.scorer && !follows_paths(search) &&
        tuning::scoring_of(search) == Scoring::usual && search.folds.empty()) {
      Options together = own;
      together.communicator = options.communicator;
      met = duel(x, y, job.facts.rows, chosen.problem, usual, job.within(limits, meter).left(),
                 together);
    }
    spent = comm.sum(meter.spent()) + met.evaluations;
    left = job.within(limits, meter).left();
    if (left.evaluations) *left.evaluations -= met.evaluations;
  };
  comm.together([&] { with_threads(options.threads, work); });
  const double seconds = meter.seconds();

  if (met.usual_wins) {
    found.best.reset();
    found.review = {};
    chosen.problem = usual;
    chosen.calibration = {};
    chosen.report.notes = {
        "Using the default gamma and C: within these limits, they did better on all the rows than "
        "the search's choice."};
    last.probabilities = true;  // In the place of the folds'.
  }
  ModelParts parts = fit(x, y, chosen.problem, left, last).model.parts();
  if (parts.calibration == Calibration{}) parts.calibration = std::move(chosen.calibration);
  const Report& account = chosen.report;
  Report& report = parts.report;
  report.kernel_evaluations += spent;
  report.seconds = meter.seconds();
  report.notes.insert(report.notes.begin(), account.notes.begin(), account.notes.end());
  report.warnings.insert(report.warnings.begin(), account.warnings.begin(), account.warnings.end());
  return {.model = Model(std::move(parts)),
          .trials = std::move(found.trials),
          .best = found.best,
          .folds = found.folds,
          .leaves_one_out = found.leaves_one_out,
          .score_name = std::move(scored_by),
          .kernel_evaluations = spent,
          .seconds = seconds,
          .stop_reason = found.stop,
          .constant_score = found.review.constant_score,
          .class_scores = found.review.class_scores,
          .scoring = tuning::scoring_of(search)};
}

double Trial::score() const {
  return scores.empty() ? std::numeric_limits<double>::quiet_NaN() : io::moments(scores).mean;
}

double Trial::standard_error() const {
  if (scores.size() < 2) return std::numeric_limits<double>::quiet_NaN();
  return io::moments(scores).deviation / std::sqrt(static_cast<double>(scores.size() - 1));
}

std::string_view name(Trial::Status status) {
  constexpr auto names = std::to_array<std::string_view>({"complete", "dropped", "failed"});
  return names.at(static_cast<std::size_t>(status));
}

}  // namespace mercer
