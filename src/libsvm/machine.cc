#include "libsvm/machine.h"

#include <mercer/fit.h>

#include <algorithm>

#include "io/kernel_rows.h"
#include "libsvm/fit_log.h"
#include "model/class_order.h"
#include "tables/feature_matrix.h"

namespace mercer::libsvm {
namespace {

/// For rows with these classes, if it classifies.
Problem pose(const Settings& settings, const std::vector<double>& labels) {
  Problem problem{.kernel = make_kernel(kernel_name(settings.kernel), settings.kernel_parameters)};
  if (settings.regresses()) problem.loss = EpsilonInsensitive{settings.epsilon};
  if (settings.has_c()) problem.c = settings.c;
  if (settings.has_nu()) problem.nu = settings.nu;
  if (settings.type == SvmType::one_class) problem.task = Task::one_class;
  if (settings.type == SvmType::c_svc) {
    problem.class_weights = settings.class_weights;
    std::erase_if(problem.class_weights, [&](const auto& weight) {
      return std::ranges::find(labels, weight.first) == labels.end();
    });
  }
  return problem;
}

Model with_file_conventions(const Model& model, const std::vector<double>& labels,
                            int first_index) {
  ModelParts parts = model.parts();
  parts.schema.first_index = first_index;
  for (const double label : labels) {
    parts.class_order.push_back(std::ranges::lower_bound(parts.classes, label) -
                                parts.classes.begin());
  }
  return Model(std::move(parts));
}

/// From places among the rows that were fitted, to the numbers that those rows have.
Matrix renumbered(const Matrix& vectors, const std::vector<Index>& numbers) {
  std::vector<double> column;
  for (Index j = 0; j < vectors.rows(); ++j) {
    const auto place = static_cast<Index>(value_at(vectors, j, 0));
    column.push_back(static_cast<double>(numbers[place - 1]));
  }
  return {std::move(column), vectors.rows(), 1};
}

/// Each row's most probable label, from a classifier's `probabilities`. Ties go as its votes' do.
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

std::vector<double> in_file_order(const Model& model, const std::vector<double>& probabilities) {
  const ClassOrder order(model.parts());
  std::vector<double> ordered;
  for (auto row = probabilities.begin(); row != probabilities.end(); row += order.size()) {
    for (Index place = 0; place < order.size(); ++place) ordered.push_back(row[order[place]]);
  }
  return ordered;
}

}  // namespace

Trained train_on(const LibsvmRows& rows, const Settings& settings) {
  const auto labels = settings.classifies() ? class_labels(rows) : std::vector<double>();
  const Problem problem = pose(settings, labels);
  if (labels.size() == 1) {
    return {{.type = settings.type, .kernel = problem.kernel, .labels = labels, .class_sizes = {0}},
            "Total nSV = 0\n",
            {"The training rows all have one label, so the model gives it to every row."}};
  }
  const bool is_precomputed = std::holds_alternative<Precomputed>(problem.kernel);
  const auto numbers = is_precomputed ? io::row_numbers(rows) : std::vector<Index>();
  const int first_index = rows.has_index_zero ? 0 : 1;
  const Matrix x =
      is_precomputed ? io::kernel_matrix(rows, numbers) : io::encode_features(rows, first_index, 1);

  const auto [fitted, report] = fit(x, rows.labels, problem, {}, settings.options);
  const Model model = with_file_conventions(fitted, labels, first_index);
  Trained trained{io::to_libsvm_file(model), fit_log(model, rows.labels), report.warnings};
  if (is_precomputed) trained.file.vectors = renumbered(trained.file.vectors, numbers);
  return trained;
}

Predictions predict_with(const io::LibsvmFile& file, const LibsvmRows& rows, bool probabilities,
                         const Execution& execution) {
  if (file.class_count() == 1) {
    return {std::vector(rows.rows(), file.labels[0]),
            std::vector(probabilities ? rows.rows() : 0, 1.0)};
  }
  const Model model = io::to_model(file);
  const Matrix x = std::holds_alternative<Precomputed>(file.kernel)
                       ? io::kernel_values(rows, model.features())
                       : io::encode_features(rows, file.first_index, model.features());
  if (!probabilities) return {model.predict(x, execution)};
  std::vector<double> shares = model.probabilities(x, execution);
  if (model.is_one_class()) return {model.predict(x, execution), std::move(shares)};
  return {most_probable(model, shares), in_file_order(model, shares)};
}

}  // namespace mercer::libsvm
