#include <fmt/core.h>
#include <mercer/diagnostics.h>

#include <algorithm>
#include <map>

#include "commands.h"
#include "encoding_choice.h"
#include "files.h"
#include "flag_groups.h"
#include "json.h"
#include "option_flags.h"
#include "pages.h"
#include "problem_choice.h"

namespace mercer::cli {
namespace {

enum class Inspected { data, model };

struct Inspect {
  DataArguments file;
  std::filesystem::path training_data;
  std::optional<std::filesystem::path> html;
  TrainingOptions encoding;
  ProblemRequest problem;  ///< Only its kernel.
  KernelInspectionOptions for_data;
  ModelInspectionOptions for_model;
  std::optional<std::string> budget;
  bool has_no_target = false;
  bool is_encoding_only = false;
  std::map<std::string, Inspected> given;  ///< The flags that suit one kind of file only.
};

void declare(Parser& command, Inspect& inspect) {
  add_file(command, "FILE", "A model file, or a data file", inspect.file.path);
  Flags(command, "Files")
      .one("DATA", "", "If FILE is a model, its training data, which the risk bound needs",
           inspect.training_data, verbatim);
  Flags options(command, "Options");
  add_html(command, inspect.html);
  options.set("--encoding-only",
              "Only describe the file and its columns, without evaluating the kernel",
              inspect.is_encoding_only);
  add_budget(options, inspect.budget);
  add_threads(options, inspect.encoding.threads);
  add_kernel(command, inspect.problem);

  const auto flags_for = [&](Inspected kind, const char* heading) {
    return [&inspect, kind, flags = Flags(command, heading)](
               const char* name, Text value, Text help, auto& target, auto parse) mutable {
      return flags.one(name, value, help, target, [&inspect, kind, name, parse](Text text) {
        inspect.given[name] = kind;
        return parse(text);
      });
    };
  };
  auto data = flags_for(Inspected::data, "For data");
  KernelInspectionOptions& own = inspect.for_data;
  data("--sample", "N", "The most rows to examine (default: 1000)", own.sample, whole<Index, 1>);
  data("--seed", "S", "Random seed (default: 0)", own.seed, whole<std::uint64_t, 0>);
  const Flag c = data("-C", "C", "The regularisation, as in train (default: 1)", own.c, positive);
  const Flag lambda =
      data("--lambda", "L", "The same, given as lambda = 1/(C * rows)", own.lambda, non_negative)
          .excludes(c);
  data("--alpha", "A", "The same, given as alpha = 1/(2 C)", own.alpha, non_negative)
      .excludes(c)
      .excludes(lambda);
  data("--radius", "R", "The norm for the Rademacher complexity (default: 1)", own.radius,
       finite_positive);
  data("--eigenfunctions", "K", "How many eigenfunctions to plot (default: 4)", own.eigenfunctions,
       whole<Index, 0>);
  data("--tolerance", "T",
       "The relative error to allow in a kernel value (default for precomputed: 1e-5)",
       own.tolerance, fraction);
  auto model = flags_for(Inspected::model, "For a model");
  model("--confidence", "P", "Confidence of the risk bound (default: 0.95)",
        inspect.for_model.confidence, fraction);
  model("--loss-cap", "B",
        "The bound caps a regression's loss at this value, in standardised units (default: 1)",
        inspect.for_model.loss_cap, finite_positive);

  add_encoding(command, inspect.encoding);
  Flags(command, columns_heading)
      .set("--no-target", "Every column is a feature", inspect.has_no_target);
  add_reading(command, inspect.file.options);
}

/// The name counts too, so that a damaged model is reported as one. A pipe cannot be read twice.
bool is_model(const std::filesystem::path& path) {
  return path.extension() == ".mercer" || io::file_kind(path) == io::FileKind::model;
}

void warn_of_idle_inspection_flags(const Inspect& inspect, Inspected kind, Console& console) {
  const auto check = [&](bool idle, std::string_view flag) {
    if (!idle) return;
    console.warn(fmt::format("{} has no effect {}.", flag,
                             inspect.is_encoding_only  ? "with --encoding-only"
                             : kind == Inspected::data ? "on data"
                                                       : "on a model"));
  };
  for (const auto& [flag, suited] : inspect.given) {
    check(suited != kind || inspect.is_encoding_only, flag);
  }
  const bool has_own_kernel = kind == Inspected::model;
  const bool needs_no_kernel = has_own_kernel || inspect.is_encoding_only;
  check(has_own_kernel && inspect.problem.kernel, "--kernel");
  check(needs_no_kernel && inspect.problem.gamma, "--gamma");
  check(needs_no_kernel && inspect.problem.degree, "--degree");
  check(needs_no_kernel && inspect.problem.coef0, "--coef0");
  check(inspect.is_encoding_only && inspect.budget, "--budget");
  check(inspect.is_encoding_only && !inspect.training_data.empty(), "DATA");
}

/// The same facts for people and for programs.
struct FileSummary {
  Page::Section section;
  Json json;
};

template <class Subject>
FileSummary summarise_file(const char* kind, const Subject& subject, const Schema& schema) {
  Json json = Json::parse(summary_json(subject));
  json.update({{"kind", kind}, {"schema", Json::parse(to_json(schema))}});
  return {summarise(subject), std::move(json)};
}

template <class Diagnosis>
void show_inspection(const Inspect& inspect, FileSummary summary,
                     const std::optional<Diagnosis>& diagnosis, Console& console) {
  Page page = diagnosis ? to_page(*diagnosis) : Page{};
  const std::filesystem::path& path = inspect.file.path;
  page.title = path == "-" ? "Standard input" : path.filename().native();
  constexpr std::size_t many_columns = 30;  // They would push the diagnosis off the screen.
  if (Page::Table& last = summary.section.tables.back();
      diagnosis && last.rows.size() > many_columns) {
    last.is_detail = true;
    console.note("To list each column's encoding, pass --encoding-only.");
  }
  page.sections.insert(page.sections.begin(), std::move(summary.section));
  Json& json = summary.json;
  json["diagnosis"] = diagnosis && console.wants_json() ? Json::parse(to_json(*diagnosis)) : Json();
  present(page,
          console.wants_json() ? json.dump(-1, ' ', true, Json::error_handler_t::replace) : "",
          inspect.html, console);
}

ModelDiagnosis diagnose_model(const Inspect& inspect, const Model& model, Console& console) {
  const Execution execution{.threads = inspect.encoding.threads, .progress = console.progress()};
  ModelInspectionOptions options = inspect.for_model;
  if (inspect.budget) {
    const Index rows = std::max(model.parts().training_rows, model.parts().support_vectors.rows());
    options.evaluations = parse_budget(*inspect.budget, rows);
  }
  if (inspect.training_data.empty()) {
    options.evaluations = options.evaluations.value_or(quick_inspection_budget(model));
    return mercer::inspect(model, options, execution);
  }
  check_has_objective(model, "whose risk DATA could bound");
  ModelAndData both{.model = inspect.file.path,
                    .data = {inspect.training_data, inspect.file.options},
                    .encoding = {.weight = inspect.encoding.weight,
                                 .zero_based = inspect.encoding.zero_based,
                                 .one_based = inspect.encoding.one_based,
                                 .date_order = inspect.encoding.date_order},
                    .threads = execution.threads};
  if (!inspect.encoding.target.empty()) both.encoding.targets = {inspect.encoding.target};
  const EncodedData data = read_new_rows(both, model, EncodeOptions::Purpose::certify, console);
  return mercer::inspect(model, data.x, data.targets(), options, execution);
}

void inspect_model(const Inspect& inspect, Console& console) {
  const Model model = load(inspect.file.path);
  console.tell(model.parts().report.notes, model.parts().report.warnings);
  if (std::holds_alternative<Custom>(model.problem().kernel)) {
    console.note(
        "The file cannot hold its custom kernel, so only Python and C++ can use this model.");
  }
  std::optional<ModelDiagnosis> diagnosis;
  if (!inspect.is_encoding_only) diagnosis = diagnose_model(inspect, model, console);
  show_inspection(inspect, summarise_file("model", model, model.schema()), diagnosis, console);
}

/// From the rows that were encoded to those of the file, which may have more.
void count_dropped_rows(KernelDiagnosis& diagnosis, const std::vector<Index>& dropped) {
  const auto renumber = [&](Index& row) {
    for (auto next = dropped.begin(); next != dropped.end() && *next <= row; ++next) ++row;
  };
  std::ranges::for_each(diagnosis.sample, renumber);
  if (diagnosis.witness) std::ranges::for_each(diagnosis.witness->rows, renumber);
  for (auto* check : {&diagnosis.finite, &diagnosis.symmetry, &diagnosis.cauchy_schwarz}) {
    for (KernelDiagnosis::Check::Offence& offence : check->offences) {
      renumber(offence.row);
      renumber(offence.column);
    }
  }
}

void inspect_data(const Inspect& inspect, Console& console) {
  if (!inspect.training_data.empty()) {
    throw UsageError(fmt::format("{} is not a model, so no second file can follow it",
                                 inspect.file.path.native()));
  }
  TrainingOptions encoding = inspect.encoding;
  if (inspect.has_no_target) {
    if (!encoding.target.empty() || encoding.task.value_or(Task::one_class) != Task::one_class) {
      throw UsageError("--no-target does not go with --target or --task");
    }
    encoding.task = Task::one_class;
  }
  const EncodedDataset training =
      read_training_set(inspect.file, encoding, inspect.problem, console);
  FileSummary summary = summarise_file("data", training, training.schema);
  summary.json["kernel"] = nullptr;
  std::optional<KernelDiagnosis> diagnosis;
  if (!inspect.is_encoding_only) {
    const Problem problem = choose_problem(inspect.problem, training, nullptr, console);
    summary.json["kernel"] = Json::parse(to_json(problem))["kernel"];
    summary.section.tables.front().rows.push_back({"kernel", describe(problem.kernel)});
    KernelInspectionOptions options = inspect.for_data;
    if (inspect.budget) options.evaluations = parse_budget(*inspect.budget, training.data.x.rows());
    diagnosis = mercer::inspect(training.data.x, problem.kernel, options,
                                {.threads = encoding.threads, .progress = console.progress()});
    count_dropped_rows(*diagnosis, training.data.dropped_rows);
  }
  show_inspection(inspect, std::move(summary), diagnosis, console);
}

void run(const Inspect& inspect, Console& console) {
  check_html(inspect.html, {inspect.file.path, inspect.training_data});
  const Inspected kind = is_model(inspect.file.path) ? Inspected::model : Inspected::data;
  warn_of_idle_inspection_flags(inspect, kind, console);
  (kind == Inspected::model ? inspect_model : inspect_data)(inspect, console);
}

}  // namespace

Action inspect_command(Parser& command) { return make_action<Inspect>(command, declare, run); }

}  // namespace mercer::cli
