#include "training/deal.h"

#include <cstring>
#include <numeric>

#include "compute/buffer.h"

namespace mercer {
namespace {

/// A record is the row's number, its weight and its targets, and then its features.
Index head_words(const Rows& data) { return 2 + std::ssize(data.targets(0)); }

}  // namespace

Deal::Deal(const Rows& data, Index groups, const std::function<Index(Index)>& group_of,
           RowAllocator<char> allocator, Meter& meter)
    : data_(data), records_(allocator), starts_(groups + 1), totals_(2 * groups) {
  const auto for_each_dealt = [&](auto visit) {
    for (Index row = 0; row < data.rows(); ++row) {
      if (row % 65536 == 65535) meter.check();
      if (const Index group = group_of(row); group >= 0) visit(row, group);
    }
  };
  for_each_dealt([&](Index row, Index group) {
    const Index bytes = row_bytes(data.x(), row);
    starts_[group + 1] += 8 * head_words(data) + bytes;
    totals_[2 * group] += 1;
    totals_[2 * group + 1] += static_cast<double>(bytes);
  });
  data.comm().add_up(totals_);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  records_.reserve(starts_.back());
  // Growing it in steps lets a deadline in.
  while (std::ssize(records_) < starts_.back()) {
    records_.resize(std::min<Index>(starts_.back(), std::ssize(records_) + (16 << 20)));
    if (std::ssize(records_) < starts_.back()) meter.check();
  }
  std::vector<Index> next = starts_;
  std::string record;
  for_each_dealt([&](Index row, Index group) {
    const auto put = [&](double word) {
      record.append(reinterpret_cast<char*>(&word), sizeof word);
    };
    record.clear();
    put(static_cast<double>(data.first_row() + row));
    put(data.given_weight(row));
    std::ranges::for_each(data.targets(row), put);
    put_row(record, data.x(), row);
    std::ranges::copy(record, records_.begin() + next[group]);
    next[group] += std::ssize(record);
  });
}

Piece Deal::collect(const std::function<Index(Index)>& group_for) const {
  const Comm& comm = data_.comm();
  // Sorted data may leave one rank with every group's rows, so they go a slice at a time.
  const Index slice = std::max<Index>(1 << 16, (Index{8} << 20) / comm.size());
  const auto records_of = [&](Index group) {
    if (group < 0) return std::string_view();
    return std::string_view(records_.data(), records_.size())
        .substr(starts_[group], starts_[group + 1] - starts_[group]);
  };
  const Index own = group_for(comm.rank());
  std::vector<std::string> received(comm.size());
  for (std::size_t from = 0; !comm.is_alone(); from += slice) {
    std::vector<std::string> parcels(comm.size());
    bool has_any = false;
    for (Index k = 0; k < comm.size(); ++k) {
      const std::string_view all = records_of(k == comm.rank() ? -1 : group_for(k));
      parcels[k] = all.substr(std::min(from, all.size()), slice);
      has_any = has_any || !parcels[k].empty();
    }
    if (!comm.any(has_any)) break;
    parcels = comm.exchange(std::move(parcels));
    for (Index k = 0; k < comm.size(); ++k) received[k] += parcels[k];
  }

  const Index count = own < 0 ? 0 : rows(own);
  MatrixBuilder builder(data_.x(), own < 0 ? 0 : static_cast<Index>(totals_[2 * own + 1]));
  std::vector<double> head(head_words(data_));
  Piece piece;
  piece.rows.reserve(count);
  piece.weights.reserve(count);
  piece.y.reserve(count * (head.size() - 2));
  for (Index k = 0; k < comm.size(); ++k) {
    const std::string theirs = std::move(received[k]);
    for (std::string_view bytes = k == comm.rank() ? records_of(own) : theirs; !bytes.empty();) {
      std::memcpy(head.data(), bytes.data(), 8 * head.size());
      bytes.remove_prefix(8 * head.size());
      piece.rows.push_back(static_cast<Index>(head[0]));
      piece.weights.push_back(head[1]);
      piece.y.insert(piece.y.end(), head.begin() + 2, head.end());
      builder.take_row(bytes);
    }
  }
  piece.x = std::move(builder).finish();
  return piece;
}

}  // namespace mercer
