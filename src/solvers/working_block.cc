#include "solvers/working_block.h"

#include <algorithm>

#include "compute/parallel.h"
#include "compute/scans.h"

namespace mercer {
namespace {

constexpr Index nobody = -1;

Index padded(Index size) { return round_up(size + 1, scan_padding); }
/// Never a multiple of 256, which would put a whole column in a few of the cache's sets.
Index block_stride(Index size) { return padded(size) + (padded(size) % 256 == 0 ? 16 : 0); }

}  // namespace

template <Real T>
WorkingBlock<T>::WorkingBlock(Gram& gram, Index most_members, bool saves_entries)
    : gram_(gram),
      most_members_(most_members),
      saves_entries_(saves_entries),
      stride_(block_stride(most_members)),
      zeros_(padded(most_members)) {
  std::fill_n(zeros_.data(), padded(most_members), T{0});
}

template <Real T>
Index WorkingBlock<T>::bytes(Index size) {
  return bytes_of<T> * padded(size) * block_stride(size);
}

template <Real T>
void WorkingBlock<T>::assign(std::vector<Index> members) {
  if (!values_) values_ = gram_.borrow(BufferPool::common_size(bytes(most_members_)));
  if (block_.fetch) members_.clear();
  const Index size = std::ssize(members);
  std::ranges::sort(members);
  std::vector<Index> before = members_;
  std::ranges::sort(before);
  std::vector<Index> added;
  std::ranges::set_difference(members, before, std::back_inserter(added));
  if (!saves_entries_ && 4 * std::ssize(added) > size) {
    members_.clear();
    added = members;
  }

  for (Index& member : members_) {
    if (!std::ranges::binary_search(members, member)) member = nobody;
  }
  std::vector<Index> holes;
  close_up(size, holes);
  for (std::size_t k = 0; k < holes.size(); ++k) members_[holes[k]] = added[k];
  compute(holes);

  kernel_rows_.clear();
  for (Index k = 0; k < size; ++k) {
    std::fill(kernel_row(k) + size, kernel_row(k) + padded(size), T{0});
    kernel_rows_.push_back(kernel_row(k));
  }
  kernel_rows_.push_back(zeros_.data());
  block_ = {kernel_rows_, padded(size)};
}

/// Moves the members that are beyond `size` into empty places, and lists the places that are left.
template <Real T>
void WorkingBlock<T>::close_up(Index size, std::vector<Index>& holes) {
  const Index old_size = std::ssize(members_);
  members_.resize(std::max(size, old_size), nobody);
  for (Index k = 0; k < size; ++k) {
    if (members_[k] == nobody) holes.push_back(k);
  }
  std::vector<std::pair<Index, Index>> moves;
  for (Index from = size; from < old_size; ++from) {
    if (members_[from] == nobody) continue;
    moves.emplace_back(from, holes.back());
    members_[holes.back()] = members_[from];
    std::copy_n(kernel_row(from), old_size, kernel_row(holes.back()));
    holes.pop_back();
  }
  members_.resize(size);
  parallel_for(moves.empty() ? 0 : size, grain_for(4 * std::ssize(moves)),
               [&](Index begin, Index end) {
                 for (Index k = begin; k < end; ++k) {
                   if (members_[k] == nobody) continue;
                   for (const auto& [from, to] : moves) kernel_row(k)[to] = kernel_row(k)[from];
                 }
               });
}

/// Fills the kernel rows of those places and, by symmetry, their columns.
template <Real T>
void WorkingBlock<T>::compute(Indices holes) {
  if (holes.empty()) return;
  std::vector<T*> kernel_rows;
  for (const Index k : holes) kernel_rows.push_back(kernel_row(k));
  gram_.block<T>(gather(members_, holes), members_, kernel_rows);

  std::vector<Index> kept;
  std::ranges::set_difference(all_indices(std::ssize(members_)), holes, std::back_inserter(kept));
  constexpr Index together = 8;  // Kernel rows that share the cache lines of the others.
  parallel_for(std::ssize(kept), 2 * together * grain_for(4 * together * std::ssize(holes)),
               [&](Index begin, Index end) {
                 for (Index first = begin; first < end; first += together) {
                   const Indices group =
                       Indices(kept).subspan(first, std::min(together, end - first));
                   for (const Index j : holes) {
                     for (const Index i : group) kernel_row(i)[j] = kernel_row(j)[i];
                   }
                 }
               });
}

template <Real T>
void WorkingBlock<T>::assign_all() {
  if constexpr (std::is_same_v<T, float>) {
    if (block_.fetch) return;
    const std::vector<double>& diagonal = gram_.diagonal();
    members_ = all_indices(gram_.size());
    zeros_ = Buffer<T>(padded(gram_.size()));
    std::fill_n(zeros_.data(), padded(gram_.size()), T{0});
    kernel_rows_.assign(gram_.size(), nullptr);
    kernel_rows_.push_back(zeros_.data());
    auto fetch = [this, found = std::vector<const T*>()](Indices rows) mutable {
      found.resize(rows.size());
      gram_.kernel_rows(rows, found);
      for (std::size_t k = 0; k < rows.size(); ++k) kernel_rows_[rows[k]] = found[k];
    };
    block_ = {kernel_rows_, gram_.row_stride(), diagonal, fetch, gram_.rows_at_once().value_or(1)};
  }
}

template class WorkingBlock<float>;
template class WorkingBlock<double>;

}  // namespace mercer
