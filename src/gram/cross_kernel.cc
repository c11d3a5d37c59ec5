#include "gram/cross_kernel.h"

#include <algorithm>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "data/matrix_builder.h"
#include "gram/strip.h"
#include "kernels/kernels.h"

namespace mercer {
namespace {

constexpr Index cross_chunk = 1 << 20;

}  // namespace

CrossKernel::CrossKernel(const Kernel& kernel, const MatrixView& points)
    : points_(points), columns_(all_indices(points.rows())) {
  if (!has_formula(kernel)) {
    given_.emplace(kernel, cross_chunk);
    if (!std::holds_alternative<Precomputed>(kernel)) return;
    for (Index& column : columns_) column = static_cast<Index>(value_at(points, column, 0));
    return;
  }
  prepared_ = std::make_shared<const Points>(points, columns_, kernel);
  const Points& prepared = *prepared_;
  const Index most = Panels<double>::most_columns(prepared.geometry());
  for (Index first = 0; first < size(); first += most) {
    runs_.emplace_back(prepared, Indices(columns_).subspan(first, std::min(most, size() - first)));
  }
}

void CrossKernel::block(const MatrixView& x, Indices rows, RowPointers<double> out,
                        Meter& meter) const {
  if (given_) {
    given_->block(x, rows, points_, columns_, out, meter);
    return;
  }
  meter.charge(std::ssize(rows) * size());
  if (!prepared_ || runs_.empty()) return;
  const Points& reference = *prepared_;
  parallel_for(std::ssize(rows), strip_rows, [&](Index begin, Index end) {
    meter.check();
    const Points points(x, {rows.begin() + begin, rows.begin() + end}, reference);
    const std::vector<Index> all = all_indices(end - begin);
    Strip<double> strip(points, runs_.front().routines(), end - begin);
    strip.load(all);
    Index first = 0;
    for (const Panels<double>& run : runs_) {
      strip.write(run, {out.data() + begin, first, false});
      first += run.columns();
    }
  });
}

std::vector<double> CrossKernel::diagonal(const MatrixView& x, Meter& meter) const {
  const Points& reference = *prepared_;
  meter.charge(reference.geometry().has_free_diagonal() ? 0 : x.rows());
  std::vector<double> values(x.rows());
  parallel_for(x.rows(), 1024, [&](Index begin, Index end) {
    const Points points(x, indices_between(begin, end), reference);
    for (Index i = begin; i < end; ++i)
      values[i] = points.geometry().diagonal(points.sizes(i - begin));
  });
  return values;
}

void CrossKernel::for_each_row(
    const MatrixView& x, Indices rows, Meter& meter,
    const std::function<void(Index, std::span<const double>)>& visit) const {
  // Tiles make a strip on each thread. Any other kernel is asked for one large block at a time.
  const Index most = given_ ? 1 + cross_chunk / (size() + 1) : strip_rows;
  const auto run = [&](Index from, Index to) {
    Buffer<double> chunk(std::min(most, to - from) * size());
    const std::vector<double*> kernel_rows =
        row_pointers(chunk.data(), std::min(most, to - from), size());
    for (Index first = from; first < to; first += most) {
      const Index count = std::min(most, to - first);
      block(x, rows.subspan(first, count), kernel_rows, meter);
      for (Index i = 0; i < count; ++i) visit(first + i, {kernel_rows[i], columns_.size()});
    }
  };
  parallel_for(std::ssize(rows), given_ ? std::ssize(rows) + 1 : 4 * strip_rows, run);
}

}  // namespace mercer
