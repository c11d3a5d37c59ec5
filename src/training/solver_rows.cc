#include "training/solver_rows.h"

#include <algorithm>

#include "model/problem.h"

namespace mercer {

SolverRows::SolverRows(const Rows& data, RowAllocator<double> allocator)
    : data_(data), size_(data.rows()), allocator_(allocator) {
  if (data.total_weighted() == data.total_rows()) return;
  weighted_ = std::make_shared<RowVector<Index>>(allocator);
  weighted_->reserve(size_);
  for (Index row = 0; row < data.rows(); ++row) {
    if (data.find_weight(row) > 0) weighted_->push_back(row);
  }
  size_ = std::ssize(*weighted_);
}

std::vector<Index> SolverRows::in_data(Indices some) const {
  std::vector<Index> rows(some.size());
  std::ranges::transform(some, rows.begin(), [&](Index k) { return in_data(k); });
  return rows;
}

std::vector<Index> SolverRows::find(Indices numbers) const {
  if (examples_ != nullptr) return examples_->find(numbers);
  std::vector<Index> places;
  for (const Index number : numbers) {
    const Index row = number - data_.first_row();
    const Index k =
        weighted_ ? std::ranges::lower_bound(*weighted_, row) - weighted_->begin() : row;
    places.push_back(k >= 0 && k < size_ && in_data(k) == row ? k : -1);
  }
  return places;
}

Output SolverRows::output(Index index) const {
  if (examples_ != nullptr) return examples_->output(index);
  Output output{blank_subproblem(data_.problem()), RowVector<Index>(allocator_), {}};
  Subproblem& problem = output.problem;
  problem.c = cost_of(data_.problem(), data_.total_rows(), data_.classifies() ? 0 : index);
  problem.comm = data_.comm();
  problem.targets = problem.weights = RowVector<double>(allocator_);
  problem.targets.reserve(size_);
  problem.weights.reserve(size_);
  output.examples.reserve(size_);
  const auto [i, j] = data_.classifies() ? data_.pair_of(index) : std::pair<Index, Index>();
  for (Index k = 0; k < size_; ++k) {
    const Index row = in_data(k);
    const Index own = data_.find_class(row);
    if (own != i && own != j) continue;
    output.examples.push_back(k);
    problem.targets.push_back(!data_.classifies() ? data_.targets(row)[index] : own == i ? 1 : -1);
    problem.weights.push_back(data_.weight_in(own, row));
  }
  return output;
}

}  // namespace mercer
