#include "io/batches.h"

#include <array>
#include <stdexcept>

namespace mercer::io {
namespace {

class WholeTable final : public Batches {
 public:
  explicit WholeTable(std::shared_ptr<const Table> table) : table_(std::move(table)) {
    outline_ = {.heading = heading_of(*table_),
                .is_float32 = table_->is_float32,
                .starts = {0, table_->rows}};
  }
  explicit WholeTable(std::shared_ptr<const LibsvmRows> rows) : libsvm_(std::move(rows)) {
    Table labels{.origin = libsvm_->origin, .rows = libsvm_->rows()};
    if (!libsvm_->labels.empty()) labels.columns = {{.name = "label", .cells = libsvm_->labels}};
    outline_ = {.heading = heading_of(labels),
                .libsvm = LibsvmOutline{libsvm_->largest_index, libsvm_->has_index_zero,
                                        std::ssize(libsvm_->values)},
                .starts = {0, labels.rows}};
    table_ = std::make_shared<const Table>(std::move(labels));
  }

  [[nodiscard]] Batch read(Index /*batch*/, Indices positions) const override {
    Batch all{table_, {}};
    for (const Index position : positions) all.columns.push_back(&table_->columns[position]);
    return all;
  }
  [[nodiscard]] std::shared_ptr<const LibsvmRows> read_features(Index /*batch*/) const override {
    return libsvm_;
  }

 private:
  std::shared_ptr<const Table> table_;
  std::shared_ptr<const LibsvmRows> libsvm_;
};

template <class T>
void extend(std::vector<T>& values, const std::vector<T>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

}  // namespace

Batch Batch::of(Table own) {
  Batch batch{std::make_shared<const Table>(std::move(own)), {}};
  for (const TableColumn& column : batch.table->columns) batch.columns.push_back(&column);
  return batch;
}

Batch Batch::select(const std::vector<bool>& keep) const {
  return of(table->select(keep, columns));
}

std::shared_ptr<const LibsvmRows> Batches::read_features(Index /*batch*/) const {
  throw std::logic_error("a table's features are in its columns");
}

Table Batches::blank_batch(Index batch, Indices positions) const {
  Table table{.origin = heading().origin,
              .columns = gather(heading().columns, positions),
              .rows = start(batch + 1) - start(batch),
              .has_header = heading().has_header};
  table.origin.is_part = count() > 1;
  return table;
}

Table heading_of(const Table& table) {
  Table heading{.origin = {.file = table.origin.file, .unit = table.origin.unit},
                .has_header = table.has_header,
                .dialect = table.dialect};
  for (const TableColumn& column : table.columns)
    heading.columns.push_back({.name = column.name,
                               .decimal_mark = column.decimal_mark,
                               .is_nominal = column.is_nominal,
                               .is_typed = column.is_typed});
  return heading;
}

std::shared_ptr<const Batches> batches_of(const Dataset& data) {
  if (data.contents().stored) return data.contents().stored;
  const auto owner = std::make_shared<const Dataset>(data);
  const auto wrap = [&]<class Rows>(const Rows& rows) {
    return std::make_shared<const WholeTable>(std::shared_ptr<const Rows>(owner, &rows));
  };
  return std::visit(wrap, data.contents().rows);
}

std::shared_ptr<const Batches> batches_of(const Table& table) {
  return std::make_shared<const WholeTable>(
      std::shared_ptr<const Table>(std::shared_ptr<void>(), &table));
}

LibsvmRows join_libsvm(const Batches& batches) {
  LibsvmRows all{.origin = batches.heading().origin};
  for (Index b = 0; b < batches.count(); ++b) {
    const std::shared_ptr<const LibsvmRows> rows = batches.read_features(b);
    for (Index row = 0; row < rows->rows(); ++row)
      all.offsets.push_back(std::ssize(all.values) + rows->offsets[row + 1]);
    extend(all.origin.lines, rows->origin.lines);
    extend(all.values, rows->values);
    extend(all.indices, rows->indices);
    all.largest_index = rows->largest_index;
    all.has_index_zero = rows->has_index_zero;
    if (batches.heading().columns.empty()) continue;
    const Batch labels = batches.read(b, std::array<Index, 1>{0});
    extend(all.labels, std::get<std::vector<double>>(labels.columns[0]->cells));
  }
  return all;
}

}  // namespace mercer::io
