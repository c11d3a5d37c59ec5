#include "diagnostics/primal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "data/matrix_rows.h"
#include "model/layout.h"

namespace mercer::diagnostics {
namespace {

/// A sparse matrix may be billions of columns wide.
std::vector<Index> used_features(const MatrixView& vectors, const Schema& schema) {
  if (!vectors.is_sparse() || !schema.columns.empty()) return all_indices(vectors.columns());
  std::set<Index> used;
  for (Index j = 0; j < vectors.rows(); ++j) {
    for_each_nonzero(vectors, j, [&](Index column, double) { used.insert(column); });
  }
  return {used.begin(), used.end()};
}

std::vector<double> sum_support_vectors(const ModelParts& parts, Indices features, Meter& meter) {
  const Layout layout(parts);
  std::vector<double> weights(parts.intercepts.size() * features.size());
  std::vector<std::pair<Index, double>> terms;
  for (const Group& group : layout.groups()) {
    for (Index j = group.begin; j < group.end; ++j) {
      meter.check();
      terms.clear();
      for_each_nonzero(parts.support_vectors, j, [&](Index column, double value) {
        terms.emplace_back(std::ranges::lower_bound(features, column) - features.begin(), value);
      });
      for (Index r = 0; r < layout.height(); ++r) {
        const double a = parts.coefficients[r * layout.size() + j];
        double* own = weights.data() + layout.output(group, r) * features.size();
        for (const auto& [place, value] : terms) own[place] += a * value;
      }
    }
  }
  return weights;
}

/// Each feature as a column of its own.
std::vector<ColumnEncoding> describe_features(const Schema& schema) {
  std::vector<ColumnEncoding> features;
  for (const ColumnEncoding& column : schema.columns) {
    if (column.kind == ColumnEncoding::Kind::number) features.push_back(column);
    if (column.holds_times()) {
      features.push_back(column);
      features.back().name += " (days)";
    }
    for (const Cycle cycle : column.cycles) {
      for (const char* wave : {"sine", "cosine"})
        features.push_back({.name = fmt::format("{} ({}'s {})", column.name, name(cycle), wave)});
    }
    if (column.kind != ColumnEncoding::Kind::category) continue;
    for (const std::string& category : column.categories) {
      features.push_back(
          {.name = column.name + " = " + (category.empty() ? "(missing)" : category)});
    }
  }
  return features;
}

}  // namespace

std::optional<ModelDiagnosis::Primal> primal_form(const ModelParts& parts, Meter& meter) {
  const Schema& schema = parts.schema;
  ModelDiagnosis::Primal primal{.features = used_features(parts.support_vectors, schema),
                                .intercepts = parts.intercepts};
  const Index width = std::ssize(primal.features);
  if (width > most_primal_weights / std::ssize(parts.intercepts)) return {};
  primal.weights = sum_support_vectors(parts, primal.features, meter);

  std::vector<ColumnEncoding> columns = describe_features(schema);
  const bool has_names = std::ssize(columns) == width;
  if (!has_names) columns.assign(width, {});
  for (const ColumnEncoding& column : columns) {
    if (has_names) primal.names.push_back(column.name);
    primal.scales.push_back(column.scale);
  }
  for (std::size_t output = 0; output < primal.intercepts.size(); ++output) {
    double& intercept = primal.intercepts[output];
    intercept = intercept * schema.target_scale + schema.target_centre;
    for (Index k = 0; k < width; ++k) {
      double& weight = primal.weights[output * width + k];
      weight *= schema.target_scale / columns[k].scale;
      intercept -= weight * columns[k].centre;
    }
  }
  return primal;
}

}  // namespace mercer::diagnostics
