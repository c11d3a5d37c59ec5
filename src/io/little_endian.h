/// Arrays as the stored formats hold them.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mercer::io {

/// Swaps `bytes`, an array of T, between this machine's order and little-endian.
template <class T>
void swap_if_big_endian(std::span<char> bytes) {
  if constexpr (std::endian::native == std::endian::big) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
      std::ranges::reverse(bytes.subspan(at, sizeof(T)));
    }
  }
}

template <class T>
void append_little_endian(std::string& bytes, std::span<const T> values) {
  if (values.empty()) return;
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  swap_if_big_endian<T>(std::span(bytes).last(values.size_bytes()));
}

template <class T>
[[nodiscard]] std::vector<T> read_little_endian(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  const std::span target(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  std::ranges::copy(bytes.substr(0, target.size()), target.begin());
  swap_if_big_endian<T>(target);
  return values;
}

}  // namespace mercer::io
