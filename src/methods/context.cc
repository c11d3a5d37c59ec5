#include "methods/context.h"

#include "compute/buffer.h"
#include "model/predictor.h"

namespace mercer {

Limits Job::left(double share) const {
  Limits rest = limits;
  if (rest.evaluations) {
    *rest.evaluations -= comm().sum(meter.spent());
    if (share < 1) rest.evaluations = static_cast<Index>(share * to_double(*rest.evaluations));
  }
  if (rest.seconds) rest.seconds = share * comm().least(meter.seconds_left().value_or(0));
  return rest;
}

std::optional<Index> Job::bytes_to_predict(const ModelParts& model) const {
  const Index quarter = footprint().memory() / 4;
  return Predictor::packed_bytes(model) > quarter ? std::optional(quarter) : std::nullopt;
}

Job Job::within(const Limits& other_limits, Meter& other_meter) const {
  return {rows, facts, other_limits, options, other_meter, oracle, start, journal};
}

Job Job::on(const Rows& fewer) const {
  Job part{fewer, facts, limits, options, meter, oracle, start, journal};
  part.facts.rows = fewer.total_weighted();
  return part;
}

Job Job::with(const Options& other) const {
  return {rows, facts, limits, other, meter, oracle, start, journal};
}

void Job::with_all_rows(const std::function<void(const FitContext&)>& work) const {
  const Footprint resident = footprint();
  if (!oracle)
    oracle.emplace(rows.x(), rows.problem().kernel, resident.for_oracle(), options.memo,
                   SourceMaker(), facts.copying);
  work({TrainingSet(rows), limits, options, resident, *oracle, meter, start, journal});
}

}  // namespace mercer
