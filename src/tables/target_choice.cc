#include "tables/target_choice.h"

#include <fmt/core.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/numbers.h"
#include "io/text.h"
#include "tables/column_kinds.h"
#include "tables/target_encoders.h"
#include "tables/variants.h"

namespace mercer::io {
namespace {

/// How often each number occurs, unless there are too many for classes.
using LabelCounts = std::optional<std::map<double, Index>>;

/// Two values are classes. More are classes only if they are whole numbers that recur: up to ten
/// of any kind, or a longer run from 0 or 1 that is about evenly filled. Counts and ages have rare
/// values in their tails, which classes that were numbered on purpose seldom do.
Task guess_task(const LabelCounts& labels, Index rows) {
  constexpr Index few_classes = 10, evenness = 10;
  if (!labels) return Task::regress;
  const std::map<double, Index>& counts = *labels;
  const Index kinds = std::ssize(counts);
  if (kinds <= 2) return Task::classify;
  Index rarest = rows, commonest = 0;
  for (const auto& [value, count] : counts) {
    if (value != std::floor(value)) return Task::regress;
    rarest = std::min(rarest, count);
    commonest = std::max(commonest, count);
  }
  if (kinds <= few_classes) return rows >= 2 * kinds ? Task::classify : Task::regress;
  const double first = counts.begin()->first, last = counts.rbegin()->first;
  const bool is_run = (first == 0 || first == 1) && last - first + 1 == static_cast<double>(kinds);
  return is_run && rarest > 1 && evenness * rarest >= commonest ? Task::classify : Task::regress;
}

std::string describe_target(const Schema& schema) {
  return schema.target.empty() ? "the label" : "the target " + quote(schema.target);
}

void check_classes(const Origin& origin, const Schema& schema,
                   std::span<const std::string> labels) {
  if (labels.size() == 1) {
    origin.fail(
        fmt::format("{} is {} in every row, and a classifier needs at least two classes{}",
                    describe_target(schema), quote(labels[0]),
                    schema.target.empty() ? "" : "; to predict another column, pass --target"));
  }
}

[[noreturn]] void refuse_many_classes(const Origin& origin, const Schema& schema,
                                      std::string_view remedy) {
  origin.fail(fmt::format("{} has more than the limit of {} classes; {}", describe_target(schema),
                          with_commas(max_classes), remedy));
}

void choose_for_numbers(const ColumnScan& scan, const LabelCounts& counts,
                        const TrainingOptions& options, EncodedDataset& training) {
  const Origin& origin = scan.heading().origin;
  Schema& schema = training.schema;
  if (training.task == Task::classify) {
    if (!counts)
      refuse_many_classes(origin, schema, "to predict it as a number, pass --task regress");
    for (const auto& [label, count] : *counts) training.classes.push_back(label);
    const std::vector<std::string> labels = label_texts(training.classes, {});
    check_classes(origin, schema, labels);
    training.data.notes.push_back(fmt::format(
        "Classifying {}, with {} classes: {}.{}", describe_target(schema), labels.size(),
        quote_list(labels),
        options.task || labels.size() == 2 ? ""
                                           : " To predict it as a quantity, pass --task regress."));
  } else {
    training.data.notes.push_back(
        fmt::format("Predicting {} as a quantity{}.{}", describe_target(schema),
                    options.standardise ? ", standardised" : "",
                    options.task || !counts || std::ssize(*counts) > max_categories
                        ? ""
                        : " To treat its values as classes, pass --task classify."));
    if (options.standardise) {
      const auto [mean, deviation] = scan.moments();
      schema.target_centre = mean;
      schema.target_scale = deviation > 0 ? deviation : 1;
    }
  }
}

/// "NA" may be a region or a country, where the other labels are such codes too.
std::string advise_on_missing_word(const ColumnScan& scan, const Schema& schema) {
  const Spelling& spelling = scan.spelling();
  const std::optional<std::string> word = scan.find_cell([&](std::string_view cell) {
    return cell.size() > 1 && is_missing(cell) && !spelling.names_missing(cell) &&
           std::ranges::count(spelling.not_missing, cell) == 0;
  });
  if (!word) return {};
  const auto is_capitals = [](std::string_view text) {
    return text.size() > 1 && !parse_truth(text) &&
           std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
  };
  if (is_capitals(*word) && std::ranges::all_of(schema.labels, is_capitals)) {
    scan.heading().origin.fail(fmt::format(
        "{0} has {1}, which could be a class like {2} or a missing value; say which with "
        "--not-missing {3} or --missing {3}",
        describe_target(schema), quote(*word), quote(schema.labels[0]), *word));
  }
  return fmt::format(" If {} is a class, pass --not-missing.", quote(*word));
}

TargetColumns choose_for_texts(const ColumnScan& scan, LevelCounts levels, Index position,
                               bool is_categorical, bool is_asked_for, EncodedDataset& training) {
  const Origin& origin = scan.heading().origin;
  Schema& schema = training.schema;
  const auto [counts, doubt] =
      merge_variants(scan, std::move(levels), is_categorical, training.data.notes);
  for (const Level& level : counts.levels) {
    if (!level.text.empty()) schema.labels.push_back(level.text);
  }
  if (schema.labels.empty())
    origin.fail(fmt::format("{} has no values; name another column with --target",
                            describe_target(schema)));
  if (counts.kinds - (counts.missing > 0 ? 1 : 0) > max_classes)
    refuse_many_classes(origin, schema, "name another column with --target");
  if (!is_asked_for && (is_identifier_or_prose(counts) || are_amounts(counts))) {
    origin.fail(
        fmt::format("{} has {} different texts in {}, such as {}, which are not numbers and are "
                    "too many to be classes; name another column with --target, write its values "
                    "as plain numbers, or make them classes with --task classify",
                    describe_target(schema), with_commas(counts.kinds),
                    count_of(counts.filled, "row"), quote(counts.example)));
  }
  if (doubt) {
    origin.fail(fmt::format(
        "{} has both {}; spell them alike if they are one class, or pass --categorical for the "
        "column if they are two",
        describe_target(schema), *doubt));
  }
  std::ranges::sort(schema.labels);
  const std::string advice = counts.missing > 0 ? advise_on_missing_word(scan, schema) : "";
  check_classes(origin, schema, schema.labels);

  training.task = Task::classify;
  for (std::size_t i = 0; i < schema.labels.size(); ++i)
    training.classes.push_back(static_cast<double>(i));
  training.data.notes.push_back(fmt::format("Classifying {}, with {} classes: {}.",
                                            describe_target(schema), schema.labels.size(),
                                            quote_list(schema.labels)));
  TargetColumns target =
      LabelEncoder(training.classes, schema.labels, scan.spelling()).at(position);
  target.advice = advice;
  return target;
}

/// Whether the labels of classes need more than their numbers: the words true and false, the last
/// digits of long codes, the zeros of "007", or a class such as "None" beside a single number.
bool needs_spelling(const ColumnScan& scan, const LabelCounts& counts) {
  if (scan.numbers().truths > 0 || !scan.is_exact()) return true;
  const bool is_constant = counts && counts->size() == 1;
  return scan
      .find_cell([&](std::string_view cell) {
        if (scan.spelling().names_missing(cell)) return false;
        return is_code(cell, scan.spelling().decimal_mark) ||
               (is_constant && is_missing_number(cell) && !is_missing(cell));
      })
      .has_value();
}

/// Values that recur may be codes, though they would pass for a quantity: "007", or "1.10" beside
/// "1.1".
void refuse_codes_as_quantity(const ColumnScan& scan, const LabelCounts& counts,
                              const Schema& schema) {
  if (!counts || scan.numbers().numbers < 2 * std::ssize(*counts)) return;
  const LevelCounts spelt = scan.levels();
  std::map<double, Index> spellings;
  for (const Level& level : spelt.levels) ++spellings[parse_number(level.text).value_or(INFINITY)];
  for (const Level& level : spelt.levels) {
    const std::optional<double> number = parse_number(level.text);
    if (!number || !is_code(level.text, scan.spelling().decimal_mark)) continue;
    if (spellings[*number] == 1 && !(level.text[0] == '0' && is_digit(level.text[1]))) continue;
    scan.heading().origin.fail(
        level.first_row, scan.column().name,
        fmt::format("{} could be a code or the number {}; for {}, say which "
                    "with --task classify or --task regress",
                    quote(level.text), format_number(*number), describe_target(schema)));
  }
}

}  // namespace

TargetColumns choose_target(const Batches& batches, Index position, const Spelling& spelling,
                            bool is_categorical, const TrainingOptions& options,
                            EncodedDataset& training) {
  ColumnScan scan(batches, position, spelling);
  scan.add_all();
  const Table& table = batches.heading();
  const bool is_table = !batches.outline().libsvm;
  Schema& schema = training.schema;
  if (is_table) schema.target = scan.column().name;
  schema.decimal_mark = spelling.settled_mark();
  is_categorical = is_categorical || scan.column().is_nominal;
  const std::optional<Task> asked =
      options.task || !is_categorical ? options.task : std::optional(Task::classify);

  constexpr std::string_view remedy = ", or make the values classes with --task classify";
  const Numbers& numbers = scan.numbers();
  const bool regress = asked == Task::regress;
  const bool is_numeric = numbers.texts == 0 && numbers.numbers > 0;
  if (regress || is_numeric) require_numbers(table, scan.column(), numbers, remedy);
  if (regress && numbers.numbers == 0)
    table.origin.fail(fmt::format("{} has no values; name another column with --target",
                                  describe_target(schema)));
  const LabelCounts counts = is_numeric && !regress ? scan.counts(max_classes) : std::nullopt;
  training.task = asked.value_or(guess_task(counts, numbers.numbers));
  const bool has_classes = training.task == Task::classify || (!regress && numbers.truths > 0);
  if (!is_numeric || (is_table && has_classes && needs_spelling(scan, counts))) {
    LevelCounts levels = scan.levels();
    if (!asked && has_stray_text(scan, levels))
      require_numbers(table, scan.column(), numbers, remedy);
    return choose_for_texts(scan, std::move(levels), position, is_categorical, asked.has_value(),
                            training);
  }
  if (is_table && !asked && !has_classes) refuse_codes_as_quantity(scan, counts, schema);
  choose_for_numbers(scan, counts, options, training);
  return quantities_at({position}, {spelling}, schema.target_centre, schema.target_scale);
}

}  // namespace mercer::io
