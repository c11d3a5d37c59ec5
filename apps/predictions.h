/// Writes predictions as they are made: as lines of text, or as lists for --json.
#pragma once

#include <mercer/mercer.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "console.h"
#include "json.h"

namespace mercer::cli {

/// What goes beside each prediction.
struct Extras {
  std::vector<std::string> kept{};  ///< The names of the columns that are copied.
  bool probabilities = false;
  std::optional<double> coverage{};  ///< Of each target's interval, if one is wanted.
};

/// Of some consecutive rows.
struct Outcome {
  Index rows = 0;
  const Predictions& predictions;
  std::span<const std::string> kept{};  ///< Row-major.
  std::vector<double> margins{};        ///< Half the width of each interval.
};

class PredictionLines {
 public:
  /// It borrows them all.
  PredictionLines(const Model& model, const Extras& extras, Console& console)
      : model_(model), extras_(extras), console_(console) {}

  /// The first call's lines start with any header.
  [[nodiscard]] std::string next(const Outcome& outcome);

 private:
  [[nodiscard]] std::string header();
  [[nodiscard]] const std::string& cell_of(double label);
  /// As one cell of one CSV line, which neither a terminal nor a spreadsheet will act on.
  [[nodiscard]] std::string as_cell(const std::string& text, bool is_label);

  const Model& model_;
  const Extras& extras_;
  Console& console_;
  std::map<double, std::string> cells_;
  bool has_started_ = false, has_changed_a_kept_cell_ = false;
};

/// For each key of --json that has something for each row: those rows' JSON, each after a comma.
/// `labels` has the JSON of each class.
[[nodiscard]] std::map<std::string, std::string> prediction_entries(const Model& model,
                                                                    const Json& labels,
                                                                    const Extras& extras,
                                                                    const Outcome& outcome);

}  // namespace mercer::cli
