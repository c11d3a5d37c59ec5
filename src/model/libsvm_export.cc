// From a Model to a LIBSVM file, which lists the classes in the order that settles ties.
#include <fmt/core.h>
#include <mercer/dataset.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <mercer/files.h>
#include "data/matrix_rows.h"
#include "model/class_order.h"
#include "model/layout.h"
#include "model/libsvm_file.h"
#include "model/libsvm_names.h"

namespace mercer {
namespace {

void check_exportable(const Model& model) {
  const auto refuse_if = [](bool fault, std::string_view what) {
    if (fault) throw std::invalid_argument(fmt::format("a LIBSVM model cannot hold {}", what));
  };
  const auto is_encoded = [](const ColumnEncoding& column) {
    return column.kind != ColumnEncoding::Kind::number || column.centre != 0 || column.scale != 1;
  };
  const Problem& problem = model.problem();
  refuse_if(io::find_libsvm_kernel(problem.kernel) == nullptr,
            fmt::format("the {} kernel", name(problem.kernel)));
  const double degree = parameters(problem.kernel).degree;
  refuse_if(degree != std::floor(degree), "a fractional degree");
  refuse_if(!model.parts().is_in_kernel_space(), "cells or random features");
  refuse_if(problem.task == Task::transform, "a transformation");
  refuse_if(!model.is_classifier() && model.outputs() > 1, "several targets");
  refuse_if(!model.schema().labels.empty(), "labels that are text");
  refuse_if(std::ranges::any_of(model.schema().columns, is_encoded),
            "columns that are standardised, one-hot encoded or left out");
  refuse_if(model.features() - 1 + model.schema().first_index.value_or(1) > max_feature_index,
            "this many features");
}

SvmType type_of(const Model& model) {
  if (const std::optional<SvmType> type = imported_type(model)) return *type;
  if (model.is_one_class()) return SvmType::one_class;
  if (model.is_classifier()) return model.problem().nu ? SvmType::nu_svc : SvmType::c_svc;
  return model.problem().nu ? SvmType::nu_svr : SvmType::epsilon_svr;
}

void export_pairs(const ModelParts& parts, io::LibsvmFile& file) {
  ClassOrder(parts).for_each_pair([&](Index, Index, Index pair, double sign) {
    file.rho.push_back(-sign * parts.intercepts[pair]);
    if (parts.calibration.slopes.empty()) return;
    file.calibration.slopes.push_back(parts.calibration.slopes[pair]);
    file.calibration.offsets.push_back(sign * parts.calibration.offsets[pair]);
  });
}

/// Returns the model's vector for each line. In the file a vector serves only one class's pairs, so
/// one that serves them all is listed under every class but the last, for its pairs with later
/// ones.
std::vector<Index> export_classes(const ModelParts& parts, io::LibsvmFile& file) {
  const ClassOrder order(parts);
  const Layout layout(parts);
  const std::vector<Group> groups = layout.groups();
  const bool is_grouped = !parts.class_sizes.empty();
  const auto coefficient = [&](Index i, Index j, Index vector) {
    if (!is_grouped && j < i) return 0.0;
    const Index row = coefficient_row(order[i], order[j]);
    const Index at = is_grouped ? row : pair_of_row(order[i], row, order.size());
    const double sign = (i < j) == (order[i] < order[j]) ? 1 : -1;
    return sign * parts.coefficients[at * layout.size() + vector];
  };
  std::vector<Index> vectors;
  for (Index i = 0; i < order.size(); ++i) {
    const Group group = is_grouped ? groups[order[i]] : i + 1 < order.size() ? groups[0] : Group{};
    file.labels.push_back(parts.classes[order[i]]);
    file.class_sizes.push_back(group.end - group.begin);
    for (Index vector = group.begin; vector < group.end; ++vector) {
      vectors.push_back(vector);
      for (Index j = 0; j < order.size(); ++j) {
        if (j != i) file.coefficients.push_back(coefficient(i, j, vector));
      }
    }
  }
  return vectors;
}

/// The file has no place for a target's scale, so its values come in the target's own units.
void export_one_output(const ModelParts& parts, io::LibsvmFile& file) {
  const double scale = parts.schema.target_scale;
  file.rho = {-(scale * parts.intercepts[0] + parts.schema.target_centre)};
  file.coefficients = parts.coefficients;
  file.calibration = parts.calibration;
  for (double& value : file.coefficients) value *= scale;
  for (double& value : file.calibration.laplace_scales) value *= scale;
}

void export_vectors(const ModelParts& parts, Indices vectors, io::LibsvmFile& file) {
  if (!std::holds_alternative<Precomputed>(file.kernel)) {
    file.vectors = take_rows(parts.support_vectors, vectors);
    file.first_index = parts.schema.first_index.value_or(1);
    return;
  }
  std::vector<double> numbers;
  for (const Index j : vectors) numbers.push_back(static_cast<double>(parts.support[j] + 1));
  file.vectors = Matrix(std::move(numbers), std::ssize(vectors), 1);
  file.first_index = 0;
}

}  // namespace

io::LibsvmFile io::to_libsvm_file(const Model& model) {
  check_exportable(model);
  const ModelParts& parts = model.parts();
  LibsvmFile file{.type = type_of(model), .kernel = parts.problem.kernel};
  if (model.is_classifier()) {
    export_pairs(parts, file);
    export_vectors(parts, export_classes(parts, file), file);
  } else {
    export_one_output(parts, file);
    export_vectors(parts, all_indices(parts.support_vectors.rows()), file);
  }
  return file;
}

std::string to_libsvm(const Model& model) {
  return io::format_libsvm_file(io::to_libsvm_file(model));
}

void save_libsvm(const Model& model, const std::filesystem::path& path) {
  io::write_atomically(path, to_libsvm(model));
}

}  // namespace mercer
