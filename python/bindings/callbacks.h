/// A kernel that is written in Python, lent to the library for one call.
///
/// The library's functions only refer to Python's, so it may copy and destroy them without the
/// GIL. The models that Python holds have none, so no reference cycle can hide in one.
#pragma once

#include <mercer/model.h>
#include <nanobind/nanobind.h>

#include <filesystem>
#include <optional>
#include <tuple>

#include "interrupt.h"

namespace mercer::python {

/// The fields of Custom, with what opens the store in its place. The functions take matrices as
/// `copy` gives them, and return float64 arrays in row-major order, or uint64 ones of keys.
using Callbacks =
    std::tuple<nanobind::callable, std::optional<nanobind::callable>, std::optional<double>,
               std::optional<std::pair<std::filesystem::path, bool>>,
               std::optional<nanobind::callable>>;

/// A kernel that has `caller` run `callbacks`. It must not be used once either is gone.
[[nodiscard]] Custom lend(const Callbacks& callbacks, Caller& caller);

/// `model` with that kernel, if there are callbacks.
[[nodiscard]] Model attached(const Model& model, const std::optional<Callbacks>& callbacks,
                             Caller& caller);

/// `model` with no functions, which may outlive the call.
[[nodiscard]] Model detached(const Model& model);

}  // namespace mercer::python
