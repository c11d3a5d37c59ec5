#include "predictions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace mercer::cli {
namespace {

bool gives_labels(const Model& model) { return model.is_classifier() || model.is_one_class(); }

Index class_of(const Model& model, double label) {
  return std::ranges::lower_bound(model.classes(), label) - model.classes().begin();
}

template <class T>
std::span<const T> row_of(std::span<const T> values, Index row, Index rows) {
  const Index width = std::ssize(values) / rows;
  return values.subspan(row * width, width);
}

template <class T>
Json as_lists(std::span<const T> values, Index rows) {
  Json lists = Json::array();
  for (Index row = 0; row < rows; ++row) {
    const std::span<const T> own = row_of(values, row, rows);
    lists.push_back(std::vector(own.begin(), own.end()));
  }
  return lists;
}

Json as_json(const Model& model, const Json& labels, const Outcome& outcome) {
  const std::vector<double>& predictions = outcome.predictions.values;
  if (model.is_one_class()) return std::vector<int>(predictions.begin(), predictions.end());
  if (model.is_classifier()) {
    Json rows = Json::array();
    for (const double label : predictions) rows.push_back(labels[class_of(model, label)]);
    return rows;
  }
  const std::vector<double> targets = decode_targets(model.schema(), predictions);
  const bool are_lists = model.outputs() > 1 || model.problem().task == Task::transform;
  return are_lists ? as_lists<double>(targets, outcome.rows) : Json(targets);
}

/// The low end and then the high one, for each target of each row.
std::vector<double> interval_ends(const std::vector<double>& targets,
                                  const std::vector<double>& margins) {
  std::vector<double> ends;
  for (std::size_t k = 0; k < margins.size(); ++k)
    ends.insert(ends.end(), {targets[k] - margins[k], targets[k] + margins[k]});
  return ends;
}

/// Whether a spreadsheet would take the text for one.
bool is_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first == text.npos) return false;
  text = text.substr(first, text.find_last_not_of(' ') + 1 - first);
  return text.size() > 1 && text.find_first_of("=+-@") == 0 && !io::parse_number(text) &&
         !io::parse_number(text, ',');
}

std::string entries_of(const Json& list) {
  std::string text = json_text(list);
  text.front() = ',';
  text.pop_back();
  return text;
}

}  // namespace

std::string PredictionLines::as_cell(const std::string& text, bool is_label) {
  std::string cell = io::printable(text);
  if (is_formula(cell)) cell.insert(0, 1, '\'');
  if (cell != text && (is_label || !std::exchange(has_changed_a_kept_cell_, true))) {
    console_.warn(
        fmt::format("The {} {} is written as {}, so that it stays text; --json has it exactly.",
                    is_label ? "label" : "cell", io::quote(text), io::quote(cell)));
  }
  if (cell.find_first_of(",;\"") == cell.npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

const std::string& PredictionLines::cell_of(double label) {
  const auto [cell, is_new] = cells_.try_emplace(label);
  if (is_new) {
    cell->second = model_.is_one_class() ? io::format_number(label)
                                         : as_cell(decode_label(model_, label), true);
  }
  return cell->second;
}

std::string PredictionLines::header() {
  if (!extras_.probabilities && !extras_.coverage) return {};
  std::string text;
  for (const std::string& name : extras_.kept) text += as_cell(name, false) + ',';
  if (extras_.probabilities) {
    text += model_.is_one_class() ? "prediction,normal,outlier" : "prediction";
    for (const double label : model_.classes()) text += ',' + cell_of(label);
    return text + '\n';
  }
  const Index targets = model_.outputs();
  const auto number = [&](Index k) { return targets == 1 ? "" : fmt::format(" {}", k + 1); };
  for (Index k = 0; k < targets; ++k) text += fmt::format("prediction{},", number(k));
  for (Index k = 0; k < targets; ++k) text += fmt::format("low{0},high{0},", number(k));
  text.back() = '\n';
  return text;
}

std::string PredictionLines::next(const Outcome& outcome) {
  const Predictions& made = outcome.predictions;
  const std::vector<double> targets =
      gives_labels(model_) ? std::vector<double>() : decode_targets(model_.schema(), made.values);
  const std::vector<double> ends = interval_ends(targets, outcome.margins);
  const std::span<const double> more = extras_.probabilities ? made.probabilities : ends;
  std::string text = std::exchange(has_started_, true) ? "" : header();
  for (Index row = 0; row < outcome.rows; ++row) {
    for (const std::string& cell : row_of(outcome.kept, row, outcome.rows))
      text.append(as_cell(cell, false)).push_back(',');
    if (gives_labels(model_)) text.append(cell_of(made.values[row])).push_back(',');
    for (const std::span<const double> numbers : {std::span(targets), more}) {
      for (const double number : row_of(numbers, row, outcome.rows))
        text.append(io::format_number(number)).push_back(',');
    }
    text.back() = '\n';
  }
  return text;
}

std::map<std::string, std::string> prediction_entries(const Model& model, const Json& labels,
                                                      const Extras& extras,
                                                      const Outcome& outcome) {
  const Predictions& made = outcome.predictions;
  std::map<std::string, std::string> entries{
      {"predictions", entries_of(as_json(model, labels, outcome))}};
  if (!extras.kept.empty()) entries["kept"] = entries_of(as_lists(outcome.kept, outcome.rows));
  if (extras.probabilities)
    entries["probabilities"] = entries_of(as_lists<double>(made.probabilities, outcome.rows));
  if (extras.coverage) {
    const std::vector<double> ends =
        interval_ends(decode_targets(model.schema(), made.values), outcome.margins);
    entries["intervals"] = entries_of(as_lists<double>(ends, outcome.rows));
  }
  return entries;
}

}  // namespace mercer::cli
