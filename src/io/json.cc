#include "io/json.h"

#include <cmath>
#include <stdexcept>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {

Json write_real(double value) {
  return std::isfinite(value) ? Json(value) : Json(format_number(value));
}

double read_real(const Json& json) {
  if (!json.is_string()) return json.get<double>();
  const std::optional<double> value = parse_number(json.get_ref<const std::string&>());
  if (!value) throw std::invalid_argument("there is text in the place of a number");
  return *value;
}

Json write_text(std::string_view text) {
  return is_utf8(text) ? Json(text)
                       : write_list(text, [](unsigned char byte) { return Json(byte); });
}

std::string read_text(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  const std::vector<char> bytes =
      read_list(json, [](const Json& byte) { return static_cast<char>(read_count(byte)); });
  return {bytes.begin(), bytes.end()};
}

Index read_integer(const Json& json) {
  if (!json.is_number_integer()) throw std::invalid_argument("a number is not whole");
  return json.get<Index>();
}

Index read_count(const Json& json) {
  if (!json.is_number_integer() || json.get<Index>() < 0) {
    throw std::invalid_argument("a count is not a whole number in range");
  }
  return json.get<Index>();
}

}  // namespace mercer::io
