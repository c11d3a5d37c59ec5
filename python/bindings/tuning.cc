// Cross-validation, with any scorer of Python's.
#include <memory>
#include <stdexcept>
#include <tuple>

#include "callbacks.h"
#include "module.h"
#include "ranks.h"

namespace mercer::python {
namespace {

using namespace nb::literals;

template <class T>
nb::object own_copy(std::span<const T> values) {
  return adopt(std::vector<T>(values.begin(), values.end()));
}

double call_scorer(const nb::callable& scorer, const HeldOutPredictions& fold) {
  // The scorer may keep the function for longer than the fold lasts.
  const auto lent = std::make_shared<const HeldOutPredictions>(fold);
  const nb::object probabilities = nb::cpp_function([weak = std::weak_ptr(lent)] {
    const auto held = weak.lock();
    if (!held) throw std::invalid_argument("a fold's model answers only while it is being scored");
    return adopt(held->probabilities());
  });
  return nb::cast<double>(scorer(own_copy(fold.rows), own_copy(fold.predictions),
                                 own_copy(fold.outputs), probabilities));
}

/// The model, the tuning as JSON, and its page.
std::tuple<Model, std::string, std::string> tune_model(
    const Rows& x, const std::optional<Callbacks>& callbacks, const Doubles& y,
    const std::optional<Doubles>& weights, Problem problem, const Limits& limits, Options options,
    Search search, const std::optional<nb::callable>& scorer, nb::handle ranks) {
  return Caller::await([&](Caller& caller) {
    if (callbacks) problem.kernel = lend(*callbacks, caller);
    const auto communicator = lend_ranks(ranks, caller);
    options.communicator = communicator.get();
    options.cancel = caller.cancel();
    if (scorer) {
      search.scorer = [&](const HeldOutPredictions& fold) {
        double score = 0;
        caller.run([&] { score = call_scorer(*scorer, fold); });
        return score;
      };
    }
    const Tuning tuning = tune(x.view(), targets(y, weights), problem, search, limits, options);
    return std::tuple(detached(tuning.model), to_json(tuning), page_state(to_page(tuning)));
  });
}

void add_fold(Search& search, const Input<const Index>& training,
              const Input<const Index>& held_out) {
  const std::span<const Index> first = elements<Index>(training),
                               second = elements<Index>(held_out);
  search.folds.push_back({{first.begin(), first.end()}, {second.begin(), second.end()}});
}

}  // namespace

void bind_tuning(nb::module_& module) {
  nb::class_<Search>(module, "Search")
      .def(nb::init<>())
      .def("add_fold", &add_fold)
      .def_rw("gammas", &Search::gammas)
      .def_rw("cs", &Search::cs)
      .def_rw("lambdas", &Search::lambdas)
      .def_rw("alphas", &Search::alphas)
      .def_rw("leave_one_out", &Search::leave_one_out)
      .def_rw("log_loss", &Search::log_loss)
      .def_rw("alpha_per_target", &Search::alpha_per_target)
      .def("score_by",
           [](Search& search, std::string_view name) { search.scoring = parse_scoring(name); })
      .def_rw("prune", &Search::prune);
  module.def("tune", &tune_model, "x"_a, "callbacks"_a.none(), "y"_a, "weights"_a.none(),
             "problem"_a, "limits"_a, "options"_a, "search"_a, "scorer"_a.none(), "ranks"_a.none());
}

}  // namespace mercer::python
