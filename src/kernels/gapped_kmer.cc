// One sequence, with its other strand, is closed into a ring. The words of another are laid along
// the ring at every shift at once, one shift to a lane. As a word moves on by a letter, its
// mismatches change by what the letter that enters and the one that leaves meet on the ring. The
// ring has a table of that change for each such pair of letters, so a step is one addition for a
// vector of shifts.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compute/alignments.h"
#include "compute/buffer.h"
#include "kernels/letters.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

using Bases = std::vector<std::uint8_t>;
constexpr Index base_count = 4;
constexpr std::uint8_t uncertain = 4;
constexpr std::uint8_t no_base = 5;
constexpr Index longest_word = 32;
constexpr Index most_mismatches = 14;
constexpr Index longest_in_table = 12;

std::uint8_t base_of(char32_t letter) {
  static constexpr auto bases = [] {
    std::array<std::uint8_t, 128> table{};
    table.fill(no_base);
    for (const char code : std::string_view("NRYKMSWBDHVXnrykmswbdhvx-.")) table[code] = uncertain;
    for (std::uint8_t base = 0; const std::string_view codes : {"Aa", "Cc", "Gg", "TtUu"}) {
      for (const char code : codes) table[code] = base;
      ++base;
    }
    return table;
  }();
  return letter < bases.size() ? bases[letter] : no_base;
}

Bases bases_of(const MatrixView& x, Index row) {
  const std::u32string letters = letters_of(x, row);
  Bases bases(letters.size());
  std::ranges::transform(letters, bases.begin(), base_of);
  return bases;
}

void check_bases(const MatrixView& x) {
  check_letters(x);
  for (Index row = 0; row < x.rows(); ++row) {
    const std::u32string letters = letters_of(x, row);
    const auto bad = std::ranges::find(letters, no_base, base_of);
    if (bad == letters.end()) continue;
    throw std::invalid_argument(
        fmt::format("row {} (from 0) has {} as letter {}, but the gapped-kmer kernel takes DNA or "
                    "RNA: A, C, G, T or U, and codes such as N",
                    row,
                    *bad >= ' ' && *bad <= '~' ? fmt::format("'{}'", static_cast<char>(*bad))
                                               : fmt::format("U+{:04X}", std::uint32_t{*bad}),
                    bad - letters.begin() + 1));
  }
}

double binomial(Index n, Index k) {
  double result = k < 0 || k > n ? 0 : 1;
  for (Index i = 0; i < k && result > 0; ++i) result = result * to_double(n - i) / to_double(i + 1);
  return result;
}

Index counted_mismatches(const GappedKmer& kernel) {
  const Index all = kernel.length - kernel.informative;
  return std::min(all, kernel.mismatches.value_or(all));
}

/// The weights' matrix over all the words has Walsh's functions for its eigenvectors. This is the
/// eigenvalue of those that depend on j letters, by Krawtchouk's polynomials.
double eigenvalue(const GappedKmer& kernel, Index j) {
  const Index length = kernel.length;
  double sum = 0;
  for (Index m = 0; m <= counted_mismatches(kernel); ++m) {
    for (Index s = 0; s <= m; ++s) {
      sum += (s % 2 == 0 ? 1 : -1) * binomial(length - m, kernel.informative) *
             std::pow(base_count - 1, m - s) * binomial(j, s) * binomial(length - j, m - s);
    }
  }
  return sum;
}

bool has_no_negative_eigenvalue(const GappedKmer& kernel) {
  if (counted_mismatches(kernel) == kernel.length - kernel.informative) return true;
  return std::ranges::none_of(all_indices(kernel.length + 1),
                              [&](Index j) { return eigenvalue(kernel, j) < 0; });
}

/// Calls visit(the number of each word of certain bases, that of its reverse complement).
template <class Visitor>
void for_each_word(const Bases& bases, Index length, Visitor visit) {
  Index word = 0;
  Index reverse = 0;
  Index certain = 0;
  for (const Index base : bases) {
    certain = base < base_count ? certain + 1 : 0;
    word = (word * base_count + base % base_count) & ((Index{1} << 2 * length) - 1);
    reverse = reverse / base_count + ((base_count - 1 - base % base_count) << 2 * (length - 1));
    if (certain >= length) visit(word, reverse);
  }
}

/// Walsh and Hadamard's transform, of a power of two.
void transform(std::span<double> values) {
  constexpr std::size_t in_cache = 1 << 11;
  const std::size_t size = values.size();
  for (std::size_t first = 0; size > in_cache && first < size; first += size / 2)
    transform(values.subspan(first, size / 2));
  for (std::size_t half = size > in_cache ? size / 2 : 1; half < size; half *= 2) {
    for (std::size_t first = 0; first < size; first += 2 * half) {
      for (std::size_t k = first; k < first + half; ++k) {
        const double sum = values[k] + values[k + half];
        values[k + half] = values[k] - values[k + half];
        values[k] = sum;
      }
    }
  }
}

/// The weights' matrix, times the words of all the rows, gives each possible word its score.
SequenceRules::Sum tabulate(const GappedKmer& kernel, const MatrixView& z,
                            std::span<const double> factors) {
  std::vector<double> scores(Index{1} << 2 * kernel.length);
  for (Index row = 0; row < z.rows(); ++row) {
    for_each_word(bases_of(z, row), kernel.length, [&](Index word, Index reverse) {
      scores[word] += factors[row];
      if (kernel.reverse_complement) scores[reverse] += factors[row];
    });
  }
  std::vector<double> eigenvalues;
  for (Index j = 0; j <= kernel.length; ++j)
    eigenvalues.push_back(eigenvalue(kernel, j) / to_double(std::ssize(scores)));
  transform(scores);
  for (std::uint32_t k = 0; k < scores.size(); ++k)
    scores[k] *= eigenvalues[std::popcount((k | k >> 1) & 0x55555555)];
  transform(scores);
  return [length = kernel.length, scores = std::move(scores)](const MatrixView& x, Index row) {
    double sum = 0;
    for_each_word(bases_of(x, row), length, [&](Index word, Index) { sum += scores[word]; });
    return sum;
  };
}

class Ring {
 public:
  Ring(const GappedKmer& kernel, Bases bases)
      : length_(kernel.length), start_(127 - counted_mismatches(kernel)) {
    double usual_score = 0;
    for (Index m = 0; m <= counted_mismatches(kernel); ++m) {
      const double weight = binomial(length_ - m, kernel.informative);
      weights_[start_ + m] = static_cast<Index>(std::round(weight));
      const auto score = static_cast<std::uint8_t>(std::min<Index>(weights_[start_ + m], 255));
      scores_[start_ + m - Counters::lowest] = score;
      usual_score += score * binomial(length_, m) * std::pow(0.75, m) * std::pow(0.25, length_ - m);
    }
    const Index own = std::ssize(bases);
    bases.push_back(uncertain);
    for (Index k = own - 1; kernel.reverse_complement && k >= 0; --k)
      bases.push_back(bases[k] < base_count ? base_count - 1 - bases[k] : uncertain);
    size_ = round_up(std::max(std::ssize(bases) + 1, length_), routines_.bytes);
    stretch_ = std::min(size_, static_cast<Index>(std::clamp(24 / usual_score, 16.0, 1024.0)));
    bases.resize(size_, uncertain);
    totals_.resize(size_);
    fill_tables(bases);
  }

  [[nodiscard]] double sum_with(const Bases& other) {
    double sum = 0;
    for (auto run = other.begin(); run != other.end();) {
      const auto end = std::find(run, other.end(), uncertain);
      for (; end - run >= length_; run += std::min(stretch_, end - run))
        sum += sum_along({run, run + std::min(stretch_ + length_ - 1, end - run)});
      run = end == other.end() ? end : end + 1;
    }
    return sum;
  }

 private:
  // The tables: one for each letter that enters alone, one that starts the counters, and one for
  // each letter that enters as another leaves. Each goes round the ring twice.
  static constexpr Index starting = base_count;
  static constexpr Index moving = starting + 1;
  [[nodiscard]] std::int32_t offset(Index table, Index place) const {
    return static_cast<std::int32_t>(2 * size_ * table + place);
  }

  void fill_tables(Bases bases) {
    constexpr int spoilt = 64;  // More mismatches than any word has.
    bases.resize(2 * size_);
    std::copy_n(bases.begin(), size_, bases.begin() + size_);
    Bases penalties(size_ + 1);
    for (Index p = 0; p <= size_; ++p)
      penalties[p] = std::count(&bases[p], &bases[p] + length_, uncertain) > 0 ? spoilt : 0;
    tables_.resize(offset(moving + base_count * base_count, 0));
    const auto fill = [&](Index table, auto change) {
      std::uint8_t* values = &tables_[offset(table, 0)];
      for (Index p = 0; p < size_; ++p) values[p] = static_cast<std::uint8_t>(change(p));
      std::copy_n(values, size_, values + size_);
    };
    fill(starting, [&](Index p) { return start_ + penalties[p]; });
    for (Index enters = 0; enters < base_count; ++enters) {
      fill(enters, [&](Index p) { return int{bases[p] != enters}; });
      for (Index leaves = 0; leaves < base_count; ++leaves) {
        fill(moving + base_count * enters + leaves, [&](Index p) {
          return int{bases[p + length_] != enters} - int{bases[p] != leaves} + penalties[p + 1] -
                 penalties[p];
        });
      }
    }
  }

  /// For at least a word of certain bases.
  double sum_along(std::span<const std::uint8_t> bases) {
    offsets_.resize(bases.size() + 1);
    offsets_[0] = offset(starting, 0);
    for (Index k = 0; k < length_; ++k) offsets_[1 + k] = offset(bases[k], k);
    const auto stride = static_cast<std::int32_t>(2 * size_);
    for (int k = 0, steps = static_cast<int>(std::ssize(bases) - length_); k < steps; ++k) {
      const auto table =
          static_cast<std::uint8_t>(moving + base_count * bases[k + length_] + bases[k]);
      offsets_[1 + length_ + k] = stride * table + k;
    }
    routines_.score_counters({tables_.data(), size_, offsets_, length_, scores_}, totals_.data());
    Index sum = std::accumulate(totals_.begin(), totals_.end(), 0);
    // Where a byte was too small for its lane, that is summed again.
    const std::string_view totals(reinterpret_cast<const char*>(totals_.data()), totals_.size());
    for (auto lane = totals.find('\xff'); lane < totals.size();
         lane = totals.find('\xff', lane + 1)) {
      std::uint8_t counter = 0;
      sum -= 255;
      for (Index step = 0; step < length_; ++step) counter += tables_[offsets_[step] + lane];
      for (const std::int32_t step : std::span(offsets_).subspan(length_))
        sum += weights_[counter += tables_[step + lane]];
    }
    return to_double(sum);
  }

  const AlignmentRoutines& routines_ = alignment_routines();
  Index length_;
  Index start_;  ///< A counter's value with no mismatch. With too many, it is 128 or more.
  Index size_ = 0;
  Index stretch_ = 0;                 ///< The words whose scores on one lane seldom fill a byte.
  std::array<Index, 256> weights_{};  ///< For each value of a counter.
  std::array<std::uint8_t, 16> scores_{};
  Bases tables_;
  Bases totals_;
  std::vector<std::int32_t> offsets_;
};

void sum_word_pairs(const GappedKmer& kernel, const MatrixView& a, Indices rows,
                    const MatrixView& b, Indices columns, double* out) {
  std::vector<Bases> others;
  others.reserve(columns.size());
  for (const Index column : columns) others.push_back(bases_of(b, column));
  for (const Index row : rows) {
    Ring ring(kernel, bases_of(a, row));
    for (const Bases& other : others) *out++ = std::log(ring.sum_with(other));
  }
}

std::string fault_of(const GappedKmer& kernel) {
  if (kernel.informative < 1 || kernel.informative > kernel.length ||
      kernel.length > longest_word) {
    return fmt::format(
        "a gapped word has up to {} letters, of which from 1 to all are informative, not {} of {}",
        longest_word, kernel.informative, kernel.length);
  }
  const Index mismatches = counted_mismatches(kernel);
  if (mismatches >= 0 && mismatches <= most_mismatches) return {};
  return fmt::format("the mismatches must be from 0 to {}, not {}", most_mismatches, mismatches);
}

}  // namespace

KernelRules rules_of(const GappedKmer& kernel) {
  KernelRules rules{.name = "gapped-kmer",
                    .alias = "gapped_kmer",
                    .fault = fault_of(kernel),
                    .constant_diagonal = 1};
  rules.sequences = {.form = RowForm::text,
                     .check = check_bases,
                     .logarithms = std::bind_front(sum_word_pairs, kernel)};
  if (!rules.fault.empty()) return rules;
  rules.sequences->settings = fmt::format(
      "words of {}, {} informative, up to {} mismatches, {}", kernel.length, kernel.informative,
      counted_mismatches(kernel), kernel.reverse_complement ? "both strands" : "one strand");
  if (kernel.length <= longest_in_table) {
    rules.sequences->tabulate = std::bind_front(tabulate, kernel);
    rules.sequences->table_bytes = bytes_of<double> << 2 * kernel.length;
  }
  rules.is_on_trust = !has_no_negative_eigenvalue(kernel);
  return rules;
}

}  // namespace mercer
