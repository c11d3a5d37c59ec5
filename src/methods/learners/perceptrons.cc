#include "methods/learners/perceptrons.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/random.h"
#include "kernels/kernels.h"
#include "model/layout.h"

namespace mercer {
namespace {

constexpr double allowance_per_mistake = 15.0 / 32;

bool has_whole_state(const ModelParts& model) {
  if (!model.online || model.class_sizes.empty() || !model.is_in_kernel_space()) return false;
  const OnlineState& state = *model.online;
  std::vector<Index> queue = state.queue;
  std::ranges::sort(queue);
  const auto is_amount = [](double value) { return std::isfinite(value) && value >= 0; };
  return queue == all_indices(std::ssize(model.support)) &&
         state.later_sums.size() == model.coefficients.size() &&
         std::ranges::all_of(state.later_sums, [](double sum) { return std::isfinite(sum); }) &&
         state.allowances.size() == model.intercepts.size() &&
         std::ranges::all_of(state.allowances, is_amount) && is_amount(state.largest_weight) &&
         is_amount(state.largest_diagonal) &&
         model.report.iterations.size() == model.intercepts.size();
}

}  // namespace

Perceptrons::Perceptrons(const ModelParts& model, Index rank, std::uint64_t seed)
    : is_forgetron_(model.report.method == Method::forgetron),
      offset_(model.problem.intercept ? 1 : 0),
      classes_(std::ssize(model.classes)),
      rank_(rank),
      seed_(seed),
      mistakes_(pair_count(classes_)),
      allowances_(mistakes_.size()) {
  const bool is_online = is_forgetron_ || model.report.method == Method::budget_perceptron;
  if (!is_online || classes_ < 2 || !(model.support.empty() || has_whole_state(model))) {
    throw std::invalid_argument(
        "only a model of budget_perceptron or forgetron, as it was fitted, can take further rows");
  }
  if (!model.support.empty()) resume(model);
}

void Perceptrons::resume(const ModelParts& model) {
  const OnlineState& state = model.online.value();
  const Layout layout(model);
  std::vector<Index> class_of;
  for (const Group& group : layout.groups()) class_of.resize(group.end, group.number);
  for (const Index j : state.queue) {
    Kept& kept = kept_.emplace_back(Kept{j, class_of[j], {}, {}});
    for (Index r = 0; r < layout.height(); ++r) {
      kept.coefficients.push_back(model.coefficients[r * layout.size() + j]);
      kept.later_sums.push_back(state.later_sums[r * layout.size() + j]);
    }
  }
  seen_ = model.report.rows_used;
  mistakes_ = model.report.iterations;
  allowances_ = state.allowances;
  largest_weight_ = state.largest_weight;
  largest_diagonal_ = state.largest_diagonal;
  while (std::ssize(kept_) > rank_) forget();
}

/// A run of rows shares one block with the kept ones. The entries of a row that is forgotten on the
/// way are wasted, so a run is short beside the rank.
Index Perceptrons::run_length(const Meter& meter) const {
  constexpr Index longest = 64;
  const Index size = std::ssize(kept_);
  Index length = std::min(std::max(rank_ - size, size / 8), longest);
  if (const auto left = meter.evaluations_left()) {
    while (length > 1 && length * (size + length) > *left) length /= 2;
  }
  return std::max<Index>(length, 1);
}

void Perceptrons::learn(const TrainingSet& set, Indices rows, const Oracle& oracle, Index first,
                        Meter& meter) {
  std::vector<Index> ids;
  for (const Index row : rows) ids.push_back(first + row);
  for (Kept& kept : kept_) {
    kept.place = std::ssize(ids);
    ids.push_back(kept.row);
  }
  Gram gram = oracle.gram(std::move(ids), meter);
  const bool knows_diagonal = gram.traits().has_free_diagonal;
  const std::vector<Index> places = all_indices(std::ssize(rows));
  std::vector<double> block;
  for (Index begin = 0, length = 0; begin < std::ssize(rows); begin += length) {
    length = std::min(run_length(meter), std::ssize(rows) - begin);
    const Indices run = Indices(places).subspan(begin, length);
    std::vector<Index> columns;
    for (Kept& kept : kept_) {
      kept.column = std::ssize(columns);
      columns.push_back(kept.place);
    }
    const Index width = std::ssize(columns) + length;
    block.resize(length * width);
    if (!columns.empty())
      gram.block<double>(run, columns, row_pointers(block.data(), length, width));

    for (Index k = 0; k < length; ++k, ++seen_) {
      const Index row = rows[run[k]];
      const double* kernel_row = &block[k * width];
      std::vector<double> earned = corrections(set.class_of(row), set.weight(row), kernel_row);
      if (std::ranges::none_of(earned, std::identity())) continue;
      // The rest of the run needs this row's column, and the Forgetron its diagonal entry.
      const Index column = std::ssize(columns) + k;
      const Index from = is_forgetron_ && !knows_diagonal ? k : k + 1;
      if (from < length) {
        gram.block<double>(run.subspan(from), run.subspan(k, 1),
                           row_pointers(&block[from * width + column], length - from, width));
      }
      const double diagonal = !is_forgetron_   ? 0
                              : knows_diagonal ? gram.diagonal()[run[k]]
                                               : kernel_row[column];
      keep({first + row, set.class_of(row), std::move(earned), {}, run[k], column}, kernel_row,
           diagonal);
    }
  }
}

template <class Visitor>
void Perceptrons::for_shared_pairs(Index own, Index other, Visitor&& visit) const {
  if (own != other) return visit(coefficient_row(own, other), coefficient_row(other, own));
  for (Index r = 0; r < classes_ - 1; ++r) visit(r, r);
}

std::vector<double> Perceptrons::corrections(Index own, double weight,
                                             const double* kernel_row) const {
  std::vector<double> values(classes_ - 1);
  for (const Kept& kept : kept_) {
    const double entry = kernel_row[kept.column] + offset_;
    for_shared_pairs(own, kept.own, [&](Index r, Index theirs) {
      values[r] += kept.coefficients[theirs] * entry;
    });
  }
  for (Index r = 0; r < classes_ - 1; ++r) {
    if (!std::isfinite(values[r])) throw_kernel_overflow();
    const double y = r < own ? -1 : 1;
    values[r] = y * values[r] <= 0 ? y * weight : 0;
  }
  return values;
}

void Perceptrons::keep(Kept fresh, const double* kernel_row, double diagonal) {
  const bool has_room = std::ssize(kept_) < rank_;
  fresh.later_sums.resize(classes_ - 1);
  for (Index r = 0; r < classes_ - 1; ++r) {
    const double a = fresh.coefficients[r];
    const Index pair = pair_of_row(fresh.own, r, classes_);
    mistakes_[pair] += a != 0 ? 1 : 0;
    if (!is_forgetron_ || a == 0) continue;
    // Once there is no room, a pair's allowance comes with each row that it loses. With two classes
    // that is the same, and with more it leaves no pair to lose a row with nothing to spend.
    if (has_room) allowances_[pair] += allowance_per_mistake;
    fresh.later_sums[r] = a * (diagonal + offset_);
    largest_weight_ = std::max(largest_weight_, std::abs(a));
  }
  if (is_forgetron_) {
    largest_diagonal_ = std::max(largest_diagonal_, std::abs(diagonal + offset_));
    for (Kept& kept : kept_) {
      const double entry = kernel_row[kept.column] + offset_;
      for_shared_pairs(fresh.own, kept.own, [&](Index r, Index theirs) {
        kept.later_sums[theirs] += fresh.coefficients[r] * entry;
      });
    }
  }
  kept_.push_back(std::move(fresh));
  if (!has_room) forget();
}

void Perceptrons::forget() {
  if (is_forgetron_) {
    for (Index r = 0; r < classes_ - 1; ++r) shrink_for(kept_.front(), r);
    kept_.erase(kept_.begin());
    return;
  }
  // The draw depends on the row's place in the stream, and so not on how that is cut into batches.
  const Index size = std::ssize(kept_);
  Random random(mix_hash(mix_hash(seed_, static_cast<double>(seen_)), static_cast<double>(size)));
  kept_.erase(kept_.begin() + random.below(size - 1));
}

/// Every other row is later than the oldest, so its later sum is f there.
void Perceptrons::shrink_for(const Kept& oldest, Index r) {
  const double coefficient = oldest.coefficients[r];
  if (coefficient == 0) return;
  const double sigma = std::abs(coefficient) / largest_weight_;
  const double scale = largest_weight_ * (largest_diagonal_ > 0 ? largest_diagonal_ : 1);
  const double margin = (coefficient > 0 ? 1 : -1) * oldest.later_sums[r] / scale;
  const double a = sigma * (sigma - 2 * margin);
  const double b = 2 * sigma;
  const Index pair = pair_of_row(oldest.own, r, classes_);
  double& allowance = allowances_[pair];
  allowance += allowance_per_mistake;
  if (a + b <= allowance) {
    allowance -= a + b;
    return;
  }
  // The least root of a·φ² + b·φ = allowance, in a form that does not cancel.
  const double phi = 2 * allowance / (b + std::sqrt(std::max(b * b + 4 * a * allowance, 0.0)));
  allowance = 0;
  const std::array both{oldest.own, r < oldest.own ? r : r + 1};
  for (Kept& kept : kept_) {
    if (kept.own != both[0] && kept.own != both[1]) continue;
    const Index theirs = coefficient_row(kept.own, both[kept.own == both[0] ? 1 : 0]);
    kept.coefficients[theirs] *= phi;
    kept.later_sums[theirs] *= phi;
  }
}

void Perceptrons::write(ModelParts& model) const {
  const Index size = std::ssize(kept_);
  std::vector<Index> by_class = all_indices(size);
  std::ranges::stable_sort(by_class, {}, [&](Index k) { return kept_[k].own; });
  model.support.resize(size);
  model.class_sizes.assign(classes_, 0);
  model.coefficients.resize((classes_ - 1) * size);
  model.intercepts.assign(pair_count(classes_), 0);
  OnlineState& state = model.online.emplace(
      OnlineState{std::vector<Index>(size), std::vector<double>(model.coefficients.size()),
                  allowances_, largest_weight_, largest_diagonal_});
  for (Index j = 0; j < size; ++j) {
    const Kept& kept = kept_[by_class[j]];
    state.queue[by_class[j]] = j;
    model.support[j] = kept.row;
    ++model.class_sizes[kept.own];
    for (Index r = 0; r < classes_ - 1; ++r) {
      model.coefficients[r * size + j] = kept.coefficients[r];
      state.later_sums[r * size + j] = kept.later_sums[r];
      model.intercepts[pair_of_row(kept.own, r, classes_)] += offset_ * kept.coefficients[r];
    }
  }
  Report& report = model.report;
  report.stop_reason = size == rank_ ? StopReason::rank : StopReason::iteration_limit;
  report.rows_used = seen_;
  report.iterations = mistakes_;
}

}  // namespace mercer
