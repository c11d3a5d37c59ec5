/// The command line, parsed. Each value is well formed; whether it suits the data is found later.
#pragma once

#include <mercer/mercer.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "console.h"

namespace mercer::cli {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct DataArguments {
  std::filesystem::path path;
  ReadOptions options;
  std::optional<Index> memory_bytes{};  ///< With a limit, large data is kept in mapped files.
};

/// What the commands that fit share.
struct Fitting {
  DataArguments data;
  TrainingOptions encoding;
  ProblemRequest problem;
  std::optional<std::string> budget;  ///< It may be a share of a row count that is not yet known.
  Limits limits;
  Options options;
};

/// What predicting and certifying share: a model, and rows to apply it to.
struct ModelAndData {
  std::filesystem::path model;
  DataArguments data;
  EncodeOptions encoding;
  int threads = 0;
};

/// A command with its flags' values. It reports failure by throwing.
using Action = std::function<void(Console&)>;

struct Arguments {
  Action run;
  bool json = false;
  bool quiet = false;
};

/// Throws UsageError.
[[nodiscard]] Arguments parse_arguments(int count, const char* const* words);

}  // namespace mercer::cli
