// encode_for_training: gives each column its role, then chooses and applies the encodings.
#include <fmt/core.h>
#include <mercer/large_data.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compute/parallel.h"
#include "io/text.h"
#include "io/ticker.h"
#include "tables/column_choice.h"
#include "tables/column_matching.h"
#include "tables/each_column.h"
#include "tables/sequence_rows.h"
#include "tables/shards.h"
#include "tables/target_choice.h"
#include "tables/total_row.h"

namespace mercer {
namespace {

using Kind = ColumnEncoding::Kind;

/// Columns by position, which holds in a table with fewer rows too.
struct Roles {
  Index target = -1;  ///< A one-class problem has none.
  Index weight = -1;
  std::set<Index> ignored{}, categorical{}, numeric{};
};

Roles assign_roles(const io::Table& table, const TrainingOptions& options) {
  const auto position = [&](const std::string& name, std::string_view as) -> Index {
    return &io::find_column(table, name, as) - table.columns.data();
  };
  Roles roles;
  for (const std::string& name : options.ignore)
    roles.ignored.insert(position(name, "a column to ignore"));
  for (const std::string& name : options.categorical)
    roles.categorical.insert(position(name, "categories"));
  for (const std::string& name : options.numeric) {
    const Index at = position(name, "numbers");
    if (roles.categorical.contains(at)) {
      table.origin.fail(fmt::format("column {} cannot be both categories and numbers",
                                    io::quote(table.columns[at].name)));
    }
    roles.numeric.insert(at);
  }
  if (!options.weight.empty()) roles.weight = position(options.weight, "the weight");
  if (!options.has_target) return roles;
  if (options.task == Task::one_class) {
    if (options.target.empty()) return roles;
    table.origin.fail("a one-class problem cannot have a target");
  }
  const auto is_taken = [&](Index i) { return i == roles.weight || roles.ignored.contains(i); };
  if (options.target.empty()) {
    roles.target = std::ssize(table.columns) - 1;
    while (roles.target > 0 && is_taken(roles.target)) --roles.target;
  } else {
    roles.target = position(options.target, "the target");
  }
  if (is_taken(roles.target)) {
    table.origin.fail(fmt::format("column {} cannot be both the target and {}",
                                  io::quote(table.columns[roles.target].name),
                                  roles.target == roles.weight ? "the weight" : "ignored"));
  }
  return roles;
}

std::string summarise(const Schema& schema, const EncodedData& data) {
  Index standardised = 0, plain = 0, one_hot = 0, times = 0;
  for (const ColumnEncoding& column : schema.columns) {
    if (column.kind == Kind::category) ++one_hot;
    if (column.holds_times()) ++times;
    if (column.kind == Kind::number)
      ++(column.centre == 0 && column.scale == 1 ? plain : standardised);
  }
  std::string parts;
  const auto add = [&](Index count, std::string_view noun, std::string_view treatment) {
    if (count > 0)
      parts +=
          fmt::format("{} {} {}", parts.empty() ? ":" : ",", io::count_of(count, noun), treatment);
  };
  add(standardised, "column", "standardised");
  add(plain, "column", "unchanged");
  add(one_hot, "column", "one-hot encoded");
  add(times, "column", "of dates or times");
  add(data.gaps, "missing value", "filled");
  return fmt::format("Made {}{}.", io::count_of(data.x.columns(), "feature"), parts);
}

/// Of the columns at `positions`, in one pass.
std::vector<io::ColumnScan> scan_columns(const io::Batches& batches, Indices positions,
                                         const io::Speller& speller, const Execution& execution) {
  std::vector<io::ColumnScan> scans;
  for (const Index position : positions)
    scans.emplace_back(batches, position,
                       speller.for_training(batches.heading().columns[position]));
  io::Ticker ticker(execution, "measuring");
  EncodedData unused;
  for (Index b = 0; b < batches.count(); ++b) {
    const io::Batch batch = batches.read(b, positions);
    io::for_each_column(std::ssize(scans), batch.table->rows, unused, [&](Index k, EncodedData&) {
      scans[k].add(*batch.table, *batch.columns[k]);
    });
    ticker.tick(b + 1, batches.count());
  }
  return scans;
}

/// Of the feature that a column of numbers becomes, with the mean for its missing values.
io::Moments feature_moments(const io::ColumnScan& scan, const ColumnEncoding& encoding) {
  const auto [mean, deviation] = scan.moments();
  const io::Numbers& cells = scan.numbers();
  const double filled =
      static_cast<double>(cells.numbers) / static_cast<double>(cells.numbers + cells.missing);
  return {(mean - encoding.centre) / encoding.scale,
          std::sqrt(filled) * deviation / encoding.scale};
}

[[noreturn]] void refuse_no_features(const io::Table& table, const Roles& roles,
                                     const EncodedData& log) {
  if (table.columns.size() == 1 && roles.target >= 0) {
    table.origin.fail(
        "the table has only one column, so there is nothing to predict from; if it is a text file "
        "with more columns, give its --separator");
  }
  std::string message = "no column is left to predict from.";
  for (const auto* reasons : {&log.warnings, &log.notes}) {
    if (!reasons->empty()) message += " " + reasons->front();
  }
  table.origin.fail(message);
}

/// Whether each class has one run of rows.
bool is_sorted_by_class(const io::EncodingPlan& plan, const EncodedDataset& training) {
  if (training.task != Task::classify) return false;
  Index runs = 0;
  double last = NAN;
  for (Index b = 0; b < plan.batches->count(); ++b) {
    for (const double label : plan.targets.encode(plan.batches->read(b, plan.targets.positions)))
      runs += std::exchange(last, label) != label ? 1 : 0;
  }
  return runs == std::ssize(training.classes);
}

/// Returns the moments of all the entries of x, if they follow from the columns' own.
std::optional<io::Moments> choose_features(const Roles& roles, const io::Speller& speller,
                                           Index all_rows, const TrainingOptions& options,
                                           const Execution& execution, io::EncodingPlan& plan,
                                           EncodedDataset& training) {
  const io::Table& table = plan.batches->heading();
  EncodedData data;
  std::vector<Index> candidates = all_indices(std::ssize(table.columns));
  std::erase_if(candidates, [&](Index i) {
    return i == roles.target || i == roles.weight || roles.ignored.contains(i);
  });
  const std::vector<io::ColumnScan> scans =
      scan_columns(*plan.batches, candidates, speller, execution);
  std::vector<std::optional<ColumnEncoding>> chosen(table.columns.size());
  io::for_each_column(
      std::ssize(scans), plan.batches->rows(), data, [&](Index k, EncodedData& log) {
        const io::ColumnWishes wishes{.categorical = roles.categorical.contains(candidates[k]),
                                      .numeric = roles.numeric.contains(candidates[k]),
                                      .standardise = options.standardise && !options.raw_columns};
        const io::Surroundings surroundings{
            .leads_other_columns = candidates[k] == 0 && candidates.size() > 1,
            .rows = all_rows,
            .is_sorted_by_class = [&] { return is_sorted_by_class(plan, training); }};
        chosen[candidates[k]] = io::choose_encoding(scans[k], wishes, surroundings, log);
      });
  std::vector<std::string> constant;
  for (Index i = 0; i < std::ssize(table.columns); ++i) {
    if (i == roles.target || i == roles.weight) continue;
    const std::string& name = table.columns[i].name;
    if (!chosen[i] && !roles.ignored.contains(i)) constant.push_back(name);
    const ColumnEncoding& encoding = training.schema.columns.emplace_back(
        chosen[i].value_or(ColumnEncoding{.name = name, .kind = Kind::ignored}));
    io::Spelling spelling = speller.for_training(table.columns[i]);
    spelling.date_order = encoding.date_order;
    spelling.unit = encoding.unit;
    if (!encoding.unit.empty() && encoding.decimal_mark) {  // Its numbers showed their own.
      spelling.decimal_mark = *encoding.decimal_mark;
      spelling.doubtful_marks = {};
    }
    plan.add_feature(i, encoding, std::move(spelling));
  }
  if (!constant.empty()) {
    data.notes.push_back(fmt::format("Left out {}: constant or empty.", io::quote_list(constant)));
  }
  if (plan.width == 0) refuse_no_features(table, roles, data);
  io::add_log(std::move(data), training.data);
  io::RunningMoments entries;
  for (std::size_t k = 0; k < plan.features.size(); ++k) {
    if (plan.encodings[k].kind != Kind::number) return {};
    const auto place = std::ranges::lower_bound(candidates, plan.features[k]) - candidates.begin();
    entries.add(feature_moments(scans[place], plan.encodings[k]), 1);
  }
  return entries.value();
}

void choose_sequences(const Roles& roles, io::EncodingPlan& plan, EncodedDataset& training) {
  const io::Table& table = plan.batches->heading();
  std::vector<Index> others = all_indices(std::ssize(table.columns));
  std::erase_if(others, [&](Index i) { return i == roles.target || i == roles.weight; });
  std::vector<Index> candidates = others;
  std::erase_if(candidates, [&](Index i) { return roles.ignored.contains(i); });
  const Index chosen = io::choose_sequence_column(*plan.batches, candidates);
  for (const Index i : others) {
    training.schema.columns.push_back(
        {table.columns[i].name, i == chosen ? Kind::sequence : Kind::ignored});
    plan.add_feature(i, training.schema.columns.back(), {});
  }
  training.data.notes.push_back(
      fmt::format("Took {} for the sequences{}.", io::quote(table.columns[chosen].name),
                  candidates.size() > 1
                      ? ", and left out the other columns; to choose another, pass --ignore for it"
                      : ""));
}

void choose_one_class(std::string_view consequence, EncodedDataset& training) {
  training.task = Task::one_class;
  training.data.notes.push_back(fmt::format("Learning one class, so {}.", consequence));
}

EncodedDataset encode_training_table(io::EncodingPlan plan, const TrainingOptions& options,
                                     Share share, const Execution& execution) {
  const std::shared_ptr<const io::Batches> file = plan.batches;
  const io::Table& table = file->heading();
  if (file->rows() == 0) table.origin.fail("the table has no rows");
  const Roles roles = assign_roles(table, options);
  EncodedDataset training{.schema = {.layout = table.names(),
                                     .positional = !table.has_header,
                                     .separator = table.dialect.separator.value_or(','),
                                     .missing = table.dialect.missing,
                                     .not_missing = options.not_missing}};
  EncodedData& data = training.data;
  const io::Speller speller(file->outline(), training.schema, options.date_order);
  const std::shared_ptr<const io::Batches> all = io::drop_totals(file, speller, data.notes);
  if (roles.target < 0) {
    training.task = Task::one_class;
    if (options.has_target) choose_one_class("no column is a target", training);
  } else {
    if (options.target.empty()) {
      data.notes.push_back(fmt::format("Took {} for the target; to choose another, pass --target.",
                                       io::quote(table.columns[roles.target].name)));
    }
    plan.targets =
        io::choose_target(*all, roles.target, speller.for_training(table.columns[roles.target]),
                          roles.categorical.contains(roles.target), options, training);
  }
  plan.batches = io::drop_unlabelled_rows(all, plan.targets, !execution.memory_bytes, data);
  plan.weight = roles.weight;
  if (roles.weight >= 0) {
    training.schema.weight = table.columns[roles.weight].name;
    plan.weight_spelling = speller.for_training(table.columns[roles.weight]);
  }
  std::optional<io::Moments> entries;
  if (options.takes_sequences) {
    choose_sequences(roles, plan, training);
  } else {
    entries = choose_features(roles, speller, all->rows(), options, execution, plan, training);
  }

  const Index all_missing = data.gaps;
  const bool spills = io::spills(plan, share, execution);
  io::encode_share(std::move(plan), share, {spills, spills && all->outline().is_float32}, execution,
                   entries, data);
  data.gaps = all_missing;
  if (!options.takes_sequences) data.notes.push_back(summarise(training.schema, data));
  return training;
}

EncodedDataset encode_training_libsvm(io::EncodingPlan plan, const io::LibsvmOutline& file,
                                      const TrainingOptions& options, Share share,
                                      const Execution& execution) {
  const io::Table& labels = plan.batches->heading();
  if (!options.target.empty() || !options.weight.empty() || !options.ignore.empty() ||
      !options.categorical.empty() || !options.numeric.empty()) {
    labels.origin.fail(
        "a LIBSVM file has no columns to name: each line's first number is its target");
  }
  if (file.entries == 0) labels.origin.fail("no line has a feature that is not zero");
  if (options.one_based && file.has_index_zero)
    labels.origin.fail("index 0 occurs, so the indices do not count from 1");
  const int first_index = file.has_index_zero || options.zero_based ? 0 : 1;
  EncodedDataset training{.schema = {.first_index = first_index}};
  if (options.task == Task::one_class) {
    choose_one_class("no label is used", training);
  } else {
    if (labels.columns.empty()) labels.origin.fail("the lines have no labels to learn from");
    plan.targets = io::choose_target(*plan.batches, 0, {}, false, options, training);
  }
  plan.width = io::libsvm_width(file.largest_index, file.has_index_zero, first_index, 0);
  plan.libsvm_features = [first_index](const io::LibsvmRows& rows, Index /*start*/) {
    return io::encode_features(rows, first_index, 0);
  };
  const io::Holding holding{.spills = io::spills(plan, share, execution)};
  io::encode_share(std::move(plan), share, holding, execution, {}, training.data);
  training.data.notes.push_back(
      fmt::format("Using {} unchanged.", io::count_of(training.data.x.columns(), "feature")));
  return training;
}

}  // namespace

EncodedDataset encode_for_training(const Dataset& data, const TrainingOptions& options, Share share,
                                   const Execution& execution) {
  io::check_share(share);
  const io::EncodingPlan plan{.batches = io::batches_of(data)};
  const std::optional<io::LibsvmOutline>& libsvm = plan.batches->outline().libsvm;
  Execution own = execution;
  if (options.threads != 0) own.threads = options.threads;
  EncodedDataset training;
  with_threads(own.threads, [&] {
    training = libsvm ? encode_training_libsvm(plan, *libsvm, options, share, own)
                      : encode_training_table(plan, options, share, own);
  });
  return training;
}

EncodedDataset encode_for_training(const Dataset& data, const TrainingOptions& options) {
  return encode_for_training(data, options, {}, {});
}

Model with_schema(const Model& model, Schema schema) {
  ModelParts parts = model.parts();
  parts.schema = std::move(schema);
  return Model(std::move(parts));
}

}  // namespace mercer
