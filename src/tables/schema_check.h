/// Whether a schema describes the model that carries it.
#pragma once

#include <mercer/model.h>

namespace mercer::io {

/// Throws std::invalid_argument unless the schema's features and labels are as many as the model's,
/// and its numbers can be used.
void check_schema(const Model& model);

}  // namespace mercer::io
