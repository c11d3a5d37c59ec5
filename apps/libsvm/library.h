/// Handing a program's file and console to the library, which does the work.
#pragma once

#include <mercer/libsvm_programs.h>

#include <filesystem>

#include "console.h"

namespace mercer::cli::libsvm {

namespace tools = mercer::libsvm;

[[nodiscard]] inline Dataset read_rows(const std::filesystem::path& path, ReadOptions options,
                                       const Console& console) {
  options.format = DataFormat::libsvm;
  return read_dataset(path, options, {.progress = console.progress()});
}

[[nodiscard]] inline tools::Listener listener_for(Console& console, bool prints) {
  tools::Listener listener{
      .warn = [&console](std::string_view sentence) { console.warn(sentence); }};
  if (prints) listener.print = print;
  return listener;
}

}  // namespace mercer::cli::libsvm
