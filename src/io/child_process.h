/// Another program, whose output is read through a pipe.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "io/posix_file.h"

namespace mercer::io {

class ChildProcess {
 public:
  /// Starts `words[0]`, from the PATH if it has no slash, with no shell and with `input` for its
  /// standard input. Ctrl-C does not reach it, so it must end when its output closes. Throws
  /// std::system_error.
  ChildProcess(std::vector<std::string> words, const PosixFile& input);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();  ///< Kills it, if it still runs.

  [[nodiscard]] const PosixFile& output() const { return *output_; }
  /// Waits for its end, and returns words such as "was killed by signal 9".
  [[nodiscard]] std::string wait();

 private:
  std::optional<PosixFile> output_;
  pid_t id_ = 0;
};

}  // namespace mercer::io
