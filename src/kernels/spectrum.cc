// Words are known by a 64-bit hash. Those of some rows go in one table, through which each other
// row's words pass once, so an entry costs far less than a row's length.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/letters.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

/// SplitMix64's last step, in which each bit affects every other.
std::uint64_t stirred(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

std::vector<std::uint64_t> words_of(const MatrixView& x, Index row, Index length) {
  const std::u32string letters = letters_of(x, row);
  std::vector<std::uint64_t> words(std::max<Index>(0, std::ssize(letters) - length + 1));
  for (Index k = 0; k < length; ++k) {
    for (std::size_t at = 0; at < words.size(); ++at)
      words[at] = stirred(words[at] + letters[at + k] + 1);
  }
  return words;
}

void count_shared_words(Index length, const MatrixView& a, Indices rows, const MatrixView& b,
                        Indices columns, double* out) {
  struct Posting {
    std::uint64_t word;
    Index row;
    double count;
  };
  std::vector<Posting> postings;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::vector<std::uint64_t> words = words_of(a, rows[i], length);
    std::ranges::sort(words);
    for (std::size_t k = 0; k < words.size(); ++k) {
      if (k == 0 || words[k] != words[k - 1]) postings.push_back({words[k], i, 0});
      ++postings.back().count;
    }
  }
  std::ranges::sort(postings, {}, &Posting::word);
  const int shift = 62 - static_cast<int>(std::bit_width(postings.size()));
  std::vector<std::uint32_t> starts((std::size_t{1} << (64 - shift)) + 1);
  for (const Posting& posting : postings) ++starts[(posting.word >> shift) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<double> sums(rows.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    std::ranges::fill(sums, 0);
    for (const std::uint64_t word : words_of(b, columns[j], length)) {
      for (std::size_t p = starts[word >> shift]; p < starts[(word >> shift) + 1]; ++p)
        sums[postings[p].row] += postings[p].word == word ? postings[p].count : 0;
    }
    for (std::size_t i = 0; i < rows.size(); ++i) out[i * columns.size() + j] = std::log(sums[i]);
  }
}

}  // namespace

KernelRules rules_of(const Spectrum& kernel) {
  constexpr Index longest = 1000;
  const Index length = kernel.length;
  return {.name = "spectrum",
          .fault = length >= 1 && length <= longest
                       ? ""
                       : fmt::format("a word has from 1 to {} letters, not {}", longest, length),
          .sequences = SequenceRules{.form = RowForm::text,
                                     .check = check_letters,
                                     .logarithms = std::bind_front(count_shared_words, length),
                                     .settings = fmt::format("words of {}", length)},
          .constant_diagonal = 1};
}

}  // namespace mercer
