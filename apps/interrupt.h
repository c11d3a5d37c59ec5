/// Ctrl-C. Until its output is written the command has changed nothing, so it can simply exit. A
/// fit is asked to stop instead, since it has a model to save.
#pragma once

#include <atomic>
#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace mercer::cli {

inline constexpr int interrupted_status = 130;

/// Ends a command that has done what it could after Ctrl-C.
struct Interruption : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// From now on a first Ctrl-C only sets this flag.
[[nodiscard]] const std::atomic<bool>* flag_on_interrupt();

/// From now on Ctrl-C clears the progress bar and ends the process with status 130, unless the
/// process was started with it ignored.
void exit_on_interrupt();

/// For a command that is about to replace its output by other means than the next function.
void let_interrupt_pass();

/// Replaces `path` atomically. From here on a first Ctrl-C is let pass, so that no temporary
/// file is left.
void write_output(const std::filesystem::path& path, std::string_view bytes);

}  // namespace mercer::cli
