// Cells for rows that are not resident, a region of space at a time.
#include <algorithm>
#include <bit>

#include "compute/buffer.h"
#include "data/matrix_builder.h"
#include "evaluate/claims.h"
#include "kernels/kernels.h"
#include "methods/cells/cells.h"
#include "methods/constant.h"
#include "methods/pieces.h"
#include "model/routing.h"

namespace mercer {
namespace {

/// Median splits make a power of two. Many small ones even out any other number of ranks.
Index region_count(const Job& job) {
  const auto ranks = static_cast<std::uint64_t>(job.comm().size());
  const auto by_memory =
      static_cast<std::uint64_t>(ceil_div(5 * job.facts.rows / 4, rows_of_piece(job.footprint())));
  return static_cast<Index>(
      std::bit_ceil(std::max(by_memory, std::has_single_bit(ranks) ? ranks : 4 * ranks)));
}

/// A model whose cells are the regions, each with its sample's best constant.
Fitted find_regions(const Job& job) {
  const Index count = region_count(job);
  const Index sampled = std::max<Index>(8192, 256 * count);
  Piece piece = draw_piece(job, std::min(sampled, rows_of_piece(job.footprint())), false);
  Terms terms{job.left()};
  if (!job.comm().leads()) return broadcast(job.comm(), {});
  if (terms.limits.evaluations) *terms.limits.evaluations /= 8;
  return broadcast(
      job.comm(), fit_piece(job, std::move(piece), terms, [&](const FitContext& context) {
        Tree tree(context, Sampler(context.set, job.options.seed).order());
        const auto wants = [&](Index, Index parts) { return parts < count; };
        (void)tree.cut(
            0, [](Index) { return 1; }, wants, context.meter);
        Fitted parts{context.set.blank_model()};
        parts.partition =
            tree.partition([](Index) { return false; },
                           [&](Index node) { return best_constant(context.set, tree.rows(node)); });
        return parts;
      }));
}

/// Each row's region, or −1. Where equal rows have kept a region too large, some are left out.
RowVector<std::int32_t> place_rows(const Job& job, Partition regions) {
  const Rows& data = job.rows;
  for (Split& split : regions.splits) split.width = 0;
  RowVector<std::int32_t> places(data.rows(), -1, job.allocator());
  std::vector<double> counts(regions.cells.size());
  Index own_rows = 0;
  for (Index row = 0; row < data.rows(); ++row) own_rows += data.find_weight(row) > 0 ? 1 : 0;
  const Index per_row = job.left().evaluations.value_or(0) / job.facts.rows;
  Meter meter(job.meter, Meter::Allowance{per_row * own_rows});
  constexpr Index batch = 1 << 15;
  for (Index first = 0; first < data.rows(); first += batch) {
    std::vector<Index> rows = indices_between(first, std::min(first + batch, data.rows()));
    std::erase_if(rows, [&](Index row) { return !(data.find_weight(row) > 0); });
    if (rows.empty()) continue;
    route(regions, data.problem().kernel, data.x(), rows, meter,
          [&](Index region, Indices own, auto) {
            for (const Index row : own) places[row] = static_cast<std::int32_t>(region);
            counts[region] += to_double(std::ssize(own));
          });
  }
  job.comm().add_up(counts);
  const auto most = static_cast<double>(rows_of_piece(job.footprint()));
  for (Index row = 0; row < data.rows(); ++row) {
    if (places[row] < 0 || counts[places[row]] <= most) continue;
    if (lot_of(data.first_row() + row, job.options.seed) * counts[places[row]] > most)
      places[row] = -1;
  }
  return places;
}

/// Moves all the cells' support vectors into one matrix.
void move_vectors(std::vector<Expansion>& cells, const MatrixView& like,
                  RowAllocator<double> allocator) {
  Index bytes = 0;
  for (const Expansion& cell : cells) bytes += matrix_bytes(cell.support_vectors);
  MatrixBuilder builder(like, bytes, allocator);
  for (const Expansion& cell : cells)
    builder.add(cell.support_vectors, 0, cell.support_vectors.rows());
  const Matrix all = std::move(builder).finish();
  Index first = 0;
  for (Expansion& cell : cells) {
    cell.support_vectors = slice_of(all, first, first + cell.support_vectors.rows());
    first += cell.support_vectors.rows();
  }
}

/// Puts a partition in the place of one cell, whose number its own first cell takes.
void graft(Partition& whole, Index cell, Partition part) {
  const Index splits = std::ssize(whole.splits);
  const Index cells = std::ssize(whole.cells);
  const auto moved = [&](Index child) {
    if (child >= 0) return splits + child;
    return flip_cell(child) == 0 ? flip_cell(cell) : flip_cell(cells + flip_cell(child) - 1);
  };
  for (Split& split : whole.splits) {
    for (Index* child : {&split.below, &split.above}) {
      if (*child == flip_cell(cell) && !part.splits.empty()) *child = splits;
    }
  }
  for (Split& split : part.splits) {
    split.below = moved(split.below);
    split.above = moved(split.above);
    whole.splits.push_back(std::move(split));
  }
  whole.cells[cell] = std::move(part.cells.front());
  std::move(part.cells.begin() + 1, part.cells.end(), std::back_inserter(whole.cells));
}

}  // namespace

Fitted fit_regions(const Job& job, const Sizes& /*sizes*/) {
  job.meter.set_stage("finding regions");
  Fitted whole = find_regions(job);
  RowVector<std::int32_t> places;
  try {
    job.comm().together([&] { places = place_rows(job, whole.partition); });
  } catch (const Interrupted& interruption) {
    return fit_last_resort(job, Method::cells, interruption.reason);
  }

  Report& report = whole.report = {.method = Method::cells,
                                   .iterations = std::vector<Index>(job.rows.outputs())};
  const Index regions = std::ssize(whole.partition.cells);
  const Index top_splits = regions - 1;
  const auto m = static_cast<double>(job.rows.total_rows());
  const bool can_be_negative = !has_floor(job.rows.problem());
  double lower = can_be_negative ? -infinity : 0;
  StopReason limit = StopReason::converged;
  std::optional<Index> timely_rows;
  const auto fit_region = [&](Piece piece, Terms terms) {
    const Index rows = std::min(piece.size(), timely_rows.value_or(piece.size()));
    terms.limits.rank = std::min(rows, terms.limits.rank.value_or(rows));
    Fitted part = fit_piece(job, std::move(piece), terms, [](const FitContext& context) {
      return fit_resident(Method::cells, context);
    });
    // A cell that the deadline leaves unfitted is a constant. Fewer rows in each do far better.
    if (part.report.stop_reason == StopReason::time_limit && part.report.rows_used < rows) {
      timely_rows = std::max({Index{512}, rows / 4, part.report.rows_used * 3 / 4});
    } else if (timely_rows && rows > first_cell * part.outcome.size) {
      // It had time for larger cells, so what slowed the earlier region may have passed.
      timely_rows = std::max(*timely_rows, rows + rows / 2);
    }
    return part;
  };
  const auto take = [&](Index region, Index rows, Fitted part) {
    add_part(report, part.report);
    limit = graver(limit, part.report.stop_reason);
    if (!can_be_negative)
      lower = std::max(lower, part.report.lower_bound.value_or(0) * static_cast<double>(rows));
    if (part.partition.cells.empty())
      part.partition.cells.push_back(std::move(static_cast<Expansion&>(part)));
    if (job.allocator().spills) move_vectors(part.partition.cells, job.rows.x(), job.allocator());
    graft(whole.partition, region, std::move(part.partition));
  };
  const auto stop = fit_groups(
      job, regions, [&](Index row) { return places[row]; }, fit_region, take);
  if (stop && report.rows_used == 0) return fit_last_resort(job, Method::cells, *stop);

  // The regions were blended as if they had only their sample's rows.
  const Index cells = std::ssize(whole.partition.cells);
  const double narrowing = std::min(1.0, std::sqrt(300 * static_cast<double>(cells) / m));
  for (Index k = 0; k < top_splits; ++k) whole.partition.splits[k].width *= narrowing;
  limit = graver(stop.value_or(limit), limit);
  report.stop_reason = limit == StopReason::converged ? any_limit(job.limits) : limit;
  whole.outcome = {.size = cells, .regions = regions};
  whole.outcome.gap.missing = state_lower_bound(report, lower, job.rows.total_rows(),
                                                is_semidefinite(job.rows.problem().kernel));
  return whole;
}

}  // namespace mercer
