#include "outputs.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "arguments.h"
#include "interrupt.h"

namespace mercer::cli {
namespace {

namespace fs = std::filesystem;

fs::path input_file(const fs::path& input) { return input == "-" ? "/dev/stdin" : input; }

std::string_view noun_for(io::FileKind kind) {
  constexpr std::array nouns{"text", "a model", "a cache", "a checkpoint"};
  return nouns.at(static_cast<std::size_t>(kind));
}

}  // namespace

void check_output(const fs::path& output, std::initializer_list<fs::path> inputs,
                  io::FileKind kind) {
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
  if (const io::FileKind held = io::file_kind(output);
      held != io::FileKind::other && held != kind) {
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
  check_output(output, inputs, io::FileKind::model);
}

void keep_outputs_as_private_as(std::initializer_list<fs::path> inputs) {
  for (const fs::path& input : inputs) io::keep_files_as_private_as(input_file(input));
}

bool is_standard_output(const fs::path& path) {
  struct stat named {
  }, standard{};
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
