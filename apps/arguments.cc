// The only file that includes CLI11, which is slow to compile.
#include "arguments.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "commands.h"
#include "libsvm/programs.h"

namespace mercer::cli {
namespace {

/// Each flag with its value alone. Flags that exclude each other say so when they are used.
class PlainHelp : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_positional() || option->get_items_expected_max() == 0) return "";
    return " " + option->get_type_name();
  }
  std::string make_option_desc(const CLI::Option* option) const override {
    const bool is_needed = option->get_required() && !option->get_positional();
    return option->get_description() + (is_needed ? " (required)" : "");
  }
};

/// Broken into lines that fit beside the flags.
std::string wrapped(std::string text) {
  constexpr std::size_t width = 50;
  for (std::size_t start = 0; text.size() - start > width;) {
    const std::size_t space = text.rfind(' ', start + width);
    if (space == text.npos || space < start) break;
    text[space] = '\n';
    start = space + 1;
  }
  return text;
}

void add_command(CLI::App& app, const Command& entry, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(entry.name, entry.summary)->group("Commands");
  Flags flags(command, "Options");
  flags.set("--json", "Print the result as one JSON object", arguments.json);
  flags.set("-q,--quiet", "Print only results, warnings and errors", arguments.quiet);
  command.callback([run = entry.declare(command), &arguments] { arguments.run = run; });
}

Arguments printing(const std::string& text) {
  return {.run = [text](Console& /*console*/) { print(text); }};
}

}  // namespace

Flag Flag::required() { return Flag(*option_->required()); }
Flag Flag::repeatable() { return Flag(*option_->take_all()); }
Flag Flag::needs(Flag other) { return Flag(*option_->needs(other.option_)); }

Flag Flag::excludes(Flag other) { return Flag(*option_->excludes(other.option_)); }

Flag Flags::each(Text names, Text value, Text help, std::function<void(Text)> take) {
  const auto callback = [names, take = std::move(take)](const CLI::results_t& texts) {
    try {
      for (Text text : texts) take(text);
    } catch (const std::invalid_argument& error) {
      throw UsageError(fmt::format("{}: {}", names.substr(names.rfind(',') + 1), error.what()));
    }
    return true;
  };
  return Flag(*command_.add_option(names, CLI::callback_t(callback), wrapped(help))
                   ->type_name(value)
                   ->group(heading_));
}

Flag Flags::on(Text names, Text help, std::function<void()> take) {
  return Flag(*command_.add_flag_callback(names, std::move(take), wrapped(help))->group(heading_));
}

Arguments parse_arguments(int count, const char* const* words) {
  CLI::App app("Mercer fits SVMs, kernel ridge regression and other kernel models.", "mercer");
  app.set_version_flag("--version", fmt::format("mercer {} ({})", version(), instruction_set()),
                       "Print the version and exit");
  app.formatter(std::make_shared<PlainHelp>());
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.require_subcommand(0, 1);
  Arguments arguments;
  for (const Command& command : commands) add_command(app, command, arguments);
  // These are only for the help: main has run them before it comes here.
  for (const libsvm::Program& program : libsvm::programs) {
    app.add_subcommand(std::string(program.name), std::string(program.summary))
        ->group("LIBSVM's programs, with its flags and files");
  }
  // Commands would inherit a footer that was set before them.
  app.footer(
      "To start:\n"
      "    mercer auto data.csv --target COLUMN -o model.mercer\n"
      "    mercer predict model.mercer new.csv\n\n"
      "For a command's options, run mercer COMMAND --help.");
  try {
    app.parse(count, words);
  } catch (const CLI::CallForVersion& request) {
    return printing(std::string(request.what()) + "\n");
  } catch (const CLI::Success&) {
    return printing(app.help());
  } catch (const CLI::ExtrasError&) {  // Its own message gives the words backwards.
    if (!app.get_subcommands().empty()) {
      const std::string& name = app.get_subcommands().front()->get_name();
      throw UsageError(
          fmt::format("{} does not take {}", name, io::quote(app.remaining(true).front())));
    }
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty()) throw UsageError(error.what());
  }
  if (!arguments.run) {
    std::string names;
    for (const Command& command : commands) names += std::string(command.name) + ", ";
    throw UsageError(
        fmt::format("start with a command: {}svm-train, svm-predict or svm-scale", names));
  }
  return arguments;
}

}  // namespace mercer::cli
