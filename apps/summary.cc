#include "summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.h"
#include "problem_choice.h"
#include "tables/target_encoders.h"

namespace mercer::cli {
namespace {

Rows describe_target(Task task, const Schema& schema, const std::vector<double>& classes,
                     Index features) {
  Rows rows{{"task", std::string(task_name(task))}};
  if (!schema.target.empty()) rows.push_back({"target", schema.target});
  if (!classes.empty())
    rows.push_back({"classes", io::quote_list(io::label_texts(classes, schema.labels))});
  if (schema.target_centre != 0 || schema.target_scale != 1) {
    rows.push_back({"standardised by", fmt::format("mean {:g}, deviation {:g}",
                                                   schema.target_centre, schema.target_scale)});
  }
  if (!schema.weight.empty()) rows.push_back({"weight", schema.weight});
  rows.push_back({"features", io::with_commas(features)});
  return rows;
}

void add_column_table(Page::Section& section, const Schema& schema) {
  const Rows rows = describe_columns(schema);  // An empty line and the headings come first.
  if (!rows.empty()) section.tables.push_back({rows[1], {rows.begin() + 2, rows.end()}});
}

}  // namespace

FileSummary summarise(const Model& model) {
  const Task task = task_of(model.problem());
  Rows rows = describe_target(task, model.schema(), model.classes(), model.features());
  if (task == Task::transform) rows.push_back({"features made", io::with_commas(model.outputs())});
  rows.push_back({"problem", describe(model)});
  std::ranges::move(describe_fit(model), std::back_inserter(rows));
  Page::Section section{.tables = {{.rows = std::move(rows)}}};
  add_column_table(section, model.schema());

  Json json = model_json(model);
  json["kind"] = "model";
  json["schema"] = io::write_schema(model.schema());
  return {std::move(section), std::move(json)};
}

FileSummary summarise(const EncodedDataset& training) {
  const auto& [data, schema, task, classes] = training;
  std::vector<Index> counts(classes.size());
  if (task == Task::classify) {
    for (const double label : data.y)
      ++counts[std::ranges::lower_bound(classes, label) - classes.begin()];
  }
  Rows rows = describe_target(task, schema, classes, data.x.columns());
  rows.push_back({"rows", io::with_commas(data.x.rows())});
  rows.push_back({"missing values", io::with_commas(data.gaps)});
  Page::Section section{.tables = {{.rows = std::move(rows)}}};
  if (!classes.empty()) section.tables.push_back({.columns = {"class", "rows"}});
  const std::vector<std::string> labels = io::label_texts(classes, schema.labels);
  for (std::size_t i = 0; i < labels.size(); ++i)
    section.tables.back().rows.push_back({labels[i], io::with_commas(counts[i])});
  add_column_table(section, schema);

  Json json = target_json(task, schema, classes);
  json.update({{"kind", "data"},
               {"rows", data.x.rows()},
               {"features", data.x.columns()},
               {"gaps", data.gaps},
               {"class_rows", classes.empty() ? Json() : Json(counts)},
               {"schema", io::write_schema(schema)}});
  return {std::move(section), std::move(json)};
}

}  // namespace mercer::cli
