// The kernels of sequences in every instruction set, and the store, for the sanitizers to watch.
#include <gtest/gtest.h>
#include <mercer/mercer.h>

#include <cmath>

#include "compute/random.h"
#include "twins.h"

namespace mercer::testing {
namespace {

template <class Plain>
void expect_normalised_everywhere(const Kernel& kernel, const Matrix& x, Plain plain) {
  on_each_instruction_set([&] {
    const std::vector<double> found = kernel_matrix(kernel, x, x);
    for (Index k = 0; k < std::ssize(found); ++k) {
      const Index i = k / x.rows();
      const Index j = k % x.rows();
      EXPECT_NEAR(found[k], plain(i, j) / std::sqrt(plain(i, i) * plain(j, j)), 1e-12);
    }
  });
}

TEST(Sequences, WordsMatchAPlainCount) {
  Random random(1);
  std::vector<std::string> texts{std::string(70, 'A')};
  for (const int length : {5, 31, 32, 140}) {
    std::string& text = texts.emplace_back();
    while (std::ssize(text) < length) text += "ACGT"[random.below(4)];
  }
  const auto pairs = [&](std::array<double, 6> weights) {
    return [&texts, weights](Index i, Index j) {
      double sum = 0;
      for (std::size_t a = 0; a + 5 <= texts[i].size(); ++a) {
        for (std::size_t b = 0; b + 5 <= texts[j].size(); ++b) {
          int mismatches = 0;
          for (std::size_t k = 0; k < 5; ++k)
            mismatches += texts[i][a + k] != texts[j][b + k] ? 1 : 0;
          sum += weights[mismatches];
        }
      }
      return sum;
    };
  };
  expect_normalised_everywhere(GappedKmer{5, 3, {}, false}, text_rows(texts), pairs({10, 4, 1}));
  expect_normalised_everywhere(Spectrum{5}, text_rows(texts), pairs({1}));
}

TEST(Sequences, GlobalAlignmentMatchesItsRecurrence) {
  std::vector<std::vector<double>> series;
  for (int length = 1; length < 15; ++length) series.push_back(random_vector(length, length));
  expect_normalised_everywhere(GlobalAlignment{0.7}, series_rows(series), [&](Index i, Index j) {
    std::vector<double> above(series[j].size() + 1);
    above[0] = 1;
    for (const double x : series[i]) {
      std::vector<double> row{0};
      for (std::size_t k = 0; k < series[j].size(); ++k) {
        const double g = std::exp(-0.7 * std::pow(x - series[j][k], 2));
        row.push_back(g / (2 - g) * (above[k] + above[k + 1] + row[k]));
      }
      above = row;
    }
    return above.back();
  });
}

TEST(Sequences, AStoreThatIsCutAnywhereStillGivesTheSameModel) {
  const std::filesystem::path path = ::testing::TempDir() + "sequences_test.entries";
  std::filesystem::remove(path);
  const Data x = random_data(30, 2, 1);
  const std::vector<double> y = noisy_targets(x, 2);
  const auto coefficients = [&] {
    const Custom kernel{.block =
                            [](const MatrixView& a, const MatrixView& b, std::span<double> out) {
                              std::ranges::copy(kernel_matrix(Gaussian{}, a, b), out.begin());
                            },
                        .store = std::make_shared<EntryStore>(path)};
    return fit(x.view(), y, {.kernel = kernel, .loss = Squared{}}).model.parts().coefficients;
  };
  const std::vector<double> expected = coefficients();
  for (const int size : {3001, 700, 49, 8}) {
    std::filesystem::resize_file(path, size);
    const std::vector<double> found = coefficients();
    for (std::size_t k = 0; k < expected.size(); ++k) EXPECT_NEAR(found.at(k), expected[k], 1e-12);
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace mercer::testing
