#include "solvers/design.h"

#include <algorithm>

#include "compute/parallel.h"

namespace mercer {
namespace {

constexpr Index most_pieces = 32;

Index chunk_stride(Index rank) { return round_up(rank, dense_block) + 8; }
/// A megabyte, which stays in the cache, but enough rows to be worth packing the columns for.
Index chunk_rows(Index rank) { return std::max<Index>(192, (Index{1} << 17) / chunk_stride(rank)); }

}  // namespace

Index Design::working_bytes(Index rank, bool is_stored) {
  return bytes_of<double> * chunk_stride(rank) *
         (most_pieces + (is_stored ? 0 : chunk_rows(rank) + dense_block));
}

void Design::for_each_chunk(Indices rows, bool divides, const Visitor& visit, Meter& meter) const {
  const Index count = std::ssize(rows);
  if (is_stored()) {
    std::vector<const double*> features(count);
    for (Index k = 0; k < count; ++k) features[k] = values_ + rows[k] * stride_;
    visit(features, 0);
    return;
  }
  const Index stride = chunk_stride(rank_);
  const Index most = std::min(count, chunk_rows(rank_));
  Buffer<double> chunk(most * stride);
  std::fill_n(chunk.data(), most * stride, 0.0);
  const std::vector<double*> features = row_pointers(chunk.data(), most, stride);
  for (Index first = 0; first < count; first += most) {
    const Index size = std::min(most, count - first);
    compute_(rows.subspan(first, size), RowPointers<double>(features).first(size), meter);
    if (divides && triangle_ != nullptr) {
      triangle_->solve_lower({chunk.data(), size, stride}, [&] { meter.check(); });
    }
    visit({features.data(), features.data() + size}, first);
  }
}

std::vector<double> Design::sweep(Indices rows, std::span<const double> weights,
                                  const std::function<double(Index, double)>& respond,
                                  Meter& meter) const {
  // The triangle is applied to the two vectors, not to every row.
  std::vector<double> raw(weights.begin(), weights.end());
  if (triangle_ != nullptr && !raw.empty()) triangle_->solve_upper(raw.data());
  std::vector<double> sum(rank_);
  const auto visit = [&](std::span<const double* const> features, Index first) {
    const Index count = std::ssize(features);
    const Index grain = std::max(grain_for(rank_), ceil_div(count, most_pieces));
    std::vector<double> parts(ceil_div(count, grain) * rank_);
    parallel_for(count, grain, [&](Index begin, Index end) {
      meter.check();
      double* part = parts.data() + begin / grain * rank_;
      for (Index k = begin; k < end; ++k) {
        const double factor = respond(first + k, dot(features[k], raw.data(), std::ssize(raw)));
        if (factor != 0) add_scaled(part, factor, features[k], rank_);
      }
    });
    for (Index at = 0; at < std::ssize(parts); at += rank_) {
      add_scaled(sum.data(), 1, &parts[at], rank_);
    }
  };
  for_each_chunk(rows, false, visit, meter);
  if (triangle_ != nullptr) triangle_->solve_lower(sum.data());
  return sum;
}

}  // namespace mercer
