#include <mercer/diagnostics.h>

#include "data/matrix_rows.h"

namespace mercer {

Index quick_inspection_budget(const Model& model) {
  constexpr Index flops = 50'000'000'000, flops_beyond_the_features = 20;
  return flops / (flops_beyond_the_features + stored_per_row(model.parts().support_vectors));
}

}  // namespace mercer
