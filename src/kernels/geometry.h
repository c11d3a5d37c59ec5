/// How a kernel's formula and a set of rows map onto the tiles.
///
/// Rows are shifted and scaled, x̃ = (x − centre)·scale, so that what a tile accumulates is already
/// the profile's argument. A radial kernel under the dot metric has x̃·z̃ − ‖x̃‖²/2 − ‖z̃‖²/2.
/// Centring changes no distance, and keeps that sum from cancelling when the data is far from 0.
///
/// Chi-squared cannot be centred. Its scale is γ·log₂e, and 1 in its additive form.
///
/// Sparse rows take every distance as their two sizes less a product metric, in which only the
/// columns that they share count: the dot product for squares, the overlap for magnitudes, and the
/// harmonic for chi-squared. A column that mostly holds one value is centred on that, so a table
/// of one-hot columns stays sparse when it is standardised.
///
/// For cosine and Tanimoto each row has its own scale: the power of two that brings its largest
/// feature to [1, 2). No row is then too large or small, and bits and small counts stay exact.
#pragma once

#include <mercer/kernels.h>
#include <mercer/matrix.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "data/matrix_rows.h"
#include "kernels/formula.h"
#include "kernels/rounding.h"

namespace mercer {

struct KernelRules;

/// Whether rows that are stored densely may be copied into a sparse layout, for speed.
enum class Copying { allowed, avoided };

struct Geometry : Formula {
  /// Chooses the cheaper layout from a sample of the rows, whatever their storage.
  /// Throws std::logic_error for a kernel that has no formula.
  Geometry(const Kernel& kernel, const MatrixView& x, Indices rows,
           Copying copying = Copying::allowed);
  Geometry(const KernelRules& rules, const MatrixView& x, Indices rows,
           Copying copying = Copying::allowed);
  /// That of a sum of products. Its tiles are made from its factors', so it has no layout of its
  /// own, only the total of their depths and costs, and its profile is the identity.
  Geometry(std::vector<Term> sum, std::vector<std::shared_ptr<const Geometry>> parts);

  std::vector<Term> products;  ///< Empty unless it is such a sum.
  std::vector<std::shared_ptr<const Geometry>> factors;
  [[nodiscard]] bool is_sum() const { return !products.empty(); }
  /// Whether none of those factors is ever negative, or above 1.
  [[nodiscard]] bool are_fractions(const Term& product) const;

  /// Dense: every column is in the panels. Sparse: a row is its non-zeros; the common columns (the
  /// head) are in the panels, and the rest (the tail) are matched through an inverted index.
  bool is_sparse = false;
  std::vector<Index> head;     ///< Rising. Sparse layout only.
  std::vector<double> centre;  ///< One for each column of a panel.
  std::vector<Index> centred;  ///< The places in the head whose centre is not 0.
  bool has_tail = false;
  /// Whether a sparse distance is summed again from the differences, where it is less than the two
  /// sizes over `most_cancellation`.
  bool mends_cancellation = false;
  static constexpr double most_cancellation = 1024;

  double terms = 0;         ///< The typical number of additions behind an entry.
  double cycles = 0;        ///< A rough cost of an entry in float32.
  double typical_size = 0;  ///< The mean `size` of the rows; Points sets it.

  [[nodiscard]] Index depth() const { return std::ssize(centre); }
  /// A column's place in the head, or −1.
  [[nodiscard]] Index slot_of(Index column) const {
    if (column < std::ssize(slots_)) return slots_[column];
    if (head.empty() || column > head.back()) return -1;
    const auto found = std::ranges::lower_bound(head, column);
    return *found == column ? found - head.begin() : -1;
  }

  /// What a column adds to the distance, from two features that are not yet scaled.
  [[nodiscard]] double distance(double x, double z) const;

  // A row's `size` is ‖x̃‖² under a quadratic metric and ‖x̃‖₁ otherwise. In a sum, a row has one
  // for each factor.
  using Sizes = std::span<const double>;
  [[nodiscard]] Index sizes_per_row() const { return is_sum() ? std::ssize(factors) : 1; }
  [[nodiscard]] double size_of(double feature) const;
  [[nodiscard]] double diagonal(Sizes sizes) const;
  /// |k(x, z)| is at most the product of the two rows' magnitudes.
  [[nodiscard]] double magnitude(Sizes sizes) const;
  [[nodiscard]] RowRounding rounding(Sizes sizes, Precision precision) const;
  // The same if it is no sum.
  [[nodiscard]] double diagonal(double size) const;
  [[nodiscard]] double magnitude(double size) const;
  [[nodiscard]] RowRounding rounding(double size, Precision precision) const;
  /// Whether float32 has the range and accuracy for rows up to that size.
  [[nodiscard]] bool suits_float32(double largest_size) const;

  /// If rows of that size would cancel too much even in float64, changes to summing differences,
  /// which is slower but exact, and returns true.
  bool avoid_cancellation(double largest_size, const MatrixView& x, Indices rows);
  /// Chooses the layout again, knowing that that share of the pairs is mended. Returns whether it
  /// did.
  bool avoid_mending(double close_share, const MatrixView& x, Indices rows);

 private:
  /// Whether the kernel is minus the distance itself.
  [[nodiscard]] bool is_additive() const {
    return decays && profile.shape == Profile::Shape::power;
  }
  /// Between the two ways to write a distance: as a product metric, or by its differences.
  void take_form(bool is_product_wanted);
  void choose_layout(const MatrixView& x, Indices rows, bool must_not_cancel,
                     double close_share = 0);
  void index_head(Index stored);

  bool stays_dense_ = false;
  std::vector<std::int32_t> slots_;  ///< Of the first columns.
};

}  // namespace mercer
