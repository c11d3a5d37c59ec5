#include "fit/pace.h"

#include "compute/dense.h"
#include "training/sampler.h"

namespace mercer {

double time_entries(const FitContext& context) {
  Meter& meter = context.meter;
  const double limit = meter.seconds_left().value_or(0);
  // These are a sub-sample's first rows, so the memo may yet put their entries to use.
  Sampler sampler(context.set, context.options.seed);
  const Indices order = sampler.order();
  const Index most = meter.evaluations_left().value_or(Index{1} << 40) / 16;
  const double started = meter.seconds();
  double pace = 0;
  try {
    for (Index size = 2; size <= std::min<Index>(std::ssize(order), 256) && size * size <= most;
         size *= 2) {
      Gram gram = context.oracle.gram({order.begin(), order.begin() + size}, meter);
      const std::vector<Index> all = all_indices(size);
      std::vector<double> square(size * size);
      const Index spent = meter.spent();
      const double before = meter.seconds();
      gram.block<double>(all, all, row_pointers(square.data(), size, size));
      if (meter.spent() == spent) continue;
      pace = (meter.seconds() - before) / static_cast<double>(meter.spent() - spent);
      if (pace < slow_entry_seconds || meter.seconds() - started > limit / 128) break;
    }
  } catch (const Interrupted&) {
    return 0;
  }
  return pace;
}

}  // namespace mercer
