#include "compute/buffer.h"

#include <algorithm>
#include <new>

#include "compute/huge_pages.h"

namespace mercer {

void* allocate_aligned(std::size_t bytes) {
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, std::max(bytes, cache_line)) != 0) {
    throw std::bad_alloc();
  }
  if (large) advise_huge_pages(memory, bytes);
  return memory;
}

}  // namespace mercer
