#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/model.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <optional>
#include <ranges>

#include "compute/evenly_spaced.h"
#include "compute/parallel.h"
#include "model/class_order.h"
#include "model/label_screen.h"
#include "model/model_checks.h"
#include "model/predictor.h"
#include "model/probabilities.h"

namespace mercer {
namespace {

using Values = std::span<const double>;

double vote(const ModelParts& parts, Values values) {
  const auto output = [&](Index pair) { return values[pair] + parts.intercepts[pair]; };
  return parts.classes[ClassOrder(parts).winner(output)];
}

bool predicts_likeliest(const ModelParts& parts) {
  return parts.insight && !parts.calibration.slopes.empty();
}

/// Whether only the signs of the outputs matter.
bool gives_labels(const ModelParts& parts) {
  return !parts.classes.empty() || parts.problem.task == Task::one_class;
}

/// Whether rounding can have changed no label, and no target by more than the tolerance.
bool is_accurate(const ModelParts& parts, Values values, Values variances) {
  const auto is_within = [&](Index k, double allowed) {
    return error_deviations * error_deviations * variances[k] < allowed * allowed;
  };
  const auto is_sure = [&](Index k) {
    return is_within(
        k, gives_labels(parts) ? values[k] + parts.intercepts[k] : parts.prediction_tolerance);
  };
  if (parts.classes.size() <= 2)
    return std::ranges::all_of(std::views::iota(Index{0}, std::ssize(values)), is_sure);
  // The pairs that are in doubt may not matter.
  const ClassOrder order(parts);
  std::vector<Index> least(order.size());
  std::vector<Index> most(order.size(), order.size() - 1);
  order.for_each_pair([&](Index i, Index j, Index pair, double sign) {
    if (!is_sure(pair)) return;
    const Index winner = pair_winner(i, j, sign * (values[pair] + parts.intercepts[pair]));
    ++least[winner];
    --most[i + j - winner];
  });
  const Index leader = std::ranges::max_element(least) - least.begin();
  for (Index k = 0; k < order.size(); ++k) {
    if (k != leader && most[k] + (k < leader ? 1 : 0) > least[leader]) return false;
  }
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// Whether float32 gives most targets accurately enough, as far as a few support vectors show.
bool gives_targets_in_float32(const Predictor& predictor) {
  const ModelParts& parts = predictor.parts();
  if (!(parts.prediction_tolerance > 0)) return false;
  const std::vector<Index> rows = evenly_spaced(all_indices(parts.support_vectors.rows()), 24);
  std::atomic<Index> accurate = 0;
  Meter unlimited;
  predictor.evaluate(parts.support_vectors, rows, Precision::float32, unlimited,
                     [&](Index, Values values, Values variances) {
                       accurate += is_accurate(parts, values, variances) ? 1 : 0;
                     });
  return 2 * accurate > std::ssize(rows);
}

void check_finite(Index row, Values values) {
  if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return;
  throw std::overflow_error(
      fmt::format("the kernel overflows float64 on row {} of X; is it scaled as the training "
                  "data was?",
                  row));
}

void write_outputs(const ModelParts& parts, Index row, Values values, std::vector<double>& out) {
  std::ranges::transform(values, parts.intercepts, &out[row * values.size()], std::plus());
}

void write_prediction(const ModelParts& parts, Index row, Values values, std::vector<double>& out) {
  check_finite(row, values);
  if (!parts.classes.empty()) {
    out[row] = vote(parts, values);
  } else if (parts.problem.task == Task::one_class) {
    out[row] = values[0] + parts.intercepts[0] > 0 ? 1 : -1;
  } else {
    write_outputs(parts, row, values, out);
  }
}

void run(const Model& model, const MatrixView& x, const Execution& execution,
         const std::function<void(Meter&)>& work) {
  with_threads(execution.threads, [&] {
    check_rows_to_predict(model, x);
    Meter meter({}, execution);
    meter.set_stage("predicting");
    try {
      work(meter);
    } catch (const Interrupted&) {
      throw Cancelled();
    }
  });
}

}  // namespace

struct Model::State {
  explicit State(ModelParts given)
      : parts(std::move(given)),
        packed_bytes(Predictor::packed_bytes(parts) +
                     SequenceTables::bytes(parts.problem.kernel, parts.support_vectors,
                                           std::ssize(parts.intercepts))) {}

  /// Made on first use, as many models are only saved.
  const Predictor& predictor() const {
    std::call_once(once, [&] {
      made.emplace(parts, std::nullopt, true);
      tries_float32 =
          made->gains_from_float32() && (gives_labels(parts) || gives_targets_in_float32(*made));
    });
    return *made;
  }

  /// The one that is kept or, if that would not fit, one that is made in `passing`.
  const Predictor& predictor(const Execution& execution, std::optional<Predictor>& passing) const {
    const Index most = std::max(execution.memory_bytes.value_or(usual_memory) / 4, Index{1} << 18);
    return packed_bytes <= most ? predictor()
                                : passing.emplace(parts, std::min(most, Index{64} << 20));
  }

  /// Null unless that many rows gain by it, and there is ample memory.
  const LabelScreen* screen(Index rows, const Execution& execution) const {
    constexpr Index bytes = Index{32} << 20;
    constexpr Index most_outputs = bytes / 16 / LabelScreen::fewest_rows;
    if (!gives_labels(parts) || rows < LabelScreen::fewest_rows ||
        std::ssize(parts.intercepts) > most_outputs ||
        execution.memory_bytes.value_or(usual_memory) < 8 * bytes) {
      return nullptr;
    }
    std::call_once(screen_once, [&] { made_screen.emplace(parts, predictor().support(), bytes); });
    return made_screen->saves_work() ? &*made_screen : nullptr;
  }

  static constexpr Index usual_memory = Index{8} << 30;
  ModelParts parts;
  Index packed_bytes;
  mutable std::once_flag once;
  mutable std::optional<Predictor> made;
  mutable bool tries_float32 = false;
  mutable std::once_flag screen_once;
  mutable std::optional<LabelScreen> made_screen;
};

Model::Model(ModelParts parts) {
  check_parts(parts);
  state_ = std::make_shared<const State>(std::move(parts));
}

const ModelParts& Model::parts() const { return state_->parts; }

Index Model::features() const {
  return std::holds_alternative<Precomputed>(problem().kernel) ? parts().training_rows
                                                               : parts().support_vectors.columns();
}

Model with_kernel(const Model& model, Custom kernel) {
  if (!std::holds_alternative<Custom>(model.problem().kernel)) {
    throw std::invalid_argument(fmt::format("the model's kernel is {}, not a function of your own",
                                            name(model.problem().kernel)));
  }
  ModelParts parts = model.parts();
  parts.problem.kernel = std::move(kernel);
  return Model(std::move(parts));
}

std::vector<double> Model::predict(const MatrixView& x, const Execution& execution) const {
  if (predicts_likeliest(parts())) return predict_in_detail(x, execution).values;
  std::vector<double> result(x.rows() * (is_classifier() ? 1 : outputs()));
  const auto write = [&](Index row, Values values, Values /*variances*/) {
    write_prediction(parts(), row, values, result);
  };
  run(*this, x, execution, [&](Meter& meter) {
    std::optional<Predictor> passing;
    const Predictor& predictor = state_->predictor(execution, passing);
    std::vector<Index> rows = all_indices(x.rows());
    if (!passing && state_->tries_float32) {
      std::vector<char> is_done(x.rows());
      const auto write_if_accurate = [&](Index row, Values values, Values variances) {
        if (!is_accurate(parts(), values, variances)) return;
        write(row, values, variances);
        is_done[row] = 1;
      };
      if (const LabelScreen* screen = state_->screen(x.rows(), execution)) {
        screen->evaluate(x, meter, write_if_accurate);
      } else {
        predictor.evaluate(x, rows, Precision::float32, meter, write_if_accurate);
      }
      std::erase_if(rows, [&](Index row) { return is_done[row] != 0; });
    }
    predictor.evaluate(x, rows, Precision::float64, meter, write, false);
  });
  return result;
}

std::vector<double> Model::decision_function(const MatrixView& x,
                                             const Execution& execution) const {
  std::vector<double> result(x.rows() * outputs());
  run(*this, x, execution, [&](Meter& meter) {
    std::optional<Predictor> passing;
    state_->predictor(execution, passing)
        .evaluate(
            x, all_indices(x.rows()), Precision::float64, meter,
            [&](Index row, Values values, Values /*variances*/) {
              check_finite(row, values);
              write_outputs(parts(), row, values, result);
            },
            false);
  });
  return result;
}

std::vector<double> Model::probabilities(const MatrixView& x, const Execution& execution) const {
  if (!has_probabilities()) {
    throw std::invalid_argument("the model has no probabilities: ask for them in its fit");
  }
  return predict_in_detail(x, execution).probabilities;
}

Predictions Model::predict_in_detail(const MatrixView& x, const Execution& execution) const {
  const Index outcomes = is_classifier() ? std::ssize(classes()) : 2;
  const Index width = has_probabilities() ? outcomes : 0;
  Predictions result{.values = std::vector<double>(x.rows() * (is_classifier() ? 1 : outputs())),
                     .decision_values = std::vector<double>(outputs() == 1 ? x.rows() : 0),
                     .probabilities = std::vector<double>(x.rows() * width)};
  const Coupling coupling(parts());
  const auto write = [&](Index row, Values values, Values /*variances*/) {
    write_prediction(parts(), row, values, result.values);
    if (outputs() == 1) write_outputs(parts(), row, values, result.decision_values);
    if (width == 0) return;
    const std::span<double> own = std::span(result.probabilities).subspan(row * width, width);
    coupling.write(values, own);
    if (predicts_likeliest(parts()))
      result.values[row] = classes()[std::ranges::max_element(own) - own.begin()];
  };
  run(*this, x, execution, [&](Meter& meter) {
    std::optional<Predictor> passing;
    state_->predictor(execution, passing)
        .evaluate(x, all_indices(x.rows()), Precision::float64, meter, write, false);
  });
  return result;
}

}  // namespace mercer
