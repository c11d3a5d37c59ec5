// Reads a LIBSVM model file: a header of keys and values, the line "SV", and a line for each
// vector.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/fit.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "io/libsvm_reader.h"
#include "io/line_reader.h"
#include "io/numbers.h"
#include "io/text.h"
#include "io/text_decoder.h"
#include "model/libsvm_file.h"
#include "model/libsvm_names.h"
#include "model/probabilities.h"
#include "model/problem.h"
#include "tables/feature_matrix.h"

namespace mercer::io {
namespace {

constexpr auto header_keys = std::to_array<std::string_view>(
    {"svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label",
     "probA", "probB", "prob_density_marks", "nr_sv"});

constexpr Index largest_int = std::numeric_limits<std::int32_t>::max();

double finite_number(std::string_view word, const LineReader& lines, Index line) {
  const double value = parse_number(word).value_or(NAN);
  if (!std::isfinite(value)) lines.fail(line, quote(word) + " is not a finite number");
  return value;
}

/// The lines above "SV", in any order. Each value is checked as it is asked for.
class LibsvmHeader {
 public:
  explicit LibsvmHeader(LineReader& lines) : lines_(lines) {
    while (const auto line = lines.next()) {
      std::string_view rest = *line;
      const std::string_view key = take_word(rest);
      if (key == "SV") return;
      if (key.empty()) continue;
      const auto* const known = std::ranges::find(header_keys, key);
      if (known == header_keys.end()) {
        lines.fail(lines.line(), quote(key) + " is not a key of the header");
      }
      if (!fields_.try_emplace(*known, Field{lines.line(), std::string(trim(rest))}).second) {
        lines.fail(lines.line(), fmt::format("{} occurs twice", key));
      }
    }
    lines.fail(lines.line(), "the file is cut short: it ends within the header");
  }

  [[nodiscard]] bool has(std::string_view key) const { return fields_.contains(key); }

  [[noreturn]] void fail(std::string_view key, std::string_view fault) const {
    lines_.fail(field(key).line, fmt::format("{} {}", key, fault));
  }

  /// The entry of `choices` that the key names.
  template <class Choices, class Name = std::identity>
  [[nodiscard]] auto choice(std::string_view key, const Choices& choices, Name name = {}) const {
    const auto found = std::ranges::find(choices, std::string_view(field(key).text), name);
    if (found == choices.end()) fail(key, quote(field(key).text) + " is not one of LIBSVM's");
    return found;
  }

  [[nodiscard]] std::vector<double> reals(std::string_view key, Index count) const {
    std::vector<double> values;
    std::string_view rest = field(key).text;
    for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
      values.push_back(finite_number(word, lines_, field(key).line));
    }
    if (std::ssize(values) != count) {
      fail(key, fmt::format("has {}, and should have {}", count_of(std::ssize(values), "value"),
                            with_commas(count)));
    }
    return values;
  }

  [[nodiscard]] std::vector<Index> counts(std::string_view key, Index count, Index most) const {
    std::vector<Index> values;
    for (const double value : reals(key, count)) {
      if (value < 0 || value > static_cast<double>(most) || value != std::floor(value)) {
        fail(key, fmt::format("{} is not a whole number from 0 to {}", value, with_commas(most)));
      }
      values.push_back(static_cast<Index>(value));
    }
    return values;
  }

  [[nodiscard]] double real(std::string_view key) const { return reals(key, 1)[0]; }
  [[nodiscard]] Index count(std::string_view key, Index most) const {
    return counts(key, 1, most)[0];
  }

 private:
  struct Field {
    Index line;
    std::string text;
  };

  [[nodiscard]] const Field& field(std::string_view key) const {
    if (!has(key)) throw FileError(fmt::format("{}: the header has no {}", lines_.source(), key));
    return fields_.at(key);
  }

  const LineReader& lines_;
  std::map<std::string_view, Field> fields_;
};

Kernel parse_kernel(const LibsvmHeader& header) {
  const LibsvmKernel& kind = *header.choice("kernel_type", libsvm_kernels, &LibsvmKernel::name);
  KernelParameters values;
  if (kind.has_degree) values.degree = static_cast<int>(header.count("degree", largest_int));
  if (kind.has_gamma) values.gamma = header.real("gamma");
  if (kind.has_coef0) values.coef0 = header.real("coef0");
  return make_kernel(kind.name, values);
}

void parse_classes(const LibsvmHeader& header, Index vectors, LibsvmFile& file) {
  const Index classes = header.count("nr_class", max_classes);
  if (file.classifies() ? classes == 0 : classes != 2) {
    header.fail("nr_class", fmt::format("cannot be {} for {}", classes, name(file.type)));
  }
  if (!file.classifies()) return;
  file.labels = header.reals("label", classes);
  if (std::ssize(std::set(file.labels.begin(), file.labels.end())) != classes) {
    header.fail("label", "has a class twice");
  }
  file.class_sizes = header.counts("nr_sv", classes, vectors);
  if (std::reduce(file.class_sizes.begin(), file.class_sizes.end()) != vectors) {
    header.fail("nr_sv", "does not add up to total_sv");
  }
}

Calibration parse_calibration(const LibsvmHeader& header, const LibsvmFile& file) {
  Calibration calibration;
  if (file.classifies()) {
    if (!header.has("probA") && !header.has("probB")) return calibration;
    calibration.slopes = header.reals("probA", std::ssize(file.rho));
    calibration.offsets = header.reals("probB", std::ssize(file.rho));
  } else if (file.type != SvmType::one_class) {
    if (header.has("probA")) calibration.laplace_scales = header.reals("probA", 1);
  } else if (header.has("prob_density_marks")) {
    calibration.density_marks = header.reals("prob_density_marks", density_mark_count);
  }
  return calibration;
}

void check_row_number(const LibsvmRows& rows, const LineReader& lines) {
  const bool has_one_each = std::ssize(rows.values) == rows.rows() && rows.largest_index == 0;
  const double number = has_one_each ? rows.values.back() : 0;
  if (number >= 1 && number <= max_feature_index && number == std::floor(number)) return;
  lines.fail(lines.line(), "a precomputed kernel's support vector must be 0:ROW, with ROW from 1");
}

void parse_vectors(LineReader& lines, Index count, LibsvmFile& file) {
  LibsvmRows rows;
  while (rows.rows() < count) {
    std::optional<std::string_view> rest = lines.next();
    if (!rest) {
      lines.fail(lines.line(), fmt::format("the file is cut short: it has {} of its {}",
                                           rows.rows(), count_of(count, "support vector")));
    }
    for (Index k = 0; k < file.coefficients_each(); ++k) {
      const std::string_view word = take_word(*rest);
      if (word.empty()) lines.fail(lines.line(), "a coefficient is missing");
      file.coefficients.push_back(finite_number(word, lines, lines.line()));
    }
    read_libsvm_features(*rest, lines, rows);
    if (std::holds_alternative<Precomputed>(file.kernel)) check_row_number(rows, lines);
  }
  file.first_index = rows.has_index_zero ? 0 : 1;
  file.vectors = encode_features(rows, file.first_index, 1);
}

/// The format has no checksum, so a cut within the last number shows only in the missing line end.
/// Programs keep text of their own below the vectors, which LIBSVM never reads.
void check_ending(LineReader& lines, std::string_view bytes) {
  const Index last = lines.line();
  lines.skip_blank_lines();
  if (auto rest = lines.next(); rest && parse_number(take_word(*rest))) {
    lines.fail(lines.line(), "there are more support vectors than total_sv says");
  }
  if (lines.line() == last && !bytes.ends_with('\n') && !bytes.ends_with('\r')) {
    lines.fail(last, "the file is cut short: its last line does not end");
  }
}

}  // namespace

bool is_libsvm_file(std::string_view start) {
  return start.starts_with("svm_type") || start.starts_with("\xEF\xBB\xBFsvm_type");
}

LibsvmFile parse_libsvm_file(std::string_view bytes, const std::string& source) {
  TextDecoder decoder(source);
  std::string_view unread = bytes;
  const auto refill = [&](std::string& text) {
    const std::string_view piece = unread.substr(0, std::size_t{1} << 16);
    decoder.decode(piece, text);
    unread.remove_prefix(piece.size());
    return !unread.empty();
  };
  LineReader lines(refill, source);

  const LibsvmHeader header(lines);
  LibsvmFile file{
      .type = static_cast<SvmType>(header.choice("svm_type", libsvm_types) - libsvm_types.begin()),
      .kernel = parse_kernel(header)};
  const Index vectors = header.count("total_sv", largest_int);
  parse_classes(header, vectors, file);
  file.rho = header.reals("rho", pair_count(file.class_count()));
  file.calibration = parse_calibration(header, file);
  parse_vectors(lines, vectors, file);
  check_ending(lines, bytes);
  return file;
}

}  // namespace mercer::io
