/// The parts of mercer._core, and the conversions that they all use.
#pragma once

#include <mercer/mercer.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "shutdown.h"

namespace mercer::python {

using Doubles = Input<const double>;
using WithoutGil = nb::call_guard<Unlocked>;

/// A bare variant would be converted to one of its alternatives.
struct KernelValue {
  Kernel kernel;
};

using NamedCells = std::pair<std::string, std::variant<Doubles, std::vector<std::string>>>;
[[nodiscard]] Dataset table_of(std::vector<NamedCells>&& cells);

/// A page as Python keeps it, in JSON.
[[nodiscard]] std::string page_state(const Page& page);

/// `y` has one or two dimensions.
[[nodiscard]] inline Targets targets(const Doubles& y, const std::optional<Doubles>& weights) {
  return {elements<double>(y), weights ? elements<double>(*weights) : std::span<const double>{},
          y.ndim() == 2 ? static_cast<Index>(y.shape(1)) : 1};
}

/// The fields that a Report and a Certificate share.
template <class Claim>
nb::dict claim_fields(const Claim& claim) {
  nb::dict fields;
  fields["objective"] = claim.objective;
  fields["lower_bound"] = claim.lower_bound;
  fields["gap"] = claim.gap;
  fields["training_loss"] = claim.training_loss;
  fields["kernel_evaluations"] = claim.kernel_evaluations;
  fields["notes"] = claim.notes;
  return fields;
}

/// Schema, Model and its files.
void bind_model(nb::module_& module);
/// The pickling of a Model, which must be bound already.
void bind_pickling(nb::module_& module);
/// Limits, Options and their table.
void bind_options(nb::module_& module);
/// Kernel, and the functions of learning.h.
void bind_kernels(nb::module_& module);
/// Problem, and the functions of fit.h.
void bind_learning(nb::module_& module);
/// The functions of auto.h.
void bind_auto(nb::module_& module);
/// The functions of transform.h.
void bind_transformers(nb::module_& module);
/// The functions of page.h.
void bind_pages(nb::module_& module);
/// The functions of frontier.h.
void bind_frontier(nb::module_& module);
/// The functions of tune.h.
void bind_tuning(nb::module_& module);
/// The functions of diagnostics.h.
void bind_diagnostics(nb::module_& module);
/// The functions of lab.h.
void bind_lab(nb::module_& module);
/// The learners that take one row at a time.
void bind_online(nb::module_& module);
/// The functions of onnx.h and libsvm.h.
void bind_exports(nb::module_& module);

}  // namespace mercer::python
