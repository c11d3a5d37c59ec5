// A model's predictor multiplies each tile by one output at a time. A transformer has dozens or
// thousands, so its blocks are stored and multiplied as matrices.
#include <fmt/core.h>
#include <mercer/errors.h>
#include <mercer/transform.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/dense.h"
#include "compute/dense_matrix.h"
#include "compute/huge_pages.h"
#include "compute/parallel.h"
#include "compute/resources.h"
#include "gram/fourier.h"
#include "kernels/kernels.h"
#include "model/model_checks.h"

namespace mercer {
namespace {

/// Receives a row's number and its features, without their intercepts, from several threads.
using FeatureSink = std::function<void(Index, const double*)>;

void expand(const ModelParts& parts, const MatrixView& x, Meter& meter, const FeatureSink& sink) {
  const CrossKernel cross(parts.problem.kernel, parts.support_vectors);
  const Index size = cross.size();
  const Rectangle<const double> by_output{parts.coefficients.data(), std::ssize(parts.intercepts),
                                          size, size};
  const std::vector<Index> all = all_indices(x.rows());
  // Turning the coefficients pays only if they serve several batches.
  constexpr Index least_batch = 192;
  const DenseMatrix turned = x.rows() > least_batch ? transposed(by_output) : DenseMatrix();
  const Multiplier coefficients =
      turned.rows() > 0 ? Multiplier{turned.all()} : Multiplier{by_output, true};
  const Index batch = std::clamp<Index>((1 << 20) / (size + 1), 24, least_batch);
  const auto run = [&](Index from, Index to) {
    DenseMatrix block(std::min(batch, to - from), size);
    for (Index first = from; first < to; first += batch) {
      const Rectangle<double> own = block.all().with_rows(0, std::min(batch, to - first));
      cross.block(x, Indices(all).subspan(first, own.rows),
                  row_pointers(own.values, own.rows, own.stride), meter);
      const DenseMatrix features = product_of(own, coefficients, [&] { meter.check(); });
      for (Index i = 0; i < own.rows; ++i) sink(first + i, features[i]);
    }
  };
  parallel_for(x.rows(), has_formula(parts.problem.kernel) ? 2 * batch : x.rows() + 1, run);
}

void wave(const FourierFeatures& fourier, const MatrixView& x, Meter& meter,
          const FeatureSink& sink) {
  const FourierMap map(fourier.frequencies);
  map.for_each_row(x, all_indices(x.rows()), meter, [&](Index row, std::span<const double> waves) {
    Buffer<double> features(fourier.frequencies.rows());
    for (Index j = 0; j < fourier.frequencies.rows(); ++j) {
      features[j] =
          waves[2 * j] * fourier.weights[2 * j] + waves[2 * j + 1] * fourier.weights[2 * j + 1];
    }
    sink(row, features.data());
  });
}

}  // namespace

template <Real T>
std::vector<T> transform(const Model& model, const MatrixView& x, const Execution& execution) {
  if (model.problem().task != Task::transform) {
    throw std::invalid_argument("the model is not a transformer; use predict");
  }
  const ModelParts& parts = model.parts();
  const Index outputs = model.outputs();
  if (x.rows() > usable_memory() / bytes_of<T> / outputs) {
    throw MemoryLimitError(fmt::format(
        "{} features for {} rows need {:.0f}M, which this machine lacks: transform fewer at a time",
        outputs, x.rows(),
        0x1p-20 * static_cast<double>(bytes_of<T> * outputs) * static_cast<double>(x.rows())));
  }
  std::vector<T> result;
  with_threads(execution.threads, [&] {
    check_rows_to_predict(model, x);
    if constexpr (sizeof(T) == 8) {
      result = zeros_on_huge_pages(x.rows() * outputs);
    } else {
      result.resize(x.rows() * outputs);
    }
    const auto write = [&](Index row, const double* features) {
      T* out = &result[row * outputs];
      for (Index j = 0; j < outputs; ++j)
        out[j] = static_cast<T>(features[j] + parts.intercepts[j]);
      if (std::all_of(out, out + outputs, [](T value) { return std::isfinite(value); })) return;
      throw std::overflow_error(fmt::format(
          "the features of row {} of X overflow; is it scaled as the training data was?", row));
    };
    Meter meter({}, execution);
    meter.set_stage("transforming");
    try {
      parts.fourier ? wave(*parts.fourier, x, meter, write) : expand(parts, x, meter, write);
    } catch (const Interrupted&) {
      throw Cancelled();
    }
  });
  return result;
}
template std::vector<float> transform(const Model&, const MatrixView&, const Execution&);
template std::vector<double> transform(const Model&, const MatrixView&, const Execution&);

}  // namespace mercer
