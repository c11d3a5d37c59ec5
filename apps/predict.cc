#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "commands.h"
#include "describe.h"
#include "files.h"
#include "flag_groups.h"
#include "interrupt.h"
#include "io/atomic_write.h"
#include "io/spool.h"
#include "io/text.h"
#include "io/ticker.h"
#include "most_probable.h"
#include "outputs.h"
#include "predictions.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

struct Predict : ModelAndData {
  std::optional<std::filesystem::path> output;
  bool probabilities = false;
};

void declare(Parser& command, Predict& predict) {
  Flags(command, "Options")
      .one("-o,--output", "FILE", "Where to write the predictions (standard output)",
           predict.output, verbatim);
  Flags(command, "Options")
      .set("--probabilities", "Add each class's probability, under a header",
           predict.probabilities);
  add_model_and_data(command, predict);
}

Outcome apply(const Model& model, const MatrixView& x, bool probabilities,
              const Execution& execution) {
  if (!probabilities) return {x.rows(), model.predict(x, execution)};
  std::vector<double> shares = model.probabilities(x, execution);
  return {x.rows(),
          model.is_classifier() ? most_probable(model, shares) : model.predict(x, execution),
          std::move(shares)};
}

/// The same for a batch after so many rows, which the library's messages do not count.
Outcome apply_from(Index first, const Model& model, const MatrixView& x, bool probabilities,
                   const Execution& execution) {
  try {
    return apply(model, x, probabilities, execution);
  } catch (const std::exception& error) {
    if (first == 0 || std::string_view(error.what()).find(" row ") == std::string_view::npos) throw;
    throw FileError(fmt::format("in X, the data after its first {}: {}", io::count_of(first, "row"),
                                error.what()));
  }
}

void check_has_probabilities(const Model& model, const std::filesystem::path& path) {
  if (model.has_probabilities()) return;
  throw FileError(fmt::format("{}: the model has no probabilities; {}", path.native(),
                              model.is_classifier() || model.is_one_class()
                                  ? "train it with --probabilities"
                                  : "they are for classes, and it predicts numbers"));
}

/// Where the predictions go. Standard output gets them only once they are all made, so that a
/// failure prints no result.
class PredictionOutput {
 public:
  PredictionOutput(const Predict& predict, const Model& model, Console& console)
      : model_(model),
        console_(console),
        lines_(model, console),
        is_json_(console.wants_json() && predict.output.value_or("-") == "-"),
        predictions_(io::allowance(predict.data.memory_bytes)),
        probabilities_(io::allowance(predict.data.memory_bytes)) {
    const std::filesystem::path path = predict.output.value_or("-");
    if (path != "-" && path != "/dev/stdout") file_.emplace(path);
  }

  void add(const Outcome& outcome) {
    if (file_) return file_->write(lines_.next(outcome));
    predictions_.append(is_json_ ? prediction_entries(model_, outcome) : lines_.next(outcome));
    if (is_json_ && !outcome.probabilities.empty())
      probabilities_.append(probability_entries(outcome));
  }

  void finish(Json json) && {
    if (file_) {
      let_interrupt_pass();
      file_->commit();
    }
    const io::HeldBytes predictions = std::move(predictions_).finish();
    const io::HeldBytes probabilities = std::move(probabilities_).finish();
    std::vector<Console::LongList> lists;
    if (is_json_) lists.push_back({"predictions", predictions.view.substr(1)});
    if (!probabilities.view.empty())
      lists.push_back({"probabilities", probabilities.view.substr(1)});
    if (!is_json_) print(predictions.view);
    console_.finish(std::move(json), "", lists);
  }

 private:
  const Model& model_;
  Console& console_;
  PredictionLines lines_;
  bool is_json_;
  std::optional<io::AtomicFile> file_;
  io::Spool predictions_, probabilities_;
};

/// Shows a batch's progress as that of all the rows.
ProgressCallback as_part(const ProgressCallback& show, Index done, Index rows, Index total) {
  if (!show) return {};
  return [=](Progress progress) {
    progress.fraction =
        (static_cast<double>(done) + progress.fraction * static_cast<double>(rows)) /
        static_cast<double>(total);
    show(progress);
  };
}

std::string describe_score(const Score& result) {
  const std::string rows = io::count_of(result.rows, "row");
  return result.accuracy ? fmt::format("Accuracy {:.2f}% on {}.", 100 * *result.accuracy, rows)
                         : fmt::format("RMSE {:g} on {}.", result.rmse.value_or(0), rows);
}

void run(const Predict& predict, Console& console) {
  const std::filesystem::path output = predict.output.value_or("-");
  if (output != "-") check_output(output, {predict.model, predict.data.path});
  const Model model = load(predict.model);
  if (predict.probabilities) check_has_probabilities(model, predict.model);
  const Dataset dataset = open_data(predict.data, predict.threads, {}, console);
  EncodeOptions encoding = predict.encoding;
  encoding.purpose = EncodeOptions::Purpose::score;
  Execution execution{.threads = predict.threads, .memory_bytes = predict.data.memory_bytes};

  PredictionOutput written(predict, model, console);
  io::Ticker ticker({.progress = console.progress()}, "predicting");
  Score result;
  Index rows = 0, outliers = 0;
  std::chrono::duration<double> seconds{};
  const auto take = [&](const EncodedData& batch) {
    execution.progress = as_part(console.progress(), rows, batch.x.rows(), dataset.rows());
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = apply_from(rows, model, batch.x, predict.probabilities, execution);
    seconds += std::chrono::steady_clock::now() - start;
    result += score(model, batch, outcome.predictions);
    outliers += std::ranges::count(outcome.predictions, -1);
    written.add(outcome);
    ticker.tick(rows += outcome.rows, dataset.rows());
  };
  const EncodedData data = encode_in_batches(dataset, model, encoding, execution, take);
  console.tell(data.notes, data.warnings);

  Json json = model_json(model);
  json.update({{"rows", rows},
               {"scored_rows", result.rows},
               {"prediction_seconds", seconds.count()},
               {"gaps", data.gaps},
               {"unseen_categories", data.unseen_categories}});
  const Task task = task_of(model.problem());
  if (task == Task::regress) json["rmse"] = or_null(result.rmse);
  if (task == Task::classify || task == Task::one_class)
    json["accuracy"] = or_null(result.accuracy);
  if (task == Task::one_class) {
    json["outliers"] = outliers;
    console.note(fmt::format("Found {} (-1) in {}.", io::count_of(outliers, "outlier"),
                             io::count_of(rows, "row")));
  }
  std::move(written).finish(std::move(json));
  if (result.rows > 0 && !console.wants_json()) print_aside(describe_score(result));
}

}  // namespace

Action predict_command(Parser& command) { return make_action<Predict>(command, declare, run); }

}  // namespace mercer::cli
