// Summaries for programs.
#include <mercer/libsvm.h>
#include <mercer/parameters.h>
#include <mercer/summary.h>

#include <cmath>

#include "model/model_file_json.h"
#include "model/summary_counts.h"

namespace mercer::summary {
namespace {

using io::Json;

/// A label that is not UTF-8 gets replacement characters.
std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Its text, or the number that it is.
Json label_json(const Schema& schema, const std::vector<double>& classes, Index position) {
  if (!schema.labels.empty()) return schema.labels[position];
  const double label = classes[position];
  return label == std::floor(label) && std::abs(label) < 0x1p53 ? Json(static_cast<Index>(label))
                                                                : Json(label);
}

Json target_json(Task task, const Schema& schema, const std::vector<double>& classes) {
  Json labels;
  for (Index i = 0; i < std::ssize(classes); ++i) labels.push_back(label_json(schema, classes, i));
  return {{"task", task_name(task)},
          {"target", schema.target.empty() ? Json() : Json(schema.target)},
          {"classes", labels}};
}

}  // namespace
}  // namespace mercer::summary

namespace mercer {

std::string summary_json(const Model& model) {
  const ModelParts& parts = model.parts();
  io::Json json = io::write_report(parts.report);
  json["reason"] = parts.report.reason.empty() ? io::Json() : io::Json(parts.report.reason);
  json.update(summary::target_json(task_of(parts.problem), parts.schema, parts.classes));
  json["problem"] = io::write_problem(parts.problem);
  json["training_rows"] = parts.training_rows;
  json["features"] = model.features();
  json["support_vectors"] = summary::count_support_vectors(parts);
  json["cells"] = parts.partition.cells.size();
  json["random_features"] = summary::count_random_features(parts);
  json["outputs"] = model.outputs();
  json["has_probabilities"] = model.has_probabilities();
  json["laplace_scales"] = parts.calibration.laplace_scales;
  json["libsvm_type"] = nullptr;
  if (const std::optional<SvmType> type = imported_type(model)) {
    json["libsvm_type"] = name(*type);
    json["problem"]["loss"]["epsilon"] = nullptr;
    for (const char* unrecorded : {"method", "stop_reason", "rows_used", "iterations", "seconds",
                                   "kernel_evaluations", "training_rows"}) {
      json[unrecorded] = nullptr;
    }
  }
  return summary::text_of(json);
}

std::string summary_json(const EncodedDataset& training) {
  const auto& [data, schema, task, classes] = training;
  io::Json json = summary::target_json(task, schema, classes);
  json.update({{"rows", data.x.rows()},
               {"features", data.x.columns()},
               {"gaps", data.gaps},
               {"class_rows",
                classes.empty() ? io::Json() : io::Json(summary::count_class_rows(training))}});
  return summary::text_of(json);
}

std::string to_json(const Problem& problem) { return summary::text_of(io::write_problem(problem)); }

std::string to_json(const Schema& schema) { return summary::text_of(io::write_schema(schema)); }

}  // namespace mercer
