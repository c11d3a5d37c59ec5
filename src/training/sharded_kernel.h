/// The kernel matrix of all the shards' rows, as a source for the leader's solvers.
///
/// For a product, the columns' features go to every rank, and each returns the sums for its own
/// rows. So the exact SVM's gradient update sends only the rows that moved. A small block is
/// computed by the leader, from features that it fetches. No rank keeps another's rows.
#pragma once

#include <mutex>

#include "gram/oracle.h"
#include "gram/tile_loops.h"
#include "training/rows.h"

namespace mercer {

class ShardedKernel {
 public:
  /// Every rank makes one, from the same `sample` of the rows. It borrows the rest.
  ShardedKernel(const Rows& data, const MatrixView& sample, Meter& meter);

  /// For all but the leader: answers it until it calls `dismiss`.
  void serve(Meter& meter);

  // For the leader, which numbers the rows through all the shards.

  /// The source of those rows' matrix. It borrows this.
  [[nodiscard]] std::shared_ptr<const Source> source(std::vector<Index> rows);
  [[nodiscard]] Matrix fetch(Indices rows);
  void dismiss();

 private:
  class RemoteSource;
  enum class Order : Index { fetch, block, product, dismiss };
  struct Request {
    Order order;
    Precision precision = Precision::float64;
    Index count = 0;  ///< Of a product's vectors.
    double negligible = 0;
  };

  /// Sends each rank its own of `rows`, and returns their answers.
  [[nodiscard]] std::vector<std::string> ask(Request request, Indices rows, Indices columns,
                                             std::span<const double> vectors, Meter& meter);
  /// Every rank's part in that. Returns the answers to the leader.
  [[nodiscard]] std::vector<std::string> answer(std::vector<std::string> parcels, Meter& meter);
  [[nodiscard]] std::string pack_own(Indices rows) const;
  /// Those rows, from what each rank has packed of them.
  [[nodiscard]] Matrix unpack(const std::vector<std::string>& packed, Indices rows) const;
  [[nodiscard]] Index owner_of(Index row) const;

  const Rows& data_;
  const Comm& comm_ = data_.comm();
  Matrix typical_;  ///< The rows behind the geometry, which is the same for all.
  Points reference_;
  Points own_;
  std::optional<Locality> locality_;
  bool suits_float32_;
  Index columns_at_once_;
  std::vector<double> sizes_;  ///< The leader has these two for every row.
  std::vector<Index> order_keys_;
  bool is_dismissed_ = false;
  std::mutex asking_;
};

}  // namespace mercer
