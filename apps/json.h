/// The pieces of a command's result in JSON.
#pragma once

#include <mercer/summary.h>
#include <mercer/text.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

namespace mercer::cli {

using Json = nlohmann::json;

[[nodiscard]] inline Json model_json(const Model& model) {
  return Json::parse(summary_json(model));
}

/// The value, or null. A number that JSON lacks is its text.
template <class T>
[[nodiscard]] Json or_null(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(*value)) return io::format_number(*value);
  }
  return *value;
}

}  // namespace mercer::cli
