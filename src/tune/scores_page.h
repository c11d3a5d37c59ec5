/// Scores as a tuning's and a frontier's pages and JSON give them.
#pragma once

#include <mercer/class_scores.h>
#include <mercer/page.h>

#include "model/model_file_json.h"

namespace mercer::tuning {

[[nodiscard]] std::string beside_constant(const std::string& score, const std::string& constant);

/// A row, or a key, for each. Those that are empty have no row, and are null.
void add_class_scores(const ClassScores& scores, Page::Table& table);
void add_class_scores(const ClassScores& scores, io::Json& object);

}  // namespace mercer::tuning
