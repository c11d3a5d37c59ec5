// From raw columns to an automatic model.
#include "interrupt.h"
#include "module.h"

namespace mercer::python {
namespace {

using namespace nb::literals;

auto fit_table_of(std::vector<NamedCells>&& cells, const std::vector<std::string>& categorical,
                  const std::vector<std::string>& numeric, const Doubles& y,
                  const std::optional<Doubles>& weights, bool classifies, const std::string& target,
                  const std::vector<std::string>& labels, AutoOptions options,
                  const std::string& metadata, const Limits& limits, int threads,
                  const nb::object& progress) {
  const bool shows_progress = !progress.is_none();
  const Dataset table = table_of(std::move(cells));
  return Caller::await([&](Caller& caller) {
    EncodedDataset training =
        encode_with_targets(table, targets(y, weights), classifies,
                            {.categorical = categorical, .threads = threads, .numeric = numeric});
    training.schema.target = target;
    training.schema.labels = labels;
    std::vector<Index>& groups = options.hold_out.groups;
    if (!groups.empty()) groups.resize(training.data.x.rows());
    Execution execution{.threads = threads, .cancel = caller.cancel()};
    if (shows_progress) {
      execution.progress = [&](const Progress& now) {
        caller.run([&] { progress(std::string(now.stage), now.fraction); });
      };
    }
    const AutoFit result = fit_auto(training, options, limits, execution);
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
      .def(
          "__init__",
          [](AutoOptions* self, const std::optional<std::string>& scoring,
             std::vector<Index> groups, std::string time_column, std::uint64_t seed) {
            new (self) AutoOptions{scoring ? parse_scoring(*scoring) : Scoring::usual,
                                   {std::move(groups), std::move(time_column)},
                                   seed};
          },
          "scoring"_a.none(), "groups"_a, "time_column"_a, "seed"_a);
  module.def("fit_auto", &fit_table_of, "columns"_a, "categorical"_a, "numeric"_a, "y"_a,
             "weights"_a.none(), "classifies"_a, "target"_a, "labels"_a, "options"_a, "metadata"_a,
             "limits"_a, "threads"_a, "progress"_a.none());
  module.def("error_margins", &margins_of);
}

}  // namespace mercer::python
