#include "libsvm/range_file.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "io/line_reader.h"
#include "io/numbers.h"
#include "io/posix_file.h"
#include "io/text.h"
#include "io/text_decoder.h"

namespace mercer::libsvm {
namespace {

std::string format_interval(Interval interval) {
  return fmt::format("{:.17g} {:.17g}\n", interval.low, interval.high);
}

std::string_view required_line(io::LineReader& lines) {
  lines.skip_blank_lines();
  const std::optional<std::string_view> line = lines.next();
  if (!line) lines.fail(lines.line() + 1, "the range file is cut short");
  return io::trim(*line);
}

Interval parse_range(std::string_view text, const io::LineReader& lines) {
  std::string_view rest = text;
  const double low = io::parse_number(io::take_word(rest)).value_or(NAN);
  const double high = io::parse_number(io::trim(rest)).value_or(NAN);
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    lines.fail(lines.line(),
               io::quote(io::trim(text)) + " is not two finite numbers with the lower one first");
  }
  return {low, high};
}

Interval parse_goal(io::LineReader& lines) {
  const Interval goal = parse_range(required_line(lines), lines);
  if (goal.low == goal.high) lines.fail(lines.line(), "the interval to scale to is empty");
  return goal;
}

std::vector<FeatureRange> parse_features(io::LineReader& lines) {
  std::map<Index, Interval> ranges;
  while (auto rest = lines.next()) {
    const std::string_view word = io::take_word(*rest);
    if (word.empty()) continue;
    const Index index = io::parse_integer(word).value_or(-1);
    if (index < 0 || index > max_feature_index) {
      lines.fail(lines.line(), io::quote(word) + " is not a feature's index");
    }
    if (!ranges.emplace(index, parse_range(*rest, lines)).second) {
      lines.fail(lines.line(), fmt::format("index {} occurs twice", index));
    }
  }
  std::vector<FeatureRange> features;
  for (const auto& [index, range] : ranges) {
    if (range.low < range.high) features.push_back({index, range});
  }
  return features;
}

Scaling parse_scaling(io::LineReader& lines) {
  Scaling scaling;
  std::string_view heading = required_line(lines);
  if (heading == "y") {
    const Interval goal = parse_goal(lines);
    scaling.target = {.range = parse_range(required_line(lines), lines), .goal = goal};
    heading = required_line(lines);
  }
  if (heading != "x") {
    lines.fail(lines.line(),
               fmt::format("a range file has \"x\" here, not {}", io::quote(heading)));
  }
  scaling.goal = parse_goal(lines);
  scaling.features = parse_features(lines);
  return scaling;
}

}  // namespace

std::string format_range_file(const Scaling& scaling) {
  std::string text;
  if (const auto& target = scaling.target) {
    text = "y\n" + format_interval(target->goal) + format_interval(target->range);
  }
  text += "x\n" + format_interval(scaling.goal);
  for (const auto& [index, range] : scaling.features) {
    text += fmt::format("{} {}", index, format_interval(range));
  }
  return text;
}

Scaling read_range_file(const std::filesystem::path& path) {
  const io::PosixFile file(path);
  io::TextDecoder decoder(file.name());
  std::string buffer(std::size_t{1} << 16, '\0');
  const auto refill = [&](std::string& text) {
    const std::string_view piece(buffer.data(), file.read(buffer));
    decoder.decode(piece, text);
    return !piece.empty();
  };
  io::LineReader lines(refill, file.name());
  return parse_scaling(lines);
}

}  // namespace mercer::libsvm
