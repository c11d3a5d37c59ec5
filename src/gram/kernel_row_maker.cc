#include "gram/kernel_row_maker.h"

#include <algorithm>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "gram/panels.h"

namespace mercer {

KernelRowMaker::KernelRowMaker(std::shared_ptr<const Source> source, Indices ids, Indices starts,
                               bool keeps_squares)
    : source_(std::move(source)), groups_(starts.size() - 1) {
  parallel_for(std::ssize(groups_), 1, [&](Index g, Index) {
    Group& group = groups_[g];
    group.ids.assign(ids.begin() + starts[g], ids.begin() + starts[g + 1]);
    group.columns = source_->pack(group.ids);
    if (!keeps_squares) return;
    group.square = Buffer<float>(std::ssize(group.ids) * std::ssize(group.ids));
    group.kernel_rows.resize(group.ids.size());
  });
  for (Index g = 0; g < std::ssize(groups_); ++g) {
    if (!groups_[g].ids.empty()) group_by_first_id_[groups_[g].ids.front()] = g;
  }
}

Index KernelRowMaker::packed_bytes(Source::Packing packing, Indices starts) {
  return (packing.bytes_per_column + 8) * (starts.back() + widest_panel * (std::ssize(starts) - 1));
}

Index KernelRowMaker::square_bytes(Indices starts) {
  Index bytes = 0;
  for (std::size_t g = 1; g < starts.size(); ++g) {
    const Index size = starts[g] - starts[g - 1];
    bytes += size * (bytes_of<float> * size + 8);
  }
  return bytes;
}

std::vector<Index> KernelRowMaker::groups_of(Indices ids) const {
  std::vector<Index> groups;
  while (!ids.empty()) {
    const auto found = group_by_first_id_.find(ids.front());
    if (found == group_by_first_id_.end()) return {};
    const std::vector<Index>& own = groups_[found->second].ids;
    if (own.size() > ids.size() || !std::ranges::equal(own, ids.first(own.size()))) return {};
    groups.push_back(found->second);
    ids = ids.subspan(own.size());
  }
  return groups;
}

void KernelRowMaker::write(Indices groups, Indices ids, Indices rows, RowPointers<float> out,
                           Meter& meter) {
  std::vector<Index> others;
  std::vector<float*> others_out;
  std::vector<Index> members;
  std::vector<float*> members_out;
  Index start = 0;
  for (const Index g : groups) {
    Group& group = groups_[g];
    const Index size = std::ssize(group.ids);
    others.clear();
    others_out.clear();
    members.clear();
    members_out.clear();
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const bool is_kept = !group.kernel_rows.empty() && rows[k] >= start && rows[k] < start + size;
      (is_kept ? members : others).push_back(is_kept ? rows[k] - start : ids[rows[k]]);
      (is_kept ? members_out : others_out).push_back(out[k]);
    }
    if (!members.empty()) write_own(group, members, members_out, start, meter);
    if (!others.empty()) {
      meter.charge(std::ssize(others) * size);
      group.columns->write(others, others_out, start, meter);
    }
    start += size;
  }
}

void KernelRowMaker::write_own(Group& group, Indices members, RowPointers<float> out, Index start,
                               Meter& meter) {
  const Index size = std::ssize(group.ids);
  {
    const std::lock_guard lock(group.mutex);
    std::vector<Index> missing;
    for (const Index member : members) {
      if (group.kernel_rows[member] == nullptr) missing.push_back(member);
    }
    if (!missing.empty()) {
      meter.charge(std::ssize(missing) * size);
      const auto kernel_rows =
          row_pointers(&group.square[group.kept * size], std::ssize(missing), size);
      group.columns->write(gather(group.ids, missing), kernel_rows, 0, meter);
      for (std::size_t k = 0; k < missing.size(); ++k)
        group.kernel_rows[missing[k]] = kernel_rows[k];
      group.kept += std::ssize(missing);
    }
  }
  for (std::size_t k = 0; k < members.size(); ++k) {
    std::copy_n(group.kernel_rows[members[k]], size, out[k] + start);
  }
}

}  // namespace mercer
