#include "methods/average/average.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "methods/growth.h"
#include "methods/parts.h"
#include "methods/pool.h"
#include "model/layout.h"
#include "training/sampler.h"

namespace mercer {
namespace {

/// The mean of some models. Like them it lacks the vectors themselves, which may be most of the
/// data, and are copied only once.
Fitted mean_of(const TrainingSet& set, const std::vector<Fitted>& models) {
  struct Member {
    Index own;
    Index row;
    const Fitted* model;
    Index column;
  };
  Fitted mean{set.blank_model()};
  std::vector<Member> members;
  for (const Fitted& model : models) {
    for (Index j = 0; j < std::ssize(model.support); ++j) {
      members.push_back({set.class_of(model.support[j]), model.support[j], &model, j});
    }
    add_scaled(mean.intercepts.data(), 1, model.intercepts.data(), set.outputs());
    add_part(mean.report, model.report);
  }
  std::ranges::sort(members, {}, [](const Member& m) { return std::pair(m.own, m.row); });
  for (const Member& member : members) {
    if (!mean.support.empty() && mean.support.back() == member.row) continue;
    mean.support.push_back(member.row);
    if (set.classifies()) ++mean.class_sizes[member.own];
  }
  for (Index r = 0; r < set.outputs_per_row(); ++r) {
    Index last = -1;
    for (const auto& [own, row, model, column] : members) {
      if (std::exchange(last, row) != row) mean.coefficients.push_back(0);
      mean.coefficients.back() += model->coefficients[r * std::ssize(model->support) + column];
    }
  }
  scale(mean, 1 / static_cast<double>(models.size()));
  mean.prediction_tolerance = models.front().prediction_tolerance;
  return mean;
}

/// Rather than make parts smaller than this, it leaves rows out.
Index smallest_part(const Facts& facts) { return std::max<Index>(24, 2 * facts.least_rows()); }

/// The most that parts of that size can cost.
Index cost_of_split(const Facts& facts, Index rows, Index size) {
  const bool is_expensive =
      facts.keeps_entries() && !std::holds_alternative<Precomputed>(facts.problem.kernel);
  const Index count = ceil_div(rows, std::max<Index>(size, 1));
  return count == 0 ? 0 : count * Pool::cost(is_expensive, ceil_div(rows, count));
}

/// The mean has a support vector for nearly every row, and its certificate sets each against all.
Index kept_to_certify(const Facts& facts, const Options& options, Index rows) {
  return options.certified ? facts.whole_rows * rows : 0;
}

Sizes average_by_budget(const Facts& facts, const Limits& limits, const Options& options,
                        Ceiling rows) {
  if (!limits.evaluations) return {rows, {rows.size}};
  const auto left_for = [&](Index n) {
    return *limits.evaluations - kept_to_certify(facts, options, n);
  };
  // Beside a certificate, ample parts cost little. Rows are priced in whole parts, so that one more
  // never costs less.
  const Index smallest = std::max(smallest_part(facts), options.certified ? ample_part : 0);
  const auto fits = [&](Index n) {
    const Index part = std::clamp<Index>(n, 1, smallest);
    return cost_of_split(facts, round_up(n, part), part) <= left_for(n);
  };
  rows.cap(largest(rows.size, fits), StopReason::budget);
  Ceiling width{rows.size};
  if (rows.limit == StopReason::budget) width.cap(smallest, StopReason::budget);
  width.cap(2 * std::min(left_for(rows.size) / std::max<Index>(rows.size, 1), rows.size),
            StopReason::budget);
  return {rows, width};
}

class Averager {
 public:
  Averager(const FitContext& context, const Sizes& sizes)
      : context_(context),
        sampler_(context.set, context.options.seed),
        rows_(sizes.rows),
        fitter_(context, rows_.size) {}

  Fitted fit() {
    if (rows_.size < context_.least_rows()) throw Interrupted(rows_.limit);
    // Nearly every row may be a support vector, so even copying those into the model takes a while.
    constexpr double values_per_second = 1e8;
    const double limit = context_.limits.seconds.value_or(0);
    const auto values = static_cast<double>(rows_.size * stored_per_row(context_.set.x()));
    const double kept_seconds = context_.options.certified
                                    ? limit / 2
                                    : std::min(limit / 2, limit / 20 + values / values_per_second);
    Meter meter(context_.meter, kept_to_certify(facts_, context_.options, rows_.size),
                kept_seconds);
    Fitted mean = grow_model(
        meter, {.first = std::max<Index>(smallest_part(facts_), 128), .power = 1.3},
        [&] { return ceiling(meter); },
        [&](Index size) { return fit_parts(ceil_div(rows_.size, size), meter); });
    mean.support_vectors = context_.set.vectors(mean.support);
    return mean;
  }

 private:
  [[nodiscard]] Ceiling ceiling(const Meter& meter) const {
    Ceiling size = fitter_.most_rows();
    if (size.limit == StopReason::converged) size = rows_;
    if (const auto left = meter.evaluations_left()) {
      const auto fits = [&](Index n) {
        return n <= smallest_part(facts_) || cost_of_split(facts_, rows_.size, n) <= *left;
      };
      size.cap(largest(size.size, fits), StopReason::budget);
    }
    return size;
  }

  /// Dealing each class round the parts in turn gives them all its share. A class that most parts
  /// lacked would be lost in the mean, so one with too few rows goes round in several copies.
  [[nodiscard]] std::vector<Index> deck_for(Index parts, std::vector<Index>& copies) {
    std::vector<std::vector<Index>> classes(copies.size());
    for (const Index row : Indices(sampler_.order()).first(rows_.size)) {
      classes[context_.set.class_of(row)].push_back(row);
    }
    const Index each = std::clamp<Index>(rows_.size / parts / (3 * std::ssize(classes)), 1, 4);
    std::vector<Index> deck;
    for (std::size_t own = 0; own < classes.size(); ++own) {
      copies[own] =
          std::clamp<Index>(each * parts / std::max<Index>(std::ssize(classes[own]), 1), 1, parts);
      for (Index k = 0; k < copies[own]; ++k)
        deck.insert(deck.end(), classes[own].begin(), classes[own].end());
    }
    return deck;
  }

  Fitted fit_parts(Index count, Meter& meter) {
    const TrainingSet& set = context_.set;
    std::vector<Index> copies(set.class_count());
    const std::vector<Index> deck = deck_for(count, copies);
    const double factor =
        static_cast<double>(count * context_.all_rows()) / static_cast<double>(rows_.size);
    const auto rows_of = [&](Index part) {
      std::vector<Index> rows;
      for (Index k = part; k < std::ssize(deck); k += count) rows.push_back(deck[k]);
      return rows;
    };
    std::vector<Fitted> models(count);
    std::vector<double> lowers(count);
    const auto take = [&](Index part, ExactFit fit) {
      fit.model.support_vectors = {};
      if (fit.bounds) lowers[part] = fit.bounds->lower;
      models[part] = std::move(fit.model);
    };
    const auto weight_of = [&](Index row) {
      return factor * sampler_.weight(row, rows_.size) / to_double(copies[set.class_of(row)]);
    };
    fitter_.fit(
        {count, rows_of, [&](Index part) { return ceil_div(std::ssize(deck) - part, count); },
         weight_of, take},
        meter);
    std::erase_if(models, [](const Fitted& model) { return model.intercepts.empty(); });
    if (models.empty()) throw Interrupted(meter.interruption().value_or(StopReason::budget));
    if (models.front().report.method == Method::exact) return std::move(models.front());

    Fitted mean = mean_of(set, models);
    Report& report = mean.report;
    report.method = Method::average;
    report.rows_used = std::min(report.rows_used, rows_.size);
    report.stop_reason = std::ssize(models) < count
                             ? meter.interruption().value_or(StopReason::budget)
                             : graver(report.stop_reason, StopReason::rank);
    mean.outcome.size = std::ssize(models);
    mean.outcome.gap.missing = NoGap::takes_a_pass;
    // The objective is at least the mean of the parts', and so its least is at least that of
    // theirs.
    const double lower = std::reduce(lowers.begin(), lowers.end());
    state_partial_bound(context_, lower / factor / sampler_.overweight(rows_.size), report);
    return mean;
  }

  const FitContext& context_;
  const Facts& facts_ = context_.footprint.facts();
  Sampler sampler_;
  Ceiling rows_;
  PartFitter fitter_;
};

}  // namespace

extern constexpr MethodSpec average_method{
    .gives_way = MethodSpec::Exact::within_reach,
    .least_bytes = least_for_parts,
    .size = size_parts<average_by_budget>,
    .cost = cost_of_parts,
    .worth = worth_of_parts,
    .narrowest = 64,
    .fit = [](const FitContext& context,
              const Sizes& sizes) { return Averager(context, sizes).fit(); },
    .takes_sample = [](const Options&) { return true; },
    .keeps_lambda = true,
    .fit_spread = fit_mean_of_pieces,
    .size_spread = size_parts_spread<average_by_budget>};

}  // namespace mercer
