#include "program.h"

#include <mercer/errors.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <new>

#include "arguments.h"
#include "interrupt.h"
#include "libsvm/programs.h"

namespace mercer::cli {
namespace {

/// Ranks that were given different jobs would otherwise fit one model to a part of each.
void check_same_command(std::span<char* const> words, Communicator& ranks) {
  std::error_code removed;
  std::string own = std::filesystem::current_path(removed);
  for (const char* word : words) own.append(1, '\0').append(word);
  const std::vector<std::string> all = ranks.exchange(std::vector(ranks.size(), own));
  if (std::ranges::count(all, own) == ranks.size()) return;
  throw UsageError(
      "the ranks share one job, but their commands or folders differ; set MERCER_MPI=0 for "
      "separate jobs");
}

}  // namespace

int run_program(int count, char** words, Communicator* ranks) {
  exit_on_interrupt();
  const bool is_first = ranks == nullptr || ranks->rank() == 0;
  if (const auto status = libsvm::run_if_named({words, words + count})) return *status;
  const auto say = [&](const std::string& line) {
    if (is_first) print_aside(line);
  };
  try {
    if (ranks != nullptr) check_same_command({words + 1, words + count}, *ranks);
    const Arguments arguments = parse_arguments(count, words);
    Console console(arguments.json, arguments.quiet, {words + 1, words + count}, ranks);
    arguments.run(console);
    return 0;
  } catch (const UsageError& error) {
    say(std::string("mercer: ") + error.what());
    say("Add --help to see the options.");
    return 2;
  } catch (const Interruption& interruption) {
    say(std::string("mercer: ") + interruption.what());
    return interrupted_status;
  } catch (const std::bad_alloc&) {
    say("mercer: out of memory; use fewer rows, or bound a fit with --memory");
  } catch (const std::exception& error) {
    say(std::string("mercer: ") + error.what());
  }
  return 1;
}

}  // namespace mercer::cli
