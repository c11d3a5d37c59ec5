/// A method, as the planner and `fit` see it: what it serves, what it costs and how it runs.
///
/// Each method's file defines its MethodSpec, and method.cc lists them.
#pragma once

#include <string>

#include "methods/context.h"

namespace mercer {

struct Sizes {
  Ceiling rows{};   ///< That shape the model.
  Ceiling width{};  ///< The rows of one solve, or the landmarks or features.
};

struct Cost {
  double entries = 0;
  double bytes = 0;    ///< Of what grows with the width.
  double seconds = 0;  ///< On one rank: the entries', and the solver's own.
};

/// The functions that are not given rows are pure.
struct MethodSpec {
  // What it serves.

  /// Why it cannot serve the problem, if there is a reason besides `serves_nu`.
  std::optional<std::string> (*objection)(Method, const Problem&) = nullptr;
  bool serves_nu = false;
  bool is_in_kernel_space = true;
  /// When the exact method takes its place. Each case includes the ones before it.
  enum class Exact { never, in_closed_form, without_limit, within_reach };
  Exact gives_way = Exact::in_closed_form;
  Index default_rank = 0;  ///< Where no limit is given, if it needs one.

  // What it costs. Without `size` it sizes itself, and its rows must be resident.

  /// The least memory in which it gives more than a constant, on resident rows.
  Index (*least_bytes)(const Footprint&, const Options&) = nullptr;
  /// What the limits allow on resident rows. A deadline may allow less.
  Sizes (*size)(const Footprint&, const Limits&, const Options&) = nullptr;
  Cost (*cost)(const Footprint&, Index rows, Index width) = nullptr;
  /// The rows of an exact fit that should do about as well.
  double (*worth)(double rows, double width) = nullptr;
  /// Under a deadline it leaves rows out, if it takes a sample, rather than be narrower than this,
  /// or on many rows than up to four times this.
  Index narrowest = 0;

  // How it runs. A limit that allows no model is thrown as Interrupted.

  Fitted (*fit)(const FitContext&, const Sizes&) = nullptr;
  /// In the place of `fit`, for a learner from the literature (learners/learners.h).
  Fitted (*learn)(const FitContext&) = nullptr;

  // If the rows are not resident.

  /// Whether `fit` may run on a random piece of them.
  bool (*takes_sample)(const Options&) = nullptr;
  bool resumes = false;       ///< From an earlier model, whose support that piece should then hold.
  bool keeps_lambda = false;  ///< On that piece, and not C.
  /// Its own way to use the rows where they are, and what that allows, if anything.
  Fitted (*fit_spread)(const Job&, const Sizes&) = nullptr;
  std::optional<Sizes> (*size_spread)(const Footprint&, const Limits&, const Options&) = nullptr;
  /// With a communicator it does not run on resident rows, so any number of ranks give one model.
  bool is_same_on_any_ranks = false;
};

[[nodiscard]] const MethodSpec& spec_of(Method method);
[[nodiscard]] inline bool is_learner(Method method) { return spec_of(method).learn != nullptr; }

/// The method's model, or a constant if the limits allow none.
[[nodiscard]] Fitted fit_resident(Method method, const FitContext& context, const Sizes& sizes);
/// The same, at the sizes that the context's limits allow.
[[nodiscard]] Fitted fit_resident(Method method, const FitContext& context);

/// The objection of a method that draws random Fourier features.
[[nodiscard]] std::optional<std::string> needs_fourier_features(Method method,
                                                                const Problem& problem);

/// What one thread takes for an entry, and for a multiplication in a matrix product.
[[nodiscard]] double entry_seconds(const Facts& facts);
inline constexpr double multiply_seconds = 5e-11;

}  // namespace mercer
