#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "commands.h"
#include "describe.h"
#include "files.h"
#include "flag_groups.h"
#include "interrupt.h"
#include "io/atomic_write.h"
#include "io/spool.h"
#include "io/text.h"
#include "io/ticker.h"
#include "outputs.h"
#include "predictions.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

struct Predict : ModelAndData {
  std::optional<std::filesystem::path> output;
  bool probabilities = false;
  std::optional<double> coverage;
};

void declare(Parser& command, Predict& predict) {
  Flags flags(command, "Options");
  flags.one("-o,--output", "FILE", "Where to write the predictions (standard output)",
            predict.output, verbatim);
  flags.many("--keep", "COLUMN",
             "Copy it, such as an identifier, before each\nprediction; repeatable",
             predict.encoding.keep);
  flags.set("--probabilities", "Add each class's probability, under a header",
            predict.probabilities);
  flags.one(
      "--interval", "P",
      "Add a range that holds the true number with the\nprobability P, such as 0.9, under a header",
      predict.coverage, fraction);
  add_model_and_data(command, predict);
}

/// For a batch after so many rows, which the library's messages do not count.
Predictions predict_from(Index first, const Model& model, const MatrixView& x, bool in_detail,
                         const Execution& execution) {
  try {
    return in_detail ? model.predict_in_detail(x, execution)
                     : Predictions{model.predict(x, execution)};
  } catch (const std::exception& error) {
    if (first == 0 || std::string_view(error.what()).find(" row ") == std::string_view::npos) throw;
    throw FileError(fmt::format("in X, the data after its first {}: {}", io::count_of(first, "row"),
                                error.what()));
  }
}

/// A regression's probabilities are its intervals.
Extras choose_extras(const Predict& predict, const Model& model) {
  constexpr double usual_coverage = 0.9;
  Extras extras{.kept = predict.encoding.keep};
  if (!predict.probabilities && !predict.coverage) return extras;
  const auto refuse = [&](std::string_view fault) {
    throw FileError(fmt::format("{}: the model {}", predict.model.native(), fault));
  };
  const Task task = task_of(model.problem());
  if (task == Task::transform) refuse("makes features, which have no probabilities or intervals");
  if (task == Task::regress) {
    if (model.parts().calibration.laplace_scales.empty())
      refuse("has no probabilities, and so no intervals; train it with --probabilities");
    extras.margins = error_margins(model, predict.coverage.value_or(usual_coverage));
    return extras;
  }
  if (predict.coverage) refuse("predicts classes, which have no --interval; pass --probabilities");
  if (!model.has_probabilities()) refuse("has no probabilities; train it with --probabilities");
  extras.probabilities = true;
  return extras;
}

/// Where the predictions go. Standard output gets them only once they are all made, so that a
/// failure prints no result.
class PredictionOutput {
 public:
  PredictionOutput(const Predict& predict, const Model& model, const Extras& extras,
                   Console& console)
      : model_(model),
        extras_(extras),
        console_(console),
        lines_(model, extras, console),
        is_json_(console.wants_json() && predict.output.value_or("-") == "-"),
        allowance_(io::allowance(predict.data.memory_bytes)),
        text_(allowance_) {
    const std::filesystem::path path = predict.output.value_or("-");
    if (path != "-" && path != "/dev/stdout") file_.emplace(path);
  }

  void add(const Outcome& outcome) {
    if (file_) return file_->write(lines_.next(outcome));
    if (!is_json_) return text_.append(lines_.next(outcome));
    for (const auto& [key, entries] : prediction_entries(model_, extras_, outcome))
      lists_.try_emplace(key, allowance_).first->second.append(entries);
  }

  void finish(Json json) && {
    if (file_) {
      let_interrupt_pass();
      file_->commit();
    }
    print(std::move(text_).finish().view);
    std::vector<io::HeldBytes> held;
    std::vector<Console::LongList> lists;
    lists.reserve(lists_.size());
    for (auto& [key, entries] : lists_)
      lists.push_back({key, held.emplace_back(std::move(entries).finish()).view.substr(1)});
    console_.finish(std::move(json), "", lists);
  }

 private:
  const Model& model_;
  const Extras& extras_;
  Console& console_;
  PredictionLines lines_;
  bool is_json_;
  Index allowance_;
  std::optional<io::AtomicFile> file_;
  io::Spool text_;
  std::map<std::string, io::Spool> lists_;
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

std::string describe_scores(const ScoreSheet& scores) {
  const std::string rows = io::count_of(scores.model.rows, "row");
  if (!scores.model.accuracy) {
    return fmt::format("RMSE {:g} on {}. Always predicting their mean gives {:g}.",
                       scores.model.rmse.value_or(0), rows, scores.constant.rmse.value_or(0));
  }
  std::string text =
      fmt::format("Accuracy {:.2f}% on {}. Always predicting their commonest label gives {:.2f}%.",
                  100 * *scores.model.accuracy, rows, 100 * scores.constant.accuracy.value_or(0));
  if (scores.auc) text += fmt::format(" AUC {:.4f}, against 0.5.", *scores.auc);
  if (scores.log_loss) {
    text += fmt::format(" Log-loss {:.4f}, against {:.4f}.", *scores.log_loss,
                        scores.constant_log_loss.value_or(0));
  }
  return text;
}

Json scores_json(const ScoreSheet& scores, Task task) {
  Json json{{"scored_rows", scores.model.rows}};
  if (task == Task::regress) {
    json.update(
        {{"rmse", or_null(scores.model.rmse)}, {"constant_rmse", or_null(scores.constant.rmse)}});
  } else if (task != Task::transform) {
    json.update({{"accuracy", or_null(scores.model.accuracy)},
                 {"constant_accuracy", or_null(scores.constant.accuracy)},
                 {"auc", or_null(scores.auc)},
                 {"log_loss", or_null(scores.log_loss)},
                 {"constant_log_loss", or_null(scores.constant_log_loss)}});
  }
  return json;
}

void run(const Predict& predict, Console& console) {
  const std::filesystem::path output = predict.output.value_or("-");
  if (output != "-") check_output(output, {predict.model, predict.data.path});
  const Model model = load(predict.model);
  const Extras extras = choose_extras(predict, model);
  const Dataset dataset =
      open_data(as_rows_for(model, predict.data, predict.encoding), predict.threads, {}, console);
  EncodeOptions encoding = predict.encoding;
  encoding.purpose = EncodeOptions::Purpose::score;
  Execution execution{.threads = predict.threads, .memory_bytes = predict.data.memory_bytes};

  PredictionOutput written(predict, model, extras, console);
  io::Ticker ticker({.progress = console.progress()}, "predicting");
  ScoreKeeper scorer(model, execution);
  Index rows = 0, outliers = 0;
  std::chrono::duration<double> seconds{};
  const auto take = [&](const EncodedData& batch) {
    execution.progress = as_part(console.progress(), rows, batch.x.rows(), dataset.rows());
    const auto start = std::chrono::steady_clock::now();
    const bool in_detail =
        extras.probabilities || (!batch.targets().values.empty() && scorer.needs_details());
    const Outcome outcome{batch.x.rows(), predict_from(rows, model, batch.x, in_detail, execution),
                          batch.kept};
    seconds += std::chrono::steady_clock::now() - start;
    scorer.add(batch, outcome.predictions);
    outliers += std::ranges::count(outcome.predictions.values, -1);
    written.add(outcome);
    ticker.tick(rows += outcome.rows, dataset.rows());
  };
  const EncodedData data = encode_in_batches(dataset, model, encoding, execution, take);
  console.tell(data.notes, data.warnings);

  Json json = model_json(model);
  json.update({{"rows", rows},
               {"prediction_seconds", seconds.count()},
               {"gaps", data.gaps},
               {"unseen_categories", data.unseen_categories}});
  const Task task = task_of(model.problem());
  const ScoreSheet scores = scorer.result();
  json.update(scores_json(scores, task));
  if (task == Task::one_class) {
    json["outliers"] = outliers;
    console.note(fmt::format("Found {} (-1) in {}.", io::count_of(outliers, "outlier"),
                             io::count_of(rows, "row")));
  }
  std::move(written).finish(std::move(json));
  if (scores.model.rows > 0 && !console.wants_json()) print_aside(describe_scores(scores));
}

}  // namespace

Action predict_command(Parser& command) { return make_action<Predict>(command, declare, run); }

}  // namespace mercer::cli
