/// Newton steps on the free variables of one working set, for when SMO zigzags: a large C with a
/// smooth kernel, or a linear one, leaves their block nearly singular, and a variable then takes
/// thousands of SMO's steps to cross its range.
///
/// Method     A step goes to the optimum of the face on which only the free variables move, or to
///            the first bound on the way, where that variable leaves the face. At the optimum, the
///            worst violators join it. The block is damped by a little more than its rounding,
///            which shortens the flattest moves and leaves the solution as it is.
/// Cost       O(free²) for each step, in an updated Cholesky factor.
/// Reference  Scheinberg, An efficient implementation of an active set method for SVMs, JMLR 7,
///            2006.
#pragma once

#include "solvers/smo.h"

namespace mercer {

/// How many steps of SMO, on a block of that size, take as long as changing to these would.
[[nodiscard]] Index newton_break_even(Index size, Index free);
/// The most free variables that are worth having room for in that many bytes, and what they take.
[[nodiscard]] Index face_within(Index bytes);
[[nodiscard]] Index face_bytes(Index size);

/// Continues `result` as `run_smo` would, but may stop short. A step counts as those of SMO that
/// take as long. The box must have no sides and no curves, and the block all its rows.
template <Real T>
void take_newton_steps(const Box& box, Indices members, const SquareBlock<T>& block,
                       const SmoLimits& limits, Meter& meter, SmoResult& result);

}  // namespace mercer
