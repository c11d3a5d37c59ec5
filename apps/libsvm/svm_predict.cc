#include "interrupt.h"
#include "libsvm/library.h"
#include "libsvm/programs.h"
#include "libsvm/words.h"
#include "outputs.h"

namespace mercer::cli::libsvm {

const std::string_view predict_usage = R"(Usage: svm-predict [options] DATA MODEL OUTPUT

Writes a LIBSVM model's prediction for each row, and scores them. DATA may be
compressed, or - for standard input. OUTPUT may be - for standard output.

  -b 0|1           Whether to write probabilities too (0)
  -q               Print only warnings and errors
  --threads T      Threads (all the cores)
  --max-data SIZE  The most data to accept (8G)
)";

namespace {

struct PredictFlags {
  bool probabilities = false;
  bool quiet = false;
  int threads = 0;
  ReadOptions reading;
};

PredictFlags parse_predict_flags(Words& words) {
  PredictFlags flags;
  while (words.next_flag()) {
    if (words.flag() == "-b") {
      flags.probabilities = words.value(zero_or_one);
    } else if (words.flag() == "-q") {
      flags.quiet = true;
    } else if (words.flag() == "--threads") {
      flags.threads = words.value(whole<int, 0>);
    } else if (words.flag() == "--max-data") {
      flags.reading.max_bytes = words.value(parse_bytes);
    } else {
      words.refuse_flag();
    }
  }
  return flags;
}

}  // namespace

void svm_predict(Words& words) {
  const PredictFlags flags = parse_predict_flags(words);
  const std::vector<std::filesystem::path> files = words.files({"data", "model", "output"});
  const std::filesystem::path &data = files[0], &model = files[1], &output = files[2];
  if (output != "-") check_output(output, {data, model});
  const Console console(false, flags.quiet);

  const tools::Predictor predictor(model, flags.probabilities);
  const auto [text, remarks] =
      predictor.predict(read_rows(data, flags.reading, console),
                        {.threads = flags.threads, .progress = console.progress()});
  if (output == "-") {
    print(text);
  } else {
    write_output(output, text);
  }
  if (!flags.quiet) print(remarks);
}

}  // namespace mercer::cli::libsvm
