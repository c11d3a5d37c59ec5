/// LIBSVM's range file. If the target is scaled it starts with the line "y", its goal and its
/// range. Then come the line "x", the features' goal, and a line "index low high" for each.
#pragma once

#include <filesystem>
#include <string>

#include "libsvm/scaling.h"

namespace mercer::libsvm {

[[nodiscard]] std::string format_range_file(const Scaling& scaling);
/// Throws FileError, naming the line.
[[nodiscard]] Scaling read_range_file(const std::filesystem::path& path);

}  // namespace mercer::libsvm
