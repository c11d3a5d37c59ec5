// The names that flags, reports and files use for the enumerations.
#include <fmt/format.h>
#include <mercer/options.h>
#include <mercer/report.h>
#include <mercer/version.h>

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

namespace mercer {
namespace {

// In the order of the enumerators.
constexpr auto stop_names =
    std::to_array<std::string_view>({"converged", "budget", "rank", "time_limit", "memory_limit",
                                     "iteration_limit", "precision", "cancelled"});

template <class Enum>
Enum find(std::span<const std::string_view> names, std::string_view name, const char* kind) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw std::invalid_argument(
      fmt::format("unknown {} '{}'; choose from {}", kind, name, fmt::join(names, ", ")));
}

}  // namespace

Method make_method(std::string_view name) { return find<Method>(method_names, name, "method"); }
std::string_view name(Method method) { return method_names.at(static_cast<std::size_t>(method)); }

LandmarkRule make_landmark_rule(std::string_view name) {
  return find<LandmarkRule>(landmark_rule_names, name, "rule for landmarks");
}
std::string_view name(LandmarkRule rule) {
  return landmark_rule_names.at(static_cast<std::size_t>(rule));
}

StopReason make_stop_reason(std::string_view name) {
  return find<StopReason>(stop_names, name, "stop reason");
}
std::string_view name(StopReason reason) { return stop_names.at(static_cast<std::size_t>(reason)); }

std::string_view version() { return MERCER_VERSION; }

}  // namespace mercer
