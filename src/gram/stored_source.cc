#include "gram/stored_source.h"

#include "gram/stored_rows.h"

namespace mercer {
namespace {

class StoredSource final : public Source {
 public:
  explicit StoredSource(std::shared_ptr<const StoredMatrix> matrix) : matrix_(std::move(matrix)) {}

  [[nodiscard]] Traits traits() const override {
    return {.size = matrix_->size(),
            .is_free = true,
            .has_free_diagonal = true,
            .fastest = Precision::float64,
            .cycles_per_entry = 2};
  }
  void diagonal(Indices rows, double* out, Meter& /*meter*/) const override {
    for (const Index i : rows) *out++ = matrix_->kernel_rows[i][i];
  }
  [[nodiscard]] RowRounding rounding(Index i, Precision /*precision*/) const override {
    return matrix_->roundings[i];
  }
  [[nodiscard]] double magnitude(Index j) const override { return matrix_->magnitudes[j]; }

  void block(Indices rows, Indices columns, RowPointers<float> out,
             Meter& /*meter*/) const override {
    copy_from_rows(pointers_to(rows), columns, out);
  }
  void block(Indices rows, Indices columns, RowPointers<double> out,
             Meter& /*meter*/) const override {
    copy_from_rows(pointers_to(rows), columns, out);
  }
  Index product(Indices rows, Indices columns, Precision /*precision*/, ProductArrays arrays,
                Meter& meter) const override {
    const std::vector<const double*> stored = pointers_to(columns);
    for (Index r = 0; r < arrays.count; ++r) {
      add_scaled_rows(stored, arrays.vectors.data() + r * std::ssize(columns), rows,
                      arrays.sums + r * std::ssize(rows), arrays.squares + r * std::ssize(rows),
                      meter);
    }
    return 0;
  }

 private:
  [[nodiscard]] std::vector<const double*> pointers_to(Indices rows) const {
    std::vector<const double*> result;
    for (const Index row : rows) result.push_back(matrix_->kernel_rows[row].data());
    return result;
  }

  std::shared_ptr<const StoredMatrix> matrix_;
};

}  // namespace

void StoredMatrix::mirror(Index first, Meter& meter) {
  constexpr Index together = 32;
  parallel_for(size(), together * grain_for(together * size()), [&](Index from, Index to) {
    for (Index begin = from; begin < to; begin += together) {
      meter.check();
      for (Index j = std::max(begin, first); j < size(); ++j) {
        for (Index i = begin; i < std::min({begin + together, to, j}); ++i)
          kernel_rows[i][j] = kernel_rows[j][i];
      }
    }
  });
}

std::shared_ptr<const Source> stored_source(std::shared_ptr<const StoredMatrix> matrix) {
  return std::make_shared<StoredSource>(std::move(matrix));
}

}  // namespace mercer
