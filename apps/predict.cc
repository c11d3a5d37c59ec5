#include <fmt/core.h>

#include <map>

#include "commands.h"
#include "files.h"
#include "flag_groups.h"
#include "interrupt.h"
#include "json.h"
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
  flags.one("-o,--output", "FILE", "Where to write the predictions (default: standard output)",
            predict.output, verbatim);
  flags.many("--keep", "COLUMN", "Copy this column, such as an ID, to the output; repeatable",
             predict.encoding.keep);
  flags.set("--probabilities", "Add each class's probability, and a header line",
            predict.probabilities);
  flags.one("--interval", "P",
            "Add a prediction interval with coverage P, such as 0.9, and a header line",
            predict.coverage, fraction);
  add_model_and_data(command, predict);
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
  if (task == Task::transform) refuse("is a transformer, so it has no probabilities or intervals");
  if (task == Task::regress) {
    if (model.parts().calibration.laplace_scales.empty() && !model.parts().insight)
      refuse("has no probabilities, and so no intervals; train it with --probabilities");
    extras.coverage = predict.coverage.value_or(usual_coverage);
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
        labels_(model_json(model)["classes"]),
        is_json_(console.wants_json() && predict.output.value_or("-") == "-"),
        memory_bytes_(predict.data.memory_bytes),
        text_(memory_bytes_) {
    const std::filesystem::path path = predict.output.value_or("-");
    if (path != "-" && path != "/dev/stdout") file_.emplace(path);
  }

  void add(const Outcome& outcome) {
    if (file_) return file_->write(lines_.next(outcome));
    if (!is_json_) return text_.append(lines_.next(outcome));
    for (const auto& [key, entries] : prediction_entries(model_, labels_, extras_, outcome))
      lists_.try_emplace(key, memory_bytes_).first->second.append(entries);
  }

  void finish(Json json) && {
    if (file_) {
      let_interrupt_pass();
      file_->commit();
    }
    print(text_.finish());
    std::vector<Console::LongList> lists;
    lists.reserve(lists_.size());
    for (auto& [key, entries] : lists_) lists.push_back({key, entries.finish().substr(1)});
    console_.finish(std::move(json), "", lists);
  }

 private:
  const Model& model_;
  const Extras& extras_;
  Console& console_;
  PredictionLines lines_;
  Json labels_;
  bool is_json_;
  std::optional<Index> memory_bytes_;
  std::optional<io::AtomicFile> file_;
  io::HeldText text_;
  std::map<std::string, io::HeldText> lists_;
};

std::string describe_scores(const ScoreSheet& scores) {
  const std::string rows = io::count_of(scores.model.rows, "row");
  if (!scores.model.accuracy) {
    return fmt::format("RMSE {:g} on {}. Always predicting the mean gives {:g}.",
                       scores.model.rmse.value_or(0), rows, scores.constant.rmse.value_or(0));
  }
  std::string text =
      fmt::format("Accuracy {:.2f}% on {}. Always predicting the commonest label gives {:.2f}%.",
                  100 * *scores.model.accuracy, rows, 100 * scores.constant.accuracy.value_or(0));
  if (scores.auc) text += fmt::format(" AUC {:.4f}, against 0.5 for a constant.", *scores.auc);
  if (scores.log_loss) {
    text += fmt::format(" Log-loss {:.4f}, against {:.4f} for a constant.", *scores.log_loss,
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

  PredictionOutput written(predict, model, extras, console);
  const Execution execution = execution_for(predict.data, predict.threads, console);
  const auto write = [&](const EncodedData& batch, const Predictions& made) {
    Outcome outcome{batch.x.rows(), made, batch.kept};
    if (extras.coverage)
      outcome.margins = error_margins(model, batch.x, *extras.coverage, execution);
    written.add(outcome);
  };
  const auto [rows, outliers, seconds, scores, data] =
      predict_in_batches(dataset, model, encoding, extras.probabilities, execution, write);
  console.tell(data.notes, data.warnings);

  Json json = model_json(model);
  json.update({{"rows", rows},
               {"prediction_seconds", seconds},
               {"gaps", data.gaps},
               {"unseen_categories", data.unseen_categories}});
  const Task task = task_of(model.problem());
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
