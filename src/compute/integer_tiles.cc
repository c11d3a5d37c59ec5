// Highway 1.0 leaves out the target that has the integer dot products unless it is asked for.
#define HWY_WANT_AVX3_DL

#include "compute/integer_tiles.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "compute/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/integer_tiles.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mercer::HWY_NAMESPACE {
namespace {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<Word>;
using Sum = hn::Vec<Words>;
constexpr Index word_lanes = static_cast<Index>(hn::MaxLanes(Words()));
constexpr int vectors = 4;

/// Adds to each lane the dot product of the two words in it.
template <int bits>
HWY_INLINE Sum add_dot(Sum sum, Sum x, Sum z) {
#if HWY_TARGET <= HWY_AVX3_DL
  // Highway 1.0 tests the CPU for the dot products, but does not enable their intrinsics.
  if constexpr (bits == 1) {
    sum = hn::Add(sum, hn::PopulationCount(hn::And(x, z)));
  } else if constexpr (bits == 8) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(z.raw));
  } else {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(z.raw));
  }
  return sum;
#elif HWY_TARGET == HWY_AVX3
  return hn::Add(sum, Sum{_mm512_madd_epi16(x.raw, z.raw)});
#else
  // In place, as GCC would otherwise copy each sum to another register in every step.
  asm("vpaddd %1, %0, %0" : "+x"(sum.raw) : "x"(_mm256_madd_epi16(x.raw, z.raw)));
  return sum;
#endif
}

/// The vectors of a panel that go together. With six rows, their sums fill the registers.
constexpr int together = word_lanes < 16 ? 2 : 4;

template <int bits, int rows>
HWY_INLINE void accumulate_words(WordBlock strip, WordBlock panel, float factor, float offset,
                                 Tile<float> tile, Index first, Index column) {
  const Words d;
  const hn::RebindToSigned<Words> whole;
  const hn::RebindToFloat<Words> real;
  Sum sums[rows * together];
  HWY_UNROLL(24)
  for (Sum& sum : sums) sum = hn::Zero(d);
  const Word* features = strip.words + first * strip.depth;
  for (Index w = 0; w < strip.depth; ++w) {
    const Word* others = panel.words + w * vectors * word_lanes + column;
    HWY_UNROLL(24)
    for (int k = 0; k < rows * together; ++k) {
      sums[k] = add_dot<bits>(sums[k], hn::Set(d, features[k / together * strip.depth + w]),
                              hn::Load(d, others + k % together * word_lanes));
    }
  }
  HWY_UNROLL(24)
  for (int k = 0; k < rows * together; ++k) {
    const Index i = first + k / together;
    const Index j = column + k % together * word_lanes;
    const auto terms = hn::Add(hn::Set(d, strip.terms[i]), hn::Load(d, panel.terms + j));
    const auto total = hn::BitCast(whole, hn::Sub(hn::Add(sums[k], sums[k]), terms));
    hn::Store(hn::MulAdd(hn::ConvertTo(real, total), hn::Set(real, factor), hn::Set(real, offset)),
              real, tile.values + i * tile.stride + j);
  }
}

template <int bits>
void accumulate(WordBlock strip, WordBlock panel, float factor, float offset, Tile<float> tile) {
  constexpr int register_rows = bits == 1 ? 4 : 6;
  for (Index j = 0; j < vectors * word_lanes; j += together * word_lanes) {
    Index i = 0;
    for (; i + register_rows <= tile.rows; i += register_rows) {
      accumulate_words<bits, register_rows>(strip, panel, factor, offset, tile, i, j);
    }
    for (; i < tile.rows; ++i) accumulate_words<bits, 1>(strip, panel, factor, offset, tile, i, j);
  }
}

constexpr Index level_run = 32;

/// For `level_run` features.
HWY_INLINE bool round_to_levels(const Grid& grid, const double* features, std::int32_t* levels) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<std::int32_t, decltype(d)> narrow;
  const auto per_step = hn::Set(d, 1 / grid.step);
  auto are_on = hn::FirstN(d, hn::Lanes(d));
  for (Index f = 0; f < level_run; f += word_lanes / 2) {
    const auto exact =
        hn::Mul(hn::Sub(hn::LoadU(d, features + f), hn::Set(d, grid.origin)), per_step);
    const auto level = hn::Clamp(hn::Round(exact), hn::Zero(d), hn::Set(d, grid.top));
    const auto slack = hn::MulAdd(level, hn::Set(d, grid.relative), hn::Set(d, grid.slack));
    are_on = hn::And(are_on, hn::Le(hn::Abs(hn::Sub(exact, level)), slack));
    hn::StoreU(hn::DemoteTo(narrow, level), narrow, levels + f);
  }
  return hn::AllTrue(d, are_on);
}

template <int bits>
std::optional<LevelSums> encode(const Grid& given, const double* features, Index count, Word* out) {
  using Level = std::conditional_t<bits == 8, std::uint8_t, std::uint16_t>;
  const Grid grid = given;
  LevelSums sums{};
  std::array<double, level_run> last;
  for (Index first = 0; first < count; first += level_run) {
    const Index size = std::min(level_run, count - first);
    if (size < level_run)
      std::fill(std::copy_n(features + first, size, last.begin()), last.end(), grid.origin);
    std::array<std::int32_t, level_run> levels;
    if (!round_to_levels(grid, size < level_run ? last.data() : features + first, levels.data())) {
      return std::nullopt;
    }
    Word flags = 0;
    std::array<Level, level_run> packed;
    for (int f = 0; f < level_run; ++f) {
      const auto level = static_cast<Word>(levels[f]);
      sums = {sums.levels + level, sums.squares + level * level};
      flags |= level << f;
      packed[f] = static_cast<Level>(level);
    }
    if constexpr (bits == 1) {
      out[first / level_run] = flags;
    } else {
      std::memcpy(out + first / level_run * bits, packed.data(),
                  (size * bits + 31) / 32 * sizeof(Word));
    }
  }
  return sums;
}

template <int bits>
constexpr IntegerRoutines routines{.bits = bits,
                                   .top = bits == 16 ? 0x7fff : (1U << bits) - 1,
                                   .flipped = bits == 8 ? 0x80808080 : 0,
                                   .bias = bits == 8 ? 0x80 : 0,
                                   .encode = &encode<bits>,
                                   .accumulate = &accumulate<bits>};

std::optional<IntegerRoutines> routines_for(int bits) {
  if (tile_routines<float>().width != vectors * word_lanes) return std::nullopt;
#if HWY_TARGET <= HWY_AVX3_DL
  if (bits == 1) return routines<1>;
  if (bits == 8) return routines<8>;
#endif
  return bits == 16 ? std::optional(routines<16>) : std::nullopt;
}
#else
std::optional<IntegerRoutines> routines_for(int /*bits*/) { return std::nullopt; }
#endif

}  // namespace
}  // namespace mercer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer {

HWY_EXPORT(routines_for);

std::optional<IntegerRoutines> integer_routines(int bits) {
  return HWY_DYNAMIC_DISPATCH(routines_for)(bits);
}

}  // namespace mercer
#endif
