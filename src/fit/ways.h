/// The ways in which a method can get at the rows, each sized to the limits and rated.
#pragma once

#include "methods/method.h"

namespace mercer {

enum class Placement {
  resident,  ///< One process indexes them all, in some tens of bytes each, and copies none.
  sample,    ///< The leader copies a random piece, and the method runs on that.
  spread,    ///< They stay in their shards, and the method goes over them in passes or pieces.
};

struct Way {
  Placement placement = Placement::resident;
  Sizes sizes{};
  Ceiling piece{};  ///< The rows of the sample.
  // These two are of the width that a deadline is expected to allow, if there is one.
  Cost cost{};
  double worth = 0;  ///< As MethodSpec has it.
};

/// The one of the highest worth, or of equals the first, unless that is late and another is faster.
/// Empty if the memory allows none.
[[nodiscard]] std::optional<Way> best_way(Method method, const Facts& facts, const Limits& limits,
                                          const Options& options);

}  // namespace mercer
