#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace stridesim::graph {

/// Of two 8-bit numbers, each less its zero point.
inline constexpr double kLargestProduct = 255 * 255;

/// Null for a primitive that cannot quantise its operands.
const QuantizedOperands* quantized_operands(const Primitive& primitive);
QuantizedOperands* quantized_operands(Primitive& primitive);

Elementwise dequantizing(const Quantization& quantization);
Elementwise quantizing(const Quantization& quantization);

/// Whether any computed value is a quantised one. Weights alone do not make a network so.
bool is_quantized(const Graph& graph);

/// Whether each output element is an element of the one input, or padding.
bool only_moves(const Primitive& primitive);

/// The same step on the integers behind its input; none if they cannot express it.
std::optional<Primitive> on_stored(const Primitive& primitive, const Dequantized& input);

/// Notes the integers behind `output`, a constant that `primitive` made from `input`, if there are
/// any. Weights so stay quantised through the transposes and reshapes in front of a Conv.
void track_dequantized(Graph& graph, const Primitive& primitive, ValueId input, ValueId output);

/// A Conv's arithmetic on operands that are quantised so, with a real result. `weights` has one
/// entry in all or one for each of `filters`.
IntegerConv integer_conv(const Quantization& input, const std::vector<Quantization>& weights,
                         int64_t filters);

/// Makes a Conv with a real result give that result quantised.
void quantize_result(Conv& conv, const Quantization& output);

/// The bounds as stored values, before they saturate.
Clamp quantized_clamp(const Clamp& clamp, const Quantization& quantization);

}  // namespace stridesim::graph
