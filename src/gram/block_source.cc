#include "gram/block_source.h"

#include <algorithm>

#include "compute/dense.h"

namespace mercer {
namespace {

class BlockSource final : public Source {
 public:
  explicit BlockSource(BlockFunctions functions) : given_(std::move(functions)) {
    given_.traits.fastest = Precision::float64;
    given_.traits.meters_itself = true;
  }

  [[nodiscard]] Traits traits() const override { return given_.traits; }
  [[nodiscard]] RowRounding rounding(Index i, Precision /*precision*/) const override {
    return given_.origin ? given_.origin->rounding(i, Precision::float64)
                         : RowRounding{epsilon(Precision::float64), 0};
  }
  [[nodiscard]] double magnitude(Index j) const override {
    return given_.origin ? given_.origin->magnitude(j) : 1;
  }
  void diagonal(Indices rows, double* out, Meter& meter) const override {
    given_.diagonal(rows, out, meter);
  }

  void block(Indices rows, Indices columns, RowPointers<double> out, Meter& meter) const override {
    given_.block(rows, columns, out, meter);
  }
  void block(Indices rows, Indices columns, RowPointers<float> out, Meter& meter) const override {
    for_each_row(rows, columns, meter, [&](Index i, std::span<const double> kernel_row) {
      std::ranges::transform(kernel_row, out[i],
                             [](double entry) { return static_cast<float>(entry); });
    });
  }
  Index product(Indices rows, Indices columns, Precision /*precision*/, ProductArrays arrays,
                Meter& meter) const override {
    for_each_row(rows, columns, meter, [&](Index i, std::span<const double> kernel_row) {
      for (Index r = 0; r < arrays.count; ++r) {
        double sum = 0;
        double squares = 0;
        for (std::size_t j = 0; j < kernel_row.size(); ++j) {
          const double term = kernel_row[j] * arrays.vectors[r * kernel_row.size() + j];
          sum += term;
          squares += term * term + sum * sum / 8;  // Each partial sum is rounded too.
        }
        arrays.sums[r * std::ssize(rows) + i] += sum;
        arrays.squares[r * std::ssize(rows) + i] += squares;
      }
    });
    return 0;
  }

 private:
  template <class Visitor>
  void for_each_row(Indices rows, Indices columns, Meter& meter, Visitor&& visit) const {
    const Index width = std::ssize(columns);
    const Index most = std::min(std::ssize(rows), 1 + given_.chunk_entries / (width + 1));
    Buffer<double> chunk(most * width);
    const std::vector<double*> kernel_rows = row_pointers(chunk.data(), most, width);
    for (Index first = 0; first < std::ssize(rows); first += most) {
      const Index count = std::min(most, std::ssize(rows) - first);
      given_.block(rows.subspan(first, count), columns,
                   RowPointers<double>(kernel_rows).first(count), meter);
      for (Index i = 0; i < count; ++i) visit(first + i, {kernel_rows[i], columns.size()});
    }
  }

  BlockFunctions given_;
};

}  // namespace

std::shared_ptr<const Source> block_source(BlockFunctions functions) {
  return std::make_shared<BlockSource>(std::move(functions));
}

}  // namespace mercer
