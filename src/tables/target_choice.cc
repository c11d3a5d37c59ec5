#include "tables/target_choice.h"

#include <fmt/core.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/numbers.h"
#include "io/text.h"
#include "tables/column_scan.h"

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
    std::vector<std::string> labels;
    labels.reserve(training.classes.size());
    for (const double label : training.classes) labels.push_back(format_number(label));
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

void choose_for_texts(const ColumnScan& scan, EncodedDataset& training) {
  const Table& table = scan.heading();
  const LevelCounts counts = scan.levels();
  const std::vector<Level>& levels = counts.levels;
  std::vector<std::string>& labels = training.schema.labels;
  for (const Level& level : levels) {
    if (!level.text.empty()) labels.push_back(level.text);
  }
  if (labels.empty())
    table.origin.fail(fmt::format("{} has no values", describe_target(training.schema)));
  if (counts.kinds - (counts.gaps > 0 ? 1 : 0) > max_classes)
    refuse_many_classes(table.origin, training.schema, "name another column with --target");
  std::ranges::sort(labels);
  check_classes(table.origin, training.schema, labels);
  warn_of_near_duplicates(table, scan.column(), levels, training.data.warnings);

  training.task = Task::classify;
  for (std::size_t i = 0; i < labels.size(); ++i)
    training.classes.push_back(static_cast<double>(i));
  training.data.notes.push_back(fmt::format("Classifying {}, with {} classes: {}.",
                                            describe_target(training.schema), labels.size(),
                                            quote_list(labels)));
}

/// Whether `numbers` alone would lose something: the words true and false, the last digits of long
/// codes, or a class such as "None" beside a single number.
bool needs_spelling(const ColumnScan& scan, const LabelCounts& counts, Task task) {
  if (scan.numbers().truths > 0) return true;
  if (!scan.is_exact()) return task == Task::classify;
  if (!counts || counts->size() > 1) return false;
  return std::ranges::any_of(scan.levels().levels, [](const Level& level) {
    return !level.text.empty() && is_missing_number(level.text);
  });
}

std::vector<double> encode_training_target(const Batch& batch, const Schema& schema) {
  std::vector<double> y;
  if (schema.labels.empty()) {
    y = parse_numbers(*batch.table, *batch.columns[0]).values;
    for (double& value : y) value = (value - schema.target_centre) / schema.target_scale;
    return y;
  }
  const auto [levels, codes] = read_levels(*batch.columns[0]);
  for (const Level& level : levels) {
    const auto place = std::ranges::lower_bound(schema.labels, level.text) - schema.labels.begin();
    y.push_back(level.text.empty() ? NAN : static_cast<double>(place));
  }
  return gather(y, codes);
}

}  // namespace

TargetColumns choose_target(const Batches& batches, Index position, const TrainingOptions& options,
                            EncodedDataset& training) {
  ColumnScan scan(batches, position);
  scan.add_all();
  const Table& table = batches.heading();
  const bool is_table = !batches.outline().libsvm;
  if (is_table) training.schema.target = scan.column().name;
  const Numbers& numbers = scan.numbers();
  const bool regress = options.task == Task::regress;
  if (regress || (!options.task && scan.has_stray_text())) {
    refuse_text(table, scan.column(), numbers, ", or make the values classes with --task classify");
  }
  if (regress && numbers.numbers == 0) {
    table.origin.fail(fmt::format("{} has no values", describe_target(training.schema)));
  }
  const bool is_numeric = numbers.texts == 0 && numbers.numbers > 0;
  const LabelCounts counts = is_numeric && !regress ? scan.counts(max_classes) : std::nullopt;
  training.task = options.task.value_or(guess_task(counts, numbers.numbers));
  if (!is_numeric || (is_table && !regress && needs_spelling(scan, counts, training.task))) {
    choose_for_texts(scan, training);
  } else {
    choose_for_numbers(scan, counts, options, training);
  }
  const Schema own{.labels = training.schema.labels,
                   .target_centre = training.schema.target_centre,
                   .target_scale = training.schema.target_scale};
  return {{position}, [own](const Batch& batch) { return encode_training_target(batch, own); }};
}

}  // namespace mercer::io
