/// Reading a command's data.
#pragma once

#include <mercer/mercer.h>

#include "arguments.h"
#include "console.h"

namespace mercer::cli {

/// `data`, to be read as rows for `model`.
[[nodiscard]] DataArguments as_rows_for(const Model& model, DataArguments data,
                                        const EncodeOptions& encoding);

/// Each tells the console how the file was understood. `open_data` always reads in batches, and
/// `read` only under a memory limit or for one of several shares.
[[nodiscard]] Dataset open_data(const DataArguments& data, int threads, Share share,
                                Console& console);
[[nodiscard]] Dataset read(const DataArguments& data, int threads, Console& console,
                           Share share = {});
[[nodiscard]] EncodedData read_new_rows(const ModelAndData& arguments, const Model& model,
                                        EncodeOptions::Purpose purpose, Console& console,
                                        Share share = {});

/// How to encode what `read` gave.
[[nodiscard]] Execution execution_for(const DataArguments& data, int threads,
                                      const Console& console);

}  // namespace mercer::cli
