#include "gram/oracle.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "compute/dense.h"
#include "compute/evenly_spaced.h"
#include "compute/parallel.h"
#include "gram/block_source.h"
#include "gram/row_keys.h"
#include "kernels/kernels.h"

namespace mercer {
namespace {

constexpr Index least_chunk = 1 << 12;
/// The orders of the squares that are tested: for which there is always memory, and at the most.
/// The larger takes a few milliseconds.
constexpr Index usual_square = 192;
constexpr Index ample_square = 512;
/// The most rows among which a square's are chosen.
constexpr Index most_candidates = 8 * ample_square;

Index whole_root(Index value) { return static_cast<Index>(std::sqrt(static_cast<double>(value))); }

}  // namespace

KernelMemo::KernelMemo() : memo_(std::make_shared<Memo>()) {}
Index KernelMemo::entries() const { return memo_->entries(); }

Oracle::Oracle(const MatrixView& x, const Kernel& kernel, Index bytes, KernelMemo* memo,
               SourceMaker maker, Copying copying)
    : x_(x),
      kernel_(kernel),
      maker_(std::move(maker)),
      copying_(copying),
      // Each thread may hold a few chunks, in an eighth of the bytes between them.
      chunk_entries_(std::clamp<Index>(bytes / (256 * thread_count()), least_chunk, 1 << 22)),
      largest_square_(
          std::clamp(whole_root(bytes / 4 / Square::bytes(1)), usual_square, ample_square)),
      is_on_trust_(is_on_trust(kernel)),
      is_semidefinite_(mercer::is_semidefinite(kernel)) {
  if (!has_formula(kernel)) given_.emplace(kernel, chunk_entries_);
  if (std::holds_alternative<Precomputed>(kernel)) return;
  if (memo == nullptr && !given_) return;
  memo_ = memo != nullptr ? memo->memo_ : std::make_shared<Memo>();
  memo_->prepare(
      kernel,
      memo != nullptr ? row_keys(x, all_indices(x.rows())) : std::vector<std::uint64_t>(x.rows()),
      bytes / 8 * 5);
}

Index Oracle::least_bytes(Index rows) {
  return 104 * rows + 32 * least_chunk * thread_count() + Square::bytes(usual_square);
}

bool Oracle::has_diagonal() const {
  const auto* custom = std::get_if<Custom>(&kernel_);
  return custom == nullptr || custom->diagonal || custom->constant_diagonal;
}

Gram Oracle::gram(std::vector<Index> rows, Meter& meter, Index scale) const {
  if (!given_ && !memo_ && maker_) return {maker_(std::move(rows), meter), meter};
  if (!given_ && !memo_) {
    return {tile_source(Points(x_, std::move(rows), kernel_, copying_), meter, scale), meter};
  }

  const auto ids = std::make_shared<const std::vector<Index>>(std::move(rows));
  BlockFunctions functions{{.size = std::ssize(*ids),
                            .is_free = false,
                            .has_free_diagonal = false,
                            .fastest = Precision::float64,
                            .cycles_per_entry = memo_ ? 100.0 : 10.0,
                            .is_expensive = is_expensive()},
                           chunk_entries_,
                           {},
                           {}};
  if (given_) {
    functions.traits.has_free_diagonal = constant_diagonal(kernel_).has_value();
    functions.block = [this, ids](Indices own, Indices columns, RowPointers<double> out,
                                  Meter& used) {
      given_->block(x_, gather(*ids, own), x_, gather(*ids, columns), out, used);
    };
    functions.diagonal = [this, ids](Indices own, double* out, Meter& used) {
      given_diagonal(gather(*ids, own), out, used);
    };
  } else {
    const auto tiles = functions.origin =
        tile_source(Points(x_, *ids, kernel_, copying_), meter, scale);
    functions.traits.has_free_diagonal = tiles->traits().has_free_diagonal;
    functions.block = [tiles](Indices own, Indices columns, RowPointers<double> out, Meter& used) {
      used.charge(std::ssize(own) * std::ssize(columns));
      tiles->block(own, columns, out, used);
    };
    functions.diagonal = [tiles](Indices own, double* out, Meter& used) {
      used.charge(tiles->traits().has_free_diagonal ? 0 : std::ssize(own));
      tiles->diagonal(own, out, used);
    };
  }
  functions.block = [this, ids, compute = std::move(functions.block)](
                        Indices own, Indices columns, RowPointers<double> out, Meter& used) {
    if (memo_) {
      // The memo copies what is computed, so a large block comes in parts.
      const Index step = std::max<Index>(1, 8 * chunk_entries_ / (std::ssize(columns) + 1));
      for (Index first = 0; first < std::ssize(own); first += step) {
        used.check();
        const Index count = std::min(step, std::ssize(own) - first);
        memo_->fetch(
            *ids, own.subspan(first, count), columns, out.subspan(first, count),
            [&](Indices a, Indices b, RowPointers<double> part) { compute(a, b, part, used); });
      }
    } else {
      compute(own, columns, out, used);
    }
    if (is_on_trust_) examine_overlap(*ids, own, columns, out);
  };
  return {block_source(std::move(functions)), meter};
}

void Oracle::given_diagonal(Indices rows, double* out, Meter& meter) const {
  const std::lock_guard lock(diagonal_mutex_);
  diagonal_.resize(x_.rows(), std::numeric_limits<double>::quiet_NaN());
  std::vector<Index> missing;
  std::ranges::copy_if(rows, std::back_inserter(missing),
                       [&](Index row) { return std::isnan(diagonal_[row]); });
  std::vector<double> values(missing.size());
  given_->diagonal(x_, missing, values.data(), meter);
  for (std::size_t k = 0; k < missing.size(); ++k) diagonal_[missing[k]] = values[k];
  if (std::ranges::any_of(values, [](double value) { return value < 0; })) report_indefinite();
  std::ranges::copy(gather(diagonal_, rows), out);
}

void Oracle::report_indefinite() const {
  if (is_on_trust_) is_semidefinite_ = false;
}

void Oracle::examine(Gram& gram) const {
  if (!is_on_trust_ || !gram.traits().is_free || !is_semidefinite_) return;
  try {
    const bool is_sound = Square(gram, tied_rows(gram, largest_square_)).looks_semidefinite() &&
                          (gram.size() <= largest_square_ || passes_lanczos(gram));
    if (!is_sound) report_indefinite();
    tested_rows_ = std::max(tested_rows_.load(), gram.size());
  } catch (const Interrupted&) {  // The solvers will meet the same limit, and report it.
  }
}

void Oracle::examine(Indices rows, Meter& meter, bool is_thorough) const {
  const Index count = std::ssize(rows);
  if (!is_on_trust_ || count < 2 || count <= tested_rows_) return;
  const auto attempt = [&](std::optional<Index> evaluations, const auto& test) {
    Meter own(meter, Limits{.evaluations = evaluations});
    try {
      test(own);
    } catch (const Interrupted&) {
      return false;
    }
    return true;
  };
  const auto on_tied_rows = [&](Meter& own) {
    examine_square(evenly_spaced(rows, most_candidates), largest_square_, own);
  };
  // The memo may hold all that the better test reads.
  constexpr Index plenty = std::numeric_limits<Index>::max();
  const Index spare =
      std::min(meter.evaluations_left().value_or(plenty), memo_ ? meter.spent() / 8 : plenty);
  const Index cost = 2 * largest_square_ * std::min(count, most_candidates);
  if (!attempt(spare >= cost ? spare : 0, on_tied_rows)) {
    const Index order = std::min(largest_square_, whole_root(spare));
    attempt(spare, [&](Meter& own) { examine_square(evenly_spaced(rows, order), order, own); });
  }
  if (!is_thorough || memo_ || !is_semidefinite_ || count <= tested_rows_) return;
  attempt(std::nullopt, [&](Meter& own) {
    Gram whole = gram({rows.begin(), rows.end()}, own);
    if (!passes_lanczos(whole)) report_indefinite();
    tested_rows_ = count;
  });
}

void Oracle::examine_square(const std::vector<Index>& rows, Index order, Meter& meter) const {
  if (rows.empty()) return;
  Gram among = gram(rows, meter);
  const std::vector<Index> chosen = tied_rows(among, order);
  judge(Square(among, chosen), gather(rows, chosen));
  tested_rows_ = std::max(tested_rows_.load(), std::ssize(chosen));
}

/// The rows that are also columns of a block make a square of K, which can be tested for nothing.
void Oracle::examine_overlap(Indices ids, Indices rows, Indices columns,
                             RowPointers<double> block) const {
  constexpr int enough = 64;
  if (examinations_ >= enough) return;
  std::unordered_map<Index, Index> place_of_row;
  for (Index i = 0; i < std::min(std::ssize(rows), usual_square); ++i) place_of_row[rows[i]] = i;
  std::vector<Index> row_places;
  std::vector<Index> column_places;
  for (Index j = 0; j < std::ssize(columns); ++j) {
    if (auto found = place_of_row.extract(columns[j])) {
      row_places.push_back(found.mapped());
      column_places.push_back(j);
    }
  }
  if (row_places.empty()) return;
  ++examinations_;
  Square square(std::ssize(row_places));
  for (Index a = 0; a < std::ssize(row_places); ++a) {
    for (Index b = 0; b < std::ssize(row_places); ++b)
      square(a, b) = block[row_places[a]][column_places[b]];
  }
  judge(square, gather(ids, gather(rows, row_places)));
}

void Oracle::judge(const Square& square, Indices rows) const {
  if (square.looks_semidefinite()) return;
  report_indefinite();
  // A function may estimate each entry by sampling, and then cannot be made symmetric. With 100
  // draws, mirror images differ by up to about 0.3.
  const auto place = square.asymmetry(std::holds_alternative<Custom>(kernel_) ? 0.4 : 1e-3);
  if (!place) return;
  const auto [i, j] = *place;
  throw std::invalid_argument(fmt::format(
      "the kernel is not symmetric: its value at row {0}, column {1} (from 0) is {2:.6g}, but at "
      "row {1}, column {0} it is {3:.6g}; if that is only noise, use (K + K.T) / 2",
      rows[i], rows[j], square(i, j), square(j, i)));
}

}  // namespace mercer
