#include "io/held_bytes.h"

#include <sys/mman.h>

namespace mercer::io {

HeldBytes map_file(const PosixFile& file) {
  const auto size = static_cast<std::size_t>(file.size().value_or(0));
  if (size == 0) return {};
  void* pages = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (pages == MAP_FAILED) throw_system_error("map", file.name());
  return {{static_cast<const char*>(pages), size},
          std::shared_ptr<void>(pages, [size](void* mapped) { ::munmap(mapped, size); })};
}

}  // namespace mercer::io
