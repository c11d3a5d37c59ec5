#include "model/probabilities.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/dense.h"
#include "data/matrix_rows.h"
#include "model/class_order.h"

namespace mercer {
namespace {

/// Minimises pᵀQp over Σp = 1, one coordinate at a time. At the minimum, Qp is constant. The start,
/// the order and the tolerance are LIBSVM's, so that its models give the same digits here.
std::vector<double> couple(const std::vector<double>& q, Index size) {
  const auto count = static_cast<double>(size);
  std::vector<double> p(size, 1 / count);
  std::vector<double> slopes(size);
  for (Index sweep = 0; sweep < std::max<Index>(100, size); ++sweep) {
    for (Index i = 0; i < size; ++i) slopes[i] = dot(&q[i * size], p.data(), size);
    const double level = dot(p.data(), slopes.data(), size);
    const auto is_level = [&](double slope) {
      return std::abs(slope - level) < coupling_tolerance / count;
    };
    if (std::ranges::all_of(slopes, is_level)) break;
    for (Index i = 0; i < size; ++i) {
      const double step = (dot(p.data(), slopes.data(), size) - slopes[i]) / q[i * size + i];
      p[i] += step;
      add_scaled(slopes.data(), step, &q[i * size], size);
      for (Index j = 0; j < size; ++j) {
        p[j] /= 1 + step;
        slopes[j] /= 1 + step;
      }
    }
  }
  return p;
}

double share_of_normal(const std::vector<double>& marks, double value) {
  const Index passed = std::ranges::upper_bound(marks, value) - marks.begin();
  return std::clamp(static_cast<double>(passed) / density_mark_count, 0.001, 0.999);
}

/// For each place in the order, the class's number among those that can occur, or −1.
std::vector<Index> number_possible_classes(const Calibration& calibration,
                                           const ClassOrder& order) {
  std::vector<Index> numbers(order.size());
  order.for_each_pair([&](Index i, Index j, Index pair, double sign) {
    const double offset = sign * calibration.offsets[pair];
    if (calibration.slopes[pair] == 0 && std::abs(offset) == certain_offset) {
      numbers[offset > 0 ? i : j] = -1;
    }
  });
  // Only a forged file denies every class.
  if (std::ranges::max(numbers) < 0) return all_indices(order.size());
  Index next = 0;
  for (Index& number : numbers) number = number < 0 ? -1 : next++;
  return numbers;
}

}  // namespace

void sharpen(std::span<double> probabilities, double sharpness) {
  for (double& p : probabilities) p = std::pow(std::max(p, 0.0), sharpness);
  const double total = std::reduce(probabilities.begin(), probabilities.end());
  for (double& p : probabilities) p /= total;
}

Coupling::Coupling(const ModelParts& parts) : parts_(parts) {
  if (parts.classes.size() > 2 && !parts.calibration.slopes.empty())
    numbers_ = number_possible_classes(parts.calibration, ClassOrder(parts));
}

void Coupling::write(std::span<const double> values, std::span<double> out) const {
  const Calibration& calibration = parts_.calibration;
  const auto share_of_earlier = [&](Index pair) {
    const double f =
        bent(values[pair] + parts_.intercepts[pair], parts_.insight ? parts_.insight->bend : 0);
    return std::clamp(1 / (1 + std::exp(calibration.slopes[pair] * f + calibration.offsets[pair])),
                      least_pair_share, 1 - least_pair_share);
  };
  if (out.size() == 2) {
    out[0] = parts_.classes.empty()
                 ? share_of_normal(calibration.density_marks, values[0] + parts_.intercepts[0])
                 : share_of_earlier(0);
    out[1] = 1 - out[0];
    return;
  }
  const ClassOrder order(parts_);
  const Index size = std::ranges::max(numbers_) + 1;
  // pᵀQp = Σ over the pairs of (r_ji·p_i − r_ij·p_j)², where r_ij is i's share against j.
  std::vector<double> q(size * size);
  std::vector<double> p{1};
  order.for_each_pair([&](Index first, Index second, Index pair, double sign) {
    const Index i = numbers_[first];
    const Index j = numbers_[second];
    if (i < 0 || j < 0) return;
    const double earlier = share_of_earlier(pair);
    const double r = sign > 0 ? earlier : 1 - earlier;
    q[i * size + i] += (1 - r) * (1 - r);
    q[j * size + j] += r * r;
    q[i * size + j] = q[j * size + i] = -r * (1 - r);
    if (size == 2) p = {r, 1 - r};
  });
  if (size > 2) p = couple(q, size);
  if (parts_.insight) sharpen(p, parts_.insight->sharpness);
  for (Index place = 0; place < order.size(); ++place) {
    out[order[place]] = numbers_[place] < 0 ? 0 : p[numbers_[place]];
  }
}

}  // namespace mercer
