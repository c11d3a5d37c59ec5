#include "solvers/box_plan.h"

#include <algorithm>
#include <cmath>

#include "compute/dense.h"
#include "solvers/working_block.h"

namespace mercer {
namespace {

Index block_bytes(Index size, Precision precision) {
  return precision == Precision::float32 ? WorkingBlock<float>::bytes(size)
                                         : WorkingBlock<double>::bytes(size);
}

Index largest_set_within(Index bytes, Precision precision) {
  Index size = 2047;
  while (size > smallest_working_set && 3 * block_bytes(size, precision) > bytes) size /= 2;
  return size;
}

/// On a few thousand rows, steps over them all cost less than rounds would. Their cost cannot be
/// planned for, so any deadline must allow for the whole matrix many times over.
bool is_small(const Gram& gram, const SolverSettings& settings) {
  const auto rows = static_cast<double>(gram.size() * settings.scale);
  const double ample_seconds = 1e-8 * rows * rows * gram.traits().cycles_per_entry;
  return rows <= most_rows_in_a_round &&
         (!settings.reserve_for_values ||
          gram.meter().seconds_left().value_or(infinity) > ample_seconds);
}

}  // namespace

BoxPlan::BoxPlan(Gram& gram, const Box& box, const SolverSettings& settings, Precision precision)
    : rows_(gram.size()),
      is_costly_(gram.traits().is_costly()),
      // Costly entries mean many dimensions, in which no row has close neighbours.
      has_neighbours_(gram.traits().cycles_per_entry < 8),
      saves_entries_(is_costly_ || gram.meter().evaluations_left()),
      largest_set_(std::min(rows_, largest_set_within(settings.memory_bytes, precision))),
      has_cache_(!gram.traits().has_cheap_products) {
  Index spare = std::max<Index>(0, settings.memory_bytes - block_bytes(largest_set_, precision));
  if (settings.is_semidefinite) {
    face_room_ = std::min(face_bytes(round_up(largest_set_, dense_block)), spare / 8);
    spare -= face_room_;
  }
  if (gram.meter().evaluations_left() || gram.traits().is_expensive) {
    gram.cache_columns(spare - spare / 12, precision);  // The rest is for gaps in the heap.
    return;
  }
  const bool is_narrow = precision == Precision::float32;
  // Those steps keep only one thread busy, and on their own pay only where kernel rows are dear.
  const bool suits_steps = is_costly_ || !settings.is_alone || rows_ < 1500;
  const bool wants_all_rows =
      is_narrow && suits_steps && is_small(gram, settings) &&
      ColumnCache<float>::whole_bytes(rows_) <= std::min(spare / 2, settings.cache_bytes);
  has_cache_ = (has_cache_ && is_costly_) || wants_all_rows;
  if (is_narrow) gram.speed_up(std::min(spare / 2, most_to_speed_up), has_cache_);
  spare -= gram.held_bytes();
  gram.cache_columns(has_cache_ ? std::clamp<Index>(spare, 0, settings.cache_bytes) : 0, precision);
  takes_all_rows_ = wants_all_rows && gram.rows_at_once();
  // Sets would contend for a cache, and for the mass that a tube has to spare.
  takes_several_sets_ = !has_cache_ && has_neighbours_ && !box.may_lose_mass();
}

/// The set should hold the free variables as they interact the most, with room to spare where
/// entries are cheap. If it cannot, it is local, and a smaller one does as well.
BoxPlan::Sets BoxPlan::sets(Index active, Index free) const {
  // These share the memory of the largest, and take a part of the free variables, to stay apart.
  constexpr Index neighbourhood = 767;
  if (takes_several_sets_ && free > largest_set_ && largest_set_ > 2 * neighbourhood)
    return {neighbourhood, free > 6 * neighbourhood ? 4 : 2, true};
  const auto least = static_cast<Index>(4 * std::sqrt(rows_));
  const Index wanted = std::max({smallest_working_set, least, free + (is_costly_ ? 0 : free / 2)});
  const bool is_local = free > largest_set_ && !is_costly_;
  const Index size = std::min({wanted, largest_set_, is_local ? Index{1535} : rows_, active});
  return {size, 1, has_neighbours_ && free > size && size >= smallest_neighbourhood};
}

/// Going much further is wasted, as the rows outside the set will soon disturb it.
double BoxPlan::reduction(Index size, Index active, Index free) const {
  if (size == rows_ && (takes_all_rows_ || size <= smallest_working_set)) return 1e4;
  if (size == active) return 100;
  return free > size ? 30 : 10;
}

}  // namespace mercer
