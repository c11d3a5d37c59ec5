// How a model is pickled: as the bytes of its file, under every protocol.
#include "module.h"

namespace mercer::python {

void bind_pickling(nb::module_& module) {
  // From protocol 2 on, this is what Python does unasked. Before it, and in libraries that call
  // __reduce__ themselves, such as skops, the default refuses any type that is written in C++.
  nb::borrow<nb::class_<Model>>(module.attr("Model")).def("__reduce__", [](nb::handle model) {
    return nb::make_tuple(nb::module_::import_("copyreg").attr("__newobj__"),
                          nb::make_tuple(model.type()), model.attr("__getstate__")());
  });
}

}  // namespace mercer::python
