// What an automatic fit takes from a table, beyond its encoding.
#include <fmt/core.h>
#include <mercer/auto.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "data/moments.h"
#include "training/rows.h"

namespace mercer {

EncodedDataset encode_with_targets(const Dataset& data, const Targets& y, bool classifies,
                                   TrainingOptions options) {
  if (std::ssize(y.values) != data.rows() * y.columns ||
      (!y.weights.empty() && std::ssize(y.weights) != data.rows())) {
    throw std::invalid_argument(
        fmt::format("X has {} rows, but y or the weights have a different length", data.rows()));
  }
  options.has_target = false;
  EncodedDataset training = encode_for_training(data, options);
  training.task = classifies ? Task::classify : Task::regress;
  EncodedData& rows = training.data;
  rows.y.assign(y.values.begin(), y.values.begin() + rows.x.rows() * y.columns);
  rows.y_columns = y.columns;
  if (!y.weights.empty()) rows.weights.assign(y.weights.begin(), y.weights.begin() + rows.x.rows());
  if (classifies || !std::ranges::all_of(rows.y, [](double value) { return std::isfinite(value); }))
    return training;
  const auto [mean, deviation] = io::moments(rows.y);
  Schema& schema = training.schema;
  schema.target_centre = mean;
  schema.target_scale = deviation > 0 ? deviation : 1;
  for (double& value : rows.y) value = (value - mean) / schema.target_scale;
  return training;
}

std::vector<Index> groups_in(const Dataset& data, const EncodedDataset& training,
                             const std::string& column) {
  const Problem problem{.loss = Squared{}, .task = training.task};
  const Rows rows(training.data.x, training.data.targets(), problem);
  const EncodedData again = encode(data, with_schema(Model(rows.blank_model()), training.schema),
                                   {.purpose = EncodeOptions::Purpose::certify, .keep = {column}});
  std::unordered_map<std::string_view, Index> numbers;
  std::vector<Index> groups;
  groups.reserve(again.kept.size());
  for (const std::string& cell : again.kept)
    groups.push_back(numbers.emplace(cell, numbers.size()).first->second);
  return groups;
}

}  // namespace mercer
