// Posing a problem, and fitting, certifying and compressing its model.
#include <algorithm>
#include <utility>

#include "callbacks.h"
#include "module.h"
#include "ranks.h"

namespace mercer::python {
namespace {

using namespace nb::literals;

Model fit_model(const Rows& x, const std::optional<Callbacks>& callbacks, const Doubles& y,
                const std::optional<Doubles>& weights, Problem problem, const Limits& limits,
                Options options, const Model* start, KernelMemo* memo, nb::handle ranks) {
  return Caller::await([&](Caller& caller) {
    if (callbacks) problem.kernel = lend(*callbacks, caller);
    std::optional<Model> earlier;
    if (start != nullptr) options.start = &earlier.emplace(attached(*start, callbacks, caller));
    const auto communicator = lend_ranks(ranks, caller);
    options.communicator = communicator.get();
    options.memo = memo;
    options.cancel = caller.cancel();
    return detached(fit(x.view(), targets(y, weights), problem, limits, options).model);
  });
}

nb::dict certify_model(const Model& model, const Rows& x, const std::optional<Callbacks>& callbacks,
                       const Doubles& y, const std::optional<Doubles>& weights,
                       std::optional<Index> budget, int threads, std::optional<Index> memory_bytes,
                       nb::handle ranks) {
  return claim_fields(Caller::await([&](Caller& caller) {
    const auto communicator = lend_ranks(ranks, caller);
    return certify(attached(model, callbacks, caller), x.view(), targets(y, weights), budget,
                   {.threads = threads,
                    .cancel = caller.cancel(),
                    .communicator = communicator.get(),
                    .memory_bytes = memory_bytes});
  }));
}

std::pair<Model, double> compress_model(const Model& model,
                                        const std::optional<Callbacks>& callbacks,
                                        std::optional<Index> rank, std::optional<double> distance,
                                        int threads) {
  return Caller::await([&](Caller& caller) {
    const Compression result =
        compress(attached(model, callbacks, caller), {.rank = rank, .distance = distance},
                 {.threads = threads, .cancel = caller.cancel()});
    return std::pair(detached(result.model), result.distance);
  });
}

void make_posterior(Posterior* self, const Model& model, const std::optional<Callbacks>& callbacks,
                    const Rows* x, const std::optional<Doubles>& y,
                    const std::optional<Doubles>& weights, KernelMemo* memo, int threads,
                    std::optional<Index> memory_bytes) {
  Targets given{{}, weights ? elements<double>(*weights) : std::span<const double>{}};
  if (y) given = targets(*y, weights);
  new (self) Posterior(Caller::await([&](Caller& caller) {
    return Posterior(
        attached(model, callbacks, caller), x != nullptr ? x->view() : MatrixView(), given,
        {.threads = threads, .cancel = caller.cancel(), .memory_bytes = memory_bytes}, memo);
  }));
}

/// The amplitudes and the result are in the units of the targets as the user gave them.
nb::tuple spread_at(const Posterior& posterior, const Model& model,
                    const std::optional<Callbacks>& callbacks, const Rows& x, bool covariances,
                    std::vector<double> given, int threads, std::optional<Index> memory_bytes) {
  const double unit = model.schema().target_scale;
  for (double& amplitude : given) amplitude /= unit;
  Posterior::Spread spread = Caller::await([&](Caller& caller) {
    return posterior.at(
        attached(model, callbacks, caller), x.view(), covariances, given,
        {.threads = threads, .cancel = caller.cancel(), .memory_bytes = memory_bytes});
  });
  for (double& value : spread.values) value *= unit * unit;
  return nb::make_tuple(adopt(std::move(spread.values)), adopt(std::move(spread.means)));
}

/// In the units of the targets as the user gave them.
nb::object amplitudes(const Model& model, const std::optional<Callbacks>& callbacks,
                      const std::optional<Doubles>& weights, int threads) {
  return adopt(Caller::await([&](Caller& caller) {
    std::vector<double> values =
        fitted_amplitudes(attached(model, callbacks, caller),
                          weights ? elements<double>(*weights) : std::span<const double>{},
                          {.threads = threads, .cancel = caller.cancel()});
    for (double& value : values) value *= model.schema().target_scale;
    return values;
  }));
}

/// A model of a data file names its column of weights, if it had one.
bool is_known_unweighted(const Model& model) {
  return model.schema() != Schema{} && model.schema().weight.empty();
}

double gamma_of(std::optional<std::string_view> rule_name, const Rows& x,
                std::string_view kernel_name, nb::handle ranks) {
  const std::optional<GammaRule> rule =
      rule_name ? find_gamma_rule(*rule_name) : GammaRule::pairwise;
  if (!rule) throw std::invalid_argument("gamma has no rule named " + io::quote(*rule_name));
  const Kernel kernel = make_kernel(kernel_name);
  if (ranks.is_none()) {
    const Unlocked unlocked;
    return choose_gamma(*rule, x.view(), kernel);
  }
  return Caller::await([&](Caller& caller) {
    return choose_gamma(*rule, x.view(), kernel, lend_ranks(ranks, caller).get());
  });
}

void bind_problem(nb::module_& module) {
  nb::class_<Problem>(module, "Problem")
      .def(nb::init<>())
      .def(
          "set_kernel",
          [](Problem& problem, std::string_view kernel, double gamma, double coef0, double degree) {
            problem.kernel =
                make_kernel(kernel, {.gamma = gamma, .coef0 = coef0, .degree = degree});
          })
      .def(
          "set_loss",
          [](Problem& problem, std::string_view loss, double epsilon, double tau) {
            problem.loss = make_loss(loss, {.epsilon = epsilon, .tau = tau});
          },
          "name"_a, "epsilon"_a = LossParameters{}.epsilon, "tau"_a = LossParameters{}.tau)
      .def_prop_rw(
          "classifies", [](const Problem& p) { return is_classification(p); },
          [](Problem& p, bool classifies) { p.task = classifies ? Task::classify : Task::regress; })
      .def_prop_rw(
          "is_one_class", [](const Problem& p) { return p.task == Task::one_class; },
          [](Problem& p, bool is_one_class) {
            p.task = is_one_class ? std::optional(Task::one_class) : std::nullopt;
          })
      .def_prop_ro("transforms", [](const Problem& p) { return p.task == Task::transform; })
      .def_prop_ro("kernel", [](const Problem& p) { return name(p.kernel); })
      .def_prop_rw(
          "formula", [](const Problem& p) { return KernelValue{p.kernel}; },
          [](Problem& p, const KernelValue& value) { p.kernel = value.kernel; })
      .def_prop_ro("has_gamma", [](const Problem& p) { return has_gamma(p.kernel); })
      .def_prop_ro("gamma", [](const Problem& p) { return parameters(p.kernel).gamma; })
      .def_prop_ro("coef0", [](const Problem& p) { return parameters(p.kernel).coef0; })
      .def_prop_ro("degree", [](const Problem& p) { return parameters(p.kernel).degree; })
      .def_prop_ro("loss", [](const Problem& p) { return name(p.loss); })
      .def_prop_ro("epsilon", [](const Problem& p) { return parameters(p.loss).epsilon; })
      .def_prop_ro("tau", [](const Problem& p) { return parameters(p.loss).tau; })
      .def_rw("lam", &Problem::lambda)
      .def_rw("c", &Problem::c)
      .def_rw("alpha", &Problem::alpha)
      .def_rw("nu", &Problem::nu)
      .def_rw("radius", &Problem::radius)
      .def_rw("intercept", &Problem::intercept)
      .def_rw("class_weights", &Problem::class_weights);
}

}  // namespace

void bind_learning(nb::module_& module) {
  bind_problem(module);
  nb::class_<KernelMemo>(module, "KernelMemo").def(nb::init<>());
  module.def("fit", &fit_model, "x"_a, "callbacks"_a.none(), "y"_a, "weights"_a.none(), "problem"_a,
             "limits"_a, "options"_a, "start"_a.none(), "memo"_a.none(),
             "ranks"_a.none() = nb::none());
  module.def("choose_gamma", &gamma_of, "rule"_a.none(), "x"_a, "kernel"_a, "ranks"_a.none());
  module.def("balanced_class_weights", [](const std::map<double, Index>& class_rows) {
    return balanced_class_weights(class_rows);
  });
  module.def("gives_probabilities", [](std::string_view loss) {
    const auto names = loss_names();
    return std::ranges::count(names, loss) > 0 && gives_probabilities(make_loss(loss));
  });
  module.def("certify", &certify_model, "model"_a, "x"_a, "callbacks"_a.none(), "y"_a,
             "weights"_a.none(), "budget"_a.none(), "threads"_a,
             "memory_bytes"_a.none() = nb::none(), "ranks"_a.none() = nb::none());
  nb::class_<Posterior>(module, "Posterior")
      .def("__init__", &make_posterior, "model"_a, "callbacks"_a.none(), "x"_a.none(), "y"_a.none(),
           "weights"_a.none(), "memo"_a.none(), "threads"_a, "memory_bytes"_a.none())
      .def("at", &spread_at, "model"_a, "callbacks"_a.none(), "x"_a, "covariances"_a,
           "amplitudes"_a, "threads"_a, "memory_bytes"_a.none());
  module.def("fitted_amplitudes", &amplitudes, "model"_a, "callbacks"_a.none(), "weights"_a.none(),
             "threads"_a);
  module.def("is_known_unweighted", &is_known_unweighted, "model"_a);
  module.def("compress", &compress_model, "model"_a, "callbacks"_a.none(), "rank"_a.none(),
             "distance"_a.none(), "threads"_a);
}

}  // namespace mercer::python
