#include "outputs.h"

#include <fmt/core.h>

#include "arguments.h"
#include "interrupt.h"
#include "io/atomic_write.h"

namespace mercer::cli {

void write_model(const std::filesystem::path& path, const Model& model) {
  if (path == "/dev/stdout") return print(to_bytes(model));
  let_interrupt_pass();
  save(model, path);
}

void check_output(const std::filesystem::path& output,
                  std::initializer_list<std::filesystem::path> inputs) {
  for (const std::filesystem::path& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, absent)) {
      throw UsageError(fmt::format("the output {} would overwrite an input", output.native()));
    }
  }
  io::check_writable(output);
}

}  // namespace mercer::cli
