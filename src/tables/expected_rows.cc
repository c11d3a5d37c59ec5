// reading_for: tells a reader what a model's rows look like, so that it need not guess.
#include <mercer/encoding.h>

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "io/dates.h"
#include "io/expected_layout.h"
#include "io/numbers.h"
#include "io/text.h"
#include "tables/column_matching.h"
#include "tables/lookup.h"

namespace mercer {
namespace {

/// Compares a row of text with a model's columns.
class RowJudge {
 public:
  RowJudge(const Model& model, std::vector<std::string> missing)
      : schema_(model.schema()),
        features_(schema_.columns.empty() ? model.features() : std::ssize(schema_.columns)),
        missing_(std::move(missing)) {
    missing_.insert(missing_.end(), schema_.missing.begin(), schema_.missing.end());
    for (const ColumnEncoding& column : schema_.columns) {
      names_.insert(io::name_key(column.name));
      places_.push_back({column.kind, io::Lookup::of_levels(column.categories), column.unit});
    }
    if (!schema_.target.empty()) names_.insert(io::name_key(schema_.target));
    if (!schema_.labels.empty())
      target_ = {ColumnEncoding::Kind::category, io::Lookup::of_levels(schema_.labels)};
    widths_ = {
        schema_.layout.empty() ? features_ + io::count_targets(model) : std::ssize(schema_.layout),
        features_};
  }

  io::Likeness operator()(const io::TextRow& row) const {
    io::Likeness likeness{.has_names = has_all_names(row)};
    const auto fits = [&](Index width) { return row.extent() <= width && width <= row.size(); };
    if (const auto width = std::ranges::find_if(widths_, fits); width != widths_.end())
      likeness.width = *width;
    const bool has_layout = likeness.width == std::ssize(schema_.layout);
    for (Index at = 0, feature = 0; at < likeness.width; ++at) {
      if (has_layout && schema_.layout[at] == schema_.weight) continue;
      const bool is_target = has_layout ? schema_.layout[at] == schema_.target : at >= features_;
      const Place& place = is_target                       ? target_
                           : feature < std::ssize(places_) ? places_[feature++]
                                                           : number_;
      judge(row.cells[at], place, likeness);
    }
    return likeness;
  }

 private:
  struct Place {
    ColumnEncoding::Kind kind = ColumnEncoding::Kind::number;
    io::Lookup categories = io::Lookup::of_levels({});
    std::string unit{};
  };

  [[nodiscard]] bool has_all_names(const io::TextRow& row) const {
    std::unordered_set<std::string> cells;
    for (const std::string& cell : row.cells) cells.insert(io::name_key(cell));
    if (row.cells[0].empty()) cells.insert(io::name_key(io::index_name));
    return !schema_.columns.empty() && io::has_needed_names(cells, schema_);
  }

  void judge(const std::string& cell, const Place& place, io::Likeness& likeness) const {
    using enum ColumnEncoding::Kind;
    const bool is_category =
        place.kind == category && place.categories.find_exactly(cell) && !cell.empty();
    if (!is_category && (io::is_missing_number(cell) || std::ranges::count(missing_, cell) > 0))
      return;
    const bool is_number =
        io::is_number(io::without_unit(cell, place.unit)) || io::parse_truth(cell);
    const bool is_sequence = !is_number && cell.find_first_of(",;\t") == std::string::npos &&
                             !names_.contains(io::name_key(cell));
    const bool is_value = place.kind == sequence   ? is_sequence
                          : place.kind == category ? place.categories.find_cell(cell, '.') ||
                                                         place.categories.find_cell(cell, ',')
                          : place.kind == number ? is_number
                                                 : place.kind != ignored && io::is_time(cell);
    if (!is_value && !is_number && names_.contains(io::name_key(cell))) likeness.has_a_name = true;
    if (place.kind == ignored) return;
    ++(is_value ? likeness.values : place.kind == category ? likeness.unseen : likeness.texts);
  }

  Schema schema_;
  Index features_;
  std::vector<std::string> missing_;
  std::unordered_set<std::string> names_;
  std::vector<Place> places_;  ///< Of the schema's columns.
  Place target_, number_;
  std::vector<Index> widths_;  ///< With the target, and without.
};

}  // namespace

ReadOptions reading_for(const Model& model, ReadOptions options) {
  const Schema& schema = model.schema();
  ReadOptions::Expected expected{.separator = schema.separator,
                                 .starts_with_fractions = io::starts_with_fractions(model),
                                 .compare = RowJudge(model, options.missing)};
  if (schema.first_index) expected.format = DataFormat::libsvm;
  if (!schema.columns.empty()) expected.header = !schema.positional;
  if (!schema.layout.empty()) {
    expected.format = DataFormat::table;
    expected.has_row_names = schema.layout[0] == io::index_name;
  }
  options.expected = std::make_shared<const ReadOptions::Expected>(std::move(expected));
  return options;
}

}  // namespace mercer
