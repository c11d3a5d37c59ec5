#include "fit/agreement.h"

#include <fmt/core.h>
#include <mercer/version.h>

#include <stdexcept>

namespace mercer {

void check_same_call(const Rows& data, const Limits& limits, const Options& options) {
  const Comm& comm = data.comm();
  if (comm.is_alone()) return;
  const auto require_same = [&](std::string_view what, const std::string& own) {
    std::string leaders = own;
    comm.broadcast(leaders);
    if (own != leaders) throw std::invalid_argument(fmt::format("{} rank 0's", what));
  };
  require_same("Mercer's version or instruction set is not",
               fmt::format("{} {}", version(), instruction_set()));
  require_same("the problem is not", to_bytes(Model(data.blank_model())));
  for_each_option(limits, options, [&](const Option& option) {
    if (option.is_local) return;
    require_same(fmt::format("the {} is not", option.noun.empty() ? option.name : option.noun),
                 option.text());
  });
  std::string rest = fmt::format("{} {} {}", options.landmarks.points.rows(),
                                 options.checkpoint.path.empty(), options.start == nullptr);
  put_values<Index>(rest, options.landmarks.rows);
  if (options.start != nullptr) put_values<double>(rest, options.start->parts().coefficients);
  require_same("the landmarks, the checkpoint or the model to resume from are not", rest);
}

}  // namespace mercer
