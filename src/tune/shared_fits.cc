#include <algorithm>
#include <atomic>
#include <cmath>

#include "compute/parallel.h"
#include "methods/context.h"
#include "methods/outputs.h"
#include "solvers/bounds.h"
#include "solvers/box_qp.h"
#include "solvers/dual.h"
#include "solvers/ridge.h"
#include "tune/shared_kernel.h"

namespace mercer::tuning {
namespace {

/// The solution at an earlier C is a dual point at any larger one, and so is its multiple that
/// keeps each variable's place in its range. This takes the better of the two.
Iterate carried_over(Iterate iterate, const Subproblem& problem, double earlier_c) {
  iterate.iterations = 0;
  if (!std::isfinite(problem.c)) return iterate;
  Iterate scaled = iterate;
  scaled.scale(problem.c / earlier_c);
  for (Index i = 0; i < problem.size(); ++i) {
    const DualTerm term = problem.term(i);
    const double lower = term.lower * problem.c * problem.weights[i];
    const double upper = term.upper * problem.c * problem.weights[i];
    // Rounding must not take a variable off its bound, or past it.
    double& a = scaled.coefficients[i];
    if (a > upper * (1 - 1e-14)) a = upper;
    if (a < lower * (1 - 1e-14)) a = lower;
  }
  return dual_objective(problem, scaled) > dual_objective(problem, iterate) ? scaled : iterate;
}

/// Whether the solution is also that of every larger C, which then enters only by bounds that do
/// not bind.
bool is_settled(const Iterate& iterate, const Subproblem& problem) {
  for (Index i = 0; i < problem.size(); ++i) {
    const DualTerm term = problem.term(i);
    const double a = iterate.coefficients[i], extent = problem.c * problem.weights[i];
    const bool binds =
        a != 0 && std::abs(a) >= (1 - 1e-9) * extent * (a > 0 ? term.upper : -term.lower);
    if (binds || !term.is_piecewise_linear()) return false;
  }
  return true;
}

class SharedFits final : public Trainer {
 public:
  SharedFits(const Bench& bench, std::vector<Part> parts, Kept kept, Index at_once)
      : bench_(bench),
        kept_(kept),
        at_once_(at_once),
        quiet_(bench.meter, Meter::Allowance{bench.meter.evaluations_left().value_or(0)}) {
    for (Part& part : parts) {
      Examples examples(bench.set, part.training);
      std::vector<Index> places = places_in(bench.sample, examples.rows());
      folds_.push_back({std::move(examples), std::move(places), std::move(part.held_out)});
    }
  }

  [[nodiscard]] Index folds() const override { return std::ssize(folds_); }
  [[nodiscard]] const Sample& held_out(Index fold) const override { return folds_[fold].held_out; }

  void set_gamma(std::optional<double> gamma) override {
    for (FoldState& fold : folds_) {
      fold.iterates.clear();
      fold.gram.reset();
    }
    kernel_.reset();
    apply({gamma, {}}, bench_.problem);
    kernel_ = std::make_unique<SharedKernel>(bench_, kept_ == Kept::matrix);
  }

  std::vector<FoldResult> run(std::optional<double> c, Index first, Index last) override {
    apply({{}, c}, bench_.problem);
    std::vector<FoldResult> results(last - first);
    std::atomic<Index> next = first;
    parallel_for(std::min(at_once_, last - first), 1, [&](Index /*begin*/, Index /*end*/) {
      for (Index k = next++; k < last; k = next++) results[k - first] = solve(folds_[k]);
    });
    return results;
  }

 private:
  struct FoldState {
    Examples examples;
    std::vector<Index> places;
    Sample held_out;
    std::vector<Iterate> iterates{};  ///< For each output, at `c`; or none.
    double c = 0;
    bool is_settled = false;
    std::optional<Gram> gram{};  ///< If it keeps its columns.
  };

  /// Ten times the usual tolerance moves a value far less than the folds' own randomness does.
  /// Of many rows' labels, so does a hundred times.
  [[nodiscard]] SolverSettings settings(Index rows) const {
    const Options& options = bench_.options;
    const double usual = bench_.set.is_ridge() ? default_ridge_tolerance : default_box_tolerance;
    const double looseness =
        bench_.set.classifies() && !bench_.set.is_ridge() && rows > 4000 ? 100 : 10;
    const Index caches = kept_ == Kept::columns ? folds() : at_once_;
    return {.tolerance = options.tolerance.value_or(looseness * usual),
            .max_iterations = options.max_iterations,
            .shrinking = options.shrinking,
            .float64 = options.float64,
            .seed = options.seed,
            .memory_bytes = bench_.footprint.for_solvers(rows, false) / caches * at_once_,
            .cache_bytes = kept_ == Kept::columns
                               ? std::min(options.cache_bytes, most_kept_bytes / caches)
                               : options.cache_bytes / caches,
            .reserve_for_values = false,
            .keeps_cache = kept_ == Kept::columns,
            .is_semidefinite = kernel_->is_semidefinite()};
  }

  /// As `solve_outputs`, but one operator may serve the fold's whole path.
  void run_solvers(FoldState& fold, const SolverSettings& settings, const OutputHooks& hooks) {
    const Gram whole = kernel_->view(fold.places, quiet_);
    if (kept_ != Kept::columns) return solve_outputs(fold.examples, whole, settings, hooks);
    Output output = fold.examples.output(0);
    output.sort_by([&](Index example) { return whole.order_key(example); });
    Gram& gram = fold.gram ? *fold.gram : fold.gram.emplace(whole.view(output.examples, quiet_));
    Iterate iterate = hooks.start(output, 0, gram);
    solve_dual(gram, output.problem, settings, iterate);
    hooks.finish(output, 0, iterate);
  }

  FoldResult solve(FoldState& fold) {
    const Index outputs = bench_.set.outputs();
    const bool is_warm = !fold.iterates.empty();
    if (is_warm && fold.is_settled) return {.is_unchanged = true};
    std::atomic<bool> are_settled = true;
    std::vector<Iterate> iterates = std::exchange(fold.iterates, {});
    iterates.resize(outputs);
    std::vector<std::vector<Term>> terms(outputs);
    const SolverSettings own = settings(fold.examples.size());
    double tolerance = 0;  // In the units of the only output, if there is just one.
    OutputHooks hooks;
    hooks.start = [&](const Output& output, Index index, Gram& /*gram*/) {
      return is_warm ? carried_over(std::move(iterates[index]), output.problem, fold.c)
                     : Iterate(output.problem.size());
    };
    hooks.finish = [&](const Output& output, Index index, const Iterate& iterate) {
      iterates[index] = iterate;
      if (outputs == 1 && !own.float64) tolerance = box_tolerance(output.problem, own);
      if (iterate.coefficients.empty() || !is_settled(iterate, output.problem)) are_settled = false;
      for (Index k = 0; k < std::ssize(iterate.coefficients); ++k) {
        if (iterate.coefficients[k] == 0) continue;
        terms[index].push_back({fold.places[output.examples[k]], index, iterate.coefficients[k]});
      }
    };
    run_solvers(fold, own, hooks);
    quiet_.check();

    FoldResult result;
    std::vector<Term> all;
    std::vector<double> intercepts;
    Index steps = 0, rows = 0;
    for (Index index = 0; index < outputs; ++index) {
      const Iterate& iterate = iterates[index];
      if (is_interruption(iterate.stop)) throw Interrupted(iterate.stop);
      result.converged = result.converged && iterate.stop == StopReason::converged;
      all.insert(all.end(), terms[index].begin(), terms[index].end());
      intercepts.push_back(iterate.intercept);
      steps += iterate.iterations;
      rows += std::ssize(iterate.coefficients);
    }
    result.steps_per_row = static_cast<double>(steps) / static_cast<double>(rows);
    result.outputs = kernel_->outputs(places_in(bench_.sample, fold.held_out.rows), std::move(all),
                                      intercepts, quiet_, tolerance);
    if (result.converged) fold.iterates = std::move(iterates);
    fold.is_settled = are_settled;
    fold.c = bench_.problem.c.value_or(0);
    return result;
  }

  Bench bench_;
  Kept kept_;
  Index at_once_;
  Meter quiet_;  ///< It keeps the solvers' progress to itself.
  std::unique_ptr<SharedKernel> kernel_;
  std::vector<FoldState> folds_;
};

}  // namespace

std::unique_ptr<Trainer> shared_fits(const Bench& bench, std::vector<Part> parts, Kept kept,
                                     Index at_once) {
  return std::make_unique<SharedFits>(bench, std::move(parts), kept, at_once);
}

}  // namespace mercer::tuning
