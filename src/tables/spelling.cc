#include "tables/spelling.h"

#include <algorithm>
#include <set>

#include "io/numbers.h"

namespace mercer::io {
namespace {

constexpr std::string_view both_marks = ".,";

std::string_view mark_other_than(char mark) { return mark == '.' ? "," : "."; }

}  // namespace

std::optional<char> Spelling::settled_mark() const {
  return doubtful_marks.empty() ? std::optional(decimal_mark) : std::nullopt;
}

bool Spelling::names_missing(std::string_view cell) const {
  if (std::ranges::find(missing, cell) != missing.end()) return true;
  const auto number = missing_numbers.empty() ? std::nullopt : parse_cell(cell, decimal_mark);
  return number && names_missing(*number);
}

bool Spelling::names_missing(double number) const {
  return std::ranges::find(missing_numbers, number) != missing_numbers.end();
}

Speller::Speller(const Outline& data, const Schema& schema, std::optional<DateOrder> given_order)
    : data_(data), schema_(schema), given_order_(given_order) {
  std::set<char> marks;
  for (const TableColumn& column : data.heading.columns) {
    if (column.decimal_mark) marks.insert(*column.decimal_mark);
  }
  if (marks.size() == 1) agreed_mark_ = *marks.begin();
}

Spelling Speller::with_mark(char mark, std::string_view doubtful_marks) const {
  Spelling spelling{.decimal_mark = mark,
                    .doubtful_marks = doubtful_marks,
                    .date_order = given_order_,
                    .missing = data_.heading.dialect.missing,
                    .not_missing = schema_.not_missing};
  spelling.missing.insert(spelling.missing.end(), schema_.missing.begin(), schema_.missing.end());
  for (const std::string& text : spelling.missing) {
    auto number = parse_cell(text, mark);
    if (!number) number = parse_cell(text, mark_other_than(mark)[0]);
    if (number)
      spelling.missing_numbers.push_back(data_.is_float32 ? static_cast<float>(*number) : *number);
  }
  return spelling;
}

Spelling Speller::for_training(const TableColumn& column) const {
  if (column.is_typed) return with_mark('.');
  const Dialect& dialect = data_.heading.dialect;
  for (const std::optional<char> mark : {dialect.decimal_mark, column.decimal_mark, agreed_mark_}) {
    if (mark) return with_mark(*mark);
  }
  // Where the comma is the decimal mark, programs separate cells by semicolons.
  const char separator = dialect.separator.value_or(',');
  return with_mark('.', separator == ',' ? "" : separator == ';' ? both_marks : ",");
}

void Speller::compare(const TableColumn& column, const ColumnEncoding& encoding) {
  if (column.decimal_mark && column.decimal_mark != encoding.decimal_mark)
    foreign_mark_ = column.decimal_mark;
}

Spelling Speller::for_new_rows(const TableColumn& column, const ColumnEncoding& encoding) const {
  const Dialect& dialect = data_.heading.dialect;
  const std::optional<char> trained = encoding.decimal_mark;
  const std::optional<char> shown = column.decimal_mark ? column.decimal_mark : foreign_mark_;
  const char separator = dialect.separator.value_or(schema_.separator);
  // Commas between cells always settle the mark, so only a model of format 1 has these and none.
  const bool remembers = trained || schema_.separator != ',';
  Spelling spelling;
  if (column.is_typed || dialect.decimal_mark || !remembers) {
    spelling = for_training(column);
  } else if (trained && separator == schema_.separator) {
    spelling = with_mark(*trained, shown.value_or(*trained) == *trained ? "" : both_marks);
  } else {
    // A doubtful number then counts only as a fraction, so it has one value at most.
    const char mark = shown.value_or(separator == ',' ? '.' : trained.value_or('.'));
    const bool is_unknown = !shown && !trained && separator == ';';
    spelling = with_mark(mark, is_unknown ? both_marks : mark_other_than(mark));
  }
  spelling.takes_other_mark = !dialect.decimal_mark;
  spelling.unit = encoding.unit;
  if (!spelling.date_order) spelling.date_order = encoding.date_order;
  return spelling;
}

}  // namespace mercer::io
