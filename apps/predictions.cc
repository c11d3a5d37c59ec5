#include "predictions.h"

#include <fmt/core.h>

#include <algorithm>

#include "describe.h"
#include "io/numbers.h"
#include "io/text.h"

namespace mercer::cli {
namespace {

/// A label as one cell of one CSV line, which neither a terminal nor a spreadsheet will act on.
std::string as_cell(const std::string& label, Console& console) {
  std::string text = io::printable(label);
  const std::string_view start = io::trim(text);
  if (start.size() > 1 && start.find_first_of("=+-@") == 0 && !io::parse_number(start))
    text.insert(0, 1, '\'');
  if (text != label) {
    console.warn(
        fmt::format("The label {} is written as {}, so that it stays text; --json has it exactly.",
                    io::quote(label), io::quote(text)));
  }
  if (text.find_first_of(",;\"") == text.npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

Index class_of(const Model& model, double label) {
  return std::ranges::lower_bound(model.classes(), label) - model.classes().begin();
}

std::string targets_as_lines(const Model& model, const std::vector<double>& targets) {
  std::string text;
  for (Index i = 0; i < std::ssize(targets); ++i) {
    text.append(io::format_number(targets[i]))
        .push_back((i + 1) % model.outputs() == 0 ? '\n' : ',');
  }
  return text;
}

Json as_lists(const std::vector<double>& values, Index width) {
  Json rows = Json::array();
  for (auto row = values.begin(); row != values.end(); row += width) {
    rows.push_back(std::vector(row, row + width));
  }
  return rows;
}

Json as_json(const Model& model, const std::vector<double>& predictions) {
  if (model.is_one_class()) return std::vector<int>(predictions.begin(), predictions.end());
  if (model.is_classifier()) {
    Json rows = Json::array();
    for (const double label : predictions)
      rows.push_back(label_json(model.schema(), model.classes(), class_of(model, label)));
    return rows;
  }
  const std::vector<double> targets = decode_targets(model.schema(), predictions);
  const bool are_lists = model.outputs() > 1 || model.problem().task == Task::transform;
  return are_lists ? as_lists(targets, model.outputs()) : Json(targets);
}

std::string entries_of(const Json& list) {
  std::string text = json_text(list);
  text.front() = ',';
  text.pop_back();
  return text;
}

}  // namespace

std::string PredictionLines::next(const Outcome& outcome) {
  return model_.is_classifier() || model_.is_one_class()
             ? labels(outcome)
             : targets_as_lines(model_, decode_targets(model_.schema(), outcome.predictions));
}

const std::string& PredictionLines::cell_of(double label) {
  const auto [cell, is_new] = cells_.try_emplace(label);
  if (is_new) {
    cell->second = model_.is_one_class() ? io::format_number(label)
                                         : as_cell(decode_label(model_, label), console_);
  }
  return cell->second;
}

std::string PredictionLines::labels(const Outcome& outcome) {
  std::string text;
  if (!outcome.probabilities.empty() && cells_.empty()) {
    text = model_.is_one_class() ? "prediction,normal,outlier" : "prediction";
    for (const double label : model_.classes()) text.append(",").append(cell_of(label));
    text.push_back('\n');
  }
  auto probability = outcome.probabilities.begin();
  for (const double label : outcome.predictions) {
    text.append(cell_of(label));
    for (Index k = 0; k < std::ssize(outcome.probabilities) / outcome.rows; ++k) {
      text.append(",").append(io::format_number(*probability++));
    }
    text.push_back('\n');
  }
  return text;
}

std::string prediction_entries(const Model& model, const Outcome& outcome) {
  return entries_of(as_json(model, outcome.predictions));
}

std::string probability_entries(const Outcome& outcome) {
  return entries_of(
      as_lists(outcome.probabilities, std::ssize(outcome.probabilities) / outcome.rows));
}

}  // namespace mercer::cli
