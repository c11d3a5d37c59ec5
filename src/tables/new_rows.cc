// encode: applies a model's schema to the rows that it is to predict or be certified on.
#include <fmt/core.h>
#include <mercer/large_data.h>

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "io/kernel_rows.h"
#include "io/text.h"
#include "tables/column_matching.h"
#include "tables/lookup.h"
#include "tables/schema_check.h"
#include "tables/shards.h"
#include "tables/target_encoders.h"
#include "tables/total_row.h"

namespace mercer {
namespace {

using Purpose = EncodeOptions::Purpose;

/// A label that the model never learnt cannot be predicted, and has no place in its objective.
void report(const io::UnknownLabels& unknown, const io::Origin& origin, Purpose purpose,
            EncodedData& log) {
  if (unknown.count == 0) return;
  const std::string fault =
      fmt::format("{} a label that the model does not know, first {}",
                  io::count_of(unknown.count, "row has", "rows have"), unknown.first);
  if (purpose == Purpose::certify) origin.fail(fault);
  log.warnings.push_back(fault + ". They count as mistakes.");
}

/// It looks at all the labels, so that what it says of them is the same for every batch and share.
io::TargetColumns plan_targets(const io::Batches& batches, const std::vector<Index>& positions,
                               std::vector<io::Spelling> spellings, const Model& model,
                               Purpose purpose, EncodedData& log) {
  if (positions.empty()) return {};
  const Schema& schema = model.schema();
  if (model.is_classifier()) {
    const io::LabelEncoder labels(model.classes(), schema.labels, std::move(spellings[0]));
    io::UnknownLabels unknown;
    for (Index b = 0; b < batches.count(); ++b)
      std::ignore = labels.encode(batches.read(b, positions), unknown);
    report(unknown, batches.heading().origin, purpose, log);
    return labels.at(positions[0]);
  }
  io::TargetColumns targets =
      io::quantities_at(positions, std::move(spellings), schema.target_centre, schema.target_scale);
  const auto is_usable = [](double y) { return std::abs(y) == 1 || std::isnan(y); };
  for (Index b = 0; model.is_one_class() && b < batches.count(); ++b) {
    if (std::ranges::all_of(targets.encode(batches.read(b, positions)), is_usable)) continue;
    log.notes.emplace_back(
        "No score is given: a one-class model needs the labels 1 and -1, and the data has others.");
    return {};
  }
  return targets;
}

void require_for_certificate(const io::Table& table, const Model& model,
                             const io::Matching& matching) {
  const Schema& schema = model.schema();
  if (matching.targets.empty() && !model.is_one_class()) {
    table.origin.fail(
        fmt::format("a certificate needs the target{}; name its column with --target",
                    schema.target.empty() ? "" : fmt::format(" {}", io::quote(schema.target))));
  }
  if (!schema.weight.empty() && matching.weight == nullptr) {
    table.origin.fail(
        fmt::format("a certificate needs the weights that the fit had, from column {}",
                    io::quote(schema.weight)));
  }
}

/// New rows lose only a last row that says that it holds totals, in a word that is no category.
bool may_end_with_totals(const io::Batches& batches, const io::Matching& matching) {
  const auto caption =
      batches.heading().dialect.separator ? io::find_caption(batches) : std::nullopt;
  const auto first = std::ranges::find(matching.features, batches.heading().columns.data());
  if (!caption || first == matching.features.end()) return caption.has_value();
  const ColumnEncoding& encoding = matching.encodings[first - matching.features.begin()];
  return !io::Lookup::of_levels(encoding.categories).find(*caption);
}

io::EncodingPlan plan_table(const std::shared_ptr<const io::Batches>& file, const Model& model,
                            const EncodeOptions& options, bool lists_rows, EncodedData& log) {
  const io::Table& table = file->heading();
  const io::Matching matching = io::match_columns(*file, model, options, log.notes);
  const bool certifying = options.purpose == Purpose::certify;
  if (certifying) require_for_certificate(table, model, matching);
  const auto position = [&](const io::TableColumn* column) {
    return column - table.columns.data();
  };

  io::Speller speller(file->outline(), model.schema(), options.date_order);
  for (std::size_t k = 0; k < matching.features.size(); ++k) {
    if (matching.encodings[k].kind == ColumnEncoding::Kind::number)
      speller.compare(*matching.features[k], matching.encodings[k]);
  }
  for (const io::TableColumn* column : matching.targets) {
    if (!model.is_classifier())
      speller.compare(*column, {.decimal_mark = model.schema().decimal_mark});
  }
  io::EncodingPlan plan{.batches = file, .has_new_rows = true};
  if (certifying || may_end_with_totals(*file, matching))
    plan.batches = io::drop_totals(file, speller, log.notes);

  std::vector<Index> targets;
  std::vector<io::Spelling> spellings;
  for (const io::TableColumn* column : matching.targets) {
    targets.push_back(position(column));
    spellings.push_back(
        speller.for_new_rows(*column, {.decimal_mark = model.schema().decimal_mark}));
  }
  plan.targets =
      plan_targets(*plan.batches, targets, std::move(spellings), model, options.purpose, log);
  if (certifying)
    plan.batches = io::drop_unlabelled_rows(plan.batches, plan.targets, lists_rows, log);
  if (certifying && matching.weight != nullptr) {
    plan.weight = position(matching.weight);
    plan.weight_spelling = speller.for_training(*matching.weight);
  }
  for (const io::TableColumn* column : matching.kept) plan.kept.push_back(position(column));
  for (std::size_t k = 0; k < matching.features.size(); ++k) {
    const ColumnEncoding& encoding = matching.encodings[k];
    if (const io::TableColumn* column = matching.features[k])
      plan.add_feature(position(column), encoding, speller.for_new_rows(*column, encoding));
  }
  return plan;
}

bool passes_numbers_through(const ColumnEncoding& column) {
  return column.kind == ColumnEncoding::Kind::number && column.centre == 0 && column.scale == 1;
}

/// A model that was fitted on an array does not know it, and then the file must show it.
int find_first_index(const io::Batches& batches, const io::LibsvmOutline& rows, const Model& model,
                     const EncodeOptions& options) {
  if (options.zero_based || options.one_based) return options.zero_based ? 0 : 1;
  if (const std::optional<int> first = model.schema().first_index) return *first;
  if (rows.has_index_zero) return 0;
  if (rows.largest_index >= model.features() || rows.entries == 0) return 1;
  batches.heading().origin.fail(fmt::format(
      "the model does not know whether indices count from 0 or from 1, and the file has neither "
      "index 0 nor {}; say which with --zero-based or --one-based",
      model.features()));
}

void require_rising_numbers(const io::LibsvmRows& rows, Index start) {
  for (const Index number : io::row_numbers(rows)) {
    if (number == ++start) continue;
    rows.origin.fail(
        "a certificate needs a precomputed kernel's rows in the order 1, 2, 3 and so on");
  }
}

io::EncodingPlan plan_libsvm(const std::shared_ptr<const io::Batches>& batches,
                             const io::LibsvmOutline& file, const Model& model,
                             const EncodeOptions& options, EncodedData& log) {
  const io::Origin& origin = batches->heading().origin;
  if (!std::ranges::all_of(model.schema().columns, passes_numbers_through))
    origin.fail(
        "this is a LIBSVM file, but the model was trained on a table and needs its columns");
  if (!options.targets.empty() || !options.weight.empty() || !options.keep.empty())
    origin.fail("a LIBSVM file has no columns to name: each line's first number is its target");
  const bool certifying = options.purpose == Purpose::certify;
  const Index known = model.features();
  io::EncodingPlan plan{.batches = batches, .width = known};
  if (std::holds_alternative<Precomputed>(model.problem().kernel) &&
      model.schema().first_index == 1 && !options.zero_based) {
    plan.libsvm_features = [known, certifying](const io::LibsvmRows& rows, Index start) {
      Matrix values = io::kernel_values(rows, known);
      if (certifying) require_rising_numbers(rows, start);
      return values;
    };
  } else {
    const int first_index = find_first_index(*batches, file, model, options);
    plan.width = io::libsvm_width(file.largest_index, file.has_index_zero, first_index, known);
    plan.libsvm_features = [known, first_index](const io::LibsvmRows& rows, Index /*start*/) {
      return io::encode_features(rows, first_index, known);
    };
  }
  if (plan.width > known) {
    log.notes.emplace_back(
        "Some features never occurred in training. They count in the kernel all the same.");
  }
  if (options.purpose == Purpose::predict || model.problem().task == Task::transform ||
      (certifying && model.is_one_class())) {
    return plan;
  }
  if (batches->heading().columns.empty() || (!model.is_classifier() && model.outputs() > 1)) {
    if (certifying) origin.fail("a certificate needs all the model's targets on each line");
    return plan;
  }
  plan.targets = plan_targets(*batches, {0}, {io::Spelling{}}, model, options.purpose, log);
  return plan;
}

/// Makes the plan, and has `apply` carry it out.
EncodedData encode_by(const Dataset& data, const Model& model, const EncodeOptions& options,
                      const Execution& execution,
                      const std::function<void(io::EncodingPlan, EncodedData&)>& apply) {
  io::check_schema(model);
  const std::shared_ptr<const io::Batches> batches = io::batches_of(data);
  const std::optional<io::LibsvmOutline>& libsvm = batches->outline().libsvm;
  EncodedData encoded;
  with_threads(options.threads != 0 ? options.threads : execution.threads, [&] {
    apply(libsvm ? plan_libsvm(batches, *libsvm, model, options, encoded)
                 : plan_table(batches, model, options, !execution.memory_bytes, encoded),
          encoded);
  });
  if (encoded.gaps > 0)
    encoded.notes.push_back(fmt::format("Filled {}.", io::count_of(encoded.gaps, "missing value")));
  return encoded;
}

bool has_float32_rows(const ModelParts& parts) {
  const auto is_float32 = [](const Expansion& expansion) {
    return std::holds_alternative<DenseRows<float>>(expansion.support_vectors.view().storage());
  };
  return is_float32(parts) || std::ranges::any_of(parts.partition.cells, is_float32);
}

}  // namespace

EncodedData encode(const Dataset& data, const Model& model, const EncodeOptions& options,
                   Share share, const Execution& execution) {
  io::check_share(share);
  return encode_by(data, model, options, execution,
                   [&](io::EncodingPlan plan, EncodedData& encoded) {
                     // A certificate finds the support vectors among the rows, so both must be
                     // rounded alike.
                     const io::Holding holding{.spills = io::spills(plan, share, execution),
                                               .is_float32 = options.purpose == Purpose::certify &&
                                                             plan.batches->outline().is_float32 &&
                                                             has_float32_rows(model.parts())};
                     io::encode_share(std::move(plan), share, holding, execution, {}, encoded);
                   });
}

EncodedData encode(const Dataset& data, const Model& model, const EncodeOptions& options) {
  return encode(data, model, options, {}, {});
}

EncodedData encode_in_batches(const Dataset& data, const Model& model, const EncodeOptions& options,
                              const Execution& execution,
                              const std::function<void(const EncodedData&)>& visit) {
  const auto apply = [&](const io::EncodingPlan& plan, EncodedData& log) {
    // A model that is too large to keep packed is packed again for each run, so runs are long.
    const Index bytes = std::min(io::allowance(execution.memory_bytes), Index{64} << 20);
    const Index outputs = std::max(model.outputs(), std::ssize(model.classes()));
    const Index total = plan.batches->rows();
    const Index words = plan.entries(1) + outputs + 2 + 16 * std::ssize(plan.kept);
    const Index run = std::min(total, 1 + bytes / (8 * words));
    std::optional<io::RowCollector> collector;
    Index done = 0;
    io::RowEncoder encoder(plan);
    encoder.encode(0, total, {.cancel = execution.cancel}, [&](const EncodedData& batch) {
      done += batch.x.rows();
      if (!collector && (batch.x.rows() >= run || done == total)) return visit(batch);
      if (!collector) collector.emplace(plan, run + batch.x.rows(), io::Holding{});
      collector->add(batch);
      if (collector->rows() < run && done < total) return;
      EncodedData joined;
      std::move(*collector).finish(joined);
      collector.reset();
      visit(joined);
    });
    encoder.report(log);
  };
  return encode_by(data, model, options, execution, apply);
}

}  // namespace mercer
