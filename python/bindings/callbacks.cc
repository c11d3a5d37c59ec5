#include "callbacks.h"

#include <mercer/entry_store.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <variant>

#include "arrays.h"

namespace mercer::python {
namespace {

template <class T>
void store(const nb::object& returned, std::span<T> out) {
  const auto values = nb::cast<Input<const T>>(returned);
  if (values.size() != out.size()) {
    throw std::invalid_argument("the kernel returned the wrong number of values");
  }
  std::ranges::copy(elements<T>(values), out.begin());
}

}  // namespace

Custom lend(const Callbacks& callbacks, Caller& caller) {
  Custom kernel{.constant_diagonal = std::get<2>(callbacks)};
  // The rows are copied because the function may keep them, or write to them.
  kernel.block = [&](const MatrixView& a, const MatrixView& b, std::span<double> out) {
    caller.run([&] { store(std::get<0>(callbacks)(copy(a), copy(b)), out); });
  };
  if (std::get<1>(callbacks)) {
    kernel.diagonal = [&](const MatrixView& a, std::span<double> out) {
      caller.run([&] { store((*std::get<1>(callbacks))(copy(a)), out); });
    };
  }
  if (const auto& file = std::get<3>(callbacks))
    kernel.store = std::make_shared<EntryStore>(file->first, file->second);
  if (std::get<4>(callbacks)) {
    kernel.keys = [&](const MatrixView& a, std::span<std::uint64_t> out) {
      caller.run([&] { store((*std::get<4>(callbacks))(copy(a)), out); });
    };
  }
  return kernel;
}

Model attached(const Model& model, const std::optional<Callbacks>& callbacks, Caller& caller) {
  return callbacks ? with_kernel(model, lend(*callbacks, caller)) : model;
}

Model detached(const Model& model) {
  return std::holds_alternative<Custom>(model.problem().kernel) ? with_kernel(model, {}) : model;
}

}  // namespace mercer::python
