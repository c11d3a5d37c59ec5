/// XXH64, which guards the stored formats.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace mercer::io {

[[nodiscard]] std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0);

/// The same, with seed 0, of bytes that come in pieces.
class RunningChecksum {
 public:
  RunningChecksum();
  void add(std::string_view bytes);
  [[nodiscard]] std::uint64_t value() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace mercer::io
