#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "io/atomic_write.h"
#include "io/text.h"
#include "libsvm/programs.h"
#include "libsvm/range_file.h"
#include "libsvm/words.h"
#include "outputs.h"

namespace mercer::cli::libsvm {

const std::string_view scale_usage = R"(Usage: svm-scale [options] DATA

Prints the rows with each feature mapped from its own range to one interval. An
absent entry counts as 0. DATA may be compressed, or - for standard input.

  -l LOW           The lower end for features (-1); 0 keeps counts sparse
  -u HIGH          The upper end for features (1)
  -y LOW HIGH      Scale the target too, to this interval
  -s FILE          Save the ranges
  -r FILE          Use the ranges and intervals that -s saved
  --max-data SIZE  The most data to accept (8G)
)";

namespace {

struct ScaleFlags {
  std::optional<double> low, high;
  std::optional<Interval> target_goal;
  std::optional<std::filesystem::path> save, restore;
  ReadOptions reading;

  [[nodiscard]] Interval goal_or(Interval usual) const {
    return {low.value_or(usual.low), high.value_or(usual.high)};
  }
};

ScaleFlags parse_scale_flags(Words& words) {
  ScaleFlags flags;
  while (words.next_flag()) {
    if (words.flag() == "-l") {
      flags.low = words.value(finite);
    } else if (words.flag() == "-u") {
      flags.high = words.value(finite);
    } else if (words.flag() == "-y") {
      flags.target_goal = Interval{words.value(finite), words.value(finite)};
    } else if (words.flag() == "-s") {
      flags.save = words.value(verbatim);
    } else if (words.flag() == "-r") {
      flags.restore = words.value(verbatim);
    } else if (words.flag() == "--max-data") {
      flags.reading.max_bytes = words.value(parse_bytes);
    } else {
      words.refuse_flag();
    }
  }
  const auto check = [](Interval goal, std::string_view given_by) {
    if (goal.low < goal.high) return;
    throw UsageError(fmt::format("{}: {} is not below {}", given_by, goal.low, goal.high));
  };
  check(flags.goal_or(Scaling().goal), "-l and -u");
  if (flags.target_goal) check(*flags.target_goal, "-y");
  if (flags.save && flags.restore) throw UsageError("give only one of -s and -r");
  return flags;
}

const FeatureRange* find_range(const Scaling& scaling, Index index) {
  const auto found = std::ranges::lower_bound(scaling.features, index, {}, &FeatureRange::index);
  return found != scaling.features.end() && found->index == index ? &*found : nullptr;
}

void warn_of_restored(const Scaling& scaling, const ScaleFlags& flags, const LibsvmRows& rows,
                      Console& console) {
  if (flags.goal_or(scaling.goal) != scaling.goal) {
    console.warn("-l and -u have no effect: the range file has its own interval.");
  }
  if (scaling.target && flags.target_goal && flags.target_goal != scaling.target->goal) {
    console.warn("-y has no effect: the range file has its own interval.");
  }
  std::vector<FeatureRange> lost = feature_ranges(rows);
  std::erase_if(lost, [&](const FeatureRange& own) { return find_range(scaling, own.index); });
  if (lost.empty()) return;
  console.warn(fmt::format("Dropped {} that the range file does not have, first index {}.",
                           io::count_of(std::ssize(lost), "feature"), lost[0].index));
}

/// Writes scaled rows, in time that follows the entries that are read and written.
class ScaledRows {
 public:
  ScaledRows(const LibsvmRows& rows, const Scaling& scaling) : rows_(rows), scaling_(scaling) {
    std::ranges::copy_if(scaling.features, std::back_inserter(moving_zero_),
                         [&](const FeatureRange& own) { return scaled(0, own) != 0; });
  }

  /// Returns the number of entries.
  Index print_all() {
    constexpr std::size_t batch_bytes = 1 << 16;
    for (row_ = 0; row_ < rows_.rows(); ++row_) {
      if (!rows_.labels.empty()) add_target(rows_.labels[row_]);
      add_features();
      text_ += '\n';
      if (text_.size() >= batch_bytes) print(std::exchange(text_, {}));
    }
    print(text_);
    return entries_;
  }

 private:
  [[nodiscard]] double scaled(double value, const FeatureRange& feature) const {
    return rescale(value, feature.range, scaling_.goal);
  }

  [[noreturn]] void refuse_value(double value, Interval range) const {
    throw FileError(fmt::format("{}, {}: {} cannot be scaled by the range from {} to {}",
                                rows_.origin.file, rows_.origin.place(row_), value, range.low,
                                range.high));
  }

  void add_target(double value) {
    const auto& target = scaling_.target;
    const double result = target ? rescale(value, target->range, target->goal) : value;
    if (target && !std::isfinite(result)) refuse_value(value, target->range);
    fmt::format_to(std::back_inserter(text_), "{:.17g} ", result);
  }

  void add_feature(double value, const FeatureRange& feature) {
    const double result = scaled(value, feature);
    if (result == 0) return;
    if (!std::isfinite(result)) refuse_value(value, feature.range);
    fmt::format_to(std::back_inserter(text_), "{}:{:g} ", feature.index, result);
    ++entries_;
  }

  void add_features() {
    auto absent = moving_zero_.begin();
    for (Index entry = rows_.offsets[row_]; entry < rows_.offsets[row_ + 1]; ++entry) {
      const Index index = rows_.indices[entry];
      for (; absent != moving_zero_.end() && absent->index <= index; ++absent) {
        if (absent->index < index) add_feature(0, *absent);
      }
      if (const auto* own = find_range(scaling_, index)) add_feature(rows_.values[entry], *own);
    }
    for (; absent != moving_zero_.end(); ++absent) add_feature(0, *absent);
  }

  const LibsvmRows& rows_;
  const Scaling& scaling_;
  std::vector<FeatureRange> moving_zero_;  // The features whose absent entries must be written.
  Index row_ = 0;
  Index entries_ = 0;
  std::string text_;
};

}  // namespace

void svm_scale(Words& words) {
  const ScaleFlags flags = parse_scale_flags(words);
  const std::filesystem::path data = words.files({"data"})[0];
  if (flags.save) check_output(*flags.save, {data});
  Console console(false, false);

  Scaling scaling = flags.restore ? read_range_file(*flags.restore) : Scaling();
  const auto rows = read_rows(data, flags.reading, console);
  if (flags.restore) {
    warn_of_restored(scaling, flags, *rows, console);
  } else {
    scaling = {.goal = flags.goal_or(scaling.goal), .features = feature_ranges(*rows)};
  }
  if (flags.target_goal && !scaling.target) {
    scaling.target = {.range = target_range(*rows), .goal = *flags.target_goal};
  }
  if (flags.save) io::write_atomically(*flags.save, format_range_file(scaling));

  const Index before = std::ssize(rows->values), after = ScaledRows(*rows, scaling).print_all();
  if (after <= 2 * before) return;
  console.warn(
      fmt::format("Scaling made {} entries of {}. Features that are not negative stay sparse with "
                  "-l 0.",
                  io::with_commas(after), io::with_commas(before)));
}

}  // namespace mercer::cli::libsvm
