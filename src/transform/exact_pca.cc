#include "transform/exact_pca.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "gram/many_products.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "kernels/rules.h"
#include "solvers/davidson.h"

namespace mercer {
namespace {

/// Over the matrix, by the iterative solver.
constexpr Index davidson_passes = 6;

}  // namespace

ExactPca::ExactPca(const Unlabelled& data, const PcaOptions& options)
    : data_(data),
      options_(options),
      rule_{options.components, holds_float32(data.x()) ? 2e-7 : 1e-12} {}

bool ExactPca::is_dense(Index rows) const {
  const Index blocks = options_.solver == EigenSolver::iterative ? davidson_blocks + 1 : 16;
  return options_.solver == EigenSolver::dense || rows < blocks * davidson_block(count(rows));
}

Index ExactPca::spanning_rank() const {
  return kernel_rules(data_.kernel()).has_rank_of_rows ? data_.x().columns() + 4 : data_.x().rows();
}

Index ExactPca::sketch_rank(Index rows) const {
  constexpr Index few_rows = 128;
  if (!data_.oracle().is_semidefinite() || options_.solver == EigenSolver::dense ||
      rows < few_rows) {
    return 0;
  }
  // It should cost about half a pass, or reach the rank of a linear kernel's matrix.
  const auto balanced = static_cast<Index>(4 * std::sqrt(static_cast<double>(rows)));
  Index rank = std::min<Index>(balanced, 512);
  if (!is_dense(rows)) rank = std::max(rank, 2 * davidson_block(count(rows)));
  if (spanning_rank() < rows / 2 && (is_dense(rows) || !data_.x().is_sparse())) {
    rank = std::max(rank, spanning_rank());
  }
  const Index beside = is_dense(rows) ? 0 : solver_bytes(rows);
  return largest(std::min(rank, rows / 2), [&](Index size) {
    return data_.can_spare(rows, beside + Sketch::bytes(rows, size, count(rows)));
  });
}

Index ExactPca::solver_bytes(Index rows) const {
  constexpr Index beyond_any_memory = Index{1} << 26;
  if (count(rows) > beyond_any_memory || (is_dense(rows) && rows > beyond_any_memory)) {
    return Index{1} << 60;
  }
  return is_dense(rows) ? SymmetricEigen::bytes(rows) : davidson_bytes(rows, count(rows));
}

Index ExactPca::bytes(Index rows) const {
  // The results are copied once the solver is done: vectors and coefficients, twice over.
  const Index results = DenseMatrix::bytes(count(rows), rows);
  return std::max(solver_bytes(rows) + results, 4 * results);
}

bool ExactPca::can_retain(Index rows) const {
  const Index sketch = Sketch::bytes(rows, sketch_rank(rows), count(rows));
  return rows < (1 << 20) && data_.can_spare(rows, bytes(rows) + sketch + 8 * rows * (rows + 10));
}

Index ExactPca::evaluations(Index rows) const {
  if (is_dense(rows) || can_retain(rows)) return Gram::triangle_cost(rows);
  return davidson_passes * many_products_cost(rows) + 2 * rows * sketch_rank(rows);
}

double ExactPca::work(Index rows, double entry) const {
  const auto size = static_cast<double>(rows);
  const auto wanted = static_cast<double>(count(rows));
  if (is_dense(rows)) return size * size * (entry / 2 + 4 * size + 8 * wanted);
  const auto block = static_cast<double>(davidson_block(count(rows)));
  return davidson_passes * size * (size * (entry / 2 + block) + 40 * block * block);
}

Ceiling ExactPca::reach() const {
  const Index all = data_.x().rows();
  const auto most = [](Index rows, const std::function<bool(Index)>& allows) {
    return allows(rows) ? rows : largest(rows, allows);
  };
  Ceiling ceiling{all};
  ceiling.cap(data_.limits().rank, StopReason::rank);
  const std::optional<Index> left = data_.meter().evaluations_left();
  const auto fits = [&](Index rows) {
    return !data_.limits().memory_bytes || data_.fits(rows, bytes(rows));
  };
  ceiling.cap(most(ceiling.size, fits), StopReason::memory_limit);
  if (left) {
    ceiling.cap(most(ceiling.size, [&](Index n) { return fits(n) && evaluations(n) <= *left; }),
                StopReason::budget);
  }
  return ceiling;
}

Components ExactPca::solve(std::vector<Index> rows) const {
  const Index size = std::ssize(rows);
  Gram gram = data_.oracle().gram(rows, data_.meter());
  const std::optional<Index> left = data_.meter().evaluations_left();
  // A dense solve needs a sketch only for the chance that it is proved exact, or to fall back on.
  Index rank = sketch_rank(size);
  const bool affords = left.value_or(evaluations(size)) >= evaluations(size);
  if (affords && (left || !has_formula(data_.kernel()))) {
    // Nothing is computed twice, if that can be helped.
    if (is_dense(size)) rank = 0;
    if (!is_dense(size) && (left || gram.traits().is_expensive) && can_retain(size)) gram.retain();
  }
  if (rank == 0) return solve(gram, std::move(rows), nullptr);
  std::optional<Sketch> sketch(std::in_place, gram, has_formula(data_.kernel()), options_.seed);
  sketch->grow(rank);
  if (sketch->is_exact()) return sketch->components(std::move(rows), rule_);
  if (sketch->is_unsound() || !data_.oracle().is_semidefinite()) sketch.reset();
  if (sketch && !affords && (is_dense(size) || data_.meter().obstacle(many_products_cost(size)))) {
    Components start = sketch->components(std::move(rows), rule_);
    start.report.stop_reason = StopReason::budget;
    return start;
  }
  if (is_dense(size)) sketch.reset();
  return solve(gram, std::move(rows), sketch ? &*sketch : nullptr);
}

Components ExactPca::solve(Gram& gram, std::vector<Index> rows, const Sketch* sketch) const {
  const Index size = gram.size();
  data_.require(size, bytes(size),
                fmt::format("finding {} of {} exactly", io::count_of(count(size), "component"),
                            io::count_of(size, "row")));
  return components_from(is_dense(size) ? dense_eigenpairs(gram, rule_.count, rule_.zero_share)
                                        : iterate(gram, sketch),
                         std::move(rows), rule_);
}

Eigenpairs ExactPca::iterate(Gram& gram, const Sketch* sketch) const {
  const Source::Traits traits = gram.traits();
  // Below this, computing an entry again costs about what fetching it does.
  constexpr double cheap_cycles = 6;
  const bool is_costly = traits.cycles_per_entry > cheap_cycles && !traits.has_cheap_products &&
                         !std::holds_alternative<Precomputed>(data_.kernel());
  if (!traits.is_free && (is_costly || data_.limits().evaluations) && can_retain(gram.size())) {
    gram.retain();
  }

  const Index block = davidson_block(count(gram.size()));
  DavidsonSettings settings{count(gram.size()), options_.tolerance, options_.max_restarts};
  DenseMatrix start =
      sketch != nullptr ? sketch->eigenvectors(block) : DenseMatrix(block, gram.size());
  Random random(options_.seed + 1);
  add_noise(start.all(), 1e-3, random);
  if (sketch != nullptr) {
    settings.precondition = [&](Rectangle<double> residuals, std::span<const double> values) {
      sketch->precondition(residuals, values, block);
    };
  }
  return davidson_eigenpairs(gram, std::move(start), settings);
}

}  // namespace mercer
