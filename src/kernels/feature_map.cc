#include "kernels/feature_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/parallel.h"
#include "compute/vectors.h"
#include "data/matrix_rows.h"
#include "kernels/kernels.h"
#include "kernels/rules.h"

namespace mercer {
namespace {

template <class... Values>
void demand(bool holds, fmt::format_string<Values...> complaint, Values&&... values) {
  if (!holds) throw std::invalid_argument(fmt::format(complaint, std::forward<Values>(values)...));
}

/// The columns that it reads, or 0 if it suits any number.
Index inputs_of(const Factor& factor) {
  if (!factor.columns.empty()) return std::ssize(factor.columns);
  if (!factor.warps.empty()) return std::ssize(factor.warps);
  return factor.map.empty() ? std::ssize(factor.gammas) : std::ssize(factor.map.front());
}

Index features_of(const Factor& factor) {
  return factor.map.empty() ? inputs_of(factor) : std::ssize(factor.map);
}

void check_warp(const Warp& warp) {
  demand(warp.knots.size() == warp.values.size() && warp.knots.size() != 1,
         "a warp needs at least two knots and a value for each, not {} and {}", warp.knots.size(),
         warp.values.size());
  demand(are_finite(warp.knots) && are_finite(warp.values), "a warp's numbers must be finite");
  demand(std::ranges::adjacent_find(warp.knots, std::greater_equal()) == warp.knots.end(),
         "a warp's knots must rise");
}

}  // namespace

void check_factor(const Factor& factor) {
  const KernelRules rules = kernel_rules(factor.kernel);
  demand(rules.formula && !std::holds_alternative<Composite>(factor.kernel),
         "a {} kernel cannot be a factor of another", rules.name);
  check_kernel(factor.kernel);
  for (const Index column : factor.columns) {
    demand(column >= 0 && column < max_columns, "a kernel cannot read column {}", column);
  }
  const Index inputs = inputs_of(factor);
  demand(factor.warps.empty() || std::ssize(factor.warps) == inputs,
         "the kernel has {} warps for {} columns", factor.warps.size(), inputs);
  std::ranges::for_each(factor.warps, check_warp);
  for (const std::vector<double>& row : factor.map) {
    demand(std::ssize(row) == inputs && inputs > 0,
           "a row of the kernel's map has {} numbers for {} columns", row.size(), inputs);
    demand(are_finite(row), "the numbers of a kernel's map must be finite");
  }
  demand(rules.takes_negatives || (factor.warps.empty() && factor.map.empty()),
         "the {} kernel takes no negative features, and so no warp or map", rules.name);
  if (factor.gammas.empty()) return;
  demand(has_gamma(factor.kernel), "the {} kernel has no gamma", rules.name);
  demand(std::ssize(factor.gammas) == features_of(factor),
         "the kernel has {} gammas for {} features", factor.gammas.size(), features_of(factor));
  for (const double gamma : factor.gammas) {
    demand(std::isfinite(gamma) && gamma >= 0, "gamma must be finite and at least 0, not {}",
           gamma);
  }
}

void check_width(const Factor& factor, Index columns) {
  if (factor.columns.empty()) {
    const Index inputs = inputs_of(factor);
    demand(inputs == 0 || inputs == columns,
           "X has {} columns, but the kernel's gammas, warps or map are for {}", columns, inputs);
    return;
  }
  const Index last = std::ranges::max(factor.columns);
  demand(last < columns, "X has {} columns, but the kernel reads column {} (from 0)", columns,
         last);
}

bool is_plain(const Factor& factor) { return inputs_of(factor) == 0; }

PlaceOnWarp place_on(const Warp& warp, double value) {
  const std::vector<double>& knots = warp.knots;
  const auto next = std::upper_bound(knots.begin() + 1, knots.end() - 1, value);
  // Halves keep the differences of the largest numbers finite.
  const double share = (value / 2 - next[-1] / 2) / (*next / 2 - next[-1] / 2);
  return {static_cast<std::size_t>(next - knots.begin() - 1), share > 0 ? std::min(share, 1.0) : 0};
}

double warped(const Warp& warp, double value) {
  if (warp.knots.empty()) return value;
  const auto [piece, share] = place_on(warp, value);
  return std::lerp(warp.values[piece], warp.values[piece + 1], share);
}

double scale_for(const Kernel& kernel, double gamma) {
  const auto scale_at = [&](double own) {
    KernelParameters values = parameters(kernel);
    values.gamma = own;
    return kernel_rules(with_parameters(kernel, values)).formula.value().scale;
  };
  return scale_at(gamma) / scale_at(1);
}

FeatureMap::FeatureMap(Factor factor)
    : factor_(std::move(factor)), inputs_(inputs_of(factor_)), features_(features_of(factor_)) {
  for (const Index column : factor_.columns) places_.emplace_back(column, places_.size());
  std::ranges::sort(places_);
  for (const double gamma : factor_.gammas) scales_.push_back(scale_for(factor_.kernel, gamma));
  for (Index input = 0; input < inputs_ && !factor_.map.empty(); ++input) {
    for (Index f = 0; f < features_; ++f) images_.push_back(factor_.map[f][input] * scale(f));
  }
}

template <class Visitor>
void FeatureMap::for_each_place(Index column, Visitor&& visit) const {
  if (places_.empty() && column < inputs_) visit(column);
  for (auto found = std::ranges::lower_bound(places_, std::pair(column, Index{0}));
       found != places_.end() && found->first == column; ++found) {
    visit(found->second);
  }
}

template <class Visitor>
void FeatureMap::for_each_input(const MatrixView& x, Index row, Visitor&& visit) const {
  if (x.is_sparse() || places_.empty()) {
    for_each_nonzero(x, row, [&](Index column, double value) {
      for_each_place(column, [&](Index place) { visit(place, value); });
    });
    return;
  }
  for (const auto& [column, place] : places_) {
    if (column < x.columns()) visit(place, value_at(x, row, column));
  }
}

Matrix FeatureMap::apply_sparse(const MatrixView& x, Indices rows) const {
  std::vector<double> values;
  std::vector<Index> indices;
  std::vector<Index> offsets{0};
  std::vector<std::pair<Index, double>> entries;
  for (const Index row : rows) {
    entries.clear();
    for_each_input(x, row,
                   [&](Index f, double value) { entries.emplace_back(f, value * scale(f)); });
    std::ranges::sort(entries);
    for (const auto& [feature, value] : entries) {
      indices.push_back(feature);
      values.push_back(value);
    }
    offsets.push_back(std::ssize(values));
  }
  values.shrink_to_fit();
  indices.shrink_to_fit();
  return {std::move(values), std::move(indices), std::move(offsets), features_};
}

Matrix FeatureMap::apply(const MatrixView& x, Indices rows) const {
  const bool is_warped = !factor_.warps.empty();
  if (x.is_sparse() && !is_warped && images_.empty()) return apply_sparse(x, rows);
  std::vector<double> values(rows.size() * features_);
  const Index work = stored_per_row(x) * (images_.empty() ? 16 : 16 + features_);
  parallel_for(std::ssize(rows), grain_for(work), [&](Index begin, Index end) {
    std::vector<double> inputs(is_warped ? inputs_ : 0);
    for (Index i = begin; i < end; ++i) {
      double* features = &values[i * features_];
      const auto add = [&](Index place, double value) {
        if (images_.empty()) {
          features[place] = value * scale(place);
        } else {
          add_scaled(features, value, &images_[place * features_], features_);
        }
      };
      if (!is_warped) {
        for_each_input(x, rows[i], add);
        continue;
      }
      std::ranges::fill(inputs, 0);
      for_each_input(x, rows[i], [&](Index place, double value) { inputs[place] = value; });
      for (Index k = 0; k < inputs_; ++k) add(k, warped(factor_.warps[k], inputs[k]));
    }
  });
  return {std::move(values), std::ssize(rows), features_};
}

double FeatureMap::distance(Index column, double a, double b) const {
  double total = 0;
  for_each_place(column, [&](Index place) {
    const double apart = factor_.warps.empty()
                             ? a - b
                             : warped(factor_.warps[place], a) - warped(factor_.warps[place], b);
    const double* image = images_.empty() ? nullptr : &images_[place * features_];
    total += std::abs(apart) *
             (image != nullptr ? std::sqrt(dot(image, image, features_)) : scale(place));
  });
  return total;
}

}  // namespace mercer
