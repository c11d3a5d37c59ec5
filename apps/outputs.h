/// The files that commands write: checking where they will go, and saving a model.
#pragma once

#include <mercer/files.h>
#include <mercer/model.h>

#include <filesystem>
#include <initializer_list>

namespace mercer::cli {

/// Call it before the work. Throws if `output` cannot be written, is one of `inputs` under any
/// name or the source of a cache among them, or holds a model, a cache or a checkpoint and is to
/// get another kind. From then on the command's files are as private as `inputs`, and a closed pipe
/// does not stop it short of them.
void check_output(const std::filesystem::path& output,
                  std::initializer_list<std::filesystem::path> inputs,
                  io::FileKind kind = io::FileKind::other);

/// The same for a model in Mercer's format, which cannot share standard output with the report.
void check_model_output(const std::filesystem::path& output,
                        std::initializer_list<std::filesystem::path> inputs);

/// From now on, nobody who may not read all of `inputs` may open a file that the command writes.
void keep_outputs_as_private_as(std::initializer_list<std::filesystem::path> inputs);

/// Whether `path` names a descriptor that leads where standard output does.
[[nodiscard]] bool is_standard_output(const std::filesystem::path& path);

/// An interrupted fit replaces no file. If `output` is one, this is the first free name among
/// OUTPUT.partial, OUTPUT.partial.2 and so on.
[[nodiscard]] std::filesystem::path place_for_partial_model(const std::filesystem::path& output);

/// Replaces `path` as `write_output` does, but never holds all of the file.
void write_model(const std::filesystem::path& path, const Model& model);

}  // namespace mercer::cli
