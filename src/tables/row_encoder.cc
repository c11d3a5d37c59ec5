#include "tables/row_encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/ticker.h"
#include "tables/column_values.h"

namespace mercer::io {

void EncodingPlan::add_feature(Index position, const ColumnEncoding& encoding, Spelling spelling) {
  if (encoding.kind == ColumnEncoding::Kind::ignored) return;
  features.push_back(position);
  encodings.push_back(encoding);
  spellings.push_back(std::move(spelling));
  width += count_features({&encoding, 1});
}

bool EncodingPlan::is_sparse() const {
  return libsvm_features || !is_dense(width, count_entries(encodings));
}

Index EncodingPlan::entries(Index rows) const {
  if (const auto& libsvm = batches->outline().libsvm)
    return rows * (libsvm->entries / batches->rows() + 1);
  return rows * (is_sparse() ? count_entries(encodings) : width);
}

RowEncoder::RowEncoder(const EncodingPlan& plan)
    : plan_(plan), positions_(plan.targets.positions), features_(plan.encodings, plan.spellings) {
  if (plan.weight >= 0) positions_.push_back(plan.weight);
  positions_.insert(positions_.end(), plan.kept.begin(), plan.kept.end());
  positions_.insert(positions_.end(), plan.features.begin(), plan.features.end());
}

void RowEncoder::encode(Index first, Index last, const Execution& execution,
                        const std::function<void(EncodedData)>& take) {
  const Batches& batches = *plan_.batches;
  Ticker ticker(execution, "encoding");
  for (Index b = 0; b < batches.count(); ++b) {
    const Index start = batches.start(b);
    const Index begin = std::max(first, start), end = std::min(last, batches.start(b + 1));
    if (begin >= end) continue;
    take(encode_batch(b, begin - start, end - start));
    ticker.tick(end - first, last - first);
  }
}

EncodedData RowEncoder::encode_batch(Index b, Index begin, Index end) {
  const Batches& batches = *plan_.batches;
  Batch batch = batches.read(b, positions_);
  const bool is_cut = end - begin < batch.table->rows;
  if (is_cut) {
    std::vector<bool> keep(batch.table->rows);
    std::fill(keep.begin() + begin, keep.begin() + end, true);
    batch = batch.select(keep);
  }
  EncodedData encoded;
  if (const Index targets = std::ssize(plan_.targets.positions); targets > 0) {
    encoded.y = plan_.targets.encode(batch);
    encoded.y_columns = targets;
  }
  auto column = batch.columns.begin() + std::ssize(plan_.targets.positions);
  if (plan_.weight >= 0)
    encoded.weights = read_weights(*batch.table, **column++, plan_.weight_spelling);
  const Index kept = std::ssize(plan_.kept);
  encoded.kept.resize(batch.table->rows * kept);
  for (Index j = 0; j < kept; ++j) {
    TextCells made;
    text_cells(**column++, made).for_each([&](Index row, std::string_view cell) {
      encoded.kept[row * kept + j] = cell;
    });
  }
  if (!plan_.libsvm_features) {
    encoded.x =
        features_.encode(*batch.table, std::span(batch.columns).last(plan_.features.size()));
    return encoded;
  }
  encoded.x = plan_.libsvm_features(*batches.read_features(b), batches.start(b));
  if (is_cut) encoded.x = take_rows(encoded.x, Indices(all_indices(end)).subspan(begin));
  return encoded;
}

}  // namespace mercer::io
