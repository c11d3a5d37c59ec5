// Telling the library's own files from any other.
#include <mercer/files.h>

#include <fstream>

#include "io/cache_format.h"
#include "io/journal.h"
#include "model/model_file.h"

namespace mercer::io {

FileKind file_kind(const std::filesystem::path& path) {
  std::error_code absent;
  std::string start(journal_magic.size(), '\0');
  if (!std::filesystem::is_regular_file(path, absent) ||
      !std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start))) {
    return FileKind::other;
  }
  if (start == journal_magic) return FileKind::checkpoint;
  if (start == cache::magic) return FileKind::cache;
  return is_model_file(path) ? FileKind::model : FileKind::other;
}

}  // namespace mercer::io
