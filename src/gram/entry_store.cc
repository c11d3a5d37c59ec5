#include "gram/entry_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "compute/dense.h"

namespace mercer {
namespace {

/// The first place of each key, and for each place the number of its key among those.
struct Distinct {
  std::vector<Index> firsts;
  std::vector<Index> numbers;

  explicit Distinct(EntryStore::Entries::Keys keys) {
    std::unordered_map<std::uint64_t, Index> seen;
    for (Index place = 0; place < std::ssize(keys); ++place) {
      const auto [found, is_new] = seen.try_emplace(keys[place], std::ssize(firsts));
      if (is_new) firsts.push_back(place);
      numbers.push_back(found->second);
    }
  }
};

std::uint64_t new_lineage() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace

EntryStore::EntryStore(const std::filesystem::path& path, bool verifies)
    : entries_(std::make_unique<Entries>(path, verifies)) {}
EntryStore::~EntryStore() = default;

EntryStore::Entries::Entries(const std::filesystem::path& path, bool verifies)
    : file_(path), verifies_(verifies), lineage_(new_lineage()) {}

std::vector<Index> EntryStore::Entries::ids_of(Keys keys) {
  std::vector<Index> ids;
  ids.reserve(keys.size());
  for (const std::uint64_t key : keys)
    ids.push_back(ids_.try_emplace(key, std::ssize(ids_)).first->second);
  index_.expect_ids(std::ssize(ids_));
  return ids;
}

void EntryStore::Entries::admit(const io::EntryRecord& record) {
  if (record.columns.empty()) {
    for (std::size_t i = 0; i < record.rows.size(); ++i)
      diagonal_[record.rows[i]] = record.values[i];
  } else {
    index_.adopt(ids_of(record.rows), ids_of(record.columns), record.values.data());
  }
}

void EntryStore::Entries::take_in_new() {
  for (const io::EntryRecord& record : file_.read_new()) {
    if (!verifies_ || confirmed_.contains(record.lineage)) {
      admit(record);
      continue;
    }
    Stranger& stranger = strangers_[record.lineage];
    stranger.records.push_back(record);
    stranger.keys.insert(record.rows.begin(), record.rows.end());
    stranger.keys.insert(record.columns.begin(), record.columns.end());
  }
}

/// Many kernels share their zeros and their diagonal, and often their extremes, so the evidence is
/// the median of the other entries. The largest, and one k(x, x), are checked too.
bool EntryStore::Entries::confirms(const Stranger& stranger, Keys rows,
                                   const std::function<double(Index, Index)>& entry) const {
  constexpr std::size_t enough = 99;
  std::unordered_map<std::uint64_t, Index> places;
  for (Index place = 0; place < std::ssize(rows); ++place) {
    if (stranger.keys.contains(rows[place])) places.emplace(rows[place], place);
  }
  std::vector<std::tuple<double, Index, Index>> found;
  for (std::size_t r = 0; places.size() > 1 && found.size() < enough && r < stranger.records.size();
       ++r) {
    const auto& [lineage, own, columns, values] = stranger.records[r];
    for (std::size_t i = 0; i < own.size() && found.size() < enough; ++i) {
      const auto row = places.find(own[i]);
      for (std::size_t j = 0; row != places.end() && j < columns.size(); ++j) {
        const auto column = places.find(columns[j]);
        const double value = values[i * columns.size() + j];
        if (column != places.end() && column != row && value != 0)
          found.emplace_back(value, row->second, column->second);
      }
    }
  }
  if (found.empty()) return false;
  std::ranges::sort(found);
  std::vector checked{found[found.size() / 2], found.back()};
  for (const auto& [lineage, own, columns, values] : stranger.records) {
    for (std::size_t i = 0; i < own.size() && checked.size() < 3; ++i) {
      const auto row = places.find(own[i]);
      const std::size_t j = row == places.end()
                                ? columns.size()
                                : std::ranges::find(columns, own[i]) - columns.begin();
      if (j < columns.size())
        checked.emplace_back(values[i * columns.size() + j], row->second, row->second);
    }
  }
  for (const auto& [stored, i, j] : checked) {
    const double fresh = entry(i, j);
    // This allows for a kernel that works in float32.
    if (std::abs(fresh - stored) <=
        1e-5 * std::max(std::abs(stored), std::abs(std::get<0>(found.back()))))
      continue;
    throw std::invalid_argument(fmt::format(
        "{} holds another kernel's entries: it has {:.8g} where this one gives {:.8g}. Give each "
        "kernel a store of its own, or if its values are noisy, do not verify them",
        file_.name(), stored, fresh));
  }
  return true;
}

void EntryStore::Entries::meet(Keys rows, const std::function<double(Index, Index)>& entry) {
  take_in_new();
  for (auto next = strangers_.begin(); next != strangers_.end();) {
    const auto& [lineage, stranger] = *next;
    if (!confirms(stranger, rows, entry)) {
      ++next;
      continue;
    }
    for (const io::EntryRecord& record : stranger.records) admit(record);
    confirmed_.insert(lineage_ = lineage);
    next = strangers_.erase(next);
  }
}

void EntryStore::Entries::fetch(Keys rows, Keys columns, RowPointers<double> out,
                                const Memo::Compute& compute) {
  const Distinct down(rows);
  const Distinct across(columns);
  std::vector<Index> ids = ids_of(rows);
  std::ranges::copy(ids_of(columns), std::back_inserter(ids));
  // The index has one list of ids for both sides, in which the columns' follow the rows'.
  const Index shift = std::ssize(rows);
  std::vector<Index> later = across.firsts;
  for (Index& place : later) place += shift;
  const Index width = std::ssize(later);
  std::vector<double> values(down.firsts.size() * width);
  index_.fetch(ids, down.firsts, later, row_pointers(values.data(), std::ssize(down.firsts), width),
               compute);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j)
      out[i][j] = values[down.numbers[i] * width + across.numbers[j]];
  }
}

std::optional<double> EntryStore::Entries::diagonal(std::uint64_t key) const {
  const auto found = diagonal_.find(key);
  return found == diagonal_.end() ? std::nullopt : std::optional(found->second);
}

void EntryStore::Entries::add(Keys rows, Keys columns, std::span<const double> values) {
  file_.add({lineage_, rows, columns, values});
  take_in_new();
}

}  // namespace mercer
