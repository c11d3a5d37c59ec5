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
  Flags flags(command, "File format (detected unless given)");
  flags.one("--format", "F", "table or libsvm", options.format, [](Text text) {
    return choice<DataFormat>(text, {{"table", DataFormat::table}, {"libsvm", DataFormat::libsvm}});
  });
  flags.one("--encoding", "NAME",
            "Text encoding, such as windows-1252 or shift_jis (default: UTF-8)", options.encoding,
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
  flags.one("--skip-lines", "N", "Lines to skip above the table", options.skip_lines,
            whole<Index, 0>);
  flags.many("--missing", "TEXT", "Another spelling of a missing value; repeatable",
             options.missing);
  flags.one("--max-data", "SIZE", "Refuse data larger than this (default: 8G)", options.max_bytes,
            parse_bytes);
}

void add_encoding(Parser& command, TrainingOptions& options) {
  Flags flags(command, columns_heading);
  flags.one("--target", "COLUMN", "The column to predict (default: the last)", options.target,
            verbatim);
  flags.one("--task", "TASK",
            "classify, regress, or one-class to find outliers (default: inferred from the target)",
            options.task, [](Text text) {
              return choice<Task>(text, {{"classify", Task::classify},
                                         {"regress", Task::regress},
                                         {"one-class", Task::one_class}});
            });
  flags.one("--weight", "COLUMN", "The column of row weights", options.weight, verbatim);
  flags.many("--ignore", "COLUMN", "Leave this column out; repeatable", options.ignore);
  flags.many("--categorical", "COLUMN", "Treat this column as categories; repeatable",
             options.categorical);
  flags.many("--numeric", "COLUMN",
             "Treat this column as numbers, even if it looks like an ID; repeatable",
             options.numeric);
  flags.many("--not-missing", "TEXT",
             "Read text such as NA as a real label or category; repeatable", options.not_missing);

  flags.set("--no-scale", "Do not standardise the columns or the target", options.standardise,
            false);
  add_conventions(flags, options);
}

void add_class_weights(Flags& flags, ProblemRequest& problem) {
  flags
      .each("--class-weight", "W", "balanced, or LABEL=WEIGHT; repeatable",
            [&problem](Text text) { add_class_weight(problem, text); })
      .repeatable();
}

void add_validation(Parser& command, Scoring& scoring, HoldOutColumns& columns) {
  Flags flags(command, "Validation (on random rows by default)");
  flags.one("--scoring", "S",
            "What to optimise. For classes: accuracy, balanced_accuracy, roc_auc or log_loss. For "
            "numbers: rmse, mae or, in tune, marginal_likelihood",
            scoring, parse_scoring);
  const Flag groups =
      flags.one("--groups", "COLUMN",
                "Hold out whole groups, such as customers. The column is not used as a feature",
                columns.groups, verbatim);
  flags
      .one("--time-column", "NAME", "Hold out the latest rows by this column", columns.time,
           verbatim)
      .excludes(groups);
}

void add_kernel(Parser& command, ProblemRequest& problem) {
  Flags flags(command, "Kernel");
  flags.one("--kernel", "K", one_of(kernel_names(), name(Problem().kernel)), problem.kernel,
            kernel_name);
  flags.one("-g,--gamma", "G", "A number, scale (default) or auto (1/features)", problem.gamma,
            gamma_value);
  flags.one("--degree", "D", "Degree of the poly kernel (default: 3)", problem.degree,
            whole<int, 0>);
  flags.one("--coef0", "R", "Constant term of the poly and sigmoid kernels (default: 0)",
            problem.coef0, finite);
  flags.one("--word-length", "L",
            "Word length of the spectrum (default: 5) and gapped-kmer (default: 11) kernels",
            problem.word_length, whole<Index, 1>);
  flags.one("--informative", "K", "For gapped-kmer: letters of a word that must match (default: 7)",
            problem.informative, whole<Index, 1>);
  flags.one("--mismatches", "D",
            "For gapped-kmer: the most mismatches between two words (default: L - K)",
            problem.mismatches, whole<Index, 0>);
  flags.set("--one-strand", "For gapped-kmer: ignore reverse complements", problem.one_strand);
}

void add_objective(Parser& command, ProblemRequest& problem) {
  Flags flags(command, "Objective");
  flags.one("--loss", "L",
            fmt::format("{} (default: {} for classes, {} for regression)", one_of(loss_names()),
                        name(usual_loss(Task::classify)), name(usual_loss(Task::regress))),
            problem.loss, checked([](Text text) { return make_loss(text); }));
  flags.one("--epsilon", "E",
            "SVR ignores errors up to this size, in standardised units (default: 0.1)",
            problem.epsilon, non_negative);
  flags.one("--tau", "T", "The quantile to predict (default: 0.5); implies --loss quantile",
            problem.tau, fraction);
  const Flag c =
      flags.one("-C", "C", "As in scikit-learn: a larger C regularises less (default: 1)",
                problem.c, positive);
  const Flag lambda =
      flags
          .one("--lambda", "L", "Regularisation as lambda = 1/(C * rows), instead of C",
               problem.lambda, non_negative)
          .excludes(c);
  flags
      .one("--alpha", "A", "Ridge's penalty, instead of C (default: 1); implies --loss squared",
           problem.alpha, non_negative)
      .excludes(c)
      .excludes(lambda);
  flags.one("--radius", "R",
            "Limit the model's norm to R. There is then no penalty unless you give one",
            problem.radius, finite_positive);
  flags.one("--nu", "N",
            "Fit a nu-SVM, with at least this fraction of support vectors. It replaces C, or "
            "epsilon in regression (default for one-class: 0.5)",
            problem.nu, share);
  flags.set("--no-intercept", "Do not fit an intercept", problem.intercept, false);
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
  options.one("--memory", "SIZE", "Memory limit, such as 2G; larger data stays on disk",
              arguments.data.memory_bytes, parse_bytes);
  add_threads(options, arguments.threads);
  columns.many("--target", "COLUMN",
               "The column of true values (default: as in training); repeatable",
               arguments.encoding.targets);
  add_conventions(columns, arguments.encoding);
  add_reading(command, arguments.data.options);
}

void add_html(Parser& command, std::optional<std::filesystem::path>& html) {
  Flags(command, "Options")
      .one("--html", "FILE", "Also write an HTML report with plots", html, verbatim);
}

}  // namespace mercer::cli
