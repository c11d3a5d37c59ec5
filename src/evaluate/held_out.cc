#include "evaluate/held_out.h"
#include "compute/buffer.h"

#include <algorithm>
#include <cmath>

namespace mercer {

std::vector<double> outputs_at(const Predictor& predictor, const MatrixView& x, Indices rows,
                               Meter& meter) {
  const std::vector<double>& intercepts = predictor.parts().intercepts;
  std::vector<double> outputs(rows.size() * intercepts.size());
  predictor.evaluate_in_any_order(x, rows, meter, [&](Index k, auto values, auto /*variances*/) {
    std::ranges::transform(values, intercepts, &outputs[k * intercepts.size()], std::plus());
  });
  return outputs;
}

Loss judged_loss(const Problem& problem) {
  return error_name(problem.loss) != nullptr ? problem.loss : Squared{};
}

const char* error_name(const Loss& judged) { return LossFunction(judged).rules().error_name; }

Judge::Judge(const Rows& rows, const Loss& loss)
    : rows_(rows), loss_(loss), band_(rows.classifies() ? 0.5 : parameters(loss).epsilon / 2) {}

double Judge::error_of_prediction(Index row, std::span<const double> prediction) const {
  const std::span<const double> targets = rows_.targets(row);
  if (rows_.classifies()) return prediction[0] != targets[0] ? 1 : 0;
  double sum = 0;
  for (std::size_t r = 0; r < targets.size(); ++r) sum += loss_(prediction[r], targets[r]);
  return sum / static_cast<double>(targets.size());
}

double Judge::target(Index row, Index own_output) const {
  if (!rows_.classifies()) return rows_.targets(row)[own_output];
  return rows_.classes()[own_output] < rows_.targets(row)[0] ? -1 : 1;
}

double Judge::error(Index row, std::span<const double> own) const {
  if (!rows_.classifies()) return error_of_prediction(row, own);
  for (Index r = 0; r < std::ssize(own); ++r) {
    if (!(target(row, r) * own[r] > 0)) return 1;
  }
  return 0;
}

double Judge::loss(Index row, std::span<const double> own) const {
  double sum = 0;
  for (Index r = 0; r < std::ssize(own); ++r) sum += loss_(own[r], target(row, r));
  return sum / static_cast<double>(own.size());
}

bool Judge::is_settled(Index row, std::span<const double> own) const {
  for (Index r = 0; r < std::ssize(own); ++r) {
    const double y = target(row, r);
    if (loss_(own[r] - band_, y) != 0 || loss_(own[r] + band_, y) != 0) return false;
  }
  return true;
}

bool Judge::can_settle() const {
  const DualTerm term = loss_.dual(1);
  return term.curve == nullptr && (term.lower == 0 || term.epsilon > 0);
}

std::vector<HeldOut> errors_at(const Predictor& predictor, const Rows& rows, Indices some,
                               Meter& meter) {
  const Judge judge(rows, judged_loss(rows.problem()));
  std::vector<HeldOut> errors(some.size());
  predictor.evaluate_in_any_order(rows.x(), some, meter, [&](Index k, auto values, auto) {
    std::vector<double> own(rows.outputs_per_row());
    for (Index r = 0; r < std::ssize(own); ++r) {
      const Index output = rows.output_of(rows.find_class(some[k]), r);
      own[r] = values[output] + predictor.parts().intercepts[output];
    }
    errors[k] = {some[k], judge.error(some[k], own)};
  });
  return errors;
}

ErrorEstimate mean_error(const Rows& rows, std::span<const HeldOut> held_out) {
  if (held_out.empty()) return {};
  double sum = 0;
  double total = 0;
  for (const auto& [row, error] : held_out) {
    sum += rows.find_weight(row) * error;
    total += rows.find_weight(row);
  }
  ErrorEstimate estimate{.mean = sum / total, .rows = std::ssize(held_out)};
  for (const auto& [row, error] : held_out) {
    const double term = rows.find_weight(row) / total * (error - estimate.mean);
    estimate.standard_error = std::hypot(estimate.standard_error, term);
  }
  return estimate;
}

ErrorEstimate smoothed_error(const Rows& rows, std::span<const HeldOut> held_out) {
  ErrorEstimate error = mean_error(rows, held_out);
  const double count = to_double(error.rows);
  if (rows.classifies() && count > 0) error.mean = (error.mean * count + 0.5) / (count + 1);
  return error;
}

}  // namespace mercer
