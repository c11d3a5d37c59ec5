/// The files that commands write: checking where they will go, and saving a model.
#pragma once

#include <mercer/model.h>

#include <filesystem>
#include <initializer_list>

namespace mercer::cli {

/// Throws if `output` cannot be written, or is one of `inputs` under any name.
void check_output(const std::filesystem::path& output,
                  std::initializer_list<std::filesystem::path> inputs);

/// Replaces `path` as `write_output` does, but never holds all of the file.
void write_model(const std::filesystem::path& path, const Model& model);

}  // namespace mercer::cli
