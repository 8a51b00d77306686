#include "graph/quantization.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stridesim::graph {
namespace {

/// Where an axis of `from` is in a reshaped tensor; none if it is split or merged.
std::optional<int64_t> axis_after_reshape(const Shape& from, int64_t axis, const Shape& to) {
  const int64_t outer = element_count(Shape(from.begin(), from.begin() + axis));
  int64_t passed = 1;
  for (int64_t i = 0; i < std::ssize(to); passed *= to[i++]) {
    if (passed == outer && to[i] == from[axis]) return i;
  }
  return std::nullopt;
}

/// Where an axis of the input is in the output, if it arrives whole and in order.
std::optional<int64_t> axis_after(const Primitive& primitive, const Shape& input, int64_t axis) {
  if (const auto* reshape = std::get_if<Reshape>(&primitive)) {
    return axis_after_reshape(input, axis, reshape->shape);
  }
  if (const auto* transpose = std::get_if<Transpose>(&primitive)) {
    return std::ranges::find(transpose->order, axis) - transpose->order.begin();
  }
  const auto* slice = std::get_if<Slice>(&primitive);
  const auto* gather = std::get_if<Gather>(&primitive);
  const auto* pad = std::get_if<Pad>(&primitive);
  const bool whole = (slice != nullptr && slice->count[axis] == input[axis]) ||
                     (gather != nullptr && gather->axis != axis) ||
                     (pad != nullptr && pad->before[axis] == 0 && pad->after[axis] == 0);
  return whole ? std::optional(axis) : std::nullopt;
}

}  // namespace

const QuantizedOperands* quantized_operands(const Primitive& primitive) {
  if (const auto* pool = std::get_if<Pool>(&primitive)) return &pool->quantized;
  if (const auto* resample = std::get_if<Resample>(&primitive))
    return resample->interpolates() ? &resample->quantized : nullptr;
  const auto* elementwise = std::get_if<Elementwise>(&primitive);
  return elementwise == nullptr ? nullptr : &elementwise->quantized;
}

QuantizedOperands* quantized_operands(Primitive& primitive) {
  return const_cast<QuantizedOperands*>(quantized_operands(std::as_const(primitive)));
}

Elementwise dequantizing(const Quantization& quantization) {
  return {.quantized = {.inputs = {quantization}}};
}

Elementwise quantizing(const Quantization& quantization) {
  return {.quantized = {.output = quantization}};
}

bool is_quantized(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    if (std::holds_alternative<Conv>(node.primitive)) {
      return is_8_bit(graph.values[node.inputs[Conv::kInput]].type);
    }
    const QuantizedOperands* quantized = quantized_operands(node.primitive);
    return quantized != nullptr && *quantized != QuantizedOperands{};
  });
}

bool only_moves(const Primitive& primitive) {
  return quantized_operands(primitive) == nullptr && !std::holds_alternative<Conv>(primitive) &&
         !std::holds_alternative<Concat>(primitive) && !std::holds_alternative<Lookup>(primitive) &&
         !std::holds_alternative<Sort>(primitive) && !std::holds_alternative<Overwrite>(primitive);
}

std::optional<Primitive> on_stored(const Primitive& primitive, const Dequantized& input) {
  if (!only_moves(primitive)) return std::nullopt;
  const auto* pad = std::get_if<Pad>(&primitive);
  if (pad == nullptr) return primitive;

  const int64_t zero_point = input.quantizations.front().zero_point;
  const auto differs = [&](const Quantization& other) { return other.zero_point != zero_point; };
  if (pad->value != 0 || std::ranges::any_of(input.quantizations, differs)) return std::nullopt;
  return Pad{pad->before, pad->after, static_cast<float>(zero_point)};
}

void track_dequantized(Graph& graph, const Primitive& primitive, ValueId input, ValueId output) {
  const auto found = graph.dequantized.find(input);
  if (found == graph.dequantized.end()) return;
  Dequantized moved = found->second;
  const std::optional<Primitive> step = on_stored(primitive, moved);
  if (!step) return;
  if (moved.quantizations.size() > 1) {
    const std::optional<int64_t> axis = axis_after(*step, graph.values[input].shape, moved.axis);
    if (!axis) return;
    moved.axis = *axis;
  }
  moved.stored = graph.add(*step, {moved.stored}, /*source=*/0);  // A constant: it adds no node.
  graph.dequantized[output] = std::move(moved);
}

IntegerConv integer_conv(const Quantization& input, const std::vector<Quantization>& weights,
                         int64_t filters) {
  IntegerConv conv{.input_zero_point = input.zero_point};
  const bool symmetric =
      std::ranges::all_of(weights, [](const Quantization& each) { return each.zero_point == 0; });
  for (int64_t filter = 0; filter < filters; ++filter) {
    const Quantization& own = weights[weights.size() == 1 ? 0 : filter];
    conv.scales.push_back(input.scale * own.scale);
    if (!symmetric) conv.weight_zero_points.push_back(own.zero_point);
  }
  return conv;
}

void quantize_result(Conv& conv, const Quantization& output) {
  for (float& scale : conv.integer.scales) scale /= output.scale;
  conv.integer.output_zero_point = output.zero_point;
  conv.clamp = quantized_clamp(conv.clamp, output);
}

Clamp quantized_clamp(const Clamp& clamp, const Quantization& quantization) {
  const auto stored = [&](float bound) {
    return std::nearbyint(bound / quantization.scale) + static_cast<float>(quantization.zero_point);
  };
  return {stored(clamp.low), stored(clamp.high)};
}

}  // namespace stridesim::graph
