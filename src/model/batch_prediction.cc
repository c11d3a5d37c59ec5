// Predicting and scoring a dataset, a batch of rows at a time.
#include <fmt/core.h>
#include <mercer/large_data.h>
#include <mercer/text.h>

#include <algorithm>
#include <chrono>

#include "io/ticker.h"

namespace mercer {
namespace {

/// For a batch after so many rows, which the model's messages do not count.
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

}  // namespace

PredictionTotals predict_in_batches(
    const Dataset& data, const Model& model, const EncodeOptions& options, bool in_detail,
    const Execution& execution,
    const std::function<void(const EncodedData&, const Predictions&)>& visit) {
  Execution silent = execution;
  silent.progress = {};
  io::Ticker ticker(execution, "predicting");
  ScoreKeeper scorer(model, silent);
  PredictionTotals totals;
  const auto take = [&](const EncodedData& batch) {
    Execution own = execution;
    own.progress = as_part(execution.progress, totals.rows, batch.x.rows(), data.rows());
    const bool needs_details =
        in_detail || (!batch.targets().values.empty() && scorer.needs_details());
    const auto start = std::chrono::steady_clock::now();
    const Predictions made = predict_from(totals.rows, model, batch.x, needs_details, own);
    totals.seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    scorer.add(batch, made);
    if (model.is_one_class()) totals.outliers += std::ranges::count(made.values, -1);
    visit(batch, made);
    ticker.tick(totals.rows += batch.x.rows(), data.rows());
  };
  totals.data = encode_in_batches(data, model, options, silent, take);
  totals.scores = scorer.result();
  return totals;
}

}  // namespace mercer
