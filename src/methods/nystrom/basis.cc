#include "methods/nystrom/basis.h"

#include <algorithm>
#include <array>

#include "data/matrix_builder.h"

namespace mercer {

Basis basis_of(const PartialCholesky<double>& factor, const Gram& gram, Matrix points,
               std::vector<Index> rows) {
  double rounding = 0;
  for (const Index pivot : factor.pivots()) {
    const auto [relative, absolute] = gram.rounding(pivot, Precision::float64);
    rounding =
        std::max(rounding, relative * factor.explained()[pivot] + absolute * gram.magnitude(pivot));
  }
  return {std::move(points), std::move(rows), factor.triangle(factor.rank()), rounding};
}

Basis from_leader(std::optional<Basis> own, const Comm& comm) {
  if (comm.is_alone()) return std::move(own.value());
  std::string parcel;
  if (own) {
    put_values<Index>(parcel, own->rows);
    put_values<double>(parcel, std::array{own->rounding, static_cast<double>(own->dropped)});
    for (Index j = 0; j < own->triangle.order(); ++j) {
      put_values<double>(parcel, {own->triangle.rows()[j], own->triangle.rows()[j] + j + 1});
    }
    put_matrix(parcel, own->points);
    own.reset();
  }
  comm.broadcast(parcel);
  std::string_view bytes = parcel;
  std::vector<Index> rows = take_values<Index>(bytes);
  const std::vector<double> numbers = take_values<double>(bytes);
  Cholesky triangle(std::ssize(rows));
  for (double* row : triangle.rows()) std::ranges::copy(take_values<double>(bytes), row);
  return {take_matrix(bytes), std::move(rows), std::move(triangle), numbers[0],
          static_cast<Index>(numbers[1])};
}

}  // namespace mercer
