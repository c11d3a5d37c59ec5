#include "flag_values.h"

#include <mercer/text.h>

#include <cmath>
#include <optional>
#include <stdexcept>

namespace mercer::cli {
namespace {

double real_where(Text text, std::string_view wanted, bool (*holds)(double)) {
  const std::optional<double> value = io::parse_number(text);
  if (!value || !holds(*value)) refuse(text, wanted);
  return *value;
}

}  // namespace

void refuse(Text text, std::string_view wanted) {
  throw std::invalid_argument(fmt::format("{} is not {}", io::quote(text), wanted));
}

std::vector<std::string> split_at(Text text, char mark) {
  std::vector<std::string> pieces(1);
  for (const char c : text) {
    if (c == mark) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  return pieces;
}

double finite(Text text) {
  return real_where(text, "a finite number", [](double x) { return std::isfinite(x); });
}

double positive(Text text) {
  return real_where(text, "a number above 0", [](double x) { return x > 0; });
}

double finite_positive(Text text) {
  return real_where(text, "a finite number above 0",
                    [](double x) { return std::isfinite(x) && x > 0; });
}

double non_negative(Text text) {
  return real_where(text, "a finite number of at least 0",
                    [](double x) { return std::isfinite(x) && x >= 0; });
}

double fraction(Text text) {
  return real_where(text, "a number between 0 and 1", [](double x) { return x > 0 && x < 1; });
}

double share(Text text) {
  return real_where(text, "a number above 0 and at most 1",
                    [](double x) { return x > 0 && x <= 1; });
}

Index whole_from(Text text, Index least) {
  return parse_count(text, least, std::numeric_limits<Index>::max());
}

std::string verbatim(Text text) {
  if (text.empty()) throw std::invalid_argument("the value is empty");
  return text;
}

}  // namespace mercer::cli
