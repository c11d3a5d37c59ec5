// The fields' numbers are those of onnx.proto.
#include "onnx/graph.h"

#include <fmt/core.h>
#include <mercer/version.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <protozero/pbf_writer.hpp>
#include <stdexcept>

namespace mercer::onnx {
namespace {

using Writer = protozero::pbf_writer;
using Tag = protozero::pbf_tag_type;

enum ModelField : Tag {
  model_ir_version = 1,
  model_producer = 2,
  model_producer_version = 3,
  model_description = 6,
  model_graph = 7,
  model_opset = 8,
  model_metadata = 14
};
enum GraphField : Tag {
  graph_node = 1,
  graph_name = 2,
  graph_constant = 5,
  graph_input = 11,
  graph_output = 12
};
enum NodeField : Tag { node_input = 1, node_output, node_name, node_type, node_attribute };
enum AttributeField : Tag {
  attribute_name = 1,
  attribute_integer = 3,
  attribute_graph = 6,
  attribute_type = 20
};
enum TensorField : Tag {
  tensor_size = 1,
  tensor_type = 2,
  tensor_text = 6,
  tensor_name = 8,
  tensor_bytes = 9
};
enum PortField : Tag { port_name = 1, port_type, port_description };
constexpr Tag opset_version = 2, type_of_tensor = 1, type_element = 1, type_shape = 2;
constexpr Tag entry_key = 1, entry_value = 2, shape_axis = 1, axis_size = 1, axis_name = 2;
constexpr int holds_integer = 2, holds_graph = 5;

/// A block's widest tensor has about this many numbers.
constexpr Index block_numbers = Index{1} << 20;

std::string field(Tag tag, std::string_view bytes) {
  std::string message;
  Writer(message).add_bytes(tag, bytes.data(), bytes.size());
  return message;
}

template <class Number>
std::string field_of_number(Tag tag, Number value) {
  std::string message;
  Writer(message).add_int64(tag, static_cast<Index>(value));
  return message;
}

template <class T>
std::string raw_field(std::span<const T> values) {
  static_assert(std::endian::native == std::endian::little);
  return field(tensor_bytes, {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

/// Within a loop the rows have no name, as they are not the batch's.
std::string port_field(Tag tag, const Port& port, std::string_view rows = {}) {
  std::string axes;
  for (const Index size : port.shape) {
    const std::string open = rows.empty() ? "" : field(axis_name, rows);
    axes += field(shape_axis, size == any_rows ? open : field_of_number(axis_size, size));
  }
  const std::string type = field_of_number(type_element, port.type) + field(type_shape, axes);
  return field(tag, field(port_name, port.name) + field(port_type, field(type_of_tensor, type)) +
                        field(port_description, port.description));
}

void check_file_size(double bytes) {
  if (bytes < std::numeric_limits<std::int32_t>::max()) return;
  throw std::invalid_argument(
      fmt::format("an ONNX file holds at most 2 GB, and this model needs at least {:.1f} GB; "
                  "compress it, or fit it with a smaller rank",
                  bytes * 0x1p-30));
}

}  // namespace

Graph::Graph(std::span<const std::string> input_names)
    : input_names_(input_names.begin(), input_names.end()), scopes_(1) {}

Value Graph::fresh() {
  std::string name;
  do {
    name = fmt::format("t{}", names_++);
  } while (input_names_.contains(name));
  return {this, name};
}

Value Graph::input(const Port& port) {
  scopes_.front().fields += port_field(graph_input, port, "rows");
  return {this, port.name};
}

void Graph::output(Port port, const Value& value) {
  while (input_names_.contains(port.name)) port.name += '_';
  add_node("Identity", {value}, {{this, port.name}});
  scopes_.front().fields += port_field(graph_output, port, "rows");
}

void Graph::add_node(std::string_view type, const std::vector<Value>& inputs,
                     const std::vector<Value>& outputs, const Attributes& attributes,
                     std::string_view title, std::string_view body) {
  std::string node = field(node_type, type);
  for (const Value& value : inputs) node += field(node_input, value.name);
  for (const Value& value : outputs) node += field(node_output, value.name);
  if (!title.empty()) node += field(node_name, fmt::format("{}: {}", outputs[0].name, title));
  for (const auto& [name, value] : attributes) {
    node += field(node_attribute, field(attribute_name, name) +
                                      field_of_number(attribute_type, holds_integer) +
                                      field_of_number(attribute_integer, value));
  }
  if (!body.empty()) {
    node += field(node_attribute, field(attribute_name, "body") +
                                      field_of_number(attribute_type, holds_graph) +
                                      field(attribute_graph, body));
  }
  scopes_.back().fields += field(graph_node, node);
}

Value Graph::node(std::string_view type, const std::vector<Value>& inputs,
                  const Attributes& attributes, std::string_view title) {
  Value result = fresh();
  add_node(type, inputs, {result}, attributes, title);
  return result;
}

Value Graph::constant(Type type, const Shape& shape, std::string_view data) {
  std::string tensor = field_of_number(tensor_type, type);
  for (const Index size : shape) tensor += field_of_number(tensor_size, size);
  tensor += data;
  const auto [stored, is_new] = constants_.try_emplace(std::move(tensor));
  if (is_new) {
    stored->second = fresh().name;
    constant_bytes_ += std::ssize(stored->first);
    check_file_size(static_cast<double>(constant_bytes_));
  }
  return {this, stored->second};
}

Value Graph::reals(std::span<const double> values, const Shape& shape) {
  check_file_size(static_cast<double>(values.size_bytes()));
  return constant(Type::real, shape, raw_field(values));
}

Value Graph::integers(std::span<const Index> values, const Shape& shape) {
  check_file_size(static_cast<double>(values.size_bytes()));
  return constant(Type::integer, shape, raw_field(values));
}

Value Graph::truths(const std::vector<bool>& values, const Shape& shape) {
  const std::string bytes(values.begin(), values.end());
  return constant(Type::truth, shape, field(tensor_bytes, bytes));
}

Value Graph::texts(std::span<const std::string> values, const Shape& shape) {
  std::string data;
  for (const std::string& text : values) data += field(tensor_text, text);
  return constant(Type::text, shape, data);
}

std::vector<double> Graph::room_for(Index rows, Index columns) const {
  check_file_size(static_cast<double>(constant_bytes_) +
                  8 * static_cast<double>(rows) * static_cast<double>(columns));
  return std::vector<double>(rows * columns);
}

void Graph::note_width(Index numbers) {
  scopes_.back().width = std::max(scopes_.back().width, numbers);
}

std::pair<Value, Value> Graph::open_loop() {
  const Value round = fresh(), goes_on = fresh();
  scopes_.push_back({field(graph_name, "loop_" + round.name) +
                     port_field(graph_input, {round.name, Type::integer}) +
                     port_field(graph_input, {goes_on.name, Type::truth})});
  return {round, goes_on};
}

Graph::Scope Graph::close_loop() {
  Scope body = std::move(scopes_.back());
  scopes_.pop_back();
  return body;
}

// The blocks have one size, and the last row is repeated to fill them. The body reads only x and
// their count, which is the Loop's own input and comes after x. So a tool that sorts nodes by their
// inputs alone, as skl2onnx does, keeps them in order.
std::vector<Block> Graph::in_blocks(const Value& x,
                                    const std::function<std::vector<Block>(const Value&)>& body) {
  const Value zero = integer(0), one = integer(1), count = fresh();
  const auto count_rows = [&] { return node("Gather", {node("Shape", {x}), zero}); };

  const auto [round, goes_on] = open_loop();
  const Value last = node("Sub", {count_rows(), one});
  const Value size = node("Add", {node("Div", {last, count}), one});
  const Value chosen = node("Add", {node("Range", {zero, size, one}), node("Mul", {round, size})});
  std::vector<Block> results = body(node("Gather", {x, node("Min", {chosen, last})}));
  const Value still = node("Identity", {goes_on});
  std::string ports = port_field(graph_output, {still.name, Type::truth});
  std::vector<Value> stacks;
  for (const auto& [value, width] : results) {
    note_width(width);
    ports += port_field(graph_output, {value.name, Type::real, {any_rows, width}});
    stacks.push_back(fresh());
  }
  const Scope scope = close_loop();

  const Index most_rows = std::max<Index>(1, block_numbers / scope.width);
  const Value rows = count_rows();
  add_node("Div", {node("Add", {rows, integer(most_rows - 1)}), integer(most_rows)}, {count});
  add_node("Loop", {count, truths({true}, {})}, stacks, {}, {}, scope.fields + ports);
  const Value end = node("Reshape", {rows, list({1})});
  for (std::size_t k = 0; k < results.size(); ++k) {
    const Value filled = node("Reshape", {stacks[k], list({-1, results[k].width})});
    results[k].value = node("Slice", {filled, list({0}), end});
  }
  return results;
}

std::vector<Value> Graph::repeat(Index most_rounds, const std::vector<Value>& state,
                                 const Round& round) {
  const auto [number, goes_on] = open_loop();
  const Shape matrix{any_rows, any_rows};
  std::string ports;
  std::vector<Value> own, results;
  for (std::size_t k = 0; k < state.size(); ++k) {
    ports += port_field(graph_input, {own.emplace_back(fresh()).name, Type::real, matrix});
    results.push_back(fresh());
  }
  const Value still = node("Identity", {round(number, own).value_or(goes_on)});
  ports += port_field(graph_output, {still.name, Type::truth});
  for (const Value& value : own)
    ports += port_field(graph_output, {value.name, Type::real, matrix});
  const Scope scope = close_loop();
  note_width(scope.width);

  std::vector<Value> inputs{integer(most_rounds), truths({true}, {})};
  inputs.insert(inputs.end(), state.begin(), state.end());
  add_node("Loop", inputs, results, {}, {}, scope.fields + ports);
  return results;
}

void Graph::annotate(std::string_view key, std::string_view value) {
  metadata_ += field(model_metadata, field(entry_key, key) + field(entry_value, value));
}

std::string Graph::finish(std::string_view description) && {
  // Each opset came with a version of the format, which a runtime that knows the one can read.
  const Index ir_version = opset_ < 19 ? 7 : 9;
  std::string model = field_of_number(model_ir_version, ir_version) +
                      field(model_producer, "mercer") + field(model_producer_version, version()) +
                      field(model_description, description) +
                      field(model_opset, field_of_number(opset_version, opset_)) + metadata_;
  std::string graph = field(graph_name, "mercer") + scopes_.front().fields;
  while (!constants_.empty()) {
    const auto stored = constants_.extract(constants_.begin());
    graph += field(graph_constant, field(tensor_name, stored.mapped()) + stored.key());
  }
  constexpr std::size_t tag_and_length = 6;
  check_file_size(static_cast<double>(model.size() + tag_and_length + graph.size()));
  Writer(model).add_message(model_graph, graph);
  return model;
}

}  // namespace mercer::onnx
