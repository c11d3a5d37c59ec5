// Prints the Gaussian product's rate in entries per second: mercer_gram_bench FEATURES THREADS.
// It times the whole call that solvers make, with its packing and its rounding estimate.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <string>
#include <vector>

#include "compute/parallel.h"
#include "compute/random.h"
#include "gram/gram.h"

namespace mercer {
namespace {

double best_rate(Index features) {
  const auto rows = static_cast<Index>(std::sqrt(2.5e10 / static_cast<double>(features + 16)));
  Random random(0);
  std::vector<float> values(rows * features);
  for (float& value : values) value = static_cast<float>(random.uniform());
  std::vector<double> vector(rows);
  for (double& value : vector) value = random.uniform() - 0.5;

  const MatrixView x(values, rows, features);
  const std::vector<Index> all = all_indices(rows);
  // In the same order as the rows, only one triangle would be computed.
  const std::vector<Index> reversed(all.rbegin(), all.rend());
  Meter meter;
  Gram gram(tile_source(Points(x, all, Gaussian{scale_gamma(x)}), meter), meter);
  double best = 0;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const double start = meter.seconds();
    const Product product = gram.product(all, reversed, vector, Precision::float32);
    best = std::max(
        best, static_cast<double>(std::ssize(product.values) * rows) / (meter.seconds() - start));
  }
  return best;
}

}  // namespace
}  // namespace mercer

int main(int argc, char** argv) try {
  if (argc != 3) {
    fmt::print(stderr, "usage: mercer_gram_bench FEATURES THREADS\n");
    return 2;
  }
  mercer::with_threads(std::stoi(argv[2]),
                       [&] { fmt::print("{:.0f}\n", mercer::best_rate(std::stoll(argv[1]))); });
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "mercer_gram_bench: {}\n", error.what());
  return 1;
}
