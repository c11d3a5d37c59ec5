/// The lines in which LIBSVM describes a fit, and which scripts read.
#pragma once

#include <mercer/model.h>

#include <span>
#include <string>

namespace mercer::libsvm {

/// For a model that was fitted exactly, to rows with these labels.
[[nodiscard]] std::string fit_log(const Model& model, std::span<const double> labels);

/// The two lines about a regression's errors, up to the number σ.
inline constexpr std::string_view laplace_lines =
    "Prob. model for test data: target value = predicted value + z,\n"
    "z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma=";

}  // namespace mercer::libsvm
