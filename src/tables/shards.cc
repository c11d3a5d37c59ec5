#include "tables/shards.h"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "kernels/rules.h"
#include "kernels/scale_gamma.h"

namespace mercer::io {
namespace {

/// Of all the entries of x, as the kernel measures them.
double variance_of_entries(const EncodingPlan& plan, const Kernel& kernel) {
  RunningMoments all;
  RowEncoder(plan).encode(0, plan.batches->rows(), {}, [&](const EncodedData& batch) {
    const auto [mean, variance] = spread_for_gamma(batch.x, kernel);
    all.add({mean, std::sqrt(variance)}, static_cast<double>(batch.x.rows()));
  });
  return all.value().deviation * all.value().deviation;
}

std::map<double, Index> count_class_rows(const EncodingPlan& plan) {
  std::map<double, Index> counts;
  if (plan.targets.positions.empty()) return counts;
  for (Index b = 0; b < plan.batches->count(); ++b) {
    for (const double label : plan.targets.encode(plan.batches->read(b, plan.targets.positions))) {
      if (!std::isnan(label)) ++counts[label];
    }
  }
  return counts;
}

WholeData describe_whole(const std::shared_ptr<const EncodingPlan>& plan, Index first,
                         std::optional<Moments> entries, int threads) {
  const auto gamma = [plan, entries, threads](const Kernel& kernel) {
    const bool is_known = entries && !kernel_rules(kernel).gamma_scale.takes_roots;
    return gamma_for_variance(kernel, plan->width, [&] {
      double variance = is_known ? entries->deviation * entries->deviation : 0;
      if (!is_known) with_threads(threads, [&] { variance = variance_of_entries(*plan, kernel); });
      return variance;
    });
  };
  return {.rows = plan->batches->rows(),
          .first_row = first,
          .scale_gamma = gamma,
          .class_rows = [plan] { return count_class_rows(*plan); }};
}

}  // namespace

void check_share(Share share) {
  if (share.rank >= 0 && share.rank < share.ranks) return;
  throw std::invalid_argument(
      fmt::format("there is no rank {} of {}: ranks count from 0", share.rank, share.ranks));
}

bool spills(const EncodingPlan& plan, Share share, const Execution& execution) {
  const Index rows = ceil_div(plan.batches->rows(), share.ranks);
  const Index per_entry = plan.libsvm_features ? 12 : 8;
  return per_entry * plan.entries(rows) + 8 * rows > allowance(execution.memory_bytes);
}

void encode_share(EncodingPlan given, Share share, Holding holding, const Execution& execution,
                  std::optional<Moments> entries, EncodedData& encoded) {
  const auto plan = std::make_shared<const EncodingPlan>(std::move(given));
  const Index rows = plan->batches->rows();
  const Index first = rows * share.rank / share.ranks, last = rows * (share.rank + 1) / share.ranks;
  const bool is_one_piece = plan->batches->count() == 1 && share.ranks == 1 && rows > 0;
  RowEncoder encoder(*plan);
  if (is_one_piece && !holding.spills && !holding.is_float32) {
    encoder.encode(first, last, execution, [&](EncodedData batch) {
      encoded.x = std::move(batch.x);
      encoded.y = std::move(batch.y);
      encoded.y_columns = batch.y_columns;
      encoded.weights = std::move(batch.weights);
      encoded.kept = std::move(batch.kept);
    });
  } else {
    RowCollector collector(*plan, last - first, holding);
    encoder.encode(first, last, execution, [&](const EncodedData& batch) { collector.add(batch); });
    std::move(collector).finish(encoded);
  }
  encoder.report(encoded);
  if (!is_one_piece) encoded.whole = describe_whole(plan, first, entries, execution.threads);
}

}  // namespace mercer::io

double mercer::scale_gamma(const EncodedData& data, const Kernel& kernel) {
  return data.whole ? data.whole->scale_gamma(kernel) : scale_gamma(data.x.view(), kernel);
}
