/// The figures by which LIBSVM scores predictions.
#pragma once

#include <mercer/libsvm_programs.h>

#include <span>

namespace mercer::libsvm {

[[nodiscard]] Scores compare(std::span<const double> predictions, std::span<const double> targets);

}  // namespace mercer::libsvm
