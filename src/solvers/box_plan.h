/// How the box solver spends its memory, and how large and how thorough its rounds are.
#pragma once

#include "gram/gram.h"
#include "solvers/box.h"
#include "solvers/face_newton.h"
#include "solvers/subproblem.h"

namespace mercer {

/// Working sets are one short of a padded size, to leave room for the variable that stands for no
/// intercept.
inline constexpr Index smallest_working_set = 127;
inline constexpr Index smallest_neighbourhood = 64;
/// Up to this many, the first round may take all the rows.
inline constexpr Index most_rows_in_a_round = 4000;
/// The most that a solver spends on copies of the rows.
inline constexpr Index most_to_speed_up = Index{256} << 20;

class BoxPlan {
 public:
  /// Gives the operator its cache and its copies.
  BoxPlan(Gram& gram, const Box& box, const SolverSettings& settings, Precision precision);

  [[nodiscard]] Index largest_set() const { return largest_set_; }
  /// The free variables that Newton steps have room for, in each of that many sets.
  [[nodiscard]] Index most_on_face(Index sets) const { return face_within(face_room_ / sets); }
  /// Whether an entry costs more to compute than to copy.
  [[nodiscard]] bool saves_entries() const { return saves_entries_; }
  [[nodiscard]] bool has_cache() const { return has_cache_; }
  /// Whether rounds with no row shrunk should take them all, on the operator's kernel rows.
  [[nodiscard]] bool takes_all_rows() const { return takes_all_rows_; }

  struct Sets {
    Index size;
    Index count = 1;
    bool are_local = false;  ///< Each is a neighbourhood, as the free variables are too many.
  };
  /// For that many active rows and free variables.
  [[nodiscard]] Sets sets(Index active, Index free) const;
  /// The factor by which a round on a set of that size should lower the violation.
  [[nodiscard]] double reduction(Index size, Index active, Index free) const;

 private:
  Index rows_;
  bool is_costly_;
  bool has_neighbours_;
  bool saves_entries_;
  Index largest_set_;
  Index face_room_ = 0;
  bool has_cache_;
  bool takes_all_rows_ = false;
  bool takes_several_sets_ = false;
};

}  // namespace mercer
