/// From target columns to the numbers that a model fits, in the same way for training and new rows.
#pragma once

#include <string>
#include <vector>

#include "tables/labelled_rows.h"
#include "tables/lookup.h"
#include "tables/spelling.h"

namespace mercer::io {

/// Rows whose label is not one of the classes.
struct UnknownLabels {
  Index count = 0;
  std::string first{};  ///< Its text and place.
};

class LabelEncoder {
 public:
  /// `labels` has the text of each of `classes`, unless the numbers are the labels.
  LabelEncoder(std::vector<double> classes, const std::vector<std::string>& labels,
               Spelling spelling);

  /// Of the batch's first column: NaN for a missing label, and infinity for an unknown one.
  [[nodiscard]] std::vector<double> encode(const Batch& batch, UnknownLabels& unknown) const;
  [[nodiscard]] TargetColumns at(Index position) const;

 private:
  std::vector<double> classes_;
  bool is_numeric_;
  Lookup lookup_;
  Spelling spelling_;
};

/// `labels`, or if there are none the numbers of `classes` as text.
[[nodiscard]] std::vector<std::string> label_texts(const std::vector<double>& classes,
                                                   const std::vector<std::string>& labels);

/// Each value becomes (value − centre)/scale. There is a spelling for each position.
[[nodiscard]] TargetColumns quantities_at(std::vector<Index> positions,
                                          std::vector<Spelling> spellings, double centre,
                                          double scale);

}  // namespace mercer::io
