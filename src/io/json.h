/// Numbers, text and lists as JSON, and back without loss.
///
/// Readers throw Json::exception or std::invalid_argument for a value of the wrong shape.
#pragma once

#include <mercer/matrix.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace mercer::io {

using Json = nlohmann::json;

/// JSON has no infinities, so those are the strings "inf" and "-inf" (and NaN is "nan").
[[nodiscard]] Json write_real(double value);
[[nodiscard]] double read_real(const Json& json);

/// JSON has only Unicode, so a string that is not UTF-8 is an array of its bytes.
[[nodiscard]] Json write_text(std::string_view text);
[[nodiscard]] std::string read_text(const Json& json);

[[nodiscard]] Index read_integer(const Json& json);
/// A whole number from 0 to the largest Index.
[[nodiscard]] Index read_count(const Json& json);

template <class Items, class Write>
[[nodiscard]] Json write_list(const Items& items, Write write) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(write(item));
  return list;
}

template <class Read>
[[nodiscard]] auto read_list(const Json& json, Read read) {
  std::vector<decltype(read(json))> items;
  for (const Json& item : json.get_ref<const Json::array_t&>()) items.push_back(read(item));
  return items;
}

}  // namespace mercer::io
