// Models in other programs' formats.
#include "module.h"

namespace mercer::python {
namespace {

using namespace nb::literals;

nb::bytes onnx_bytes(const Model& model, std::optional<double> coverage,
                     std::optional<OnnxLabels> labels, bool break_ties, bool pair_scores,
                     bool target_column, std::optional<Index> features) {
  std::string bytes;
  {
    const Unlocked unlocked;
    bytes = to_onnx(
        model, {coverage, std::move(labels), break_ties, pair_scores, target_column, features});
  }
  return nb::bytes(bytes.data(), bytes.size());
}

nb::list onnx_input_cells(const Model& model, std::vector<NamedCells>&& cells) {
  nb::list result;
  for (OnnxInput& input : onnx_inputs(model, table_of(std::move(cells)))) {
    auto* numbers = std::get_if<std::vector<double>>(&input.cells);
    result.append(nb::make_tuple(input.name, input.columns,
                                 numbers ? adopt(std::move(*numbers)) : nb::cast(input.cells)));
  }
  return result;
}

}  // namespace

void bind_exports(nb::module_& module) {
  module.def("to_onnx", &onnx_bytes, "model"_a, "coverage"_a.none(), "labels"_a.none(),
             "break_ties"_a, "pair_scores"_a, "target_column"_a, "features"_a.none());
  module.def("onnx_inputs", &onnx_input_cells);
  module.def("save_libsvm", &save_libsvm, WithoutGil());
}

}  // namespace mercer::python
