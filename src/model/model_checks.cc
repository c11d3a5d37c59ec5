#include "model/model_checks.h"

#include <fmt/core.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

#include "data/matrix_rows.h"
#include "kernels/kernels.h"
#include "model/layout.h"
#include "model/probabilities.h"
#include "model/routing.h"

namespace mercer {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(fmt::format("the model is inconsistent: {}", what));
}

void check_classes(const ModelParts& parts) {
  const Index classes = std::ssize(parts.classes);
  require(classes >= 2 && classes <= max_classes, "it has too few classes, or too many");
  require(
      are_finite(parts.classes) &&
          std::ranges::adjacent_find(parts.classes, std::greater_equal()) == parts.classes.end(),
      "its classes are not finite and rising");
  require(std::ssize(parts.intercepts) == pair_count(classes),
          "it does not have one intercept for each pair of classes");
  std::vector<Index> order = parts.class_order;
  std::ranges::sort(order);
  require(order.empty() || order == all_indices(classes),
          "its order does not have each class once");
}

void check_expansion(const Expansion& own, Index outputs, const ModelParts& parts) {
  const MatrixView& vectors = own.support_vectors;
  const Index size = vectors.rows();
  require(std::ssize(own.intercepts) == outputs, "a cell or a split has the wrong outputs");
  require(vectors.columns() == parts.support_vectors.columns(), "its rows differ in width");
  require(own.class_sizes.empty() ||
              (own.class_sizes.size() == parts.classes.size() &&
               outputs == std::ssize(parts.intercepts) &&
               std::ranges::all_of(own.class_sizes, [&](Index n) { return n >= 0 && n <= size; }) &&
               std::reduce(own.class_sizes.begin(), own.class_sizes.end()) == size),
          "its class sizes do not add up to its support vectors");
  require(std::ssize(own.support) == size &&
              std::ranges::all_of(
                  own.support, [&](Index row) { return row >= -1 && row < parts.training_rows; }),
          "its support vectors do not each have a training row");
  require(std::ssize(own.coefficients) == Layout(own).height() * size,
          "its coefficients do not match its support vectors");
  require(are_finite(own.coefficients) && are_finite(own.intercepts),
          "a coefficient or an intercept is not finite");
  check_contents(vectors);
  if (!std::holds_alternative<Precomputed>(parts.problem.kernel)) return;
  require(vectors.columns() == 1, "a precomputed kernel's support vectors are not one column");
  for (Index j = 0; j < size; ++j) {
    require(own.support[j] >= 0 && value_at(vectors, j, 0) == static_cast<double>(own.support[j]),
            "a precomputed kernel's support vectors are not their rows' numbers");
  }
}

void check_partition(const ModelParts& parts) {
  const auto& [splits, cells] = parts.partition;
  require(cells.size() == splits.size() + 1 || (cells.empty() && splits.empty()),
          "it does not have one more cell than splits");
  for (const Expansion& cell : cells) check_expansion(cell, std::ssize(parts.intercepts), parts);
  std::set<Index> children;
  for (Index k = 0; k < std::ssize(splits); ++k) {
    const Split& split = splits[k];
    for (const Index child : {split.below, split.above}) {
      require((child < 0 ? flip_cell(child) < std::ssize(cells)
                         : child > k && child < std::ssize(splits)) &&
                  children.insert(child).second,
              "its splits do not make a tree");
    }
    require(std::isfinite(split.threshold) && std::isfinite(split.width) && split.width >= 0 &&
                split.column >= -1 && split.column < parts.support_vectors.columns(),
            "a split is out of range");
    if (split.column < 0) check_expansion(split.score, 1, parts);
  }
}

void check_fourier(const FourierFeatures& fourier, const ModelParts& parts) {
  const MatrixView& frequencies = fourier.frequencies;
  const Index outputs = std::ssize(parts.intercepts);
  const bool is_one_each = parts.problem.task == Task::transform;
  require(!is_one_each || frequencies.rows() == outputs, "it does not have one output for each ω");
  require(frequencies.columns() == parts.support_vectors.columns() && frequencies.columns() > 0 &&
              !frequencies.is_sparse() && are_finite(fourier.weights) &&
              std::ssize(fourier.weights) == 2 * frequencies.rows() * (is_one_each ? 1 : outputs),
          "its random features do not match their weights");
  check_contents(frequencies);
}

void check_calibration(const ModelParts& parts) {
  const auto& [slopes, offsets, scales, marks] = parts.calibration;
  const bool is_one_class = parts.problem.task == Task::one_class;
  const auto holds = [](const std::vector<double>& values, bool may, std::size_t count) {
    return values.empty() || (may && values.size() == count && are_finite(values));
  };
  const std::size_t outputs = parts.intercepts.size();
  require(holds(slopes, !parts.classes.empty(), outputs) && offsets.size() == slopes.size() &&
              are_finite(offsets) &&
              holds(scales, parts.classes.empty() && !is_one_class, outputs) &&
              holds(marks, is_one_class, density_mark_count) && std::ranges::is_sorted(marks),
          "its probabilities do not match its outputs");
}

void check_insight(const Insight& insight, const ModelParts& parts) {
  const Index targets = std::ssize(insight.spread.intercepts);
  const auto are_sizes = [](const std::vector<double>& values) {
    return are_finite(values) && std::ranges::all_of(values, [](double v) { return v >= 0; });
  };
  require(are_sizes({insight.bend}) && insight.sharpness >= 1 &&
              insight.sharpness <= most_sharpness && are_sizes(insight.errors) &&
              are_sizes(insight.importances) &&
              (targets == 0 ? insight.errors.empty()
                            : parts.classes.empty() && std::ssize(insight.errors) % targets == 0),
          "what it knows of its own errors does not match its outputs");
  if (targets > 0) check_expansion(insight.spread, std::ssize(parts.intercepts), parts);
}

}  // namespace

void check_parts(const ModelParts& parts) {
  const bool classifies = is_classification(parts.problem);
  if (classifies) {
    check_classes(parts);
  } else {
    require(parts.classes.empty() && parts.class_sizes.empty() && parts.class_order.empty(),
            "it has classes but regresses");
    require(!parts.intercepts.empty(), "it has no output");
  }
  Problem problem = parts.problem;
  // A fit needs ν, but a LIBSVM file's model does not know it. Any will do for the other checks.
  if (problem.task == Task::one_class && !problem.nu) problem.nu = 1;
  check_problem(problem, classifies ? 1 : std::ssize(parts.intercepts));
  check_expansion(parts, std::ssize(parts.intercepts), parts);
  check_partition(parts);
  check_calibration(parts);
  if (parts.insight) check_insight(*parts.insight, parts);
  if (parts.fourier) check_fourier(*parts.fourier, parts);
  require(problem.task != Task::transform ||
              (parts.partition.cells.empty() && (!parts.fourier || parts.support.empty())),
          "a transformer is one expansion, or random features alone");
  require(parts.prediction_tolerance >= 0, "its prediction tolerance is negative");
  require(parts.schema.labels.empty() || parts.schema.labels.size() == parts.classes.size(),
          "it does not have one label for each class");
}

void check_rows(const Kernel& kernel, const MatrixView& x) {
  // A precomputed matrix may be far larger than what is read of it, which is checked then.
  if (std::holds_alternative<Precomputed>(kernel) && !x.is_sparse()) return;
  check_contents(x);
  check_domain(kernel, x);
}

void check_rows_to_predict(const Model& model, const MatrixView& x) {
  const Kernel& kernel = model.problem().kernel;
  if (std::holds_alternative<Precomputed>(kernel) && x.columns() != model.features()) {
    throw std::invalid_argument(
        fmt::format("X is {} × {}, but a precomputed kernel needs {} × {}: a column for each "
                    "training row",
                    x.rows(), x.columns(), x.rows(), model.features()));
  }
  if (!x.is_sparse() && x.columns() != model.features()) {
    throw std::invalid_argument(fmt::format("X has {} features, but the model was fitted on {}",
                                            x.columns(), model.features()));
  }
  check_rows(kernel, x);
}

}  // namespace mercer
