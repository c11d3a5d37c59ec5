#include "twins.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "compute/random.h"
#include "compute/targets.h"
#include "data/matrix_rows.h"

#include <hwy/targets.h>
#include <numeric>

namespace mercer::testing {

Matrix Data::as_float() const {
  return {std::vector<float>(values.begin(), values.end()), rows, columns};
}

Matrix Data::as_csr() const {
  std::vector<double> stored;
  std::vector<Index> indices;
  std::vector<Index> offsets{0};
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) {
      if (row(i)[j] == 0) continue;
      stored.push_back(row(i)[j]);
      indices.push_back(j);
    }
    offsets.push_back(std::ssize(stored));
  }
  return {std::move(stored), std::move(indices), std::move(offsets), columns};
}

Data random_data(Index rows, Index columns, std::uint64_t seed, double density) {
  Random random(seed);
  Data data{rows, columns, std::vector<double>(rows * columns)};
  for (Index e = 0; e < rows * columns; ++e) {
    const double chance = std::max(density, 0.9 - 0.35 * static_cast<double>(e % columns));
    if (random.uniform() < chance) data.values[e] = static_cast<float>(2 * random.uniform() - 1);
  }
  return data;
}

Data without_signs(Data x) {
  for (double& value : x.values) value = std::abs(value);
  return x;
}

std::vector<double> random_vector(Index size, std::uint64_t seed) {
  return random_data(size, 1, seed).values;
}

std::vector<double> noisy_targets(const Data& x, std::uint64_t seed) {
  std::vector<double> y = random_vector(x.rows, seed);
  for (Index i = 0; i < x.rows; ++i) {
    y[i] = 0.3 * y[i] + std::sin(3 * x.row(i)[0]) + x.row(i)[1] * x.row(i)[1];
  }
  return y;
}

std::vector<double> noisy_labels(const Data& x, int classes, std::uint64_t seed) {
  std::vector<double> y = noisy_targets(x, seed);
  std::vector<Index> order = all_indices(x.rows);
  std::ranges::sort(order, {}, [&](Index i) { return y[i]; });
  for (Index k = 0; k < x.rows; ++k) {
    const Index label = k * classes / x.rows;
    y[order[k]] = static_cast<double>(label);
  }
  return y;
}

std::vector<Kernel> all_kernels(double nonzeros) {
  const double gamma = 2 / nonzeros;
  const double root = std::sqrt(gamma);
  return {Gaussian{gamma},  Linear{},          Polynomial{gamma, 1, 3}, Sigmoid{gamma / 4, 0.2},
          Laplacian{gamma}, Matern{root, 0.5}, Matern{root, 1.5},       Matern{root, 2.5}};
}

namespace {

std::vector<double> plain_features(const Factor& factor, std::span<const double> row) {
  std::vector<double> values(row.begin(), row.end());
  if (!factor.columns.empty()) values.clear();
  for (const Index column : factor.columns) values.push_back(row[column]);
  for (std::size_t c = 0; c < factor.warps.size(); ++c) {
    const auto& [knots, levels] = factor.warps[c];
    if (knots.empty()) continue;
    double level = levels[0];
    for (std::size_t k = 1; k < knots.size(); ++k) {
      level += (levels[k] - levels[k - 1]) *
               std::clamp((values[c] - knots[k - 1]) / (knots[k] - knots[k - 1]), 0.0, 1.0);
    }
    values[c] = level;
  }
  std::vector<double> mapped;
  mapped.reserve(factor.map.size());
  for (const std::vector<double>& line : factor.map)
    mapped.push_back(std::inner_product(line.begin(), line.end(), values.begin(), 0.0));
  if (!factor.map.empty()) values = mapped;
  const bool is_homogeneous = std::holds_alternative<Laplacian>(factor.kernel) ||
                              std::holds_alternative<Matern>(factor.kernel) ||
                              std::holds_alternative<ChiSquared>(factor.kernel);
  for (std::size_t f = 0; f < factor.gammas.size(); ++f)
    values[f] *= is_homogeneous ? factor.gammas[f] : std::sqrt(factor.gammas[f]);
  return values;
}

}  // namespace

double plain_kernel(const Kernel& kernel, std::span<const double> x, std::span<const double> z) {
  if (const auto* composite = std::get_if<Composite>(&kernel)) {
    long double sum = 0;
    for (const Term& term : composite->terms()) {
      long double product = term.weight;
      for (const Index k : term.factors) {
        const Factor& factor = composite->factors()[k];
        product *=
            plain_kernel(factor.kernel, plain_features(factor, x), plain_features(factor, z));
      }
      sum += product;
    }
    return static_cast<double>(sum);
  }
  long double dot = 0;
  long double squared = 0;
  long double absolute = 0;
  long double sizes = 0;
  long double chi_squared = 0;
  long double x_squared = 0;
  long double z_squared = 0;
  for (std::size_t f = 0; f < x.size(); ++f) {
    if (x[f] == 0 && z[f] == 0) continue;
    const long double a = x[f];
    const long double b = z[f];
    dot += a * b;
    squared += (a - b) * (a - b);
    absolute += std::abs(a - b);
    sizes += a + b;
    if (a >= 0 && b >= 0) chi_squared += (a - b) * (a - b) / (a + b);
    x_squared += a * a;
    z_squared += b * b;
  }
  const auto [gamma, coef0, degree] = parameters(kernel);
  long double value = dot;
  if (std::holds_alternative<Gaussian>(kernel)) value = std::exp(-gamma * squared);
  if (std::holds_alternative<Laplacian>(kernel)) value = std::exp(-gamma * absolute);
  if (std::holds_alternative<RationalQuadratic>(kernel))
    value = std::pow(1 + gamma * squared, -degree);
  if (std::holds_alternative<Polynomial>(kernel)) value = std::pow(gamma * dot + coef0, degree);
  if (std::holds_alternative<Sigmoid>(kernel)) value = std::tanh(gamma * dot + coef0);
  if (std::holds_alternative<ChiSquared>(kernel)) value = std::exp(-gamma * chi_squared);
  if (std::holds_alternative<AdditiveChiSquared>(kernel)) value = -chi_squared;
  if (std::holds_alternative<Cosine>(kernel) && dot != 0) value /= std::sqrt(x_squared * z_squared);
  if (std::holds_alternative<Tanimoto>(kernel) && dot != 0) value /= x_squared + z_squared - dot;
  if (std::holds_alternative<MinMax>(kernel) && dot != 0)
    value = (sizes - absolute) / (sizes + absolute);
  if (const auto* matern = std::get_if<Matern>(&kernel)) {
    const long double s = std::sqrt(2 * matern->nu * squared) * gamma;
    value = std::exp(-s) * (matern->nu == 0.5 ? 1 : matern->nu == 1.5 ? 1 + s : 1 + s + s * s / 3);
  }
  return static_cast<double>(value);
}

std::vector<double> plain_gram(const Kernel& kernel, const Data& x) {
  std::vector<double> gram(x.rows * x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j <= i; ++j) {
      gram[i * x.rows + j] = gram[j * x.rows + i] = plain_kernel(kernel, x.row(i), x.row(j));
    }
  }
  return gram;
}

std::vector<double> plain_outputs(const ModelParts& model, const Data& x, const Data& queries) {
  const Index count = std::ssize(model.support);
  const Index classes = std::ssize(model.classes);
  std::vector<Index> starts{0};
  for (const Index size : model.class_sizes) starts.push_back(starts.back() + size);
  std::vector<double> outputs;
  std::vector<double> k(count);
  const auto sum = [&](Index row, Index begin, Index end) {
    long double total = 0;
    for (Index j = begin; j < end; ++j) total += model.coefficients[row * count + j] * k[j];
    return static_cast<double>(total);
  };
  for (Index q = 0; q < queries.rows; ++q) {
    for (Index j = 0; j < count; ++j) {
      k[j] = plain_kernel(model.problem.kernel, queries.row(q), x.row(model.support[j]));
    }
    for (Index t = 0; classes == 0 && t < std::ssize(model.intercepts); ++t) {
      outputs.push_back(sum(t, 0, count) + model.intercepts[t]);
    }
    for (Index i = 0, pair = 0; i < classes; ++i) {
      for (Index j = i + 1; j < classes; ++j) {
        outputs.push_back(sum(j - 1, starts[i], starts[i + 1]) + sum(i, starts[j], starts[j + 1]) +
                          model.intercepts[pair++]);
      }
    }
  }
  return outputs;
}

double plain_objective(const ModelParts& model, const Data& x, std::span<const double> y,
                       double c) {
  const std::vector<double> u = plain_outputs(model, x, x);
  long double total = 0;
  for (Index i = 0; i < x.rows; ++i) {
    const double r = y[i] - u[i];
    if (std::holds_alternative<Hinge>(model.problem.loss)) {
      total += std::max(0.0, 1 - (y[i] == model.classes[0] ? u[i] : -u[i]));
    } else if (const auto* tube = std::get_if<EpsilonInsensitive>(&model.problem.loss)) {
      total += std::max(0.0, std::abs(r) - tube->epsilon);
    } else {
      total += r * r;
    }
  }
  for (std::size_t j = 0; j < model.support.size(); ++j) {
    total += model.coefficients[j] * (u[model.support[j]] - model.intercepts[0]) / (2 * c);
  }
  return static_cast<double>(total / x.rows);
}

std::vector<double> plain_solve(std::span<const double> matrix, std::span<const double> right) {
  const std::size_t n = right.size();
  std::vector<std::vector<long double>> rows(n);
  for (std::size_t i = 0; i < n; ++i) {
    rows[i].assign(&matrix[i * n], &matrix[i * n] + n);
    rows[i].push_back(right[i]);
  }
  for (std::size_t k = 0; k < n; ++k) {
    const auto rest = std::span(rows).subspan(k);
    std::swap(rows[k],
              *std::ranges::max_element(rest, {}, [k](auto& r) { return std::abs(r[k]); }));
    for (std::size_t i = k + 1; i < n; ++i) {
      const long double factor = rows[i][k] / rows[k][k];
      for (std::size_t j = k; j <= n; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  std::vector<double> solution(n);
  for (std::size_t k = n; k-- > 0;) {
    for (std::size_t j = k + 1; j < n; ++j) rows[k][n] -= rows[k][j] * rows[j][n];
    rows[k][n] /= rows[k][k];
    solution[k] = static_cast<double>(rows[k][n]);
  }
  return solution;
}

void on_each_instruction_set(const std::function<void()>& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    EXPECT_EQ(instruction_set(), hwy::TargetName(target));
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace mercer::testing
