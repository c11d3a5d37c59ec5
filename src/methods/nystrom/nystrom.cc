// Nyström's method: the problem on all the rows, with f confined to the span of some landmarks.
//
// With L·Lᵀ the landmarks' own matrix, φ(x) = L⁻¹·k(landmarks, x) makes that a linear model whose
// weights have the norm of f, so its objective is exact. The features are held in memory where
// they fit, and otherwise computed again in every pass. Since Φ·Φᵀ ⪯ K, with r the diagonal of
// what is left, vᵀKv ≤ ‖Φᵀv‖² + (Σ|v_i|·√r_i)², and the solver's dual point gives a lower bound
// for free.
#include <algorithm>
#include <cmath>

#include "evaluate/claims.h"
#include "evaluate/clearances.h"
#include "gram/cross_kernel.h"
#include "methods/exact.h"
#include "methods/growth.h"
#include "methods/linear_fit.h"
#include "methods/linear_method.h"
#include "methods/nystrom/basis.h"
#include "methods/nystrom/kmeans.h"
#include "methods/nystrom/landmarks.h"
#include "model/problem.h"
#include "training/sampler.h"

namespace mercer {
namespace {

bool are_fixed(const Landmarks& landmarks) {
  return has_landmarks(landmarks) || landmarks.rule == LandmarkRule::kmeans;
}

/// The triangle, the packed landmarks and, where choosing them does not give the design too, a
/// factor of the landmarks alone or a chunk of a design.
Index bytes_for_landmarks(const Facts& facts, const Options& options, Index rank, bool is_apart) {
  const bool is_precomputed = std::holds_alternative<Precomputed>(facts.problem.kernel);
  const Index own = Cholesky::bytes(rank) + (is_precomputed ? 8 : 40 * facts.stored_per_row) * rank;
  if (!is_apart && !are_fixed(options.landmarks)) return own;
  return own + PartialCholesky<double>::bytes(rank, rank) + Design::working_bytes(rank, false);
}

/// All the landmarks that were given, or that the rows have, are still a limit on the rank.
Ceiling wanted_landmarks(const Limits& /*limits*/, const Options& options, Index rows) {
  const Landmarks& landmarks = options.landmarks;
  const Index given = std::max(std::ssize(landmarks.rows), landmarks.points.rows());
  return {given > 0 ? given : rows, StopReason::rank};
}

class Nystrom {
 public:
  /// It fits `rows`, and takes its landmarks from `examples`, which are the context's.
  Nystrom(const FitContext& context, const Examples& examples, const SolverRows& rows,
          const DesignRoom& room)
      : context_(context),
        set_(context.set),
        given_(context.options.landmarks),
        sampler_(set_, context.options.seed),
        examples_(examples),
        gram_(context.oracle.gram(examples_.rows(), context.meter)),
        rows_(rows),
        room_(room) {}

  /// The diagonal sharpens the lower bound. One that comes only in blocks is not worth them for
  /// that.
  void fetch_diagonal() {
    const LandmarkRule rule = landmark_rule(context_);
    const bool is_needed = !is_fixed() && rule != LandmarkRule::uniform;
    const Index left = context_.meter.evaluations_left().value_or(examples_.size() * 64);
    const bool is_cheap = gram_.traits().has_free_diagonal ||
                          (context_.oracle.has_diagonal() && left >= 4 * examples_.size());
    if (is_needed || (examples_.is_whole() &&
                      (is_cheap || (context_.options.certified && left >= 3 * examples_.size())))) {
      diagonal_ = gram_.diagonal();
    }
  }

  [[nodiscard]] Ceiling most() const {
    const Limits limits = context_.left();
    Ceiling rank = room_.most(wanted_landmarks(limits, context_.options, examples_.size()), limits);
    if (const auto left = limits.evaluations; left && has_basis_apart()) {
      const auto fits = [&](Index r) {
        const Index candidates = is_fixed() ? r : std::min(4 * r, examples_.size());
        const bool clusters = given_.rule == LandmarkRule::kmeans;
        return r * (rows_.size() + candidates + dense_block) +
                   (clusters ? kmeans_cost(examples_.row_count(), r) : 0) <=
               *left;
      };
      rank.cap(largest(rank.size, fits), StopReason::budget);
    } else if (left && context_.start != nullptr && context_.options.memo != nullptr) {
      // The earlier landmarks' columns are likely to be free, and the meter will tell.
      const Index more = rank.size + std::ssize(context_.start->support);
      Ceiling hoped{std::min(more, examples_.size()), rank.limit};
      hoped.cap(context_.limits.rank, StopReason::rank);
      if (rank.limit == StopReason::budget && can_store(hoped.size)) return hoped;
    }
    return rank;
  }

  Fitted fit(Index rank) {
    context_.meter.set_stage("choosing landmarks");
    const bool are_examples =
        !is_fixed() ||
        (!given_.rows.empty() && std::ranges::count(examples_.find(given_.rows), -1) == 0);
    const bool stores = can_store(rank);
    if (stores && are_examples && is_resident()) return fit_on_factor(rank);
    std::optional<Basis> chosen;
    if (rows_.comm().leads()) chosen = is_fixed() ? fixed_basis(rank) : sampled_basis(rank);
    const Basis basis = from_leader(std::move(chosen), rows_.comm());
    const MatrixView& x = rows_.data().x();
    const CrossKernel cross(set_.problem().kernel, basis.points);
    const auto compute = [&](Indices own, RowPointers<double> out, Meter& meter) {
      cross.block(x, rows_.in_data(own), out, meter);
    };
    const Design streamed(compute, cross.size(), &basis.triangle);
    std::vector<double> explained(stores || is_resident() ? rows_.size() : 0);
    if (!stores) return solve(basis, streamed, explained);
    const StoredDesign stored(streamed, rows_.size(), context_.meter);
    for (Index i = 0; i < rows_.size(); ++i) {
      explained[i] = dot(stored.row(i), stored.row(i), cross.size());
    }
    if (!is_resident() && diagonal_.empty()) {
      diagonal_ =
          gather(cross.diagonal(x, context_.meter), rows_.in_data(all_indices(rows_.size())));
    }
    return solve(basis, stored.design(), explained);
  }

 private:
  [[nodiscard]] bool is_fixed() const { return are_fixed(given_); }
  [[nodiscard]] bool is_resident() const { return rows_.examples() != nullptr; }
  [[nodiscard]] bool can_store(Index rank) const {
    return !rows_.comm().any(!room_.can_store(rank));
  }
  /// Whether choosing the landmarks is sure not to give the design too.
  [[nodiscard]] bool has_basis_apart() const { return is_fixed() || !is_resident(); }

  [[nodiscard]] Basis basis_on_rows(const PartialCholesky<double>& factor, const Gram& gram,
                                    Indices rows) const {
    std::vector<Index> chosen = gather(rows, factor.pivots());
    return basis_of(factor, gram, set_.vectors(chosen), chosen);
  }

  Fitted fit_on_factor(Index rank) {
    PartialCholesky<double> factor(gram_, rank, negligible_landmark);
    bool is_complete = false;
    if (is_fixed()) {
      add_in_order(factor, distinct_examples(examples_, Indices(given_.rows).first(rank)));
    } else {
      is_complete = choose_landmarks(context_, examples_, factor);
      if (factor.rank() == 0 && !is_complete) throw Interrupted(StopReason::budget);
    }
    Basis basis = basis_on_rows(factor, gram_, examples_.rows());
    basis.dropped = is_fixed() ? rank - factor.rank() : 0;
    if ((is_complete || factor.rank() == examples_.size()) && factor.largest_neglected() < 1e-6) {
      basis.leaves_at_most = factor.largest_neglected();
    }
    return solve(basis, Design(factor.row(0), factor.stride(), factor.rank()), factor.explained());
  }

  /// The landmarks of a model to resume from are always among the candidates.
  [[nodiscard]] Sample with_start(Sample sample) const {
    if (context_.start == nullptr) return sample;
    std::ranges::copy_if(context_.start->support, std::back_inserter(sample.rows),
                         [&](Index row) { return set_.weight(row) > 0; });
    std::ranges::sort(sample.rows);
    sample.rows.erase(std::ranges::unique(sample.rows).begin(), sample.rows.end());
    return {std::move(sample.rows)};
  }

  /// The rule's choice among as many rows as a factor fits for, in the place of the Newton system.
  Basis sampled_basis(Index rank) {
    const Index bytes =
        room_.spare_bytes(rank, false) + Hessian::bytes(rank) + Design::working_bytes(rank, false);
    const Index wanted =
        landmark_rule(context_) == LandmarkRule::uniform ? rank + rank / 8 : 4 * rank;
    const auto fits = [&](Index n) {
      return PartialCholesky<double>::bytes(n, rank) + 512 * n <= bytes;
    };
    const Index count =
        std::max(context_.least_rows(), largest(std::min(wanted, examples_.row_count()), fits));
    const Examples some(set_, with_start(sampler_.take(count)));
    Gram gram = context_.oracle.gram(some.rows(), context_.meter);
    PartialCholesky<double> factor(gram, std::min(rank, some.size()), negligible_landmark);
    choose_landmarks(context_, some, factor);
    return basis_on_rows(factor, gram, some.rows());
  }

  Basis fixed_basis(Index rank) {
    const std::vector<Index> order = all_indices(rank);
    const auto factored = [&](Gram& gram) {
      PartialCholesky<double> factor(gram, rank, negligible_landmark);
      add_in_order(factor, all_indices(gram.size()));
      return factor;
    };
    if (!given_.rows.empty()) {
      std::vector<Index> rows = gather(given_.rows, order);
      std::ranges::sort(rows);
      rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
      Gram gram = context_.oracle.gram(rows, context_.meter);
      Basis basis = basis_on_rows(factored(gram), gram, rows);
      basis.dropped = rank - basis.triangle.order();
      return basis;
    }
    const Matrix points =
        given_.points.rows() > 0
            ? take_rows(given_.points, order)
            : kmeans(set_.x(), Indices(sampler_.order()).first(examples_.row_count()), rank,
                     context_.meter);
    const Oracle oracle(points, set_.problem().kernel, 0);
    Gram gram = oracle.gram(order, context_.meter);
    const PartialCholesky<double> factor = factored(gram);
    Basis basis = basis_of(factor, gram, take_rows(points, factor.pivots()),
                           std::vector<Index>(factor.rank(), -1));
    basis.dropped = rank - factor.rank();
    return basis;
  }

  /// For each example, at least the root of what the landmarks leave of its diagonal.
  [[nodiscard]] std::vector<double> root_remainders(const Basis& basis,
                                                    std::span<const double> explained) const {
    const double rounding =
        error_deviations * basis.rounding * std::sqrt(basis.triangle.order() + 1);
    std::vector<double> roots(explained.size(), infinity);
    for (Index i = 0; i < std::ssize(explained); ++i) {
      if (diagonal_.empty() && !basis.leaves_at_most) break;
      const double left = diagonal_.empty() ? 2 * basis.leaves_at_most.value_or(0) * explained[i]
                                            : diagonal_[i] - explained[i];
      if (left < -1e-3 * explained[i]) context_.oracle.report_indefinite();
      roots[i] = std::sqrt(std::max(left, 0.0) + rounding);
    }
    return roots;
  }

  Fitted solve(const Basis& basis, const Design& design, std::span<const double> explained) {
    const std::vector<double> roots = root_remainders(basis, explained);
    const Index rank = design.rank();
    Clearances clearances(context_.options.certified && is_resident() ? rows_.size() : 0);
    const auto norm_bound = [&](const Output& output, const LinearIterate& at) {
      clearances.include(output, at.values, at.intercept);
      if (!is_resident() && !design.is_stored()) return infinity;
      double beyond = 0;
      for (Index k = 0; k < output.problem.size(); ++k) {
        if (at.duals[k] != 0) beyond += std::abs(at.duals[k]) * roots[output.examples[k]];
      }
      return dot(at.pull.data(), at.pull.data(), rank) + std::pow(rows_.comm().sum(beyond), 2);
    };
    LinearFit fit = fit_linear(context_, rows_, design, norm_bound);

    Fitted parts{rows_.data().blank_model()};
    parts.clearances = std::move(clearances).take();
    parts.support_vectors = basis.points;
    parts.support = basis.rows;
    parts.class_sizes.clear();
    parts.coefficients = std::move(fit.weights);
    parts.intercepts = std::move(fit.intercepts);
    for (Index r = 0; r < set_.outputs(); ++r)
      basis.triangle.solve_upper(parts.coefficients.data() + r * rank);

    Report& report = parts.report = std::move(fit.report);
    report.method = Method::nystrom;
    if (!basis.leaves_at_most || !rows_.is_whole())
      report.stop_reason = graver(report.stop_reason, StopReason::rank);
    parts.outcome = {.size = basis.triangle.order(),
                     .dropped_landmarks = basis.dropped,
                     .is_streamed = !design.is_stored(),
                     .gap = {NoGap::takes_a_pass}};
    if (!has_landmarks(given_)) parts.outcome.rule = landmark_rule(context_);
    if (!rows_.is_whole()) {
      state_partial_bound(context_, fit.bounds.lower / sampler_.overweight(rows_.used()), report);
      return parts;
    }
    fit.bounds.allowance = allowance(parts, basis, fit);
    parts.outcome.gap.missing =
        state_bounds(report, fit.bounds, parts.training_rows, context_.oracle.is_semidefinite());
    parts.outcome.gap.allowance = fit.bounds.allowance / to_double(parts.training_rows);
    // With little regularisation, even what is negligible beside the diagonal can matter.
    if (report.stop_reason == StopReason::converged &&
        report.gap > 0.01 * std::abs(report.objective.value_or(0)) + 1e-12) {
      report.stop_reason = StopReason::precision;
    }
    return parts;
  }

  /// The solver saw Φ·w and ‖w‖², where the model has the entries' rounding times its coefficients.
  [[nodiscard]] double allowance(const ModelParts& parts, const Basis& basis,
                                 const LinearFit& fit) const {
    const std::vector<double>& all = parts.coefficients;
    const double squares = dot(all.data(), all.data(), std::ssize(all));
    const double entry = error_deviations * basis.rounding * std::sqrt(basis.triangle.order() + 1);
    const auto rows = static_cast<double>(rows_.comm().sum(rows_.size()));
    double mu = 0;
    for (Index target = 0; target < (set_.classifies() ? 1 : set_.outputs()); ++target) {
      mu = std::max(mu, 1 / cost_of(parts.problem, parts.training_rows, target));
    }
    return entry * (std::sqrt(squares * fit.squared_duals * rows) + mu * squares) +
           1e-13 * std::abs(fit.bounds.objective);
  }

  const FitContext& context_;
  const TrainingSet& set_;
  const Landmarks& given_;
  Sampler sampler_;
  const Examples& examples_;
  Gram gram_;
  const SolverRows& rows_;
  const DesignRoom& room_;
  std::vector<double> diagonal_;  ///< Empty if it was not worth its cost.
};

Fitted fit_nystrom(const FitContext& context, const SolverRows& rows, const DesignRoom& room) {
  std::optional<Examples> candidates;
  if (rows.examples() == nullptr)
    candidates.emplace(context.set, Sample{context.set.weighted_rows()});
  Nystrom nystrom(context, candidates ? *candidates : *rows.examples(), rows, room);
  if (!candidates) nystrom.fetch_diagonal();
  return grow_model(
      context.meter, {.first = context.oracle.is_expensive() ? 2 : 24, .power = 1.7},
      [&] { return nystrom.most(); }, [&](Index rank) { return nystrom.fit(rank); }, rows.comm());
}

constexpr LinearMethod on_landmarks{bytes_for_landmarks, wanted_landmarks, fit_nystrom};

}  // namespace

extern constexpr MethodSpec nystrom_method = linear_spec<on_landmarks, Method::nystrom>(
    {.gives_way = MethodSpec::Exact::without_limit, .resumes = true});

}  // namespace mercer
