#include "auto/explanation.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>
#include <ranges>

#include "auto/columns.h"
#include "evaluate/held_out.h"
#include "kernels/composite.h"
#include "model/probabilities.h"

namespace mercer::automatic {
namespace {

/// Copies of some rows, each with one column changed. Many copies are predicted at once, as a large
/// model is packed anew for each call.
class Probe {
 public:
  /// `take` gets the outputs of each copy in turn.
  Probe(const Predictor& predictor, const MatrixView& x, Indices rows, Meter& meter,
        std::function<void(std::span<double>)> take)
      : predictor_(predictor),
        x_(x),
        count_(std::ssize(rows)),
        meter_(meter),
        take_(std::move(take)),
        given_(count_ * x.columns()) {
    for (Index k = 0; k < count_; ++k)
      for_each_nonzero(x, rows[k],
                       [&](Index f, double value) { given_[k * x.columns() + f] = value; });
  }

  /// A copy in which row k's features in that run are those of row `source(k)` of x. This and
  /// `finish` throw Interrupted.
  template <class Source>
  void add(FeatureRun run, Source source) {
    constexpr std::size_t most_values = 1 << 20;
    double* copy = &*values_.insert(values_.end(), given_.begin(), given_.end());
    for (Index k = 0; k < count_; ++k) {
      for (Index f = run.first; f < run.first + run.count; ++f)
        copy[k * x_.columns() + f] = value_at(x_, source(k), f);
    }
    if (values_.size() >= most_values || meter_.is_limited()) finish();
  }

  void finish() {
    const Index rows = std::ssize(values_) / x_.columns();
    std::vector<double> outputs =
        outputs_at(predictor_, {values_, rows, x_.columns()}, all_indices(rows), meter_);
    values_.clear();
    const std::size_t each = count_ * predictor_.parts().intercepts.size();
    for (std::size_t first = 0; first < outputs.size(); first += each)
      take_(std::span(outputs).subspan(first, each));
  }

 private:
  const Predictor& predictor_;
  MatrixView x_;
  Index count_;
  Meter& meter_;
  std::function<void(std::span<double>)> take_;
  std::vector<double> given_;
  std::vector<double> values_;
};

/// The first target in its own units, or the last class's probability.
double mean_prediction(const ModelParts& model, std::span<double> outputs) {
  const Index width = std::ssize(model.intercepts);
  const Index count = std::ssize(outputs) / width;
  const Coupling coupling(model);
  std::vector<double> probabilities(model.classes.size());
  double mean = 0;
  for (Index k = 0; k < count; ++k) {
    const std::span<double> own = outputs.subspan(k * width, width);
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

std::vector<double> importances_of(const Predictor& predictor, const MatrixView& x, Indices rows,
                                   Meter& meter) {
  constexpr Index usual_predictions = 6000;
  const ModelParts& model = predictor.parts();
  const std::vector<FeatureRun> runs = runs_of(model.schema, x.columns());
  const Index columns = std::ssize(runs);
  const Index wanted =
      std::min(std::ssize(rows), std::clamp<Index>(usual_predictions / columns, 16, 400));
  const auto other = [&](Index k) { return rows[(k + 1) % std::ssize(rows)]; };
  std::vector<double> totals(columns);
  try {
    const Index step = meter.is_limited() ? 16 : wanted;
    for (Index first = 0; first < wanted; first += step) {
      std::vector<double> usual;
      std::vector<double> sums = totals;
      std::deque<Index> changed_columns;
      Probe probe(predictor, x, rows.subspan(first, std::min(step, wanted - first)), meter,
                  [&](std::span<double> outputs) {
                    if (usual.empty()) return usual.assign(outputs.begin(), outputs.end());
                    for (std::size_t e = 0; e < usual.size(); ++e)
                      sums[changed_columns.front()] += std::pow(outputs[e] - usual[e], 2);
                    changed_columns.pop_front();
                  });
      probe.add({0, 0}, other);
      for (Index c = 0; c < columns; ++c) {
        if (runs[c].count == 0) continue;
        changed_columns.push_back(c);
        probe.add(runs[c], [&](Index k) { return other(first + k); });
      }
      probe.finish();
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

std::vector<Effect> effects_of(const Predictor& predictor, const MatrixView& x, Indices rows,
                               Meter& meter) {
  constexpr Index most_columns = 6;
  constexpr Index averaged_rows = 48;
  constexpr double least_importance = 0.005;
  const ModelParts& model = predictor.parts();
  const std::vector<double>& importances = model.insight.value().importances;
  const std::vector<FeatureRun> runs = runs_of(model.schema, x.columns());
  std::vector<Index> order = all_indices(std::ssize(runs));
  std::ranges::stable_sort(order, std::greater(), [&](Index c) { return importances[c]; });
  std::vector<Effect> effects;
  std::size_t done = 0;
  Probe probe(predictor, x, rows.first(std::min(averaged_rows, std::ssize(rows))), meter,
              [&](std::span<double> outputs) {
                effects[done].means.push_back(mean_prediction(model, outputs));
                if (effects[done].means.size() == effects[done].values.size()) ++done;
              });
  try {
    for (const Index c : Indices(order).first(std::min(most_columns, std::ssize(order)))) {
      if (importances[c] < least_importance || runs[c].count == 0) break;
      const ColumnEncoding column =
          model.schema.columns.empty() ? ColumnEncoding{} : model.schema.columns[c];
      const std::map<double, Index> levels = levels_of(column, runs[c], x, rows);
      if (levels.empty()) continue;
      std::ranges::copy(std::views::keys(levels),
                        std::back_inserter(effects.emplace_back(Effect{c}).values));
      for (const Index row : std::views::values(levels))
        probe.add(runs[c], [row](Index) { return row; });
    }
    probe.finish();
  } catch (const Interrupted&) {
    effects.resize(done);
  }
  return effects;
}

}  // namespace mercer::automatic
