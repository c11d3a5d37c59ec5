/// Which output each of an expansion's coefficients serves.
#pragma once

#include <mercer/model.h>

#include "model/problem.h"

namespace mercer {

/// Consecutive support vectors whose rows of coefficients serve the same outputs.
struct Group {
  Index number;
  Index begin;
  Index end;
};

class Layout {
 public:
  explicit Layout(const Expansion& expansion)
      : expansion_(expansion), classes_(std::ssize(expansion.class_sizes)) {}

  [[nodiscard]] Index size() const { return expansion_.support_vectors.rows(); }
  /// The rows of coefficients.
  [[nodiscard]] Index height() const {
    return classes_ > 0 ? classes_ - 1 : std::ssize(expansion_.intercepts);
  }
  /// One for each class, or just one.
  [[nodiscard]] std::vector<Group> groups() const {
    if (classes_ == 0) return {{0, 0, size()}};
    std::vector<Group> result;
    for (Index own = 0, begin = 0; own < classes_; begin = result[own++].end) {
      result.push_back({own, begin, begin + expansion_.class_sizes[own]});
    }
    return result;
  }
  /// The same, but that two classes are one, as they serve the same pair.
  [[nodiscard]] std::vector<Group> runs() const {
    return height() > 1 ? groups() : std::vector<Group>{{0, 0, size()}};
  }
  [[nodiscard]] Index output(const Group& group, Index row) const {
    return classes_ > 0 ? pair_of_row(group.number, row, classes_) : row;
  }

  /// Calls visit(support vector, output, coefficient) for every coefficient.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (const Group& group : groups()) {
      for (Index r = 0; r < height(); ++r) {
        const Index served = output(group, r);
        for (Index j = group.begin; j < group.end; ++j) {
          visit(j, served, expansion_.coefficients[r * size() + j]);
        }
      }
    }
  }

 private:
  const Expansion& expansion_;
  Index classes_;
};

/// Multiplies the coefficients and the intercepts.
inline void scale(Expansion& expansion, double factor) {
  for (double& coefficient : expansion.coefficients) coefficient *= factor;
  for (double& intercept : expansion.intercepts) intercept *= factor;
}

}  // namespace mercer
