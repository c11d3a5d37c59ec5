/// Data that is larger than memory, or shared among processes: it is read and encoded in batches.
///
/// `Execution::memory_bytes` decides where things are held. What would take more than a sixteenth
/// of it goes to a nameless file in $TMPDIR or /var/tmp, which is mapped.
#pragma once

#include <mercer/dataset.h>
#include <mercer/encoding.h>

#include <filesystem>
#include <functional>

namespace mercer {

/// Of the n rows that encoding keeps, those from ⌊n·rank/ranks⌋ up to the next rank's first.
struct Share {
  Index rank = 0;
  Index ranks = 1;
};

/// As `read_dataset`, but a .npy file or a cache is mapped, and text is read into a temporary
/// cache. A mapped file must not be changed in place while the Dataset lasts.
[[nodiscard]] Dataset open_dataset(const std::filesystem::path& path,
                                   const ReadOptions& options = {},
                                   const Execution& execution = {});

/// Reads a text file in one pass, writes its cache atomically, and opens that. Throws as
/// `read_dataset` does.
Dataset write_cache(const std::filesystem::path& text, const std::filesystem::path& cache,
                    const ReadOptions& options = {}, const Execution& execution = {});

/// Chooses the encoding from all the rows, and applies it to one share of them. Every rank gets the
/// same schema, classes and `data.whole`. Features that go to a file are float32 if the data is.
[[nodiscard]] EncodedDataset encode_for_training(const Dataset& data,
                                                 const TrainingOptions& options, Share share,
                                                 const Execution& execution);

/// One share of what `encode` gives. Missing values and unseen categories are counted in that
/// share alone.
[[nodiscard]] EncodedData encode(const Dataset& data, const Model& model,
                                 const EncodeOptions& options, Share share,
                                 const Execution& execution);

/// Gives `visit` the x and y of consecutive rows, some megabytes at a time. Returns the counts,
/// notes and warnings of all of them, with no rows.
EncodedData encode_in_batches(const Dataset& data, const Model& model, const EncodeOptions& options,
                              const Execution& execution,
                              const std::function<void(const EncodedData&)>& visit);

/// What is known once all the rows are predicted.
struct PredictionTotals {
  Index rows = 0;
  Index outliers = 0;   ///< For a one-class model.
  double seconds = 0;   ///< Of predicting alone.
  ScoreSheet scores{};  ///< Of the rows that have a target, if the purpose is `score`.
  EncodedData data{};   ///< As `encode_in_batches` returns it.
};

/// Gives `visit` each of those batches with its predictions, in the model's units. `in_detail` asks
/// for all that `Model::predict_in_detail` gives. Throws as `encode` and `Model::predict` do.
PredictionTotals predict_in_batches(
    const Dataset& data, const Model& model, const EncodeOptions& options, bool in_detail,
    const Execution& execution,
    const std::function<void(const EncodedData&, const Predictions&)>& visit);

}  // namespace mercer
