#include "compute/vectors.h"

#include "compute/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/vectors.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mercer::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;
constexpr Index wide_lanes = static_cast<Index>(hn::MaxLanes(Wide()));

template <class D, class T>
HWY_INLINE auto load_wide(D d, const T* values) {
  if constexpr (sizeof(T) == 4) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), values));
  } else {
    return hn::LoadU(d, values);
  }
}

template <class T>
double sum_products(const T* x, const double* y, Index size) {
  const Wide d;
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  Index i = 0;
  for (; i + 2 * wide_lanes <= size; i += 2 * wide_lanes) {
    even = hn::MulAdd(load_wide(d, x + i), hn::LoadU(d, y + i), even);
    odd = hn::MulAdd(load_wide(d, x + i + wide_lanes), hn::LoadU(d, y + i + wide_lanes), odd);
  }
  double sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  for (; i < size; ++i) sum += x[i] * y[i];
  return sum;
}

template <class T>
double sum_by_sign(const T* x, double centre, const double* y, Index size) {
  const Wide d;
  const auto middle = hn::Set(d, centre);
  auto above = hn::Zero(d);
  auto below = hn::Zero(d);
  Index i = 0;
  for (; i + wide_lanes <= size; i += wide_lanes) {
    const auto place = load_wide(d, x + i);
    const auto term = hn::LoadU(d, y + i);
    above = hn::Add(above, hn::IfThenElseZero(hn::Gt(place, middle), term));
    below = hn::Add(below, hn::IfThenElseZero(hn::Lt(place, middle), term));
  }
  double sum = hn::GetLane(hn::SumOfLanes(d, hn::Sub(above, below)));
  for (; i < size; ++i) sum += x[i] > centre ? y[i] : x[i] < centre ? -y[i] : 0;
  return sum;
}

template <class T>
void add_multiple(double* y, double factor, const T* x, Index size) {
  const auto add = [&](auto d, Index i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::Set(d, factor), load_wide(d, x + i), hn::LoadU(d, y + i)), d, y + i);
  };
  Index i = 0;
  for (; i + wide_lanes <= size; i += wide_lanes) add(Wide(), i);
  for (; i < size; ++i) add(Single(), i);
}

template <int together, class D, class T>
HWY_INLINE void add_terms(D d, const T* const* rows, const double* factors, Index at, double* sums,
                          double* squares) {
  auto sum = hn::Zero(d);
  auto square = hn::Zero(d);
  HWY_UNROLL(8)
  for (int k = 0; k < together; ++k) {
    const auto term = hn::Mul(hn::Set(d, factors[k]), load_wide(d, rows[k] + at));
    sum = hn::Add(sum, term);
    square = hn::MulAdd(term, term, square);
  }
  hn::StoreU(hn::Add(hn::LoadU(d, sums), sum), d, sums);
  hn::StoreU(hn::Add(hn::LoadU(d, squares), square), d, squares);
}

template <int together, class T>
HWY_INLINE void add_together(const T* const* rows, const double* factors, Index first, Index size,
                             double* sums, double* squares) {
  Index i = 0;
  for (; i + wide_lanes <= size; i += wide_lanes) {
    add_terms<together>(Wide(), rows, factors, first + i, sums + i, squares + i);
  }
  for (; i < size; ++i) {
    add_terms<together>(Single(), rows, factors, first + i, sums + i, squares + i);
  }
}

template <class T>
void add_all(std::span<const T* const> rows, const double* factors, Index first, Index size,
             double* sums, double* squares) {
  constexpr int together = 8;
  Index j = 0;
  for (; j + together <= std::ssize(rows); j += together) {
    add_together<together>(&rows[j], factors + j, first, size, sums, squares);
  }
  for (; j < std::ssize(rows); ++j) {
    add_together<1>(&rows[j], factors + j, first, size, sums, squares);
  }
}

template <class D, class T>
HWY_INLINE auto add_with_error(D d, double* sums, double* errors, double factor, const T* x) {
  const auto term = hn::Mul(hn::Set(d, factor), load_wide(d, x));
  const auto before = hn::LoadU(d, sums);
  const auto sum = hn::Add(before, term);
  const auto taken = hn::Sub(sum, before);
  const auto error = hn::Add(hn::Sub(before, hn::Sub(sum, taken)), hn::Sub(term, taken));
  hn::StoreU(hn::Add(hn::LoadU(d, errors), error), d, errors);
  hn::StoreU(sum, d, sums);
  return term;
}

template <class T>
double add_compensated(double* sums, double* errors, double factor, const T* x, Index size) {
  const Wide d;
  auto squares = hn::Zero(d);
  Index i = 0;
  for (; i + wide_lanes <= size; i += wide_lanes) {
    const auto term = add_with_error(d, sums + i, errors + i, factor, x + i);
    squares = hn::MulAdd(term, term, squares);
  }
  double mass = hn::GetLane(hn::SumOfLanes(d, squares));
  for (; i < size; ++i) {
    const double term = hn::GetLane(add_with_error(Single(), sums + i, errors + i, factor, x + i));
    mass += term * term;
  }
  return mass;
}

template <class T>
constexpr VectorRoutines<T> routines{&sum_products<T>, &add_multiple<T>, &add_all<T>,
                                     &sum_by_sign<T>, &add_compensated<T>};

const VectorRoutines<float>* float_vectors() { return &routines<float>; }
const VectorRoutines<double>* double_vectors() { return &routines<double>; }

}  // namespace
}  // namespace mercer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer {

HWY_EXPORT(float_vectors);
HWY_EXPORT(double_vectors);

template <Real T>
const VectorRoutines<T>& vector_routines() {
  if constexpr (sizeof(T) == 4) {
    return *HWY_DYNAMIC_DISPATCH(float_vectors)();
  } else {
    return *HWY_DYNAMIC_DISPATCH(double_vectors)();
  }
}
template const VectorRoutines<float>& vector_routines();
template const VectorRoutines<double>& vector_routines();

}  // namespace mercer
#endif
