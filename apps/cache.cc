#include "commands.h"
#include "flag_groups.h"
#include "json.h"
#include "option_flags.h"
#include "outputs.h"

namespace mercer::cli {
namespace {

struct Cache {
  DataArguments data;
  std::filesystem::path output;
  int threads = 0;
};

void declare(Parser& command, Cache& cache) {
  add_file(command, "DATA",
           "A CSV, TSV or LIBSVM file, plain or compressed; a Parquet or Arrow file; - for "
           "standard input",
           cache.data.path);
  const auto file = [](Text text) {
    if (text != "-" && !is_standard_output(text)) return verbatim(text);
    throw std::invalid_argument("a cache is saved to a file, not to standard output");
  };
  Flags options(command, "Options");
  options.one("-o,--output", "FILE", "Where to save the cache", cache.output, file).required();
  add_threads(options, cache.threads);
  add_reading(command, cache.data.options);
}

void run(const Cache& cache, Console& console) {
  check_output(cache.output, {cache.data.path}, io::FileKind::cache);
  const Dataset data = write_cache(cache.data.path, cache.output, cache.data.options,
                                   {.threads = cache.threads, .progress = console.progress()});
  console.tell(data.notes());
  const auto bytes = static_cast<Index>(std::filesystem::file_size(cache.output));
  const Page::Table table{.rows = {{"rows", io::with_commas(data.rows())},
                                   {"bytes", io::with_commas(bytes)},
                                   {"saved to", cache.output.native()}}};
  console.finish({{"cache", cache.output.native()},
                  {"format", data.format() == DataFormat::table ? "table" : "libsvm"},
                  {"rows", data.rows()},
                  {"bytes", bytes}},
                 to_text(table));
}

}  // namespace

Action cache_command(Parser& command) { return make_action<Cache>(command, declare, run); }

}  // namespace mercer::cli
