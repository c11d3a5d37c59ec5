/// From the text of a flag's value to what it means. These are strict and know no locale. Each
/// refuses with std::invalid_argument, in words that follow the flag's name.
#pragma once

#include <fmt/core.h>
#include <mercer/options.h>

#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace mercer::cli {

using Text = const std::string&;

[[noreturn]] void refuse(Text text, std::string_view wanted);

double finite(Text text);
double positive(Text text);
double finite_positive(Text text);
double non_negative(Text text);
/// Strictly between 0 and 1.
double fraction(Text text);
/// Above 0 and at most 1.
double share(Text text);
Index whole_from(Text text, Index least);
/// Any text that is not empty.
std::string verbatim(Text text);
/// The pieces between the marks, empty ones too.
std::vector<std::string> split_at(Text text, char mark);

template <class T, Index least>
T whole(Text text) {
  using Narrower = std::conditional_t<std::is_signed_v<T>, T, Index>;
  return static_cast<T>(parse_count(text, least, std::numeric_limits<Narrower>::max()));
}

template <class T>
T choice(Text text, std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::string names;
  for (const auto& [name, value] : choices) {
    if (name == text) return value;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  refuse(text, "one of " + names);
}

/// `text` itself, once `check` has taken it.
template <class Check>
auto checked(Check check) {
  return [check](Text text) {
    std::ignore = check(text);
    return text;
  };
}

}  // namespace mercer::cli
