#include "fit/checkpoint.h"

#include <fmt/core.h>

#include <array>

#include "data/matrix_builder.h"
#include "kernels/composite.h"

namespace mercer {
namespace {

/// Of all that decides a solve's answer. The limits only decide which solves there are.
std::uint64_t fingerprint_of(const Rows& data, const Options& options) {
  std::uint64_t hash = 0;
  const auto add = [&](const auto& values) {
    hash = hash_bytes(std::as_bytes(std::span(values)), hash);
  };
  const Problem& problem = data.problem();
  const auto [gamma, coef0, degree] = parameters(problem.kernel);
  const auto [epsilon, tau] = parameters(problem.loss);
  add(fmt::format("{} {} {} {} {} {} {} {} {}", name(problem.kernel), name(problem.loss),
                  name(options.method), name(options.landmarks.rule), options.seed,
                  problem.intercept, data.classifies(), data.comm().size(), data.x().columns()));
  add(std::array{gamma, coef0, degree, epsilon, tau, problem.lambda.value_or(-1),
                 problem.c.value_or(-1), problem.radius.value_or(-1), problem.nu.value_or(-1),
                 options.tolerance.value_or(-1),
                 static_cast<double>(options.max_iterations.value_or(-1))});
  if (const std::string parts = identity_of(problem.kernel); !parts.empty()) add(parts);
  add(problem.alpha);
  for (const auto& [label, weight] : problem.class_weights) add(std::array{label, weight});
  add(data.given_targets().values);
  add(data.given_targets().weights);
  constexpr Index batch = 1 << 16;
  for (Index first = 0; first < data.rows(); first += batch) {
    add(hash_rows(data.x(), indices_between(first, std::min(first + batch, data.rows()))));
  }
  return hash;
}

}  // namespace

Journal open_checkpoint(const Rows& data, const Options& options) {
  if (options.checkpoint.path.empty()) return {};
  // The leader goes first, so that the others make no file if its own is refused.
  Journal journal;
  for (const bool is_leaders_turn : {true, false}) {
    data.comm().together([&] {
      if (data.comm().leads() != is_leaders_turn) return;
      journal = {
          {checkpoint_path(options.checkpoint, data.comm().rank()), options.checkpoint.seconds},
          fingerprint_of(data, options)};
    });
  }
  return journal;
}

void warn_of_checkpoint(const Journal& journal, const Comm& comm, Report& report) {
  if (!journal) return;
  for (const std::string& failure : comm.to_all(journal.failure().value_or(""))) {
    if (failure.empty()) continue;
    report.warnings.push_back(fmt::format("The checkpoint is out of date: {}.", failure));
    break;
  }
}

}  // namespace mercer
