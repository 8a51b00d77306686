#include "graph/operators/windows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"

namespace stridesim::graph {
namespace {

Shape with_length(Shape list, const std::string& name, std::size_t length) {
  check_length(name, list.size(), length);
  return list;
}

// Some vendors' tools spell strides and dilations with a 1 for the batch and the channel.
Shape read_steps(Context& call, const std::string& name, std::size_t axes) {
  Shape steps = call.integers(name, Shape(axes, 1));
  if (steps.size() == axes + 2) {
    if (steps[0] != 1 || steps[1] != 1) {
      throw Error("", fmt::format("'{}' must be 1 for the batch and channel axes", name));
    }
    steps.erase(steps.begin(), steps.begin() + 2);
  }
  return with_length(steps, name, axes);
}

// Pads for ⌈length / stride⌉ outputs. True where onnxruntime, which does not clamp a negative
// total, would shift the windows.
bool pad_to_same(Window& window, int64_t length, AutoPad mode) {
  const bool upper = mode == AutoPad::same_upper;
  const int64_t wanted = window.span(ceil_div(length, window.stride)) - length;
  const int64_t total = std::max<int64_t>(wanted, 0);
  window.pad_before = upper ? total / 2 : total - total / 2;
  window.pad_after = total - window.pad_before;
  return wanted <= (upper ? -3 : -4);
}

}  // namespace

Shape spatial_sizes(const Shape& shape, std::string_view role) {
  if (shape.size() >= 3 && shape.size() <= 5) return {shape.begin() + 2, shape.end()};
  throw Error("", fmt::format("the {} ({}) must have 3 to 5 axes, of which 1 to 3 are spatial",
                              role, describe(shape)));
}

AutoPad read_auto_pad(Context& call) { return call.choice("auto_pad", AutoPad::notset); }

std::vector<Window> read_stated_windows(Context& call, std::size_t axes, const Shape& kernel) {
  const Shape kernels = with_length(call.integers("kernel_shape", kernel), "kernel_shape", axes);
  const Shape strides = read_steps(call, "strides", axes);
  const Shape dilations = read_steps(call, "dilations", axes);
  const Shape pads = with_length(call.integers("pads", Shape(2 * axes, 0)), "pads", 2 * axes);
  const AutoPad mode = read_auto_pad(call);

  std::vector<Window> windows;
  for (std::size_t i = 0; i < axes; ++i) {
    const Window window{kernels[i], strides[i], dilations[i], pads[i], pads[axes + i]};
    check_window(window);
    if (mode != AutoPad::notset && window.pads()) {
      throw Error("", fmt::format("it has both pads and auto_pad {}; remove one", name_of(mode)));
    }
    windows.push_back(window);
  }
  return windows;
}

std::vector<Window> read_windows(Context& call, const Shape& lengths, const Shape& kernel) {
  std::vector<Window> windows = read_stated_windows(call, lengths.size(), kernel);
  const AutoPad mode = read_auto_pad(call);
  if (mode != AutoPad::same_upper && mode != AutoPad::same_lower) return windows;

  bool differs = false;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    differs = pad_to_same(windows[i], lengths[i], mode) || differs;
  }
  if (differs) {
    call.warn(
        fmt::format("auto_pad {} asks for negative padding, which is clamped to 0; "
                    "onnxruntime shifts the windows instead, and gives other values",
                    name_of(mode)));
  }
  return windows;
}

}  // namespace stridesim::graph
