#include "tables/target_encoders.h"

#include <fmt/core.h>

#include <cmath>

#include "io/numbers.h"
#include "io/text.h"
#include "tables/column_values.h"

namespace mercer::io {

std::vector<std::string> label_texts(const std::vector<double>& classes,
                                     const std::vector<std::string>& labels) {
  std::vector<std::string> texts = labels;
  for (std::size_t i = texts.size(); i < classes.size(); ++i)
    texts.push_back(format_number(classes[i]));
  return texts;
}

LabelEncoder::LabelEncoder(std::vector<double> classes, const std::vector<std::string>& labels,
                           Spelling spelling)
    : classes_(std::move(classes)),
      is_numeric_(labels.empty()),
      lookup_(Lookup::of_levels(label_texts(classes_, labels))),
      spelling_(std::move(spelling)) {}

std::vector<double> LabelEncoder::encode(const Batch& batch, UnknownLabels& unknown) const {
  const auto [levels, codes] = read_levels(*batch.columns[0], spelling_);
  std::vector<double> classes;
  for (const Level& level : levels) {
    if (level.text.empty() || (is_numeric_ && is_missing_number(level.text))) {
      classes.push_back(NAN);
    } else if (const auto at = lookup_.find_cell(level.text, spelling_.decimal_mark)) {
      classes.push_back(classes_[*at]);
    } else {
      classes.push_back(INFINITY);
      if (unknown.count == 0) {
        unknown.first =
            fmt::format("{} ({})", quote(level.text), batch.table->origin.place(level.first_row));
      }
      unknown.count += level.count;
    }
  }
  return gather(classes, codes);
}

TargetColumns LabelEncoder::at(Index position) const {
  return {{position}, [own = *this](const Batch& batch) {
            UnknownLabels reported;
            return own.encode(batch, reported);
          }};
}

TargetColumns quantities_at(std::vector<Index> positions, std::vector<Spelling> spellings,
                            double centre, double scale) {
  return {std::move(positions), [own = std::move(spellings), centre, scale](const Batch& batch) {
            const Index rows = batch.table->rows, count = std::ssize(own);
            std::vector<double> y(rows * count);
            for (Index j = 0; j < count; ++j) {
              const Numbers numbers = read_numbers(*batch.table, *batch.columns[j], own[j]);
              for (Index row = 0; row < rows; ++row) {
                y[row * count + j] = (numbers.values[row] - centre) / scale;
                if (std::isinf(y[row * count + j]))
                  batch.table->origin.fail(row, batch.columns[j]->name,
                                           "the number is too large to standardise");
              }
            }
            return y;
          }};
}

}  // namespace mercer::io
