// A tuning as a page, and as JSON.
#include <fmt/core.h>
#include <mercer/tune.h>

#include <algorithm>
#include <cmath>

#include "evaluate/held_out.h"
#include "io/numbers.h"
#include "io/text.h"
#include "model/model_file_json.h"
#include "tune/baseline.h"
#include "tune/scores_page.h"
#include "tune/scoring.h"
#include "tune/tuning_charts.h"

namespace mercer {
namespace tuning {
namespace {

std::string shown(std::optional<double> value) {
  return value && !std::isnan(*value) ? fmt::format("{:.6g}", *value) : "";
}

double lambda_of(double c, const Tuning& tuning) {
  return 1 / (c * static_cast<double>(tuning.model.parts().training_rows));
}

void add_scores(const Tuning& tuning, const Trial& best, Page::Table& table) {
  const double spread = best.standard_error();
  const std::string score =
      shown(best.score()) + (std::isnan(spread) ? "" : fmt::format(" ± {:.2g}", spread));
  const std::optional<double> constant = tuning.constant_score;
  table.rows.push_back(
      {tuning.score_name, constant ? beside_constant(score, shown(constant)) : score});
  ClassScores others = tuning.class_scores;
  if (tuning.scoring == Scoring::roc_auc) others.auc.reset();
  add_class_scores(others, table);
  if (!constant || tuning.model.is_classifier()) return;
  const Loss loss = scored_loss(tuning.model.problem(), tuning.scoring);
  const auto error = [&](double of) {
    const double mean = std::abs(of);
    return shown(tuning.model.schema().target_scale *
                 (std::holds_alternative<Squared>(loss) ? std::sqrt(mean) : mean));
  };
  table.rows.push_back({fmt::format("{} in the target's units", error_name(loss)),
                        beside_constant(error(best.score()), error(*constant))});
}

Page::Table summary(const Tuning& tuning) {
  Page::Table table;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) table.rows.push_back({name, value});
  };
  if (tuning.best) {
    const Trial& best = tuning.trials[*tuning.best];
    add("gamma", best.gamma ? io::format_number(*best.gamma) : "");
    if (best.c) {
      const bool is_ridge = std::holds_alternative<Squared>(tuning.model.problem().loss);
      add("C", fmt::format("{:g} ({}lambda {:g})", *best.c,
                           is_ridge ? fmt::format("alpha {:g}, ", 0.5 / *best.c) : "",
                           lambda_of(*best.c, tuning)));
    }
    add_scores(tuning, best, table);
    add("validation",
        fmt::format("{} on {}",
                    tuning.leaves_one_out ? "leave-one-out" : io::count_of(tuning.folds, "fold"),
                    io::count_of(best.rows, "row")));
  }
  add("trials",
      fmt::format("{}, of which {} ran on every fold", tuning.trials.size(),
                  std::ranges::count(tuning.trials, Trial::Status::complete, &Trial::status)));
  add("search", fmt::format("{:.3g} s, {}", tuning.seconds,
                            io::count_of(tuning.kernel_evaluations, "kernel evaluation")));
  return table;
}

Page::Table trial_table(const Tuning& tuning) {
  Page::Table table{
      {"rows", "gamma", "C", "folds", tuning.score_name, "standard error", "status"}, {}, true};
  for (const Trial& trial : tuning.trials) {
    table.rows.push_back(
        {io::with_commas(trial.rows), shown(trial.gamma), shown(trial.c),
         std::to_string(trial.scores.size()), shown(trial.score()), shown(trial.standard_error()),
         std::string(name(trial.status)) + (trial.converged ? "" : ", not converged")});
  }
  return table;
}

io::Json number(std::optional<double> value) {
  return value && !std::isnan(*value) ? io::write_real(*value) : io::Json();
}

io::Json trial_json(const Trial& trial, const Tuning& tuning) {
  return {{"gamma", number(trial.gamma)},
          {"c", number(trial.c)},
          {"lambda", trial.c ? number(lambda_of(*trial.c, tuning)) : io::Json()},
          {"rows", trial.rows},
          {"scores", trial.scores},
          {"score", number(trial.score())},
          {"standard_error", number(trial.standard_error())},
          {"status", name(trial.status)},
          {"converged", trial.converged}};
}

}  // namespace
}  // namespace tuning

Page to_page(const Tuning& result) {
  Page::Section choice{.heading = "The chosen setting", .tables = {tuning::summary(result)}};
  if (result.best) {
    choice.paragraphs = {
        fmt::format("{} It is the best of many settings, so expect a little less on new data.",
                    result.scoring == Scoring::marginal_likelihood
                        ? "The score is of the training rows themselves, and higher is better."
                    : result.leaves_one_out
                        ? "The score is from leave-one-out cross-validation, and higher is better."
                        : "The score is the mean over the validation folds, ± its standard error, "
                          "and higher is better.")};
  }
  const std::string& target = result.model.schema().target;
  Page page{target.empty() ? "Tuning" : "Tuning for " + target, {std::move(choice)}};
  if (result.best) {
    page.sections.push_back({.heading = "The trials",
                             .charts = tuning::charts_of(result, result.trials[*result.best]),
                             .tables = {tuning::trial_table(result)}});
  }
  return page;
}

std::string to_json(const Tuning& result) {
  io::Json trials = io::Json::array();
  for (const Trial& trial : result.trials) trials.push_back(tuning::trial_json(trial, result));
  io::Json json{{"best", result.best ? trials[*result.best] : io::Json()},
                {"trials", trials},
                {"folds", result.folds},
                {"leaves_one_out", result.leaves_one_out},
                {"score_name", result.score_name},
                {"constant_score", tuning::number(result.constant_score)},
                {"kernel_evaluations", result.kernel_evaluations},
                {"seconds", result.seconds},
                {"stop_reason", name(result.stop_reason)}};
  tuning::add_class_scores(result.class_scores, json);
  return json.dump();
}

}  // namespace mercer
