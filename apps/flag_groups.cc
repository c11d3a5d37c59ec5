#include "flag_groups.h"

#include <fmt/core.h>

#include "option_flags.h"

namespace mercer::cli {
namespace {

void add_class_weight(ProblemRequest& problem, Text text) {
  if (text == "balanced") {
    problem.balanced = true;
    return;
  }
  const std::size_t equals = text.rfind('=');
  if (equals == text.npos) refuse(text, "balanced or LABEL=WEIGHT");
  problem.class_weights.emplace_back(text.substr(0, equals), non_negative(text.substr(equals + 1)));
}

/// The usual name of the kernel that `text` names.
std::string kernel_name(Text text) {
  if (text == "custom") {
    throw std::invalid_argument(
        "a custom kernel is a function, which only Python and C++ can give; for a table of its "
        "values, use precomputed");
  }
  return std::string(name(make_kernel(text)));
}

std::variant<double, GammaRule> gamma_value(Text text) {
  if (const std::optional<GammaRule> rule = find_gamma_rule(text)) return *rule;
  return non_negative(text);
}

/// For TrainingOptions or EncodeOptions.
template <class Encoding>
void add_conventions(Flags& flags, Encoding& options) {
  flags.one("--date-order", "ORDER", "dmy, mdy or ymd, for dates such as 01/02/03",
            options.date_order, [](Text text) {
              return choice<DateOrder>(text, {{"dmy", DateOrder::day_first},
                                              {"mdy", DateOrder::month_first},
                                              {"ymd", DateOrder::year_first}});
            });
  const Flag zero = flags.set("--zero-based", "LIBSVM indices count from 0", options.zero_based);
  flags.set("--one-based", "LIBSVM indices count from 1", options.one_based).excludes(zero);
}

}  // namespace

void add_file(Parser& command, Text name, Text help, std::filesystem::path& path) {
  Flags(command, "Files").one(name, "", help, path, verbatim).required();
}

void add_reading(Parser& command, ReadOptions& options) {
  Flags flags(command, "Reading (found from the file unless given)");
  flags.one("--format", "F", "table or libsvm", options.format, [](Text text) {
    return choice<DataFormat>(text, {{"table", DataFormat::table}, {"libsvm", DataFormat::libsvm}});
  });
  flags.one("--encoding", "NAME", "Such as windows-1252 or shift_jis (UTF-8)", options.encoding,
            verbatim);
  flags.one("--separator", "C", "One character, tab or space", options.separator, [](Text text) {
    if (text == "tab" || text == "\\t") return '\t';
    if (text == "space") return ' ';
    if (text.size() != 1) refuse(text, "one character, tab or space");
    return text[0];
  });
  flags.one("--decimal", "MARK", "point or comma", options.decimal_mark, [](Text text) {
    return choice<char>(text, {{"point", '.'}, {"comma", ','}});
  });
  const Flag header = flags.set("--header", "The first row names the columns", options.header);
  flags.set("--no-header", "The first row is data", options.header, false).excludes(header);
  flags.one("--skip-lines", "N", "Lines above the table", options.skip_lines, whole<Index, 0>);
  flags.many("--missing", "TEXT", "Another spelling of a missing value; repeatable",
             options.missing);
  flags.one("--max-data", "SIZE", "The most data to accept (8G)", options.max_bytes, parse_bytes);
}

void add_encoding(Parser& command, TrainingOptions& options) {
  Flags flags(command, columns_heading);
  flags.one("--target", "COLUMN", "What to predict (the last column)", options.target, verbatim);
  flags.one("--task", "TASK",
            "classify or regress (follows from the target),\nor one-class, which has no target",
            options.task, [](Text text) {
              return choice<Task>(text, {{"classify", Task::classify},
                                         {"regress", Task::regress},
                                         {"one-class", Task::one_class}});
            });
  flags.one("--weight", "COLUMN", "Row weights", options.weight, verbatim);
  flags.many("--ignore", "COLUMN", "Leave it out; repeatable", options.ignore);
  flags.many("--categorical", "COLUMN", "One-hot encode it, as spelt; repeatable",
             options.categorical);
  flags.many("--numeric", "COLUMN", "It is a quantity, not an identifier; repeatable",
             options.numeric);
  flags.many("--not-missing", "TEXT", "A label or category such as NA; repeatable",
             options.not_missing);

  flags.set("--no-scale", "Standardise neither columns nor target", options.standardise, false);
  add_conventions(flags, options);
}

void add_class_weights(Flags& flags, ProblemRequest& problem) {
  flags
      .each("--class-weight", "W", "balanced, or LABEL=WEIGHT; repeatable",
            [&problem](Text text) { add_class_weight(problem, text); })
      .repeatable();
}

void add_validation(Parser& command, Scoring& scoring, HoldOutColumns& columns) {
  Flags flags(command, "Held-out rows (random ones)");
  flags.one("--scoring", "S",
            "accuracy, balanced_accuracy, roc_auc or log_loss;\nrmse, mae or, in tune, "
            "marginal_likelihood",
            scoring, parse_scoring);
  const Flag groups = flags.one(
      "--groups", "COLUMN", "Hold out whole groups, such as customers;\nthe column is no feature",
      columns.groups, verbatim);
  flags.one("--time-column", "NAME", "Hold out the latest rows", columns.time, verbatim)
      .excludes(groups);
}

void add_kernel(Parser& command, ProblemRequest& problem) {
  Flags flags(command, "Kernel");
  flags.one("--kernel", "K", wrapped(one_of(kernel_names(), name(Problem().kernel))),
            problem.kernel, kernel_name);
  flags.one("-g,--gamma", "G", "A number, scale (default) or auto (1/features)", problem.gamma,
            gamma_value);
  flags.one("--degree", "D", "Of the polynomial kernel (3)", problem.degree, whole<int, 0>);
  flags.one("--coef0", "R", "Of the polynomial and sigmoid kernels (0)", problem.coef0, finite);
  flags.one("--word-length", "L", "Of the spectrum (5) and gapped-kmer (11) kernels",
            problem.word_length, whole<Index, 1>);
  flags.one("--informative", "K", "The letters that count in a gapped word (7)",
            problem.informative, whole<Index, 1>);
  flags.one("--mismatches", "D", "The most between two gapped words (L - K)", problem.mismatches,
            whole<Index, 0>);
  flags.set("--one-strand", "Leave out the reverse complements", problem.one_strand);
}

void add_objective(Parser& command, ProblemRequest& problem) {
  Flags flags(command, "Objective");
  flags.one("--loss", "L",
            wrapped(fmt::format("{} ({} for classes, {} for regression)", one_of(loss_names()),
                                name(usual_loss(Task::classify)), name(usual_loss(Task::regress)))),
            problem.loss, checked([](Text text) { return make_loss(text); }));
  flags.one("--epsilon", "E", "Half the tube's width, in standardised units (0.1)", problem.epsilon,
            non_negative);
  flags.one("--tau", "T", "The quantile (0.5); implies --loss quantile", problem.tau, fraction);
  const Flag c =
      flags.one("-C", "C", "The weight of the loss, as in LIBSVM (1)", problem.c, positive);
  const Flag lambda =
      flags.one("--lambda", "L", "The weight of the norm: 1/(C rows)", problem.lambda, non_negative)
          .excludes(c);
  flags
      .one("--alpha", "A", "Ridge's penalty (1); implies --loss squared", problem.alpha,
           non_negative)
      .excludes(c)
      .excludes(lambda);
  flags.one("--radius", "R", "The largest norm allowed; then C has no default", problem.radius,
            finite_positive);
  flags.one("--nu", "N",
            "The least share of support vectors, in place of C\nor, for regression, of epsilon "
            "(one class: 0.5)",
            problem.nu, share);
  flags.set("--no-intercept", "Fit no constant term", problem.intercept, false);
  add_class_weights(flags, problem);
}

void add_model_output(Parser& command, std::filesystem::path& output) {
  const auto file = [](Text text) {
    if (text != "-") return verbatim(text);
    throw std::invalid_argument("a model is saved to a file, not to standard output");
  };
  Flags(command, "Options")
      .one("-o,--output", "MODEL", "Where to save the model", output, file)
      .required();
}

void add_model_and_data(Parser& command, ModelAndData& arguments) {
  add_file(command, "MODEL", model_help, arguments.model);
  add_file(command, "DATA", data_help, arguments.data.path);
  Flags options(command, "Options"), columns(command, columns_heading);
  options.one("--memory", "SIZE", "Working memory, such as 2G; larger data stays on disk",
              arguments.data.memory_bytes, parse_bytes);
  add_threads(options, arguments.threads);
  columns.many("--target", "COLUMN", "The true values (as in training); repeatable",
               arguments.encoding.targets);
  add_conventions(columns, arguments.encoding);
  add_reading(command, arguments.data.options);
}

void add_html(Parser& command, std::optional<std::filesystem::path>& html) {
  Flags(command, "Options").one("--html", "FILE", "Write a page with plots too", html, verbatim);
}

}  // namespace mercer::cli
