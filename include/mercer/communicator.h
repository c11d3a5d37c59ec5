/// Several processes that fit, tune or certify one model together. mpi.h has the one for MPI.
///
/// Give one in Options or Execution. Every rank then makes the same call, with the same problem,
/// limits and options, on its own shard of the rows, and gets the same result or the same kind of
/// exception. Rows are numbered through the shards in the order of the ranks. The budget is one
/// total; the memory limit and the threads are each rank's own.
#pragma once

#include <mercer/kernels.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace mercer {

/// All the ranks make the same calls in the same order, and never two at once.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// Replaces each value by its sum over the ranks, which must have the same bits on all of them.
  virtual void sum(std::span<double> values) = 0;
  /// Replaces `bytes` by those of the rank `root`.
  virtual void broadcast(std::string& bytes, int root) = 0;
  /// Sends rank k the k-th string, and returns the one that each rank sent here.
  [[nodiscard]] virtual std::vector<std::string> exchange(std::vector<std::string> parcels) = 0;
};

/// Runs `work`, which may call no collective of its own. If it throws on any rank it throws on all,
/// so that none is left waiting. `communicator` may be null.
void run_together(Communicator* communicator, const std::function<void()>& work);

/// `scale_gamma` of all the ranks' rows together, or of x if `communicator` is null.
[[nodiscard]] double scale_gamma(const MatrixView& x, const Kernel& kernel,
                                 Communicator* communicator);

}  // namespace mercer
