// Compression is orthogonal matching pursuit in the kernel's space. With g = f − (its projection so
// far), adding the support vector z takes g(z)²/remainder(z) from ‖g‖², so that is its score.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "compute/random.h"
#include "compute/resources.h"
#include "gram/oracle.h"
#include "io/text.h"
#include "methods/nystrom/landmarks.h"
#include "model/layout.h"
#include "report/wording.h"

namespace mercer {
namespace {

void check_request(const ModelParts& parts, const CompressionGoal& goal) {
  if (!goal.rank && !goal.distance)
    throw std::invalid_argument("give a rank or a distance to compress to");
  if (goal.rank.value_or(0) < 0) {
    throw std::invalid_argument(fmt::format("the rank must be at least 0, not {}", *goal.rank));
  }
  if (!(goal.distance.value_or(0) >= 0)) {
    throw std::invalid_argument(
        fmt::format("the distance must be at least 0, not {}", *goal.distance));
  }
  if (!parts.is_in_kernel_space()) {
    throw std::invalid_argument(
        "a model made of cells or random features is not a single kernel expansion, so it cannot "
        "be compressed; fit with exact, subsample, nystrom or average");
  }
  if (std::holds_alternative<Precomputed>(parts.problem.kernel)) {
    throw std::invalid_argument(
        "a model does not hold its precomputed kernel, so it cannot be compressed; fit it with a "
        "rank instead");
  }
}

/// Beyond this many outputs, support vectors are scored on as many random sums of them.
constexpr Index most_scored = 64;

class Pursuit {
 public:
  Pursuit(const Expansion& expansion, Gram& gram)
      : expansion_(expansion),
        layout_(expansion),
        gram_(gram),
        all_(all_indices(gram.size())),
        outputs_(std::ssize(expansion.intercepts)),
        scored_(std::min(outputs_, most_scored)),
        factor_(gram, 0, negligible_landmark) {
    std::vector<double> coefficients(scored_ * gram.size());
    // Each output is added to one sum, with a random sign, which keeps sums of squares on average.
    Random random(0);
    std::vector<double> signs(outputs_, 1);
    for (Index r = scored_; r < outputs_; ++r) signs[r] = random.below(2) == 0 ? 1 : -1;
    layout_.for_each([&](Index j, Index output, double a) {
      coefficients[output % scored_ * gram.size() + j] += signs[output] * a;
    });
    residuals_ = gram.product(all_, all_, coefficients, Precision::float64).values;
    left_ = outputs_ > scored_
                ? squared_distance({}).value
                : dot(coefficients.data(), residuals_.data(), std::ssize(coefficients));
  }

  void run(Index most, double distance) {
    const auto score = [&](Index j, double remainder) {
      double sum = 0;
      for (Index r = 0; r < scored_; ++r) sum += std::pow(residuals_[r * gram_.size() + j], 2);
      return sum / remainder;
    };
    for (Index capacity = 0; rank_ < most && left_ > distance * distance; ++rank_) {
      if (rank_ == capacity)
        factor_.reserve(capacity = std::min(most, std::max<Index>(256, 3 * capacity)));
      // Scores go stale within a block, so blocks are small beside the rank.
      if (rank_ == factor_.rank() && factor_.add_best(score, 1 + rank_ / 16) == 0) break;
      project_out(rank_);
      gram_.meter().set_progress(static_cast<double>(rank_) / static_cast<double>(most));
    }
  }

  [[nodiscard]] Indices chosen() const { return Indices(factor_.pivots()).first(rank_); }

  /// A row for each output.
  [[nodiscard]] std::vector<double> projection() const {
    const Cholesky triangle = factor_.triangle(rank_);
    std::vector<double> result(outputs_ * rank_);
    for (Index r = 0; r < outputs_; ++r) {
      for (Index k = 0; k < rank_; ++k) result[r * rank_ + k] = weights_[k * outputs_ + r];
      triangle.solve_upper(result.data() + r * rank_);
    }
    return result;
  }

  /// Measured afresh from the two sets of coefficients.
  [[nodiscard]] SquaredNorm squared_distance(const std::vector<double>& projection) const {
    const std::vector<Group> groups = layout_.runs();
    if (groups.size() == 1) return part_of_distance(all_, expansion_.coefficients, projection);
    // A pair of classes has only their own support vectors.
    const Index classes = std::ssize(groups);
    std::vector<SquaredNorm> parts(outputs_);
    parallel_for(classes, 1, [&](Index first, Index) {
      for (Index second = first + 1; second < classes; ++second) {
        std::vector<Index> rows;
        std::vector<double> coefficients;
        for (const auto& [own, other] : {std::pair(first, second), std::pair(second, first)}) {
          for (Index j = groups[own].begin; j < groups[own].end; ++j) {
            rows.push_back(j);
            coefficients.push_back(
                expansion_.coefficients[coefficient_row(own, other) * gram_.size() + j]);
          }
        }
        const Index pair = pair_index(first, second, classes);
        parts[pair] = part_of_distance(std::move(rows), coefficients,
                                       std::span(projection).subspan(pair * rank_, rank_));
      }
    });
    SquaredNorm total;
    for (const SquaredNorm& part : parts)
      total = {total.value + part.value, total.error + part.error};
    return total;
  }

 private:
  /// For some outputs, each with `coefficients` on the rising `rows` and a `projection` on the
  /// chosen.
  [[nodiscard]] SquaredNorm part_of_distance(std::vector<Index> rows,
                                             std::span<const double> coefficients,
                                             std::span<const double> projection) const {
    const Index own = std::ssize(rows);
    std::vector<Index> places;
    for (const Index j : chosen()) {
      const Index place = std::lower_bound(rows.begin(), rows.begin() + own, j) - rows.begin();
      const bool is_own = place < own && rows[place] == j;
      places.push_back(is_own ? place : std::ssize(rows));
      if (!is_own) rows.push_back(j);
    }
    if (rows.empty()) return {};
    const Index size = std::ssize(rows);
    const Index count = own > 0 ? std::ssize(coefficients) / own : 1;
    Iterate point;
    point.coefficients.resize(count * size);
    for (Index r = 0; r < count; ++r) {
      std::ranges::copy(coefficients.subspan(r * own, own), &point.coefficients[r * size]);
      for (Index k = 0; k < rank_; ++k)
        point.coefficients[r * size + places[k]] -= projection[r * rank_ + k];
    }
    const std::vector<Index> all = all_indices(size);
    Product product =
        gram_.view(rows, gram_.meter()).product(all, all, point.coefficients, Precision::float64);
    point.values = std::move(product.values);
    point.variances = std::move(product.variances);
    return squared_norm(point, error_deviations);
  }

  void project_out(Index k) {
    const Index pivot = factor_.pivots()[k];
    std::vector<double> column(all_.size());
    for (const Index j : all_) column[j] = factor_.row(j)[k];
    weights_.resize((k + 1) * outputs_);
    double* weights = &weights_[k * outputs_];
    for (Index r = 0; r < scored_; ++r) {
      double* residual = &residuals_[r * gram_.size()];
      const double weight = residual[pivot] / column[pivot];
      add_scaled(residual, -weight, column.data(), gram_.size());
      if (outputs_ == scored_) weights[r] = weight;
    }
    if (outputs_ > scored_)
      layout_.for_each([&](Index j, Index output, double a) { weights[output] += a * column[j]; });
    left_ -= dot(weights, weights, outputs_);
  }

  const Expansion& expansion_;
  Layout layout_;
  Gram& gram_;
  std::vector<Index> all_;
  Index outputs_;
  Index scored_;
  std::vector<double> residuals_;  ///< g at each support vector, for each that is scored.
  double left_ = 0;                ///< ‖g‖²
  PartialCholesky<double> factor_;
  Index rank_ = 0;
  std::vector<double> weights_;  ///< Along each column of the factor, for each output.
};

Compression compress_within(const Model& model, const CompressionGoal& goal, Meter& meter) {
  const ModelParts& whole = model.parts();
  const Index size = whole.support_vectors.rows();
  const Index most = std::min(size, goal.rank.value_or(size));
  if (size == 0 || (most == size && !goal.distance)) return {model};
  const Oracle oracle(whole.support_vectors, whole.problem.kernel, usable_memory() / 4);
  Gram gram = oracle.gram(all_indices(size), meter);
  Pursuit pursuit(whole, gram);
  // The margin leaves room for the rounding that the final distance allows for.
  pursuit.run(most, (1 - 1e-6) * goal.distance.value_or(0));
  ModelParts parts = whole;
  // Its held-out errors were those of the whole model.
  parts.report.validation.reset();
  if (parts.insight) parts.insight->errors.clear();
  parts.coefficients = pursuit.projection();
  const double distance = std::sqrt(pursuit.squared_distance(parts.coefficients).most());
  if (!oracle.is_semidefinite() || whole.report.is_indefinite) {
    throw std::invalid_argument(
        "the kernel is not positive semi-definite, so there is no distance to compress by");
  }
  if (most == size && distance > goal.distance.value_or(0)) return {model, 0, meter.spent()};

  parts.support_vectors = take_rows(whole.support_vectors, pursuit.chosen());
  parts.support = gather(whole.support, pursuit.chosen());
  parts.class_sizes.clear();
  parts.online.reset();
  // What is still true of the fit stays: what it spent, and its bound on the optimum.
  Report& report = parts.report;
  report.method = Method::nystrom;
  report.stop_reason = StopReason::rank;
  report.objective = report.gap = std::nullopt;
  report.reason.clear();
  report.dual_objectives.clear();
  report.notes = {fmt::format(
      "Compressed from {} to {}, at a distance of at most {:.3g}. Run certify to get its gap.",
      io::with_commas(size), io::count_of(std::ssize(parts.support), "support vector"),
      distance * 1.005)};
  report.holds_weights = false;
  std::ranges::move(notes_on({.is_on_trust = report.lower_bound && oracle.is_given()}),
                    std::back_inserter(report.notes));
  return {Model(std::move(parts)), distance, meter.spent()};
}

}  // namespace

Compression compress(const Model& model, const CompressionGoal& goal, const Execution& execution) {
  check_request(model.parts(), goal);
  std::optional<Compression> result;
  with_threads(execution.threads, [&] {
    Meter meter({}, execution);
    meter.set_stage("compressing");
    try {
      result = compress_within(model, goal, meter);
    } catch (const Interrupted&) {
      throw Cancelled();
    }
  });
  return std::move(result).value();
}

}  // namespace mercer
