// Limits and Options, whose members are set by the names in the library's table.
#include <array>
#include <utility>

#include "module.h"

namespace mercer::python {
namespace {

/// What kind of value Python gives an option, and the one that it has.
struct OptionState {
  const char* kind;
  nb::object value;
  bool is_optional = false;
};

OptionState state_of(const Option::Choice& choice) {
  return {"choice", nb::cast(choice.names[choice.get()])};
}
OptionState state_of(const std::string* /*path*/) { return {"path", nb::none(), true}; }

template <class T>
OptionState state_of(const T* member) {
  return {std::is_same_v<T, bool> ? "bool"
          : std::is_integral_v<T> ? "integer"
                                  : "real",
          nb::cast(*member)};
}

template <class T>
OptionState state_of(const std::optional<T>* member) {
  return {std::is_integral_v<T> ? "integer" : "real", nb::cast(*member), true};
}

template <class Values>
nb::list option_rows() {
  constexpr std::array forms{"plain", "positive", "evaluations", "bytes", "seconds"};
  Values defaults;
  nb::list rows;
  for (const Option& option : option_table(defaults)) {
    const OptionState state =
        std::visit([](const auto& member) { return state_of(member); }, option.member);
    rows.append(nb::make_tuple(option.name, state.kind,
                               forms.at(static_cast<std::size_t>(option.form)), state.is_optional,
                               state.value, option.help, option.is_everywhere));
  }
  return rows;
}

void set_option(const Option& option, nb::handle value) {
  const auto set = [&]<class Member>(const Member& member) {
    if constexpr (std::is_same_v<Member, Option::Choice>) {
      option.parse(nb::cast<std::string_view>(value));
    } else if constexpr (std::is_same_v<Member, std::string*>) {
      *member = nb::cast<std::filesystem::path>(value);
    } else {
      *member = nb::cast<std::remove_pointer_t<Member>>(value);
    }
  };
  std::visit(set, option.member);
  option.check();
}

/// An option that is not among the values keeps its default.
template <class Values>
nb::class_<Values> bind_values(nb::module_& module, const char* name) {
  return nb::class_<Values>(module, name)
      .def_static("table", &option_rows<Values>)
      .def("__init__", [](Values* place, const nb::dict& given) {
        Values values;
        for (const Option& option : option_table(values)) {
          const nb::object key = nb::cast(option.name);
          if (given.contains(key)) set_option(option, given[key]);
        }
        new (place) Values(std::move(values));
      });
}

}  // namespace

void bind_options(nb::module_& module) {
  bind_values<Limits>(module, "Limits");
  bind_values<Options>(module, "Options")
      .def("set_landmark_rows",
           [](Options& o, std::vector<Index> rows) { o.landmarks.rows = std::move(rows); })
      .def(
          "set_landmark_points", [](Options& o, const Rows& x) { o.landmarks.points = x.view(); },
          nb::keep_alive<1, 2>());
  module.def("parse_budget", &parse_budget);
  module.def("parse_bytes", &parse_bytes);
  module.def("parse_seconds", &parse_seconds);
}

}  // namespace mercer::python
