#include "diagnostics/checks.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "diagnostics/witness.h"

namespace mercer::diagnostics {
namespace {

using Check = KernelDiagnosis::Check;

/// Counts failures, and keeps the worst. Among equals it keeps the first.
class Tally {
 public:
  /// The offence's row and column are places in the square.
  void add(double badness, const Check::Offence& offence) {
    constexpr std::size_t most_kept = 10;
    ++failures_;
    if (worst_.size() == most_kept && badness <= worst_.rbegin()->first) return;
    worst_.emplace(badness, offence);
    if (worst_.size() > most_kept) worst_.erase(std::prev(worst_.end()));
  }

  /// The places of the worst, if there is one.
  [[nodiscard]] std::vector<Index> worst() const {
    if (worst_.empty()) return {};
    return {worst_.begin()->second.row, worst_.begin()->second.column};
  }

  [[nodiscard]] Check check(const Square& square) const {
    Check result{.failures = failures_};
    for (const auto& [badness, offence] : worst_) {
      result.offences.push_back({square.rows[offence.row], square.rows[offence.column],
                                 offence.value, offence.reference});
    }
    return result;
  }

 private:
  Index failures_ = 0;
  std::multimap<double, Check::Offence, std::greater<>> worst_;
};

/// The number of entries that are not finite, in each row and its column together.
std::vector<Index> count_faults(const Square& square) {
  std::vector<Index> faults(square.size());
  for (Index i = 0; i < square.size(); ++i) {
    for (Index j = 0; j < square.size(); ++j) {
      if (std::isfinite(square.entries[i][j])) continue;
      ++faults[i];
      ++faults[j];
    }
  }
  return faults;
}

/// One bad row spoils a whole kernel row, so its own diagonal entry, which names it alone, comes
/// first.
Check check_finite(const Square& square, const std::vector<Index>& faults) {
  Tally tally;
  for (Index i = 0; i < square.size(); ++i) {
    for (Index j = 0; j < square.size(); ++j) {
      if (std::isfinite(square.entries[i][j])) continue;
      tally.add(static_cast<double>(faults[i] + faults[j]),
                {i, j, square.entries[i][j], std::numeric_limits<double>::quiet_NaN()});
    }
  }
  return tally.check(square);
}

/// The places that are left when the most faulty are taken out, one by one.
std::vector<Index> finite_places(const Square& square, std::vector<Index> faults) {
  std::vector<Index> kept = all_indices(square.size());
  while (!kept.empty()) {
    const Index worst = std::ranges::max(kept, {}, [&](Index i) { return faults[i]; });
    if (faults[worst] == 0) break;
    std::erase(kept, worst);
    for (const Index i : kept) {
      faults[i] -= (std::isfinite(square.entries[i][worst]) ? 0 : 1) +
                   (std::isfinite(square.entries[worst][i]) ? 0 : 1);
    }
  }
  return kept;
}

/// Calls visit(i, j) for each pair of places with i < j.
template <class Visitor>
void for_each_pair(Indices places, Meter& meter, Visitor visit) {
  for (Index k = 0; k < std::ssize(places); ++k) {
    meter.check();
    for (const Index j : places.subspan(k + 1)) visit(places[k], j);
  }
}

Check check_symmetry(const Square& square, Indices places, Meter& meter) {
  Tally tally;
  for_each_pair(places, meter, [&](Index i, Index j) {
    const double ours = square.entries[i][j], theirs = square.entries[j][i];
    // Without Cauchy-Schwarz, an entry and so its rounding may be far larger than its scales.
    const double scale = std::max(square.scales[i] * square.scales[j], std::abs(ours));
    const double error = std::abs(ours / scale - theirs / scale) / 2;
    if (error > square.tolerance) tally.add(error, {i, j, ours, theirs});
  });
  return tally.check(square);
}

Tally check_cauchy_schwarz(const Square& square, Indices places, Meter& meter) {
  std::vector<double> roots(square.size()), most(square.size());
  for (const Index i : places) {
    const double own = square.entries[i][i], scale = square.scales[i];
    roots[i] = std::sqrt(std::max(0.0, own));
    most[i] = std::sqrt(std::max(0.0, own / scale / scale + square.tolerance));
  }
  Tally tally;
  for_each_pair(places, meter, [&](Index i, Index j) {
    if (std::abs(square.entries[j][i]) > std::abs(square.entries[i][j])) std::swap(i, j);
    const double entry = square.entries[i][j];
    const double excess = std::abs(entry) / square.scales[i] / square.scales[j] - most[i] * most[j];
    if (excess > square.tolerance) tally.add(excess, {i, j, entry, roots[i] * roots[j]});
  });
  return tally;
}

Check check_declared(const Square& square, Indices places) {
  Tally tally;
  for (const Index i : places) {
    const double entry = square.entries[i][i], declared = square.declared[i];
    const double error = std::isfinite(declared)
                             ? std::abs(entry - declared) / square.scales[i] / square.scales[i] / 2
                             : std::numeric_limits<double>::infinity();
    if (error > square.tolerance) tally.add(error, {i, i, entry, declared});
  }
  return tally.check(square);
}

}  // namespace

void check_square(const Square& square, Meter& meter, KernelDiagnosis& diagnosis) {
  const std::vector<Index> faults = count_faults(square);
  diagnosis.finite = check_finite(square, faults);
  const std::vector<Index> places = finite_places(square, faults);
  diagnosis.symmetry = check_symmetry(square, places, meter);
  const Tally pairs = check_cauchy_schwarz(square, places, meter);
  diagnosis.cauchy_schwarz = pairs.check(square);
  if (!square.declared.empty()) diagnosis.declared_diagonal = check_declared(square, places);
  diagnosis.witness = find_witness(square, places, pairs.worst(), meter);
}

}  // namespace mercer::diagnostics
