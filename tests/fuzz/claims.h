/// What the fuzz targets assert. A claim that fails aborts, and libFuzzer then saves the input.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "io/text.h"

namespace mercer::fuzz {

inline void claim(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", what);
  std::abort();
}

inline void claim_printable(const std::exception& refusal) {
  claim(io::printable(refusal.what()) == refusal.what(), "a refusal is one printable line");
}

}  // namespace mercer::fuzz
