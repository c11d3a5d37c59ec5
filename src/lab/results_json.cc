// The lab's results as JSON, with the names that the structs have.
#include "lab/harness.h"
#include "model/model_file_json.h"

namespace mercer::lab {
namespace {

using io::Json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T, class Write>
Json list_of(const std::vector<T>& items, Write write) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(write(item));
  return list;
}

Json write_setting(const Setting& setting) {
  return {{"d", setting.d},
          {"m", setting.m},
          {"loss", name(setting.loss)},
          {"epsilon", parameters(setting.loss).epsilon},
          {"tau", parameters(setting.loss).tau},
          {"target", setting.target},
          {"lambda", setting.lambda},
          {"radius", or_null(setting.radius)},
          {"budget", or_null(setting.budget)},
          {"rank", or_null(setting.rank)},
          {"sampling", name(setting.sampling)},
          {"inside", setting.inside},
          {"outside", setting.outside}};
}

Json write_estimate(const Estimate& estimate) {
  return {{"mean", estimate.mean}, {"low", estimate.low}, {"high", estimate.high}};
}

Json write_trial(const Trial& trial) {
  return {{"seed", trial.seed},
          {"error", or_null(trial.error)},
          {"fault", trial.fault ? Json(name(*trial.fault)) : Json()},
          {"message", trial.message},
          {"evaluations", trial.evaluations},
          {"missed", trial.missed}};
}

Json write_measurement(const Measurement& measurement) {
  Json by_name = Json::object();
  for (const Bound& bound : measurement.bounds) by_name[bound.name] = bound.value;
  return {{"learner", measurement.learner},
          {"setting", write_setting(measurement.setting)},
          {"trials", list_of(measurement.trials, write_trial)},
          {"error", measurement.error ? write_estimate(*measurement.error) : Json()},
          {"missed", write_estimate(measurement.missed)},
          {"zero_error", measurement.zero_error},
          {"bounds", by_name},
          {"notes", measurement.notes}};
}

Json write_claim(const Claim& claim) {
  return {{"statement", claim.statement}, {"holds", claim.holds}, {"evidence", claim.evidence}};
}

Json write_omission(const Experiment::Omission& omission) {
  return {{"learner", omission.learner}, {"reason", omission.reason}};
}

Json write_experiment(const Experiment& experiment) {
  Json slopes = Json::object();
  for (const auto& [learner, value] : experiment.slopes) slopes[learner] = value;
  return {{"name", experiment.name},
          {"title", experiment.title},
          {"description", experiment.description},
          {"claims", list_of(experiment.claims, write_claim)},
          {"measurements", list_of(experiment.measurements, write_measurement)},
          {"slopes", slopes},
          {"omissions", list_of(experiment.omissions, write_omission)}};
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Measurement& measurement) { return dump(write_measurement(measurement)); }

std::string to_json(const Findings& findings) {
  return dump({{"holds", findings.holds()},
               {"trials", findings.trials.count},
               {"seed", findings.trials.seed},
               {"seconds", findings.seconds},
               {"experiments", list_of(findings.experiments, write_experiment)}});
}

}  // namespace mercer::lab
