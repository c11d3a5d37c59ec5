// encode: applies a model's schema to the rows that it is to predict or be certified on.
#include <fmt/core.h>
#include <mercer/large_data.h>

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "io/kernel_rows.h"
#include "io/numbers.h"
#include "io/text.h"
#include "tables/column_matching.h"
#include "tables/column_values.h"
#include "tables/lookup.h"
#include "tables/schema_check.h"
#include "tables/shares.h"

namespace mercer {
namespace {

using Purpose = EncodeOptions::Purpose;

/// A label that the model never learnt cannot be predicted, and has no place in its objective.
struct UnknownLabels {
  Index count = 0;
  std::string first{};

  void report(const io::Origin& origin, Purpose purpose, EncodedData& log) const {
    if (count == 0) return;
    const std::string fault = fmt::format("{} a label that the model does not know, first {}",
                                          io::count_of(count, "row has", "rows have"), first);
    if (purpose == Purpose::certify) origin.fail(fault);
    log.warnings.push_back(fault + ". They count as mistakes.");
  }
};

class LabelEncoder {
 public:
  explicit LabelEncoder(const Model& model)
      : classes_(model.classes()),
        is_numeric_(model.schema().labels.empty()),
        lookup_(texts_of(model), io::value_key) {}

  std::vector<double> encode(const io::Batch& batch, UnknownLabels& unknown) const {
    const io::TableColumn& column = *batch.columns[0];
    const auto [levels, codes] = io::read_levels(column);
    std::vector<double> classes;
    for (const io::Level& level : levels) {
      if (level.text.empty() || (is_numeric_ && io::is_missing_number(level.text))) {
        classes.push_back(NAN);
      } else if (const auto at = io::find_level(lookup_, level.text, column.decimal_mark)) {
        classes.push_back(classes_[*at]);
      } else {
        classes.push_back(INFINITY);
        if (unknown.count == 0) {
          unknown.first = fmt::format("{} ({})", io::quote(level.text),
                                      batch.table->origin.place(level.first_row));
        }
        unknown.count += level.count;
      }
    }
    return gather(classes, codes);
  }

 private:
  static std::vector<std::string> texts_of(const Model& model) {
    std::vector<std::string> texts;
    for (const double label : model.classes()) texts.push_back(decode_label(model, label));
    return texts;
  }

  std::vector<double> classes_;
  bool is_numeric_;
  io::Lookup lookup_;
};

std::vector<double> encode_quantities(const io::Batch& batch, Index count, double centre,
                                      double scale) {
  const io::Table& table = *batch.table;
  std::vector<double> y(table.rows * count);
  for (Index j = 0; j < count; ++j) {
    const io::Numbers numbers = io::read_numbers(table, *batch.columns[j]);
    io::refuse_text(table, *batch.columns[j], numbers);
    for (Index row = 0; row < table.rows; ++row)
      y[row * count + j] = (numbers.values[row] - centre) / scale;
  }
  return y;
}

/// It looks at all the labels, so that what it says of them is the same for every batch and share.
io::TargetColumns plan_targets(const io::Batches& batches, const std::vector<Index>& positions,
                               const Model& model, Purpose purpose, EncodedData& log) {
  if (positions.empty()) return {};
  if (model.is_classifier()) {
    LabelEncoder labels(model);
    UnknownLabels unknown;
    for (Index b = 0; b < batches.count(); ++b) labels.encode(batches.read(b, positions), unknown);
    unknown.report(batches.heading().origin, purpose, log);
    return {positions, [own = std::move(labels)](const io::Batch& batch) {
              UnknownLabels reported;
              return own.encode(batch, reported);
            }};
  }
  const auto encode = [count = std::ssize(positions), centre = model.schema().target_centre,
                       scale = model.schema().target_scale](const io::Batch& batch) {
    return encode_quantities(batch, count, centre, scale);
  };
  const auto is_usable = [](double y) { return std::abs(y) == 1 || std::isnan(y); };
  for (Index b = 0; model.is_one_class() && b < batches.count(); ++b) {
    if (std::ranges::all_of(encode(batches.read(b, positions)), is_usable)) continue;
    log.notes.emplace_back(
        "One class is scored only on the labels 1 and -1, and these are others.");
    return {};
  }
  return {positions, encode};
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

io::EncodingPlan plan_table(const std::shared_ptr<const io::Batches>& batches, const Model& model,
                            const EncodeOptions& options, bool lists_rows, EncodedData& log) {
  const io::Table& table = batches->heading();
  const io::Matching matching = io::match_columns(table, model, options, log.notes);
  const bool certifying = options.purpose == Purpose::certify;
  if (certifying) require_for_certificate(table, model, matching);
  const auto position = [&](const io::TableColumn* column) -> Index {
    return column == nullptr ? -1 : column - table.columns.data();
  };
  std::vector<Index> targets;
  targets.reserve(matching.targets.size());
  for (const io::TableColumn* column : matching.targets) targets.push_back(position(column));

  io::EncodingPlan plan{.batches = batches,
                        .targets = plan_targets(*batches, targets, model, options.purpose, log)};
  if (certifying) {
    plan.batches = io::drop_unlabelled_rows(batches, plan.targets, lists_rows, log);
    plan.weight = position(matching.weight);
  }
  for (std::size_t k = 0; k < matching.features.size(); ++k)
    plan.add_feature(position(matching.features[k]), matching.encodings[k]);
  return plan;
}

bool passes_numbers_through(const ColumnEncoding& column) {
  return column.kind == ColumnEncoding::Kind::number && column.centre == 0 && column.scale == 1;
}

int find_first_index(const io::LibsvmOutline& rows, const Schema& schema,
                     const EncodeOptions& options, EncodedData& encoded) {
  if (options.zero_based) return 0;
  if (schema.first_index) return *schema.first_index;
  encoded.notes.emplace_back(
      rows.has_index_zero
          ? "Index 0 occurs, so it is the model's first feature."
          : "Index 1 is the model's first feature; if the file counts from 0, pass --zero-based.");
  return rows.has_index_zero ? 0 : 1;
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
  if (!options.targets.empty() || !options.weight.empty())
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
    const int first_index = find_first_index(file, model.schema(), options, log);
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
  plan.targets = plan_targets(*batches, {0}, model, options.purpose, log);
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
    encoded.notes.push_back(fmt::format("Filled {}.", io::count_of(encoded.gaps, "gap")));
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
    const Index run = std::min(total, 1 + bytes / (8 * (plan.entries(1) + outputs + 2)));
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
