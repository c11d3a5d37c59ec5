#include "tune/scoring.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "evaluate/held_out.h"
#include "model/class_order.h"
#include "tune/baseline.h"
#include "tune/class_scores.h"
#include "tune/fold_probabilities.h"

namespace mercer::tuning {
namespace {

std::vector<double> votes(const TrainingSet& set, std::span<const double> outputs) {
  const ClassOrder order(set.class_count());
  const Index count = set.outputs();
  std::vector<double> labels(outputs.size() / count);
  for (Index k = 0; k < std::ssize(labels); ++k) {
    labels[k] = set.classes()[order.winner([&](Index pair) { return outputs[k * count + pair]; })];
  }
  return labels;
}

bool takes_probabilities(const Search& search) { return scoring_of(search) == Scoring::log_loss; }

/// The rows with the weights that they have in the score. Probabilities are judged by how often
/// each class is met, so without the class weights.
Sample as_scored(const TrainingSet& set, Sample rows, const Search& search) {
  const bool balances = search.scoring == Scoring::balanced_accuracy;
  const std::vector<double> totals = balances ? class_totals(set, rows) : std::vector<double>();
  for (std::size_t k = 0; k < rows.rows.size(); ++k) {
    const Index row = rows.rows[k];
    if (balances) rows.weights[k] /= totals[set.class_of(row)];
    if (takes_probabilities(search)) rows.weights[k] *= set.given_weight(row) / set.weight(row);
  }
  return rows;
}

/// The built-in score of some answers: for each row its classes' probabilities under the log-loss,
/// and otherwise its prediction. `answer(k)` gives that of the k-th row.
template <class Answer>
FoldScore judge(const TrainingSet& set, const Sample& scored, const Search& search, Answer answer) {
  const Judge by_loss(set, scored_loss(set.problem(), search.scoring));
  const auto error_of = [&](Index row, std::span<const double> given) {
    return takes_probabilities(search) ? -std::log(given[set.class_of(row)])
                                       : by_loss.error_of_prediction(row, given);
  };
  const double total = std::reduce(scored.weights.begin(), scored.weights.end());
  FoldScore result;
  double sum = 0;
  for (Index k = 0; k < std::ssize(scored.rows); ++k) {
    const double error = error_of(scored.rows[k], answer(k)) * scored.weights[k];
    sum += error;
    result.errors.push_back(static_cast<float>(error / total));
  }
  result.score = (set.classifies() && !takes_probabilities(search) ? total - sum : -sum) / total;
  return result;
}

}  // namespace

Loss scored_loss(const Problem& problem, Scoring scoring) {
  if (scoring == Scoring::squared_error) return Squared{};
  return scoring == Scoring::absolute_error ? Absolute{} : judged_loss(problem);
}

void check_score(const TrainingSet& set, const Search& search) {
  const std::array given{search.scorer != nullptr, search.log_loss,
                         search.scoring != Scoring::usual};
  if (std::ranges::count(given, true) > 1)
    throw std::invalid_argument("give a scorer, a scoring or the log-loss, but only one");
  check_scoring(scoring_of(search), set.classifies());
  if (search.scoring == Scoring::roc_auc && search.leave_one_out)
    throw std::invalid_argument("leaving one out gives no AUC; use folds");
}

std::string score_name(const Rows& set, const Search& search) {
  if (search.scorer) return "score";
  if (search.scoring == Scoring::marginal_likelihood) return "log marginal likelihood per row";
  if (search.scoring == Scoring::roc_auc) return "AUC";
  if (search.scoring == Scoring::balanced_accuracy) return "balanced accuracy";
  if (set.classifies()) return takes_probabilities(search) ? "minus the log-loss" : "accuracy";
  const Loss loss = scored_loss(set.problem(), search.scoring);
  return "minus the mean " + std::string(name(loss)) +
         (std::holds_alternative<Quantile>(loss) ? " loss" : " error");
}

FoldScore score_fold(const TrainingSet& set, const Sample& held_out,
                     std::span<const double> outputs, const Search& search) {
  if (outputs.empty() || !std::ranges::all_of(outputs, [](double u) { return std::isfinite(u); })) {
    return {std::numeric_limits<double>::quiet_NaN()};
  }
  const auto probabilities = [&] { return fold_probabilities(set, held_out, outputs); };
  std::vector<double> of_classes;
  if (set.classifies())
    of_classes = takes_probabilities(search) ? probabilities() : votes(set, outputs);
  const std::span<const double> answers = set.classifies() ? of_classes : outputs;
  const Index width = std::ssize(answers) / std::ssize(held_out.rows);
  FoldScore result = judge(set, as_scored(set, held_out, search), search,
                           [&](Index k) { return answers.subspan(k * width, width); });
  HeldOutPredictions fold{held_out.rows, answers, outputs};
  if (set.classifies()) {
    result.own_outputs = own_pair_outputs(set, held_out.rows, outputs);
    fold.probabilities = probabilities;
  }
  if (has_class_scores(set)) result.outputs.assign(outputs.begin(), outputs.end());
  if (search.scoring == Scoring::roc_auc)
    result.score = mean_area(set, {&held_out, 1}, outputs).value_or(chance_area);
  if (search.scorer) result.score = search.scorer(fold);
  return result;
}

double constant_score(const TrainingSet& set, std::span<const Sample> folds, const Search& search) {
  if (search.scoring == Scoring::roc_auc) return chance_area;
  // Each fold has a total weight of 1, so the score of them all is the mean of theirs.
  Sample all;
  for (const Sample& fold : folds) {
    const auto [rows, weights, merges] = as_scored(set, fold, search);
    const double total = std::reduce(weights.begin(), weights.end());
    all.rows.insert(all.rows.end(), rows.begin(), rows.end());
    for (const double weight : weights) all.weights.push_back(weight / total);
  }
  std::vector<double> best =
      takes_probabilities(search)
          ? class_totals(set, all)
          : constant_prediction(set, all, scored_loss(set.problem(), search.scoring));
  if (takes_probabilities(search)) {
    for (double& share : best) share /= static_cast<double>(folds.size());
  }
  return judge(set, all, search, [&](Index /*k*/) { return std::span<const double>(best); }).score;
}

bool is_clearly_behind(std::span<const FoldScore> own, std::span<const FoldScore> other) {
  double sum = 0, squares = 0, rows = 0;
  for (std::size_t fold = 0; fold < own.size(); ++fold) {
    if (!(own[fold].score < other[fold].score)) return false;
    for (std::size_t k = 0; k < own[fold].errors.size(); ++k) {
      const double difference = double{own[fold].errors[k]} - other[fold].errors[k];
      sum += difference;
      squares += difference * difference;
      ++rows;
    }
  }
  constexpr double enough_rows = 30;
  return rows >= enough_rows && sum > 2.5 * std::sqrt(std::max(0.0, squares - sum * sum / rows));
}

}  // namespace mercer::tuning
