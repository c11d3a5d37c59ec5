/// Bits and small counts, such as fingerprints and letters, in a bit or a byte each.
#pragma once

#include <mercer/matrix.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

#include "io/spool.h"

namespace mercer::io {

/// 1 or 8 if that many bits hold each of the values exactly, and otherwise 0.
template <Real T>
[[nodiscard]] int bits_to_hold(std::span<const T> values) {
  T largest = 0;
  for (const T value : values) {
    if (std::signbit(value) || !(value <= 255) || value != std::floor(value)) return 0;
    largest = std::max(largest, value);
  }
  return largest <= 1 ? 1 : 8;
}

/// The first value is in the lowest bits.
template <Real T>
[[nodiscard]] std::string pack_numbers(std::span<const T> values, int bits) {
  std::string bytes((values.size() * bits + 7) / 8, '\0');
  for (std::size_t k = 0; k < values.size(); ++k) {
    char& byte = bytes[k * bits / 8];
    byte = static_cast<char>(byte | static_cast<int>(values[k]) << (k * bits % 8));
  }
  return bytes;
}

/// Many of them go to the scratch folder, as a large model does.
template <Real T>
[[nodiscard]] HeldBytes unpack_numbers(std::string_view bytes, std::size_t count, int bits) {
  constexpr std::size_t at_once = 1 << 14;
  Spool spool(Index{16} << 20);
  std::vector<T> values;
  for (std::size_t first = 0; first < count; first += at_once) {
    values.resize(std::min(at_once, count - first));
    for (std::size_t k = 0, bit = first * bits; k < values.size(); ++k, bit += bits)
      values[k] =
          static_cast<T>(static_cast<unsigned char>(bytes[bit / 8]) >> bit % 8 & ((1 << bits) - 1));
    spool.append_values<T>(values);
  }
  return std::move(spool).finish();
}

}  // namespace mercer::io
