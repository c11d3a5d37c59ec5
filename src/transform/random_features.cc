#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/transform.h>

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "compute/random.h"
#include "compute/resources.h"
#include "gram/fourier.h"
#include "kernels/kernels.h"
#include "transform/unlabelled.h"

namespace mercer {
namespace {

void check_random_features(const Kernel& kernel, Index columns, Index count) {
  check_kernel(kernel);
  if (!has_fourier_features(kernel)) {
    throw std::invalid_argument(fmt::format(
        "random features need a shift-invariant kernel (rbf, laplacian or matern), not {}",
        name(kernel)));
  }
  if (columns < 1 || count < 1) {
    throw std::invalid_argument(fmt::format(
        "random features need at least one column and one feature, not {} and {}", columns, count));
  }
  if (count > usable_memory() / 16 / columns) {
    throw MemoryLimitError(fmt::format(
        "{} random features of {} columns need {:.0f}M, which this machine lacks", count, columns,
        0x1p-16 * static_cast<double>(count) * static_cast<double>(columns)));
  }
}

}  // namespace

Model random_features(const Kernel& kernel, const MatrixView& frequencies,
                      std::span<const double> phases) {
  const Index count = frequencies.rows();
  const Index columns = frequencies.columns();
  check_random_features(kernel, columns, count);
  if (std::ssize(phases) != count) {
    throw std::invalid_argument(
        fmt::format("there are {} frequencies, but {} phases", count, phases.size()));
  }
  check_contents(frequencies);
  std::vector<double> values(count * columns);
  std::vector<double> weights;
  const double amplitude = std::sqrt(2 / static_cast<double>(count));
  for (Index j = 0; j < count; ++j) {
    for_each_nonzero(frequencies, j,
                     [&](Index column, double value) { values[j * columns + column] = value; });
    weights.push_back(amplitude * std::cos(phases[j]));
    weights.push_back(-amplitude * std::sin(phases[j]));
  }
  ModelParts parts{{.support_vectors = Matrix(std::vector<double>(), 0, columns),
                    .intercepts = std::vector<double>(count)}};
  parts.problem = transformation(kernel);
  parts.fourier = {Matrix(std::move(values), count, columns), std::move(weights)};
  parts.report.method = Method::features;
  return Model(std::move(parts));
}

Model random_features(const Kernel& kernel, Index columns, Index count, std::uint64_t seed) {
  check_random_features(kernel, columns, count);
  Meter meter;
  Random random(~seed);
  std::vector<double> phases(count);
  for (double& phase : phases) phase = 2 * std::numbers::pi * random.uniform();
  return random_features(kernel, draw_frequencies(kernel, count, columns, seed, meter), phases);
}

}  // namespace mercer
