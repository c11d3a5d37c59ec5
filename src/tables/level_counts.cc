#include "tables/level_counts.h"

#include <mercer/encoding.h>
#include <mercer/fit.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "compute/scratch.h"
#include "io/checksum.h"

namespace mercer::io {
namespace {

using LevelsOf = std::function<std::vector<Level>(Index)>;

/// A level in one batch. Two texts count as one if their hashes are equal: among a billion
/// different ones, that befalls some pair one time in forty.
struct Sighting {
  std::uint64_t hash;
  Index first_row, count, batch;
};

/// Identifiers and prose have as many levels as rows, so their hashes are sorted in a file.
void keep_commonest(Index batches, Index most_sightings, const LevelsOf& levels_of,
                    LevelCounts& result) {
  RowVector<Sighting> sightings(RowAllocator<Sighting>(true));
  sightings.reserve(most_sightings);
  for (Index b = 0; b < batches; ++b) {
    for (const Level& level : levels_of(b))
      sightings.push_back({checksum(level.text), level.first_row, level.count, b});
  }
  std::ranges::sort(sightings, {}, [](const Sighting& s) { return std::pair(s.hash, s.batch); });

  const auto is_commoner = [](const Sighting& a, const Sighting& b) {
    return std::pair(-a.count, a.first_row) < std::pair(-b.count, b.first_row);
  };
  std::set<Sighting, decltype(is_commoner)> commonest;
  for (auto next = sightings.begin(); next != sightings.end(); ++result.kinds) {
    Sighting level = *next;
    for (++next; next != sightings.end() && next->hash == level.hash; ++next) {
      level.count += next->count;
    }
    commonest.insert(level);
    if (std::ssize(commonest) > max_categories) commonest.erase(std::prev(commonest.end()));
  }

  std::vector<Sighting> chosen(commonest.begin(), commonest.end());
  std::ranges::sort(chosen, {}, &Sighting::first_row);
  std::vector<Level> own;
  Index held = -1;
  for (const Sighting& level : chosen) {
    if (std::exchange(held, level.batch) != level.batch) own = levels_of(level.batch);
    const auto found = std::ranges::find(own, level.first_row, &Level::first_row);
    result.levels.push_back({found->text, level.count, level.first_row});
  }
}

}  // namespace

LevelCounts count_levels(Index batches, const LevelsOf& levels_of) {
  constexpr Index most_held = 4 * max_classes;
  LevelCounts result;
  std::unordered_map<std::string, Index> places;
  Index sightings = 0;
  bool are_too_many = false;
  for (Index b = 0; b < batches; ++b) {
    for (Level& level : levels_of(b)) {
      ++sightings;
      (level.text.empty() ? result.missing : result.filled) += level.count;
      if (result.example.empty()) result.example = level.text;
      if (batches == 1) {
        result.levels.push_back(std::move(level));
      } else if (!are_too_many) {
        const auto [place, is_new] = places.try_emplace(level.text, std::ssize(result.levels));
        if (is_new) result.levels.push_back({level.text, 0, level.first_row});
        result.levels[place->second].count += level.count;
        are_too_many = std::ssize(places) > most_held;
      }
    }
  }
  if (are_too_many) {
    result.levels.clear();
    keep_commonest(batches, sightings, levels_of, result);
  } else {
    result.kinds = std::ssize(result.levels);
  }
  return result;
}

}  // namespace mercer::io
