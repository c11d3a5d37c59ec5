#include "gram/memo.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compute/dense.h"
#include "kernels/composite.h"

namespace mercer {

/// A block, turned so that its rows are the shorter side, of which there can be the fewer kinds.
class Memo::Request {
 public:
  Request(Memo& memo, Indices ids, Indices rows, Indices columns, RowPointers<double> out,
          const Compute& compute)
      : memo_(memo),
        ids_(ids),
        is_turned_(columns.size() < rows.size()),
        rows_(is_turned_ ? columns : rows),
        elements_(is_turned_ ? rows : columns),
        out_(out),
        compute_(compute) {}

  void fill() {
    std::vector<Gap> gaps{{all_indices(std::ssize(rows_)), all_indices(std::ssize(elements_))}};
    while (!gaps.empty()) {
      // A gap is looked up afresh, as it may hold the mirror image of one that was just filled.
      std::vector<Gap> found = copy_known(gaps.back());
      gaps.pop_back();
      if (found.empty()) continue;
      compute_gap(found.back());
      std::move(found.begin(), found.end() - 1, std::back_inserter(gaps));
    }
  }

 private:
  struct Gap {
    std::vector<Index> rows;
    std::vector<Index> elements;
  };
  /// For each element that a view shares with a gap: its place in the gap, and in the view.
  using Overlap = std::vector<std::pair<Index, Index>>;

  double& at(Index row, Index element) {
    return is_turned_ ? out_[element][row] : out_[row][element];
  }

  /// Returns what is left of the gap.
  std::vector<Gap> copy_known(const Gap& gap) {
    const std::map<Index, Overlap> overlaps = find_overlaps(gap);
    std::map<std::vector<bool>, Gap> by_pattern;
    for (const Index row : gap.rows) {
      std::vector<bool> is_known(gap.elements.size());
      for (const auto [which, number] : memo_.kept_rows_[ids_[rows_[row]]]) {
        const View& view = memo_.views_[which];
        const double* values = view.values + number * view.row_step;
        for (const auto& [place, own] : overlaps.at(which)) {
          at(row, gap.elements[place]) = values[own * view.element_step];
          is_known[place] = true;
        }
      }
      by_pattern[std::move(is_known)].rows.push_back(row);
    }
    std::vector<Gap> left;
    for (auto& [is_known, rest] : by_pattern) {
      for (std::size_t k = 0; k < is_known.size(); ++k) {
        if (!is_known[k]) rest.elements.push_back(gap.elements[k]);
      }
      if (!rest.elements.empty()) left.push_back(std::move(rest));
    }
    return left;
  }

  [[nodiscard]] std::map<Index, Overlap> find_overlaps(const Gap& gap) const {
    std::map<Index, Overlap> overlaps;
    for (const Index row : gap.rows) {
      for (const KeptRow& own : memo_.kept_rows_[ids_[rows_[row]]]) overlaps.try_emplace(own.view);
    }
    const auto place_of = [&](Index k) -> Index& {
      return memo_.places_[ids_[elements_[gap.elements[k]]]];
    };
    for (Index k = 0; k < std::ssize(gap.elements); ++k) place_of(k) = k;
    for (auto& [which, overlap] : overlaps) {
      const std::vector<Index>& across = memo_.views_[which].across;
      for (Index own = 0; own < std::ssize(across); ++own) {
        if (const Index place = memo_.places_[across[own]]; place >= 0)
          overlap.emplace_back(place, own);
      }
    }
    for (Index k = 0; k < std::ssize(gap.elements); ++k) place_of(k) = -1;
    return overlaps;
  }

  void compute_gap(const Gap& gap) {
    const std::vector<Index> rows = gather(rows_, gap.rows);
    const std::vector<Index> columns = gather(elements_, gap.elements);
    std::vector<double> values(rows.size() * columns.size());
    compute_(rows, columns, row_pointers(values.data(), std::ssize(rows), std::ssize(columns)));
    const double* next = values.data();
    for (const Index row : gap.rows) {
      for (const Index element : gap.elements) at(row, element) = *next++;
    }
    memo_.keep(gather(ids_, rows), gather(ids_, columns), std::move(values));
  }

  Memo& memo_;
  Indices ids_;
  bool is_turned_;
  Indices rows_;
  Indices elements_;
  RowPointers<double> out_;
  const Compute& compute_;
};

void Memo::prepare(const Kernel& kernel, std::vector<std::uint64_t> hashes, Index bytes) {
  const std::lock_guard lock(mutex_);
  const auto [gamma, coef0, degree] = parameters(kernel);
  std::string described =
      fmt::format("{} {} {} {}{}", name(kernel), gamma, coef0, degree, identity_of(kernel));
  room_ = bytes;
  const bool goes_on = described == kernel_ && bytes_ <= room_ && hashes_.size() <= hashes.size() &&
                       std::equal(hashes_.begin(), hashes_.end(), hashes.begin());
  if (!goes_on) {
    bytes_ = entries_ = 0;
    values_.clear();
    views_.clear();
    kept_rows_.clear();
  }
  kernel_ = std::move(described);
  hashes_ = std::move(hashes);
  expect_ids(std::ssize(hashes_));
}

void Memo::expect_ids(Index count) {
  kept_rows_.resize(count);
  places_.resize(count, -1);
}

void Memo::fetch(Indices ids, Indices rows, Indices columns, RowPointers<double> out,
                 const Compute& compute) {
  const std::lock_guard lock(mutex_);
  Request(*this, ids, rows, columns, out, compute).fill();
}

void Memo::keep(std::vector<Index> rows, std::vector<Index> columns, std::vector<double> values) {
  const Index width = std::ssize(columns);
  const Index bytes = 8 * std::ssize(values) + 32 * (std::ssize(rows) + width) + 512;
  if (bytes_ + bytes > room_) return;
  bytes_ += bytes;
  adopt(std::move(rows), std::move(columns), values_.emplace_back(std::move(values)).data());
}

void Memo::adopt(std::vector<Index> rows, std::vector<Index> columns, const double* values) {
  const Index width = std::ssize(columns);
  entries_ += std::ssize(rows) * width;
  const auto enter = [&](Indices own, std::size_t view) {
    for (std::size_t k = 0; k < own.size(); ++k) {
      kept_rows_[own[k]].push_back({static_cast<std::int32_t>(view), static_cast<std::int32_t>(k)});
    }
  };
  enter(rows, views_.size());
  enter(columns, views_.size() + 1);
  views_.push_back({values, width, 1, std::move(columns)});
  views_.push_back({values, 1, width, std::move(rows)});
}

}  // namespace mercer
