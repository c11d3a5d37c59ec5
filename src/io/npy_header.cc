#include "io/npy_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "io/numbers.h"
#include "io/text.h"

namespace mercer::io {
namespace {

[[noreturn]] void refuse_npy_header(const Origin& origin) {
  origin.fail("the NumPy array's header is damaged or cut short");
}

/// The header's text, a Python dictionary, which follows the version and its own length.
std::string_view npy_dictionary(std::string_view start, const Origin& origin) {
  const std::size_t length_at = npy_magic.size() + 2;
  if (start.size() < length_at + 4) refuse_npy_header(origin);
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) {
    origin.fail(fmt::format("the NumPy array is in format {}, and only 1 to 3 are known", version));
  }
  const std::size_t text_at = length_at + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t at = text_at; at > length_at; --at) {
    length = (length << 8) | static_cast<unsigned char>(start[at - 1]);
  }
  if (length > start.size() - text_at) refuse_npy_header(origin);
  return start.substr(text_at, length);
}

/// The rest of `dictionary`, from the value of `key` on. Empty if there is no such key.
std::string_view npy_entry(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(fmt::format("'{}'", key)));
  return colon == dictionary.npos ? "" : trim(dictionary.substr(colon + 1));
}

/// What stands between the `open` that starts `text` and the next `close`.
std::optional<std::string_view> enclosed(std::string_view text, char open, char close) {
  const std::size_t end = text.find(close, 1);
  if (!text.starts_with(open) || end == text.npos) return {};
  return text.substr(1, end - 1);
}

/// A type is a byte order, a kind and a size, as in "<f8". A list of them describes records.
void read_npy_type(std::string_view entry, const Origin& origin, NpyHeader& header) {
  const auto refuse = [&](std::string_view contents) {
    origin.fail(
        fmt::format("the NumPy array holds {}; save it as float64, or write a CSV file", contents));
  };
  if (entry.starts_with('[')) refuse("records with named fields");
  const std::string_view type = enclosed(entry, '\'', '\'').value_or("");
  if (type.size() < 2 || type.find_first_of("<>|") != 0) refuse_npy_header(origin);
  if (type[1] == 'O') refuse("pickled Python objects, which are never loaded");
  if (type[1] == 'U' || type[1] == 'S') refuse("text");
  static constexpr std::array<std::string_view, 12> known = {"f2", "f4", "f8", "i1", "i2", "i4",
                                                             "i8", "u1", "u2", "u4", "u8", "b1"};
  if (std::ranges::find(known, type.substr(1)) == known.end()) {
    refuse(fmt::format("values of type {}", quote(type)));
  }
  header.big_endian = type[0] == '>';
  header.kind = type[1];
  header.value_bytes = type[2] - '0';
}

/// A shape is a tuple: "()", "(3,)", "(3, 4)", or from Python 2 "(3L, 4L)".
void read_npy_shape(std::string_view entry, const Origin& origin, NpyHeader& header) {
  const std::optional<std::string_view> tuple = enclosed(entry, '(', ')');
  if (!tuple) refuse_npy_header(origin);
  std::vector<Index> shape;
  for (std::string_view rest = trim(*tuple); !rest.empty();) {
    const std::size_t comma = std::min(rest.find(','), rest.size());
    std::string_view number = trim(rest.substr(0, comma));
    if (number.ends_with('L')) number.remove_suffix(1);
    shape.push_back(parse_integer(number).value_or(-1));
    if (shape.back() < 0) refuse_npy_header(origin);
    rest = trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  const auto refuse = [&](std::string_view fault) {
    origin.fail(fmt::format("the NumPy array has shape ({}), {}", printable(*tuple), fault));
  };
  if (shape.empty() || shape.size() > 2) refuse("but data must be rows and columns; reshape it");
  header.rows = shape[0];
  header.columns = shape.size() == 2 ? shape[1] : 1;
  if (header.rows == 0 || header.columns == 0) refuse("so there is no data");
  if (header.columns > max_table_columns) {
    refuse(fmt::format("more than the limit of {} columns", with_commas(max_table_columns)));
  }
}

}  // namespace

NpyHeader read_npy_header(std::string_view start, const Origin& origin) {
  const std::string_view dictionary = npy_dictionary(start, origin);
  const std::string_view fortran_order = npy_entry(dictionary, "fortran_order");
  NpyHeader header;
  header.size = dictionary.data() + dictionary.size() - start.data();
  read_npy_type(npy_entry(dictionary, "descr"), origin, header);
  read_npy_shape(npy_entry(dictionary, "shape"), origin, header);
  header.by_columns = fortran_order.starts_with("True");
  if (!header.by_columns && !fortran_order.starts_with("False")) refuse_npy_header(origin);
  return header;
}

}  // namespace mercer::io
