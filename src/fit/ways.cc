#include "fit/ways.h"

#include <algorithm>

#include "compute/buffer.h"
#include "kernels/kernels.h"

namespace mercer {
namespace {

class WayFinder {
 public:
  WayFinder(Method method, const Facts& facts, const Limits& limits, const Options& options)
      : spec_(spec_of(method)),
        footprint_(facts, limits.memory_bytes),
        limits_(limits),
        options_(options) {}

  [[nodiscard]] std::optional<Way> best() const {
    std::optional<Way> best;
    const auto consider = [&](std::optional<Way> way) {
      if (!way) return;
      rate(*way);
      const bool is_late = best && limits_.seconds && best->cost.seconds > *limits_.seconds;
      if (!best || way->worth > best->worth ||
          (is_late && way->worth == best->worth && way->cost.seconds < best->cost.seconds)) {
        best = way;
      }
    };
    // A copy of a row that only identifies its example is of no use elsewhere.
    const bool can_copy = spec_.size != nullptr && has_formula(facts_.problem.kernel);
    if (facts_.ranks == 1 && !(can_copy && facts_.has_communicator && spec_.is_same_on_any_ranks)) {
      consider(resident());
    }
    if (can_copy && (facts_.ranks == 1 || !footprint_.refuses(Footprint::ample_for_passes))) {
      consider(sample());
      consider(spread());
    }
    return best;
  }

 private:
  [[nodiscard]] bool takes_sample() const {
    return spec_.takes_sample != nullptr && spec_.takes_sample(options_);
  }

  [[nodiscard]] std::optional<Way> resident() const {
    if (footprint_.refuses(spec_.least_bytes(footprint_, options_))) return std::nullopt;
    if (spec_.size == nullptr) return Way{.sizes = {{facts_.rows}, {facts_.rows}}};
    return Way{.sizes = spec_.size(footprint_, limits_, options_)};
  }

  [[nodiscard]] std::optional<Way> sample() const {
    if (!takes_sample()) return std::nullopt;
    const Ceiling piece = rows_of_sample();
    const Footprint own = footprint_.of_piece(piece.size);
    if (piece.size < facts_.least_rows() || own.refuses(spec_.least_bytes(own, options_))) {
      return std::nullopt;
    }
    Way way{Placement::sample, size_on_piece(piece.size), piece};
    if (way.sizes.rows.size == piece.size) way.sizes.rows = piece;
    return way;
  }

  [[nodiscard]] Sizes size_on_piece(Index rows) const {
    Limits own = limits_;
    own.memory_bytes = footprint_.limit_for_piece(rows);
    return spec_.size(footprint_.of_piece(rows), own, options_);
  }

  /// A quarter of the memory, or somewhat more for as long as the method would use every row.
  [[nodiscard]] Ceiling rows_of_sample() const {
    Ceiling rows{facts_.rows};
    rows.cap(footprint_.rows_within(0.4, 1, 0), StopReason::memory_limit);
    // No method makes use of a row for less than a few evaluations, or of many more in a second
    // than these.
    constexpr Index enough = 4096;
    constexpr double rows_per_second = 2e5;
    if (limits_.evaluations) rows.cap(enough + *limits_.evaluations / 4, StopReason::budget);
    if (limits_.seconds) {
      rows.cap(enough + static_cast<Index>(std::min(rows_per_second * *limits_.seconds, 1e15)),
               StopReason::time_limit);
    }
    const Index quarter = footprint_.rows_of_sample();
    const auto is_wanted = [&](Index n) { return n <= quarter || size_on_piece(n).rows.size == n; };
    if (!is_wanted(rows.size)) rows.cap(largest(rows.size, is_wanted), StopReason::memory_limit);
    return rows;
  }

  [[nodiscard]] std::optional<Way> spread() const {
    // Below the memory that is ample for passes it takes ever fewer of the rows, and at half of
    // that none. So there is no byte at which a fit leaps from a sample to them all.
    const double share = 2 * to_double(footprint_.memory()) / Footprint::ample_for_passes - 1;
    if (spec_.size_spread == nullptr || share <= 0) return std::nullopt;
    std::optional<Sizes> sizes = spec_.size_spread(footprint_, limits_, options_);
    if (!sizes) return std::nullopt;
    if (share < 1) {
      sizes->rows.cap(static_cast<Index>(share * to_double(facts_.rows)), StopReason::memory_limit);
    }
    if (sizes->rows.size < facts_.least_rows()) sizes->width.size = 0;
    return Way{Placement::spread, *sizes};
  }

  /// For each row of a shard, it takes about this long to be indexed and shuffled, to be passed
  /// over, or to be dealt into its piece.
  [[nodiscard]] double seconds_to_place(const Way& way) const {
    constexpr double indexed = 6e-8;
    constexpr double passed_over = 2e-8;
    constexpr double dealt = 1.5e-7;
    const double shard = to_double(facts_.shard_rows);
    if (way.placement == Placement::resident) return indexed * shard;
    if (way.placement == Placement::spread) return dealt * shard;
    return passed_over * shard + (dealt + indexed) * to_double(way.piece.size);
  }

  void rate(Way& way) const {
    if (spec_.cost == nullptr) return;
    const double ranks = way.placement == Placement::spread ? to_double(facts_.ranks) : 1;
    const auto cost_at = [&](Index rows, Index width) {
      Cost cost = spec_.cost(footprint_, rows, width);
      cost.seconds = cost.seconds / ranks + seconds_to_place(way);
      return cost;
    };
    const auto is_timely = [&](Index rows, Index width) {
      return !limits_.seconds || cost_at(rows, width).seconds <= *limits_.seconds;
    };
    // A deadline narrows the method, which feels its way to it, and then leaves rows out.
    Index width = way.sizes.width.size;
    Ceiling& rows = way.sizes.rows;
    if (!is_timely(rows.size, width)) {
      const Index narrow = std::clamp(facts_.rows / 100, spec_.narrowest, 4 * spec_.narrowest);
      const Index least = takes_sample() ? std::min(width, narrow) : 0;
      width = std::max(least, largest(width, [&](Index n) { return is_timely(rows.size, n); }));
      if (least > 0 && !is_timely(rows.size, width)) {
        rows.cap(largest(rows.size, [&](Index n) { return is_timely(n, width); }),
                 StopReason::time_limit);
      }
    }
    way.cost = cost_at(rows.size, width);
    // A sample has no gap, and leaves the other ranks idle, so it must be clearly better.
    const double handicap = way.placement == Placement::sample ? 0.9 : 1;
    way.worth = handicap * spec_.worth(to_double(rows.size), to_double(width));
  }

  const MethodSpec& spec_;
  Footprint footprint_;
  const Facts& facts_ = footprint_.facts();
  const Limits& limits_;
  const Options& options_;
};

}  // namespace

std::optional<Way> best_way(Method method, const Facts& facts, const Limits& limits,
                            const Options& options) {
  return WayFinder(method, facts, limits, options).best();
}

}  // namespace mercer
