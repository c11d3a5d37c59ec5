/// PackedColumns on the float32 tiles.
#pragma once

#include <memory>

#include "gram/source.h"

namespace mercer {

/// It borrows the points.
[[nodiscard]] std::unique_ptr<const PackedColumns> pack_panels(const Points& points,
                                                               Indices columns);
[[nodiscard]] Source::Packing panel_packing(const Points& points);

}  // namespace mercer
