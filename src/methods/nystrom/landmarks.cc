#include "methods/nystrom/landmarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "kernels/kernels.h"
#include "methods/linear_fit.h"
#include "model/model_checks.h"

namespace mercer {
namespace {

/// Alternates between fitting the model and adding half as many landmarks again. A row is ranked by
/// v²·remainder, with v its dual variable: its own part of what the model cannot yet follow.
bool add_by_labels(const FitContext& context, const Examples& examples,
                   PartialCholesky<double>& factor) {
  Options rough = context.options;
  rough.tolerance = 0.03;
  const FitContext within{context.set,       context.limits, rough,
                          context.footprint, context.oracle, context.meter};
  while (factor.room() > 0) {
    const Design design(factor.row(0), factor.stride(), factor.rank());
    std::vector<double> duals(context.set.outputs_per_row() * examples.size());
    (void)fit_linear(within, SolverRows(examples), design,
                     [&](const Output& output, const auto& at) {
                       for (Index k = 0; k < output.problem.size(); ++k) {
                         duals[output.place(k, examples.size())] = at.duals[k];
                       }
                       return infinity;
                     });
    std::vector<double> importance(examples.size());
    for (Index k = 0; k < std::ssize(duals); ++k) {
      importance[k % examples.size()] += duals[k] * duals[k];
    }
    const double least = 1e-6 * std::ranges::max(importance) + std::numeric_limits<double>::min();
    const auto score = [&](Index i, double remainder) {
      return (importance[i] + least) * remainder;
    };
    for (const Index goal = factor.rank() * 3 / 2 + 4; factor.rank() < goal && factor.room() > 0;) {
      if (factor.add_best(score, goal - factor.rank()) == 0) return factor.room() > 0;
    }
  }
  return false;
}

}  // namespace

bool has_landmarks(const Landmarks& landmarks) {
  return !landmarks.rows.empty() || landmarks.points.rows() > 0;
}

void check_landmarks(const Landmarks& landmarks, const Rows& set) {
  const auto& [rule, rows, points] = landmarks;
  const Kernel& kernel = set.problem().kernel;
  if ((rule != LandmarkRule::automatic ? 1 : 0) + (rows.empty() ? 0 : 1) +
          (points.rows() > 0 ? 1 : 0) >
      1) {
    throw std::invalid_argument("give the landmarks in only one way: a rule, rows or points");
  }
  for (const Index row : rows) {
    if (row >= 0 && row < set.total_rows()) continue;
    throw std::invalid_argument(
        fmt::format("the landmark {} is not a row of X, which has {}", row, set.total_rows()));
  }
  if ((rule == LandmarkRule::kmeans && !has_formula(kernel)) ||
      (points.rows() > 0 && set.is_precomputed())) {
    throw std::invalid_argument(fmt::format(
        "landmarks that are not training rows need coordinates, which a {} kernel lacks; uniform, "
        "rpcholesky, greedy, labels and row numbers can serve it",
        name(kernel)));
  }
  if (points.rows() == 0) return;
  if (points.columns() != set.x().columns()) {
    throw std::invalid_argument(fmt::format("the landmarks have {} features, but X has {}",
                                            points.columns(), set.x().columns()));
  }
  try {
    check_rows(kernel, points);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("among the landmarks, {}", error.what()));
  }
}

LandmarkRule landmark_rule(const FitContext& context) {
  const LandmarkRule rule = context.options.landmarks.rule;
  if (rule != LandmarkRule::automatic) return rule;
  return context.oracle.has_diagonal() ? LandmarkRule::rpcholesky : LandmarkRule::uniform;
}

std::vector<Index> distinct_examples(const Examples& examples, Indices rows) {
  std::vector<bool> is_seen(examples.size());
  std::vector<Index> found = examples.find(rows);
  std::erase_if(found, [&](Index example) {
    const bool is_new = example >= 0 && !is_seen[example];
    if (is_new) is_seen[example] = true;
    return !is_new;
  });
  return found;
}

bool add_in_order(PartialCholesky<double>& factor, Indices candidates) {
  while (!candidates.empty()) {
    // Those that add little wait for the others, or they would make those look negligible.
    const Index count = std::min(std::max<Index>(factor.affordable(), 1), std::ssize(candidates));
    std::vector<Index> waiting(candidates.begin(), candidates.begin() + count);
    for (const double least_share : {1e-3, 1e-6, 0.0}) {
      std::erase_if(waiting, [&](Index i) { return factor.is_spent(i); });
      for (Indices left = waiting; !left.empty();) {
        const Index some = std::min(factor.room(), std::ssize(left));
        if (some == 0) return false;
        factor.add(left.first(some), least_share);
        left = left.subspan(some);
      }
    }
    candidates = candidates.subspan(count);
  }
  return true;
}

bool choose_landmarks(const FitContext& context, const Examples& examples,
                      PartialCholesky<double>& factor) {
  if (context.start != nullptr) {
    add_in_order(factor, distinct_examples(examples, context.start->support));
  }
  Random random(context.options.seed);
  switch (landmark_rule(context)) {
    case LandmarkRule::rpcholesky:
      while (factor.add_random(random) > 0) {
      }
      return factor.room() > 0;
    case LandmarkRule::greedy:
      while (factor.add_best([](Index, double remainder) { return remainder; }) > 0) {
      }
      return factor.room() > 0;
    case LandmarkRule::labels:
      return add_by_labels(context, examples, factor);
    default:
      std::vector<Index> order = all_indices(examples.size());
      random.shuffle(order);
      return add_in_order(factor, order);
  }
}

}  // namespace mercer
