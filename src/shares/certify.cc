// The library's `certify`. Where the rows are shared, or too many for the memory, it takes the
// steps of methods/certify.h in passes over them, and does not go on to tighten the bound.
#include "methods/certify.h"

#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/libsvm.h>

#include <algorithm>
#include <numeric>

#include "compute/parallel.h"
#include "kernels/kernels.h"
#include "methods/evaluation.h"
#include "model/model_checks.h"
#include "shares/agreement.h"
#include "shares/job.h"
#include "solvers/hessian.h"

namespace mercer::shares {
namespace {

constexpr Index rows_at_once = 1 << 15;

class PassCertifier {
 public:
  PassCertifier(const Job& job, const ModelParts& model)
      : job_(job), data_(job.data), comm_(job.comm), model_(model) {}

  Certificate certify() {
    const bool needs_norm = !is_dual_point_ && model_.is_in_kernel_space();
    const Index support = needs_norm ? model_.support_vectors.rows() : 0;
    const Index cost = cost_of_values(model_, data_.total_rows()) + support * support;
    if (job_.budget_left().value_or(cost) < cost) return too_expensive(cost);
    Bounds total;
    try {
      comm_.together([&] {
        const Predictor predictor(model_, job_.bytes_to_predict(model_));
        const std::vector<SquaredNorm> outside = norms(predictor, support);
        find_values(predictor);
        for (Index index = 0; index < data_.outputs(); ++index)
          total += bound(index, outside[index]);
      });
    } catch (const Interrupted&) {
      return {.notes = {stopped_note}};
    }
    Certificate certificate = certificate_of(model_, total, data_.total_rows(), true, is_short_);
    if (job_.limits.evaluations && !is_short_) {
      certificate.notes.emplace_back(
          "The rest of the budget is unspent: tightening takes all the rows in one memory.");
    }
    return certificate;
  }

 private:
  /// Calls visit(support vector, its row) for those that are this rank's rows, as they were.
  template <class Visitor>
  void for_each_own_vector(Visitor visit) const {
    for (const Group& group : Layout(model_).groups()) {
      for (Index j = group.begin; j < group.end; ++j) {
        const Index row = model_.support[j] - data_.first_row();
        if (row >= 0 && row < data_.rows() && data_.find_class(row) == group.number &&
            job_.uses(row))
          visit(j, row);
      }
    }
  }

  [[nodiscard]] bool is_on_these_rows() const {
    if (!may_be_dual_point(model_) || Layout(model_).height() != data_.outputs_per_row())
      return false;
    Index found = 0;
    for_each_own_vector([&](Index j, Index row) {
      found += same_row(model_.support_vectors, j, data_.x(), row) ? 1 : 0;
    });
    return comm_.sum(found) == model_.support_vectors.rows();
  }

  /// Each rank takes its share of the first `count` support vectors.
  [[nodiscard]] std::vector<SquaredNorm> norms(const Predictor& predictor, Index count) const {
    const Index first = count * comm_.rank() / comm_.size();
    const Index last = count * (comm_.rank() + 1) / comm_.size();
    std::vector<SquaredNorm> result(data_.outputs());
    if (first < last) {
      result = norm_terms(model_, predictor, model_.support_vectors, indices_between(first, last),
                          first, job_.meter);
    }
    for (SquaredNorm& norm : result) norm = {comm_.sum(norm.value), comm_.sum(norm.error)};
    return result;
  }

  void find_values(const Predictor& predictor) {
    const Index height = data_.outputs_per_row();
    values_.resize(height * data_.rows());
    variances_.resize(values_.size());
    const auto keep = [&](Index row, auto values, auto variances) {
      const Index own = data_.find_class(row);
      for (Index r = 0; r < height; ++r) {
        values_[row * height + r] = values[data_.output_of(own, r)];
        variances_[row * height + r] = variances[data_.output_of(own, r)];
      }
    };
    // The cost of cells is known only roughly, so the budget is shared out.
    const double share =
        static_cast<double>(data_.rows()) / static_cast<double>(data_.total_rows());
    const auto left = static_cast<double>(job_.budget_left().value_or(0));
    Meter meter(job_.meter, Meter::Allowance{static_cast<Index>(share * left)});
    for (Index first = 0; first < data_.rows(); first += rows_at_once) {
      predictor.evaluate(data_.x(),
                         indices_between(first, std::min(first + rows_at_once, data_.rows())),
                         Precision::float64, meter, keep);
      job_.meter.set_progress(static_cast<double>(first) / static_cast<double>(data_.rows()));
    }
  }

  Bounds bound(Index index, SquaredNorm outside) {
    const Output output = whole_output(data_, index, job_.allocator);
    const Subproblem& problem = output.problem;
    const auto [i, j] = data_.classifies() ? data_.pair_of(index) : std::pair<Index, Index>();
    const auto table_row = [&, i = i, j = j](Index row) {
      if (!data_.classifies()) return index;
      return data_.find_class(row) == i ? coefficient_row(i, j) : coefficient_row(j, i);
    };
    RowVector<double> coefficients = problem.zeros();
    RowVector<double> values = problem.zeros();
    RowVector<double> variances = problem.zeros();
    for (Index k = 0; k < problem.size(); ++k) {
      const Index at = output.examples[k] * data_.outputs_per_row() + table_row(output.examples[k]);
      values[k] = values_[at];
      variances[k] = variances_[at];
    }
    if (is_dual_point_) {
      for_each_own_vector([&](Index vector, Index row) {
        const auto found = std::ranges::lower_bound(output.examples, row);
        if (found == output.examples.end() || *found != row) return;
        coefficients[found - output.examples.begin()] +=
            model_.coefficients[table_row(row) * model_.support_vectors.rows() + vector];
      });
    }
    const double intercept = model_.intercepts[index];
    Bounds bounds = plain_bounds(problem, {coefficients, values, variances, intercept},
                                 Evaluation::deviations, outside);
    if (is_dual_point_ && std::isfinite(bounds.lower)) return bounds;

    answer_values(problem, values, intercept, coefficients);
    problem.make_feasible(coefficients);
    if (const std::optional<double> norm = norm_of(output, coefficients)) {
      bounds.lower =
          std::max(bounds.lower, dual_bound(problem, coefficients, *norm, intercept).value);
    } else {
      is_short_ = true;
    }
    return bounds;
  }

  /// At least aᵀKa, unless the budget forbids it. Each rank's rows with a ≠ 0 go round the
  /// communicator, some thousands at a time.
  [[nodiscard]] std::optional<double> norm_of(const Output& output,
                                              const RowVector<double>& a) const {
    WeightedRows own(output.problem.size(), job_.allocator);
    for (Index k = 0; k < output.problem.size(); ++k) own.add(output.examples[k], a[k]);
    const std::vector<double> counts = comm_.each(static_cast<double>(own.size()));
    const double total = std::reduce(counts.begin(), counts.end());
    if (const auto left = job_.budget_left(); left && static_cast<double>(*left) < total * total)
      return std::nullopt;
    const Index step = std::clamp<Index>(job_.rows_within(0.25, 6, 0), 1, 4096);
    RowVector<double> terms(own.size(), job_.allocator);
    for (Index rank = 0; rank < comm_.size(); ++rank) {
      for (Index first = 0; first < static_cast<Index>(counts[rank]); first += step) {
        std::string parcel;
        if (rank == comm_.rank()) {
          const Index count = std::min(step, own.size() - first);
          put_values(parcel, std::span<const double>(own.weights).subspan(first, count));
          put_matrix(parcel, take_rows(data_.x(), Indices(own.rows).subspan(first, count)));
        }
        comm_.broadcast(parcel, rank);
        std::string_view bytes = parcel;
        Expansion part{.coefficients = take_values<double>(bytes), .intercepts = {0}};
        part.support_vectors = take_matrix(bytes);
        const auto add = [&](Index row, auto values, auto variances) {
          const Index k = std::ranges::lower_bound(own.rows, row) - own.rows.begin();
          terms[k] += own.weights[k] * values[0] +
                      std::abs(own.weights[k]) * error_deviations * std::sqrt(variances[0]);
        };
        ExpansionPredictor(part, data_.problem().kernel)
            .evaluate(data_.x(), own.rows, Precision::float64, job_.meter, add);
      }
    }
    return std::max(0.0, comm_.sum(std::reduce(terms.begin(), terms.end())));
  }

  const Job& job_;
  const TrainingData& data_;
  const Comm& comm_;
  const ModelParts& model_;
  bool is_dual_point_ = is_on_these_rows();
  bool is_short_ = false;
  RowVector<double> values_{job_.allocator};  ///< For each row, the outputs that it serves.
  RowVector<double> variances_{job_.allocator};
};

Certificate certify_rows(const ModelParts& model, TrainingData data, const Limits& limits,
                         Meter& meter) {
  const Options options;
  check_same_call(data, limits, options);
  const Problem& problem = data.problem();
  const bool can_pass = has_formula(problem.kernel) && !problem.nu;
  if (!data.comm().is_alone() && !can_pass) {
    throw std::invalid_argument(
        "several ranks cannot certify a nu form, or a precomputed or custom kernel; one process "
        "can");
  }
  const Index in_memory =
      data.rows() * (700 + 24 * data.outputs_per_row()) + Predictor::packed_bytes(model);
  const bool is_too_large = in_memory > limits.memory_bytes.value_or(in_memory);
  if (is_too_large && !can_pass) {
    throw MemoryLimitError(fmt::format(
        "a memory limit of {} bytes is too small: this certificate needs at least {} bytes ({}M)",
        limits.memory_bytes.value_or(0), in_memory, ceil_div(in_memory, 1 << 20)));
  }
  if (data.comm().is_alone() && !is_too_large) {
    Certificate certificate;
    with_context(TrainingSet(std::move(data)), limits, options, meter,
                 [&](const FitContext& context) {
                   certificate = certify_within(context, model, limits.evaluations.has_value());
                 });
    return certificate;
  }
  if (auto excuse = without_gap(model, is_semidefinite(problem.kernel))) return *excuse;
  meter.set_stage("certifying");
  Certificate certificate = PassCertifier({data, limits, options, meter}, model).certify();
  certificate.kernel_evaluations = data.comm().sum(meter.spent());
  return certificate;
}

}  // namespace
}  // namespace mercer::shares

namespace mercer {

Certificate certify(const Model& model, const MatrixView& x, const Targets& y,
                    std::optional<Index> budget, const Execution& execution) {
  const Limits limits{.evaluations = budget, .memory_bytes = execution.memory_bytes};
  const Comm comm(execution.communicator);
  Certificate certificate;
  const auto work = [&] {
    check_limits(limits);
    if (imported_type(model)) {
      certificate.notes = {
          "A LIBSVM file does not record C, nu or epsilon, so its objective is unknown."};
      return;
    }
    if (!model.is_classifier() && !model.is_one_class() && y.columns != model.outputs()) {
      throw std::invalid_argument(
          fmt::format("y has {} column(s), but the model has {}", y.columns, model.outputs()));
    }
    check_rows_to_predict(model, x);
    Meter meter(limits, execution);
    certificate = shares::certify_rows(
        model.parts(), {x, y, model.problem(), model.classes(), comm}, limits, meter);
    if (meter.interruption()) throw Cancelled();
  };
  comm.together([&] { with_threads(execution.threads, work); });
  return certificate;
}

}  // namespace mercer
