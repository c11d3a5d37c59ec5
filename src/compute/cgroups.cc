#include "compute/cgroups.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "compute/buffer.h"

namespace mercer {
namespace {

namespace fs = std::filesystem;

bool lists_controller(const std::string& list, const std::string& controller) {
  return ("," + list + ",").find("," + controller + ",") != std::string::npos;
}

/// From lines of "number:controllers:group". Version 2 has the empty controller.
std::optional<fs::path> own_group(const fs::path& root, const std::string& controller) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string number, list, group; std::getline(file, number, ':') &&
                                        std::getline(file, list, ':') &&
                                        std::getline(file, group);) {
    if (lists_controller(list, controller)) return group;
  }
  return {};
}

/// mountinfo writes a space or a backslash as a backslash and three octal digits.
fs::path unescaped(std::string word) {
  for (std::size_t at = 0; (at = word.find('\\', at)) != std::string::npos; ++at) {
    const long code = std::strtol(word.substr(at + 1, 3).c_str(), nullptr, 8);
    word.replace(at, 4, 1, static_cast<char>(code));
  }
  return word;
}

/// The folders of the process's group, and of each ancestor that a mount shows. A line of mountinfo
/// is "id parent device top-group mount-point options... - type source controllers".
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  const std::optional<fs::path> group = own_group(root, controller);
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; group && std::getline(mounts, line);) {
    std::istringstream words(line);
    std::string word, top, point, type, list;
    words >> word >> word >> word >> top >> point;
    while (words >> word && word != "-") {
    }
    words >> type >> word >> list;
    const bool has_controller = type == "cgroup" && lists_controller(list, controller);
    if (!(controller.empty() ? type == "cgroup2" : has_controller)) continue;
    const fs::path below = group->lexically_relative(unescaped(top));
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / unescaped(point).relative_path());
    for (const fs::path& name : below) folders.push_back(folders.back() / name);
  }
  return folders;
}

/// The number at that place in a file, or 0. No limit is spelt "max" or -1.
Index positive_in(const fs::path& path, int place = 0) {
  std::ifstream file(path);
  Index number = 0;
  for (int k = 0; k <= place; ++k) file >> number;
  return file ? std::max<Index>(number, 0) : 0;
}

}  // namespace

CgroupLimits read_cgroup_limits(const fs::path& root) {
  CgroupLimits limits;
  const auto limit_memory = [&](Index bytes) {
    if (bytes > 0) limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  };
  const auto limit_cores = [&](Index quota, Index period) {
    if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, ceil_div(quota, period));
  };
  for (const fs::path& folder : group_folders(root, "")) {
    limit_memory(positive_in(folder / "memory.max"));
    limit_memory(positive_in(folder / "memory.high"));  // Beyond it the process all but stops.
    limit_cores(positive_in(folder / "cpu.max"), positive_in(folder / "cpu.max", 1));
  }
  for (const fs::path& folder : group_folders(root, "memory")) {
    limit_memory(positive_in(folder / "memory.limit_in_bytes"));
  }
  for (const fs::path& folder : group_folders(root, "cpu")) {
    limit_cores(positive_in(folder / "cpu.cfs_quota_us"),
                positive_in(folder / "cpu.cfs_period_us"));
  }
  return limits;
}

}  // namespace mercer
