// Labels and targets in the user's terms: decoding, class weights and scores.
#include <fmt/core.h>
#include <mercer/encoding.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "io/numbers.h"
#include "io/text.h"
#include "tables/lookup.h"

namespace mercer {
namespace {

std::map<double, double> balance(const std::map<double, Index>& counts, Index rows) {
  std::map<double, double> weights;
  for (const auto& [label, count] : counts)
    weights[label] = static_cast<double>(rows) / static_cast<double>(std::ssize(counts) * count);
  return weights;
}

}  // namespace

std::string decode_label(const Model& model, double label) {
  const std::vector<double>& classes = model.classes();
  const auto found = std::ranges::lower_bound(classes, label);
  if (found == classes.end() || *found != label) {
    throw std::invalid_argument(fmt::format("{} is not one of the model's classes", label));
  }
  const std::vector<std::string>& labels = model.schema().labels;
  return labels.empty() ? io::format_number(label) : labels.at(found - classes.begin());
}

std::vector<double> decode_targets(const Schema& schema, std::vector<double> predictions) {
  for (double& value : predictions) value = value * schema.target_scale + schema.target_centre;
  return predictions;
}

double encode_label(const EncodedDataset& training, std::string_view text) {
  std::vector<std::string> labels = training.schema.labels;
  if (labels.empty()) {
    for (const double label : training.classes) labels.push_back(io::format_number(label));
  }
  const auto position = io::find_level(io::Lookup(labels, io::value_key), text, '.');
  if (!position) {
    throw std::invalid_argument(fmt::format("there is no class {}; the classes are {}",
                                            io::quote(text), io::quote_list(labels)));
  }
  return training.classes.at(*position);
}

std::map<double, double> balanced_class_weights(std::span<const double> labels) {
  std::map<double, Index> counts;
  for (const double label : labels) ++counts[label];
  return balance(counts, std::ssize(labels));
}

std::map<double, double> balanced_class_weights(const EncodedData& data) {
  return data.whole ? balance(data.whole->class_rows(), data.whole->rows)
                    : balanced_class_weights(data.targets().values);
}

Score& Score::operator+=(const Score& more) {
  if (rows == 0) return *this = more;
  if (more.rows == 0) return *this;
  const auto own = static_cast<double>(rows), added = static_cast<double>(more.rows);
  if (accuracy && more.accuracy)
    accuracy = (std::round(*accuracy * own) + std::round(*more.accuracy * added)) / (own + added);
  if (rmse && more.rmse) {
    rmse = std::hypot(*rmse * std::sqrt(own / (own + added)),
                      *more.rmse * std::sqrt(added / (own + added)));
  }
  rows += more.rows;
  return *this;
}

Score score(const Model& model, const EncodedData& data, std::span<const double> predictions) {
  const std::span<const double> truth = data.targets().values;
  if (truth.empty()) return {};
  if (predictions.size() != truth.size()) {
    throw std::invalid_argument(
        fmt::format("there are {} predictions for {} targets", predictions.size(), truth.size()));
  }
  Score result;
  double right = 0, error_norm = 0;
  for (Index start = 0; start < std::ssize(predictions); start += data.y_columns) {
    const auto targets = truth.subspan(start, data.y_columns);
    if (std::ranges::any_of(targets, [](double y) { return std::isnan(y); })) continue;
    ++result.rows;
    right += predictions[start] == targets[0] ? 1 : 0;
    for (Index j = 0; j < data.y_columns; ++j)
      error_norm = std::hypot(error_norm, predictions[start + j] - targets[j]);
  }
  if (result.rows == 0) return result;
  const auto count = static_cast<double>(result.rows * data.y_columns);
  if (model.is_classifier() || model.is_one_class()) {
    result.accuracy = right / count;
  } else {
    result.rmse = error_norm / std::sqrt(count) * model.schema().target_scale;
  }
  return result;
}

}  // namespace mercer
