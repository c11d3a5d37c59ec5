/// The checks of a problem's flags, in the flags' own words.
#pragma once

#include <mercer/mercer.h>

#include <optional>

#include "arguments.h"
#include "console.h"

namespace mercer::cli {

/// Throws std::invalid_argument for a transformation, which has none for that `purpose`.
void check_has_objective(const Model& model, std::string_view purpose);

/// Throws UsageError where the flags disagree with each other or with `task`.
void check_flags(const ProblemRequest& arguments, std::optional<Task> task);

/// `pose_problem`, with a warning for each flag that has no effect.
[[nodiscard]] Problem choose_problem(const ProblemRequest& arguments,
                                     const EncodedDataset& training, const Problem* earlier,
                                     Console& console);

/// The problem of a model from a LIBSVM file, with what the file does not record. There are no
/// defaults: it throws UsageError unless the flags are just those that the type has.
[[nodiscard]] Problem complete_problem(const ProblemRequest& arguments, SvmType type, Problem known,
                                       const EncodedDataset& training);

}  // namespace mercer::cli
