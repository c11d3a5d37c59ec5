#include "auto/explanation.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "auto/columns.h"
#include "evaluate/held_out.h"
#include "kernels/composite.h"
#include "model/probabilities.h"

namespace mercer::automatic {
namespace {

/// Some rows, dense, whose columns can be changed.
class Probe {
 public:
  Probe(const Predictor& predictor, const MatrixView& x, Indices rows, Meter& meter)
      : predictor_(predictor),
        x_(x),
        rows_(rows),
        meter_(meter),
        values_(rows.size() * x.columns()) {
    restore({0, x.columns()});
  }

  /// Gives row k's features in that run the values that they have in row `source(k)` of x.
  template <class Source>
  void set(FeatureRun run, Source source) {
    for (Index k = 0; k < std::ssize(rows_); ++k) {
      for (Index f = run.first; f < run.first + run.count; ++f)
        values_[k * x_.columns() + f] = value_at(x_, source(k), f);
    }
  }
  void restore(FeatureRun run) {
    set(run, [&](Index k) { return rows_[k]; });
  }

  /// Throws Interrupted.
  [[nodiscard]] std::vector<double> outputs() const {
    const Index count = std::ssize(rows_);
    return outputs_at(predictor_, {values_, count, x_.columns()}, all_indices(count), meter_);
  }

 private:
  const Predictor& predictor_;
  MatrixView x_;
  Indices rows_;
  Meter& meter_;
  std::vector<double> values_;
};

/// The first target in its own units, or the last class's probability.
double mean_prediction(const ModelParts& model, std::vector<double> outputs) {
  const Index width = std::ssize(model.intercepts);
  const Index count = std::ssize(outputs) / width;
  const Coupling coupling(model);
  std::vector<double> probabilities(model.classes.size());
  double mean = 0;
  for (Index k = 0; k < count; ++k) {
    const std::span<double> own = std::span(outputs).subspan(k * width, width);
    if (model.classes.empty()) {
      mean += (model.schema.target_centre + model.schema.target_scale * own[0]) / to_double(count);
      continue;
    }
    std::ranges::transform(own, model.intercepts, own.begin(), std::minus());
    coupling.write(own, probabilities);
    mean += probabilities.back() / to_double(count);
  }
  return mean;
}

/// Values of a column to show, each with a row that has it: quantiles, or the commonest categories.
std::map<double, Index> levels_of(const ColumnEncoding& column, FeatureRun run, const MatrixView& x,
                                  Indices rows) {
  constexpr Index most = 14;
  std::map<double, Index> levels;
  if (column.kind == ColumnEncoding::Kind::category) {
    std::vector<std::vector<Index>> members(run.count);
    for (const Index row : rows) {
      for (Index c = 0; c < run.count; ++c) {
        if (value_at(x, row, run.first + c) != 0) members[c].push_back(row);
      }
    }
    std::vector<Index> order = all_indices(run.count);
    std::ranges::stable_sort(order, std::greater(), [&](Index c) { return members[c].size(); });
    for (const Index c : Indices(order).first(std::min(most, run.count))) {
      if (!members[c].empty()) levels.emplace(to_double(c), members[c].front());
    }
    return levels;
  }
  std::vector<Index> rising(rows.begin(), rows.end());
  std::ranges::sort(rising, {}, [&](Index row) { return value_at(x, row, run.first); });
  const auto add = [&](Index row) {
    levels.emplace(column.centre + column.scale * value_at(x, row, run.first), row);
  };
  const auto add_quantiles = [&](Index count) {
    for (Index k = 0; k < count; ++k) add(rising[(2 * k + 1) * std::ssize(rising) / (2 * count)]);
  };
  add_quantiles(most);
  // A column that is mostly one value shows little of the others by its quantiles.
  const auto repeats =
      std::ranges::unique(rising, {}, [&](Index row) { return value_at(x, row, run.first); });
  rising.erase(repeats.begin(), repeats.end());
  add_quantiles(most - std::ssize(levels));
  return levels;
}

}  // namespace

std::vector<double> importances_of(const ModelParts& model, const MatrixView& x, Indices rows,
                                   Meter& meter) {
  constexpr Index usual_predictions = 6000;
  const std::vector<FeatureRun> runs = runs_of(model.schema, x.columns());
  const Index columns = std::ssize(runs);
  const Index wanted =
      std::min(std::ssize(rows), std::clamp<Index>(usual_predictions / columns, 16, 400));
  const auto other = [&](Index k) { return rows[(k + 1) % std::ssize(rows)]; };
  const Predictor predictor(model);
  std::vector<double> totals(columns);
  try {
    const Index step = meter.is_limited() ? 16 : wanted;
    for (Index first = 0; first < wanted; first += step) {
      Probe probe(predictor, x, rows.subspan(first, std::min(step, wanted - first)), meter);
      const std::vector<double> usual = probe.outputs();
      std::vector<double> sums = totals;
      for (Index c = 0; c < columns; ++c) {
        if (runs[c].count == 0) continue;
        probe.set(runs[c], [&](Index k) { return other(first + k); });
        const std::vector<double> changed = probe.outputs();
        for (std::size_t e = 0; e < usual.size(); ++e)
          sums[c] += std::pow(changed[e] - usual[e], 2);
        probe.restore(runs[c]);
      }
      totals = std::move(sums);
    }
  } catch (const Interrupted&) {  // The rows that had all their columns changed are the sample.
  }
  const auto total = [&] { return std::reduce(totals.begin(), totals.end()); };
  if (total() == 0) {
    const Composite kernel = as_composite(model.problem.kernel);
    for (Index c = 0; c < columns; ++c) {
      for (Index f = runs[c].first; f < runs[c].first + runs[c].count; ++f) {
        for (Index k = 0; k < wanted; ++k)
          totals[c] += std::pow(
              column_distance(kernel, f, value_at(x, rows[k], f), value_at(x, other(k), f)), 2);
      }
    }
  }
  const double sum = total();
  for (double& share : totals) share = sum > 0 ? share / sum : 1 / to_double(columns);
  return totals;
}

std::vector<Effect> effects_of(const ModelParts& model, const MatrixView& x, Indices rows,
                               Meter& meter) {
  constexpr Index most_columns = 6;
  constexpr Index averaged_rows = 48;
  constexpr double least_importance = 0.005;
  const std::vector<double>& importances = model.insight.value().importances;
  const std::vector<FeatureRun> runs = runs_of(model.schema, x.columns());
  std::vector<Index> order = all_indices(std::ssize(runs));
  std::ranges::stable_sort(order, std::greater(), [&](Index c) { return importances[c]; });
  const Predictor predictor(model);
  Probe probe(predictor, x, rows.first(std::min(averaged_rows, std::ssize(rows))), meter);
  std::vector<Effect> effects;
  try {
    for (const Index c : Indices(order).first(std::min(most_columns, std::ssize(order)))) {
      if (importances[c] < least_importance || runs[c].count == 0) break;
      const ColumnEncoding column =
          model.schema.columns.empty() ? ColumnEncoding{} : model.schema.columns[c];
      Effect effect{c};
      for (const auto& [value, row] : levels_of(column, runs[c], x, rows)) {
        probe.set(runs[c], [source = row](Index) { return source; });
        effect.values.push_back(value);
        effect.means.push_back(mean_prediction(model, probe.outputs()));
      }
      probe.restore(runs[c]);
      effects.push_back(std::move(effect));
    }
  } catch (const Interrupted&) {  // Those so far are shown.
  }
  return effects;
}

}  // namespace mercer::automatic
