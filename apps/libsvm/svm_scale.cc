#include "libsvm/library.h"
#include "libsvm/programs.h"
#include "libsvm/words.h"
#include "outputs.h"

namespace mercer::cli::libsvm {

const std::string_view scale_usage = R"(Usage: svm-scale [options] DATA

Prints the rows with each feature mapped from its own range to one interval. An
absent entry counts as 0. DATA may be compressed, or - for standard input.

  -l LOW           The lower end for features (-1); 0 keeps counts sparse
  -u HIGH          The upper end for features (1)
  -y LOW HIGH      Scale the target too, to this interval
  -s FILE          Save the ranges
  -r FILE          Use the ranges and intervals that -s saved
  --max-data SIZE  The most data to accept (8G)
)";

namespace {

struct ScaleFlags : tools::ScaleSettings {
  ReadOptions reading;
};

ScaleFlags parse_scale_flags(Words& words) {
  ScaleFlags flags;
  while (words.next_flag()) {
    if (words.flag() == "-l") {
      flags.low = words.value(finite);
    } else if (words.flag() == "-u") {
      flags.high = words.value(finite);
    } else if (words.flag() == "-y") {
      flags.target_goal = tools::Interval{words.value(finite), words.value(finite)};
    } else if (words.flag() == "-s") {
      flags.save = words.value(verbatim);
    } else if (words.flag() == "-r") {
      flags.restore = words.value(verbatim);
    } else if (words.flag() == "--max-data") {
      flags.reading.max_bytes = words.value(parse_bytes);
    } else {
      words.refuse_flag();
    }
  }
  try {
    tools::check_settings(flags);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  return flags;
}

}  // namespace

void svm_scale(Words& words) {
  const ScaleFlags flags = parse_scale_flags(words);
  const std::filesystem::path data = words.files({"data"})[0];
  if (flags.save) check_output(*flags.save, {data});
  Console console(false, false);

  tools::scale(read_rows(data, flags.reading, console), flags, listener_for(console, true));
}

}  // namespace mercer::cli::libsvm
