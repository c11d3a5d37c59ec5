/// The rules that choose Nyström's landmarks among the rows, as the pivots of a partial factor.
#pragma once

#include "methods/context.h"
#include "solvers/partial_cholesky.h"
#include "training/examples.h"

namespace mercer {

/// A landmark that adds less than this share of its diagonal would only magnify rounding.
inline constexpr double negligible_landmark = 1e-10;

/// Throws std::invalid_argument unless the landmarks suit the set.
void check_landmarks(const Landmarks& landmarks, const Rows& set);
[[nodiscard]] bool has_landmarks(const Landmarks& landmarks);

/// The options' rule, with `automatic` resolved.
[[nodiscard]] LandmarkRule landmark_rule(const FitContext& context);

/// The examples of those rows, each once. Rows that are in none are left out.
[[nodiscard]] std::vector<Index> distinct_examples(const Examples& examples, Indices rows);

/// Offers the candidates in order. Returns whether the factor had room for them all.
bool add_in_order(PartialCholesky<double>& factor, Indices candidates);

/// Fills the factor of the examples' operator, starting with the support of the context's model.
/// Returns whether the rule ran out of rows before the factor ran out of room. Throws Interrupted.
bool choose_landmarks(const FitContext& context, const Examples& examples,
                      PartialCholesky<double>& factor);

}  // namespace mercer
