/// The gap of a `certified` fit whose model is an approximation.
#pragma once

#include "methods/context.h"

namespace mercer {

/// Finds the model's objective, if its report lacks it, and spends the rest of a budget on the
/// lower bound. That comes from another solution, which `auto` takes as its model if it can be
/// shown to be better.
void add_certificate(const Job& job, Fitted& fitted);

}  // namespace mercer
