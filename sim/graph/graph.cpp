#include "graph/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/evaluator.hpp"
#include "graph/quantization.hpp"

namespace stridesim::graph {
namespace {

void check_limits(const Value& value) {
  const Shape& shape = value.shape;
  if (std::ssize(shape) > kRankLimit) {
    throw Error("", fmt::format("a tensor has {} axes; the limit is {}", shape.size(), kRankLimit));
  }
  const auto refuse = [&](const std::string& problem) {
    throw Error("", fmt::format("a tensor of shape {} {}", describe(shape), problem));
  };
  int64_t count = 1;  // An empty axis counts as 1, so that no partial product can overflow either.
  for (const int64_t size : shape) {
    if (size < 0) refuse("has a negative size");
    if (size == 0 && !value.constant) refuse("is empty, which only a constant may be");
    count = saturating_mul(count, std::max<int64_t>(size, 1));
  }
  if (count > kElementLimit) refuse(fmt::format("is past the limit of {} elements", kElementLimit));
}

// The elements keep the type that they are held in. A reader may want more precision than the
// value's type has, and must get the same from a part of a constant as from the whole.
Constant moved(Primitive primitive, Value input) {
  return Constant([primitive = std::move(primitive), input = std::move(input)] {
    const Tensor held = input.constant.value().get().reshaped(input.shape);
    return evaluate(primitive, {&held}, held.type());
  });
}

Constant folded(const Graph& graph, Primitive primitive, const std::vector<ValueId>& operands,
                ElementType type) {
  const bool keeps_elements = only_moves(primitive) && !std::holds_alternative<Pad>(primitive);
  if (keeps_elements && is_float(type) && graph.values[operands[0]].type == type)
    return moved(std::move(primitive), graph.values[operands[0]]);
  std::vector<Value> inputs;
  inputs.reserve(operands.size());
  for (const ValueId id : operands) inputs.push_back(id == kNoValue ? Value{} : graph.values[id]);

  return Constant([primitive = std::move(primitive), inputs = std::move(inputs), type] {
    std::vector<Tensor> tensors(inputs.size());
    std::vector<const Tensor*> present(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].constant) continue;
      tensors[i] = read_constant(inputs[i]);
      present[i] = &tensors[i];
    }
    return evaluate(primitive, present, type);
  });
}

/// Whether the result could be held as the quantised constants that it is made from are.
bool keeps_stored_form(const Graph& graph, const Primitive& primitive,
                       const std::vector<ValueId>& operands) {
  const auto* step = std::get_if<Elementwise>(&primitive);
  const bool casts = step != nullptr && step->function == Function::copy && !step->quantized.output;
  return (casts || only_moves(primitive) || std::holds_alternative<Concat>(primitive)) &&
         std::ranges::all_of(operands,
                             [&](ValueId id) { return graph.values[id].stored.has_value(); });
}

}  // namespace

Tensor read_constant(const Value& value) {
  ensure(value.constant.has_value(), "a computed value is read as a constant");
  return value.constant->get().converted(value.type).reshaped(value.shape);
}

ValueId Graph::add_value(Value value) {
  check_limits(value);
  values.push_back(std::move(value));
  return std::ssize(values) - 1;
}

ValueId Graph::add_constant(Tensor tensor) {
  return add_value({tensor.shape(), tensor.type(), Constant(std::move(tensor))});
}

ValueId Graph::add(Primitive primitive, std::vector<ValueId> operands, int64_t source,
                   std::optional<ElementType> type) {
  Value result{.shape = infer_shape(primitive, shapes_of(operands))};
  result.type = type.value_or(values[operands.front()].type);

  const auto is_known = [&](ValueId id) { return id == kNoValue || values[id].constant; };
  if (std::ranges::all_of(operands, is_known)) {
    result.constant = folded(*this, primitive, operands, result.type);
    if (keeps_stored_form(*this, primitive, operands))
      result.stored = values[operands.front()].stored;
    const ValueId constant = add_value(std::move(result));
    track_dequantized(*this, primitive, operands.front(), constant);
    return constant;
  }
  const ValueId output = add_value(std::move(result));
  nodes.push_back({std::move(primitive), std::move(operands), output, source});
  return output;
}

std::vector<Terminal> Graph::fed_inputs() const {
  std::vector<Terminal> fed = inputs;
  std::erase_if(fed, [](const Terminal& input) { return input.preset.has_value(); });
  return fed;
}

std::vector<const Shape*> Graph::shapes_of(const std::vector<ValueId>& operands) const {
  std::vector<const Shape*> shapes;
  shapes.reserve(operands.size());
  for (const ValueId id : operands) {
    shapes.push_back(id == kNoValue ? nullptr : &values.at(id).shape);
  }
  return shapes;
}

std::string Graph::describe_source(int64_t source) const {
  const SourceNode& node = sources.at(source);
  return printable(fmt::format("node '{}' ({})", node.name, node.op));
}

void require_values(const Graph& graph) {
  if (!graph.absent_data.empty()) throw AbsentData(graph.origin, graph.absent_data);
}

std::vector<int64_t> count_readers(const Graph& graph) {
  std::vector<int64_t> readers(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) ++readers[id];
    }
  }
  for (const Terminal& output : graph.outputs) ++readers[output.value];
  return readers;
}

}  // namespace stridesim::graph
