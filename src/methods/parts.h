/// Many small fits at once, each on its own rows: what cells and averaging share.
#pragma once

#include <vector>

#include "methods/exact.h"
#include "methods/method.h"

namespace mercer {

/// Parts of this many rows are about as good as one solve on them all.
inline constexpr Index ample_part = 512;

/// What a budget allows a method of parts, if it is to use at most those rows.
using PartsBudget = Sizes (*)(const Facts&, const Limits&, const Options&, Ceiling rows);

[[nodiscard]] Index least_for_parts(const Footprint& footprint, const Options& options);
[[nodiscard]] Sizes size_parts(const Footprint& footprint, const Limits& limits,
                               const Options& options, PartsBudget by_budget);
/// For rows that are dealt into pieces, each of which then gets its own parts.
[[nodiscard]] std::optional<Sizes> size_parts_spread(const Footprint& footprint,
                                                     const Limits& limits, const Options& options,
                                                     PartsBudget by_budget);
template <PartsBudget by_budget>
[[nodiscard]] Sizes size_parts(const Footprint& footprint, const Limits& limits,
                               const Options& options) {
  return size_parts(footprint, limits, options, by_budget);
}
template <PartsBudget by_budget>
[[nodiscard]] std::optional<Sizes> size_parts_spread(const Footprint& footprint,
                                                     const Limits& limits, const Options& options) {
  return size_parts_spread(footprint, limits, options, by_budget);
}
/// The most rows of such a piece.
[[nodiscard]] Index rows_of_piece(const Footprint& footprint);
[[nodiscard]] Cost cost_of_parts(const Footprint& footprint, Index rows, Index width);
[[nodiscard]] double worth_of_parts(double rows, double width);

class PartFitter {
 public:
  /// For parts of that many rows in all.
  PartFitter(const FitContext& context, Index rows);

  /// The most rows that the memory allows a part.
  [[nodiscard]] Ceiling most_rows() const { return most_rows_; }
  /// The most that a part of that size can cost.
  [[nodiscard]] Index cost(Index rows) const;

  struct Work {
    Index count;
    std::function<std::vector<Index>(Index)> rows_of;  ///< In random order.
    std::function<Index(Index)> size_of;
    std::function<double(Index)> weight_of;  ///< Of a row.
    /// Receives each part that finished before the deadline, one at a time.
    std::function<void(Index, ExactFit)> take;
    /// Under a budget, a part may spend this share of `cost`, and gets as far as that takes it.
    double share = 1;
    bool screens = false;  ///< Whether to pass over settled rows, as a Pool does.
  };
  void fit(const Work& work, Meter& meter) const;

  /// For one part.
  [[nodiscard]] FitContext context(Meter& meter) const {
    return {context_.set,    context_.limits, options_, footprint_,
            context_.oracle, meter,           nullptr,  context_.journal};
  }

 private:
  /// From the journal, if that has it.
  [[nodiscard]] std::optional<ExactFit> fit_one(const Work& work, Index part, Meter& meter) const;
  [[nodiscard]] std::optional<ExactFit> solve(const Work& work, std::vector<Index> rows,
                                              Meter& meter) const;

  FitContext context_;
  Options options_;
  Index at_once_;
  Footprint footprint_;
  Ceiling most_rows_;
};

/// Adds a part's steps to the report's, and its trouble if it had any.
void add_part(Report& report, const Report& part);

}  // namespace mercer
