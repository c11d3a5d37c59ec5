/// What a communicator makes sure of before it works, and says afterwards.
#pragma once

#include "training/training_data.h"

namespace mercer::shares {

/// Throws std::invalid_argument, naming what differs, unless every rank has the same problem and
/// settings, and will round as the others do.
void check_same_call(const TrainingData& data, const Limits& limits, const Options& options);

/// A sentence on what the ranks have sent each other.
[[nodiscard]] std::string describe_traffic(const Comm& comm);

}  // namespace mercer::shares
