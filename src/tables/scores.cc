// How well predictions match the targets, in the user's units.
#include <fmt/core.h>
#include <mercer/encoding.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "compute/scratch.h"
#include "data/auc.h"
#include "data/moments.h"

namespace mercer {
namespace {

bool is_scored(std::span<const double> targets) {
  return std::ranges::none_of(targets, [](double y) { return std::isnan(y); });
}

}  // namespace

Score& Score::operator+=(const Score& more) {
  if (rows == 0) return *this = more;
  if (more.rows == 0) return *this;
  const auto own = static_cast<double>(rows), added = static_cast<double>(more.rows);
  if (accuracy && more.accuracy)
    accuracy = (std::round(*accuracy * own) + std::round(*more.accuracy * added)) / (own + added);
  if (rmse && more.rmse) {
    rmse = std::hypot(*rmse * std::sqrt(own / (own + added)),
                      *more.rmse * std::sqrt(added / (own + added)));
  }
  rows += more.rows;
  return *this;
}

Score score(const Model& model, const EncodedData& data, std::span<const double> predictions) {
  const std::span<const double> truth = data.targets().values;
  if (truth.empty()) return {};
  if (predictions.size() != truth.size()) {
    throw std::invalid_argument(
        fmt::format("there are {} predictions for {} targets", predictions.size(), truth.size()));
  }
  Score result;
  double right = 0, error_norm = 0;
  for (Index start = 0; start < std::ssize(predictions); start += data.y_columns) {
    const auto targets = truth.subspan(start, data.y_columns);
    if (!is_scored(targets)) continue;
    ++result.rows;
    right += predictions[start] == targets[0] ? 1 : 0;
    for (Index j = 0; j < data.y_columns; ++j)
      error_norm = std::hypot(error_norm, predictions[start + j] - targets[j]);
  }
  if (result.rows == 0) return result;
  const auto count = static_cast<double>(result.rows * data.y_columns);
  if (model.is_classifier() || model.is_one_class()) {
    result.accuracy = right / count;
  } else {
    result.rmse = error_norm / std::sqrt(count) * model.schema().target_scale;
  }
  return result;
}

struct ScoreKeeper::State {
  Model model;
  std::vector<double> outcomes;  ///< The labels, in the order of the probabilities.
  Score score{};
  std::vector<Index> counts{};    ///< Of each outcome's rows.
  RowVector<RankedRow> ranked{};  ///< If there are two outcomes.
  double log_loss = 0;            ///< Summed over the rows of known outcomes.
  std::vector<io::RunningMoments> targets{};

  void add_label(Index row, double label, const Predictions& made) {
    const Index k = std::ranges::find(outcomes, label) - outcomes.begin();
    if (k == std::ssize(outcomes)) return;
    ++counts[k];
    if (outcomes.size() == 2) ranked.push_back({made.decision_values.at(row), k == 0 ? 1.0 : -1.0});
    if (!model.has_probabilities()) return;
    const double probability = made.probabilities.at(row * outcomes.size() + k);
    log_loss -= std::log(std::max(probability, std::numeric_limits<double>::epsilon()));
  }
};

ScoreKeeper::ScoreKeeper(const Model& model, const Execution& execution)
    : state_(std::make_unique<State>(
          State{model, model.is_one_class() ? std::vector{1.0, -1.0} : model.classes()})) {
  State& state = *state_;
  state.counts.resize(state.outcomes.size());
  if (state.outcomes.empty()) state.targets.resize(model.outputs());
  state.ranked = RowVector<RankedRow>(RowAllocator<RankedRow>(execution.memory_bytes.has_value()));
}

ScoreKeeper::~ScoreKeeper() = default;

bool ScoreKeeper::needs_details() const {
  return state_->outcomes.size() == 2 || state_->model.has_probabilities();
}

void ScoreKeeper::add(const EncodedData& data, const Predictions& predictions) {
  State& state = *state_;
  state.score += score(state.model, data, predictions.values);
  const std::span<const double> truth = data.targets().values;
  for (Index row = 0; row * data.y_columns < std::ssize(truth); ++row) {
    const auto own = truth.subspan(row * data.y_columns, data.y_columns);
    if (!is_scored(own)) continue;
    if (!state.outcomes.empty()) state.add_label(row, own[0], predictions);
    for (std::size_t j = 0; j < state.targets.size(); ++j) state.targets[j].add({own[j], 0}, 1);
  }
}

ScoreSheet ScoreKeeper::result() {
  State& state = *state_;
  ScoreSheet scores{.model = state.score, .constant = {.rows = state.score.rows}};
  if (state.score.rows == 0) return scores;
  if (state.outcomes.empty()) {
    double norm = 0;
    for (const io::RunningMoments& target : state.targets)
      norm = std::hypot(norm, target.value().deviation);
    scores.constant.rmse = norm / std::sqrt(static_cast<double>(state.targets.size())) *
                           state.model.schema().target_scale;
    return scores;
  }
  scores.constant.accuracy =
      static_cast<double>(std::ranges::max(state.counts)) / static_cast<double>(state.score.rows);
  scores.auc = area_under_curve(state.ranked);
  double known = 0, entropy = 0;
  for (const Index count : state.counts) known += static_cast<double>(count);
  if (!state.model.has_probabilities() || known == 0) return scores;
  for (const Index count : state.counts) {
    const double share = static_cast<double>(count) / known;
    if (count > 0) entropy -= share * std::log(share);
  }
  scores.log_loss = state.log_loss / known;
  scores.constant_log_loss = entropy;
  return scores;
}

}  // namespace mercer
