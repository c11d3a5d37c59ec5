// Writes a LIBSVM model file. Features get all their digits, where LIBSVM gives them eight.
#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <limits>

#include "data/matrix_rows.h"
#include "io/numbers.h"
#include "model/libsvm_file.h"
#include "model/libsvm_names.h"

namespace mercer::io {
namespace {

std::string format_real(double value) { return fmt::format("{:.17g}", value == 0 ? 0.0 : value); }

/// LIBSVM would wrap a large integer around. A point makes it refuse the file instead.
std::string format_label(double label) {
  const std::string text = format_number(label);
  return is_libsvm_label(label) || !parse_integer(text) ? text : text + ".0";
}

template <class Values, class Format>
std::string format_line(std::string_view key, const Values& values, Format format) {
  std::string line(key);
  for (const auto value : values) line.append(" ").append(format(value));
  return line + '\n';
}

std::string format_header(const LibsvmFile& file) {
  const LibsvmKernel& kind = *find_libsvm_kernel(file.kernel);
  const auto [gamma, coef0, degree] = parameters(file.kernel);
  std::string text = fmt::format("svm_type {}\nkernel_type {}\n", name(file.type), kind.name);
  if (kind.has_degree) text += fmt::format("degree {}\n", degree);
  if (kind.has_gamma) text += fmt::format("gamma {}\n", format_real(gamma));
  if (kind.has_coef0) text += fmt::format("coef0 {}\n", format_real(coef0));
  text += fmt::format("nr_class {}\ntotal_sv {}\n", file.class_count(), file.vectors.rows());
  text += format_line("rho", file.rho, format_real);
  const auto add_if_any = [&](std::string_view key, const auto& values, auto format) {
    if (!values.empty()) text += format_line(key, values, format);
  };
  const auto& [slopes, offsets, laplace_scales, density_marks] = file.calibration;
  add_if_any("label", file.labels, format_label);
  add_if_any("probA", file.classifies() ? slopes : laplace_scales, format_real);
  add_if_any("probB", offsets, format_real);
  add_if_any("prob_density_marks", density_marks, format_real);
  add_if_any("nr_sv", file.class_sizes, [](Index size) { return fmt::to_string(size); });
  return text;
}

}  // namespace

bool is_libsvm_label(double label) {
  using Int = std::numeric_limits<std::int32_t>;
  return label == std::floor(label) && label >= Int::min() && label <= Int::max();
}

std::string format_libsvm_file(const LibsvmFile& file) {
  std::string text = format_header(file) + "SV\n";
  auto coefficient = file.coefficients.begin();
  for (Index row = 0; row < file.vectors.rows(); ++row) {
    for (Index k = 0; k < file.coefficients_each(); ++k) {
      text.append(format_real(*coefficient++)).push_back(' ');
    }
    for_each_nonzero(file.vectors, row, [&](Index column, double value) {
      fmt::format_to(std::back_inserter(text), "{}:{} ", column + file.first_index, value);
    });
    text.push_back('\n');
  }
  return text;
}

}  // namespace mercer::io
