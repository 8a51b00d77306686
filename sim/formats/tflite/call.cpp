#include "formats/tflite/call.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "graph/operators/quantized.hpp"
#include "graph/quantization.hpp"

namespace stridesim::formats::tflite {

Call::Call(graph::Context& context, const OperatorEntry& entry, Attributes& attributes)
    : context_(context), entry_(entry), attributes_(attributes) {
  for (const TensorEntry* tensor : entry.outputs) {
    if (!tensor->lack.empty())
      throw Error("", fmt::format("it writes '{}', but {}", tensor->name, tensor->lack));
  }
}

int64_t Call::integer_option(int field, std::int32_t otherwise) const {
  return options().number(field, otherwise);
}

const TensorEntry& Call::input(std::size_t position) const {
  stored(position);  // Refuses one that is missing.
  return *entry_.inputs[position];
}

Shape Call::integers(const std::string& name, std::size_t position) const {
  return context_.input_integers(name, position);
}

int64_t Call::integer(const std::string& name, std::size_t position) const {
  const Shape entries = integers(name, position);
  graph::check_length(name, entries.size(), 1);
  return entries[0];
}

ValueId Call::real(std::size_t position) const {
  const TensorEntry& tensor = input(position);
  if (!tensor.is_quantized()) return stored(position);
  std::vector<double> scales;
  std::vector<double> zero_points;
  for (const Quantization& each : tensor.quantizations) {
    scales.push_back(each.scale);
    zero_points.push_back(static_cast<double>(each.zero_point));
  }
  const Shape count{std::ssize(scales)};
  const graph::Parameters parameters{
      context_.constant(Tensor::from_reals(ElementType::fp32, count, scales)),
      context_.constant(Tensor::from_reals(tensor.type, count, zero_points)),
      tensor.quantized_axis};
  return graph::dequantized(context_, {stored(position), parameters});
}

ValueId Call::result(ValueId reals) const {
  if (!is_quantized()) return graph::converted(context_, reals, output().type);
  return context_.emit(graph::quantizing(rounding_away(quantization_of(output()))), {reals},
                       output().type);
}

Clamp Call::activation(int field) const {
  constexpr std::array<Clamp, 4> kActivations{{{}, {.low = 0}, {-1, 1}, {0, 6}}};
  const auto code = options().number<std::uint8_t>(field);
  if (code < kActivations.size()) return stored_bounds(kActivations[code]);
  throw Error("", "its fused activation is not supported; it must be RELU, RELU_N1_TO_1 or RELU6");
}

Clamp Call::stored_bounds(Clamp reals) const {
  if (!is_quantized()) return reals;
  const Quantization quantization = quantization_of(output());
  const auto stored_bound = [&](float bound) {
    return std::round(bound / quantization.scale) + static_cast<float>(quantization.zero_point);
  };
  Clamp bounds;
  if (stored_bound(reals.low) > lowest_value(output().type)) bounds.low = stored_bound(reals.low);
  if (stored_bound(reals.high) < highest_value(output().type))
    bounds.high = stored_bound(reals.high);
  return bounds;
}

ValueId Call::clamped(ValueId x, Clamp clamp) const {
  if (clamp == Clamp{}) return x;
  return context_.emit(graph::Elementwise{Function::clamp, clamp.low, clamp.high}, {x});
}

ValueId Call::in_fixed_point(Function function, std::size_t arity, const FixedPoint& fixed) const {
  graph::Elementwise step{.function = function,
                          .quantized = {.output = quantization_of(output()), .fixed_point = fixed}};
  std::vector<ValueId> operands;
  for (std::size_t i = 0; i < arity; ++i) {
    step.quantized.inputs.at(i) = quantization_of(input(i));
    operands.push_back(stored(i));
  }
  return context_.emit(step, operands, output().type);
}

ValueId Call::onnx(std::string_view op, std::vector<ValueId> operands,
                   Attributes attributes) const {
  attributes_ = std::move(attributes);
  return context_.emit_operator(op, std::move(operands));
}

ValueId Call::list(const Shape& entries) const {
  return context_.constant(Tensor::from_integers({std::ssize(entries)}, entries));
}

ValueId Call::channels_first(ValueId image) const {
  if (context_.rank(image) == 4) return graph::transposed(context_, image, {0, 3, 1, 2});
  throw Error("", fmt::format("it needs 4 axes, not {}", describe(context_.shape(image))));
}

ValueId Call::channels_last(ValueId image) const {
  return graph::transposed(context_, image, {0, 2, 3, 1});
}

Quantization quantization_of(const TensorEntry& tensor) {
  if (tensor.quantizations.size() == 1 && tensor.quantizations[0].scale > 0)
    return tensor.quantizations[0];
  throw Error("", fmt::format("'{}' must be quantised, with one positive scale", tensor.name));
}

Quantization rounding_away(Quantization quantization) {
  quantization.rounds_away = true;
  return quantization;
}

Window padded_window(const Call& call, Window window, int64_t length) {
  graph::check_window(window);
  const auto padding = call.options().number<std::uint8_t>(0);
  if (padding > 1) throw Error("", "its padding must be SAME or VALID");
  if (padding == 1) return window;
  const int64_t total = std::max<int64_t>(window.span(ceil_div(length, window.stride)) - length, 0);
  window.pad_before = total / 2;
  window.pad_after = total - window.pad_before;
  return window;
}

}  // namespace stridesim::formats::tflite
