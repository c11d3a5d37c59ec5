/// The flags that come from the library's table of options.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "arguments.h"
#include "flags.h"

namespace mercer::cli {

/// The value that the option's member has now is shown as its default.
Flag add_option(Flags& flags, const Option& option);

/// Adds all those of one topic under its heading, and returns them by their options' names.
std::map<std::string_view, Flag> add_options(Parser& command, Fitting& fitting,
                                             Option::Topic topic);

/// For commands that have no Limits or Options. A budget stays text until the rows are counted.
Flag add_budget(Flags& flags, std::optional<std::string>& budget,
                const std::optional<std::string>& help = {});
void add_threads(Flags& flags, int& threads);

}  // namespace mercer::cli
