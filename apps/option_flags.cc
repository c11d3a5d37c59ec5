#include "option_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace mercer::cli {
namespace {

std::string flag_of(const Option& option, bool negates = false) {
  if (!option.flag.empty()) return std::string(option.flag);
  std::string flag = fmt::format("--{}{}", negates ? "no-" : "", option.name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// What stands for the value in the help.
const char* placeholder_of(const Option& option) {
  if (std::holds_alternative<Option::Choice>(option.member)) return "NAME";
  if (std::holds_alternative<std::string*>(option.member)) return "FILE";
  if (option.form == Option::Form::evaluations) return "N|P%";
  if (option.form == Option::Form::bytes) return "SIZE";
  return option.form == Option::Form::seconds ? "TIME" : "N";
}

std::string help_of(const Option& option) {
  const std::string usual = option.text();
  if (const auto* choice = std::get_if<Option::Choice>(&option.member))
    return fmt::format("{}: {}", option.help, one_of(choice->names, usual));
  return usual.empty() ? std::string(option.help)
                       : fmt::format("{} (default: {})", option.help, usual);
}

/// The flag gives the member the value that it does not start with.
Flag add_switch(Flags& flags, const Option& option, bool& member) {
  std::string help(option.help);
  if (member) help.replace(0, 1, fmt::format("Do not {:c}", std::tolower(help.front())));
  return flags.set(flag_of(option, member), help, member, !member);
}

template <class Values>
Option option_named(Values& values, std::string_view name) {
  const std::vector<Option> table = option_table(values);
  return *std::ranges::find(table, name, &Option::name);
}

}  // namespace

Flag add_option(Flags& flags, const Option& option) {
  if (bool* const* member = std::get_if<bool*>(&option.member))
    return add_switch(flags, option, **member);
  return flags.each(flag_of(option), placeholder_of(option), help_of(option),
                    [option](Text text) { option.parse(verbatim(text)); });
}

std::map<std::string_view, Flag> add_options(Parser& command, Fitting& fitting,
                                             Option::Topic topic) {
  constexpr std::array headings{"Solver", "Limits (with none, the fit is exact)", "Options",
                                "Checkpoints"};
  Flags flags(command, headings.at(static_cast<std::size_t>(topic)));
  std::map<std::string_view, Flag> added;
  for (const auto& table : {option_table(fitting.limits), option_table(fitting.options)}) {
    for (const Option& option : table) {
      if (option.topic != topic) continue;
      added.emplace(option.name, option.name == "budget" ? add_budget(flags, fitting.budget)
                                                         : add_option(flags, option));
    }
  }
  return added;
}

Flag add_budget(Flags& flags, std::optional<std::string>& budget,
                const std::optional<std::string>& help) {
  Limits unused;
  const Option option = option_named(unused, "budget");
  return flags.one(flag_of(option), placeholder_of(option), help.value_or(help_of(option)), budget,
                   checked([](Text text) { return parse_budget(text, 1); }));
}

void add_threads(Flags& flags, int& threads) {
  Options unused;
  Option option = option_named(unused, "n_jobs");
  option.member = &threads;
  add_option(flags, option);
}

}  // namespace mercer::cli
