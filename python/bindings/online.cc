// The online learners. Python keeps only the model, and each batch resumes from that.
#include <mercer/online.h>

#include "callbacks.h"
#include "module.h"

namespace mercer::python {
namespace {

/// The method, the problem and the classes.
using StreamOpening = std::tuple<std::string, Problem, std::vector<double>>;

Model take_batch(const std::variant<const Model*, StreamOpening>& start, const Rows& x,
                 const std::optional<Callbacks>& callbacks, const Doubles& y,
                 const std::optional<Doubles>& weights, std::optional<Index> rank,
                 std::uint64_t seed, int threads) {
  return Caller::await([&](Caller& caller) {
    const OnlineOptions options{.rank = rank, .seed = seed};
    const auto open = [&] {
      if (const auto* model = std::get_if<const Model*>(&start)) {
        return OnlineLearner(attached(**model, callbacks, caller), options);
      }
      auto [method, problem, classes] = std::get<StreamOpening>(start);
      if (callbacks) problem.kernel = lend(*callbacks, caller);
      return OnlineLearner(make_method(method), std::move(problem), std::move(classes), options);
    };
    OnlineLearner learner = open();
    learner.partial_fit(x.view(), targets(y, weights),
                        {.threads = threads, .cancel = caller.cancel()});
    return detached(learner.model());
  });
}

}  // namespace

void bind_online(nb::module_& module) {
  using namespace nb::literals;
  module.def("partial_fit", &take_batch, "start"_a, "x"_a, "callbacks"_a.none(), "y"_a,
             "weights"_a.none(), "rank"_a.none(), "seed"_a, "threads"_a);
}

}  // namespace mercer::python
