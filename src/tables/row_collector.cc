#include "tables/row_collector.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace mercer::io {
namespace {

Index most_in_memory(Holding holding) {
  return holding.spills ? 0 : std::numeric_limits<Index>::max();
}

template <SparseIndex I, class From>
void append_shifted(Spool& spool, std::span<const From> values, Index shift) {
  std::vector<I> shifted(values.size());
  std::ranges::transform(values, shifted.begin(),
                         [shift](From value) { return static_cast<I>(value + shift); });
  spool.append_values<I>(shifted);
}

}  // namespace

RowCollector::RowCollector(const EncodingPlan& plan, Index rows, Holding holding)
    : plan_(plan),
      holding_(holding),
      is_sparse_(plan.is_sparse()),
      has_long_indices_(std::max(plan.width, plan.entries(plan.batches->rows())) >
                        std::numeric_limits<std::int32_t>::max()),
      values_(most_in_memory(holding)),
      indices_(most_in_memory(holding)),
      offsets_(most_in_memory(holding)),
      y_(most_in_memory(holding)),
      weights_(most_in_memory(holding)) {
  values_.expect(plan.entries(rows) * (holding.is_float32 && !is_sparse_ ? 4 : 8));
  if (is_sparse_) offsets_.append(std::string(has_long_indices_ ? 8 : 4, '\0'));
}

void RowCollector::add(const EncodedData& batch) {
  const auto add_rows = [this]<class Rows>(const Rows& rows) {
    if constexpr (std::is_same_v<Rows, DenseRows<double>>) {
      add_dense(rows.values);
    } else if constexpr (std::is_same_v<decltype(rows.values), std::span<const double>>) {
      add_sparse(rows);
    }
  };
  std::visit(add_rows, batch.x.view().storage());
  y_.append_values<double>(batch.y);
  weights_.append_values<double>(batch.weights);
  kept_.insert(kept_.end(), batch.kept.begin(), batch.kept.end());
  rows_ += batch.x.rows();
}

void RowCollector::add_dense(std::span<const double> values) {
  if (!holding_.is_float32) return values_.append_values(values);
  values_.append_values<float>(std::vector<float>(values.begin(), values.end()));
}

template <class Rows>
void RowCollector::add_sparse(const Rows& rows) {
  values_.append_values(rows.values);
  const auto append = [this](Spool& spool, auto values, Index shift) {
    if (has_long_indices_) return append_shifted<std::int64_t>(spool, values, shift);
    append_shifted<std::int32_t>(spool, values, shift);
  };
  append(indices_, rows.indices, 0);
  append(offsets_, rows.offsets.subspan(1), entries_);
  entries_ += std::ssize(rows.values);
}

template <SparseIndex I>
MatrixView RowCollector::sparse_view(const HeldBytes& values, const HeldBytes& indices,
                                     const HeldBytes& offsets) const {
  return {CsrRows<double, I>{values.as<double>(), indices.as<I>(), offsets.as<I>()}, rows_,
          plan_.width};
}

void RowCollector::finish(EncodedData& encoded) && {
  const auto arrays = std::make_shared<const std::array<HeldBytes, 3>>(std::array{
      std::move(values_).finish(), std::move(indices_).finish(), std::move(offsets_).finish()});
  const auto& [values, indices, offsets] = *arrays;
  MatrixView view;
  if (is_sparse_) {
    view = has_long_indices_ ? sparse_view<std::int64_t>(values, indices, offsets)
                             : sparse_view<std::int32_t>(values, indices, offsets);
  } else {
    view = holding_.is_float32 ? MatrixView(values.as<float>(), rows_, plan_.width)
                               : MatrixView(values.as<double>(), rows_, plan_.width);
  }
  encoded.x = Matrix(view, arrays);
  encoded.kept = std::move(kept_);
  encoded.y_columns = std::max<Index>(1, std::ssize(plan_.targets.positions));

  const auto targets = std::make_shared<const std::array<HeldBytes, 2>>(
      std::array{std::move(y_).finish(), std::move(weights_).finish()});
  const auto y = (*targets)[0].as<double>(), weights = (*targets)[1].as<double>();
  if (holding_.spills) {
    encoded.mapped = {Targets(y, weights, encoded.y_columns), targets};
  } else {
    encoded.y.assign(y.begin(), y.end());
    encoded.weights.assign(weights.begin(), weights.end());
  }
}

}  // namespace mercer::io
