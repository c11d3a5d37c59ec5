#include "solvers/singular_rows.h"

#include <cmath>
#include <vector>

#include "compute/vectors.h"
#include "kernels/rounding.h"

namespace mercer {
namespace {

/// By the smaller of the angles that make u·v = 0. `excess` is ‖v‖² − ‖u‖².
void rotate_apart(double* u, double* v, Index size, double product, double excess) {
  const double cotangent = excess / (2 * product);  // Of twice the angle.
  const double tangent =
      std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::hypot(1.0, cotangent));
  const double cosine = 1 / std::hypot(1.0, tangent);
  const double sine = cosine * tangent;
  for (Index k = 0; k < size; ++k) {
    const double first = u[k];
    u[k] = cosine * first - sine * v[k];
    v[k] = sine * first + cosine * v[k];
  }
}

}  // namespace

void orthogonalise_rows(Rectangle<double> rows, double negligible, Meter& meter) {
  constexpr int most_sweeps = 60;
  const Index size = rows.columns;
  const double slack = epsilon(Precision::float64) * std::sqrt(static_cast<double>(size));
  std::vector<double> squares(rows.rows);
  const auto measure = [&](Index i) { squares[i] = dot(rows[i], rows[i], size); };
  for (Index i = 0; i < rows.rows; ++i) measure(i);
  bool has_moved = true;
  for (int sweep = 0; has_moved && sweep < most_sweeps; ++sweep) {
    has_moved = false;
    for (Index i = 0; i < rows.rows; ++i) {
      meter.check();
      for (Index j = i + 1; j < rows.rows; ++j) {
        if (squares[i] <= negligible || squares[j] <= negligible) continue;
        const double product = dot(rows[i], rows[j], size);
        if (std::abs(product) <= slack * std::sqrt(squares[i]) * std::sqrt(squares[j])) continue;
        rotate_apart(rows[i], rows[j], size, product, squares[j] - squares[i]);
        measure(i);
        measure(j);
        has_moved = true;
      }
    }
  }
}

}  // namespace mercer
