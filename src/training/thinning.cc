#include "training/thinning.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/buffer.h"

namespace mercer {
namespace {

/// The τ at which the chances min(1, weight/τ) add up to `wanted`, or to a little less. Each pass
/// takes in the rows that the last one made certain, and τ only falls.
double certain_weight(const Rows& rows, double wanted) {
  constexpr int most_passes = 20;
  double threshold = std::numeric_limits<double>::infinity();
  for (int pass = 0; pass < most_passes; ++pass) {
    double light = 0;
    double certain = 0;
    for (Index row = 0; row < rows.rows(); ++row) {
      const double weight = std::max(0.0, rows.find_weight(row));
      (weight < threshold ? light : certain) += weight < threshold ? weight : 1;
    }
    const double next = rows.comm().sum(light) / (wanted - rows.comm().sum(certain));
    if (!(next > 0 && next < 0.99 * threshold)) break;
    threshold = next;
  }
  return threshold;
}

}  // namespace

double lot_of(Index number, std::uint64_t seed) {
  const std::uint64_t hash = mix_hash(mix_hash(seed, 1), to_double(number + 1));
  return static_cast<double>(mix_hash(hash, 1) >> 11) * 0x1p-53;
}

Rows thinned(const Rows& rows, Index count, std::uint64_t seed, bool by_weight,
             std::vector<Index> kept) {
  if (count >= rows.total_weighted()) return rows;
  // Four deviations less, so that it is all but sure not to be more.
  const double for_each_class =
      by_weight && rows.classifies()
          ? std::min<double>(rare_rows, to_double(count) / 8 / to_double(rows.class_count()))
          : 0;
  double most = to_double(count - std::ssize(kept));
  for (Index own = 0; own < rows.class_count(); ++own) {
    const double usual = rows.rows_of(own) * to_double(count) / to_double(rows.total_weighted());
    most -= std::max(0.0, std::min(for_each_class, rows.rows_of(own)) - usual / 2);
  }
  const double wanted = std::max(most / 2, most - 4 * std::sqrt(most));
  const double share = wanted / to_double(rows.total_weighted());
  const double threshold = by_weight ? certain_weight(rows, wanted) : 0;
  std::vector<Index> firsts(rows.class_count(), rows.total_rows());
  for (Index row = rows.rows() - 1; row >= 0; --row) {
    if (rows.find_weight(row) > 0) firsts[rows.find_class(row)] = rows.first_row() + row;
  }
  for (const Index first : firsts) kept.push_back(rows.comm().least(first));
  std::ranges::sort(kept);
  return rows.weighted_by([=, &rows](Index row) {
    const Index number = rows.first_row() + row;
    const double chance = by_weight ? std::min(1.0, rows.find_weight(row) / threshold) : share;
    const double lot = lot_of(number, seed);
    if (lot < chance) return share / chance;
    const bool is_rare = lot * rows.rows_of(rows.find_class(row)) < for_each_class;
    return is_rare || std::ranges::binary_search(kept, number) ? 1.0 : 0.0;
  });
}

}  // namespace mercer
