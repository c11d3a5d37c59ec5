#include "tables/schema_check.h"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "io/text.h"
#include "tables/feature_matrix.h"

namespace mercer::io {
namespace {

void check_scaling(std::string_view column, double centre, double scale) {
  if (std::isfinite(centre) && std::isfinite(scale) && scale > 0) return;
  throw std::invalid_argument(fmt::format("the schema's column {} has centre {} and scale {}",
                                          quote(column), centre, scale));
}

void check_mark(std::string_view column, std::optional<char> mark) {
  if (!mark || mark == '.' || mark == ',') return;
  throw std::invalid_argument(fmt::format("the schema's column {} has the decimal mark {}",
                                          quote(column), quote({&*mark, 1})));
}

}  // namespace

void check_schema(const Model& model) {
  const Schema& schema = model.schema();
  if (!schema.columns.empty() && count_features(schema.columns) != model.features()) {
    throw std::invalid_argument(fmt::format("the schema makes {} features, but the model has {}",
                                            count_features(schema.columns), model.features()));
  }
  if (!schema.labels.empty() && schema.labels.size() != model.classes().size()) {
    throw std::invalid_argument(
        fmt::format("the schema has {} labels, but the model has {} classes", schema.labels.size(),
                    model.classes().size()));
  }
  if (schema.columns.empty() && !schema.layout.empty()) {
    throw std::invalid_argument("the schema has a layout but no columns");
  }
  if (const int first = schema.first_index.value_or(0); first != 0 && first != 1) {
    throw std::invalid_argument(fmt::format("the schema's first index is {}, not 0 or 1", first));
  }
  check_scaling(schema.target, schema.target_centre, schema.target_scale);
  check_mark(schema.target, schema.decimal_mark);
  for (const ColumnEncoding& column : schema.columns) {
    check_scaling(column.name, column.centre, column.scale);
    check_mark(column.name, column.decimal_mark);
    const double place = column.fill.value_or(0);
    if (column.kind == ColumnEncoding::Kind::category && column.fill &&
        !(place >= 0 && place < static_cast<double>(column.categories.size()))) {
      throw std::invalid_argument(
          fmt::format("the schema's column {} has no category {}", quote(column.name), place));
    }
    if (column.kind == ColumnEncoding::Kind::sequence &&
        model.features() != count_features({&column, 1}))
      throw std::invalid_argument("the schema has other features beside its sequences");
    if (!column.cycles.empty() && !column.holds_times()) {
      throw std::invalid_argument(
          fmt::format("the schema's column {} has cycles but no dates", quote(column.name)));
    }
  }
}

}  // namespace mercer::io
