// Labels and targets in the user's terms: decoding, and class weights.
#include <fmt/core.h>
#include <mercer/encoding.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "io/numbers.h"
#include "io/text.h"
#include "tables/lookup.h"
#include "tables/target_encoders.h"

namespace mercer {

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
  const std::vector<std::string> labels = io::label_texts(training.classes, training.schema.labels);
  const auto position = io::Lookup::of_levels(labels).find_cell(text, '.');
  if (!position) {
    throw std::invalid_argument(fmt::format("there is no class {}; the classes are {}",
                                            io::quote(text), io::quote_list(labels)));
  }
  return training.classes.at(*position);
}

std::map<double, double> balanced_class_weights(const std::map<double, Index>& class_rows) {
  Index rows = 0;
  for (const auto& [label, count] : class_rows) rows += count;
  std::map<double, double> weights;
  for (const auto& [label, count] : class_rows)
    weights[label] =
        static_cast<double>(rows) / static_cast<double>(std::ssize(class_rows) * count);
  return weights;
}

std::map<double, double> balanced_class_weights(std::span<const double> labels) {
  std::map<double, Index> counts;
  for (const double label : labels) ++counts[label];
  return balanced_class_weights(counts);
}

std::map<double, double> balanced_class_weights(const EncodedData& data) {
  return data.whole ? balanced_class_weights(data.whole->class_rows())
                    : balanced_class_weights(data.targets().values);
}

}  // namespace mercer
