#include "graph/operators/quantized.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/onnx_types.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/table.hpp"
#include "graph/quantization.hpp"

namespace stridesim::graph {
namespace {

// Scales and zero points are read as the network is built, so their number is checked first.
constexpr int64_t kChannelLimit = int64_t{1} << 24;

int64_t count_of(Context& call, ValueId id) {
  return id == kNoValue ? 1 : element_count(call.shape(id));
}

// A list of scales changes no cycle. What else is absent can, so the user hears of it.
std::vector<double> read_parameter(Context& call, ValueId id, double otherwise) {
  if (id == kNoValue) return {otherwise};
  if (const std::optional<Tensor> elements = call.elements(id)) return elements->reals();
  const ElementType type = call.type(id);
  if (!is_float(type) || count_of(call, id) == 1) {
    call.warn_once(
        "scales or zero points are absent; the cycles are those of symmetric quantisation at one "
        "scale throughout");
  }
  return std::vector(count_of(call, id),
                     is_unsigned(type) ? std::ceil(highest_value(type) / 2) : otherwise);
}

/// A scale or a zero point in a shape that broadcasts against x.
ValueId spread(Context& call, ValueId x, ValueId id, const Parameters& parameters) {
  if (count_of(call, id) == 1) return call.reshape(id, {});
  const int64_t axis = resolve_axis(parameters.axis, call.rank(x));
  Shape wanted = call.shape(x);
  const int64_t length = wanted[axis];
  if (parameters.block > 0) wanted[axis] = ceil_div(length, parameters.block);
  if (parameters.block <= 0) wanted = {length};
  if (call.shape(id) != wanted) {
    throw Error("", fmt::format("a scale or zero point ({}) must be one number, or have shape {}",
                                describe(call.shape(id)), describe(wanted)));
  }
  if (parameters.block <= 0) return call.reshape(id, along(axis, call.rank(x), length));
  std::vector<int64_t> blocks = first_positions(length);
  for (int64_t& position : blocks) position /= parameters.block;
  return gathered(call, id, axis, std::move(blocks));
}

/// A constant scale stays fp32, whatever the network's precision.
ValueId spread_scale(Context& call, ValueId x, const Parameters& parameters) {
  const ValueId scale = spread(call, x, parameters.scale, parameters);
  return call.is_constant(scale) ? mapped_in_fp32(call, Function::copy, {scale}) : scale;
}

/// As a Conv can take them, if they are constants for the whole tensor or along an axis.
std::optional<Dequantized> constant_conversion(Context& call, ValueId x, const Parameters& given) {
  if (!is_float(call.type(given.scale))) throw Error("", "the scale must be a float");
  const bool is_single = count_of(call, given.scale) == 1 && count_of(call, given.zero_point) == 1;
  if (!is_single && given.block > 0) return std::nullopt;
  const int64_t axis = is_single ? 0 : resolve_axis(given.axis, call.rank(x));
  auto all = constant_quantizations(call, given, is_single ? 1 : call.shape(x)[axis]);
  if (!all) return std::nullopt;
  return Dequantized{x, *std::move(all), axis};
}

QuantizedBits bits_of(Context& call, const Quantized& x) {
  const auto width = [&](ValueId id) {
    return is_4_bit(call.type(id)) ? 4 : 8 * bytes_of(call.type(id));
  };
  int64_t shared = 0;
  for (const ValueId id : {x.parameters.scale, x.parameters.zero_point}) {
    if (id != kNoValue) shared += count_of(call, id) * width(id);
  }
  return {width(x.stored),
          as_real(shared) / as_real(std::max<int64_t>(count_of(call, x.stored), 1))};
}

Parameters read_parameters(Context& call) {
  return {call.input(1), call.optional_input(2), call.integer("axis", 1),
          call.integer("block_size", 0)};
}

ElementType stated_type(Context& call, ElementType otherwise) {
  const int64_t code = call.integer("output_dtype", 0);
  return code == 0 ? otherwise : within("output_dtype", [&] { return from_onnx_type(code); });
}

ValueId dequantize_linear(Context& call) {
  const Quantized x{quantized_input(call, 0).stored, read_parameters(call)};
  const ElementType type = stated_type(call, call.type(x.parameters.scale));
  if (!is_float(type)) throw Error("", "the scale and the result must be floats");
  return dequantized(call, x, type);
}

/// That of the scale, unless `precision` asks for fp32.
ElementType division_type(Context& call, ValueId scale) {
  const ElementType own = call.type(scale);
  const int64_t code = call.integer("precision", 0);
  const ElementType type =
      code == 0 ? own : within("precision", [&] { return from_onnx_type(code); });
  if (type == own || type == ElementType::fp32)
    return bytes_of(type) == 2 ? type : ElementType::fp32;
  throw Error(
      "", fmt::format("'precision' is {}, but must be fp32 or the scale's type", name_of(type)));
}

ValueId quantize_linear(Context& call) {
  call.allow("saturate");  // It concerns 8-bit floats only.
  const ElementType stated = stated_type(call, ElementType::uint8);
  Parameters parameters = read_parameters(call);
  parameters.quotient_type = division_type(call, parameters.scale);
  if (call.type(call.input(0)) == ElementType::fp16) {
    call.warn_once(
        "QuantizeLinear of fp16 rounds to the nearest integer, as ONNX defines; onnxruntime drops "
        "the fraction instead, and gives other values");
  }
  return quantized(call, call.input(0), parameters,
                   call.has_input(2) ? call.type(call.input(2)) : stated);
}

ValueId dynamic_quantize_linear(Context& call) {
  const Quantized y = dynamically_quantized(call, call.input(0));
  call.set_output(1, y.parameters.scale);
  call.set_output(2, y.parameters.zero_point);
  return y.stored;
}

}  // namespace

Quantized quantized_input(Context& call, std::size_t position) {
  const Quantized x{require_integers(call, call.input(position), "a quantised input"),
                    {call.input(position + 1), call.optional_input(position + 2)}};
  const ValueId zero_point = x.parameters.zero_point;
  if (zero_point == kNoValue || call.type(zero_point) == call.type(x.stored)) return x;
  throw Error("", fmt::format("input {} must have the type of input {}, whose zero point it is",
                              position + 3, position + 1));
}

std::optional<std::vector<Quantization>> constant_quantizations(Context& call,
                                                                const Parameters& parameters,
                                                                int64_t channels) {
  for (const ValueId id : {parameters.scale, parameters.zero_point}) {
    if (id == kNoValue) continue;
    const bool is_list =
        call.shape(id) == Shape{channels} && channels > 0 && channels <= kChannelLimit;
    if (!call.is_constant(id) || (count_of(call, id) != 1 && !is_list)) return std::nullopt;
  }
  const std::vector<double> scales = read_parameter(call, parameters.scale, 1);
  const std::vector<double> zero_points = read_parameter(call, parameters.zero_point, 0);
  std::vector<Quantization> all(std::max(scales.size(), zero_points.size()));
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = {static_cast<float>(scales[i % scales.size()]),
              static_cast<int64_t>(zero_points[i % zero_points.size()])};
    if (std::isfinite(all[i].scale)) continue;
    throw Error("", fmt::format("a scale is {}, but must be finite", all[i].scale));
  }
  return all;
}

const Quantization& require_positive(const Quantization& quantization) {
  if (quantization.scale > 0) return quantization;
  throw Error(
      "", fmt::format("the scale of its result is {}, but must be positive", quantization.scale));
}

void warn_of_wrapping_bias(Context& call, ValueId bias, int64_t depth) {
  if (bias == kNoValue || !call.is_constant(bias)) return;
  const std::optional<Tensor> elements = call.elements(bias);
  const double room =
      highest_value(ElementType::int32) - static_cast<double>(depth) * kLargestProduct;
  const auto may_wrap = [&](double each) { return each != 0 && std::abs(each) > room; };
  if (!elements || std::ranges::none_of(elements->reals(), may_wrap)) return;
  call.warn(
      "its bias can take a sum past int32, and is added exactly; onnxruntime wraps around there, "
      "and gives other values");
}

ValueId dequantized(Context& call, const Quantized& x, ElementType type) {
  const auto& [stored, parameters] = x;
  if (bytes_of(call.type(stored)) > 2 && call.type(stored) != ElementType::int32) {
    throw Error("", fmt::format("{} cannot be dequantised", name_of(call.type(stored))));
  }
  const std::optional<Dequantized> conversion = constant_conversion(call, stored, parameters);
  ValueId y = stored;
  if (conversion && conversion->quantizations.size() == 1 &&
      conversion->quantizations[0].scale > 0) {
    y = call.emit(dequantizing(conversion->quantizations[0]), {stored}, type);
  } else {
    if (parameters.zero_point != kNoValue) {
      y = mapped_in_fp32(call, Function::subtract,
                         {stored, spread(call, stored, parameters.zero_point, parameters)});
    }
    y = mapped(call, Function::multiply, {y, spread_scale(call, stored, parameters)}, type);
  }
  if (conversion) call.note_dequantized(y, *conversion);
  call.note_stored(y, bits_of(call, x));
  return y;
}

ValueId quantized(Context& call, ValueId x, const Parameters& parameters, ElementType type) {
  if (is_float(type) || type == ElementType::boolean || bytes_of(type) > 2) {
    throw Error("", fmt::format("it cannot quantise to {}; use integers of 4, 8 or 16 bits",
                                name_of(type)));
  }
  const std::optional<Dequantized> conversion = constant_conversion(call, x, parameters);
  if (conversion && conversion->quantizations.size() == 1) {
    Elementwise step = quantizing(require_positive(conversion->quantizations[0]));
    step.quantized.quotient_type = parameters.quotient_type;
    return call.emit(step, {x}, type);
  }
  const ValueId zero_point = parameters.zero_point;
  return rounded_to(call, Function::divide, x, spread_scale(call, x, parameters),
                    zero_point == kNoValue ? kNoValue : spread(call, x, zero_point, parameters),
                    type, parameters.quotient_type);
}

ValueId rounded_to(Context& call, Function function, ValueId x, ValueId factor, ValueId zero_point,
                   ElementType type, ElementType quotient_type) {
  const Elementwise rounding{
      .function = function,
      .quantized = {.output = Quantization{}, .quotient_type = quotient_type}};
  if (zero_point == kNoValue) return call.emit(rounding, {x, factor}, type);
  return mapped(call, Function::add, {call.emit_internal(rounding, {x, factor}), zero_point}, type);
}

Quantized dynamically_quantized(Context& call, ValueId x) {
  const auto bound = [&](Reduction reduction, Function with_zero) {
    if (element_count(call.shape(x)) == 0) return call.coefficient(0);
    const Pool all = reduction_over(call.shape(x), first_positions(call.rank(x)), reduction);
    const ValueId extreme = call.rank(x) == 0 ? x : call.reshape(call.emit_internal(all, {x}), {});
    return mapped_in_fp32(call, with_zero, {extreme, call.coefficient(0)});
  };
  const ValueId low = bound(Reduction::min, Function::minimum);
  const ValueId high = bound(Reduction::max, Function::maximum);
  const ValueId range = mapped_in_fp32(call, Function::subtract, {high, low});
  const ValueId step = mapped_in_fp32(call, Function::divide, {range, call.coefficient(255)});
  // A tensor of zeros gets a scale of 1, as in onnxruntime.
  const ValueId scale = mapped_in_fp32(call, Function::select, {range, step, call.coefficient(1)});
  const ValueId depth = mapped_in_fp32(call, Function::abs, {low});
  const ValueId zero_point =
      rounded_to(call, Function::divide, depth, scale, kNoValue, ElementType::uint8);
  return {quantized(call, x, {scale, zero_point}, ElementType::uint8), {scale, zero_point}};
}

std::vector<Operator> quantized_operators() {
  constexpr std::string_view kWiderTypes =
      "The standard operator, as older opsets need it for 4 and 16 bits";
  return {
      {"DequantizeLinear", "From 4, 8, 16 or 32 bits; per tensor, axis or block",
       dequantize_linear},
      {"DynamicQuantizeLinear", "To uint8, at the scale of the tensor's own range",
       dynamic_quantize_linear},
      {"QuantizeLinear", "To 4, 8 or 16 bits; per tensor, axis or block", quantize_linear},
      {"com.microsoft.DequantizeLinear", kWiderTypes, dequantize_linear},
      {"com.microsoft.QuantizeLinear", kWiderTypes, quantize_linear},
  };
}

}  // namespace stridesim::graph
