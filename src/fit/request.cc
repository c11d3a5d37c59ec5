#include "fit/request.h"

#include <fmt/core.h>
#include <mercer/fit.h>

#include <stdexcept>

#include "methods/method.h"
#include "methods/nystrom/landmarks.h"
#include "model/layout.h"

namespace mercer {
namespace {

void refuse_objection(Method method, const Problem& problem) {
  if (const auto why = objection(method, problem)) throw std::invalid_argument(*why);
}

void check_method(const Problem& problem, const Limits& limits, const Options& options) {
  const Method method = options.method;
  refuse_objection(method, problem);
  if (options.certified && !spec_of(method).is_in_kernel_space) {
    throw std::invalid_argument(
        fmt::format("a model from {} is not a single kernel expansion, so it cannot be certified; "
                    "use exact, subsample, nystrom or average",
                    name(method)));
  }
  if (options.certified && is_learner(method) && limits.seconds) {
    throw std::invalid_argument(
        fmt::format("{} cannot plan for a certificate within a time limit; give it a budget, or "
                    "certify its model afterwards",
                    name(method)));
  }
  const Landmarks& landmarks = options.landmarks;
  const bool names_landmarks =
      has_landmarks(landmarks) || landmarks.rule != LandmarkRule::automatic;
  if (method != Method::automatic && method != Method::nystrom && names_landmarks) {
    throw std::invalid_argument(fmt::format("landmarks are for nystrom, not for {}", name(method)));
  }
  if (names_landmarks) refuse_objection(Method::nystrom, problem);
}

}  // namespace

void check_request(const Rows& rows, const Limits& limits, const Options& options) {
  rows.check_nu_is_feasible();
  check_options(limits, options);
  check_method(rows.problem(), limits, options);
  check_landmarks(options.landmarks, rows);
}

bool can_resume_from(const ModelParts& model, const Rows& rows) {
  const bool is_alike =
      model.is_in_kernel_space() && model.training_rows == rows.total_rows() &&
      model.classes == rows.classes() && std::ssize(model.intercepts) == rows.outputs() &&
      rows.is_precomputed() == std::holds_alternative<Precomputed>(model.problem.kernel);
  Index found = 0;
  for (const Group& group : Layout(model).groups()) {
    for (Index j = group.begin; is_alike && j < group.end; ++j) {
      const Index row = model.support[j] - rows.first_row();
      const bool is_here =
          model.support[j] >= 0 && row >= 0 && row < rows.rows() &&
          (model.class_sizes.empty() || rows.find_class(row) == group.number) &&
          (rows.is_precomputed() || same_row(model.support_vectors, j, rows.x(), row));
      found += is_here ? 1 : 0;
    }
  }
  return rows.comm().sum(found) == std::ssize(model.support) && is_alike;
}

}  // namespace mercer
