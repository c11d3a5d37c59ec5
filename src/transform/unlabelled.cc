#include "transform/unlabelled.h"

#include <fmt/core.h>
#include <mercer/errors.h>

#include <algorithm>

#include "compute/parallel.h"
#include "compute/random.h"
#include "compute/resources.h"
#include "gram/linear.h"
#include "kernels/kernels.h"

namespace mercer {

bool holds_float32(const MatrixView& x) {
  return std::visit([](const auto& rows) { return sizeof(rows.values[0]) == 4; }, x.storage());
}

std::vector<Index> random_rows(Index rows, Index count, std::uint64_t seed) {
  std::vector<Index> sample = all_indices(rows);
  Random(seed).shuffle(sample);
  sample.resize(count);
  std::ranges::sort(sample);
  return sample;
}

Problem transformation(const Kernel& kernel) {
  return {.kernel = kernel, .loss = Squared{}, .task = Task::transform};
}

// The rows are checked, and their memory counted, as those of a regression are.
Unlabelled::Unlabelled(const MatrixView& x, const Kernel& kernel, const Limits& limits,
                       Meter& meter)
    : limits_(limits),
      meter_(meter),
      zeros_(x.rows()),
      problem_{.kernel = kernel, .loss = Squared{}},
      set_(x, zeros_, problem_),
      footprint_(facts_of(set_, limits.memory_bytes), limits.memory_bytes),
      oracle_(x, problem_.kernel, footprint_.for_oracle(), nullptr, {},
              footprint_.facts().copying) {
  check_options(limits);
}

Index Unlabelled::beside(Index rows) const {
  return footprint_.least(rows) + thread_count() * product_bytes_per_thread;
}

bool Unlabelled::can_spare(Index rows, Index bytes) const {
  return beside(rows) + bytes <= footprint_.limit();
}

bool Unlabelled::fits(Index rows, Index bytes) const {
  return limits_.memory_bytes ? can_spare(rows, bytes) : beside(rows) + bytes <= usable_memory();
}

void Unlabelled::require(Index rows, Index bytes, std::string_view what) const {
  if (fits(rows, bytes)) return;
  // Where a kernel's entries are kept, they get up to half of a limit.
  const bool is_halved = limits_.memory_bytes && !has_formula(kernel());
  const Index least = (is_halved ? 2 : 1) * (beside(rows) + bytes);
  throw MemoryLimitError(fmt::format(
      "{} of {} bytes is too small: {} needs at least {} bytes ({}M)",
      limits_.memory_bytes ? "a memory limit" : "this machine's memory",
      limits_.memory_bytes.value_or(usable_memory()), what, least, ceil_div(least, 1 << 20)));
}

Model Unlabelled::make_model(Indices support, Rectangle<const double> coefficients,
                             std::vector<double> intercepts, Report report) const {
  const Index outputs = std::max<Index>(1, std::ssize(intercepts));
  intercepts.resize(outputs);
  Expansion expansion{.support_vectors = set_.vectors(support),
                      .support = {support.begin(), support.end()},
                      .coefficients = std::vector<double>(outputs * support.size()),
                      .intercepts = std::move(intercepts)};
  copy_rows(coefficients,
            {expansion.coefficients.data(), outputs, std::ssize(support), std::ssize(support)});
  return finish(std::move(expansion), std::move(report));
}

Model Unlabelled::make_linear_model(Rectangle<const double> weights, std::vector<double> intercepts,
                                    Report report) const {
  const Index outputs = std::max<Index>(1, std::ssize(intercepts));
  intercepts.resize(outputs);
  std::vector<double> packed(outputs * x().columns());
  copy_rows(weights, {packed.data(), outputs, x().columns(), x().columns()});
  Expansion expansion{.intercepts = std::move(intercepts)};
  set_linear_weights(expansion, packed, x());
  return finish(std::move(expansion), std::move(report));
}

Model Unlabelled::finish(Expansion expansion, Report report) const {
  ModelParts parts{std::move(expansion)};
  parts.problem = transformation(kernel());
  parts.training_rows = set_.rows();
  parts.report = std::move(report);
  parts.report.kernel_evaluations += meter_.spent();
  parts.report.seconds = meter_.seconds();
  return Model(std::move(parts));
}

}  // namespace mercer
