/// Builds an ONNX graph a node at a time, and writes it as a protocol buffer.
///
/// Each operator that is used means the same from opset 13 to 22, so the graph can be spliced into
/// any of those, and has a float64 kernel in onnxruntime 1.18. That rules out Cos and OneHot, and
/// Split and every reduction but ReduceSum.
#pragma once

#include <mercer/matrix.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mercer::onnx {

class Graph;

/// With their numbers in TensorProto.DataType.
enum class Type { integer = 7, text = 8, truth = 9, real = 11 };

using Shape = std::vector<Index>;
/// In the Shape of an input or an output.
inline constexpr Index any_rows = -1;

/// A tensor in a graph. Unless it is said otherwise, it is float64 and its first axis is the rows.
struct Value {
  Graph* graph = nullptr;
  std::string name{};
};

/// A matrix, and the number of its columns.
struct Block {
  Value value;
  Index width;
};

struct Port {
  std::string name;
  Type type = Type::real;
  Shape shape{};
  std::string description{};
};

using Attributes = std::vector<std::pair<std::string_view, Index>>;

class Graph {
 public:
  /// No other value will have one of the names that the inputs are to have.
  explicit Graph(std::span<const std::string> input_names);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Value input(const Port& port);
  void output(Port port, const Value& value);
  Value node(std::string_view type, const std::vector<Value>& inputs,
             const Attributes& attributes = {}, std::string_view title = {});

  // Constants. Equal ones are stored once.
  Value reals(std::span<const double> values, const Shape& shape);
  Value integers(std::span<const Index> values, const Shape& shape);
  Value truths(const std::vector<bool>& values, const Shape& shape);
  Value texts(std::span<const std::string> values, const Shape& shape);
  Value row(std::span<const double> values) { return reals(values, {1, std::ssize(values)}); }
  Value list(const std::vector<Index>& values) { return integers(values, {std::ssize(values)}); }
  Value integer(Index value) { return integers({&value, 1}, {}); }
  /// It is 1 × 1, as onnxruntime would round a true scalar to float32 beside a MatMul.
  Value number(double value) { return row({&value, 1}); }
  /// Zeros to make a constant from. Throws std::invalid_argument if the file could not hold them.
  [[nodiscard]] std::vector<double> room_for(Index rows, Index columns) const;

  /// What `body` gives for the rows of x, worked out on a few at a time. It never gets no rows, and
  /// may use no value from outside but constants.
  std::vector<Block> in_blocks(const Value& x,
                               const std::function<std::vector<Block>(const Value&)>& body);
  /// Tells the innermost `in_blocks` that a tensor has that many numbers for each row.
  void note_width(Index numbers);

  /// Gets the round's number, changes the state, and may return a scalar truth: whether to go on.
  using Round = std::function<std::optional<Value>(const Value&, std::vector<Value>&)>;
  [[nodiscard]] std::vector<Value> repeat(Index most_rounds, const std::vector<Value>& state,
                                          const Round& round);

  /// Adds to the model's metadata, which a runtime can show.
  void annotate(std::string_view key, std::string_view value);
  void need_opset(Index opset) { opset_ = std::max(opset_, opset); }
  /// The ModelProto. Throws std::invalid_argument if it is too large.
  [[nodiscard]] std::string finish(std::string_view description) &&;

 private:
  /// The main graph, or the body of a loop.
  struct Scope {
    std::string fields{};  ///< Of its GraphProto.
    Index width = 1;
  };

  Value fresh();
  Value constant(Type type, const Shape& shape, std::string_view data);
  void add_node(std::string_view type, const std::vector<Value>& inputs,
                const std::vector<Value>& outputs, const Attributes& attributes = {},
                std::string_view title = {}, std::string_view body = {});
  /// Begins a loop's body, and returns the round's number and the condition.
  std::pair<Value, Value> open_loop();
  Scope close_loop();

  std::set<std::string> input_names_;
  Index names_ = 0;
  Index opset_ = 13;
  std::vector<Scope> scopes_;
  std::map<std::string, std::string> constants_;  ///< From a nameless TensorProto to its name.
  Index constant_bytes_ = 0;
  std::string metadata_;  ///< Fields of the ModelProto.
};

}  // namespace mercer::onnx
