/// The settings that a search may try.
#pragma once

#include <mercer/tune.h>

#include "compute/meter.h"
#include "training/training_set.h"

namespace mercer::tuning {

/// An empty member is one that the problem does not have.
struct Setting {
  std::optional<double> gamma;
  std::optional<double> c;
};

/// One axis. Its values rise, and an axis that the problem lacks has one empty value.
struct Axis {
  std::vector<std::optional<double>> values{std::nullopt};
  Index usual = 0;  ///< The place of the value that is nearest to the default.
  bool is_automatic = false;

  [[nodiscard]] Index size() const { return std::ssize(values); }
  /// By ratio.
  [[nodiscard]] Index nearest(std::optional<double> value) const;
};

class SearchGrid {
 public:
  /// A range for C needs a few hundred of the kernel's diagonal entries, and does without if the
  /// meter refuses them. The set stands for that many rows, by which λ is scaled. Throws
  /// std::invalid_argument.
  SearchGrid(const TrainingSet& set, Index rows, const Search& search, Method method, Meter& meter);

  [[nodiscard]] const Axis& gammas() const { return gammas_; }
  [[nodiscard]] const Axis& costs() const { return costs_; }
  [[nodiscard]] Setting usual() const {
    return {gammas_.values[gammas_.usual], costs_.values[costs_.usual]};
  }
  /// The most kernels that one sample meets.
  [[nodiscard]] Index most_kernels() const {
    return gammas_.size() + (gammas_.is_automatic ? 2 : 0);
  }

  /// The caller's problem at that setting, with the regularisation in the form that they used.
  [[nodiscard]] Problem pose(const Setting& setting) const;

 private:
  Problem given_;
  const Search& search_;
  Index rows_;
  Axis gammas_, costs_;
};

/// Gives `problem` that setting, with C as its regularisation.
void apply(const Setting& setting, Problem& problem);

}  // namespace mercer::tuning
