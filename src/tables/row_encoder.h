/// Applies an encoding that has been settled, for training or for new rows, a batch at a time.
#pragma once

#include <mercer/large_data.h>

#include "io/batches.h"
#include "tables/feature_matrix.h"
#include "tables/labelled_rows.h"

namespace mercer::io {

struct EncodingPlan {
  std::shared_ptr<const Batches> batches{};
  TargetColumns targets{};
  Index weight = -1;
  Spelling weight_spelling{};
  std::vector<Index> kept{};  ///< Columns whose cells are copied.
  bool has_new_rows = false;  ///< Rather than those that the encoding was chosen from.
  /// For a table: the columns that are not ignored, and how they are read and encoded.
  std::vector<Index> features{};
  std::vector<ColumnEncoding> encodings{};
  std::vector<Spelling> spellings{};
  /// For a LIBSVM file: the features of a batch that starts at that row.
  std::function<Matrix(const LibsvmRows&, Index)> libsvm_features{};
  Index width = 0;  ///< Of x.

  void add_feature(Index position, const ColumnEncoding& encoding, Spelling spelling);
  [[nodiscard]] bool is_sparse() const;
  /// A bound on the values that so many rows store, and for a LIBSVM file their mean number.
  [[nodiscard]] Index entries(Index rows) const;
};

class RowEncoder {
 public:
  /// It borrows `plan`.
  explicit RowEncoder(const EncodingPlan& plan);

  /// Gives `take` the x, y and weights of each batch's rows from `first` up to `last`.
  void encode(Index first, Index last, const Execution& execution,
              const std::function<void(EncodedData)>& take);
  /// Adds the counts and warnings of all that has been encoded.
  void report(EncodedData& log) const { features_.report(plan_.has_new_rows, log); }

 private:
  [[nodiscard]] EncodedData encode_batch(Index b, Index begin, Index end);

  const EncodingPlan& plan_;
  std::vector<Index> positions_;  ///< The targets, any weight, the kept columns, the features.
  FeatureEncoder features_;
};

}  // namespace mercer::io
