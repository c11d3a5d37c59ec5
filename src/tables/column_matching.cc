#include "tables/column_matching.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "io/numbers.h"
#include "io/text.h"
#include "tables/column_kinds.h"
#include "tables/column_values.h"
#include "tables/lookup.h"

namespace mercer::io {
namespace {

using Columns = std::vector<const TableColumn*>;

/// A one-class model is scored only on a column that is named for it.
bool uses_targets(const Model& model, const EncodeOptions& options) {
  if (options.purpose == EncodeOptions::Purpose::predict) return false;
  if (!model.is_one_class()) return model.problem().task != Task::transform;
  return options.purpose == EncodeOptions::Purpose::score && !options.targets.empty();
}

std::vector<std::string> names_of(const Columns& columns) {
  std::vector<std::string> names;
  for (const TableColumn* column : columns) names.push_back(column->name);
  return names;
}

/// Whether the first column has no name, as pandas' index and R's row names have none.
bool starts_with_index(const Table& table) {
  return table.has_header && table.columns[0].name == index_name;
}

/// The table's columns that `matching` has no use for yet, but for an index.
Columns spare_columns(const Table& table, const Matching& matching) {
  std::unordered_set<const TableColumn*> used(matching.features.begin(), matching.features.end());
  used.insert(matching.targets.begin(), matching.targets.end());
  used.insert(matching.weight);
  if (starts_with_index(table)) used.insert(table.columns.data());
  Columns spare;
  for (const TableColumn& column : table.columns) {
    if (!used.contains(&column)) spare.push_back(&column);
  }
  return spare;
}

/// Those of them that are not kept either.
Columns unused_columns(const Table& table, const Matching& matching) {
  Columns spare = spare_columns(table, matching);
  for (const TableColumn* kept : matching.kept) std::erase(spare, kept);
  return spare;
}

/// `names` holds a name for each of the table's last columns.
void match_by_name(const Table& table, const std::vector<std::string>& names, const Schema& schema,
                   Matching& matching) {
  std::vector<std::string> wanted;
  wanted.reserve(schema.columns.size());
  for (const ColumnEncoding& encoding : schema.columns) wanted.push_back(encoding.name);
  wanted.insert(wanted.end(), {schema.target, schema.weight});
  const Lookup in_table = Lookup::of_names(names), in_model = Lookup::of_names(wanted);
  const std::span columns = std::span(table.columns).last(names.size());
  // Each side must pick the other, lest a column "x" stand in for the model's "X" as well.
  const auto find = [&](const std::string& name) -> const TableColumn* {
    const std::optional<Index> at = name.empty() ? std::nullopt : in_table.find(name);
    return at && in_model.find(names[*at]) == in_model.find_exactly(name) ? &columns[*at] : nullptr;
  };

  std::vector<std::string> missing;
  for (const ColumnEncoding& encoding : schema.columns) {
    matching.features.push_back(find(encoding.name));
    if (matching.features.back() == nullptr && encoding.kind != ColumnEncoding::Kind::ignored) {
      missing.push_back(encoding.name);
    }
  }
  if (!missing.empty()) {
    table.origin.fail(fmt::format("the model needs the {} {}, but the data has {}",
                                  missing.size() == 1 ? "column" : "columns", quote_list(missing),
                                  quote_list(names)));
  }
  const TableColumn* target = find(schema.target);
  if (matching.targets.empty() && target != nullptr) matching.targets = {target};
  if (matching.weight == nullptr) matching.weight = find(schema.weight);
}

/// One column more than the features is the target, if it comes last. It must not be an index that
/// comes first, which would shift every feature.
void refuse_leading_index(const Batches& batches, const Model& model, const TableColumn& first) {
  constexpr Index too_many_for_chance = 4;
  const Batch start =
      batches.read(0, std::array<Index, 1>{&first - batches.heading().columns.data()});
  std::vector<Index> numbers;
  TextCells made;
  text_cells(*start.columns[0], made).visit_while([&](Index, std::string_view cell) {
    return numbers.emplace_back(parse_integer(cell).value_or(-1)) >= 0;
  });
  std::ranges::sort(numbers);
  const Index rows = std::ssize(numbers);
  const bool may_be_index =
      rows > 0 && numbers[0] >= 0 && std::ranges::adjacent_find(numbers) == numbers.end();
  const bool is_likely =
      may_be_index && (starts_with_fractions(model) ||
                       (rows >= too_many_for_chance && numbers.back() - numbers[0] < rows));
  if (!is_likely && !is_named_as_identifier(first.name)) return;
  batches.heading().origin.fail(fmt::format(
      "the data has more columns than the model has features, and {0} seems to number the rows; "
      "pass --keep for that column if it is not a feature, or else name the target with --target",
      quote(first.name)));
}

/// The features are the first of the spare columns, and any targets come after them. A column that
/// is kept is no feature, unless it is needed for one.
void match_by_position(const Batches& batches, const Model& model, Matching& matching) {
  const Table& table = batches.heading();
  Columns spare = spare_columns(table, matching);
  const Index wanted =
      model.schema().columns.empty() ? model.features() : std::ssize(model.schema().columns);
  for (const TableColumn* kept : matching.kept) {
    if (std::ssize(spare) > wanted) std::erase(spare, kept);
  }
  const Index targets = matching.targets.empty() ? count_targets(model) : 0;
  const bool targets_last = model.schema().layout.empty() && std::ssize(spare) == wanted + targets;
  if (targets_last && targets > 0) refuse_leading_index(batches, model, *spare[0]);
  if (std::ssize(spare) != wanted && !targets_last) {
    const Index with_target =
        std::max(wanted + count_targets(model), std::ssize(model.schema().layout));
    table.origin.fail(
        fmt::format("the data has {}, but the model takes {}, or {} with the target; columns are "
                    "matched by position, because the {} has no column names",
                    count_of(std::ssize(table.columns), "column"), with_commas(wanted),
                    with_commas(with_target), table.has_header ? "model" : "data"));
  }
  matching.targets.insert(matching.targets.end(), spare.begin() + wanted, spare.end());
  spare.resize(wanted);
  matching.features = std::move(spare);
}

/// A model that does not know its targets' names takes the last columns, if only they are spare.
void assume_targets(const Table& table, const Model& model, Matching& matching) {
  const Columns spare = unused_columns(table, matching);
  const Index targets = count_targets(model);
  if (std::ssize(spare) == targets && spare.front() == &table.columns.back() - (targets - 1)) {
    matching.targets = spare;
  }
}

/// A cache may have been made of a file whose header, such as 400,410, passed for a row.
void refuse_names_as_data(const Batches& batches, const Schema& schema) {
  const Table& table = batches.heading();
  if (table.has_header || !table.dialect.separator || schema.positional || schema.columns.empty())
    return;
  const Batch start = batches.read(0, all_indices(std::ssize(table.columns)));
  std::unordered_set<std::string> cells;
  for (const TableColumn* column : start.columns) {
    TextCells made;
    text_cells(*column, made).visit_while([&](Index, std::string_view cell) {
      cells.insert(name_key(cell));
      return false;
    });
  }
  if (!has_needed_names(cells, schema)) return;
  table.origin.fail(
      "the first row was read as data, but it holds the names of the model's columns; read the "
      "text with --header");
}

}  // namespace

bool has_needed_names(const std::unordered_set<std::string>& keys, const Schema& schema) {
  return std::ranges::all_of(schema.columns, [&](const ColumnEncoding& column) {
    return column.kind == ColumnEncoding::Kind::ignored || keys.contains(name_key(column.name));
  });
}

bool starts_with_fractions(const Model& model) {
  const MatrixView vectors = model.parts().support_vectors;
  for (Index row = 0; vectors.columns() > 0 && row < vectors.rows(); ++row) {
    const double value = value_at(vectors, row, 0);
    if (value != std::floor(value)) return true;
  }
  return false;
}

Index count_targets(const Model& model) {
  return model.is_classifier() || model.problem().task == Task::transform ? 1 : model.outputs();
}

const TableColumn& find_column(const Table& table, std::string_view name, std::string_view as) {
  const std::vector<std::string> names = table.names();
  if (const auto at = Lookup::of_names(names).find(name)) return table.columns[*at];
  const Index position = parse_integer(name).value_or(0);
  if (position < 1 || position > std::ssize(names)) {
    table.origin.fail(fmt::format("there is no column {} to use as {}; the columns are {}",
                                  quote(name), as, quote_list(names)));
  }
  return table.columns[position - 1];
}

Matching match_columns(const Batches& batches, const Model& model, const EncodeOptions& options,
                       std::vector<std::string>& notes) {
  const Table& table = batches.heading();
  const Schema& schema = model.schema();
  if (!table.dialect.is_header_settled) refuse_names_as_data(batches, schema);
  Matching matching{.encodings = schema.columns, .features = {}, .targets = {}};
  for (const std::string& name : options.targets)
    matching.targets.push_back(&find_column(table, name, "a target"));
  for (const std::string& name : options.keep)
    matching.kept.push_back(&find_column(table, name, "a column to keep"));
  if (!options.weight.empty()) matching.weight = &find_column(table, options.weight, "the weight");
  if (!matching.targets.empty() && std::ssize(matching.targets) != count_targets(model)) {
    table.origin.fail(fmt::format("the model has {}, but {} named",
                                  count_of(count_targets(model), "target"),
                                  count_of(std::ssize(matching.targets), "is", "are")));
  }

  const bool wants_targets = uses_targets(model, options);
  if (table.has_header && !schema.columns.empty() && !schema.positional) {
    match_by_name(table, table.names(), schema, matching);
    if (schema.target.empty() && matching.targets.empty()) assume_targets(table, model, matching);
    const Columns spare = unused_columns(table, matching);
    if (!spare.empty())
      notes.push_back(fmt::format("The model does not use {}.", quote_list(names_of(spare))));
  } else if (!schema.layout.empty() &&
             table.columns.size() - (starts_with_index(table) ? 1 : 0) == schema.layout.size()) {
    match_by_name(table, schema.layout, schema, matching);
  } else {
    match_by_position(batches, model, matching);
  }
  if (schema.columns.empty())
    matching.encodings.resize(matching.features.size(), {.decimal_mark = schema.decimal_mark});
  if (!wants_targets) matching.targets.clear();
  if (schema.target.empty() && options.targets.empty() && !matching.targets.empty()) {
    notes.push_back(fmt::format("Took {} for the target; to choose another, pass --target.",
                                quote_list(names_of(matching.targets))));
  }
  return matching;
}

}  // namespace mercer::io
