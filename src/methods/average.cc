#include "methods/average.h"

#include <fmt/core.h>

#include <algorithm>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "io/text.h"
#include "methods/certify.h"
#include "methods/constant.h"
#include "methods/parts.h"
#include "training/sampler.h"

namespace mercer {
namespace {

/// The mean of models that have no support vector in common. Like them it lacks the vectors
/// themselves, which may be most of the data, and are copied only once.
ModelParts mean_of(const TrainingSet& set, const std::vector<ModelParts>& models) {
  struct Member {
    Index own;
    Index row;
    const ModelParts* model;
    Index column;
  };
  ModelParts mean = set.blank_model();
  std::vector<Member> members;
  for (const ModelParts& model : models) {
    for (Index j = 0; j < std::ssize(model.support); ++j) {
      members.push_back({set.class_of(model.support[j]), model.support[j], &model, j});
    }
    add_scaled(mean.intercepts.data(), 1, model.intercepts.data(), set.outputs());
    add_part(mean.report, model.report);
  }
  std::ranges::sort(members, {}, [](const Member& m) { return std::pair(m.own, m.row); });
  for (const Member& member : members) {
    mean.support.push_back(member.row);
    if (set.classifies()) ++mean.class_sizes[member.own];
  }
  for (Index r = 0; r < set.outputs_per_row(); ++r) {
    for (const auto& [own, row, model, column] : members) {
      mean.coefficients.push_back(model->coefficients[r * std::ssize(model->support) + column]);
    }
  }
  scale(mean, 1 / static_cast<double>(models.size()));
  mean.prediction_tolerance = models.front().prediction_tolerance;
  return mean;
}

class Averager {
 public:
  explicit Averager(const FitContext& context)
      : context_(context),
        sampler_(context.set, context.options.seed),
        fitter_(context),
        smallest_(std::max<Index>(24, 2 * context.least_rows())),
        rows_{context.all_rows()} {
    rows_.cap(context.limits.rank, StopReason::rank);
    if (const auto budget = context.meter.evaluations_left()) {
      const Index per_row = context.options.certified ? context.all_rows() : 0;
      const auto fits = [&](Index n) {
        return cost(n, std::min(n, smallest_)) + per_row * n <= *budget;
      };
      rows_.cap(largest(rows_.size, fits), StopReason::budget);
      kept_evaluations_ = per_row * rows_.size;
    }
  }

  ModelParts fit() {
    // Nearly every row may be a support vector, so even copying those into the model takes a while.
    constexpr double values_per_second = 1e8;
    const double limit = context_.limits.seconds.value_or(0);
    const auto values = static_cast<double>(rows_.size * stored_per_row(context_.set.x()));
    const double kept_seconds = context_.options.certified
                                    ? limit / 2
                                    : std::min(limit / 2, limit / 20 + values / values_per_second);
    Meter meter(context_.meter, kept_evaluations_, kept_seconds);
    std::optional<ModelParts> parts;
    if (rows_.size >= context_.least_rows()) {
      parts = climb(
          meter, std::max<Index>(smallest_, 128), 1.3, [&] { return ceiling(meter); },
          [&](Index size) { return fit_parts(ceil_div(rows_.size, size), meter); });
    }
    if (!parts) {
      const StopReason stop = meter.interruption().value_or(ceiling(meter).limit);
      return fit_constant(context_, Method::average, stop);
    }
    parts->support_vectors = context_.set.vectors(parts->support);
    if (parts->report.method == Method::average) certify_if_asked(context_, *parts);
    return std::move(*parts);
  }

 private:
  [[nodiscard]] Index cost(Index rows, Index size) const {
    const Index count = ceil_div(rows, std::max<Index>(size, 1));
    return count == 0 ? 0 : count * fitter_.cost(ceil_div(rows, count));
  }

  [[nodiscard]] Ceiling ceiling(const Meter& meter) const {
    Ceiling size = fitter_.most_rows(rows_.size);
    if (size.limit == StopReason::converged) size = rows_;
    if (const auto left = meter.evaluations_left()) {
      size.cap(largest(size.size,
                       [&](Index n) { return n <= smallest_ || cost(rows_.size, n) <= *left; }),
               StopReason::budget);
    }
    return size;
  }

  ModelParts fit_parts(Index count, Meter& meter) {
    const TrainingSet& set = context_.set;
    // Dealing each class round the parts in turn gives them all its share.
    std::vector<Index> deck(sampler_.order().begin(), sampler_.order().begin() + rows_.size);
    std::ranges::stable_sort(deck, {}, [&](Index row) { return set.class_of(row); });
    const double factor =
        static_cast<double>(count * context_.all_rows()) / static_cast<double>(rows_.size);
    const auto rows_of = [&](Index part) {
      std::vector<Index> rows;
      for (Index k = part; k < rows_.size; k += count) rows.push_back(deck[k]);
      return rows;
    };
    std::vector<ModelParts> models(count);
    const auto take = [&](Index part, ExactFit fit) {
      fit.model.support_vectors = {};
      models[part] = std::move(fit.model);
    };
    fitter_.fit({count, rows_of, [&](Index part) { return ceil_div(rows_.size - part, count); },
                 [&](Index row) { return factor * sampler_.weight(row, rows_.size); }, take},
                meter);
    std::erase_if(models, [](const ModelParts& model) { return model.intercepts.empty(); });
    if (models.empty()) throw Interrupted(meter.interruption().value_or(StopReason::budget));
    if (models.front().report.method == Method::exact) return std::move(models.front());

    ModelParts mean = mean_of(set, models);
    Report& report = mean.report;
    report.method = Method::average;
    report.stop_reason = std::ssize(models) < count
                             ? meter.interruption().value_or(StopReason::budget)
                             : graver(report.stop_reason, StopReason::rank);
    report.notes.push_back(fmt::format("The mean of {}, on {} rows each.",
                                       io::count_of(std::ssize(models), "model"),
                                       io::with_commas(rows_.size / count)));
    return mean;
  }

  const FitContext& context_;
  Sampler sampler_;
  PartFitter fitter_;
  Index smallest_;  ///< Rather than make parts smaller than this, it leaves rows out.
  Ceiling rows_;
  Index kept_evaluations_ = 0;
};

}  // namespace

ModelParts fit_average(const FitContext& context) { return Averager(context).fit(); }

}  // namespace mercer
