// What svm-scale does.
#include <fmt/format.h>
#include <mercer/errors.h>
#include <mercer/files.h>
#include <mercer/text.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "libsvm/range_file.h"

namespace mercer::libsvm {
namespace {

const FeatureRange* find_range(const Scaling& scaling, Index index) {
  const auto found = std::ranges::lower_bound(scaling.features, index, {}, &FeatureRange::index);
  return found != scaling.features.end() && found->index == index ? &*found : nullptr;
}

void warn_of_restored(const Scaling& scaling, const ScaleSettings& settings, const LibsvmRows& rows,
                      const Listener& listener) {
  if (settings.goal_or(scaling.goal) != scaling.goal) {
    listener.warn("-l and -u have no effect: the range file has its own interval.");
  }
  if (scaling.target && settings.target_goal && settings.target_goal != scaling.target->goal) {
    listener.warn("-y has no effect: the range file has its own interval.");
  }
  std::vector<FeatureRange> lost = feature_ranges(rows);
  std::erase_if(lost, [&](const FeatureRange& own) { return find_range(scaling, own.index); });
  if (lost.empty()) return;
  listener.warn(fmt::format("Dropped {} that the range file does not have, first index {}.",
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
  Index print_all(const Listener& listener) {
    constexpr std::size_t batch_bytes = 1 << 16;
    for (row_ = 0; row_ < rows_.rows(); ++row_) {
      if (!rows_.labels.empty()) add_target(rows_.labels[row_]);
      add_features();
      text_ += '\n';
      if (text_.size() >= batch_bytes) listener.print(std::exchange(text_, {}));
    }
    listener.print(text_);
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

void check_settings(const ScaleSettings& settings) {
  const auto check = [](Interval goal, std::string_view given_by) {
    if (goal.low < goal.high) return;
    throw std::invalid_argument(
        fmt::format("{}: {} is not below {}", given_by, goal.low, goal.high));
  };
  check(settings.goal_or(), "-l and -u");
  if (settings.target_goal) check(*settings.target_goal, "-y");
  if (settings.save && settings.restore) throw std::invalid_argument("give only one of -s and -r");
}

void scale(const Dataset& data, const ScaleSettings& settings, const Listener& listener) {
  check_settings(settings);
  Scaling scaling = settings.restore ? read_range_file(*settings.restore) : Scaling();
  const LibsvmRows& rows = rows_of(data);
  if (settings.restore) {
    warn_of_restored(scaling, settings, rows, listener);
  } else {
    scaling = {.goal = settings.goal_or(), .features = feature_ranges(rows)};
  }
  if (settings.target_goal && !scaling.target) {
    scaling.target = {.range = target_range(rows), .goal = *settings.target_goal};
  }
  if (settings.save) io::write_atomically(*settings.save, format_range_file(scaling));

  const Index before = std::ssize(rows.values),
              after = ScaledRows(rows, scaling).print_all(listener);
  if (after <= 2 * before) return;
  listener.warn(
      fmt::format("Scaling made {} entries of {}. Features that are not negative stay sparse with "
                  "-l 0.",
                  io::with_commas(after), io::with_commas(before)));
}

}  // namespace mercer::libsvm
