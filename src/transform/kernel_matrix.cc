#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/transform.h>

#include <mercer/sequences.h>
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/huge_pages.h"
#include "compute/parallel.h"
#include "compute/resources.h"
#include "gram/cross_kernel.h"
#include "kernels/kernels.h"
#include "model/model_checks.h"

namespace mercer {

std::vector<double> kernel_matrix(const Kernel& kernel, const MatrixView& a, const MatrixView& b,
                                  const Execution& execution) {
  check_kernel(kernel);
  if (!has_formula(kernel) && row_form(kernel) == RowForm::features)
    throw std::invalid_argument(fmt::format("a {} kernel has no formula", name(kernel)));
  if (a.columns() != b.columns()) {
    throw std::invalid_argument(
        fmt::format("the two sets of rows have {} and {} columns", a.columns(), b.columns()));
  }
  if (a.rows() == 0 || b.rows() == 0) return {};
  if (a.rows() > usable_memory() / bytes_of<double> / b.rows()) {
    throw MemoryLimitError(
        fmt::format("this machine lacks the memory for {} × {} kernel values", a.rows(), b.rows()));
  }
  std::vector<double> values;
  with_threads(execution.threads, [&] {
    check_rows(kernel, a);
    check_rows(kernel, b);
    values = zeros_on_huge_pages(a.rows() * b.rows());
    Meter meter({}, execution);
    try {
      CrossKernel(kernel, b).block(a, all_indices(a.rows()),
                                   row_pointers(values.data(), a.rows(), b.rows()), meter);
    } catch (const Interrupted&) {
      throw Cancelled();
    }
  });
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw_kernel_overflow();
  return values;
}

}  // namespace mercer
