#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>
#include <mercer/posterior.h>

#include <cmath>
#include <map>
#include <mutex>
#include <unordered_map>

#include "compute/parallel.h"
#include "compute/resources.h"
#include "fit/process.h"
#include "gram/row_keys.h"
#include "model/model_checks.h"
#include "model/problem.h"
#include "model/routing.h"

namespace mercer {
namespace {

/// Calls work(what a Process is given) on the execution's threads.
template <class Work>
void with_means(const Execution& execution, KernelMemo* memo, Work work) {
  with_threads(execution.threads, [&] {
    Meter meter({}, execution);
    meter.set_stage("predicting");
    try {
      work(Process::Means{execution.memory_bytes.value_or(usable_memory() / 2), meter, memo});
    } catch (const Interrupted&) {
      throw Cancelled();
    }
  });
}

/// Each target's coefficients in turn, moved to the points that are equal to their support vectors.
std::vector<double> coefficients_on(const MatrixView& points, const Expansion& expansion) {
  const MatrixView& vectors = expansion.support_vectors;
  const std::vector<std::uint64_t> own = row_keys(points, all_indices(points.rows()));
  const std::vector<std::uint64_t> theirs = row_keys(vectors, all_indices(vectors.rows()));
  if (own == theirs) return expansion.coefficients;
  std::unordered_map<std::uint64_t, Index> places;
  for (Index i = 0; i < points.rows(); ++i) places.emplace(own[i], i);
  std::vector<double> moved(expansion.intercepts.size() * points.rows());
  for (Index j = 0; j < vectors.rows() && points.rows() > 0; ++j) {
    const auto found = places.find(theirs[j]);
    if (found == places.end())
      throw std::invalid_argument("the model was not solved on these rows");
    for (Index t = 0; t < std::ssize(expansion.intercepts); ++t)
      moved[t * points.rows() + found->second] += expansion.coefficients[t * vectors.rows() + j];
  }
  return moved;
}

}  // namespace

class Posterior::State {
 public:
  State(const ModelParts& model, const MatrixView& x, const Targets& y, const Process::Means& means)
      : is_solve_(x.rows() > 0 && (model.report.method == Method::exact ||
                                   model.report.method == Method::subsample)) {
    check_process(model.problem);
    if (model.fourier || !model.classes.empty() ||
        (model.support.empty() && model.partition.cells.empty() && !is_solve_)) {
      throw std::invalid_argument(
          "a predictive deviation needs a regression with support vectors, so not random features "
          "or a constant");
    }
    for (Index t = 0; t < std::ssize(model.intercepts); ++t)
      targets_[1 / (2 * cost_of(model.problem, model.training_rows, t))].push_back(t);
    if (model.partition.cells.empty() &&
        (x.rows() == 0 || !(is_solve_ || model.report.method == Method::nystrom))) {
      throw std::invalid_argument(
          "a predictive deviation needs a fit by exact, subsample, nystrom or cells that was not "
          "compressed. A nystrom model also needs its training rows, which it does not keep in a "
          "file or a pickle, under a memory limit or on several ranks");
    }
    if (!model.partition.cells.empty()) {
      row_weights_.assign(y.weights.begin(), y.weights.end());
      if (!row_weights_.empty() && std::ssize(row_weights_) != model.training_rows)
        throw std::invalid_argument("there must be a weight for each training row, or none");
      return;
    }
    for (const auto& [alpha, targets] : targets_) {
      if (is_solve_) {
        add(whole, alpha, Process(x, y.weights, with_alpha(model.problem, alpha), true, means),
            model);
      } else {
        add(whole, alpha, Process(TrainingSet(x, y, model.problem), model, alpha, means), model);
      }
    }
  }

  Spread at(const ModelParts& model, const MatrixView& x, bool covariances,
            std::span<const double> amplitudes, const Process::Means& means) {
    const std::lock_guard lock(mutex_);
    const Index count = x.rows();
    const Index outputs = std::ssize(model.intercepts);
    const Index width = covariances ? count * count : count;
    if (8 * to_double(width) * to_double(outputs) > to_double(usable_memory()))
      throw MemoryLimitError(
          fmt::format("this machine lacks the memory for the covariances of {} rows", count));
    const bool has_cells = !model.partition.cells.empty();
    const bool gives_means = !has_cells && std::holds_alternative<Custom>(model.problem.kernel);
    Spread result{std::vector<double>(outputs * width),
                  std::vector<double>(gives_means ? count * outputs : 0)};
    // A row's share of each cell scales its deviations by the root, which keeps the sum
    // semi-definite.
    const auto add_cell = [&](Index cell, Indices rows, std::span<const double> shares) {
      for (const auto& [alpha, targets] : targets_) {
        const Part& part = part_for(model, cell, alpha, means);
        const Index size = part.process.points().rows();
        const auto coefficients = [&](Index t) {
          return std::span(part.coefficients).subspan(t * size, size);
        };
        const Indices own = targets;
        const std::vector<double> unit = part.process.spread(
            model.problem.kernel, x, rows, covariances, means,
            [&](Index k, std::span<const double> entries) {
              for (const Index t : gives_means ? own : Indices())
                result.means[k * outputs + t] =
                    model.intercepts[t] + dot(entries.data(), coefficients(t).data(), size);
            });
        for (const Index t : targets) {
          const double scale =
              amplitudes.empty() ? part.squared_amplitudes[t] : amplitudes[t] * amplitudes[t];
          for (std::size_t i = 0, at = 0; i < rows.size(); ++i) {
            for (std::size_t j = covariances ? 0 : i; j < (covariances ? rows.size() : i + 1);
                 ++j) {
              const Index place = covariances ? rows[i] * count + rows[j] : rows[i];
              result.values[t * width + place] +=
                  scale * std::sqrt(shares[i] * shares[j]) * unit[at++];
            }
          }
        }
      }
    };
    const std::vector<Index> all = all_indices(count);
    if (has_cells) {
      route(model.partition, model.problem.kernel, x, all, means.meter, add_cell);
    } else if (count > 0) {
      add_cell(whole, all, std::vector<double>(count, 1));
    }
    return result;
  }

  [[nodiscard]] bool is_solve() const { return is_solve_; }

 private:
  struct Part {
    Process process;
    std::vector<double> coefficients;
    std::vector<double> squared_amplitudes;
  };
  static constexpr Index whole = -1;

  static Problem with_alpha(Problem problem, double alpha) {
    problem.c = problem.lambda = std::nullopt;
    problem.alpha = {alpha};
    return problem;
  }

  const Part& add(Index cell, double alpha, Process process, const Expansion& expansion) {
    const Index size = process.points().rows();
    // A solve that holds a linear kernel's weights has no coefficients on its rows.
    std::vector<double> coefficients = is_solve_ && std::ranges::count(expansion.support, -1) > 0
                                           ? std::vector<double>(expansion.intercepts.size() * size)
                                           : coefficients_on(process.points(), expansion);
    std::vector<double> squares(expansion.intercepts.size());
    for (const Index t : is_solve_ ? Indices() : Indices(targets_.at(alpha)))
      squares[t] = process.squared_amplitude(std::span(coefficients).subspan(t * size, size), t);
    return parts_
        .emplace(std::pair(cell, alpha),
                 Part{std::move(process), std::move(coefficients), std::move(squares)})
        .first->second;
  }

  /// Cells' factors are made when they are first wanted, and let go if they fill the
  /// memory.
  const Part& part_for(const ModelParts& model, Index cell, double alpha,
                       const Process::Means& means) {
    if (const auto found = parts_.find({cell, alpha}); found != parts_.end()) return found->second;
    const Expansion& own = model.partition.cells.at(cell);
    if (own.support.empty())
      throw std::invalid_argument(
          "a predictive deviation needs support vectors, and a cell of the model has none");
    std::vector<double> weights;
    for (const Index row : row_weights_.empty() ? Indices() : Indices(own.support))
      weights.push_back(row >= 0 && row_weights_.at(row) > 0 ? row_weights_[row] : 1);
    const Index bytes = Cholesky::bytes(std::ssize(own.support));
    if (held_bytes_ + bytes > means.memory_bytes / 2) {
      parts_.clear();
      held_bytes_ = 0;
    }
    held_bytes_ += bytes;
    return add(
        cell, alpha,
        Process(own.support_vectors, weights, with_alpha(model.problem, alpha), false, means), own);
  }

  std::mutex mutex_;
  bool is_solve_;
  std::map<double, std::vector<Index>> targets_;  ///< Of each alpha.
  std::vector<double> row_weights_;
  std::map<std::pair<Index, double>, Part> parts_;
  Index held_bytes_ = 0;
};

Posterior::Posterior(const Model& model, const MatrixView& x, const Targets& y,
                     const Execution& execution, KernelMemo* memo) {
  with_means(execution, memo, [&](const Process::Means& means) {
    state_ = std::make_shared<State>(model.parts(), x, y, means);
  });
}

Posterior::Spread Posterior::at(const Model& model, const MatrixView& x, bool covariances,
                                std::span<const double> amplitudes,
                                const Execution& execution) const {
  if (amplitudes.empty() ? state_->is_solve() : std::ssize(amplitudes) != model.outputs())
    throw std::invalid_argument(
        "there must be an amplitude for each target, which for a solve fitted_amplitudes gives");
  Spread result;
  with_means(execution, nullptr, [&](const Process::Means& means) {
    check_rows_to_predict(model, x);
    result = state_->at(model.parts(), x, covariances, amplitudes, means);
  });
  return result;
}

std::vector<double> predictive_deviations(const MatrixView& x, std::span<const double> weights,
                                          const Problem& problem, const MatrixView& x_new,
                                          std::optional<Index> memory_bytes,
                                          const Execution& execution) {
  check_process(problem);
  if (!x_new.is_sparse() && x_new.columns() != x.columns()) {
    throw std::invalid_argument(fmt::format("X has {} features, but the model was fitted on {}",
                                            x_new.columns(), x.columns()));
  }
  Execution own = execution;
  own.memory_bytes = memory_bytes;
  std::vector<double> result;
  with_means(own, nullptr, [&](const Process::Means& means) {
    check_rows(problem.kernel, x_new);
    const Process process(x, weights, problem, true, means);
    if (x_new.rows() > 0)
      result = process.spread(problem.kernel, x_new, all_indices(x_new.rows()), false, means);
  });
  for (double& value : result) value = std::sqrt(value);
  return result;
}

}  // namespace mercer
