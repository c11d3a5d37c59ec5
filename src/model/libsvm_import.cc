// From a LIBSVM file to a Model, whose classes rise. Where that turns a pair around, the pair's
// decision value changes sign.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "data/matrix_rows.h"
#include "io/numbers.h"
#include "model/class_order.h"
#include "model/libsvm_file.h"
#include "model/libsvm_names.h"

namespace mercer {
namespace {

/// The model's metadata, which its own file keeps too.
std::string import_mark(std::string_view type) { return fmt::format("LIBSVM {}", type); }

Problem known_problem(const io::LibsvmFile& file) {
  if (file.classifies()) return {.kernel = file.kernel};
  if (file.type == SvmType::one_class) return {.kernel = file.kernel, .task = Task::one_class};
  return {.kernel = file.kernel, .loss = EpsilonInsensitive{}};
}

void import_classes(const io::LibsvmFile& file, ModelParts& parts) {
  if (file.class_count() == 1) {
    throw std::invalid_argument(
        fmt::format("it has only the class {}, which svm-predict gives for every row",
                    io::format_number(file.labels[0])));
  }
  parts.classes = file.labels;
  std::ranges::sort(parts.classes);
  parts.class_sizes.resize(file.class_count());
  for (Index place = 0; place < file.class_count(); ++place) {
    const Index own =
        std::ranges::lower_bound(parts.classes, file.labels[place]) - parts.classes.begin();
    parts.class_order.push_back(own);
    parts.class_sizes[own] = file.class_sizes[place];
  }
}

/// Since 1 − 1/(1 + exp(−a·f + b)) = 1/(1 + exp(a·f − b)), a turn keeps the slope.
void import_pairs(const io::LibsvmFile& file, ModelParts& parts) {
  ClassOrder(parts).for_each_pair([&](Index i, Index j, Index pair, double sign) {
    const Index listed = pair_index(i, j, file.class_count());
    parts.intercepts[pair] = -sign * file.rho[listed];
    if (file.calibration.slopes.empty()) return;
    parts.calibration.slopes[pair] = file.calibration.slopes[listed];
    parts.calibration.offsets[pair] = sign * file.calibration.offsets[listed];
  });
}

/// Regroups the vectors by rising class, and returns the file's row of each.
std::vector<Index> import_coefficients(const io::LibsvmFile& file, ModelParts& parts) {
  const ClassOrder order(parts);
  const Index size = file.vectors.rows();
  std::vector<Index> next(order.size());
  std::exclusive_scan(parts.class_sizes.begin(), parts.class_sizes.end(), next.begin(), Index{0});
  std::vector<Index> rows(size);
  for (Index i = 0, row = 0; i < order.size(); ++i) {
    for (const Index end = row + file.class_sizes[i]; row < end; ++row) {
      const Index column = next[order[i]]++;
      rows[column] = row;
      for (Index j = 0; j < order.size(); ++j) {
        if (j == i) continue;
        const double sign = (i < j) == (order[i] < order[j]) ? 1 : -1;
        parts.coefficients[coefficient_row(order[i], order[j]) * size + column] =
            sign * file.coefficients[row * file.coefficients_each() + coefficient_row(i, j)];
      }
    }
  }
  return rows;
}

void import_vectors(const io::LibsvmFile& file, Indices rows, ModelParts& parts) {
  if (!std::holds_alternative<Precomputed>(file.kernel)) {
    parts.support_vectors = take_rows(file.vectors, rows);
    parts.support.assign(rows.size(), -1);
    parts.schema.first_index = file.first_index;
    return;
  }
  parts.training_rows = 1;
  for (const Index row : rows) {
    const auto number = static_cast<Index>(value_at(file.vectors, row, 0));
    parts.support.push_back(number - 1);
    parts.training_rows = std::max(parts.training_rows, number);
  }
  parts.support_vectors =
      Matrix(std::vector<double>(parts.support.begin(), parts.support.end()), std::ssize(rows), 1);
  parts.schema.first_index = 1;
}

}  // namespace

std::string_view name(SvmType type) { return io::libsvm_types.at(static_cast<std::size_t>(type)); }

std::optional<SvmType> imported_type(const Model& model) {
  const auto* const found =
      std::ranges::find(io::libsvm_types, model.parts().metadata, import_mark);
  if (found == io::libsvm_types.end()) return {};
  return static_cast<SvmType>(found - io::libsvm_types.begin());
}

Model io::to_model(const LibsvmFile& file) {
  ModelParts parts{{.coefficients = file.coefficients, .intercepts = file.rho}};
  parts.problem = known_problem(file);
  parts.calibration = file.calibration;
  parts.metadata = import_mark(name(file.type));
  parts.report.notes = {
      "The model is from a LIBSVM file, which records neither C, nu and epsilon nor how the fit "
      "went."};
  if (file.classifies()) {
    import_classes(file, parts);
    import_pairs(file, parts);
    import_vectors(file, import_coefficients(file, parts), parts);
  } else {
    parts.intercepts = {-file.rho[0]};
    import_vectors(file, all_indices(file.vectors.rows()), parts);
  }
  return Model(std::move(parts));
}

}  // namespace mercer
