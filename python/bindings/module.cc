/// mercer._core: the C++ interface as the estimators need it. _core.pyi gives the signatures.
#include "module.h"

#include <stdexcept>

namespace mercer::python {
namespace {

using namespace nb::literals;

void bind_errors(nb::module_& module) {
  // Each is a ValueError too, which is what scikit-learn's callers expect of bad input.
  const auto value_error_and = [](PyObject* base) {
    return nb::make_tuple(nb::handle(base), nb::handle(PyExc_ValueError));
  };
  const nb::exception<FileError> file(module, "FileError", value_error_and(PyExc_OSError));
  const nb::exception<MemoryLimitError> memory(module, "MemoryLimitError",
                                               value_error_and(PyExc_MemoryError));
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::overflow_error& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
  });
}

void bind_rows(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def(nb::init<const Input<nb::ndim<2>>&>(), "values"_a.noconvert())
      .def(nb::init<const Input<>&, const Input<>&, const Input<>&, Index>(),
           "values"_a.noconvert(), "indices"_a.noconvert(), "offsets"_a.noconvert(), "columns"_a)
      .def_prop_ro("rows", [](const Rows& x) { return x.view().rows(); })
      .def_prop_ro("columns", [](const Rows& x) { return x.view().columns(); })
      .def_prop_ro("is_float32", [](const Rows& x) {
        return std::visit([](const auto& rows) { return sizeof(rows.values[0]) == 4; },
                          x.view().storage());
      });
}

}  // namespace
}  // namespace mercer::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's signature.
NB_MODULE(_core, module) {
  using namespace mercer::python;
  // A model that some cache holds until Python exits is no leak, and no concern of the user.
  nanobind::set_leak_warnings(false);
  module.def("version", &mercer::version);
  module.def("instruction_set", &mercer::instruction_set,
             "The SIMD instruction set that was chosen for this CPU, such as 'AVX2'.");
  close_calls_at_exit();
  bind_errors(module);
  bind_rows(module);
  bind_model(module);
  bind_pickling(module);
  bind_options(module);
  bind_kernels(module);
  bind_learning(module);
  bind_auto(module);
  bind_transformers(module);
  bind_pages(module);
  bind_frontier(module);
  bind_tuning(module);
  bind_diagnostics(module);
  bind_lab(module);
  bind_online(module);
  bind_exports(module);
}
