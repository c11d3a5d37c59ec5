#include "libsvm/rows.h"

#include <fmt/core.h>
#include <mercer/fit.h>

#include <set>
#include <stdexcept>

#include "io/text.h"

namespace mercer::libsvm {

const LibsvmRows& rows_of(const Dataset& data) {
  const Dataset::Contents& contents = data.contents();
  if (contents.stored) {
    throw std::invalid_argument(
        "LIBSVM's programs take data from read_dataset, not from open_dataset");
  }
  if (const auto* table = std::get_if<io::Table>(&contents.rows))
    table->origin.fail("this is not a LIBSVM file");
  return std::get<LibsvmRows>(contents.rows);
}

LibsvmRows select_rows(const LibsvmRows& rows, Indices chosen) {
  LibsvmRows some{.origin = {.file = rows.origin.file, .lines = gather(rows.origin.lines, chosen)},
                  .labels = gather(rows.labels, chosen),
                  .largest_index = rows.largest_index,
                  .has_index_zero = rows.has_index_zero};
  for (const Index row : chosen) {
    const Index begin = rows.offsets[row], end = rows.offsets[row + 1];
    some.values.insert(some.values.end(), rows.values.begin() + begin, rows.values.begin() + end);
    some.indices.insert(some.indices.end(), rows.indices.begin() + begin,
                        rows.indices.begin() + end);
    some.offsets.push_back(std::ssize(some.values));
  }
  return some;
}

std::vector<double> class_labels(const LibsvmRows& rows) {
  std::vector<double> labels;
  std::set<double> seen;
  for (const double label : rows.labels) {
    if (seen.insert(label).second) labels.push_back(label);
    if (std::ssize(labels) <= max_classes) continue;
    rows.origin.fail(
        fmt::format("there are more than the limit of {} classes; to predict the label as a "
                    "quantity, use regression (-s 3)",
                    io::with_commas(max_classes)));
  }
  return labels == std::vector<double>{-1, 1} ? std::vector<double>{1, -1} : labels;
}

}  // namespace mercer::libsvm
