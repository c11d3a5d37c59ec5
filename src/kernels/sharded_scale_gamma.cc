#include "kernels/scale_gamma.h"

#include <cmath>

#include "comm/comm.h"

namespace mercer {

double scale_gamma(const MatrixView& x, const Kernel& kernel, Communicator* communicator) {
  const Comm comm(communicator);
  const auto rows = static_cast<double>(x.rows());
  const double total = comm.sum(rows);
  if (total == 0 || comm.any(x.columns() == 0)) return 1;
  return gamma_for_variance(kernel, x.columns(), [&] {
    Spread own{0, 0};
    comm.together([&] { own = x.rows() > 0 ? spread_for_gamma(x, kernel) : own; });
    const double mean = comm.sum(rows / total * own.mean);
    return comm.sum(rows / total * (own.variance + std::pow(own.mean - mean, 2)));
  });
}

}  // namespace mercer
