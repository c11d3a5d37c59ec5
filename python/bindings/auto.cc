// From raw columns to an automatic model.
#include "interrupt.h"
#include "module.h"

namespace mercer::python {
namespace {

using namespace nb::literals;

auto fit_table_of(std::vector<NamedCells>&& cells, const std::vector<std::string>& categorical,
                  const Doubles& y, const std::optional<Doubles>& weights, bool classifies,
                  const std::string& target, const std::vector<std::string>& labels,
                  AutoOptions options, const std::string& metadata, const Limits& limits,
                  int threads) {
  const Dataset table = table_of(std::move(cells));
  return Caller::await([&](Caller& caller) {
    EncodedDataset training = encode_with_targets(table, targets(y, weights), classifies,
                                                  {.categorical = categorical, .threads = threads});
    training.schema.target = target;
    training.schema.labels = labels;
    if (!options.groups.empty()) options.groups.resize(training.data.x.rows());
    const AutoFit result =
        fit_auto(training, options, limits, {.threads = threads, .cancel = caller.cancel()});
    ModelParts parts = result.model.parts();
    parts.metadata = metadata;
    Report& report = parts.report;
    report.notes.insert(report.notes.begin(), training.data.notes.begin(),
                        training.data.notes.end());
    report.warnings.insert(report.warnings.begin(), training.data.warnings.begin(),
                           training.data.warnings.end());
    return std::pair(Model(std::move(parts)), page_state(to_page(result)));
  });
}

nb::object margins_of(const Model& model, const Rows& x, double coverage, int threads) {
  return adopt(Caller::await([&](Caller& caller) {
    return error_margins(model, x.view(), coverage,
                         {.threads = threads, .cancel = caller.cancel()});
  }));
}

}  // namespace

void bind_auto(nb::module_& module) {
  nb::class_<AutoOptions>(module, "AutoOptions")
      .def(nb::init<>())
      .def_rw("groups", &AutoOptions::groups)
      .def_rw("time_column", &AutoOptions::time_column)
      .def_rw("seed", &AutoOptions::seed);
  module.def("fit_auto", &fit_table_of, "columns"_a, "categorical"_a, "y"_a, "weights"_a.none(),
             "classifies"_a, "target"_a, "labels"_a, "options"_a, "metadata"_a, "limits"_a,
             "threads"_a);
  module.def("error_margins", &margins_of);
}

}  // namespace mercer::python
