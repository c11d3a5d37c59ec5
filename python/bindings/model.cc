// A fitted model: its predictions, its parts and its file.
#include <utility>

#include "callbacks.h"
#include "module.h"

namespace mercer::python {
namespace {

using namespace nb::literals;

nb::dict report_fields(const Model& model) {
  const Report& report = model.parts().report;
  nb::dict fields = claim_fields(report);
  fields["method"] = name(report.method);
  fields["reason"] = report.reason;
  fields["seconds"] = report.seconds;
  fields["stop_reason"] = name(report.stop_reason);
  fields["rows_used"] = report.rows_used;
  fields["warnings"] = report.warnings;
  fields["validation"] = nb::none();
  if (const std::optional<Validation>& own = report.validation) {
    fields["validation"] = nb::make_tuple(own->metric, own->error, own->low, own->high, own->rows);
  }
  return fields;
}

/// The expansions that are under the model's kernel: its own, its cells', and perhaps its splits'.
std::vector<const Expansion*> kernel_expansions(const ModelParts& parts) {
  std::vector<const Expansion*> all{&parts};
  for (const Expansion& cell : parts.partition.cells) all.push_back(&cell);
  if (std::holds_alternative<Custom>(parts.problem.kernel) ||
      std::holds_alternative<Precomputed>(parts.problem.kernel)) {
    for (const Split& split : parts.partition.splits) all.push_back(&split.score);
  }
  return all;
}

/// Whether predicting `x` takes too little time to be worth a thread or an interruption.
bool is_brief(const Model& model, const MatrixView& x) {
  constexpr double brief_flops = 1e8;  // A tenth of a second even with no SIMD.
  constexpr Index flops_per_kernel_function = 20;
  const ModelParts& parts = model.parts();
  Index terms = 1 + (parts.fourier ? 2 * parts.fourier->frequencies.rows() : 0);
  for (const Expansion* expansion : kernel_expansions(parts)) {
    terms += expansion->support_vectors.rows();
  }
  const Index per_term = model.features() + model.outputs() + flops_per_kernel_function;
  return static_cast<double>(x.rows()) * static_cast<double>(per_term) *
             static_cast<double>(terms) <
         brief_flops;
}

template <auto Evaluate>
nb::object evaluate(const Model& model, const Rows& x, const std::optional<Callbacks>& callbacks,
                    int threads, std::optional<Index> memory_bytes) {
  const auto work = [&](const Model& whole, const std::atomic<bool>* cancel) {
    std::vector<double> values = (whole.*Evaluate)(
        x.view(), {.threads = threads, .cancel = cancel, .memory_bytes = memory_bytes});
    return model.is_classifier() ? std::move(values)
                                 : decode_targets(model.schema(), std::move(values));
  };
  if (callbacks || !is_brief(model, x.view())) {
    return adopt(Caller::await(
        [&](Caller& caller) { return work(attached(model, callbacks, caller), caller.cancel()); }));
  }
  std::vector<double> values;
  {
    const Unlocked unlocked;
    values = work(model, nullptr);
  }
  return adopt(std::move(values));
}

/// A getter for one of a model's vectors, as a read-only array that keeps the model alive.
template <class T, class Part>
auto borrowed(std::vector<T> Part::*part) {
  return [part](nb::pointer_and_handle<Model> model) {
    return borrow<T>(model.p->parts().*part, model.h);
  };
}

nb::list supports(nb::pointer_and_handle<Model> model) {
  nb::list result;
  for (const Expansion* expansion : kernel_expansions(model.p->parts())) {
    result.append(nb::make_tuple(borrow<Index>(expansion->support, model.h),
                                 borrow(expansion->support_vectors, model.h)));
  }
  return result;
}

nb::object fourier_features(nb::pointer_and_handle<Model> model) {
  const std::optional<FourierFeatures>& fourier = model.p->parts().fourier;
  if (!fourier) return nb::none();
  return nb::make_tuple(borrow(fourier->frequencies, model.h),
                        borrow<double>(fourier->weights, model.h));
}

Rows encode_columns(const Model& model, std::vector<NamedCells>&& cells) {
  const Dataset table = table_of(std::move(cells));
  EncodedData data;
  {
    const Unlocked unlocked;
    data = encode(table, model, {.threads = 1});
  }
  for (const std::string& warning : data.warnings) {
    constexpr int caller_of_predict = 3;
    if (PyErr_WarnEx(PyExc_UserWarning, warning.c_str(), caller_of_predict) != 0) {
      throw nb::python_error();
    }
  }
  return Rows(std::move(data.x));
}

Model annotated(const Model& model, const std::vector<std::string>& columns, std::string target,
                std::vector<std::string> labels, std::string metadata) {
  ModelParts parts = model.parts();
  parts.schema = {.target = std::move(target), .labels = std::move(labels)};
  for (const std::string& column : columns) parts.schema.columns.push_back({.name = column});
  if (row_form(model.problem().kernel) == RowForm::text) {
    parts.schema.columns = {
        {columns.empty() ? "sequence" : columns[0], ColumnEncoding::Kind::sequence}};
  }
  if (row_form(model.problem().kernel) == RowForm::series) parts.schema.columns.clear();
  parts.metadata = std::move(metadata);
  return Model(std::move(parts));
}

nb::bytes model_bytes(const Model& model) {
  const std::string bytes = to_bytes(model);
  return nb::bytes(bytes.data(), bytes.size());
}

void bind_schema(nb::module_& module) {
  nb::class_<Schema>(module, "Schema")
      .def_prop_ro("columns",
                   [](const Schema& schema) {
                     nb::list names;
                     for (const ColumnEncoding& column : schema.columns) names.append(column.name);
                     return names;
                   })
      .def_ro("positional", &Schema::positional)
      .def_ro("target", &Schema::target)
      .def_ro("labels", &Schema::labels)
      .def_ro("target_centre", &Schema::target_centre)
      .def_ro("target_scale", &Schema::target_scale);
}

}  // namespace

Dataset table_of(std::vector<NamedCells>&& cells) {
  std::vector<Column> columns;
  for (auto& [column_name, values] : cells) {
    Column& column = columns.emplace_back();
    column.name = std::move(column_name);
    if (const auto* numbers = std::get_if<Doubles>(&values)) {
      column.cells = std::vector<double>(numbers->data(), numbers->data() + numbers->size());
    } else {
      column.cells = std::get<std::vector<std::string>>(std::move(values));
    }
  }
  return Dataset(std::move(columns));
}

void bind_model(nb::module_& module) {
  bind_schema(module);
  nb::class_<Model>(module, "Model")
      .def("predict", &evaluate<&Model::predict>, "x"_a, "callbacks"_a.none(), "threads"_a,
           "memory_bytes"_a.none() = nb::none())
      .def("decision_function", &evaluate<&Model::decision_function>, "x"_a, "callbacks"_a.none(),
           "threads"_a, "memory_bytes"_a.none() = nb::none())
      .def("probabilities", &evaluate<&Model::probabilities>, "x"_a, "callbacks"_a.none(),
           "threads"_a, "memory_bytes"_a.none() = nb::none())
      .def("encode", &encode_columns)
      .def("annotated", &annotated, WithoutGil())
      .def("report", &report_fields)
      .def("supports", &supports)
      .def_prop_ro("fourier", &fourier_features)
      .def_prop_ro("problem", &Model::problem, nb::rv_policy::copy)
      .def_prop_ro(
          "regularisation",
          [](const Model& m) {
            const auto [lambda, c, alpha] = regularisation(m.problem(), m.parts().training_rows);
            return std::map<std::string, double>{{"lam", lambda}, {"C", c}, {"alpha", alpha}};
          })
      .def_prop_ro("schema", &Model::schema)
      .def_prop_ro("features", &Model::features)
      .def_prop_ro("outputs", &Model::outputs)
      .def_prop_ro("cells", [](const Model& m) { return m.parts().partition.cells.size(); })
      .def_prop_ro("training_rows", [](const Model& m) { return m.parts().training_rows; })
      .def_prop_ro("iterations", [](const Model& m) { return m.parts().report.iterations; })
      .def_prop_ro("sigmoids",
                   [](const Model& m) {
                     return std::pair(m.parts().calibration.slopes, m.parts().calibration.offsets);
                   })
      .def_prop_ro("importances",
                   [](const Model& m) {
                     const std::optional<Insight>& insight = m.parts().insight;
                     return insight ? std::optional(insight->importances) : std::nullopt;
                   })
      .def_prop_ro("has_probabilities", &Model::has_probabilities)
      .def_prop_ro("libsvm_type",
                   [](const Model& m) {
                     const std::optional<SvmType> type = imported_type(m);
                     return type ? name(*type) : std::string_view();
                   })
      .def_prop_ro("metadata", [](const Model& m) { return m.parts().metadata; })
      .def_prop_ro("support", borrowed(&ModelParts::support))
      .def_prop_ro("classes", borrowed(&ModelParts::classes))
      .def_prop_ro("class_sizes", borrowed(&ModelParts::class_sizes))
      .def_prop_ro("coefficients", borrowed(&ModelParts::coefficients))
      .def_prop_ro("intercepts", borrowed(&ModelParts::intercepts))
      .def("to_bytes", &model_bytes)
      .def_static("from_bytes",
                  [](const nb::bytes& bytes) {
                    return from_bytes({bytes.c_str(), bytes.size()});
                  })
      .def("__getstate__", &model_bytes)
      .def("__setstate__", [](Model& model, const nb::bytes& bytes) {
        new (&model) Model(from_bytes({bytes.c_str(), bytes.size()}));
      });
  module.def("one_vs_rest_scores", [](const Doubles& decision_values, Index classes) {
    return adopt(one_vs_rest_scores(elements<double>(decision_values), classes));
  });
  module.def("save", &save, WithoutGil());
  module.def("load", &load, WithoutGil());
}

}  // namespace mercer::python
