// Each SIMD routine beside its plain twin, on every instruction set.
#include "compute/tiles.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compute/buffer.h"
#include "compute/dense.h"
#include "compute/random.h"
#include "compute/scans.h"
#include "compute/updated_cholesky.h"
#include "compute/waves.h"
#include "twins.h"

namespace mercer::testing {
namespace {

template <class T>
constexpr double eps = std::numeric_limits<T>::epsilon();

template <class T>
Buffer<T> random_buffer(Index size, std::uint64_t seed, double scale = 1, double shift = 0) {
  Buffer<T> buffer(size);
  std::ranges::transform(random_vector(size, seed), buffer.data(),
                         [&](double value) { return static_cast<T>(scale * value + shift); });
  return buffer;
}

long double plain_metric(Metric metric, long double x, long double z) {
  switch (metric) {
    case Metric::dot:
      return x * z;
    case Metric::squared:
      return -(x - z) * (x - z);
    case Metric::absolute:
      return -std::abs(x - z);
    case Metric::chi_squared:
      return x + z > 0 ? -(x - z) * (x - z) / (x + z) : 0;
    case Metric::harmonic:
      return x + z > 0 ? 4 * x * z / (x + z) : 0;
    case Metric::overlap:
      return std::abs(x) + std::abs(z) - std::abs(x - z);
    case Metric::minimum:
      return std::min(x, z);
  }
  return 0;
}

/// For the metrics that take no negative features, half of them are 0.
template <class T>
Buffer<T> random_features(Metric metric, Index size, std::uint64_t seed) {
  Buffer<T> features = random_buffer<T>(size, seed);
  if (metric == Metric::chi_squared || metric == Metric::harmonic || metric == Metric::minimum) {
    for (Index e = 0; e < size; ++e) features[e] = std::max(features[e], T{0});
  }
  return features;
}

double plain_profile(const Profile& profile, double t) {
  const double r = std::sqrt(std::abs(t));
  switch (profile.shape) {
    case Profile::Shape::exp2:
      return std::exp2(t);
    case Profile::Shape::matern:
      return (1 + profile.linear * r + profile.quadratic * r * r) * std::exp2(-r);
    case Profile::Shape::power:
      return std::pow(t, profile.degree);
    case Profile::Shape::tanh:
      return std::tanh(t);
    case Profile::Shape::scalar:
      return profile.function(t, profile.degree);
  }
  return 0;
}

template <class T>
void check_shift() {
  for (const Index depth : {1, 3, 4, 7, 8, 9, 17}) {
    const Buffer<double> row = random_buffer<double>(depth, 1);
    const Buffer<float> narrow_row = random_buffer<float>(depth, 1);
    const Buffer<double> centre = random_buffer<double>(depth, 2);
    for (const Metric metric : {Metric::dot, Metric::absolute, Metric::chi_squared}) {
      std::vector<T> out(depth);
      std::vector<T> narrow_out(depth);
      const auto& tiles = tile_routines<T>();
      const double size =
          tiles.shift_double(metric, row.data(), centre.data(), 3, depth, out.data());
      EXPECT_EQ(size, tiles.shift_float(metric, narrow_row.data(), centre.data(), 3, depth,
                                        narrow_out.data()));
      EXPECT_EQ(out, narrow_out);
      double expected = 0;
      for (Index f = 0; f < depth; ++f) {
        const double x = (row[f] - centre[f]) * 3;
        EXPECT_EQ(out[f], static_cast<T>(x));
        expected += metric == Metric::dot ? x * x : std::abs(x);
      }
      EXPECT_NEAR(size, expected, static_cast<double>(depth) * eps<double> * expected);
    }
  }
}

/// A sum of n terms is off by at most n·ε times the sum of their magnitudes, each here below 4.
template <class T>
void check_accumulate(Metric metric, Index rows, Index depth, bool sparse) {
  const TileRoutines<T>& tiles = tile_routines<T>();
  const Index width = tiles.width;
  const Buffer<T> strip = random_features<T>(metric, rows * depth, 1);
  const Buffer<T> panel = random_features<T>(metric, depth * width, 2);
  const Buffer<T> row_terms = random_buffer<T>(rows, 3);
  const Buffer<T> column_terms = random_buffer<T>(width, 4);
  std::vector<std::uint32_t> slots(depth);
  std::iota(slots.rbegin(), slots.rend(), 0);
  std::vector<SparseRow<T>> sparse_rows;
  sparse_rows.reserve(rows);
  for (Index i = 0; i < rows; ++i) {
    sparse_rows.push_back({strip.data() + i * depth, slots.data(), depth - i % (depth + 1)});
  }

  Buffer<T> tile(rows * width);
  for (const OwnTerms<T> start : {OwnTerms<T>{row_terms.data(), column_terms.data()}, {}}) {
    if (sparse) {
      tiles.accumulate_sparse(metric, sparse_rows.data(), panel.data(), start,
                              {tile.data(), rows, width});
    } else {
      tiles.accumulate(metric, {strip.data(), depth, depth}, panel.data(), start,
                       {tile.data(), rows, width});
    }
  }
  const auto terms = static_cast<double>(2 * depth + 2);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < width; ++j) {
      long double expected = row_terms[i] + static_cast<long double>(column_terms[j]);
      for (Index f = 0; f < (sparse ? sparse_rows[i].size : depth); ++f) {
        const T z = panel[(sparse ? slots[f] : f) * width + j];
        expected += 2 * plain_metric(metric, strip[i * depth + f], z);
      }
      ASSERT_NEAR(tile[i * width + j], static_cast<double>(expected), terms * terms * eps<T>);
    }
  }
}

/// With |t| ≤ 1 ≤ a, b, a denominator cancels at most by half, so its three roundings and the
/// quotient's stay below 3ε. Exponents more than 50 apart leave a value below 2⁻⁴⁹.
template <class T>
void check_normaliser(Normaliser normaliser) {
  const TileRoutines<T>& tiles = tile_routines<T>();
  constexpr Index rows = 9;
  const Index width = tiles.width;
  const Buffer<T> dots = random_buffer<T>(rows * width, 1);
  const Buffer<T> row_factors = random_buffer<T>(rows, 2, 1, 2);
  const Buffer<T> column_factors = random_buffer<T>(width, 3, 1, 2);
  const std::array<T, rows> row_exponents{0, 1, -1, 7, -30, 60, -500, 1023, -1022};
  Buffer<T> column_exponents(width);
  for (Index j = 0; j < width; ++j) column_exponents[j] = row_exponents[(j + 6) % rows];

  Buffer<T> tile = random_buffer<T>(rows * width, 1);
  tiles.normalise(normaliser, {row_factors.data(), row_exponents.data()},
                  {column_factors.data(), column_exponents.data()}, {tile.data(), rows, width});
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < width; ++j) {
      const long double t = dots[i * width + j];
      const long double a = row_factors[i];
      const long double b = column_factors[j];
      const auto n = static_cast<int>(row_exponents[i] - column_exponents[j]);
      const auto expected = static_cast<double>(
          normaliser == Normaliser::cosine ? t * a * b
                                           : t / (std::ldexp(a, n) + std::ldexp(b, -n) - t));
      ASSERT_NEAR(tile[i * width + j], expected,
                  3 * eps<T> * std::abs(expected) + (std::abs(n) > 50 ? 0x1p-49 : 0));
    }
  }
}

template <class T>
void check_profile(const Profile& profile, double scale, double shift) {
  const TileRoutines<T>& tiles = tile_routines<T>();
  constexpr Index rows = 50;
  const Index width = tiles.width;
  const Buffer<T> arguments = random_buffer<T>(rows * width, 1, scale, shift);
  const Buffer<T> coefficients = random_buffer<T>(width, 2);
  Buffer<T> tile = random_buffer<T>(rows * width, 1, scale, shift);
  Buffer<double> sums = random_buffer<double>(rows * tiles.sum_lanes, 0, 0);
  Buffer<T> squares = random_buffer<T>(rows * tiles.lanes, 0, 0);
  tiles.apply_and_sum(profile, {tile.data(), rows, width}, coefficients.data(), sums.data(),
                      squares.data());
  std::vector<T> copy(rows * width + 1);
  tiles.apply(profile, {tile.data(), rows, width}, row_pointers(copy.data(), rows, width).data(),
              1);
  tiles.apply(profile, {tile.data(), rows, width}, nullptr, 0);
  EXPECT_TRUE(std::equal(copy.begin() + 1, copy.end(), tile.data()));

  // The exponential is good to 1.5ε. The others compound a few roundings; tanh's are absolute.
  const double ulps = profile.shape == Profile::Shape::exp2 ? 1.5 : 8;
  for (Index i = 0; i < rows; ++i) {
    double sum = 0;
    double square = 0;
    for (Index j = 0; j < width; ++j) {
      const double expected = plain_profile(profile, arguments[i * width + j]);
      const double size = profile.shape == Profile::Shape::tanh ? 1 : std::abs(expected);
      ASSERT_NEAR(tile[i * width + j], expected, ulps * eps<T> * size);
      const double term = double{tile[i * width + j]} * coefficients[j];
      sum += term;
      square += term * term;
    }
    const double* own_sums = &sums[i * tiles.sum_lanes];
    const T* own_squares = &squares[i * tiles.lanes];
    const auto terms = static_cast<double>(width);
    EXPECT_NEAR(std::reduce(own_sums, own_sums + tiles.sum_lanes), sum,
                terms * eps<T> * std::sqrt(square));
    EXPECT_NEAR(std::reduce(own_squares, own_squares + tiles.lanes), square,
                terms * eps<T> * square);
  }
}

template <class T>
void check_scans(Index size) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  Buffer<T> slope = random_buffer<T>(size, 1);
  Buffer<T> up = random_buffer<T>(size, 2, 0.1);
  Buffer<T> down = random_buffer<T>(size, 3, 0.1);
  const Buffer<T> diagonal = random_buffer<T>(size, 4, 0.2, 1);
  const Buffer<T> raised = random_buffer<T>(size, 5);
  const Buffer<T> lowered = random_buffer<T>(size, 6);
  std::vector<double> slopes;
  std::vector<double> ups;
  for (Index i = 0; i < size; ++i) {
    if (i % 3 == 0) up[i] = -infinity;
    if (i % 5 == 0) down[i] = infinity;
    slopes.push_back(slope[i] - 0.5 * (double{raised[i]} - lowered[i]));
    ups.push_back(slopes[i] + up[i]);
  }
  const ScanArrays<T> arrays{slope.data(), up.data(), down.data(), diagonal.data(), size};
  const Pick<T> first =
      scan_routines<T>().step_and_pick(arrays, raised.data(), lowered.data(), 0.5);
  EXPECT_EQ(first.index, std::ranges::max_element(ups) - ups.begin());
  EXPECT_NEAR(first.extreme, std::ranges::max(ups), 4 * eps<T>);

  std::vector<double> downs;
  std::vector<double> gains;
  for (Index i = 0; i < size; ++i) {
    EXPECT_NEAR(slope[i], slopes[i], 4 * eps<T>);
    downs.push_back(slopes[i] + down[i]);
    const double gain = std::max(0.0, first.extreme - downs[i]);
    gains.push_back(gain * gain /
                    std::max(0.1, diagonal[first.index] + diagonal[i] - 2.0 * raised[i]));
  }
  const Pick<T> second = scan_routines<T>().pick_partner(arrays, first, raised.data(), T{0.1});
  EXPECT_EQ(second.index, std::ranges::max_element(gains) - gains.begin());
  EXPECT_NEAR(second.extreme, std::ranges::min(downs), 4 * eps<T>);

  const Index lanes = scan_routines<T>().lanes;
  std::vector<Pick<T>> picks(lanes);
  scan_routines<T>().pick_in_lanes(slope.data(), -1, up.data(), size, picks.data());
  for (Index i = 0; i < size; ++i) {
    const auto [index, extreme] = picks[i % lanes];
    EXPECT_GE(extreme, up[i] - slope[i]);
    EXPECT_TRUE(extreme == -infinity || extreme == up[index] - slope[index]);
  }
}

template <class T>
void check_vectors(Index size, Index count) {
  const Buffer<T> values = random_buffer<T>(count * (size + 1), 1);
  const std::vector<const T*> rows = row_pointers(values.data(), count, size + 1);
  const std::vector<double> factors = random_vector(count, 2);
  const std::vector<double> y = random_vector(size, 3);
  std::vector<double> scaled = y;
  std::vector<double> sums = y;
  std::vector<double> squares = y;
  add_scaled(scaled.data(), 3, rows[0], size);
  vector_routines<T>().add_scaled_rows(rows, factors.data(), 1, size, sums.data(), squares.data());
  double product = 0;
  for (Index i = 0; i < size; ++i) {
    product += rows[0][i] * y[i];
    EXPECT_NEAR(scaled[i], y[i] + 3.0 * rows[0][i], 1e-14);
    for (Index j = 0; j < count; ++j) {
      sums[i] -= rows[j][i + 1] * factors[j];
      squares[i] -= std::pow(rows[j][i + 1] * factors[j], 2);
    }
    EXPECT_NEAR(sums[i], y[i], 1e-13);
    EXPECT_NEAR(squares[i], y[i], 1e-13);
  }
  EXPECT_NEAR(dot(rows[0], y.data(), size), product, 1e-13);
  const double centre = rows[0][0];
  double by_sign = 0;
  for (Index i = 1; i < size; ++i) by_sign += rows[0][i] > centre ? y[i] : -y[i];
  EXPECT_NEAR(vector_routines<T>().signed_sum(rows[0], centre, y.data(), size), by_sign, 1e-13);
}

TEST(Tiles, ShiftingARowRoundsOnce) {
  on_each_instruction_set([] {
    check_shift<float>();
    check_shift<double>();
  });
}

TEST(Tiles, MetricsMatchTheirTwinsOnBothSidesOfEveryBlockSize) {
  on_each_instruction_set([] {
    for (const Index rows : {1, 5, 6, 13}) {
      for (const Index depth : {0, 1, 9, 129, 1025}) {
        for (const Metric metric : {Metric::dot, Metric::squared, Metric::absolute,
                                    Metric::chi_squared, Metric::minimum}) {
          check_accumulate<float>(metric, rows, depth, false);
          check_accumulate<double>(metric, rows, depth, false);
        }
        for (const Metric metric :
             {Metric::dot, Metric::harmonic, Metric::overlap, Metric::minimum}) {
          check_accumulate<float>(metric, rows, depth, true);
          check_accumulate<double>(metric, rows, depth, true);
        }
      }
    }
  });
}

TEST(Tiles, NormalisersAreGoodToAFewUlpsAtAnyExponents) {
  on_each_instruction_set([] {
    for (const Normaliser normaliser : {Normaliser::cosine, Normaliser::tanimoto}) {
      check_normaliser<float>(normaliser);
      check_normaliser<double>(normaliser);
    }
  });
}

TEST(Tiles, ProfilesAreGoodToAFewUlps) {
  on_each_instruction_set([] {
    const auto check = [](const Profile& profile, double scale, double shift) {
      check_profile<float>(profile, scale, shift);
      check_profile<double>(profile, scale, shift);
    };
    check({Profile::Shape::exp2}, 1, -0.9);
    check({Profile::Shape::exp2}, 20, -20);
    check({Profile::Shape::matern, 1, 0.7, 0.2}, 20, -20);
    check({Profile::Shape::tanh}, 40, 0);
    check({Profile::Shape::tanh}, 1, 0);
    const auto root = [](double t, double degree) { return std::pow(t, 1 / degree); };
    check({.shape = Profile::Shape::scalar, .degree = 3, .function = root}, 3, 3);
    for (const double degree : {0, 1, 2, 3, 7}) check({Profile::Shape::power, degree}, 3, 0);
  });
}

TEST(Tiles, TheExponentialOfAnyHugeDistanceIsZero) {
  on_each_instruction_set([] {
    const auto& tiles = tile_routines<float>();
    for (const float t : {-51.0F, -200.0F, -1e10F, -std::numeric_limits<float>::infinity()}) {
      Buffer<float> tile = random_buffer<float>(tiles.width, 0, 0, t);
      tiles.apply({Profile::Shape::exp2}, {tile.data(), 1, tiles.width}, nullptr, 0);
      EXPECT_EQ(std::count(tile.data(), tile.data() + tiles.width, 0.0F), tiles.width);
    }
  });
}

TEST(Waves, AreAsGoodAsTheirAnglesAndLieOnTheCircle) {
  std::vector<double> angles{0, 5e-324, 0x1p52, -0x1p63, std::numeric_limits<double>::max()};
  for (int k = -17; k <= 17; ++k) angles.push_back(k * std::numbers::pi / 4);
  for (const double size : {1e-9, 1.0, 10.0, 1e5, 1e13, 1e16, 1e100}) {
    for (const double share : random_vector(300, 1)) angles.push_back(size * share);
  }
  on_each_instruction_set([&] {
    std::vector<double> waves(2 * angles.size());
    sines_and_cosines(angles, waves.data());
    for (std::size_t j = 0; j < angles.size(); ++j) {
      const double allowed = 2 * eps<double> * (1 + std::abs(angles[j]));
      ASSERT_NEAR(waves[2 * j], std::cos(angles[j]), allowed) << angles[j];
      ASSERT_NEAR(waves[2 * j + 1], std::sin(angles[j]), allowed) << angles[j];
      ASSERT_NEAR(std::hypot(waves[2 * j], waves[2 * j + 1]), 1, 2 * eps<double>) << angles[j];
    }
  });
}

TEST(Waves, DoNotDependOnLengthOrAlignmentAndWriteNothingElse) {
  const std::vector<double> angles = random_vector(20, 2);
  on_each_instruction_set([&] {
    std::vector<double> whole(2 * angles.size());
    sines_and_cosines(angles, whole.data());
    for (std::size_t length = 0; length < angles.size(); ++length) {
      std::vector<double> waves(2 * length + 2, 7);
      std::vector<double> expected = waves;
      std::copy_n(whole.begin() + 2, 2 * length, expected.begin() + 1);
      sines_and_cosines(std::span(angles).subspan(1, length), waves.data() + 1);
      EXPECT_EQ(waves, expected);
    }
  });
}

TEST(Scans, PickWhatTheirTwinsPick) {
  on_each_instruction_set([] {
    for (const Index size : {scan_padding, 7 * scan_padding}) {
      check_scans<float>(size);
      check_scans<double>(size);
    }
  });
}

TEST(Vectors, MatchTheirTwinsAtEveryLength) {
  on_each_instruction_set([] {
    for (Index size = 0; size < 35; ++size) {
      check_vectors<float>(size, 1 + size / 2);
      check_vectors<double>(size, 1 + size / 2);
    }
  });
}

TEST(Cholesky, SolvesDefiniteAndIndefiniteSystemsAsEliminationDoes) {
  for (const Index n : {1, 63, 64, 65, 150}) {
    for (const double sign : {1.0, -1.0}) {
      // Diagonal dominance keeps the condition number below 3, whatever the signs.
      std::vector<double> matrix = plain_gram(Gaussian{1}, random_data(n, 3, 1));
      for (Index i = 0; i < n; ++i) matrix[i * n + i] = (i % 3 == 0 ? sign : 1) * 2.0 * n;
      const std::vector<double> right = random_vector(n, 2);
      const std::vector<double> expected = plain_solve(matrix, right);
      on_each_instruction_set([&] {
        Cholesky cholesky(n);
        for (Index i = 0; i < n; ++i) std::copy_n(&matrix[i * n], i + 1, cholesky.rows()[i]);
        cholesky.factor([] {});
        std::vector<double> solution = right;
        cholesky.solve(solution.data());
        for (Index i = 0; i < n; ++i) ASSERT_NEAR(solution[i], expected[i], 10 * eps<double>);
      });
    }
  }
}

TEST(UpdatedCholesky, SolvesAsEliminationDoesWhileRowsComeAndGo) {
  constexpr Index n = 90;
  constexpr Index capacity = 70;
  std::vector<double> matrix = plain_gram(Gaussian{1}, random_data(n, 3, 1));
  for (Index i = 0; i < n; ++i) matrix[i * n + i] += 0.1;
  const std::vector<double> right = random_vector(n, 2);
  std::vector<Index> members = all_indices(66);
  const auto row_of = [&](Index i) { return gather(std::span(&matrix[i * n], n), members); };
  Cholesky start(66);
  for (const Index i : members) std::copy_n(&matrix[i * n], i + 1, start.rows()[i]);
  start.factor([] {});
  UpdatedCholesky factor(start, capacity);

  Random random(3);
  for (Index next = 66; !members.empty(); ++next) {
    for (int k = 0; k < 2 && next < n; ++k, ++next) {
      const bool has_room = std::ssize(members) < capacity;
      members.push_back(next);
      std::vector<double> row = row_of(next);
      ASSERT_EQ(factor.append(row, 0.05), has_room);
      if (!has_room) members.pop_back();
    }
    std::vector<double> solution = gather(right, members);
    factor.solve_lower(solution.data());
    const Index leaving = random.below(std::ssize(members));
    factor.remove(leaving, {solution.data()});
    members.erase(members.begin() + leaving);
    factor.solve_upper(solution.data());

    std::vector<double> square;
    for (const Index i : members) std::ranges::copy(row_of(i), std::back_inserter(square));
    const std::vector<double> expected = plain_solve(square, gather(right, members));
    for (std::size_t k = 0; k < members.size(); ++k) ASSERT_NEAR(solution[k], expected[k], 1e-11);
  }
  std::vector<double> indefinite{-1};
  EXPECT_FALSE(factor.append(indefinite, 0));
}

}  // namespace
}  // namespace mercer::testing
