/// The kernel matrix of all the shards' rows, as a source for the leader's solvers.
///
/// For a product, the columns' features go to every rank, and each returns the sums for its own
/// rows. So the exact SVM's gradient update sends only the rows that moved. A small block is
/// computed by the leader, from features that it fetches. No rank keeps another's rows.
///
/// Requests name a row by its place: each rank's rows are in the order that suits products.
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
  [[nodiscard]] std::shared_ptr<const Source> source(Indices rows);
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

  /// For each rank, which of those are its own.
  [[nodiscard]] std::vector<std::vector<Index>> by_owner(Indices places) const;
  /// Sends each rank its `own` of the `rows`, and returns their answers.
  [[nodiscard]] std::vector<std::string> ask(Request request, Indices rows,
                                             const std::vector<std::vector<Index>>& own,
                                             Indices columns, std::span<const double> vectors,
                                             Meter& meter);
  /// Every rank's part in that. Returns the answers to the leader.
  [[nodiscard]] std::vector<std::string> answer(std::vector<std::string> parcels, Meter& meter);
  [[nodiscard]] Matrix fetch_places(Indices places);
  [[nodiscard]] std::string pack_own(Indices places) const;
  /// Those rows, from what each rank has packed of them.
  [[nodiscard]] Matrix unpack(const std::vector<std::string>& packed, Indices places) const;
  [[nodiscard]] Index owner_of(Index place) const;

  const Rows& data_;
  const Comm& comm_ = data_.comm();
  Matrix typical_;  ///< The rows behind the geometry, which is the same for all.
  Points reference_;
  Points own_;                ///< In the order of their places.
  std::vector<Index> order_;  ///< The rank's row at each of those.
  std::optional<Locality> locality_;
  bool suits_float32_;
  Index columns_at_once_;
  std::vector<Index> places_;  ///< The leader has the place of every row,
  std::vector<double> sizes_;  ///< and the sizes at every place.
  bool is_dismissed_ = false;
  std::mutex asking_;
};

}  // namespace mercer
