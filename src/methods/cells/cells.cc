#include "methods/cells/cells.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "compute/random.h"
#include "methods/constant.h"
#include "methods/growth.h"
#include "methods/pool.h"

namespace mercer {
namespace {

constexpr Index smallest_cell = 12;

std::vector<Index> first_of(const std::vector<Index>& rows, Index count) {
  return {rows.begin(), rows.begin() + count};
}

/// A few cells are found by going down the tree, with half as many rows at each level.
constexpr double levels_to_find = 5;

/// Rather than make cells too small to learn anything, it leaves rows out.
Sizes cells_by_budget(const Facts& facts, const Limits& limits, const Options& options,
                      Ceiling rows) {
  if (!limits.evaluations) return {rows, {rows.size}};
  const double budget = to_double(*limits.evaluations);
  const auto fits = [&](Index count) {
    const double n = to_double(count);
    const double levels = std::max(0.0, std::log2(n / smallest_cell));
    // The pilot of `auto` may spend an eighth of the budget on finding its cells.
    const double piloted = options.method == Method::automatic ? 8 * levels_to_find : 0;
    return n * std::max(smallest_cell / 2.0 + split_cost(facts) * levels,
                        split_cost(facts) * piloted) <=
           budget;
  };
  rows.cap(largest(rows.size, fits), StopReason::budget);
  Ceiling width{rows.size};
  width.cap(2 * std::min(*limits.evaluations / std::max<Index>(rows.size, 1), rows.size),
            StopReason::budget);
  return {rows, width};
}

}  // namespace

CellFitter::CellFitter(const FitContext& context, const Sizes& sizes)
    : context_(context),
      sampler_(context.set, context.options.seed),
      rows_(sizes.rows),
      fitter_(context, rows_.size),
      split_cost_(split_cost(context.footprint.facts())),
      tree_(context, first_of(sampler_.order(), rows_.size)),
      most_(fitter_.most_rows()) {
  // Under a budget, the cells' sizes follow from what each region costs.
  if (!context.limits.evaluations) most_.cap(sizes.width.size, sizes.width.limit);
}

Index CellFitter::size_for_budget() const {
  const Index per_row = context_.limits.evaluations.value_or(0) / std::max<Index>(rows_.size, 1);
  return std::min(most_.size, 2 * std::min(per_row, most_.size));
}

double CellFitter::size_for(Index budget) const {
  const double levels =
      std::log2(to_double(rows_.size) / to_double(std::max<Index>(size_for_budget(), 1)));
  const double per_row = to_double(budget) / to_double(rows_.size) - split_cost_ * levels;
  return std::min(std::max<double>(2 * per_row, smallest_cell), to_double(most_.size));
}

double CellFitter::cost_of_finding() const {
  return levels_to_find * split_cost_ * to_double(rows_.size);
}

std::vector<HeldOut> CellFitter::try_out(Index size, Meter& meter) {
  const Index enough = context_.limits.seconds ? 1500 : 4000;
  std::vector<HeldOut> held_out;
  std::set<Index> tried;
  Random random(context_.options.seed);
  // Steps of the golden ratio spread the places evenly, however soon they stop.
  double place = random.uniform();
  const double started = meter.seconds();
  double solving = 0;
  double solved_rows = 1;
  try {
    for (int repeats = 0; repeats < 8 && std::ssize(held_out) < enough;) {
      place = std::fmod(place + std::numbers::phi, 1.0);
      const Index node = tree_.node_around(static_cast<Index>(place * to_double(rows_.size)),
                                           std::min(size, most_.size), meter);
      if (!tried.insert(node).second) {
        ++repeats;
        continue;
      }
      const Index count = std::min(size, tree_.size(node));
      if (meter.obstacle(fitter_.cost(count))) break;
      const double found = meter.seconds();
      Pool pool(fitter_.context(meter), first_of(tree_.shuffled_rows(node), count),
                [&](Index row, Index) { return sampler_.weight(row, rows_.size); });
      if (pool.add(count - count / 4, meter)) pool.judge_next(count / 4, meter);
      held_out.insert(held_out.end(), pool.held_out().begin(), pool.held_out().end());
      solving += meter.seconds() - found;
      solved_rows += to_double(count);
      meter.check();
    }
  } catch (const Interrupted&) {  // The rows so far are the estimate.
  }
  // The whole tree takes about twice as long as the few paths down it that have been made.
  seconds_to_fit_ =
      meter.seconds() - started - solving +
      solving / solved_rows * to_double(rows_.size) / to_double(context_.footprint.facts().threads);
  return held_out;
}

Fitted CellFitter::fit() {
  Meter& meter = context_.meter;
  if (std::min(rows_.size, most_.size) < context_.least_rows()) {
    return fit_constant(context_, Method::cells, graver(rows_.limit, most_.limit));
  }
  if (meter.evaluations_left() && !meter.seconds_left()) {
    fit_by_budget();
  } else {
    fit_by_levels();
  }
  if (const auto root = solved_.find(0);
      root != solved_.end() && root->second.model.report.method == Method::exact) {
    return std::move(root->second.model);
  }
  if (solved_.empty() && meter.interruption()) {
    return fit_constant(context_, Method::cells, meter.interruption().value_or(most_.limit));
  }
  return assemble();
}

Index CellFitter::cost(Indices nodes) const {
  Index total = 0;
  for (const Index node : nodes) total += fitter_.cost(tree_.size(node));
  return total;
}

std::vector<Index> CellFitter::cut_to_size(Index size) {
  return tree_.cut(
      0, [](Index) { return 0; }, [&](Index largest, Index) { return largest > size; },
      context_.meter);
}

void CellFitter::fit_by_budget() {
  Meter& meter = context_.meter;
  const auto left = [&] { return to_double(meter.evaluations_left().value_or(0)); };
  const double cells = to_double(rows_.size) * to_double(rows_.size) / (2 * left() + 1);
  const double wanted = Judge(context_.set).can_settle() ? std::clamp(cells / 4, 1.0, 16.0) : 1;
  std::vector<Index> regions =
      cut_to_size(static_cast<Index>(1.4 * to_double(rows_.size) / wanted));
  Random(context_.options.seed).shuffle(regions);

  double rows_left = to_double(rows_.size);
  double spent = 1;
  double planned = 1;
  for (const Index region : regions) {
    const double share = to_double(tree_.size(region)) / rows_left;
    const double thrift = std::max(spent / planned, 0.05);
    const double before = left();
    const auto fair = [&] { return share * before - (before - left()); };
    const auto wants = [&](Index largest, Index total) {
      // A split must save more than it costs.
      const bool pays = to_double(largest) > std::max<double>(smallest_cell, 4 * split_cost_);
      return largest > most_.size || (pays && thrift * to_double(total) > fair());
    };
    const std::vector<Index> nodes = tree_.cut(
        region, [&](Index rows) { return fitter_.cost(rows); }, wants, meter);
    // A hard region may take more than its share, but leaves the later ones half of theirs.
    const double most = std::min(3 * fair(), left() - (1 - share) * before / 2);
    const double unspent = left();
    solve(nodes, std::clamp(most / to_double(cost(nodes)), 0.0, 1.0));
    spent += unspent - left();
    planned += to_double(cost(nodes));
    rows_left -= to_double(tree_.size(region));
  }
  if (most_.limit == StopReason::converged || size_for_budget() < most_.size) {
    most_.limit = StopReason::budget;
  }
}

void CellFitter::fit_by_levels() {
  Meter& meter = context_.meter;
  const auto ceiling = [&] {
    Ceiling size = most_;
    if (const auto left = meter.evaluations_left()) {
      size.cap(std::max(smallest_cell, 2 * std::min(*left / rows_.size, rows_.size)),
               StopReason::budget);
    }
    return size;
  };
  const auto fit_level = [&](Index size) {
    std::vector<Index> nodes = cut_to_size(size);
    std::erase_if(nodes, [&](Index node) { return solved_.contains(node); });
    const double left = to_double(meter.evaluations_left().value_or(cost(nodes)));
    solve(nodes, std::min(1.0, left / to_double(cost(nodes) + 1)));
    meter.check();
    return size < rows_.size;
  };
  // A level that runs out of time still improves the cells that it has reached.
  Growth growth({.first = context_.oracle.is_expensive() ? 2 * smallest_cell : first_cell,
                 .power = 1.2,
                 .share = 1,
                 .least_gain = 1.5,
                 .least_step = 2});
  growth.run(meter, ceiling, fit_level);
  most_.limit = growth.limit();
  if (most_.limit == StopReason::converged && !solved_.contains(0) && meter.is_limited()) {
    most_.limit = meter.seconds_left() ? StopReason::time_limit : StopReason::budget;
  }
}

/// A cell of one class needs only a constant.
bool CellFitter::is_pure(Index node) const {
  const TrainingSet& set = context_.set;
  const Indices rows = tree_.rows(node);
  const auto is_like_first = [&](Index row) { return set.class_of(row) == set.class_of(rows[0]); };
  return set.classifies() && set.problem().intercept && std::ranges::all_of(rows, is_like_first);
}

void CellFitter::solve(Indices nodes, double share) {
  std::vector<Index> mixed;
  std::ranges::copy_if(nodes, std::back_inserter(mixed),
                       [&](Index node) { return !is_pure(node); });
  const auto take = [&](Index k, ExactFit fit) {
    tree_.for_each_below(mixed[k], [&](Index smaller) { solved_.erase(smaller); });
    solved_.emplace(mixed[k], std::move(fit));
  };
  fitter_.fit({.count = std::ssize(mixed),
               .rows_of = [&](Index k) { return tree_.shuffled_rows(mixed[k]); },
               .size_of = [&](Index k) { return tree_.size(mixed[k]); },
               .weight_of = [&](Index row) { return sampler_.weight(row, rows_.size); },
               .take = take,
               .share = share,
               .screens = true},
              context_.meter);
}

Fitted CellFitter::assemble() {
  const TrainingSet& set = context_.set;
  Fitted parts{set.blank_model()};
  Report& report = parts.report;
  report = {.method = Method::cells,
            .stop_reason = most_.limit == StopReason::converged ? rows_.limit : most_.limit,
            .iterations = std::vector<Index>(set.outputs())};
  double lower = 0;
  const auto model_of = [&](Index node) {
    const auto found = solved_.find(node);
    if (found == solved_.end()) {
      if (is_pure(node)) report.rows_used += tree_.size(node);
      return best_constant(set, tree_.rows(node));
    }
    auto& [model, bounds, unsolved] = found->second;
    add_part(report, model.report);
    if (bounds) lower = std::max(lower, bounds->lower);
    return Expansion(std::move(static_cast<Expansion&>(model)));
  };
  parts.partition = tree_.partition([&](Index node) { return solved_.contains(node); }, model_of);
  parts.outcome.size = std::ssize(parts.partition.cells);
  parts.outcome.gap.missing = NoGap::outside_space;
  state_partial_bound(context_, lower / sampler_.overweight(rows_.size), report);
  return parts;
}

extern constexpr MethodSpec cells_method{
    .is_in_kernel_space = false,
    .gives_way = MethodSpec::Exact::within_reach,
    .least_bytes = least_for_parts,
    .size = size_parts<cells_by_budget>,
    .cost = cost_of_parts,
    .worth = worth_of_parts,
    .narrowest = 64,
    .fit = [](const FitContext& context,
              const Sizes& sizes) { return CellFitter(context, sizes).fit(); },
    .takes_sample = [](const Options&) { return true; },
    .fit_spread = fit_regions,
    .size_spread = size_parts_spread<cells_by_budget>};

}  // namespace mercer
