#include "tables/labelled_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/text.h"

namespace mercer::io {
namespace {

std::vector<bool> find_labelled(const Batch& batch, const TargetColumns& targets) {
  const std::vector<double> y = targets.encode(batch);
  std::vector<bool> keep(batch.table->rows, true);
  for (std::size_t k = 0; k < y.size(); ++k) {
    if (std::isnan(y[k])) keep[k / targets.positions.size()] = false;
  }
  return keep;
}

class LabelledBatches final : public Batches {
 public:
  LabelledBatches(std::shared_ptr<const Batches> all, TargetColumns targets,
                  std::vector<Index> starts)
      : all_(std::move(all)), targets_(std::move(targets)) {
    outline_ = all_->outline();
    outline_.starts = std::move(starts);
  }

  [[nodiscard]] Batch read(Index batch, Indices positions) const override {
    Batch whole = all_->read(batch, positions);
    if (whole.table->rows == start(batch + 1) - start(batch)) return whole;
    return whole.select(find_labelled(all_->read(batch, targets_.positions), targets_));
  }

 private:
  std::shared_ptr<const Batches> all_;
  TargetColumns targets_;
};

}  // namespace

std::shared_ptr<const Batches> drop_unlabelled_rows(const std::shared_ptr<const Batches>& batches,
                                                    const TargetColumns& targets, bool lists_rows,
                                                    EncodedData& log) {
  if (targets.positions.empty()) return batches;
  std::vector<Index> starts{0};
  std::string first;
  for (Index b = 0; b < batches->count(); ++b) {
    const Batch batch = batches->read(b, targets.positions);
    const std::vector<bool> keep = find_labelled(batch, targets);
    starts.push_back(starts.back() + batch.table->rows);
    for (Index row = 0; row < batch.table->rows; ++row) {
      if (keep[row]) continue;
      --starts.back();
      if (first.empty()) first = batch.table->origin.place(row);
      if (lists_rows) log.dropped_rows.push_back(batches->start(b) + row);
    }
  }
  if (first.empty()) return batches;
  if (starts.back() == 0) batches->heading().origin.fail("no row has a target");
  log.warnings.push_back(fmt::format("Left out {} with no target, first {}.{}",
                                     count_of(batches->rows() - starts.back(), "row"), first,
                                     targets.advice));
  return std::make_shared<const LabelledBatches>(batches, targets, std::move(starts));
}

}  // namespace mercer::io
