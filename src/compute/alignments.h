/// The SIMD routines behind the kernels of sequences, chosen for the CPU at run time.
#pragma once

#include <mercer/matrix.h>

#include <array>
#include <cstdint>
#include <span>

namespace mercer {

/// Counters of one byte, one for each lane, that all take the same steps. Step s adds
/// table[offsets[s] + lane], modulo 256.
struct Counters {
  const std::uint8_t* table;
  Index lanes;  ///< A multiple of `AlignmentRoutines::bytes`.
  std::span<const std::int32_t> offsets;
  Index unscored;  ///< The first steps, after which nothing is scored.
  /// What the values from `lowest` score. No counter is lower, and the higher ones score nothing.
  std::array<std::uint8_t, 16> scores;
  static constexpr int lowest = 128 - 16;
};

/// Several series side by side: dimension d of step j of lane k is at [(j·dimensions + d)·lanes +
/// k].
struct SeriesPanel {
  const double* values;  ///< Aligned for SIMD.
  Index steps;
  Index dimensions;
};

struct AlignmentRoutines {
  Index bytes;   ///< In a vector.
  Index series;  ///< The lanes of a SeriesPanel.

  /// totals[lane] is the sum of its scores, or 255 if that is more.
  void (*score_counters)(const Counters&, std::uint8_t* totals);
  /// Global alignment of the series x with each start of each lane, for g = 2^(−rate·distance²).
  /// That with the first j + 1 steps of lane k is mantissas[j·lanes + k]·2^exponents[j·lanes + k],
  /// so it neither overflows nor underflows. Both are aligned for SIMD.
  void (*align)(std::span<const double> x, SeriesPanel, double rate, double* mantissas,
                double* exponents);
};

[[nodiscard]] const AlignmentRoutines& alignment_routines();

}  // namespace mercer
