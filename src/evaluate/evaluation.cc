#include "evaluate/evaluation.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "compute/buffer.h"
#include "compute/parallel.h"
#include "data/matrix_builder.h"
#include "evaluate/clearances.h"
#include "solvers/values.h"
#include "training/limits.h"

namespace mercer {
namespace {

/// Whether the coefficients are a dual point, if the support vectors are all training rows.
bool may_be_dual_point(const ModelParts& model) {
  const Method method = model.report.method;
  if (!model.is_in_kernel_space() || method == Method::nystrom || method == Method::cur)
    return false;
  if (!model.problem.intercept || model.problem.task == Task::one_class) return true;
  std::vector<double> sums(model.intercepts.size());
  std::vector<double> sizes(sums.size());
  Layout(model).for_each([&](Index, Index output, double a) {
    sums[output] += a;
    sizes[output] += std::abs(a);
  });
  return std::ranges::equal(sums, sizes,
                            [](double sum, double size) { return std::abs(sum) <= 1e-11 * size; });
}

}  // namespace

Evaluation::Evaluation(const ModelParts& model, const SolverRows& rows)
    : model_(model),
      rows_(rows),
      cells_(height_ * rows.size(), rows.allocator()),
      norms_(data_.outputs()) {
  is_placed_ = place_coefficients() && model.is_in_kernel_space();
  is_dual_point_ = is_placed_ && may_be_dual_point(model);
}

Evaluation::Evaluation(const Evaluation& other, const SolverRows& rows)
    : model_(other.model_),
      rows_(rows),
      cells_(height_ * rows.size()),
      is_dual_point_(other.is_dual_point_),
      norms_(other.norms_) {}

Index Evaluation::cost() const {
  const Index support = model_.support_vectors.rows();
  Index per_row = support + (model_.fourier ? 2 * model_.fourier->frequencies.rows() : 0);
  for (const Expansion& cell : model_.partition.cells) {
    per_row += cell.support_vectors.rows() / std::ssize(model_.partition.cells);
  }
  return per_row * rows_.comm().sum(rows_.size()) + (needs_norm() ? support * support : 0);
}

/// Gives each support vector's coefficients to the row that it is: its own training row if that
/// still matches, or else any example with its features and class. Returns whether all have one.
bool Evaluation::place_coefficients() {
  const Layout layout(model_);
  if (layout.height() != height_) return false;
  const MatrixView& vectors = model_.support_vectors;
  const std::vector<Index> numbered = rows_.find(model_.support);
  const Examples* examples = data_.is_precomputed() ? nullptr : rows_.examples();
  std::unordered_multimap<std::uint64_t, Index> by_hash;
  Index placed = 0;
  for (const Group& group : layout.groups()) {
    for (Index j = group.begin; j < group.end; ++j) {
      const auto matches = [&](Index k) {
        return k >= 0 &&
               (model_.class_sizes.empty() || data_.find_class(rows_.in_data(k)) == group.number) &&
               (data_.is_precomputed() || same_row(vectors, j, data_.x(), rows_.in_data(k)));
      };
      Index k = matches(numbered[j]) ? numbered[j] : -1;
      if (k < 0 && examples != nullptr) {
        if (by_hash.empty()) {
          const std::vector<std::uint64_t> hashes = hash_rows(data_.x(), examples->rows());
          for (Index e = 0; e < examples->size(); ++e) by_hash.emplace(hashes[e], e);
        }
        auto [same, end] = by_hash.equal_range(hash_rows(vectors, {&j, 1}).front());
        while (same != end && !matches(same->second)) ++same;
        if (same != end) k = same->second;
      }
      if (k < 0) continue;
      ++placed;
      for (Index r = 0; r < height_; ++r) {
        cells_[k * height_ + r].coefficient += model_.coefficients[r * layout.size() + j];
      }
    }
  }
  return rows_.comm().sum(placed) == vectors.rows();
}

void Evaluation::run(Meter& meter, std::optional<Index> most_bytes) {
  const Comm& comm = rows_.comm();
  const Predictor predictor(model_, most_bytes);
  if (needs_norm()) find_norms(predictor, meter);
  // The cost of cells is known only roughly, so the ranks share out what is left of the budget.
  const Index left = meter.evaluations_left().value_or(0) + meter.spent() - comm.sum(meter.spent());
  const double share = to_double(rows_.size()) / to_double(comm.sum(rows_.size()));
  Meter own(meter, Meter::Allowance{share_of(left, share).value_or(0)});
  constexpr Index rows_at_once = 1 << 15;
  for (Index first = 0; first < rows_.size(); first += rows_at_once) {
    const std::vector<Index> batch =
        rows_.in_data(indices_between(first, std::min(first + rows_at_once, rows_.size())));
    predictor.evaluate_in_any_order(data_.x(), batch, own,
                                    [&](Index k, auto values, auto variances) {
                                      const Index own_class = data_.find_class(batch[k]);
                                      for (Index r = 0; r < height_; ++r) {
                                        Cell& cell = cells_[(first + k) * height_ + r];
                                        cell.value = values[data_.output_of(own_class, r)];
                                        cell.variance = variances[data_.output_of(own_class, r)];
                                      }
                                    });
    meter.set_progress(to_double(first) / to_double(rows_.size()));
  }
}

void Evaluation::run(Gram& gram) {
  std::vector<Index> support;
  for (Index e = 0; e < rows_.size(); ++e) {
    const auto own = std::span(cells_).subspan(e * height_, height_);
    if (std::ranges::any_of(own, [](const Cell& cell) { return cell.coefficient != 0; }))
      support.push_back(e);
  }
  // A block would pay for both halves of the support's own square, and pairs for only some of the
  // rest.
  gram.view(support, gram.meter()).retain();
  if (data_.outputs() > 1) {
    std::ignore = gram.product(all_indices(gram.size()), support,
                               std::vector<double>(support.size(), 1), Precision::float64);
  }
  for (Index index = 0; index < data_.outputs(); ++index) {
    const Output output = rows_.output(index);
    Iterate own = point(output, index).iterate();
    Gram part = gram.view(output.examples, gram.meter());
    recompute_values(part, own, all_indices(part.size()), 0);
    for (Index k = 0; k < part.size(); ++k) {
      cells_[place(output, index, k)] = {own.coefficients[k], own.values[k], own.variances[k]};
    }
    if (needs_norm()) norms_[index] = squared_norm(own, deviations);
  }
  used_memo_ = true;
}

/// ‖f‖² = Σ a_j f(z_j) over the support vectors z_j, of which each rank takes a share.
void Evaluation::find_norms(const Predictor& predictor, Meter& meter) {
  const Comm& comm = rows_.comm();
  const Layout layout(model_);
  const std::vector<Group> groups = layout.groups();
  const Index first = layout.size() * comm.rank() / comm.size();
  const Index last = layout.size() * (comm.rank() + 1) / comm.size();
  const auto output_of = [&](Index j, Index r) {
    return layout.output(*std::ranges::upper_bound(groups, j, {}, &Group::end), r);
  };
  std::vector<SquaredNorm> terms((last - first) * layout.height());
  const auto keep = [&](Index k, auto values, auto variances) {
    for (Index r = 0; r < layout.height(); ++r) {
      const double a = model_.coefficients[r * layout.size() + first + k];
      const Index output = output_of(first + k, r);
      terms[k * layout.height() + r] = {a * values[output],
                                        std::abs(a) * deviations * std::sqrt(variances[output])};
    }
  };
  if (data_.is_precomputed()) {
    predictor.evaluate_in_any_order(data_.x(), model_.support, meter, keep);
  } else {
    predictor.evaluate_in_any_order(model_.support_vectors, indices_between(first, last), meter,
                                    keep);
  }
  for (Index at = 0; at < std::ssize(terms); ++at) {
    SquaredNorm& norm = norms_[output_of(first + at / layout.height(), at % layout.height())];
    norm.value += terms[at].value;
    norm.error += terms[at].error;
  }
  for (SquaredNorm& norm : norms_) norm = {comm.sum(norm.value), comm.sum(norm.error)};
}

Iterate Evaluation::Point::iterate() const {
  Iterate result;
  result.coefficients.assign(coefficients.begin(), coefficients.end());
  result.values.assign(values.begin(), values.end());
  result.variances.assign(variances.begin(), variances.end());
  result.intercept = intercept;
  return result;
}

Index Evaluation::place(const Output& output, Index index, Index k) const {
  if (!data_.classifies()) return output.examples[k] * height_ + index;
  const auto [i, j] = data_.pair_of(index);
  return output.examples[k] * height_ +
         (output.problem.targets[k] > 0 ? coefficient_row(i, j) : coefficient_row(j, i));
}

Evaluation::Point Evaluation::point(const Output& output, Index index) const {
  const Subproblem& problem = output.problem;
  Point result{problem.zeros(), problem.zeros(), problem.zeros(), model_.intercepts[index]};
  for (Index k = 0; k < problem.size(); ++k) {
    const Cell& cell = cells_[place(output, index, k)];
    result.coefficients[k] = cell.coefficient;
    result.values[k] = cell.value;
    result.variances[k] = cell.variance;
  }
  return result;
}

std::vector<Bounds> Evaluation::bounds() const {
  std::vector<Bounds> result(data_.outputs());
  const auto bound = [&](Index index) {
    const Output output = rows_.output(index);
    Point at = point(output, index);
    if (!is_dual_point_) std::ranges::fill(at.coefficients, 0.0);
    result[index] =
        output.problem.form == Form::plain
            ? plain_bounds(output.problem, {at.coefficients, at.values, at.variances, at.intercept},
                           deviations, norms_[index])
            : bounds_of(output.problem, at.iterate(), deviations, norms_[index]);
  };
  if (rows_.examples() != nullptr) {
    parallel_for(data_.outputs(), 1, [&](Index index, Index) { bound(index); });
  } else {
    for (Index index = 0; index < data_.outputs(); ++index) bound(index);
  }
  return result;
}

std::vector<double> Evaluation::clearances() const {
  Clearances clearances(rows_.size());
  for (Index index = 0; index < data_.outputs(); ++index) {
    const Output output = rows_.output(index);
    const Point at = point(output, index);
    clearances.include(output, at.values, at.intercept);
  }
  return std::move(clearances).take();
}

Evaluation Evaluation::on(const Examples& examples, std::span<const Cell> gathered) const {
  Evaluation whole(*this, SolverRows(examples));
  const std::vector<Index>& weighted = examples.set().weighted_rows();
  for (Index k = 0; k < examples.size(); ++k) {
    const Index place = std::ranges::lower_bound(weighted, examples.rows()[k]) - weighted.begin();
    std::ranges::copy(gathered.subspan(place * height_, height_), &whole.cells_[k * height_]);
  }
  return whole;
}

}  // namespace mercer
