/// What the fit of a transformer is given: checked rows, their kernel, and what it may spend.
#pragma once

#include "compute/dense_matrix.h"
#include "methods/context.h"

namespace mercer {

/// It borrows `x` and `limits`. Make it inside `with_threads`.
class Unlabelled {
 public:
  /// Throws std::invalid_argument.
  Unlabelled(const MatrixView& x, const Kernel& kernel, const Limits& limits, Meter& meter);

  [[nodiscard]] const MatrixView& x() const { return set_.x(); }
  [[nodiscard]] const Kernel& kernel() const { return problem_.kernel; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] Meter& meter() const { return meter_; }
  [[nodiscard]] const Oracle& oracle() const { return oracle_; }
  [[nodiscard]] bool is_limited() const { return has_limit(limits_); }

  /// Whether that many bytes fit beside the operator of that many rows: within the limit, or else
  /// within the machine's memory.
  [[nodiscard]] bool fits(Index rows, Index bytes) const;
  /// The same for what only saves time, which has a smaller allowance where there is no limit.
  [[nodiscard]] bool can_spare(Index rows, Index bytes) const;
  /// Throws MemoryLimitError unless they fit. `what` is the subject of its sentence.
  void require(Index rows, Index bytes, std::string_view what) const;

  /// The transformer whose feature j is coefficients[j]·k(support, x) + intercepts[j]. The meter
  /// adds its count to that of the report.
  [[nodiscard]] Model make_model(Indices support, Rectangle<const double> coefficients,
                                 std::vector<double> intercepts, Report report) const;
  /// The same for the linear kernel, where feature j is weights[j]·x + intercepts[j].
  [[nodiscard]] Model make_linear_model(Rectangle<const double> weights,
                                        std::vector<double> intercepts, Report report) const;

 private:
  [[nodiscard]] Model finish(Expansion expansion, Report report) const;
  [[nodiscard]] Index beside(Index rows) const;

  const Limits& limits_;
  Meter& meter_;
  std::vector<double> zeros_;
  Problem problem_;
  TrainingSet set_;
  Footprint footprint_;
  Oracle oracle_;
};

[[nodiscard]] bool holds_float32(const MatrixView& x);

/// `count` of that many rows, rising. From one seed, each sample holds the smaller ones.
[[nodiscard]] std::vector<Index> random_rows(Index rows, Index count, std::uint64_t seed);

/// The problem that a transformer's model records.
[[nodiscard]] Problem transformation(const Kernel& kernel);

}  // namespace mercer
