// The built-in operators that run on the conv engine.

#include "graph/operators/products.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/tflite/builtins.hpp"
#include "graph/quantization.hpp"

namespace stridesim::formats::tflite {
namespace {

using graph::Conv;

constexpr std::size_t kWeights = 1;

/// A product with its operands arranged for the primitive.
struct Layer {
  Conv conv;
  ValueId x = kNoValue;
  ValueId weights = kNoValue;
  ValueId bias = kNoValue;
  std::size_t input_position = 0;
  Clamp activation;
};

ValueId weights_of(const Call& call) {
  return call.is_quantized() ? call.stored(kWeights) : call.real(kWeights);
}

/// TensorFlow Lite multiplies the scales in fp32, except in its kernels with a scale per channel.
graph::IntegerConv requantizing(const Call& call, const TensorEntry& input, int64_t filters,
                                bool is_per_channel) {
  const Quantization from = quantization_of(input);
  const Quantization to = quantization_of(call.output());
  const std::vector<Quantization>& weights = call.input(kWeights).quantizations;
  if (weights.size() != 1 && std::ssize(weights) != filters) {
    throw Error("",
                fmt::format("its weights have {} scales for {} filters", weights.size(), filters));
  }
  graph::check_position_count(filters);
  graph::IntegerConv conv = graph::integer_conv(from, weights, filters);
  conv.output_zero_point = to.zero_point;
  for (int64_t filter = 0; filter < filters; ++filter) {
    float& scale = conv.scales[filter];
    const double exact = double{from.scale} * weights[filter % std::ssize(weights)].scale;
    conv.multipliers.push_back(
        Multiplier::nearest((is_per_channel || weights.size() > 1 ? exact : scale) / to.scale));
    scale /= to.scale;
  }
  return conv;
}

/// An int16 input passes the engine as its upper and its lower bytes, each with its part of the
/// bias. The vector unit then joins the two sums and requantises them.
ValueId multiply_by_bytes(const Call& call, Layer layer) {
  using enum ElementType;
  graph::Context& context = call.context();
  const graph::IntegerConv integer = std::exchange(layer.conv.integer, {});
  if (integer.input_zero_point != 0 || !integer.weight_zero_points.empty())
    throw Error("", "with an int16 input, its zero points must be 0");
  const auto sums = [&](Function part, int64_t operand, ElementType type) {
    const auto part_of = [&](ValueId whole, ElementType part_type) {
      if (whole == kNoValue) return kNoValue;
      const ValueId number =
          context.constant(Tensor::from_integers({}, {operand}).converted(int16));
      return graph::mapped(context, part, {whole, number}, part_type);
    };
    return context.emit(
        layer.conv, {part_of(layer.x, type), layer.weights, part_of(layer.bias, int32), kNoValue},
        int32);
  };
  const ValueId upper = sums(Function::shift_right, 8, int8);
  const ValueId lower = sums(Function::bit_and, UINT8_MAX, uint8);

  Shape entries(integer.multipliers.size());
  std::ranges::transform(integer.multipliers, entries.begin(), &Multiplier::packed);
  const ValueId multipliers = context.constant(
      Tensor::from_integers(graph::along(1, context.rank(upper), std::ssize(entries)), entries));
  const FixedPoint fixed{.left_shift = 8,
                         .rounds_once = layer.bias == kNoValue || context.type(layer.bias) == int64,
                         .clamp = layer.activation};
  const graph::Elementwise join{
      .function = Function::affine,
      .quantized = {.output = quantization_of(call.output()), .fixed_point = fixed}};
  return context.emit(join, {upper, lower, multipliers}, call.output().type);
}

ValueId multiply(const Call& call, Layer layer) {
  graph::Context& context = call.context();
  const TensorEntry& input = call.input(layer.input_position);
  const std::vector operands{layer.x, layer.weights, layer.bias, kNoValue};
  if (!call.is_quantized()) {
    if (!is_float(input.type))
      throw Error("", "its input and its output must both be quantised, or both be floats");
    return call.clamped(context.emit(layer.conv, operands), layer.activation);
  }
  if (layer.bias != kNoValue) graph::require_integers(context, layer.bias, "its bias");
  const bool is_per_channel = input.type != ElementType::uint8 && !layer.conv.windows.empty();
  layer.conv.integer = requantizing(call, input, context.shape(layer.weights)[0], is_per_channel);
  if (input.type == ElementType::int16) return multiply_by_bytes(call, layer);
  if (!is_8_bit(input.type) ||
      (!is_8_bit(call.output().type) && call.output().type != ElementType::int16))
    throw Error("", "its integers must be int8, uint8 or int16");
  layer.conv.clamp = layer.activation;
  return context.emit(layer.conv, operands, call.output().type);
}

/// Each element of `pixels` meets the weights of one channel.
void count_macs(const Call& call, ValueId pixels, ValueId weights) {
  graph::Context& context = call.context();
  const Shape shape = context.shape(pixels);
  context.add_macs(saturating_mul(element_count(shape) / std::max<int64_t>(shape[1], 1),
                                  element_count(context.shape(weights))));
}

/// The options of the two differ only in the depth multiplier, which the weights imply.
ValueId convolve(const Call& call, bool is_depthwise) {
  graph::Context& context = call.context();
  const int activation = is_depthwise ? 4 : 3;
  Layer layer{.x = call.channels_first(call.stored(0)),
              .weights = call.channels_first(weights_of(call)),
              .bias = context.optional_input(2),
              .activation = call.activation(activation)};
  if (is_depthwise) layer.weights = graph::transposed(context, layer.weights, {1, 0, 2, 3});
  const Shape image = context.shape(layer.x);
  const Shape filters = context.shape(layer.weights);
  layer.conv.groups = std::max<int64_t>(image[1] / std::max<int64_t>(filters[1], 1), 1);
  for (const int axis : {2, 3}) {  // The options give the width first.
    const Window window{filters[axis], call.integer_option(4 - axis),
                        call.integer_option(activation + 4 - axis, 1)};
    layer.conv.windows.push_back(padded_window(call, window, image[axis]));
  }
  const ValueId y = multiply(call, layer);
  count_macs(call, y, layer.weights);
  return call.channels_last(y);
}

ValueId transpose_conv(const Call& call) {
  graph::Context& context = call.context();
  const Shape stated = call.integers("output_shape", 0);
  graph::check_length("output_shape", stated.size(), 4);
  const ValueId filters = call.channels_first(weights_of(call));
  Layer layer{.conv = {.transposed_pad = 0},
              .x = call.channels_first(call.stored(2)),
              .weights = graph::flipped(context, graph::flipped(context, filters, 2), 3),
              .bias = context.optional_input(3),
              .input_position = 2,
              .activation = call.activation(3)};
  Shape crop_before(4);
  Shape crop_after(4);
  for (const int axis : {2, 3}) {
    const int64_t outputs = stated[axis - 1];
    if (outputs < 1 || outputs > graph::kPositionLimit)
      throw Error("", fmt::format("its output cannot be {}", describe(stated)));
    const Window window =
        padded_window(call, {context.shape(filters)[axis], call.integer_option(4 - axis)}, outputs);
    crop_after[axis] =
        outputs + window.pad_before - (context.shape(layer.x)[axis] - 1) * window.stride - 1;
    layer.conv.windows.push_back({.kernel = window.kernel,
                                  .pad_before = window.kernel - 1 - window.pad_before,
                                  .pad_after = std::max<int64_t>(crop_after[axis], 0)});
    layer.conv.spread.push_back(window.stride);
    layer.conv.transposed_pad = std::max(layer.conv.transposed_pad.value_or(0), window.pad_after);
  }
  if (layer.conv.spread == Shape{1, 1}) layer.conv.spread.clear();
  count_macs(call, layer.x, layer.weights);
  return call.channels_last(
      graph::cropped(context, multiply(call, layer), crop_before, crop_after));
}

ValueId fully_connected(const Call& call) {
  graph::Context& context = call.context();
  if (call.options().flag(1)) throw Error("", "shuffled weights are not supported");
  const Shape matrix = call.shape(kWeights);
  Shape shape = call.shape(0);
  if (matrix.size() != 2 || element_count(matrix) == 0 || shape.empty() ||
      element_count(shape) % matrix[1] != 0) {
    throw Error("", fmt::format("the weights ({}) do not suit the input ({})", describe(matrix),
                                describe(shape)));
  }
  const ValueId y = multiply(
      call,
      {.x = context.reshape(call.stored(0), {element_count(shape) / matrix[1], matrix[1]}),
       .weights = weights_of(call),
       .bias = call.has(2) ? call.onnx("Reshape", {call.stored(2), call.list({-1})}) : kNoValue,
       .activation = call.activation(0)});
  count_macs(call, y, call.stored(kWeights));
  shape.back() = matrix[0];
  return call.options().flag(2) ? call.onnx("Reshape", {y, call.list(shape)}) : y;
}

ValueId batch_matmul(const Call& call) {
  graph::Context& context = call.context();
  const bool is_on_bytes =
      call.is_quantized() && is_8_bit(call.input(0).type) && is_8_bit(call.output().type);
  const auto side = [&](int position) {
    const ValueId x = is_on_bytes ? call.stored(position) : call.real(position);
    Shape order = graph::first_positions(context.rank(x));
    if (order.size() < 2) throw Error("", "its inputs must have at least 2 axes");
    if (call.options().flag(position)) std::swap(order.back(), order.end()[-2]);
    return graph::transposed(context, x, order);
  };
  graph::Product product{side(0), side(1)};
  if (!is_on_bytes) return call.result(graph::multiply_matrices(context, product));
  product.type = call.output().type;
  product.integer = requantizing(call, call.input(0), context.shape(product.weights).back(), false);
  return graph::multiply_matrices(context, product);
}

}  // namespace

Builtins product_builtins() {
  return {
      {"BATCH_MATMUL", batch_matmul},
      {"CONV_2D", [](const Call& call) { return convolve(call, false); }},
      {"DEPTHWISE_CONV_2D", [](const Call& call) { return convolve(call, true); }},
      {"FULLY_CONNECTED", fully_connected},
      {"TRANSPOSE_CONV", transpose_conv},
  };
}

}  // namespace stridesim::formats::tflite
