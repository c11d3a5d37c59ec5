#include "compute/scans.h"

#include <array>
#include <limits>

#include "compute/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/scans.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mercer::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

/// The largest value that each lane has seen, and in which of the offers. Those are counted in
/// reals, which is exact for any working set.
template <class T>
class Leader {
  using Tag = hn::ScalableTag<T>;

 public:
  HWY_INLINE Leader()
      : best_(hn::Set(Tag(), -std::numeric_limits<T>::infinity())),
        where_(hn::Zero(Tag())),
        next_(hn::Zero(Tag())) {}

  HWY_INLINE void offer(hn::Vec<Tag> values) {
    where_ = hn::IfThenElse(hn::Gt(values, best_), next_, where_);
    best_ = hn::Max(values, best_);
    next_ = hn::Add(next_, hn::Set(Tag(), T{1}));
  }

  [[nodiscard]] HWY_INLINE Pick<T> pick() const {
    const Tag d;
    const auto top = hn::MaxOfLanes(d, best_);
    const auto first = hn::MinOfLanes(d, hn::IfThenElse(hn::Lt(best_, top), next_, where_));
    return {static_cast<Index>(hn::GetLane(first)), hn::GetLane(top)};
  }

  /// For offers of one vector each.
  HWY_INLINE void write_each(Pick<T>* out) const {
    HWY_ALIGN std::array<T, hn::MaxLanes(Tag())> best;
    HWY_ALIGN std::array<T, hn::MaxLanes(Tag())> where;
    hn::Store(best_, Tag(), best.data());
    hn::Store(where_, Tag(), where.data());
    for (Index k = 0; k < std::ssize(best); ++k)
      out[k] = {static_cast<Index>(where[k]) * std::ssize(best) + k, best[k]};
  }

 private:
  hn::Vec<Tag> best_, where_, next_;
};

/// The first of the largest of `scores(i)`, each a vector from position i. Only the best of each
/// `scan_padding` is followed, and `again` repeats the winner's scores to tell which it was.
template <class T, class Scores, class Again>
HWY_INLINE Pick<T> pick_largest(Index size, Scores scores, Again again) {
  const hn::ScalableTag<T> d;
  constexpr auto lanes = static_cast<Index>(hn::MaxLanes(d));
  Leader<T> leader;
  for (Index first = 0; first < size; first += scan_padding) {
    auto best = scores(first);
    HWY_UNROLL(8)
    for (Index i = lanes; i < scan_padding; i += lanes) best = hn::Max(best, scores(first + i));
    leader.offer(best);
  }
  const auto [group, top] = leader.pick();
  const Index first = group * scan_padding;
  auto where = hn::Set(d, T{scan_padding - 1});
  HWY_UNROLL(8)
  for (Index i = scan_padding - lanes; i >= 0; i -= lanes) {
    where = hn::IfThenElse(hn::Lt(again(first + i), hn::Set(d, top)), where,
                           hn::Iota(d, static_cast<T>(i)));
  }
  return {first + static_cast<Index>(hn::GetLane(hn::MinOfLanes(d, where))), top};
}

template <class T>
Pick<T> step_and_pick(ScanArrays<T> arrays, const T* raised, const T* lowered, T step) {
  const hn::ScalableTag<T> d;
  T* const slopes = arrays.slope;
  const T* const up = arrays.up;
  const auto stepped = [=](Index i) HWY_ATTR {
    const auto change = hn::Sub(hn::Load(d, raised + i), hn::Load(d, lowered + i));
    const auto slope = hn::NegMulAdd(hn::Set(d, step), change, hn::Load(d, slopes + i));
    hn::Store(slope, d, slopes + i);
    return hn::Add(slope, hn::Load(d, up + i));
  };
  return pick_largest<T>(arrays.size, stepped, [=](Index i) HWY_ATTR {
    return hn::Add(hn::Load(d, slopes + i), hn::Load(d, up + i));
  });
}

template <class T>
Pick<T> pick_partner(ScanArrays<T> arrays, Pick<T> first, const T* row, T least_curvature) {
  const hn::ScalableTag<T> d;
  const auto top = hn::Set(d, first.extreme);
  const auto own = hn::Set(d, arrays.diagonal[first.index]);
  auto least = hn::Set(d, std::numeric_limits<T>::infinity());
  const auto promise = [&](Index i) HWY_ATTR {
    const auto down = hn::Add(hn::Load(d, arrays.slope + i), hn::Load(d, arrays.down + i));
    least = hn::Min(least, down);
    const auto gain = hn::Sub(top, down);
    const auto curvature = hn::NegMulAdd(hn::Set(d, T{2}), hn::Load(d, row + i),
                                         hn::Add(own, hn::Load(d, arrays.diagonal + i)));
    return hn::Div(hn::Mul(gain, hn::Abs(gain)), hn::Max(curvature, hn::Set(d, least_curvature)));
  };
  const Index partner = pick_largest<T>(arrays.size, promise, promise).index;
  return {partner, hn::GetLane(hn::MinOfLanes(d, least))};
}

template <class T>
void pick_in_lanes(const T* slope, T sign, const T* offsets, Index size, Pick<T>* out) {
  const hn::ScalableTag<T> d;
  Leader<T> leader;
  for (Index i = 0; i < size; i += static_cast<Index>(hn::Lanes(d))) {
    leader.offer(hn::MulAdd(hn::Set(d, sign), hn::Load(d, slope + i), hn::Load(d, offsets + i)));
  }
  leader.write_each(out);
}

template <class T>
constexpr ScanRoutines<T> routines{&step_and_pick<T>, &pick_partner<T>, &pick_in_lanes<T>,
                                   static_cast<Index>(hn::MaxLanes(hn::ScalableTag<T>()))};

const ScanRoutines<float>* float_scans() { return &routines<float>; }
const ScanRoutines<double>* double_scans() { return &routines<double>; }

}  // namespace
}  // namespace mercer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer {

HWY_EXPORT(float_scans);
HWY_EXPORT(double_scans);

template <Real T>
const ScanRoutines<T>& scan_routines() {
  if constexpr (sizeof(T) == 4) {
    return *HWY_DYNAMIC_DISPATCH(float_scans)();
  } else {
    return *HWY_DYNAMIC_DISPATCH(double_scans)();
  }
}
template const ScanRoutines<float>& scan_routines();
template const ScanRoutines<double>& scan_routines();

}  // namespace mercer
#endif
