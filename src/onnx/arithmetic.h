/// Operators on a graph's values. They broadcast as NumPy's do.
#pragma once

#include <limits>

#include "onnx/graph.h"

namespace mercer::onnx {

inline Value op(std::string_view type, const std::vector<Value>& inputs,
                const Attributes& attributes = {}) {
  return inputs.front().graph->node(type, inputs, attributes);
}

inline Value operator+(const Value& a, const Value& b) { return op("Add", {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return op("Sub", {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return op("Mul", {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return op("Div", {a, b}); }
inline Value operator+(const Value& a, double b) { return b == 0 ? a : a + a.graph->number(b); }
inline Value operator*(const Value& a, double b) { return b == 1 ? a : a * a.graph->number(b); }
inline Value operator/(const Value& a, double b) { return b == 1 ? a : a / a.graph->number(b); }
inline Value operator-(double a, const Value& b) { return b.graph->number(a) - b; }
inline Value squared(const Value& a) { return a * a; }
inline Value power(const Value& a, double b) {
  return b == 1 ? a : op("Pow", {a, a.graph->number(b)});
}

inline Value at_least(const Value& a, double b) { return op("Max", {a, a.graph->number(b)}); }
inline Value at_most(const Value& a, double b) { return op("Min", {a, a.graph->number(b)}); }
inline Value clamped(const Value& a, double low, double high) {
  return at_most(at_least(a, low), high);
}
/// a/b for b ≥ 0, with 0/0 = 0.
inline Value quotient(const Value& a, const Value& b) {
  return a / at_least(b, std::numeric_limits<double>::min());
}

/// By way of the sine.
inline Value cosine(const Value& angle) { return 1 - squared(op("Sin", {angle * 0.5})) * 2; }

// These give truths.
inline Value above(const Value& a, double b) { return op("Greater", {a, a.graph->number(b)}); }
inline Value below(const Value& a, double b) { return op("Less", {a, a.graph->number(b)}); }
inline Value is_nan(const Value& a) { return op("IsNaN", {a}); }

inline Value cast(const Value& a, Type type) {
  return op("Cast", {a}, {{"to", static_cast<Index>(type)}});
}
inline Value as_real(const Value& a) { return cast(a, Type::real); }
/// `a`, but for `b` wherever the truth holds.
inline Value replaced(const Value& a, const Value& truth, double b) {
  return op("Where", {truth, a.graph->number(b), a});
}

inline Value reshaped(const Value& a, const Shape& shape) {
  return op("Reshape", {a, a.graph->list(shape)});
}
inline Value with_axis(const Value& a, Index axis) {
  return op("Unsqueeze", {a, a.graph->list({axis})});
}
inline Value sum_along(const Value& a, Index axis) {
  return op("ReduceSum", {a, a.graph->list({axis})}, {{"keepdims", 0}});
}
/// One column.
inline Value row_sums(const Value& a) { return op("ReduceSum", {a, a.graph->list({1})}); }

inline Value side_by_side(const std::vector<Value>& parts) {
  return parts.size() == 1 ? parts[0] : op("Concat", parts, {{"axis", 1}});
}
/// Each row's entries at those places, which are laid out in that shape.
inline Value take(const Value& a, std::span<const Index> places, const Shape& shape) {
  return op("Gather", {a, a.graph->integers(places, shape)}, {{"axis", 1}});
}
inline Value take(const Value& a, const std::vector<Index>& columns) {
  return take(a, columns, {std::ssize(columns)});
}
inline Value slice(const Value& a, Index begin, Index end) {
  return op("Slice", {a, a.graph->list({begin}), a.graph->list({end}), a.graph->list({1})});
}
/// A column of zeros, for a matrix whose first column is finite.
inline Value zeros_beside(const Value& a) { return slice(a, 0, 1) * 0; }

/// `a`, once it is known that no row of it has a fault. ONNX has no assertion, but an index that is
/// out of range is an error, whose message has the node's name.
inline Value unless(const Value& faults, std::string_view complaint, const Value& a) {
  const Value index = cast(row_sums(as_real(faults)), Type::integer);
  const double zero = 0;
  return a + a.graph->node("Gather", {a.graph->reals({&zero, 1}, {1}), index}, {}, complaint);
}
inline Value if_finite(const Value& a, std::string_view complaint) {
  return unless(is_nan(row_sums(a * 0)), complaint, a);
}

}  // namespace mercer::onnx
