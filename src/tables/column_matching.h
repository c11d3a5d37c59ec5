/// Finds which of a table's columns a user, or a model, means.
#pragma once

#include <mercer/encoding.h>

#include <string_view>
#include <unordered_set>
#include <vector>

#include "io/batches.h"

namespace mercer::io {

/// The column of that name, or at that position counted from 1. Throws if there is none, saying
/// that it was wanted `as` something.
[[nodiscard]] const TableColumn& find_column(const Table& table, std::string_view name,
                                             std::string_view as);

struct Matching {
  std::vector<ColumnEncoding> encodings;     ///< The schema's, or one for each plain feature.
  std::vector<const TableColumn*> features;  ///< One for each; null for an ignored one.
  std::vector<const TableColumn*> targets;   ///< As many as the model has, or none.
  const TableColumn* weight = nullptr;
  std::vector<const TableColumn*> kept{};
};

/// The columns after its features that a model's rows may come with. A transformation uses none,
/// but its rows may have one, as they would for any other model.
[[nodiscard]] Index count_targets(const Model& model);

/// Whether `keys`, from `name_key`, hold the name of each column that makes a feature.
[[nodiscard]] bool has_needed_names(const std::unordered_set<std::string>& keys,
                                    const Schema& schema);

/// Whether the model's first feature is known to have had values that are not whole.
[[nodiscard]] bool starts_with_fractions(const Model& model);

/// Matches by name where both sides have names, and otherwise by position. Adds to `notes` what it
/// assumed, and throws where a feature's column is missing.
[[nodiscard]] Matching match_columns(const Batches& batches, const Model& model,
                                     const EncodeOptions& options, std::vector<std::string>& notes);

}  // namespace mercer::io
