#include "files.h"

namespace mercer::cli {

Execution execution_for(const DataArguments& data, int threads, const Console& console) {
  return {.threads = threads, .progress = console.progress(), .memory_bytes = data.memory_bytes};
}

DataArguments as_rows_for(const Model& model, DataArguments data, const EncodeOptions& encoding) {
  std::vector<std::string>& names = data.options.names = encoding.targets;
  names.insert(names.end(), encoding.keep.begin(), encoding.keep.end());
  names.push_back(encoding.weight);
  data.options = reading_for(model, std::move(data.options));
  return data;
}

Dataset open_data(const DataArguments& data, int threads, Share share, Console& console) {
  Execution execution = execution_for(data, threads, console);
  if (share.ranks > 1) execution.memory_bytes = 0;  // No rank holds all the rows.
  Dataset dataset = open_dataset(data.path, data.options, execution);
  console.tell(dataset.notes(), dataset.warnings());
  return dataset;
}

Dataset read(const DataArguments& data, int threads, Console& console, Share share) {
  if (data.memory_bytes || share.ranks > 1) return open_data(data, threads, share, console);
  Dataset dataset = read_dataset(data.path, data.options, execution_for(data, threads, console));
  console.tell(dataset.notes(), dataset.warnings());
  return dataset;
}

EncodedData read_new_rows(const ModelAndData& arguments, const Model& model,
                          EncodeOptions::Purpose purpose, Console& console, Share share) {
  EncodeOptions options = arguments.encoding;
  options.purpose = purpose;
  options.threads = arguments.threads;
  EncodedData encoded =
      encode(read(as_rows_for(model, arguments.data, options), arguments.threads, console, share),
             model, options, share, execution_for(arguments.data, arguments.threads, console));
  console.tell(encoded.notes, encoded.warnings);
  return encoded;
}

}  // namespace mercer::cli
