#include "training/training_set.h"

namespace mercer {

TrainingSet::TrainingSet(TrainingData data)
    : TrainingData(std::move(data)), class_of_(classifies() ? rows() : 0), weights_(rows()) {
  weighted_rows_.reserve(total_weighted());
  for (Index row = 0; row < rows(); ++row) {
    if (classifies()) class_of_[row] = static_cast<std::int32_t>(find_class(row));
    weights_[row] = weight_in(class_of(row), row);
    if (weights_[row] > 0) weighted_rows_.push_back(row);
  }
}

TrainingSet TrainingSet::without(Indices dropped) const {
  TrainingSet rest = *this;
  for (const Index row : dropped) rest.weights_[row] = 0;
  std::erase_if(rest.weighted_rows_, [&](Index row) { return rest.weights_[row] == 0; });
  return rest;
}

}  // namespace mercer
