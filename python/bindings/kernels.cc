// Kernels as values, and learning them.
#include "interrupt.h"
#include "module.h"

namespace mercer::python {
namespace {

using namespace nb::literals;

using Numbers = std::vector<double>;
/// A kernel's name, gamma, coef0 and degree, and the rest of a Factor.
using FactorFields =
    std::tuple<std::string, double, double, double, std::vector<Index>,
               std::vector<std::pair<Numbers, Numbers>>, std::vector<Numbers>, Numbers>;

KernelValue from_fields(FactorFields fields) {
  auto& [name, gamma, coef0, degree, columns, warps, map, gammas] = fields;
  Factor factor{make_kernel(name, {gamma, coef0, degree}),
                std::move(columns),
                {},
                std::move(map),
                std::move(gammas)};
  for (auto& [knots, values] : warps) factor.warps.push_back({std::move(knots), std::move(values)});
  return {applied(std::move(factor))};
}

FactorFields fields_of(const Factor& factor) {
  const auto [gamma, coef0, degree] = parameters(factor.kernel);
  std::vector<std::pair<Numbers, Numbers>> warps;
  warps.reserve(factor.warps.size());
  for (const Warp& warp : factor.warps) warps.emplace_back(warp.knots, warp.values);
  return {std::string(name(factor.kernel)),
          gamma,
          coef0,
          degree,
          factor.columns,
          warps,
          factor.map,
          factor.gammas};
}

KernelValue checked(const Kernel& kernel) {
  std::ignore = kernel_matrix(kernel, {}, {});
  return {kernel};
}

/// The parameters of a kernel of sequences, in the order of its constructor. Empty for any other.
nb::tuple sequence_settings(const KernelValue& value) {
  if (const auto* own = std::get_if<Spectrum>(&value.kernel)) return nb::make_tuple(own->length);
  if (const auto* own = std::get_if<GlobalAlignment>(&value.kernel))
    return nb::make_tuple(own->gamma);
  const auto* own = std::get_if<GappedKmer>(&value.kernel);
  return own == nullptr ? nb::tuple()
                        : nb::make_tuple(own->length, own->informative, own->mismatches,
                                         own->reverse_complement);
}

/// Each term's weight and factors.
auto terms_of(const KernelValue& value) {
  const auto* given = std::get_if<Composite>(&value.kernel);
  const Composite composite = given != nullptr ? *given : Composite({{value.kernel}}, {{1, {0}}});
  std::vector<std::pair<double, std::vector<FactorFields>>> terms;
  for (const Term& term : composite.terms()) {
    terms.emplace_back().first = term.weight;
    for (const Index k : term.factors)
      terms.back().second.push_back(fields_of(composite.factors()[k]));
  }
  return terms;
}

nb::object matrix_of(const KernelValue& value, const Rows& a, const Rows& b) {
  return adopt(Caller::await([&](Caller& caller) {
    return kernel_matrix(value.kernel, a.view(), b.view(), {.cancel = caller.cancel()});
  }));
}

auto learn_from(const Rows& x, const Doubles& y, const std::optional<Doubles>& weights,
                const KernelValue& start, const LearningOptions& options, const Limits& limits,
                int threads) {
  const LearnedKernel learned = Caller::await([&](Caller& caller) {
    return learn_kernel(x.view(), targets(y, weights), start.kernel, options, limits,
                        {.threads = threads, .cancel = caller.cancel()});
  });
  return std::tuple(KernelValue{learned.kernel}, learned.alpha, learned.steps,
                    learned.kernel_evaluations, name(learned.stop_reason));
}

}  // namespace

void bind_kernels(nb::module_& module) {
  using Value = const KernelValue&;
  nb::class_<KernelValue>(module, "Kernel")
      .def_static("factor", &from_fields)
      .def_static("spectrum", [](Index length) { return checked(Spectrum{length}); })
      .def_static(
          "gapped_kmer",
          [](Index length, Index informative, std::optional<Index> mismatches, bool both) {
            return checked(GappedKmer{length, informative, mismatches, both});
          },
          "length"_a, "informative"_a, "mismatches"_a.none(), "reverse_complement"_a)
      .def_static("global_alignment", [](double gamma) { return checked(GlobalAlignment{gamma}); })
      .def("sequence_settings", &sequence_settings)
      .def_static("constant", [](double value) { return KernelValue{constant_kernel(value)}; })
      .def("__add__", [](Value a, Value b) { return KernelValue{a.kernel + b.kernel}; })
      .def("__mul__", [](Value a, Value b) { return KernelValue{a.kernel * b.kernel}; })
      .def("equals", [](Value a, Value b) { return a.kernel == b.kernel; })
      .def("terms", &terms_of)
      .def("matrix", &matrix_of);
  module.attr("sequence_columns") = sequence_columns;
  module.def("text_rows",
             [](const std::vector<std::string>& texts) { return copy(text_rows(texts)); });
  module.def("series_rows", [](const std::vector<Doubles>& series, Index dimensions) {
    std::vector<Numbers> values;
    values.reserve(series.size());
    for (const Doubles& one : series)
      values.emplace_back(elements<double>(one).begin(), elements<double>(one).end());
    return copy(series_rows(values, dimensions));
  });
  nb::enum_<Criterion>(module, "Criterion")
      .value("leave_one_out", Criterion::leave_one_out)
      .value("marginal_likelihood", Criterion::marginal_likelihood);
  nb::class_<LearningOptions>(module, "LearningOptions")
      .def(nb::init<>())
      .def_rw("criterion", &LearningOptions::criterion)
      .def_rw("classifies", &LearningOptions::classifies)
      .def_rw("pieces", &LearningOptions::pieces)
      .def_rw("steps", &LearningOptions::steps)
      .def_rw("batch", &LearningOptions::batch)
      .def_rw("seed", &LearningOptions::seed);
  module.def("learn_kernel", &learn_from, "x"_a, "y"_a, "weights"_a.none(), "start"_a, "options"_a,
             "limits"_a, "threads"_a);
}

}  // namespace mercer::python
