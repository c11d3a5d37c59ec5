// Doubly stochastic gradients: a functional gradient step, with the loss replaced by that of some
// random rows, and the kernel by some random features that are new at each step.
//
// Step       The earlier features' weights shrink by 1 − ηλ. The new ones, w, and the intercept
//            then lower the batch's mean loss + ‖w‖²/2η, by steps that are preconditioned with the
//            new features' covariance, as in the authors' code. η = 1/(L·σ + λ·t), where L bounds
//            ℓ″ and σ is an allowance for the noise. The model is a mean of the iterates.
// Ball       The model has no norm. The same steps with the true kernel would give one that has,
//            and an estimate of that norm is what is kept within the radius. Scaling back only
//            leads to the optimum after a plain step, so there w is η times the batch's mean of
//            −ℓ′·feature, and σ also has the kernel's mean entry. With an intercept, which takes
//            the mean of −ℓ′, it has the centred kernel's curvature along the steps instead.
// Cost       Each batch needs all the features so far: draws × features / 2 evaluations.
//            Preconditioning takes none, but draws × (features in a step)² flops.
// Reference  Dai, Xie, He, Liang, Raj, Balcan and Song, Scalable kernel methods via doubly
//            stochastic gradients, 2014.

#include <algorithm>
#include <cmath>

#include "compute/dense.h"
#include "compute/parallel.h"
#include "compute/random.h"
#include "compute/vectors.h"
#include "evaluate/claims.h"
#include "gram/fourier.h"
#include "gram/strip.h"
#include "methods/constant.h"
#include "methods/learners/common.h"
#include "methods/learners/learners.h"
#include "model/problem.h"
#include "solvers/bounds.h"

namespace mercer {
namespace {

constexpr Index draws_per_feature = 4;

struct Schedule {
  Index steps;
  Index batch;  ///< Rows in a step.
  Index fresh;  ///< Features in a step: a cosine and a sine for each frequency.
};

Index usual_steps(const Problem& problem, Index draws, Index features) {
  // More plain steps go further, but each is noisier and so must be shorter. They balance here.
  const auto plain = static_cast<Index>(std::cbrt(static_cast<double>(draws * features)) / 2);
  if (problem.radius) return plain;
  // Preconditioned steps do best on wide blocks, but their arithmetic grows with the width.
  constexpr Index widest = 512;
  return std::max(std::min<Index>(plain, 4), ceil_div(features, widest));
}

/// Where the rank is all that limits the features, it draws at least as many rows as there are.
Schedule schedule_for(const Facts& facts, const Limits& limits, const Options& options,
                      Index features) {
  const Index pairs = features / 2;
  const std::optional<Index> left = limits.evaluations;
  Index draws = draws_per_feature * features;
  if (limits.rank == features) draws = std::max(draws, facts.rows);
  if (left) draws = std::min(draws, *left / pairs);
  const Index usual = usual_steps(facts.problem, draws, features);
  const Index wanted = std::clamp<Index>(options.max_iterations.value_or(usual), 1, pairs);
  const Index each = options.max_iterations ? pairs / wanted : ceil_div(pairs, wanted);
  const Index steps = std::min(wanted, pairs / each);
  Index batch = ceil_div(draws, steps);
  if (left) batch = std::min(batch, *left / (each * steps * (steps + 1)));
  return {steps, batch, 2 * each};
}

/// One class pair or target.
struct Track {
  double lambda = 0;  ///< For a loss that is averaged over all the weight.
  double spread = 2;  ///< Of the targets.
  double intercept = 0;
  double squares = 0;  ///< The estimate of ‖f‖².
  double rows = 0;     ///< Its own, among those drawn so far.
  double bends = 0;    ///< The sum of each step's Pull::bend.
};

/// A row of a batch, as one output sees it.
struct Draw {
  const double* features;  ///< The fresh ones.
  double value;            ///< f
  double target;
};

/// What one batch says of one output. These are sums over the output's rows, in which an intercept
/// has taken the mean from t, but for `slopes`.
struct Pull {
  std::vector<double> features{};  ///< t × each fresh feature
  double slopes = 0;               ///< t
  double along = 0;                ///< t × f
  double rows = 0;                 ///< 1
  std::vector<double> centre{};    ///< With an intercept, the mean of each fresh feature,
  double bend = 0;                 ///< and the centred kernel's Rayleigh quotient along `features`.
};

class DoublyStochastic {
 public:
  DoublyStochastic(const FitContext& context, Schedule schedule)
      : context_(context),
        set_(context.set),
        schedule_(schedule),
        width_(schedule.steps * schedule.fresh),
        frequencies_(draw_frequencies(set_.problem().kernel, width_ / 2, set_.x().columns(),
                                      context.options.seed, context.meter)),
        random_(~context.options.seed),
        is_drawn_(set_.rows()),
        tracks_(set_.outputs()),
        weights_(set_.outputs() * width_),
        mean_weights_(weights_.size()),
        mean_intercepts_(set_.outputs()) {
    double total = 0;
    for (const Index row : set_.weighted_rows()) cumulative_.push_back(total += set_.weight(row));
    if (set_.problem().intercept) {
      mean_intercepts_ = best_constant(set_, set_.weighted_rows()).intercepts;
    }
    for (Index output = 0; output < set_.outputs(); ++output) {
      Track& track = tracks_[output];
      const double c = cost_of(set_.problem(), set_.rows(), set_.classifies() ? 0 : output);
      track.lambda = 1 / (c * total);
      track.intercept = mean_intercepts_[output];
      if (!set_.classifies()) track.spread = spread_of(output);
    }
  }

  Fitted run() {
    context_.meter.set_stage("solving");
    StopReason stop = StopReason::rank;
    try {
      while (taken_ < schedule_.steps) step();
    } catch (const Interrupted& interruption) {
      if (taken_ == 0) throw;
      stop = interruption.reason;
    }
    const Index used = taken_ * schedule_.fresh;
    Fitted parts{set_.blank_model()};
    parts.intercepts = mean_intercepts_;
    FourierFeatures& fourier = parts.fourier.emplace();
    fourier.frequencies = take_rows(frequencies_, all_indices(used / 2));
    for (Index output = 0; output < set_.outputs(); ++output) {
      const double* own = &mean_weights_[output * width_];
      fourier.weights.insert(fourier.weights.end(), own, own + used);
    }
    Report& report = parts.report;
    report.stop_reason = stop;
    report.rows_used = std::ranges::count(is_drawn_, true);
    report.iterations.assign(set_.outputs(), taken_);
    parts.outcome = {.size = schedule_.fresh, .batch_rows = schedule_.batch};
    parts.outcome.gap.missing =
        state_lower_bound(report, loss_.rules().can_be_negative ? -infinity : 0, set_.rows(), true);
    return parts;
  }

 private:
  [[nodiscard]] double spread_of(Index target) const {
    Subproblem column = blank_subproblem(set_.problem());
    for (const Index row : set_.weighted_rows())
      column.targets.push_back(set_.targets(row)[target]);
    return column.spread();
  }

  /// With replacement, and in proportion to their weights.
  std::vector<Index> draw_rows() {
    std::vector<Index> rows(schedule_.batch);
    for (Index& row : rows) {
      const auto drawn =
          std::ranges::lower_bound(cumulative_, random_.uniform() * cumulative_.back());
      row = set_.weighted_rows()[drawn - cumulative_.begin()];
    }
    std::ranges::sort(rows);
    return rows;
  }

  [[nodiscard]] Smoothed smoothed(Index output) const {
    return {loss_, tracks_[output].spread,
            1 - static_cast<double>(taken_) / static_cast<double>(schedule_.steps)};
  }

  void step() {
    const auto [steps, batch, fresh] = schedule_;
    const Index old = taken_ * fresh;
    const Index height = set_.outputs_per_row();
    const std::vector<Index> rows = draw_rows();
    std::vector<double> values(batch * height);
    std::vector<double> features(batch * fresh);
    const Matrix so_far = take_rows(frequencies_, all_indices((old + fresh) / 2));
    FourierMap(so_far).for_each_row(
        set_.x(), rows, context_.meter, [&](Index k, std::span<const double> waves) {
          for (Index r = 0; r < height; ++r) {
            const Index output = set_.output_of(set_.class_of(rows[k]), r);
            values[k * height + r] = dot(waves.data(), &weights_[output * width_], old);
          }
          std::ranges::copy(waves.subspan(old), &features[k * schedule_.fresh]);
        });

    std::vector<std::vector<Draw>> draws(set_.outputs());
    std::vector<double> sum(fresh);
    for (Index k = 0; k < batch; ++k) {
      const Index own = set_.class_of(rows[k]);
      is_drawn_[rows[k]] = true;
      add_scaled(sum.data(), 1, &features[k * fresh], fresh);
      for (Index r = 0; r < height; ++r) {
        const Index output = set_.output_of(own, r);
        const double y = set_.classifies() ? (r < own ? -1 : 1) : set_.targets(rows[k])[r];
        draws[output].push_back({&features[k * fresh], values[k * height + r], y});
      }
    }
    mean_entries_ += squares_of_mean(sum);
    for (Index output = 0; output < set_.outputs(); ++output) {
      tracks_[output].rows += static_cast<double>(draws[output].size());
      if (set_.problem().radius) {
        descend_in_ball(output, pull_of(output, draws[output]));
      } else {
        descend(output, draws[output]);
      }
    }
    // Nothing interrupts this, so all the outputs have taken the step or none has.
    for (Index output = 0; output < set_.outputs(); ++output) add_to_mean(output);
    context_.meter.set_progress(static_cast<double>(++taken_) / static_cast<double>(steps));
  }

  /// t = −ℓ′, where the features add up to that value.
  [[nodiscard]] double slope(Index output, const Draw& draw, double value) const {
    const double u = value + tracks_[output].intercept;
    return loss_.dual(draw.target).response(u, 0, smoothed(output).softness).t;
  }

  /// In a batch, on average.
  [[nodiscard]] double own_rows(Index output) const {
    return std::max(tracks_[output].rows / static_cast<double>(taken_ + 1), 1.0);
  }

  /// Every plain step leaves noise at every row, of variance (η·ℓ′)²/(rows × frequencies).
  [[nodiscard]] double noise(Index output) const {
    return 0.5 * std::sqrt(static_cast<double>(schedule_.steps) / (own_rows(output) * pairs()));
  }

  /// Of a row about the centre.
  [[nodiscard]] double variance() const {
    return std::max(1 - mean_entries_ / static_cast<double>(taken_ + 1), 1e-6);
  }

  /// 1/η
  [[nodiscard]] double stiffness(Index output, double sigma) const {
    const double share = own_rows(output) / static_cast<double>(schedule_.batch);
    return smoothed(output).curvature * share * sigma +
           tracks_[output].lambda * static_cast<double>(taken_ + 1);
  }

  /// The factors of ridge·I + curvature·Σ (features − centre)·(features − centre)ᵀ.
  [[nodiscard]] Cholesky preconditioner(std::span<const Draw> draws, const double* centre,
                                        double curvature, double ridge) const {
    const auto check = [&] { context_.meter.check(); };
    std::vector<const double*> vectors;
    for (const Draw& draw : draws) vectors.push_back(draw.features);
    vectors.push_back(centre);
    std::vector<double> weights(vectors.size(), curvature);
    weights.back() *= -static_cast<double>(draws.size());
    Cholesky matrix(schedule_.fresh);
    matrix.add_outer_products<double>(vectors, schedule_.fresh, weights.data(), check);
    const double rounding = -1e-12 * weights.back();
    for (Index j = 0; j < schedule_.fresh; ++j) matrix.rows()[j][j] += ridge + rounding;
    matrix.factor(check);
    return matrix;
  }

  void descend(Index output, std::span<const Draw> draws) {
    if (draws.empty()) return;
    const Index fresh = schedule_.fresh;
    const auto batch = static_cast<double>(schedule_.batch);
    const auto rows = static_cast<double>(draws.size());
    const bool centres = set_.problem().intercept;
    const double curvature = smoothed(output).curvature;
    // The preconditioner damps the noise too, and leaves little of it to allow for.
    const double mu = stiffness(output, 0.01 * noise(output) * variance());
    if (!(mu > 0)) return;
    Track& track = tracks_[output];
    const double decay = 1 - track.lambda / mu;
    double* weights = &weights_[output * width_];
    for (Index j = 0; j < taken_ * fresh; ++j) weights[j] *= decay;
    weights += taken_ * fresh;

    std::vector<double> centre(fresh);
    if (centres) {
      for (const Draw& draw : draws) {
        add_scaled(centre.data(), 1 / rows, draw.features, fresh);
        track.intercept += (1 - decay) * draw.value / rows;
      }
    }
    const double ridge = mu * batch * pairs();
    const Cholesky matrix = preconditioner(draws, centre.data(), curvature, ridge);
    // Each round is the least of a quadratic that lies above. For the squared loss that is exact.
    const int rounds = loss_.is<Squared>() ? 1 : 20;
    for (int round = 0; round < rounds; ++round) {
      context_.meter.check();
      std::vector<double> move(fresh);
      double slopes = 0;
      for (const Draw& draw : draws) {
        const double t =
            slope(output, draw, decay * draw.value + dot(weights, draw.features, fresh));
        add_scaled(move.data(), t, draw.features, fresh);
        slopes += t;
      }
      add_scaled(move.data(), -slopes, centre.data(), fresh);
      add_scaled(move.data(), -ridge, weights, fresh);
      matrix.solve(move.data());
      add_scaled(weights, 1, move.data(), fresh);
      if (centres)
        track.intercept += slopes / (rows * curvature) - dot(move.data(), centre.data(), fresh);
    }
  }

  [[nodiscard]] Pull pull_of(Index output, std::span<const Draw> draws) const {
    const Index fresh = schedule_.fresh;
    Pull pull{.features = std::vector<double>(fresh),
              .rows = static_cast<double>(draws.size()),
              .centre = std::vector<double>(fresh)};
    for (const Draw& draw : draws) pull.slopes += slope(output, draw, draw.value);
    const bool centres = set_.problem().intercept;
    for (const Draw& draw : draws) {
      const double t = slope(output, draw, draw.value) - (centres ? pull.slopes / pull.rows : 0);
      add_scaled(pull.features.data(), t, draw.features, fresh);
      pull.along += t * draw.value;
      if (centres) add_scaled(pull.centre.data(), 1 / pull.rows, draw.features, fresh);
    }
    const double squares = dot(pull.features.data(), pull.features.data(), fresh);
    if (!centres || squares == 0) return pull;
    const double at_centre = dot(pull.features.data(), pull.centre.data(), fresh);
    for (const Draw& draw : draws) {
      const double change = dot(pull.features.data(), draw.features, fresh) - at_centre;
      pull.bend += change * change / (squares * pull.rows * pairs());
    }
    return pull;
  }

  /// For the batch's sums of the fresh features times some t: an estimate of ‖mean t·k(x, ·)‖².
  [[nodiscard]] double squares_of_mean(const std::vector<double>& sums) const {
    const auto batch = static_cast<double>(schedule_.batch);
    return dot(sums.data(), sums.data(), schedule_.fresh) / (batch * batch * pairs());
  }
  [[nodiscard]] double pairs() const { return static_cast<double>(schedule_.fresh) / 2; }

  void descend_in_ball(Index output, const Pull& pull) {
    Track& track = tracks_[output];
    track.bends += pull.bend;
    const auto t = static_cast<double>(taken_ + 1);
    const auto batch = static_cast<double>(schedule_.batch);
    const double curvature = smoothed(output).curvature;
    const double sigma = set_.problem().intercept ? track.bends / t + noise(output) * variance()
                                                  : mean_entries_ / t + noise(output);
    const double mu = stiffness(output, sigma);
    const double radius = set_.problem().radius.value_or(infinity);
    const double pull_squares = squares_of_mean(pull.features);
    // With no curvature at all, the ball sets the scale.
    const double size = mu > 0             ? 1 / mu
                        : pull_squares > 0 ? radius / std::sqrt(t * pull_squares)
                                           : 0;

    const double decay = 1 - size * track.lambda;
    const double squares = decay * decay * track.squares + 2 * decay * size * pull.along / batch +
                           size * size * pull_squares;
    const double factor = squares > radius * radius ? radius / std::sqrt(squares) : 1;
    track.squares = factor * factor * std::max(squares, 0.0);
    const Index old = taken_ * schedule_.fresh;
    double* weights = &weights_[output * width_];
    for (Index j = 0; j < old; ++j) weights[j] *= factor * decay;
    add_scaled(weights + old, factor * size / (batch * pairs()), pull.features.data(),
               schedule_.fresh);
    if (set_.problem().intercept && pull.rows > 0) {
      track.intercept += pull.slopes / (pull.rows * curvature * std::pow(t, 0.25)) -
                         dot(weights + old, pull.centre.data(), schedule_.fresh);
    }
  }

  void add_to_mean(Index output) {
    const double share = 4 / static_cast<double>(taken_ + 4);  // So iterate t counts about as t³.
    const double* weights = &weights_[output * width_];
    double* mean = &mean_weights_[output * width_];
    for (Index j = 0; j < (taken_ + 1) * schedule_.fresh; ++j)
      mean[j] += share * (weights[j] - mean[j]);
    mean_intercepts_[output] += share * (tracks_[output].intercept - mean_intercepts_[output]);
  }

  const FitContext& context_;
  const TrainingSet& set_;
  LossFunction loss_{set_.problem().loss};
  Schedule schedule_;
  Index width_;
  Matrix frequencies_;
  Random random_;
  std::vector<double> cumulative_;  ///< The weights of the weighted rows.
  std::vector<bool> is_drawn_;
  Index taken_ = 0;
  double mean_entries_ = 0;  ///< The sum of each step's estimate of the kernel's mean entry.
  std::vector<Track> tracks_;
  std::vector<double> weights_;  ///< A row for each output.
  std::vector<double> mean_weights_;
  std::vector<double> mean_intercepts_;
};

Index doubly_stochastic_bytes(const Facts& facts, const Limits& limits, const Options& options,
                              Index features) {
  // In words: the frequencies, their copy and its panels; the weights, their mean and a pull; and
  // each thread's angles. Then a batch, and what finding the best constant takes.
  const Index words = 2 * facts.columns + 3 * facts.outputs() + strip_rows * facts.threads;
  const auto [steps, batch, fresh] = schedule_for(facts, limits, options, features);
  const Index preconditioner =
      facts.problem.radius
          ? 0
          : Cholesky::bytes(fresh) + Cholesky::outer_product_bytes(fresh) + 16 * batch;
  return preconditioner + 8 * ((features + 64) * words +
                               batch * (fresh + facts.outputs_per_row() + 1) + 6 * facts.rows);
}

Fitted fit_doubly_stochastic(const FitContext& context) {
  const Facts& facts = context.footprint.facts();
  const auto most_features = [&] {
    Ceiling features{context.limits.rank.value_or(std::max<Index>(1024, context.all_rows())),
                     context.limits.rank ? StopReason::rank : StopReason::iteration_limit};
    if (const auto left = context.meter.evaluations_left()) {
      features.cap(
          static_cast<Index>(std::sqrt(2 * static_cast<double>(*left) / draws_per_feature)),
          StopReason::budget);
    }
    const Index spare = context.footprint.limit() - context.footprint.least(context.least_rows());
    const auto fits = [&](Index n) {
      return n < 2 || doubly_stochastic_bytes(facts, context.left(), context.options, n) <= spare;
    };
    constexpr Index beyond_any_memory = Index{1} << 28;
    features.cap(beyond_any_memory, StopReason::memory_limit);
    features.cap(largest(features.size, fits), StopReason::memory_limit);
    return features;
  };
  return grow_learner(context.meter, 2, most_features, [&](Index features) {
    return DoublyStochastic(context, schedule_for(facts, context.left(), context.options, features))
        .run();
  });
}

}  // namespace

extern constexpr MethodSpec doubly_stochastic_method{
    .objection = needs_fourier_features,
    .is_in_kernel_space = false,
    .least_bytes =
        [](const Footprint& footprint, const Options& options) {
          const Facts& facts = footprint.facts();
          return footprint.least(facts.least_rows()) +
                 doubly_stochastic_bytes(facts, {}, options, 2);
        },
    .learn = fit_doubly_stochastic};

}  // namespace mercer
