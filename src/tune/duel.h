/// A check on a search that a limit has cut short.
///
/// A setting that was chosen on a few of the rows may suit them all less well, and one with a large
/// C may be far too slow for what is left of the limits. So it meets the usual setting once more,
/// on all the rows and under equal limits, and their held-out errors decide.
#pragma once

#include <mercer/fit.h>

namespace mercer::tuning {

struct Duel {
  bool usual_wins = false;
  Index evaluations = 0;
};

/// It takes up to three tenths of the limits, or nothing where they are sure to leave the last fit
/// nearly all of the `rows`, which are those of all the ranks.
[[nodiscard]] Duel duel(const MatrixView& x, const Targets& y, Index rows, const Problem& chosen,
                        const Problem& usual, const Limits& limits, const Options& options);

}  // namespace mercer::tuning
