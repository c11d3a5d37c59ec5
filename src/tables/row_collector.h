/// Joins encoded batches into one x, y and weights, in memory or in files.
#pragma once

#include "io/spool.h"
#include "tables/row_encoder.h"

namespace mercer::io {

struct Holding {
  bool spills = false;      ///< All go to files.
  bool is_float32 = false;  ///< Dense features are rounded to it.
};

class RowCollector {
 public:
  /// For about `rows` rows of `plan`.
  RowCollector(const EncodingPlan& plan, Index rows, Holding holding);

  /// Throws FileError.
  void add(const EncodedData& batch);
  [[nodiscard]] Index rows() const { return rows_; }
  /// Sets the x, y, weights and kept cells of `encoded`.
  void finish(EncodedData& encoded) &&;

 private:
  void add_dense(std::span<const double> values);
  template <class Rows>
  void add_sparse(const Rows& rows);
  template <SparseIndex I>
  [[nodiscard]] MatrixView sparse_view(const HeldBytes& values, const HeldBytes& indices,
                                       const HeldBytes& offsets) const;

  const EncodingPlan& plan_;
  Holding holding_;
  bool is_sparse_, has_long_indices_;
  Index rows_ = 0, entries_ = 0;
  Spool values_, indices_, offsets_, y_, weights_;
  std::vector<std::string> kept_;
};

}  // namespace mercer::io
