#include "studies/regress/kinds.hpp"

#include <algorithm>

#include "studies/regress/generate.hpp"

namespace stridesim::studies::regress {
namespace {

using graph::AutoPad;
using Kinds = std::vector<Kind>;

Kinds axis_kinds(const Window& window, int64_t length, int64_t outputs) {
  const int64_t widest_pad = std::max(window.pad_before, window.pad_after);
  return {
      {"Windows", "stride > kernel", window.has_large_stride()},
      {"Windows", "stride = kernel + 1", window.stride == window.kernel + 1},
      {"Windows", "stride = kernel", window.stride == window.kernel},
      {"Windows", "stride = kernel - 1", window.stride == window.kernel - 1},
      {"Windows", "dilated", window.dilation > 1 && window.kernel > 1},
      {"Windows", "single output", outputs == 1},
      {"Windows", "unused trailing pixels", window.span(outputs) < window.pad_before + length},
      {"Padding", "asymmetric", window.pad_before != window.pad_after},
      {"Padding", "as wide as the window", widest_pad >= window.extent()},
      {"Extremes", "kernel 255", window.kernel == kLargestKernel},
      {"Extremes", "stride 63", window.stride == kLargestStride},
      {"Extremes", "dilation 255", window.dilation == kLargestDilation && window.kernel > 1},
      {"Extremes", "pad 255", widest_pad == kLargestPad},
  };
}

Kinds layer_kinds(const Layer& layer, const Shape& input) {
  const bool is_strided = std::ranges::any_of(layer.windows, &Window::has_large_stride);
  return {
      {"Shapes", "1-D", layer.windows.size() == 1},
      {"Shapes", "2-D", layer.windows.size() == 2},
      {"Shapes", "3-D", layer.windows.size() == 3},
      {"Shapes", "batch", input[0] > 1},
      {"Shapes", "groups", layer.groups > 1},
      {"Shapes", "depthwise", layer.groups > 1 && layer.groups == input[1]},
      {"Padding", "VALID", layer.auto_pad == AutoPad::valid},
      {"Padding", "SAME_UPPER", layer.auto_pad == AutoPad::same_upper},
      {"Padding", "SAME_LOWER", layer.auto_pad == AutoPad::same_lower},
      {"Extremes", "width 4096", input.back() == kLargestWidth},
      {"Layers", "bias", layer.bias},
      {"Layers", "batch norm", layer.batch_norm},
      {"Layers", "activation", layer.activation != Activation::none},
      {"Layers", "residual add", layer.branch == Branch::residual},
      {"Layers", "two Convs, one slice", layer.branch == Branch::twin && is_strided},
      {"Layers", "concatenated branches", layer.branch == Branch::joined},
      {"Layers", "two network inputs", layer.branch == Branch::second_input},
      {"Layers", "one input, two strides", layer.branch == Branch::side},
      {"Layers", "pool, stride > kernel", layer.is_pool() && is_strided},
      {"Layers", "ConvTranspose", layer.op == Op::conv_transpose},
      {"Layers", "SiLU", layer.activation == Activation::silu},
  };
}

Kinds hardware_kinds(const Case& test) {
  const isa::Hardware hardware = hardware_of(test);
  const bool is_standard = test.precision == Precision::standard;
  const ElementType unquantized = is_standard ? hardware.conv_types.front() : ElementType::fp32;
  const ElementType type = test.int8 ? ElementType::int8 : unquantized;
  const Int8 int8 = test.int8.value_or(Int8{});
  return {
      {"Hardware", "fp16", type == ElementType::fp16},
      {"Hardware", "fp32", type == ElementType::fp32},
      {"Hardware", "int8", type == ElementType::int8},
      {"Hardware", "int8, input zero point off centre", int8.offset != 0},
      {"Hardware", "int8, weight zero points by channel", int8.weight_offsets.size() > 1},
      {"Hardware", "one row or column", hardware.conv_rows == 1 || hardware.conv_cols == 1},
      {"Hardware", "SRAM under 1 KiB", hardware.sram_bytes < 1024},
      {"Hardware", "line buffers", hardware.streams_lines()},
      {"Hardware", "largest stride", hardware.conv_max_stride.has_value()},
      {"Hardware", "largest kernel", hardware.conv_max_kernel.has_value()},
      {"Hardware", "largest dilation", hardware.conv_max_dilation.has_value()},
      {"Hardware", "no slice unit", !hardware.slice_enabled},
      {"Hardware", "waits for input", hardware.conv_wait_for_input},
      {"Hardware", "keeps no tensors", !hardware.sram_keeps_tensors},
  };
}

/// Keeps the rows of a group together.
void merge(Kinds& kinds, const Kinds& more) {
  for (const Kind& kind : more) {
    const auto known = std::ranges::find(kinds, kind.name, &Kind::name);
    if (known != kinds.end()) {
      known->applies = known->applies || kind.applies;
      continue;
    }
    const auto last = std::ranges::find(kinds.rbegin(), kinds.rend(), kind.group, &Kind::group);
    kinds.insert(last == kinds.rend() ? kinds.end() : last.base(), kind);
  }
}

}  // namespace

std::vector<Kind> kinds_of(const Case& test) {
  Kinds kinds;
  Shape input = test.input;
  for (const Layer& layer : test.layers) {
    const Shape output = layer.output_shape(input);
    merge(kinds, layer_kinds(layer, input));
    for (std::size_t axis = 2; layer.op == Op::conv && axis < input.size(); ++axis) {
      merge(kinds, axis_kinds(layer.windows[axis - 2], input[axis], output[axis]));
    }
    input = output;
  }
  merge(kinds, hardware_kinds(test));
  return kinds;
}

}  // namespace stridesim::studies::regress
