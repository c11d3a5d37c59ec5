#include "training/rows.h"

#include <fmt/core.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

#include "model/model_checks.h"
#include "model/problem.h"

namespace mercer {
namespace {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(format, std::forward<Arguments>(arguments)...));
}

void check_finite(const char* name, std::span<const double> values, Index columns) {
  const auto bad = std::ranges::find_if(values, [](double v) { return !std::isfinite(v); });
  if (bad == values.end()) return;
  refuse("{} contains {} at row {} (from 0)", name, std::isnan(*bad) ? "NaN" : "infinity",
         (bad - values.begin()) / columns);
}

}  // namespace

Rows::Rows(const MatrixView& x, const Targets& y, const Problem& problem,
           std::vector<double> classes, Comm comm, Features features)
    : x_(x), y_(y), problem_(problem), classes_(std::move(classes)), comm_(std::move(comm)) {
  if (is_one_class()) y_ = {{}, y.weights};
  check_shapes();
  if (features == Features::at_hand) check_rows(problem.kernel, x);
  check_shards();
  for (const double count : comm_.each(static_cast<double>(rows()))) {
    starts_.push_back(starts_.back() + static_cast<Index>(count));
  }
  const bool finds_classes = is_classification(problem) && classes_.empty();
  if (finds_classes) find_classes();
  class_totals_ = weigh_classes();
  if (total_weighted_ == 0) refuse("every row's weight is zero or negative: no row is left");
  if (finds_classes && std::ranges::count_if(class_totals_, std::identity()) == 1) {
    refuse("only one class has any positive weight; a classifier needs at least two");
  }
}

Rows Rows::weighted_by(const std::function<double(Index)>& factor) const {
  Rows rest = *this;
  rest.factor_ = [factor, earlier = factor_](Index row) {
    return factor(row) * (earlier ? earlier(row) : 1);
  };
  Index weighted = 0;
  double most = 1;
  for (Index row = 0; row < rows(); ++row) {
    const double own = find_weight(row) > 0 ? factor(row) : 0;
    weighted += own > 0 ? 1 : 0;
    most = std::max(most, own);
  }
  rest.overweight_ *= comm_.most(most);
  rest.total_weighted_ = comm_.sum(weighted);
  return rest;
}

void Rows::check_shapes() const {
  if (x_.rows() == 0 || x_.columns() == 0) {
    refuse("X is {} × {}, but needs at least one row and one feature", x_.rows(), x_.columns());
  }
  if (problem_.task == Task::transform) {
    refuse("a transformer has no objective to fit or to certify");
  }
  check_targets();
  check_problem(problem_, y_.columns);
  if (is_precomputed() && x_.rows() != x_.columns()) {
    refuse("X is {} × {}, but a precomputed kernel needs {} × {}: a column for each training row",
           x_.rows(), x_.columns(), x_.rows(), x_.rows());
  }
}

void Rows::check_shards() const {
  if (comm_.is_alone()) return;
  const bool is_narrow = std::visit(
      [](const auto& stored) { return sizeof(stored.values[0]) == sizeof(float); }, x_.storage());
  const std::vector<std::string> shapes = comm_.to_all(fmt::format(
      "{} {} {} features and {} target(s)", x_.columns(), x_.is_sparse() ? "sparse" : "dense",
      is_narrow ? "float32" : "float64", y_.columns));
  for (std::size_t k = 1; k < shapes.size(); ++k) {
    if (shapes[k] != shapes[0])
      refuse("rank 0 has {}, but rank {} has {}", shapes[0], k, shapes[k]);
  }
}

Index Rows::find_class(Index row) const {
  if (!classifies()) return 0;
  const auto found = std::ranges::lower_bound(classes_, y_.values[row]);
  if (found == classes_.end() || *found != y_.values[row]) {
    refuse("row {} (from 0) has the label {}, which the model does not know", row, y_.values[row]);
  }
  return found - classes_.begin();
}

std::pair<Index, Index> Rows::pair_of(Index output) const {
  const Index count = class_count();
  // Counted from the end, the pairs of the last j + 1 classes are the first j(j + 1)/2.
  const auto from_end = static_cast<double>(pair_count(count) - 1 - output);
  const Index i = count - 2 - static_cast<Index>((std::sqrt(8 * from_end + 1) - 1) / 2);
  return {i, i + 1 + output - pair_index(i, i + 1, count)};
}

Index Rows::outputs() const { return classifies() ? pair_count(class_count()) : y_.columns; }

Index Rows::output_of(Index own, Index r) const {
  return classifies() ? pair_of_row(own, r, class_count()) : r;
}

Matrix Rows::vectors(Indices rows) const {
  if (!is_precomputed()) return take_rows(x_, rows);
  return {std::vector<double>(rows.begin(), rows.end()), std::ssize(rows), 1};
}

ModelParts Rows::blank_model() const {
  ModelParts parts{{.support_vectors = vectors({}),
                    .class_sizes = std::vector<Index>(classes_.size()),
                    .intercepts = std::vector<double>(outputs())}};
  parts.problem = problem_;
  parts.training_rows = total_rows();
  parts.classes = classes_;
  return parts;
}

void Rows::check_targets() const {
  if (y_.columns < 1 || (y_.columns > 1 && is_classification(problem_))) {
    refuse("y has {} columns; a classifier takes one, and regression one or more", y_.columns);
  }
  const Index count = std::ssize(y_.values);
  if (!is_one_class() && (count / y_.columns != rows() || count % y_.columns != 0)) {
    refuse("X has {} rows, but y has {} values in {} column(s)", rows(), y_.values.size(),
           y_.columns);
  }
  if (!y_.weights.empty() && std::ssize(y_.weights) != rows()) {
    refuse("X has {} rows, but there are {} weights", rows(), y_.weights.size());
  }
  check_finite("y", y_.values, y_.columns);
  check_finite("the array of weights", y_.weights, 1);
  const auto huge = std::ranges::find_if(y_.values, [](double v) { return std::abs(v) > 1e150; });
  if (huge != y_.values.end() && !is_classification(problem_)) {
    throw std::overflow_error(
        fmt::format("the target {} overflows float64 when squared; scale y", *huge));
  }
}

void Rows::find_classes() {
  std::set<double> labels;
  const auto include = [&](std::span<const double> values) {
    for (const double label : values) {
      labels.insert(label);
      if (std::ssize(labels) <= max_classes) continue;
      refuse("y has more than {} classes, which is the limit; if it is a quantity, use regression",
             max_classes);
    }
  };
  include(y_.values);
  include(comm_.gather_all<double>(std::vector(labels.begin(), labels.end())));
  if (labels.size() < 2) refuse("y has only one class; a classifier needs at least two");
  for (const auto& [label, weight] : problem_.class_weights) {
    if (!labels.contains(label)) refuse("there is a weight for class {}, which is not in y", label);
  }
  classes_.assign(labels.begin(), labels.end());
}

std::vector<double> Rows::weigh_classes() {
  class_weights_.assign(class_count(), 1);
  for (std::size_t k = 0; k < classes_.size(); ++k) {
    const auto found = problem_.class_weights.find(classes_[k]);
    if (found != problem_.class_weights.end()) class_weights_[k] = found->second;
  }
  std::vector<double> totals(class_count());
  std::vector<double> counts(class_count());
  for (Index row = 0; row < rows(); ++row) {
    const Index own = find_class(row);
    const double weight = weight_in(own, row);
    if (!(weight > 0)) continue;
    totals[own] += weight;
    ++counts[own];
  }
  comm_.add_up(totals);
  comm_.add_up(counts);
  class_counts_ = counts;
  std::erase(counts, 0.0);
  total_weighted_ = static_cast<Index>(std::reduce(counts.begin(), counts.end()));
  if (!counts.empty()) rarest_class_ = static_cast<Index>(std::ranges::min(counts));
  return totals;
}

/// Each class of a pair must hold half of its mass, so the lightest and the heaviest decide.
void Rows::check_nu_is_feasible() const {
  if (!classifies() || !problem_.nu) return;
  std::vector<double> totals = class_totals_;
  std::erase(totals, 0.0);
  const auto [lightest, heaviest] = std::ranges::minmax(totals);
  const double most = 2 * lightest / (lightest + heaviest);
  const double nu = problem_.nu.value_or(0);
  if (nu <= most * (1 + 1e-12)) return;
  refuse(
      "the specified nu is infeasible: it is {}, but classes of weight {:g} and {:g} allow at most "
      "{:g}",
      nu, lightest, heaviest, most);
}

}  // namespace mercer
