#include "io/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mercer::io {

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

struct RunningChecksum::State : XXH64_state_t {};

RunningChecksum::RunningChecksum() : state_(std::make_shared<State>()) {
  XXH64_reset(state_.get(), 0);
}

// Inlined where the size is known, it draws a false warning of an overflow from GCC 12.
[[gnu::noinline]] void RunningChecksum::add(std::string_view bytes) {
  XXH64_update(state_.get(), bytes.data(), bytes.size());
}

std::uint64_t RunningChecksum::value() const { return XXH64_digest(state_.get()); }

}  // namespace mercer::io
