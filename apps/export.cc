#include <mercer/libsvm.h>
#include <mercer/onnx.h>

#include "commands.h"
#include "flag_groups.h"
#include "interrupt.h"
#include "json.h"
#include "outputs.h"

namespace mercer::cli {
namespace {

struct Export {
  std::filesystem::path model;
  std::filesystem::path output;
  std::optional<bool> is_libsvm;
  OnnxOptions onnx;
};

void declare(Parser& command, Export& request) {
  add_file(command, "MODEL", model_help, request.model);
  const auto file = [](Text text) {
    if (text != "-" && !is_standard_output(text)) return verbatim(text);
    throw std::invalid_argument("a model is exported to a file, not to standard output");
  };
  Flags options(command, "Options");
  options.one("-o,--output", "FILE", "Where to write the model", request.output, file).required();
  options.one("--format", "F", "onnx or libsvm (onnx, unless FILE ends in .libsvm)",
              request.is_libsvm, [](Text text) {
                return choice<bool>(text, {{"onnx", false}, {"libsvm", true}});
              });
  options.one(
      "--interval", "P",
      "Add an output: a range that holds the true number with the probability P, such as 0.9",
      request.onnx.coverage, fraction);
}

void run(const Export& request, Console& console) {
  const bool is_libsvm = request.is_libsvm.value_or(request.output.extension() == ".libsvm");
  if (is_libsvm && request.onnx.coverage)
    throw UsageError("--interval is for ONNX: a LIBSVM model has no such output");
  check_output(request.output, {request.model},
               is_libsvm ? io::FileKind::model : io::FileKind::other);
  const Model model = load(request.model);
  const std::string bytes = is_libsvm ? to_libsvm(model) : to_onnx(model, request.onnx);
  write_output(request.output, bytes);

  const char* format = is_libsvm ? "libsvm" : "onnx";
  const Page::Table table{.rows = {{"format", format},
                                   {"bytes", io::with_commas(std::ssize(bytes))},
                                   {"saved to", request.output.native()}}};
  console.finish({{"file", request.output.native()}, {"format", format}, {"bytes", bytes.size()}},
                 to_text(table));
}

}  // namespace

Action export_command(Parser& command) { return make_action<Export>(command, declare, run); }

}  // namespace mercer::cli
