/// Who may open a file besides its owner. What is made from private data stays as private.
#pragma once

#include <filesystem>
#include <optional>

#include "io/posix_file.h"

namespace mercer::io {

/// Everyone, at first. It narrows to one group, and then to nobody.
class Audience {
 public:
  /// That of every file that this process writes, beside its umask. Only a program's own code sets
  /// it, before it starts any thread.
  [[nodiscard]] static Audience of_process();
  static void set_for_process(const Audience& audience);

  /// Those of it who may also read `source`. Only a regular file narrows it: the permissions of a
  /// pipe or a terminal say nothing of the data.
  [[nodiscard]] Audience within(const std::filesystem::path& source) const;

  /// The mode with which to make a new file, before `restrict`.
  [[nodiscard]] mode_t creation_mode() const { return 0666 & allowed_; }

  /// Takes away the permissions of all others. A file that is to replace another first gets its
  /// owner, group and permissions, as far as the system and the disk let it.
  void restrict(const PosixFile& file, const std::optional<FileStatus>& replaced = {}) const;

 private:
  [[nodiscard]] Audience within_readers(const FileStatus& source) const;
  [[nodiscard]] mode_t allowed_in(gid_t group) const;

  mode_t allowed_ = 0777;  ///< Or 0770 for `group_` alone, or 0700.
  gid_t group_ = 0;
};

}  // namespace mercer::io
