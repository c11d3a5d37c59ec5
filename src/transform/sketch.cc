#include "transform/sketch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/text.h"
#include "kernels/kernels.h"

namespace mercer {
namespace {

constexpr double negligible_pivot = 1e-13;
constexpr Index scatter_run = 512;

}  // namespace

Sketch::Sketch(Gram& gram, bool has_formula, std::uint64_t seed)
    : gram_(gram), has_formula_(has_formula), random_(seed), factor_(gram, 0, negligible_pivot) {}

Index Sketch::bytes(Index rows, Index capacity, Index count) {
  return PartialCholesky<double>::bytes(rows, capacity) + SymmetricEigen::bytes(capacity) +
         Cholesky::bytes(capacity) + 3 * DenseMatrix::bytes(capacity, capacity) +
         3 * DenseMatrix::bytes(std::min(rows, scatter_run), capacity) +
         2 * DenseMatrix::bytes(std::min(count, capacity), rows);
}

void Sketch::grow(Index rank) {
  const std::vector<double>& diagonal = gram_.diagonal();
  const double trace = std::reduce(diagonal.begin(), diagonal.end());
  if (!std::isfinite(trace)) throw_kernel_overflow();
  factor_.reserve(rank);
  while (factor_.rank() < rank && factor_.add_random(random_) > 0) check_();

  means_.assign(factor_.rank(), 0);
  const double share = 1 / static_cast<double>(gram_.size());
  for (Index i = 0; i < gram_.size(); ++i) {
    add_scaled(means_.data(), share, factor_.row(i), factor_.rank());
  }
  const SymmetricEigen eigen(scatter(), check_);
  spectrum_ = {.values = eigen.values(),
               .vectors = eigen.vectors(factor_.rank()),
               .rounding = eigenvalue_rounding(std::abs(trace))};
}

/// The lower triangle of F̃ᵀ·F̃. Centring comes first, as subtracting afterwards would cancel.
DenseMatrix Sketch::scatter() const {
  DenseMatrix result(rank(), rank());
  for (Index first = 0; first < gram_.size(); first += scatter_run) {
    DenseMatrix run(factor().with_rows(first, std::min(scatter_run, gram_.size() - first)));
    for (Index i = 0; i < run.rows(); ++i) add_scaled(run[i], -1, means_.data(), rank());
    const DenseMatrix columns = transposed(run.all());
    constexpr Index band = 192;
    for (Index top = 0; top < rank(); top += band) {
      const Index height = std::min(band, rank() - top);
      add_product(result.all().with_rows(top, height).with_columns(0, top + height),
                  columns.all().with_rows(top, height), {run.all()}, check_);
    }
  }
  return result;
}

/// K − F·Fᵀ is semi-definite, so its trace bounds what it could add to the eigenvalues together.
double Sketch::trace_left() const {
  const std::vector<double>& diagonal = gram_.diagonal();
  return std::transform_reduce(diagonal.begin(), diagonal.end(), factor_.explained().begin(), 0.0,
                               std::plus(), [](double a, double b) { return std::abs(a - b); });
}

bool Sketch::is_unsound() const {
  const std::vector<double>& diagonal = gram_.diagonal();
  const double slack = 1e-3 * std::ranges::max(diagonal);  // Entries may have been float32.
  for (Index i = 0; i < gram_.size() && !has_formula_; ++i) {
    if (!(factor_.explained()[i] < diagonal[i] + slack)) return true;
  }
  return false;
}

bool Sketch::is_exact() const {
  return has_formula_ &&
         trace_left() <= std::max(zero_level(spectrum_, 1e-12), 8 * spectrum_.rounding);
}

DenseMatrix Sketch::eigenvectors(Index count) const {
  DenseMatrix result(count, gram_.size());
  const double zero = zero_level(spectrum_, 0);
  Index found = 0;
  while (found < std::min(count, rank()) && spectrum_.values[found] > zero) ++found;
  const Rectangle<double> vectors = result.all().with_rows(0, found);
  add_product(vectors, spectrum_.vectors.all().with_rows(0, found), {factor(), true}, check_);
  centre_rows(vectors);
  for (Index j = 0; j < found; ++j) {
    const double norm = std::sqrt(spectrum_.values[j]);
    for (double& element : std::span(vectors[j], vectors.columns)) element /= norm;
  }
  return result;
}

Components Sketch::components(std::vector<Index> rows, const ComponentRule& rule) const {
  Report report{.method = is_exact() ? Method::exact : Method::nystrom, .rows_used = gram_.size()};
  const std::string landmarks = io::count_of(rank(), "landmark");
  report.notes.push_back(
      is_exact()
          ? fmt::format("The kernel matrix is reproduced, to within rounding, by {}.", landmarks)
          : fmt::format("With {}, {}no eigenvalue is above the exact one, and together they "
                        "are at most {:.3g} below.",
                        landmarks, has_formula_ ? "" : "if the kernel is positive semi-definite, ",
                        trace_left() + spectrum_.rounding));
  const Index count = rule.count_positive(spectrum_, report);
  Components result{.values = {spectrum_.values.begin(), spectrum_.values.begin() + count},
                    .vectors = eigenvectors(count),
                    .support = gather(rows, factor_.pivots()),
                    .coefficients = DenseMatrix(spectrum_.vectors.all().with_rows(0, count)),
                    .report = std::move(report)};
  result.rows = std::move(rows);
  // A new row of F is L⁻¹·k(landmarks, x).
  const Cholesky triangle = factor_.triangle(rank());
  for (Index j = 0; j < count; ++j) {
    check_();
    result.intercepts.push_back(-dot(result.coefficients[j], means_.data(), rank()));
    triangle.solve_upper(result.coefficients[j]);
  }
  return result;
}

void Sketch::precondition(Rectangle<double> residuals, std::span<const double> values,
                          Index skipped) const {
  if (rank() <= skipped) return;
  // λ·(λI − F̃·F̃ᵀ)⁻¹ = I + F̃·V·(λI − Σ)⁻¹·Vᵀ·F̃ᵀ. The residuals are centred, and the solver centres
  // the result, so F serves for F̃.
  const Rectangle<const double> tail = spectrum_.vectors.all().with_rows(skipped, rank() - skipped);
  DenseMatrix shares =
      product_of(product_of(residuals, {factor()}, check_).all(), {tail, true}, check_);
  for (Index j = 0; j < shares.rows(); ++j) {
    const bool is_positive = values[j] > zero_level(spectrum_, 0);
    for (Index k = 0; k < tail.rows; ++k) {
      const double gap = std::max(values[j] - spectrum_.values[skipped + k], values[j] / 20);
      shares[j][k] = is_positive ? shares[j][k] / gap : 0;
    }
  }
  add_product(residuals, product_of(shares.all(), {tail}, check_).all(), {factor(), true}, check_);
}

}  // namespace mercer
