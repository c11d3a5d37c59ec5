/// The flags that several commands share.
#pragma once

#include "arguments.h"
#include "encoding_choice.h"
#include "flags.h"

namespace mercer::cli {

inline constexpr const char* columns_heading = "Columns (by name, or by position from 1)";

inline constexpr const char* data_help =
    "A CSV, TSV, LIBSVM or .npy file, plain or compressed; a Parquet or Arrow file; or a file from "
    "mercer cache; - for standard input";
inline constexpr const char* model_help = "A model saved by this program, Python or LIBSVM";

void add_file(Parser& command, Text name, Text help, std::filesystem::path& path);
void add_model_output(Parser& command, std::filesystem::path& output);
void add_model_and_data(Parser& command, ModelAndData& arguments);
void add_html(Parser& command, std::optional<std::filesystem::path>& html);
void add_reading(Parser& command, ReadOptions& options);
void add_encoding(Parser& command, TrainingOptions& options);
void add_validation(Parser& command, Scoring& scoring, HoldOutColumns& columns);

void add_kernel(Parser& command, ProblemRequest& problem);
void add_objective(Parser& command, ProblemRequest& problem);
void add_class_weights(Flags& flags, ProblemRequest& problem);

}  // namespace mercer::cli
