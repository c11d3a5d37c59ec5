// The profiles of tiles.h as functions on vectors. Compiled once for each instruction set.
#if defined(MERCER_PROFILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MERCER_PROFILES_INL_H
#undef MERCER_PROFILES_INL_H
#else
#define MERCER_PROFILES_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <limits>
#include <numbers>

#include "compute/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace mercer::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;

/// Chebyshev fits to (2ˣ − 1)/x on [−½, ½], highest power first. Each leaves an error in 2ˣ of
/// under a tenth of its type's epsilon, so what remains is rounding, which does not add up in sums.
template <class T>
constexpr auto exp2_coefficients() {
  if constexpr (sizeof(T) == 4) {
    return std::array{1.54531629e-4F, 1.33908634e-3F, 9.61808256e-3F,
                      5.55035711e-2F, 2.40226508e-1F, 6.93147188e-1F};
  } else {
    return std::array{4.45496059818651839e-10, 7.07258594926922370e-9, 1.01780624458457735e-7,
                      1.32154425879216897e-6,  1.52527338298361184e-5, 1.54035304417360502e-4,
                      1.33335581464169353e-3,  9.61812910760688853e-3, 5.55041086648215943e-2,
                      2.40226506959100982e-1,  6.93147180559945309e-1};
  }
}

/// Below this, 2ᵗ may count as 0. Its square is still a normal number.
template <class T>
constexpr T least_exponent = sizeof(T) == 4 ? -50 : -400;
/// Here it is 0.
template <class T>
constexpr T zero_exponent = least_exponent<T> - 1;

template <class T>
constexpr T power_of_two(int n) {
  T power = 1;
  for (; n > 0; --n) power *= 2;
  return power;
}

/// 2ᵗ = 2ⁿ·2ˣ with n the nearest integer to t. Adding 1.5·2^(mantissa bits) rounds t and leaves n
/// in the low bits, from where a shift puts it in the exponent field. There it is counted from
/// `zero_exponent`, which so gives 0 with no test, and the polynomial is scaled to make up for
/// that. The vectors take each step together, as a polynomial on its own waits on every term.
template <class T, std::size_t count>
HWY_INLINE void exp2_each(Vector<T> (&t)[count]) {
  const Tag<T> d;
  const hn::RebindToUnsigned<Tag<T>> bits;
  constexpr int mantissa = std::numeric_limits<T>::digits - 1;
  constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  constexpr T one = power_of_two<T>(bias + static_cast<int>(zero_exponent<T>));
  constexpr auto coefficients = exp2_coefficients<T>();
  const auto rounder = hn::Set(d, T{1.5} * power_of_two<T>(mantissa) - zero_exponent<T>);
  Vector<T> x[count];
  Vector<T> power[count];
  HWY_UNROLL(4)
  for (std::size_t v = 0; v < count; ++v) {
    const auto kept = hn::Max(t[v], hn::Set(d, zero_exponent<T>));
    t[v] = hn::Add(kept, rounder);
    x[v] = hn::Sub(kept, hn::Sub(t[v], rounder));
    power[v] = hn::Set(d, one * coefficients[0]);
  }
  HWY_UNROLL(16)
  for (std::size_t k = 1; k < coefficients.size(); ++k) {
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < count; ++v) {
      power[v] = hn::MulAdd(power[v], x[v], hn::Set(d, one * coefficients[k]));
#if HWY_COMPILER_CLANG && HWY_TARGET == HWY_AVX2
      // Clang would otherwise save registers by finishing one vector first.
      asm volatile("" : "+x"(power[v].raw));
#endif
    }
  }
  HWY_UNROLL(4)
  for (std::size_t v = 0; v < count; ++v) {
    const auto whole = hn::BitCast(d, hn::ShiftLeft<mantissa>(hn::BitCast(bits, t[v])));
    t[v] = hn::Mul(hn::MulAdd(power[v], x[v], hn::Set(d, one)), whole);
  }
}

template <class T>
HWY_INLINE Vector<T> exp2(Vector<T> t) {
  Vector<T> one[] = {t};
  exp2_each<T>(one);
  return one[0];
}

/// 2ⁿ for a whole n in the normal range, by the same shift.
template <class T>
HWY_INLINE Vector<T> whole_exp2(Vector<T> n) {
  const Tag<T> d;
  const hn::RebindToUnsigned<Tag<T>> bits;
  constexpr int mantissa = std::numeric_limits<T>::digits - 1;
  constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  const auto biased = hn::Add(n, hn::Set(d, static_cast<T>((std::uint64_t{1} << mantissa) + bias)));
  return hn::BitCast(d, hn::ShiftLeft<mantissa>(hn::BitCast(bits, biased)));
}

template <class T>
struct Exp2Profile {};

template <class T>
struct MaternProfile {
  T linear;
  T quadratic;
};

template <class T>
struct IdentityProfile {
  HWY_INLINE Vector<T> operator()(Vector<T> t) const { return t; }
};

template <class T>
struct PowerProfile {
  int degree;
  HWY_INLINE Vector<T> operator()(Vector<T> t) const {
    auto result = degree % 2 == 1 ? t : hn::Set(Tag<T>(), T{1});
    for (int rest = degree / 2; rest > 0; rest /= 2) {
      t = hn::Mul(t, t);
      if (rest % 2 == 1) result = hn::Mul(result, t);
    }
    return result;
  }
};

template <class T>
struct ScalarProfile {
  double (*function)(double t, double degree);
  double degree;
  HWY_INLINE Vector<T> operator()(Vector<T> t) const {
    HWY_ALIGN std::array<T, hn::MaxLanes(Tag<T>())> values;
    hn::Store(t, Tag<T>(), values.data());
    map(values.data(), values.size());
    return hn::Load(Tag<T>(), values.data());
  }

  HWY_NOINLINE void map(T* values, std::size_t count) const {
    for (std::size_t k = 0; k < count; ++k) values[k] = static_cast<T>(function(values[k], degree));
  }
};

/// tanh|t| = (1 − e)/(1 + e) with e = exp(−2|t|). Its error is absolute, like that of a dot
/// product.
template <class T>
struct TanhProfile {
  HWY_INLINE Vector<T> operator()(Vector<T> t) const {
    const Tag<T> d;
    const auto one = hn::Set(d, T{1});
    const auto e = exp2<T>(hn::Mul(hn::Abs(t), hn::Set(d, -2 * std::numbers::log2e_v<T>)));
    return hn::CopySign(hn::Div(hn::Sub(one, e), hn::Add(one, e)), t);
  }
};

/// Replaces each vector by the profile of it.
template <class Function, class V, std::size_t count>
HWY_INLINE void map_each(Function function, V (&t)[count]) {
  HWY_UNROLL(4)
  for (std::size_t v = 0; v < count; ++v) t[v] = function(t[v]);
}

template <class T, class V, std::size_t count>
HWY_INLINE void map_each(Exp2Profile<T> /*function*/, V (&t)[count]) {
  exp2_each<T>(t);
}

template <class T, class V, std::size_t count>
HWY_INLINE void map_each(MaternProfile<T> matern, V (&t)[count]) {
  const Tag<T> d;
  V factor[count];
  HWY_UNROLL(4)
  for (std::size_t v = 0; v < count; ++v) {
    const auto r = hn::Min(hn::Sqrt(hn::Abs(t[v])), hn::Set(d, -zero_exponent<T>));
    const auto slope = hn::MulAdd(hn::Set(d, matern.quadratic), r, hn::Set(d, matern.linear));
    factor[v] = hn::MulAdd(slope, r, hn::Set(d, T{1}));
    t[v] = hn::Neg(r);
  }
  exp2_each<T>(t);
  HWY_UNROLL(4)
  for (std::size_t v = 0; v < count; ++v) t[v] = hn::Mul(factor[v], t[v]);
}

/// Calls Loop::run(function, arguments...) with the function that `profile` describes.
template <class T, class Loop, class... Arguments>
void with_profile(const Profile& profile, Arguments... arguments) {
  switch (profile.shape) {
    case Profile::Shape::exp2:
      return Loop::run(Exp2Profile<T>{}, arguments...);
    case Profile::Shape::matern:
      return Loop::run(
          MaternProfile<T>{static_cast<T>(profile.linear), static_cast<T>(profile.quadratic)},
          arguments...);
    case Profile::Shape::tanh:
      return Loop::run(TanhProfile<T>{}, arguments...);
    case Profile::Shape::scalar:
      return Loop::run(ScalarProfile<T>{profile.function, profile.degree}, arguments...);
    case Profile::Shape::power:
      if (profile.degree == 1) return Loop::run(IdentityProfile<T>{}, arguments...);
      return Loop::run(PowerProfile<T>{static_cast<int>(profile.degree)}, arguments...);
  }
}

}  // namespace mercer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
