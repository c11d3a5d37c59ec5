/// How a column's cells are to be read: what training found, or what a model remembers of it.
#pragma once

#include <mercer/schema.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/batches.h"

namespace mercer::io {

struct Spelling {
  char decimal_mark = '.';
  /// The marks that make a number such as "1,234" doubtful. It is then refused, never guessed at.
  std::string_view doubtful_marks{};
  bool takes_other_mark = false;  ///< For a number that reads only with that one.
  std::optional<DateOrder> date_order{};
  std::string unit{};
  std::vector<std::string> missing{}, not_missing{};
  std::vector<double> missing_numbers{};  ///< So that -999.0 is missing if -999 is.

  /// The mark for a model to remember.
  [[nodiscard]] std::optional<char> settled_mark() const;
  /// Whether the user has named it as a missing value.
  [[nodiscard]] bool names_missing(std::string_view cell) const;
  [[nodiscard]] bool names_missing(double number) const;
};

/// Gives each column of one table its Spelling.
class Speller {
 public:
  /// It borrows both. For training, `schema` holds only the missing values so far.
  Speller(const Outline& data, const Schema& schema, std::optional<DateOrder> given_order);

  /// The decimal mark is the user's, or else the one that the column's numbers show, or else the
  /// one on which the other columns agree. A typed column's is always the point.
  [[nodiscard]] Spelling for_training(const TableColumn& column) const;

  /// Call it for each of the model's columns of numbers, before `for_new_rows`.
  void compare(const TableColumn& column, const ColumnEncoding& encoding);
  /// The decimal mark is the user's, or else training's. Where the file is visibly of another
  /// dialect, its other rows can make a doubtful number be refused, but never change its value.
  [[nodiscard]] Spelling for_new_rows(const TableColumn& column,
                                      const ColumnEncoding& encoding) const;

 private:
  [[nodiscard]] Spelling with_mark(char mark, std::string_view doubtful_marks = {}) const;

  const Outline& data_;
  const Schema& schema_;
  std::optional<DateOrder> given_order_;
  std::optional<char> agreed_mark_;
  std::optional<char> foreign_mark_;  ///< One that some column shows, and did not in training.
};

}  // namespace mercer::io
