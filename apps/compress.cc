#include <fmt/core.h>

#include <chrono>

#include "commands.h"
#include "flag_groups.h"
#include "json.h"
#include "option_flags.h"
#include "outputs.h"

namespace mercer::cli {
namespace {

struct Compress {
  std::filesystem::path model;
  std::filesystem::path output;
  CompressionGoal goal;
  int threads = 0;
};

void declare(Parser& command, Compress& compress) {
  add_file(command, "MODEL", model_help, compress.model);
  add_model_output(command, compress.output);
  Flags options(command, "Options"),
      goal(command, "Goal (give one or both; it stops at whichever is met first)");
  add_threads(options, compress.threads);
  goal.one("--rank", "N", "The most support vectors to keep", compress.goal.rank, whole<Index, 1>);
  goal.one("--distance", "D",
           "Stop once the new model is this close to the old one, in the kernel's norm",
           compress.goal.distance, non_negative);
}

void run(const Compress& compress, Console& console) {
  if (!compress.goal.rank && !compress.goal.distance) {
    throw UsageError("say how far to compress, with --rank, --distance or both");
  }
  check_model_output(compress.output, {compress.model});
  const Model original = load(compress.model);

  const auto start = std::chrono::steady_clock::now();
  const auto [model, distance, evaluations] = mercer::compress(
      original, compress.goal, {.threads = compress.threads, .progress = console.progress()});
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (distance > compress.goal.distance.value_or(distance)) {
    console.warn(fmt::format("The distance is {:g}, which is more than the {:g} asked for.",
                             distance, compress.goal.distance.value_or(0)));
  }
  write_model(compress.output, model);

  const Index before = original.parts().support_vectors.rows();
  Json json = model_json(model);
  json.update({{"model", compress.output.native()},
               {"original_support_vectors", before},
               {"distance", or_null(std::optional(distance))},
               {"kernel_evaluations", evaluations},
               {"seconds", seconds.count()}});
  const Page::Table table{
      .rows = {{"seconds", fmt::format("{:.3f}", seconds.count())},
               {"kernel evaluations", io::with_commas(evaluations)},
               {"support vectors",
                fmt::format("{} of {}", io::with_commas(model.parts().support_vectors.rows()),
                            io::with_commas(before))},
               {"distance", fmt::format("{:g}", distance)},
               {"saved to", compress.output.native()}}};
  console.finish(std::move(json), to_text(table));
}

}  // namespace

Action compress_command(Parser& command) { return make_action<Compress>(command, declare, run); }

}  // namespace mercer::cli
