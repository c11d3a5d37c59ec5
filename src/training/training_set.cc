#include "training/training_set.h"

namespace mercer {

TrainingSet::TrainingSet(Rows data)
    : Rows(std::move(data)), class_of_(classifies() ? rows() : 0), weights_(rows()) {
  weighted_rows_.reserve(total_weighted());
  for (Index row = 0; row < rows(); ++row) {
    if (classifies()) class_of_[row] = static_cast<std::int32_t>(find_class(row));
    weights_[row] = weight_in(class_of(row), row);
    if (weights_[row] > 0) weighted_rows_.push_back(row);
  }
}

}  // namespace mercer
