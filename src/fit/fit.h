/// A fit on rows that one process has at hand: its checks, its method and its warnings.
#pragma once

#include "methods/context.h"

namespace mercer {

/// What can be refused without the data. Throws std::invalid_argument.
void check_request(const Problem& problem, const Limits& limits, const Options& options);

/// Calls `work` with the set's context. If there is a `maker`, the entries come from its sources.
void with_context(const TrainingSet& set, const Limits& limits, const Options& options,
                  Meter& meter, const std::function<void(const FitContext&)>& work,
                  Journal journal = {}, SourceMaker maker = {});

/// Runs the method that the options ask for.
[[nodiscard]] ModelParts fit_within(const FitContext& context);

/// Says what a stop reason or a missing gap means for the user.
void explain_outcome(const TrainingData& data, const Options& options, Report& report);

}  // namespace mercer
