#include "learning/gradient.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "compute/dense.h"
#include "gram/tile_loops.h"
#include "kernels/rules.h"

namespace mercer::learning {
namespace {

DenseMatrix square_of(const Points& points, Meter& meter) {
  const Index n = points.count();
  const std::vector<Index> all = all_indices(n);
  DenseMatrix square(n, n);
  write_tiles<double>({points, all}, {points, all}, row_pointers(square[0], n, square.all().stride),
                      meter);
  return square;
}

/// The derivative of a distance's profile at t, where it has that value.
double slope(const Profile& profile, double t, double value) {
  using std::numbers::ln2;
  if (profile.shape == Profile::Shape::exp2) return ln2 * value;
  if (profile.shape == Profile::Shape::scalar) {
    const double step = 1e-5 * (1 - t);
    return (profile.function(t + step, profile.degree) -
            profile.function(t - step, profile.degree)) /
           (2 * step);
  }
  // Where two rows are the same, no parameter can move them apart.
  if (!(t < 0)) return 0;
  const double r = std::sqrt(-t);
  const double polynomial = 1 + r * (profile.linear + r * profile.quadratic);
  return value * (ln2 * polynomial - profile.linear - 2 * r * profile.quadratic) /
         (2 * r * polynomial);
}

/// One factor's matrix on a batch, with what it takes to differentiate that.
class FactorMatrix {
 public:
  FactorMatrix(const Factor& factor, const MatrixView& x, Indices rows, Meter& meter) {
    if (!is_learned(factor)) {
      values_ = square_of(Points(x, {rows.begin(), rows.end()}, applied(factor)), meter);
      return;
    }
    features_ = features_of(factor, x, rows);
    const Index n = features_.rows();
    const Index depth = features_.columns();
    std::vector<double> packed(n * depth);
    for (Index i = n - 1; i >= 0;
         --i) {  // A shift changes nothing, and keeps sums from cancelling.
      for (Index f = 0; f < depth; ++f) packed[i * depth + f] = features_[i][f] -= features_[0][f];
    }
    KernelRules rules = kernel_rules(factor.kernel);
    Formula& formula = rules.formula.value();
    if (formula.metric == Metric::dot) {
      formula.metric = Metric::squared;
      formula.scale /= std::numbers::sqrt2;
    }
    formula_ = formula;
    formula.profile = {};
    arguments_ = square_of(Points(MatrixView(packed, n, depth), all_indices(n), rules), meter);
    values_ = DenseMatrix(arguments_.all());
    const auto& routines = tile_routines<double>();
    for (Index first = 0; first < n; first += routines.width)
      routines.apply(formula_.profile, {values_[0] + first, n, values_.all().stride}, nullptr, 0);
  }

  [[nodiscard]] const DenseMatrix& values() const { return values_; }
  [[nodiscard]] const DenseMatrix& features() const { return features_; }

  /// The derivative in the features, from a symmetric one in the values.
  [[nodiscard]] DenseMatrix by_feature(DenseMatrix by_value, Meter& meter) const {
    const Index n = features_.rows();
    DenseMatrix& by_argument = by_value;
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < i; ++j) {
        by_argument[j][i] = by_argument[i][j] *=
            slope(formula_.profile, arguments_[i][j], values_[i][j]);
      }
      by_argument[i][i] = 0;
    }
    if (formula_.metric == Metric::absolute) return through_absolute(by_argument, meter);
    const double factor = 4 * formula_.scale * formula_.scale;
    DenseMatrix result =
        product_of(by_argument.all(), {features_.all(), false, factor}, [&] { meter.check(); });
    for (Index i = 0; i < n; ++i) {
      add_scaled(result[i], -factor * std::reduce(by_argument[i], by_argument[i] + n), features_[i],
                 features_.columns());
    }
    return result;
  }

 private:
  [[nodiscard]] DenseMatrix through_absolute(const DenseMatrix& by_argument, Meter& meter) const {
    const Index n = features_.rows();
    const DenseMatrix columns = transposed(features_.all());
    const auto signed_sum = vector_routines<double>().signed_sum;
    DenseMatrix result(n, features_.columns());
    for (Index i = 0; i < n; ++i) {
      meter.check();
      for (Index f = 0; f < features_.columns(); ++f)
        result[i][f] =
            2 * formula_.scale * signed_sum(columns[f], features_[i][f], by_argument[i], n);
    }
    return result;
  }

  Formula formula_;
  DenseMatrix features_;
  DenseMatrix arguments_;  ///< Of the profile: minus the distances.
  DenseMatrix values_;
};

/// Adds a term's entries to `sum`, each times that of any `multiplier`, and without the factor at
/// any place `skipped` among the term's.
void add_term(DenseMatrix& sum, const Term& term, const std::vector<FactorMatrix>& factors,
              const DenseMatrix* multiplier = nullptr, Index skipped = -1) {
  std::vector<const DenseMatrix*> parts;
  if (multiplier != nullptr) parts.push_back(multiplier);
  for (Index place = 0; place < std::ssize(term.factors); ++place) {
    if (place != skipped) parts.push_back(&factors[term.factors[place]].values());
  }
  const Index n = sum.rows();
  std::vector<double> product(n);
  for (Index i = 0; i < n; ++i) {
    std::ranges::fill(product, 1);
    for (const DenseMatrix* part : parts)
      std::transform(product.begin(), product.end(), (*part)[i], product.begin(),
                     std::multiplies());
    add_scaled(sum[i], term.weight, product.data(), n);
  }
}

}  // namespace

Gradient gradient_on(const Batch& batch, const MatrixView& x, Criterion criterion,
                     const Parameters& parameters, const Composite& kernel, double alpha,
                     Meter& meter) {
  const Index n = std::ssize(batch.rows);
  meter.charge(n * n);
  std::vector<FactorMatrix> factors;
  for (const Factor& factor : kernel.factors()) factors.emplace_back(factor, x, batch.rows, meter);
  DenseMatrix sum(n, n);
  for (const Term& term : kernel.terms()) add_term(sum, term, factors);

  const Judgement found = judge(criterion, sum, alpha, batch, [&] { meter.check(); });
  Gradient gradient{found.loss, std::vector<double>(parameters.size())};
  if (std::isnan(found.loss)) return gradient;
  gradient.by_number[Parameters::of_alpha] = alpha * found.by_alpha;
  for (Index t = 0; t < std::ssize(kernel.terms()); ++t) {
    DenseMatrix own(n, n);
    add_term(own, kernel.terms()[t], factors);
    for (Index i = 0; i < n; ++i)
      gradient.by_number[Parameters::of_weight(t)] += dot(own[i], found.by_entry[i], n);
  }
  for (Index k = 0; k < std::ssize(factors); ++k) {
    if (!is_learned(kernel.factors()[k])) continue;
    DenseMatrix by_value(n, n);
    for (const Term& term : kernel.terms()) {
      for (Index place = 0; place < std::ssize(term.factors); ++place) {
        if (term.factors[place] == k) add_term(by_value, term, factors, &found.by_entry, place);
      }
    }
    parameters.add_gradient(kernel, k, x, batch.rows, factors[k].features(),
                            factors[k].by_feature(std::move(by_value), meter), gradient.by_number);
  }
  return gradient;
}

Index bytes_of_gradient(const Composite& kernel, Index rows) {
  Index bytes = 6 * DenseMatrix::bytes(rows, round_up(rows, dense_block));
  for (const Factor& factor : kernel.factors()) {
    const Index width = std::ssize(factor.map.empty() ? factor.gammas : factor.map.front());
    bytes += 2 * DenseMatrix::bytes(rows, rows) +
             6 * DenseMatrix::bytes(rows, std::max(width, std::ssize(factor.gammas)));
  }
  return bytes;
}

}  // namespace mercer::learning
