#include "compute/alignments.h"

#include <algorithm>

#include "compute/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/alignments.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "compute/profiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mercer::HWY_NAMESPACE {
namespace {

using Byte = std::uint8_t;
constexpr Index byte_lanes = static_cast<Index>(hn::MaxLanes(Tag<Byte>()));
constexpr Index real_lanes = static_cast<Index>(hn::MaxLanes(Tag<double>()));

/// That many vectors of lanes, from `first`.
template <int count>
void score_some(const Counters& given, Index first, Byte* totals) {
  const Tag<Byte> d;
  Vector<Byte> counters[count];
  Vector<Byte> sums[count];
  HWY_UNROLL(4)
  for (int v = 0; v < count; ++v) counters[v] = sums[v] = hn::Zero(d);
  const Byte* table = given.table + first;
  for (const std::int32_t offset : given.offsets.first(given.unscored)) {
    HWY_UNROLL(4)
    for (int v = 0; v < count; ++v)
      counters[v] = hn::Add(counters[v], hn::LoadU(d, table + offset + v * byte_lanes));
  }
  HWY_ALIGN const std::array<Byte, 16> listed = given.scores;
  const auto score = [&](Vector<Byte> value) HWY_ATTR {
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(d, hn::GetLane(value) < 128 ? listed[hn::GetLane(value) % 16] : 0);
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3  // Its shuffle ignores the bits in between.
    return hn::TableLookupBytesOr0(hn::LoadDup128(d, listed.data()), value);
#else
    return hn::TableLookupBytesOr0(hn::LoadDup128(d, listed.data()),
                                   hn::And(value, hn::Set(d, 0x8F)));
#endif
  };
  for (const std::int32_t offset : given.offsets.subspan(given.unscored)) {
    HWY_UNROLL(4)
    for (int v = 0; v < count; ++v) {
      counters[v] = hn::Add(counters[v], hn::LoadU(d, table + offset + v * byte_lanes));
      sums[v] = hn::SaturatedAdd(sums[v], score(counters[v]));
    }
  }
  HWY_UNROLL(4)
  for (int v = 0; v < count; ++v) hn::StoreU(sums[v], d, totals + first + v * byte_lanes);
}

void score_counters(const Counters& given, Byte* totals) {
  Index first = 0;
  for (; first + 4 * byte_lanes <= given.lanes; first += 4 * byte_lanes)
    score_some<4>(given, first, totals);
  for (; first < given.lanes; first += byte_lanes) score_some<1>(given, first, totals);
}

/// Enough independent sums to hide the wait of each cell for the one to its left.
constexpr int chains = 3;
constexpr Index series_lanes = chains * real_lanes;
/// The exponent of a cell that no alignment reaches.
constexpr double unreached = -1e300;

/// mantissa·2^exponent. Both are doubles, and the exponent is whole.
struct Wide {
  Vector<double> mantissa;
  Vector<double> exponent;

  /// Its value over 2^unit, where that is at least its exponent.
  [[nodiscard]] HWY_INLINE Vector<double> over(Vector<double> unit) const {
    const auto least = hn::Set(Tag<double>(), least_exponent<double>);
    return hn::Mul(mantissa, whole_exp2<double>(hn::Max(hn::Sub(exponent, unit), least)));
  }
};

/// The same number, with its mantissa in [1, 2).
HWY_INLINE Wide tidied(Vector<double> mantissa, Vector<double> exponent) {
  const Tag<double> d;
  const hn::RebindToUnsigned<Tag<double>> bits;
  const auto word = hn::BitCast(bits, mantissa);
  const auto field =
      hn::BitCast(d, hn::Or(hn::ShiftRight<52>(word), hn::BitCast(bits, hn::Set(d, 0x1p52))));
  const auto fraction = hn::And(word, hn::Set(bits, (std::uint64_t{1} << 52) - 1));
  return {hn::Or(hn::BitCast(d, fraction), hn::Set(d, 1.0)),
          hn::Add(exponent, hn::Sub(field, hn::Set(d, 0x1p52 + 1023)))};
}

/// g/(2 − g) between one step of x and that of some lanes.
HWY_INLINE Wide local_kernel(const double* step, const double* lanes, Index dimensions,
                             double rate) {
  const Tag<double> d;
  auto distance = hn::Zero(d);
  for (Index k = 0; k < dimensions; ++k) {
    const auto difference = hn::Sub(hn::Set(d, step[k]), hn::Load(d, lanes + k * series_lanes));
    distance = hn::MulAdd(difference, difference, distance);
  }
  const auto power =
      hn::Max(hn::Mul(hn::Min(distance, hn::Set(d, 1e308)), hn::Set(d, -rate)), hn::Set(d, -1e10));
  const auto whole = hn::Round(power);
  const Wide g{exp2<double>(hn::Sub(power, whole)), whole};
  return {hn::Div(g.mantissa, hn::Sub(hn::Set(d, 2.0), g.over(hn::Zero(d)))), whole};
}

void align(std::span<const double> x, SeriesPanel panel, double rate, double* mantissas,
           double* exponents) {
  const Tag<double> d;
  std::fill_n(mantissas, panel.steps * series_lanes, 1.0);
  std::fill_n(exponents, panel.steps * series_lanes, unreached);
  for (Index i = 0; i < std::ssize(x); i += panel.dimensions) {
    Wide left[chains];
    Wide corner[chains];
    for (int v = 0; v < chains; ++v) {
      left[v] = {hn::Set(d, 1.0), hn::Set(d, unreached)};
      corner[v] = {hn::Set(d, 1.0), hn::Set(d, i == 0 ? 0.0 : unreached)};
    }
    for (Index j = 0; j < panel.steps; ++j) {
      HWY_UNROLL(3)
      for (int v = 0; v < chains; ++v) {
        const Index at = j * series_lanes + v * real_lanes;
        const Wide local =
            local_kernel(&x[i], panel.values + j * panel.dimensions * series_lanes + v * real_lanes,
                         panel.dimensions, rate);
        const Wide above{hn::Load(d, mantissas + at), hn::Load(d, exponents + at)};
        const auto unit = hn::Max(hn::Max(above.exponent, corner[v].exponent), left[v].exponent);
        const auto sum =
            hn::Add(hn::Add(above.over(unit), corner[v].over(unit)), left[v].over(unit));
        left[v] = tidied(hn::Mul(sum, local.mantissa), hn::Add(unit, local.exponent));
        corner[v] = above;
        hn::Store(left[v].mantissa, d, mantissas + at);
        hn::Store(left[v].exponent, d, exponents + at);
      }
    }
  }
}

constexpr AlignmentRoutines routines{byte_lanes, series_lanes, &score_counters, &align};

const AlignmentRoutines* alignments() { return &routines; }

}  // namespace
}  // namespace mercer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer {

HWY_EXPORT(alignments);

const AlignmentRoutines& alignment_routines() { return *HWY_DYNAMIC_DISPATCH(alignments)(); }

}  // namespace mercer
#endif
