#include "gram/locality.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "compute/buffer.h"
#include "compute/evenly_spaced.h"
#include "compute/parallel.h"

namespace mercer {
namespace {

constexpr Index sample_size = 64;
/// Sums that are kept apart, so that compilers may vectorise them.
constexpr Index box_lanes = 4;

/// The distance, as Boxes measures it, beyond which the kernel is below `level`. One spare bit
/// covers the rounding of the coordinates, which suits_float32 keeps far smaller.
float distance_at(const Geometry& geometry, double level) {
  const double bits = std::max(0.0, 1 - std::log2(level));
  // A Matérn profile is at most 2·2^(−r/2).
  const bool is_matern = geometry.profile.shape == Profile::Shape::matern;
  const double argument = is_matern ? 4 * (bits + 1) * (bits + 1) : bits;
  return static_cast<float>(geometry.metric == Metric::dot ? 2 * argument : argument);
}

/// Row-major features of at most `sample_size` evenly spaced members.
std::vector<float> sample_features(const Points& points, Indices members) {
  const Index depth = points.geometry().depth();
  const std::vector<Index> sample = evenly_spaced(members, sample_size);
  std::vector<float> features(sample.size() * depth);
  for (Index k = 0; k < std::ssize(sample); ++k) {
    points.write_features(tile_routines<float>(), sample[k], &features[k * depth]);
  }
  return features;
}

/// Puts first the members below the mean of their widest feature, and returns how many they are.
/// Going by width before variance separates the values of 0/1 features early, rare as they may be.
Index split(const Points& points, std::span<Index> members) {
  const Index depth = points.geometry().depth();
  const std::vector<float> sample = sample_features(points, members);
  const Index count = std::ssize(sample) / depth;
  Index widest = 0;
  double best = -1;
  double cut = 0;
  for (Index f = 0; f < depth; ++f) {
    float low = sample[f];
    float high = low;
    double mean = 0;
    for (Index k = 0; k < count; ++k) {
      low = std::min(low, sample[k * depth + f]);
      high = std::max(high, sample[k * depth + f]);
      mean += sample[k * depth + f] / static_cast<double>(count);
    }
    const double score = high - low + std::min(mean - low, high - mean);
    if (score <= best) continue;
    best = score;
    widest = f;
    cut = mean;
  }
  const auto is_below = [&](Index i) { return points.feature(i, widest) < cut; };
  const Index below =
      std::stable_partition(members.begin(), members.end(), is_below) - members.begin();
  return below == 0 || below == std::ssize(members) ? std::ssize(members) / 2 : below;
}

}  // namespace

Boxes::Boxes(Index count, Index depth)
    : depth_(depth),
      stride_(round_up(depth, box_lanes)),
      lows_(count * stride_),
      highs_(count * stride_) {
  for (Index box = 0; box < count; ++box) {
    std::fill_n(&lows_[box * stride_], depth, std::numeric_limits<float>::infinity());
    std::fill_n(&highs_[box * stride_], depth, -std::numeric_limits<float>::infinity());
  }
}

void Boxes::include(Index box, const float* features) {
  for (Index f = 0, at = box * stride_; f < depth_; ++f, ++at) {
    lows_[at] = std::min(lows_[at], features[f]);
    highs_[at] = std::max(highs_[at], features[f]);
  }
}

float Boxes::distance(Index box, const Boxes& others, Index other, Metric metric) const {
  const float* low = &lows_[box * stride_];
  const float* high = &highs_[box * stride_];
  const float* other_low = &others.lows_[other * stride_];
  const float* other_high = &others.highs_[other * stride_];
  // Twice the gap, without a branch: t + |t| is 0 unless t is positive.
  const auto term = [&](Index f) {
    const float above = low[f] - other_high[f];
    const float below = other_low[f] - high[f];
    return (above + std::abs(above)) + (below + std::abs(below));
  };
  const auto sum_of = [&](auto size) {
    std::array<float, box_lanes> sums{};
    for (Index first = 0; first < stride_; first += box_lanes) {
#pragma GCC unroll 1
      for (Index k = 0; k < box_lanes; ++k) sums[k] += size(term(first + k));
    }
    return std::reduce(sums.begin(), sums.end());
  };
  if (!is_quadratic(metric)) return sum_of(std::identity()) / 2;
  return sum_of([](float gap) { return gap * gap; }) / 4;
}

std::optional<Locality> Locality::of(const Points& points, Meter& meter, Index scale) {
  const Geometry& geometry = points.geometry();
  constexpr Index fewest_points = 4000;
  // Nothing is known of how fast a scalar profile falls.
  if (!geometry.is_radial || geometry.has_scalar_profile() || geometry.has_tail ||
      geometry.depth() > 256 || scale * points.count() < fewest_points ||
      points.count() < sample_size || !points.suits_float32()) {
    return std::nullopt;
  }
  const std::vector<float> sample = sample_features(points, all_indices(points.count()));
  Boxes single(sample_size, geometry.depth());
  const float far = distance_at(geometry, 1e-11);
  Index negligible = 0;
  for (Index i = 0; i < sample_size; ++i) {
    single.include(i, &sample[i * geometry.depth()]);
    for (Index j = 0; j < i; ++j) {
      negligible += single.distance(i, single, j, geometry.metric) > far ? 1 : 0;
    }
  }
  if (negligible < 0.4 * sample_size * (sample_size - 1) / 2) return std::nullopt;
  try {
    return Locality(points, meter);
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

Locality::Locality(const Points& points, Meter& meter)
    : places_(points.count()), leaves_(points.count()) {
  constexpr Index leaf_size = 96;
  std::vector<Index> order = all_indices(points.count());
  std::vector<std::span<Index>> leaves;
  for (std::vector<std::span<Index>> level{order}; !level.empty();) {
    std::vector<Index> cuts(level.size());
    parallel_for(std::ssize(level), 1, [&](Index k, Index) {
      meter.check();
      cuts[k] = split(points, level[k]);
    });
    std::vector<std::span<Index>> next;
    for (std::size_t k = 0; k < level.size(); ++k) {
      for (const std::span<Index> part : {level[k].first(cuts[k]), level[k].subspan(cuts[k])}) {
        (std::ssize(part) > leaf_size ? next : leaves).push_back(part);
      }
    }
    level = std::move(next);
  }

  boxes_ = Boxes(std::ssize(leaves), points.geometry().depth());
  parallel_for(std::ssize(leaves), 1, [&](Index leaf, Index) {
    std::vector<float> features(points.geometry().depth());
    for (const Index& i : leaves[leaf]) {
      places_[i] = &i - order.data();
      leaves_[i] = static_cast<std::int32_t>(leaf);
      points.write_features(tile_routines<float>(), i, features.data());
      boxes_.include(leaf, features.data());
    }
  });
}

Locality Locality::subset(Indices chosen) const {
  Locality part;
  part.places_ = gather(places_, chosen);
  part.leaves_ = gather(leaves_, chosen);
  part.boxes_ = boxes_;
  return part;
}

Locality::Screen::Screen(const Locality& locality, const Points& points, Indices columns,
                         Index width, double level)
    : locality_(locality),
      metric_(points.geometry().metric),
      columns_(std::ssize(columns)),
      width_(width),
      panels_(ceil_div(columns_, width)),
      boxes_(panels_ + 1, points.geometry().depth()),
      far_(distance_at(points.geometry(), level)) {
  std::vector<float> features(points.geometry().depth());
  for (Index j = 0; j < std::ssize(columns); ++j) {
    points.write_features(tile_routines<float>(), columns[j], features.data());
    boxes_.include(j / width, features.data());
    boxes_.include(panels_, features.data());
  }
}

Index Locality::Screen::find_needed(Indices rows, std::vector<char>& is_needed) const {
  is_needed.assign(panels_, 0);
  Index needed = 0;
  std::int32_t leaf = -1;
  const auto is_near = [&](Index box) {
    return locality_.boxes_.distance(leaf, boxes_, box, metric_) <= far_;
  };
  for (const Index row : rows) {
    if (locality_.leaves_[row] == leaf) continue;
    leaf = locality_.leaves_[row];
    if (!is_near(panels_)) continue;
    for (Index panel = 0; panel < panels_; ++panel) {
      if (is_needed[panel] != 0 || !is_near(panel)) continue;
      is_needed[panel] = 1;
      needed += std::min(width_, columns_ - panel * width_);
    }
  }
  return needed;
}

}  // namespace mercer
