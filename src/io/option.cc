// An option's value as text, and back, and its check.
#include <fmt/format.h>
#include <mercer/options.h>
#include <mercer/text.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <stdexcept>
#include <utility>

namespace mercer {
namespace {
namespace option_values {

template <class T>
concept Number = std::is_arithmetic_v<T> && !std::same_as<T, bool>;

std::string_view noun_of(const Option& option) {
  return option.noun.empty() ? option.name : option.noun;
}

std::string text_of(const Option& /*option*/, const Option::Choice& choice) {
  return std::string(choice.names[choice.get()]);
}

template <class T>
std::string text_of(const Option& option, const T* value) {
  if constexpr (std::same_as<T, Index>) {
    constexpr Index mebibyte = Index{1} << 20;
    if (option.form == Option::Form::bytes && *value % mebibyte == 0)
      return fmt::format("{}M", *value / mebibyte);
  }
  return fmt::format("{}{}", *value, option.form == Option::Form::seconds ? "s" : "");
}

template <class T>
std::string text_of(const Option& option, const std::optional<T>* value) {
  return *value ? text_of(option, &**value) : "";
}

struct Reader {
  const Option& option;
  std::string_view text;
  Index rows;

  void operator()(const Option::Choice& choice) const {
    const auto found = std::ranges::find(choice.names, text);
    if (found == choice.names.end()) {
      throw std::invalid_argument(fmt::format("unknown {} '{}'; choose from {}", noun_of(option),
                                              text, fmt::join(choice.names, ", ")));
    }
    choice.set(found - choice.names.begin());
  }
  void operator()(bool* value) const {
    if (text != "true" && text != "false")
      throw std::invalid_argument(io::quote(text) + " is not true or false");
    *value = text == "true";
  }
  void operator()(std::string* path) const { *path = text; }
  void operator()(double* value) const {
    const std::optional<double> number =
        option.form == Option::Form::seconds ? parse_seconds(text) : io::parse_number(text);
    if (!number) throw std::invalid_argument(io::quote(text) + " is not a number");
    *value = *number;
  }
  template <std::integral T>
  void operator()(T* value) const {
    constexpr Index most = sizeof(T) < sizeof(Index) ? std::numeric_limits<int>::max()
                                                     : std::numeric_limits<Index>::max();
    *value = static_cast<T>(option.form == Option::Form::evaluations ? parse_budget(text, rows)
                            : option.form == Option::Form::bytes     ? parse_bytes(text)
                                                                     : parse_count(text, 0, most));
  }
  template <class T>
  void operator()(std::optional<T>* value) const {
    T parsed{};
    (*this)(&parsed);
    *value = parsed;
  }
};

struct Checker {
  const Option& option;

  template <Number T>
  void operator()(T* value) const {
    const auto number = static_cast<double>(*value);
    const bool is_positive = option.form == Option::Form::positive;
    if (is_positive ? number > 0 && std::isfinite(number) : number >= 0) return;
    throw std::invalid_argument(fmt::format("the {} must be {}, not {}", noun_of(option),
                                            is_positive ? "finite and above 0" : "at least 0",
                                            *value));
  }
  template <class T>
  void operator()(std::optional<T>* value) const {
    if (*value) (*this)(&**value);
  }
  void operator()(const bool* /*value*/) const {}
  void operator()(const std::string* /*path*/) const {}
  void operator()(const Option::Choice& /*choice*/) const {}
};

}  // namespace option_values
}  // namespace

std::string Option::text() const {
  return std::visit([&](const auto& own) { return option_values::text_of(*this, own); }, member);
}

void Option::parse(std::string_view text, Index rows) const {
  std::visit(option_values::Reader{*this, text, rows}, member);
  check();
}

void Option::check() const { std::visit(option_values::Checker{*this}, member); }

void for_each_option(Limits limits, Options options,
                     const std::function<void(const Option&)>& visit) {
  std::ranges::for_each(option_table(limits), visit);
  std::ranges::for_each(option_table(options), visit);
}

void check_options(const Limits& limits, const Options& options) {
  for_each_option(limits, options, &Option::check);
}

}  // namespace mercer
