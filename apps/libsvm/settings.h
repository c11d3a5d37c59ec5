/// What svm-train's flags ask for.
#pragma once

#include <mercer/mercer.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libsvm/library.h"
#include "libsvm/words.h"

namespace mercer::cli::libsvm {

struct Settings : tools::Settings {
  std::optional<Index> folds{};
  bool quiet = false;
  ReadOptions reading{};
  std::set<std::string> flags{};  ///< Those that were given.
};

/// Reads the flags, and leaves the files.
[[nodiscard]] Settings parse_settings(Words& words);

/// A sentence for each flag that the type or the kernel does not use.
[[nodiscard]] std::vector<std::string> describe_idle_flags(const Settings& settings);

}  // namespace mercer::cli::libsvm
