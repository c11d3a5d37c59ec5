#include "training/sharded_kernel.h"

#include <algorithm>

#include "compute/dense.h"
#include "data/matrix_builder.h"

namespace mercer {
namespace {

Points all_points(const MatrixView& x, const Points& reference) {
  return {x, all_indices(x.rows()), reference};
}

/// The sample, and each rank's largest row in each factor, so that the geometry allows for those.
Matrix with_largest_rows(const Rows& data, const MatrixView& sample) {
  const Points own =
      all_points(data.x(), Points(sample, all_indices(sample.rows()), data.problem().kernel));
  std::string rows;
  for (Index k = 0; k < own.geometry().sizes_per_row(); ++k) {
    Index largest = 0;
    for (Index i = 0; i < own.count(); ++i) {
      if (own.sizes(i)[k] > own.sizes(largest)[k]) largest = i;
    }
    put_row(rows, data.x(), largest);
  }
  MatrixBuilder builder(sample, matrix_bytes(sample));
  builder.add(sample, 0, sample.rows());
  for (std::string_view theirs : data.comm().to_all(rows)) {
    while (!theirs.empty()) builder.take_row(theirs);
  }
  return std::move(builder).finish();
}

/// A kernel row for each of the `columns`.
template <Real T>
void put_block(std::string& reply, Side rows, Side columns, Meter& meter) {
  const Index count = std::ssize(rows.indices);
  std::vector<T> block(count * columns.indices.size());
  if (count > 0)
    write_tiles<T>(columns, rows, row_pointers(block.data(), std::ssize(columns.indices), count),
                   meter);
  put_values<T>(reply, block);
}

}  // namespace

class ShardedKernel::RemoteSource final : public Source {
 public:
  RemoteSource(ShardedKernel& kernel, std::vector<Index> places)
      : kernel_(kernel), places_(std::move(places)) {}

  [[nodiscard]] Traits traits() const override {
    // A cache would bring the columns, and so the work, to the leader.
    const double cycles = geometry().cycles / static_cast<double>(kernel_.comm_.size());
    return {.size = std::ssize(places_),
            .is_free = false,
            .has_free_diagonal = geometry().has_free_diagonal(),
            .fastest = kernel_.suits_float32_ ? Precision::float32 : Precision::float64,
            .cycles_per_entry = std::min(cycles, Traits::cheap_cycles),
            .is_remote = true};
  }
  [[nodiscard]] Index order_key(Index i) const override { return places_[i]; }
  void diagonal(Indices rows, double* out, Meter& /*meter*/) const override {
    for (const Index i : rows) *out++ = geometry().diagonal(sizes(i));
  }
  [[nodiscard]] RowRounding rounding(Index i, Precision precision) const override {
    return geometry().rounding(sizes(i), precision);
  }
  [[nodiscard]] double magnitude(Index j) const override { return geometry().magnitude(sizes(j)); }

  void block(Indices rows, Indices columns, RowPointers<float> out, Meter& meter) const override {
    write_block(gather(places_, rows), gather(places_, columns), out, meter);
  }
  void block(Indices rows, Indices columns, RowPointers<double> out, Meter& meter) const override {
    write_block(gather(places_, rows), gather(places_, columns), out, meter);
  }

  Index product(Indices rows, Indices columns, Precision precision, ProductArrays arrays,
                Meter& meter) const override {
    const std::vector<Index> wanted = gather(places_, rows);
    const std::vector<std::vector<Index>> own = kernel_.by_owner(wanted);
    const Index width = std::ssize(columns);
    Index skipped = 0;
    for (Index first = 0; first < width; first += kernel_.columns_at_once_) {
      const Index count = std::min(kernel_.columns_at_once_, width - first);
      std::vector<double> vectors;
      for (Index r = 0; r < arrays.count; ++r) {
        const auto run = arrays.vectors.subspan(r * width + first, count);
        vectors.insert(vectors.end(), run.begin(), run.end());
      }
      const auto replies =
          kernel_.ask({Order::product, precision, arrays.count, arrays.negligible}, wanted, own,
                      gather(places_, columns.subspan(first, count)), vectors, meter);
      for (std::size_t k = 0; k < replies.size(); ++k) {
        std::string_view reply = replies[k];
        skipped += take_values<Index>(reply).front();
        for (double* totals : {arrays.sums, arrays.squares}) {
          const std::vector<double> theirs = take_values<double>(reply);
          for (Index r = 0, at = 0; r < arrays.count; ++r) {
            for (const Index i : own[k]) totals[r * rows.size() + i] += theirs[at++];
          }
        }
      }
    }
    return skipped;
  }

  [[nodiscard]] Faster compact(Indices rows, Index most_bytes) const override {
    const Index bytes = bytes_of<Index> * std::ssize(rows);
    if (bytes > most_bytes) return {};
    return {std::make_shared<RemoteSource>(kernel_, gather(places_, rows)), bytes};
  }

 private:
  [[nodiscard]] const Geometry& geometry() const { return kernel_.reference_.geometry(); }
  [[nodiscard]] Geometry::Sizes sizes(Index i) const {
    const Index count = geometry().sizes_per_row();
    return Geometry::Sizes(kernel_.sizes_).subspan(places_[i] * count, count);
  }

  template <Real T>
  void write_block(Indices rows, Indices columns, RowPointers<T> out, Meter& meter) const {
    if (rows.empty() || columns.empty()) return;
    if (std::max(std::ssize(rows), std::ssize(columns)) <= kernel_.columns_at_once_) {
      const Matrix x = kernel_.fetch_places(rows);
      const Matrix z = std::ranges::equal(rows, columns) ? x : kernel_.fetch_places(columns);
      write_tiles<T>({all_points(x, kernel_.reference_), all_indices(x.rows())},
                     {all_points(z, kernel_.reference_), all_indices(z.rows())}, out, meter);
      return;
    }
    // The longer side stays with its owners.
    const bool is_tall = rows.size() > columns.size();
    const Indices staying = is_tall ? rows : columns;
    const Indices sent = is_tall ? columns : rows;
    const std::vector<std::vector<Index>> own = kernel_.by_owner(staying);
    const Index step =
        std::clamp<Index>((1 << 20) / std::ssize(staying), 1, kernel_.columns_at_once_);
    for (Index first = 0; first < std::ssize(sent); first += step) {
      const Index count = std::min(step, std::ssize(sent) - first);
      const auto replies = kernel_.ask({Order::block, precision_of<T>}, staying, own,
                                       sent.subspan(first, count), {}, meter);
      for (std::size_t k = 0; k < replies.size(); ++k) {
        std::string_view reply = replies[k];
        const std::vector<T> theirs = take_values<T>(reply);
        const Index length = std::ssize(own[k]);
        for (Index j = 0; j < count; ++j) {
          for (Index at = j * length; const Index i : own[k])
            (is_tall ? out[i][first + j] : out[first + j][i]) = theirs[at++];
        }
      }
    }
  }

  ShardedKernel& kernel_;
  std::vector<Index> places_;
};

ShardedKernel::ShardedKernel(const Rows& data, const MatrixView& sample, Meter& meter)
    : data_(data),
      typical_(with_largest_rows(data, sample)),
      reference_(typical_, all_indices(typical_.rows()), data.problem().kernel),
      own_(all_points(data.x(), reference_)),
      order_(all_indices(own_.count())),
      locality_(Locality::of(own_, meter)),
      suits_float32_(!comm_.any(!own_.suits_float32())),
      columns_at_once_(std::clamp<Index>(
          (Index{32} << 20) * sample.rows() / (matrix_bytes(sample) + 1), 256, 4096)) {
  if (locality_) {
    for (Index i = 0; i < own_.count(); ++i) order_[locality_->place(i)] = i;
    locality_ = locality_->subset(order_);
    own_ = reference_;  // The old points go first, for their memory.
    own_ = Points(data.x(), order_, reference_);
  }
  std::vector<Index> places(own_.count());
  std::vector<double> sizes;
  sizes.reserve(own_.count() * own_.geometry().sizes_per_row());
  for (Index k = 0; k < own_.count(); ++k) {
    places[order_[k]] = data.first_row() + k;
    std::ranges::copy(own_.sizes(k), std::back_inserter(sizes));
  }
  places_ = comm_.gather<Index>(places);
  sizes_ = comm_.gather<double>(sizes);
}

Index ShardedKernel::owner_of(Index place) const {
  return std::ranges::upper_bound(data_.starts(), place) - data_.starts().begin() - 1;
}

std::vector<std::vector<Index>> ShardedKernel::by_owner(Indices places) const {
  std::vector<std::vector<Index>> own(comm_.size());
  for (Index i = 0; i < std::ssize(places); ++i) own[owner_of(places[i])].push_back(i);
  return own;
}

std::string ShardedKernel::pack_own(Indices places) const {
  std::string packed;
  for (const Index place : places) {
    if (owner_of(place) == comm_.rank())
      put_row(packed, data_.x(), order_[place - data_.first_row()]);
  }
  return packed;
}

Matrix ShardedKernel::unpack(const std::vector<std::string>& packed, Indices places) const {
  std::vector<std::string_view> left(packed.begin(), packed.end());
  Index bytes = 0;
  for (const std::string& theirs : packed) bytes += std::ssize(theirs);
  MatrixBuilder builder(data_.x(), bytes);
  for (const Index place : places) builder.take_row(left[owner_of(place)]);
  return std::move(builder).finish();
}

std::vector<std::string> ShardedKernel::ask(Request request, Indices rows,
                                            const std::vector<std::vector<Index>>& own,
                                            Indices columns, std::span<const double> vectors,
                                            Meter& meter) {
  std::vector<std::string> parcels(comm_.size());
  for (Index k = 0; k < comm_.size(); ++k) {
    put_values<Request>(parcels[k], {&request, 1});
    put_values<Index>(parcels[k], gather(rows, own[k]));
    put_values<Index>(parcels[k], columns);
    put_values<double>(parcels[k], vectors);
  }
  const std::lock_guard lock(asking_);
  std::vector<std::string> replies;
  comm_.together([&] { replies = answer(std::move(parcels), meter); });
  return replies;
}

std::vector<std::string> ShardedKernel::answer(std::vector<std::string> parcels, Meter& meter) {
  const std::string parcel = std::move(comm_.exchange(std::move(parcels)).front());
  std::string_view bytes = parcel;
  const Request request = take_values<Request>(bytes).front();
  std::vector<Index> rows = take_values<Index>(bytes);
  for (Index& row : rows) row -= data_.first_row();
  const std::vector<Index> columns = take_values<Index>(bytes);
  const std::vector<double> vectors = take_values<double>(bytes);
  is_dismissed_ = request.order == Order::dismiss;
  if (is_dismissed_) return {};
  if (request.order == Order::fetch) return comm_.to_leader(pack_own(columns));

  const Matrix features = unpack(comm_.to_all(pack_own(columns)), columns);
  const Points points = all_points(features, reference_);
  const std::vector<Index> all = all_indices(points.count());
  std::string reply;
  if (request.order == Order::product) {
    std::vector<double> sums(request.count * rows.size());
    std::vector<double> squares(sums.size());
    const Index skipped = multiply_tiles(
        {own_, rows}, {points, all}, locality_, request.precision,
        {vectors, request.count, sums.data(), squares.data(), request.negligible}, meter);
    put_values<Index>(reply, {&skipped, 1});
    put_values<double>(reply, sums);
    put_values<double>(reply, squares);
  } else if (request.precision == Precision::float32) {
    put_block<float>(reply, {own_, rows}, {points, all}, meter);
  } else {
    put_block<double>(reply, {own_, rows}, {points, all}, meter);
  }
  return comm_.to_leader(std::move(reply));
}

void ShardedKernel::serve(Meter& meter) {
  while (!is_dismissed_) {
    try {
      comm_.together([&] { (void)answer(std::vector<std::string>(comm_.size()), meter); });
    } catch (const Interrupted&) {  // The leader's solver has it too, and decides what follows.
    }
  }
}

std::shared_ptr<const Source> ShardedKernel::source(Indices rows) {
  return std::make_shared<RemoteSource>(*this, gather(places_, rows));
}

Matrix ShardedKernel::fetch(Indices rows) { return fetch_places(gather(places_, rows)); }

Matrix ShardedKernel::fetch_places(Indices places) {
  Meter unused;
  return unpack(ask({Order::fetch}, {}, by_owner({}), places, {}, unused), places);
}

void ShardedKernel::dismiss() {
  Meter unused;
  (void)ask({Order::dismiss}, {}, by_owner({}), {}, {}, unused);
}

}  // namespace mercer
