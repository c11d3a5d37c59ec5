/// A model's small parts as JSON, and back without loss.
///
/// Readers ignore keys that they do not know. They throw Json::exception or std::invalid_argument
/// for a value of the wrong shape, and FileError for a name that only a newer release knows.
#pragma once

#include <mercer/problem.h>
#include <mercer/report.h>
#include <mercer/schema.h>

#include <string_view>

#include "io/json.h"

namespace mercer::io {

[[nodiscard]] Json write_problem(const Problem& problem);
[[nodiscard]] Problem read_problem(const Json& json);

[[nodiscard]] Json write_report(const Report& report);
[[nodiscard]] Report read_report(const Json& json);

[[nodiscard]] Json write_schema(const Schema& schema);
[[nodiscard]] Schema read_schema(const Json& json);

/// Throws the FileError for a kernel, a loss or the like that this release does not have.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view name);

}  // namespace mercer::io
