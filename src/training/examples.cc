#include "training/examples.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "model/layout.h"

namespace mercer {
namespace {

/// For each of `rows`, the position of the first that has its features and targets.
std::vector<Index> find_repeats(const TrainingSet& set, Indices rows) {
  std::vector<std::uint64_t> hashes = hash_rows(set.x(), rows);
  const int bits = static_cast<int>(std::bit_width(2 * rows.size()));
  constexpr Index empty = -1;
  std::vector<Index> table(std::size_t{1} << bits, empty);
  std::vector<Index> firsts(rows.size());
  for (Index k = 0; k < std::ssize(rows); ++k) {
    for (const double target : set.targets(rows[k])) hashes[k] = mix_hash(hashes[k], target);
    const auto is_same = [&](Index other) {
      return hashes[other] == hashes[k] && same_row(set.x(), rows[other], set.x(), rows[k]) &&
             std::ranges::equal(set.targets(rows[other]), set.targets(rows[k]));
    };
    std::size_t slot = hashes[k] >> (64 - bits);
    while (table[slot] != empty && !is_same(table[slot])) slot = (slot + 1) % table.size();
    if (table[slot] == empty) table[slot] = k;
    firsts[k] = table[slot];
  }
  return firsts;
}

}  // namespace

void Output::sort_by(const std::function<Index(Index)>& key) {
  std::vector<Index> keys(examples.size());
  std::ranges::transform(examples, keys.begin(), key);
  if (std::ranges::is_sorted(keys)) return;
  std::vector<Index> order = all_indices(problem.size());
  std::ranges::sort(order, {}, [&](Index k) { return keys[k]; });
  const auto arrange = [&](auto& values) {
    std::ranges::copy(gather(values, order), values.begin());
  };
  arrange(examples);
  arrange(coefficient_rows);
  arrange(problem.targets);
  arrange(problem.weights);
}

std::vector<double> Output::read(std::span<const double> table, Index width) const {
  std::vector<double> own(examples.size());
  for (Index k = 0; k < problem.size(); ++k) own[k] = table[place(k, width)];
  return own;
}

Examples::Examples(const TrainingSet& set, const Sample& sample)
    : set_(set), class_starts_(set.class_count() + 1) {
  const auto& [rows, weights, merges] = sample;
  const Index count = std::ssize(rows);
  const std::vector<Index> firsts =
      merges && !set.is_precomputed() ? find_repeats(set, rows) : all_indices(count);

  // Two counting sorts: the examples by class, and then the rows by example.
  for (Index k = 0; k < count; ++k)
    class_starts_[set.class_of(rows[k]) + 1] += firsts[k] == k ? 1 : 0;
  std::partial_sum(class_starts_.begin(), class_starts_.end(), class_starts_.begin());
  std::vector<Index> next = class_starts_;
  std::vector<Index> example_of(count);
  first_rows_.resize(class_starts_.back());
  weights_.resize(size());
  member_starts_.resize(size() + 1);
  for (Index k = 0; k < count; ++k) {
    const Index example = firsts[k] == k ? next[set.class_of(rows[k])]++ : example_of[firsts[k]];
    example_of[k] = example;
    first_rows_[example] = rows[firsts[k]];
    ++member_starts_[example + 1];
  }
  std::partial_sum(member_starts_.begin(), member_starts_.end(), member_starts_.begin());
  next = member_starts_;
  members_.resize(count);
  member_weights_.resize(count);
  for (Index k = 0; k < count; ++k) {
    const Index member = next[example_of[k]]++;
    members_[member] = rows[k];
    member_weights_[member] = weights.empty() ? set.weight(rows[k]) : weights[k];
    weights_[example_of[k]] += member_weights_[member];
  }
}

std::vector<Index> Examples::find(Indices rows) const {
  std::vector<std::pair<Index, Index>> wanted;
  wanted.reserve(rows.size());
  for (Index k = 0; k < std::ssize(rows); ++k) wanted.emplace_back(rows[k], k);
  std::ranges::sort(wanted);
  std::vector<Index> result(rows.size(), -1);
  for (Index example = 0; example < size(); ++example) {
    for (Index k = member_starts_[example]; k < member_starts_[example + 1]; ++k) {
      auto found = std::ranges::lower_bound(wanted, std::pair(members_[k], Index{0}));
      for (; found != wanted.end() && found->first == members_[k]; ++found) {
        result[found->second] = example;
      }
    }
  }
  return result;
}

std::vector<double> Examples::table_of(const Expansion& expansion) const {
  const Index height = set_.outputs_per_row();
  std::vector<double> table(height * size());
  if (Layout(expansion).height() != height) return table;
  const std::vector<Index> examples = find(expansion.support);
  for (Index r = 0, at = 0; r < height; ++r) {
    for (const Index example : examples) {
      const double coefficient = expansion.coefficients[at++];
      if (example >= 0) table[r * size() + example] += coefficient;
    }
  }
  return table;
}

Output Examples::output(Index index) const {
  const Problem& problem = set_.problem();
  Output result{blank_subproblem(problem), {}, {}};
  const auto add_class = [&](Index own, Index coefficient_row, auto target_of) {
    for (Index example = class_starts_[own]; example < class_starts_[own + 1]; ++example) {
      result.examples.push_back(example);
      result.coefficient_rows.push_back(coefficient_row);
      result.problem.targets.push_back(target_of(first_rows_[example]));
      result.problem.weights.push_back(weights_[example]);
    }
  };
  const auto reserve = [&](Index count) {
    result.examples.reserve(count);
    result.coefficient_rows.reserve(count);
    result.problem.targets.reserve(count);
    result.problem.weights.reserve(count);
  };
  if (!set_.classifies()) {
    reserve(size());
    result.problem.c = cost_of(problem, set_.rows(), index);
    add_class(0, index, [&](Index row) { return set_.targets(row)[index]; });
    return result;
  }
  const auto [i, j] = set_.pair_of(index);
  result.problem.c = cost_of(problem, set_.rows(), 0);
  reserve(class_starts_[i + 1] - class_starts_[i] + class_starts_[j + 1] - class_starts_[j]);
  add_class(i, coefficient_row(i, j), [](Index) { return 1.0; });
  add_class(j, coefficient_row(j, i), [](Index) { return -1.0; });
  // A class of no weight leaves no room for any mass, and the plain form gives the other one.
  const auto is_empty = [&](Index own) { return class_starts_[own] == class_starts_[own + 1]; };
  if (is_empty(i) || is_empty(j)) result.problem.form = Form::plain;
  return result;
}

std::optional<double> Examples::lone_target(Index index) const {
  if (!set_.classifies() || !set_.problem().intercept || is_whole()) return std::nullopt;
  const auto [i, j] = set_.pair_of(index);
  const auto has = [&](Index own) { return class_starts_[own] < class_starts_[own + 1] ? 1 : 0; };
  if (has(i) + has(j) == 2) return std::nullopt;
  return has(i) - has(j);
}

/// A smooth loss's solution gives repeats their shares by weight. An SVM's may give them any
/// shares, and filling one row's box after another makes the fewest support vectors.
void Examples::share_out(Index example, Index output_row, double coefficient,
                         std::span<double> shares) const {
  const Problem& problem = set_.problem();
  const DualTerm term = LossFunction(problem.loss).dual(std::copysign(1.0, coefficient));
  const double c = cost_of(problem, set_.rows(), set_.classifies() ? 0 : output_row) *
                   (coefficient > 0 ? term.upper : -term.lower);
  const bool by_weight = !term.is_piecewise_linear() || problem.radius ||
                         (problem.nu && is_classification(problem.loss));
  const bool is_full = !by_weight && std::abs(coefficient) >= c * weights_[example];
  double left = std::abs(coefficient);
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const double weight = member_weights_[member_starts_[example] + k];
    const double share = by_weight ? std::abs(coefficient) * (weight / weights_[example])
                         : is_full ? c * weight
                                   : std::min(left, c * weight);
    shares[k] = share == 0 ? 0 : std::copysign(share, coefficient);
    left -= share;
  }
}

ModelParts Examples::model(std::span<const double> coefficients,
                           std::vector<double> intercepts) const {
  const Index height = set_.outputs_per_row();
  const Index count = std::ssize(members_);
  std::vector<double> shares(height * count);
  std::vector<char> is_used(count);
  for (Index r = 0; r < height; ++r) {
    for (Index example = 0; example < size(); ++example) {
      const double coefficient = coefficients[r * size() + example];
      if (coefficient == 0) continue;
      const Index first = member_starts_[example];
      const auto own =
          std::span(shares).subspan(r * count + first, member_starts_[example + 1] - first);
      if (own.size() == 1 && set_.is_ridge()) {
        own[0] = coefficient;
      } else {
        share_out(example, r, coefficient, own);
      }
      for (Index k = 0; k < std::ssize(own); ++k) is_used[first + k] |= own[k] != 0 ? 1 : 0;
    }
  }

  std::vector<Index> used;
  for (Index k = 0; k < count; ++k) {
    if (is_used[k] != 0) used.push_back(k);
  }
  std::ranges::sort(used, {},
                    [&](Index k) { return std::pair(set_.class_of(members_[k]), members_[k]); });

  ModelParts parts = set_.blank_model();
  parts.support = gather(members_, used);
  parts.support_vectors = set_.vectors(parts.support);
  parts.intercepts = std::move(intercepts);
  if (set_.classifies()) {
    for (const Index row : parts.support) ++parts.class_sizes[set_.class_of(row)];
  }
  parts.coefficients.reserve(height * used.size());
  for (Index r = 0; r < height; ++r) {
    for (const Index k : used) parts.coefficients.push_back(shares[r * count + k]);
  }
  return parts;
}

}  // namespace mercer
