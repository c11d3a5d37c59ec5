#include "outputs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "arguments.h"
#include "interrupt.h"
#include "io/atomic_write.h"
#include "io/cache_format.h"
#include "io/cache_reader.h"
#include "io/journal.h"
#include "model/model_file.h"

namespace mercer::cli {
namespace {

namespace fs = std::filesystem;

fs::path input_file(const fs::path& input) { return input == "-" ? "/dev/stdin" : input; }

std::string_view noun_for(OutputKind kind) {
  constexpr std::array nouns{"text", "a model", "a cache", "a checkpoint"};
  return nouns.at(static_cast<std::size_t>(kind));
}

/// By its first bytes. What is absent, unreadable or not a regular file counts as text.
OutputKind kind_held_by(const fs::path& path) {
  std::error_code absent;
  std::string start(journal_magic.size(), '\0');
  if (!fs::is_regular_file(path, absent) ||
      !std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start))) {
    return OutputKind::text;
  }
  if (start == journal_magic) return OutputKind::checkpoint;
  if (start == io::cache::magic) return OutputKind::cache;
  return io::is_model_file(path) ? OutputKind::model : OutputKind::text;
}

}  // namespace

void check_output(const fs::path& output, std::initializer_list<fs::path> inputs, OutputKind kind) {
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(output, input_file(input), absent)) {
      throw UsageError(fmt::format("the output {} would overwrite an input", output.native()));
    }
    if (fs::equivalent(output, io::find_cache_source(input).value_or(""), absent)) {
      throw UsageError(
          fmt::format("the output {} would overwrite the file that the cache {} was made from",
                      output.native(), input.native()));
    }
  }
  if (const OutputKind held = kind_held_by(output); held != OutputKind::text && held != kind) {
    throw UsageError(
        fmt::format("the output {} would overwrite {} with {}; remove it, or name another file",
                    output.native(), noun_for(held), noun_for(kind)));
  }
  io::check_writable(output);
  keep_outputs_as_private_as(inputs);
  let_output_go_unread();
}

void check_model_output(const fs::path& output, std::initializer_list<fs::path> inputs) {
  if (is_standard_output(output)) {
    throw UsageError("--output: a model is saved to a file, not to standard output");
  }
  check_output(output, inputs, OutputKind::model);
}

void keep_outputs_as_private_as(std::initializer_list<fs::path> inputs) {
  for (const fs::path& input : inputs) {
    io::Audience::set_for_process(io::Audience::of_process().within(input_file(input)));
  }
}

bool is_standard_output(const fs::path& path) {
  io::FileStatus named{}, standard{};
  return io::names_descriptor(path) && ::stat(path.c_str(), &named) == 0 &&
         ::fstat(STDOUT_FILENO, &standard) == 0 && named.st_dev == standard.st_dev &&
         named.st_ino == standard.st_ino;
}

fs::path place_for_partial_model(const fs::path& output) {
  std::error_code absent;
  if (!fs::is_regular_file(output, absent) || io::names_descriptor(output)) return output;
  keep_outputs_as_private_as({output});
  fs::path place = output.native() + ".partial";
  for (Index k = 2; fs::exists(fs::symlink_status(place, absent)); ++k) {
    place = fmt::format("{}.partial.{}", output.native(), k);
  }
  return place;
}

void write_model(const fs::path& path, const Model& model) {
  let_interrupt_pass();
  save(model, path);
}

}  // namespace mercer::cli
