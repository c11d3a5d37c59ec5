/// Uninitialised, cache-line-aligned arrays for the tiles.
#pragma once

#include <mercer/matrix.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>

namespace mercer {

inline constexpr std::size_t cache_line = 64;

/// Large allocations ask for huge pages, which makes their first touch several times cheaper.
/// Throws std::bad_alloc. Release with std::free.
[[nodiscard]] void* allocate_aligned(std::size_t bytes);

template <class T>
requires std::is_trivial_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) {
    std::size_t bytes = static_cast<std::size_t>(size) * sizeof(T);
    // Plain small allocations are several times quicker than aligned ones.
    constexpr std::size_t small = 1 << 16;
    void* start = bytes < small ? std::malloc(bytes += cache_line) : allocate_aligned(bytes);
    if (start == nullptr) throw std::bad_alloc();
    void* aligned = start;
    data_ = {static_cast<T*>(std::align(cache_line, 0, aligned, bytes)), Free{start}};
  }

  [[nodiscard]] T* data() { return data_.get(); }
  [[nodiscard]] const T* data() const { return data_.get(); }
  T& operator[](Index i) { return data_.get()[i]; }
  const T& operator[](Index i) const { return data_.get()[i]; }

 private:
  struct Free {
    void* start;
    void operator()(T* /*aligned*/) const { std::free(start); }
  };
  std::unique_ptr<T, Free> data_;
};

template <class T>
inline constexpr Index bytes_of = sizeof(T);

constexpr double to_double(Index count) { return static_cast<double>(count); }
constexpr Index ceil_div(Index count, Index unit) { return (count + unit - 1) / unit; }
constexpr Index round_up(Index count, Index unit) { return ceil_div(count, unit) * unit; }

}  // namespace mercer
