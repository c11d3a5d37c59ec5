#include "gram/fourier.h"

#include <algorithm>
#include <cmath>

#include "compute/dense.h"
#include "compute/random.h"
#include "compute/waves.h"
#include "kernels/rules.h"

namespace mercer {

bool has_fourier_features(const Kernel& kernel) {
  return kernel_rules(kernel).spectrum.has_value();
}

Matrix draw_frequencies(const Kernel& kernel, Index count, Index columns, std::uint64_t seed,
                        Meter& meter) {
  const FourierSpectrum spectrum = kernel_rules(kernel).spectrum.value();
  Random random(seed);
  std::vector<double> values(count * columns);
  if (!spectrum.is_isotropic) {
    for (double& value : values) value = spectrum.draw(random);
    return {std::move(values), count, columns};
  }

  // Among many columns random directions are nearly orthogonal as they are, so blocks may be less.
  const Index block = std::clamp<Index>((1 << 20) / columns, 1, columns);
  std::vector<double> squares(count);
  for (Index j = 0; j < count; ++j) {
    meter.check();
    double* row = &values[j * columns];
    for (Index f = 0; f < columns; ++f) row[f] = random.normal();
    // A normal vector's length is independent of its direction, so it keeps its own.
    const double length = std::sqrt(dot(row, row, columns)) * spectrum.draw(random);
    for (Index k = j - j % block; k < j; ++k) {
      const double* earlier = &values[k * columns];
      if (squares[k] > 0)
        add_scaled(row, -dot(row, earlier, columns) / squares[k], earlier, columns);
    }
    const double factor = length / std::sqrt(dot(row, row, columns));
    for (Index f = 0; f < columns; ++f) row[f] *= factor;
    squares[j] = length * length;
  }
  return {std::move(values), count, columns};
}

void FourierMap::for_each_row(
    const MatrixView& x, Indices rows, Meter& meter,
    const std::function<void(Index, std::span<const double>)>& visit) const {
  meter.charge(std::ssize(rows) * angles_.size());  // The angles charge the other half.
  angles_.for_each_row(x, rows, meter, [&](Index k, std::span<const double> angles) {
    Buffer<double> waves(size());
    sines_and_cosines(angles, waves.data());
    visit(k, {waves.data(), 2 * angles.size()});
  });
}

}  // namespace mercer
