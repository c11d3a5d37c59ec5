#include "compute/tiles.h"

#include <mercer/version.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/tiles.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "compute/profiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mercer::HWY_NAMESPACE {
namespace {

template <class T>
constexpr Index lanes = static_cast<Index>(hn::MaxLanes(Tag<T>()));
constexpr int vectors = 4;
template <class T>
constexpr Index width = (vectors * lanes<T>);

/// The rows whose sums fill the register file: 6 × 4 of 32 registers, or 3 × 4 of 16.
constexpr bool many_registers = HWY_ARCH_ARM_A64 != 0 || lanes<float> >= 16;
constexpr int register_rows = many_registers ? 6 : 3;

template <class T, class Source>
double shift(Metric metric, const Source* row, const double* centre, double scale, Index depth,
             T* out) {
  const Tag<double> d;
  const hn::Rebind<float, Tag<double>> narrow;
  const bool absolute = !is_quadratic(metric);
  auto sizes = hn::Zero(d);
  Index f = 0;
  for (; f + lanes<double> <= depth; f += lanes<double>) {
    Vector<double> x;
    if constexpr (sizeof(Source) == 4) {
      x = hn::PromoteTo(d, hn::LoadU(narrow, row + f));
    } else {
      x = hn::LoadU(d, row + f);
    }
    x = hn::Mul(hn::Sub(x, hn::LoadU(d, centre + f)), hn::Set(d, scale));
    sizes = absolute ? hn::Add(hn::Abs(x), sizes) : hn::MulAdd(x, x, sizes);
    if constexpr (sizeof(T) == 4) {
      hn::StoreU(hn::DemoteTo(narrow, x), narrow, out + f);
    } else {
      hn::StoreU(x, d, out + f);
    }
  }
  double size = hn::GetLane(hn::SumOfLanes(d, sizes));
  for (; f < depth; ++f) {
    const double x = (row[f] - centre[f]) * scale;
    // An explicit fma, as the compiler makes several versions of this loop that must agree.
    size = absolute ? size + std::abs(x) : std::fma(x, x, size);
    out[f] = static_cast<T>(x);
  }
  return size;
}

/// One row of a tile, in registers.
template <class T>
struct Sums {
  Vector<T> part[vectors];

  HWY_INLINE void load(Tile<T> tile, Index i) {
    HWY_UNROLL(4)
    for (int v = 0; v < vectors; ++v)
      part[v] = hn::Load(Tag<T>(), tile.values + i * tile.stride + v * lanes<T>);
  }

  HWY_INLINE void start(OwnTerms<T> terms, Index i) {
    HWY_UNROLL(4)
    for (int v = 0; v < vectors; ++v)
      part[v] = hn::Set(Tag<T>(), terms.row != nullptr ? terms.row[i] : T{0});
  }

  HWY_INLINE void add_each(const T* values) {
    HWY_UNROLL(4)
    for (int v = 0; v < vectors; ++v)
      part[v] = hn::Add(part[v], hn::Load(Tag<T>(), values + v * lanes<T>));
  }

  template <Metric metric>
  HWY_INLINE void add(T feature, const T* panel_row) {
    HWY_UNROLL(4)
    for (int v = 0; v < vectors; ++v) add<metric>(feature, panel_row, v);
  }

  template <Metric metric>
  HWY_INLINE void add(T feature, const T* panel_row, int v) {
    const Tag<T> d;
    const auto x = hn::Set(d, feature);
    // Never 0. Dividing before multiplying keeps each term within the features' own range.
    const auto sum_with = [&](Vector<T> z) HWY_ATTR {
      return hn::Add(hn::Add(x, hn::Set(d, std::numeric_limits<T>::min())), z);
    };
    const auto z = hn::Load(d, panel_row + v * lanes<T>);
    if constexpr (metric == Metric::dot) {
      part[v] = hn::MulAdd(x, z, part[v]);
    } else if constexpr (metric == Metric::squared) {
      part[v] = hn::NegMulAdd(hn::Sub(x, z), hn::Sub(x, z), part[v]);
    } else if constexpr (metric == Metric::absolute) {
      part[v] = hn::Sub(part[v], hn::Abs(hn::Sub(x, z)));
    } else if constexpr (metric == Metric::overlap) {
      // Twice what lies between 0 and both. Clamping rounds nothing.
      const auto shared = hn::Clamp(z, hn::Min(x, hn::Zero(d)), hn::Max(x, hn::Zero(d)));
      part[v] = hn::MulAdd(hn::CopySignToAbs(hn::Set(d, T{2}), x), shared, part[v]);
    } else if constexpr (metric == Metric::minimum) {
      part[v] = hn::Add(part[v], hn::Min(x, z));
    } else if constexpr (metric == Metric::chi_squared) {
      part[v] = hn::NegMulAdd(hn::Sub(x, z), hn::Div(hn::Sub(x, z), sum_with(z)), part[v]);
    } else {
      part[v] = hn::MulAdd(x, hn::Div(hn::Mul(z, hn::Set(d, T{4})), sum_with(z)), part[v]);
    }
  }

  HWY_INLINE void store(Tile<T> tile, Index i) const {
    HWY_UNROLL(4)
    for (int v = 0; v < vectors; ++v) {
      hn::Store(part[v], Tag<T>(), tile.values + i * tile.stride + v * lanes<T>);
    }
  }

  HWY_INLINE void finish(OwnTerms<T> terms, Tile<T> tile, Index i) {
    if (terms.row == nullptr) add_each(tile.values + i * tile.stride);
    if (terms.column != nullptr) add_each(terms.column);
    store(tile, i);
  }
};

/// For each feature: `rows` broadcasts and 4 loads feed 4·rows multiply-adds.
template <Metric metric, int rows, class T>
HWY_INLINE void accumulate_rows(DenseStrip<T> strip, const T* panel, OwnTerms<T> terms,
                                Tile<T> tile, Index first) {
  Sums<T> sums[rows];
  HWY_UNROLL(6)
  for (int r = 0; r < rows; ++r) sums[r].start(terms, first + r);
  const T* features = strip.values + first * strip.stride;
  for (Index f = 0; f < strip.depth; ++f) {
    // The rows use up one vector before the next is loaded, so that 16 registers are enough.
    HWY_UNROLL(4)
    for (int v = 0; v < vectors; ++v) {
      HWY_UNROLL(6)
      for (int r = 0; r < rows; ++r) {
        sums[r].template add<metric>(features[r * strip.stride + f], panel + f * width<T>, v);
      }
    }
  }
  HWY_UNROLL(6)
  for (int r = 0; r < rows; ++r) sums[r].finish(terms, tile, first + r);
}

template <Metric metric, class T>
HWY_NOINLINE void accumulate_run(DenseStrip<T> strip, const T* panel, OwnTerms<T> terms,
                                 Tile<T> tile) {
  // A metric with a division waits on the divider, and gains nothing from sharing its loads.
  constexpr bool divides = metric == Metric::chi_squared;
  Index i = 0;
  for (; !divides && i + register_rows <= tile.rows; i += register_rows) {
    accumulate_rows<metric, register_rows>(strip, panel, terms, tile, i);
  }
  for (; i < tile.rows; ++i) accumulate_rows<metric, 1>(strip, panel, terms, tile, i);
}

template <class T>
void accumulate(Metric metric, DenseStrip<T> strip, const T* panel, OwnTerms<T> terms,
                Tile<T> tile) {
  const auto run = metric == Metric::dot        ? &accumulate_run<Metric::dot, T>
                   : metric == Metric::squared  ? &accumulate_run<Metric::squared, T>
                   : metric == Metric::absolute ? &accumulate_run<Metric::absolute, T>
                   : metric == Metric::minimum  ? &accumulate_run<Metric::minimum, T>
                                                : &accumulate_run<Metric::chi_squared, T>;
  for (Index f = 0; f == 0 || f < strip.depth; f += feature_run) {
    const bool is_last = f + feature_run >= strip.depth;
    run({strip.values + f, strip.stride, is_last ? strip.depth - f : feature_run},
        panel + f * width<T>, {f == 0 ? terms.row : nullptr, is_last ? terms.column : nullptr},
        tile);
  }
}

/// For each non-zero: one broadcast and 4 loads feed 4 multiply-adds. Two rows go together, so that
/// neither waits on its own last sum.
template <Metric metric, class T>
HWY_NOINLINE void accumulate_nonzeros(const SparseRow<T>* rows, const T* panel, OwnTerms<T> terms,
                                      Tile<T> tile) {
  const auto add = [panel](Sums<T>& sums, SparseRow<T> row, Index e) HWY_ATTR {
    sums.template add<metric>(row.values[e], panel + row.slots[e] * width<T>);
  };
  for (Index i = 0; i < tile.rows; i += 2) {
    const bool is_pair = i + 1 < tile.rows;
    const SparseRow<T> upper = rows[i];
    const SparseRow<T> lower = is_pair ? rows[i + 1] : SparseRow<T>{};
    Sums<T> upper_sums;
    Sums<T> lower_sums;
    upper_sums.start(terms, i);
    lower_sums.start(terms, is_pair ? i + 1 : i);
    const Index both = std::min(upper.size, lower.size);
    for (Index e = 0; e < both; ++e) {
      add(upper_sums, upper, e);
      add(lower_sums, lower, e);
    }
    for (Index e = both; e < upper.size; ++e) add(upper_sums, upper, e);
    for (Index e = both; e < lower.size; ++e) add(lower_sums, lower, e);
    upper_sums.finish(terms, tile, i);
    if (is_pair) lower_sums.finish(terms, tile, i + 1);
  }
}

template <class T>
void accumulate_sparse(Metric metric, const SparseRow<T>* rows, const T* panel, OwnTerms<T> terms,
                       Tile<T> tile) {
  const auto run = metric == Metric::dot       ? &accumulate_nonzeros<Metric::dot, T>
                   : metric == Metric::overlap ? &accumulate_nonzeros<Metric::overlap, T>
                   : metric == Metric::minimum ? &accumulate_nonzeros<Metric::minimum, T>
                                               : &accumulate_nonzeros<Metric::harmonic, T>;
  run(rows, panel, terms, tile);
}

template <Normaliser normaliser, class T>
void normalise_as(Norms<T> rows, Norms<T> columns, Tile<T> tile) {
  const Tag<T> d;
  for (Index i = 0; i < tile.rows; ++i) {
    T* row = tile.values + i * tile.stride;
    const auto a = hn::Set(d, rows.factors[i]);
    const auto exponent = hn::Set(d, rows.exponents[i]);
    HWY_UNROLL(4)
    for (Index j = 0; j < width<T>; j += lanes<T>) {
      const auto t = hn::Load(d, row + j);
      const auto b = hn::Load(d, columns.factors + j);
      if constexpr (normaliser == Normaliser::cosine) {
        hn::Store(hn::Mul(t, hn::Mul(a, b)), d, row + j);
      } else {
        const auto n = hn::Clamp(hn::Sub(exponent, hn::Load(d, columns.exponents + j)),
                                 hn::Set(d, least_exponent<T>), hn::Set(d, -least_exponent<T>));
        // At least 2|t|, so little cancels below.
        const auto both = hn::MulAdd(a, whole_exp2<T>(n), hn::Mul(b, whole_exp2<T>(hn::Neg(n))));
        hn::Store(hn::Div(t, hn::Sub(both, t)), d, row + j);
      }
    }
  }
}

template <class T>
void normalise(Normaliser normaliser, Norms<T> rows, Norms<T> columns, Tile<T> tile) {
  if (normaliser == Normaliser::cosine) normalise_as<Normaliser::cosine>(rows, columns, tile);
  if (normaliser == Normaliser::tanimoto) normalise_as<Normaliser::tanimoto>(rows, columns, tile);
}

template <class T>
void add_tile_product(const TileProduct<T>& product, Tile<T> tile) {
  const Tag<T> d;
  const auto floor = hn::Set(d, product.floor);
  for (Index i = 0; i < tile.rows; ++i) {
    Sums<T> values;
    for (auto& part : values.part) part = hn::Set(d, 1);
    for (const Index k : product.factors) {
      const T* row = product.tiles[k].values + i * product.tiles[k].stride;
      for (auto& part : values.part) {
        part = hn::Mul(part, hn::Load(d, row));
        part = hn::IfThenZeroElse(hn::Lt(hn::Abs(part), floor), part);
        row += lanes<T>;
      }
    }
    T* out = tile.values + i * tile.stride;
    for (const auto& part : values.part) {
      hn::Store(hn::MulAdd(hn::Set(d, product.weight), part, hn::Load(d, out)), d, out);
      out += lanes<T>;
    }
  }
}

template <class T>
void substitute(const T* upper, Index stride, Index depth, T* panel) {
  const Tile<T> features{panel, depth, width<T>};
  for (Index j = 0; j < depth; ++j) {
    Sums<T> sums;
    sums.load(features, j);
    for (Index k = 0; k < j; ++k) {
      sums.template add<Metric::dot>(-upper[k * stride + j], panel + k * width<T>);
    }
    for (auto& part : sums.part) part = hn::Div(part, hn::Set(Tag<T>(), upper[j * stride + j]));
    sums.store(features, j);
  }
}

struct Apply {
  template <class Function, class T>
  static void run(Function function, Tile<T> tile, T* const* rows, Index start) {
    const Tag<T> d;
    for (Index i = 0; i < tile.rows; ++i) {
      T* out = rows != nullptr ? rows[i] + start : tile.values + i * tile.stride;
      Sums<T> values;
      values.load(tile, i);
      map_each(function, values.part);
      HWY_UNROLL(4)
      for (int v = 0; v < vectors; ++v) hn::StoreU(values.part[v], d, out + v * lanes<T>);
    }
  }
};

/// Adds all the lanes of `terms` to the float64 partial sums at `sums`.
template <class T>
HWY_INLINE void add_to_sums(Vector<T> terms, double* sums) {
  const Tag<double> d;
  if constexpr (sizeof(T) == 8) {
    hn::Store(hn::Add(hn::Load(d, sums), terms), d, sums);
  } else {
#if HWY_TARGET == HWY_SCALAR
    *sums += hn::GetLane(terms);
#else
    const hn::Half<Tag<float>> half;
    const auto both = hn::Add(hn::LowerHalf(half, terms), hn::UpperHalf(half, terms));
    hn::Store(hn::Add(hn::Load(d, sums), hn::PromoteTo(d, both)), d, sums);
#endif
  }
}

/// Adds row i's terms to its sums, and leaves its kernel values in `values`.
template <class Function, class T>
HWY_INLINE void sum_row(Function function, Tile<T> tile, Index i, const T* coefficients,
                        double* sums, T* squares, Sums<T>& values) {
  const Tag<T> d;
  values.load(tile, i);
  map_each(function, values.part);
  Vector<T> term[vectors];
  auto square = hn::Load(d, squares + i * lanes<T>);
  HWY_UNROLL(4)
  for (int v = 0; v < vectors; ++v) {
    term[v] = hn::Mul(values.part[v], hn::Load(d, coefficients + v * lanes<T>));
    square = hn::MulAdd(term[v], term[v], square);
  }
  hn::Store(square, d, squares + i * lanes<T>);
  add_to_sums<T>(hn::Add(hn::Add(term[0], term[1]), hn::Add(term[2], term[3])),
                 sums + i * lanes<double>);
}

struct ApplyAndSum {
  template <class Function, class T>
  static void run(Function function, Tile<T> tile, const T* coefficients, double* sums,
                  T* squares) {
    Sums<T> values;
    for (Index i = 0; i < tile.rows; ++i)
      sum_row(function, tile, i, coefficients, sums, squares, values);
  }
};

struct ApplyAndSumBoth {
  template <class Function, class T>
  static void run(Function function, Tile<T> tile, const T* coefficients, double* sums, T* squares,
                  Mirror<T> mirror) {
    constexpr Index together = 16;  // Terms that are added in T.
    const Tag<T> d;
    for (Index first = 0; first < tile.rows; first += together) {
      Sums<T> values;
      Sums<T> down;
      Sums<T> down_squares;
      HWY_UNROLL(4)
      for (int v = 0; v < vectors; ++v) down.part[v] = down_squares.part[v] = hn::Zero(d);
      for (Index i = first; i < std::min(first + together, tile.rows); ++i) {
        sum_row(function, tile, i, coefficients, sums, squares, values);
        HWY_UNROLL(4)
        for (int v = 0; v < vectors; ++v) {
          const auto term = hn::Mul(values.part[v], hn::Set(d, mirror.coefficients[i]));
          down.part[v] = hn::Add(down.part[v], term);
          down_squares.part[v] = hn::MulAdd(term, term, down_squares.part[v]);
        }
      }
      HWY_ALIGN T totals[2 * width<T>];
      down.store({totals, 2, width<T>}, 0);
      down_squares.store({totals, 2, width<T>}, 1);
      for (Index j = 0; j < width<T>; ++j) mirror.sums[j] += totals[j];
      for (Index j = 0; j < width<T>; ++j) mirror.squares[j] += totals[width<T> + j];
    }
  }
};

template <class T>
constexpr TileRoutines<T> routines{
    .width = width<T>,
    .sum_lanes = lanes<double>,
    .lanes = lanes<T>,
    .shift_double = &shift<T, double>,
    .shift_float = &shift<T, float>,
    .accumulate = &accumulate<T>,
    .accumulate_sparse = &accumulate_sparse<T>,
    .normalise = &normalise<T>,
    .add_product = &add_tile_product<T>,
    .substitute = &substitute<T>,
    .apply = &with_profile<T, Apply, Tile<T>, T* const*, Index>,
    .apply_and_sum = &with_profile<T, ApplyAndSum, Tile<T>, const T*, double*, T*>,
    .apply_and_sum_both =
        &with_profile<T, ApplyAndSumBoth, Tile<T>, const T*, double*, T*, Mirror<T>>,
};

const TileRoutines<float>* float_tiles() { return &routines<float>; }
const TileRoutines<double>* double_tiles() { return &routines<double>; }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace mercer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer {

HWY_EXPORT(float_tiles);
HWY_EXPORT(double_tiles);
HWY_EXPORT(target_name);

template <Real T>
const TileRoutines<T>& tile_routines() {
  if constexpr (sizeof(T) == 4) {
    return *HWY_DYNAMIC_DISPATCH(float_tiles)();
  } else {
    return *HWY_DYNAMIC_DISPATCH(double_tiles)();
  }
}
template const TileRoutines<float>& tile_routines();
template const TileRoutines<double>& tile_routines();

std::string_view instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace mercer
#endif
