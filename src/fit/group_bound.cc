#include "fit/group_bound.h"

#include <algorithm>
#include <cmath>

#include "compute/random.h"
#include "evaluate/claims.h"
#include "methods/outputs.h"
#include "solvers/box_qp.h"
#include "solvers/dual.h"
#include "solvers/ridge.h"

namespace mercer {
namespace {

using ExampleGroups = std::vector<std::vector<Index>>;

class GroupSolver {
 public:
  GroupSolver(const FitContext& context, const Examples& examples, const GroupTerms& terms)
      : context_(context), examples_(examples), terms_(terms), is_known_(examples.size()) {
    for (const Index e :
         terms.knows_support ? examples.find(terms.model.support) : std::vector<Index>()) {
      if (e >= 0) is_known_[e] = true;
    }
    Random(context.options.seed).shuffle(order_);
    if (drops_rows_)
      std::ranges::stable_sort(order_, {}, [&](Index e) { return terms.clearances[e]; });
  }

  GroupBound solve() {
    GroupBound bound{floors()};
    const ExampleGroups groups = choose_groups();
    Index rows = 0;
    for (const std::vector<Index>& group : groups) rows += std::ssize(group);
    std::vector<double> sums(set_.outputs());
    std::size_t finished = 0;
    try {
      for (; finished < groups.size(); ++finished) {
        const double share = to_double(std::ssize(groups[finished])) / to_double(rows);
        add_group(groups[finished], share, sums, groups.size() == 1 ? &bound.model : nullptr);
      }
    } catch (const Interrupted&) {  // The groups so far may be a bound too.
    }
    bound.has_solved = finished > 0 && (drops_rows_ || finished == groups.size());
    for (Index index = 0; bound.has_solved && index < set_.outputs(); ++index) {
      bound.lowers[index] = std::max(bound.lowers[index], sums[index]);
    }
    bound.lacks_memory = !context_.footprint.can_retain(examples_.size());
    return bound;
  }

 private:
  /// With a fixed mass M, no feasible point has a norm above M times the longest row's.
  [[nodiscard]] std::vector<double> floors() const {
    std::vector<double> result(set_.outputs(), drops_rows_ ? 0 : -infinity);
    if (!blank_subproblem(set_.problem()).has_fixed_mass()) return result;
    Gram gram = context_.oracle.gram(examples_.rows(), context_.meter, 0);
    if (!gram.traits().has_free_diagonal) return result;
    const double longest = (1 + 1e-9) * std::ranges::max(gram.diagonal());
    for (Index index = 0; index < set_.outputs(); ++index) {
      result[index] = -longest * std::pow(examples_.output(index).problem.mass(), 2) / 2;
    }
    return result;
  }

  [[nodiscard]] static Index step_for(Index rows) {
    return std::clamp<Index>(rows / 16, 1, Gram::triangle_step);
  }

  [[nodiscard]] bool is_affordable(const ExampleGroups& groups) const {
    double cost = 0;
    for (const std::vector<Index>& group : groups) {
      if (std::ssize(group) > most_rows_ || !context_.footprint.can_retain(std::ssize(group)))
        return false;
      const Index unknown = std::ranges::count_if(group, [&](Index e) { return !is_known_[e]; });
      cost += to_double(unknown * (unknown + std::min(unknown, step_for(std::ssize(group))))) / 2;
    }
    return cost <= to_double(context_.meter.evaluations_left().value_or(0));
  }

  [[nodiscard]] ExampleGroups choose_groups() const {
    const Index all = examples_.size();
    const auto with_loss =
        std::ranges::count_if(terms_.clearances, [](double c) { return c < 1e-2; });
    const Index likely = drops_rows_ ? std::min(all, with_loss + with_loss / 8 + 16) : all;
    const auto first = [&](Index count) {
      return ExampleGroups{{order_.begin(), order_.begin() + count}};
    };
    if (is_affordable(first(likely))) {
      const Index wanted = terms_.is_thorough ? all : std::min(all, likely + likely / 2);
      return first(likely + largest(wanted - likely, [&](Index more) {
                     return is_affordable(first(likely + more));
                   }));
    }

    // Dealing each class round the groups in turn gives them all its share.
    std::vector<Index> deck = first(likely).front();
    Random(context_.options.seed).shuffle(deck);
    std::ranges::stable_sort(deck, {}, [&](Index e) { return set_.class_of(examples_.rows()[e]); });
    const auto dealt = [&](Index hands, Index merged) {
      ExampleGroups groups(hands - merged);
      for (Index k = 0; k < likely; ++k) {
        const Index hand = k % hands;
        groups[hand < hands - merged ? hand : hand - hands / 2].push_back(deck[k]);
      }
      return groups;
    };
    for (Index hands = 2; hands * context_.least_rows() <= likely; hands *= 2) {
      if (!is_affordable(dealt(hands, 0))) continue;
      return dealt(hands, largest(hands / 2 - 1, [&](Index merged) {
                     return is_affordable(dealt(hands, merged));
                   }));
    }
    return {};
  }

  /// The group has that share of the penalty. Throws Interrupted, and then adds nothing.
  void add_group(Indices group, double share, std::vector<double>& sums,
                 std::optional<Fitted>* solution) const {
    Sample sample{gather(examples_.rows(), group), {}, false};
    for (const Index e : group) sample.weights.push_back(examples_.weight(e) / share);
    const Examples own(set_, sample);
    Gram gram = context_.oracle.gram(own.rows(), context_.meter, 0);
    const bool is_wide = terms_.is_thorough || context_.options.float64 || set_.is_ridge();
    gram.retain(step_for(own.size()), is_wide ? Precision::float64 : gram.traits().fastest);
    context_.oracle.examine(gram);
    SolverSettings settings = settings_to_tighten(context_, own.size(), true);
    settings.float64 = is_wide;
    settings.allows_for_rounding = false;  // The bound allows for it.
    if (!terms_.is_thorough) settings.tolerance.reset();

    std::vector<double> lowers(set_.outputs(), drops_rows_ ? 0 : -infinity);
    std::vector<double> table = own.table_of(solution != nullptr ? terms_.model : Expansion{});
    std::vector<double> intercepts(set_.outputs());
    const auto start = [&](const Output& output, Index /*index*/, Gram& part) {
      return start_from(part, output.problem, output.read(table, own.size()));
    };
    const auto finish = [&](const Output& output, Index index, const Iterate& point) {
      const Subproblem& problem = output.problem;
      if (std::ssize(point.coefficients) < problem.size() || !point.has_values) return;
      if (is_clearly_negative(point)) context_.oracle.report_indefinite();
      for (Index k = 0; k < problem.size(); ++k)
        table[output.place(k, own.size())] = point.coefficients[k];
      intercepts[index] = point.intercept;
      // A group that cannot hold its share of the mass has solved another problem.
      const bool is_short =
          problem.has_fixed_mass() &&
          problem.mass() < (1 - 1e-13) * problem.c * problem.nu * problem.total_weight();
      if (!is_short) lowers[index] = bounds_of(problem, point, error_deviations).lower;
    };
    solve_outputs(own, gram, settings, {start, finish});
    context_.meter.check();
    for (Index index = 0; index < set_.outputs(); ++index) {
      sums[index] += share * (lowers[index] - 1e-11 * std::abs(lowers[index]));
      intercepts[index] = own.lone_target(index).value_or(intercepts[index]);
    }
    if (solution == nullptr) return;
    *solution = Fitted{own.model(table, std::move(intercepts))};
    (*solution)->report.rows_used = own.size();
  }

  const FitContext& context_;
  const TrainingSet& set_ = context_.set;
  const Examples& examples_;
  const GroupTerms& terms_;
  bool drops_rows_ = has_floor(set_.problem()) && !set_.problem().nu;
  std::vector<Index> order_ =
      all_indices(examples_.size());  ///< Those that matter most come first.
  std::vector<bool> is_known_;
  /// A larger group adds little to a bound, and much to the time where entries are cheap.
  Index most_rows_ =
      terms_.is_thorough || context_.footprint.facts().keeps_entries() ? examples_.size() : 8192;
};

}  // namespace

GroupBound bound_by_groups(const FitContext& context, const Examples& examples,
                           const GroupTerms& terms) {
  context.meter.set_stage("bounding");
  return GroupSolver(context, examples, terms).solve();
}

SolverSettings settings_to_tighten(const FitContext& context, Index rows, bool is_retained) {
  const TrainingSet& set = context.set;
  return {.tolerance = (set.is_ridge() ? default_ridge_tolerance : default_box_tolerance) / 100,
          // Steps on entries that are at hand cost no budget, so something else must bound them.
          .max_iterations = 200 * rows / (set.classifies() ? set.class_count() : 2) + 1000,
          .float64 = true,
          .memory_bytes = context.footprint.for_solvers(rows, is_retained),
          .for_lower_bound = true};
}

}  // namespace mercer
