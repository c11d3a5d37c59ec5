#include "solvers/kkt_scan.h"

#include "compute/buffer.h"
#include "compute/parallel.h"

namespace mercer {

void KktScan::take(const Box& box, Indices active) {
  struct Part {
    Extremes extremes;
    Index free = 0;
    double sum = 0;
  };
  const Index grain = grain_for(20);
  std::vector<Part> parts(ceil_div(std::ssize(active), grain));
  up.resize(active.size());
  down.resize(active.size());
  parallel_for(std::ssize(active), grain, [&](Index begin, Index end) {
    Part part;
    for (Index k = begin; k < end; ++k) {
      const Index i = active[k];
      const double residual = box.residual(i);
      const double above = box.range(i).up(box.coefficient(i));
      const double below = box.range(i).down(box.coefficient(i));
      up[k] = residual + above;
      down[k] = residual + below;
      part.extremes.include(residual + above, residual + below);
      const std::array<double, 2> terms{0, residual + above};
      part.free += above == below ? 1 : 0;
      part.sum += terms[above == below ? 1 : 0];
    }
    parts[begin / grain] = part;
  });

  extremes = box.no_extremes();
  free = 0;
  double sum = 0;
  for (const Part& part : parts) {
    extremes.include(part.extremes.up, part.extremes.down);
    free += part.free;
    sum += part.sum;
  }
  level = free > 0 && box.has_intercept() ? sum / static_cast<double>(free) : 0;
}

}  // namespace mercer
