#include "shares/agreement.h"

#include <fmt/core.h>
#include <mercer/version.h>

#include <stdexcept>

#include "io/text.h"

namespace mercer::shares {

void check_same_call(const TrainingData& data, const Limits& limits, const Options& options) {
  const Comm& comm = data.comm();
  if (comm.is_alone()) return;
  const auto require_same = [&](const char* what, const std::string& own) {
    std::string leaders = own;
    comm.broadcast(leaders);
    if (own != leaders) throw std::invalid_argument(fmt::format("{} rank 0's", what));
  };
  require_same("Mercer's version or instruction set is not",
               fmt::format("{} {}", version(), instruction_set()));
  require_same("the problem is not", to_bytes(Model(data.blank_model())));
  require_same("the limits are not",
               fmt::format("{} {} {} {}", limits.evaluations.value_or(-1), limits.rank.value_or(-1),
                           limits.seconds.value_or(-1), limits.memory_bytes.value_or(-1)));
  std::string settings =
      fmt::format("{} {} {} {} {} {} {} {}", name(options.method), options.seed, options.certified,
                  options.tolerance.value_or(-1), options.max_iterations.value_or(-1),
                  name(options.landmarks.rule), options.landmarks.points.rows(),
                  options.checkpoint.path.empty());
  put_values<Index>(settings, options.landmarks.rows);
  require_same("the method, seed, tolerance, landmarks or checkpoint are not", settings);
}

std::string describe_traffic(const Comm& comm) {
  const Index collectives = comm.collectives();
  return fmt::format("{} ranks sent {} bytes in {} collectives.", comm.size(),
                     io::with_commas(comm.sum(comm.bytes_sent())), io::with_commas(collectives));
}

}  // namespace mercer::shares
