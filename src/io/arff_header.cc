#include "io/arff_header.h"

#include <fmt/core.h>

#include "io/text.h"

namespace mercer::io {
namespace {

bool is_comment_or_blank(std::string_view line) {
  return trim(line).empty() || trim(line).starts_with('%');
}

/// The first line that is neither, or nothing.
std::string first_statement(std::string_view preview) {
  LineReader lines(preview);
  while (const auto line = lines.next()) {
    if (!is_comment_or_blank(*line)) return std::string(trim(*line));
  }
  return {};
}

/// From a name, which may be in quotes, and then a type or a list of categories in braces.
TableColumn read_attribute(std::string_view text, const LineReader& lines) {
  const bool is_quoted = text.find_first_of("'\"") == 0;
  const std::size_t end = is_quoted ? text.find(text[0], 1) : text.find_first_of(" \t{");
  if (end == text.npos) lines.fail(lines.line(), "the attribute needs a name and a type");
  const std::string_view name = is_quoted ? text.substr(1, end - 1) : text.substr(0, end);
  const std::string_view type = trim(text.substr(end + (is_quoted ? 1 : 0)));
  if (ascii_lowercase(type).starts_with("relational"))
    lines.fail(lines.line(), "this ARFF file has a relational attribute, so it is not one table");
  return {.name = std::string(name), .is_nominal = type.starts_with('{')};
}

}  // namespace

bool looks_like_arff(std::string_view preview) {
  const std::string statement = first_statement(preview);
  if (statement.empty()) return preview.starts_with('%');
  return ascii_lowercase(statement).starts_with("@relation");
}

TableLayout read_arff_header(LineReader& lines) {
  TableLayout layout{.quoting = Quoting::arff};
  while (true) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) lines.fail(lines.line(), "this ARFF file ends before its @data line");
    std::string_view rest = *line;
    const std::string keyword = ascii_lowercase(take_word(rest));
    if (keyword == "@data") break;
    if (keyword != "@attribute") continue;
    if (std::ssize(layout.declared) == max_table_columns) {
      lines.fail(lines.line(), fmt::format("there are more than the limit of {} columns",
                                           with_commas(max_table_columns)));
    }
    layout.declared.push_back(read_attribute(trim(rest), lines));
  }
  if (layout.declared.empty()) lines.fail(lines.line(), "this ARFF file declares no attribute");
  const std::string row = first_statement(lines.preview());
  if (row.starts_with('{')) {
    lines.fail(lines.line(),
               "this is a sparse ARFF file; save it with every value, or in LIBSVM's format");
  }
  layout.separator = row.find(',') == row.npos && layout.declared.size() > 1 ? ' ' : ',';
  layout.width = std::ssize(layout.declared);
  return layout;
}

}  // namespace mercer::io
