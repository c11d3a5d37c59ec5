#include "libsvm/most_probable.h"

#include "model/class_order.h"

namespace mercer::cli {

std::vector<double> most_probable(const Model& model, std::span<const double> probabilities) {
  const ClassOrder order(model.parts());
  std::vector<double> labels;
  for (auto row = probabilities.begin(); row != probabilities.end(); row += order.size()) {
    Index best = order[0];
    for (Index place = 1; place < order.size(); ++place) {
      if (row[order[place]] > row[best]) best = order[place];
    }
    labels.push_back(model.classes()[best]);
  }
  return labels;
}

}  // namespace mercer::cli
