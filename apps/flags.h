/// Declaring a command's flags. CLI11 finds them; their values go through flag_values.h and the
/// library's parsers.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "flag_values.h"

// NOLINTNEXTLINE(readability-identifier-naming): CLI11's own name.
namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace mercer::cli {

using Parser = CLI::App;

/// "a (default), b or c".
template <class Names>
[[nodiscard]] std::string one_of(const Names& names, std::string_view usual = {}) {
  std::string text;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (k > 0) text += k + 1 < names.size() ? ", " : " or ";
    text.append(names[k]).append(names[k] == usual ? " (default)" : "");
  }
  return text;
}

class Flag {
 public:
  explicit Flag(CLI::Option& option) : option_(&option) {}

  Flag required();
  Flag repeatable();
  Flag excludes(Flag other);
  Flag needs(Flag other);

 private:
  CLI::Option* option_;
};

/// Adds flags to a command under one heading of its help.
class Flags {
 public:
  Flags(Parser& command, std::string heading) : command_(command), heading_(std::move(heading)) {}

  /// `take` gets each value, and refuses one with std::invalid_argument.
  Flag each(Text names, Text value, Text help, std::function<void(Text)> take);
  /// A flag with no value.
  Flag on(Text names, Text help, std::function<void()> take);

  template <class T, class Parse>
  Flag one(Text names, Text value, Text help, T& target, Parse parse) {
    return each(names, value, help, [&target, parse](Text text) { target = parse(text); });
  }

  /// As `each`, for every piece of a value such as 1,10,100.
  Flag list(Text names, Text help, const std::function<void(Text)>& take) {
    return each(names, "LIST", help, [take](Text text) {
      for (Text piece : split_at(text, ',')) take(piece);
    });
  }

  void many(Text names, Text value, Text help, std::vector<std::string>& target) {
    each(names, value, help, [&target](Text text) { target.push_back(text); }).repeatable();
  }

  template <class T>
  Flag set(Text names, Text help, T& target, bool value = true) {
    return on(names, help, [&target, value] { target = value; });
  }

 private:
  Parser& command_;
  std::string heading_;
};

}  // namespace mercer::cli
