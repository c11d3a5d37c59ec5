/// The heap keeps small blocks that have been freed, such as a retained matrix's rows, while large
/// ones come fresh from the system. Between two stages of a fit, that would hold both stages'
/// memory.
#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace mercer {

inline void return_free_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace mercer
