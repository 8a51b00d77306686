#include "compiler/bounds/input_windows.hpp"

#include <algorithm>
#include <numeric>

namespace stridesim::compiler {
namespace {

/// Steps `input` back to the operand of the inserted `Inserted` that made it, if there is one.
template <class Inserted>
const Inserted* undo(const Producers& producers, graph::ValueId& input) {
  const graph::Node* node = producers[input];
  if (node == nullptr || !node->serves_conv) return nullptr;
  const Inserted* step = std::get_if<Inserted>(&node->primitive);
  if (step != nullptr) input = node->inputs[0];
  return step;
}

}  // namespace

Windowed conv_input(const graph::Graph& graph, const Producers& producers,
                    const graph::Node& node) {
  const auto& conv = std::get<graph::Conv>(node.primitive);
  Windowed input{node.inputs[graph::Conv::kInput], conv.windows, graph.values[node.output].shape};
  input.windows.insert(input.windows.begin(), graph::kLeadingAxes, Window{});
  input.outputs[1] = graph.values[input.value].shape[1];
  for (std::size_t axis = 0; axis < conv.keep_every.size(); ++axis) {
    int64_t& outputs = input.outputs[graph::kLeadingAxes + axis];
    outputs = (outputs - 1) * conv.keep_every[axis] + 1;
  }
  const auto* slice = undo<graph::StrideSlice>(producers, input.value);
  const auto* pad = undo<graph::Pad>(producers, input.value);
  for (std::size_t axis = 0; axis < input.windows.size(); ++axis) {
    Window& window = input.windows[axis];
    if (slice != nullptr && slice->windows[axis] != Window{}) window = slice->windows[axis];
    if (pad == nullptr) continue;
    window.pad_before += pad->before[axis];
    window.pad_after += pad->after[axis];
  }
  return input;
}

Shape shape_read(const graph::Resample& resample, Shape input) {
  for (const auto& filter : resample.filters) {
    std::vector<bool> is_read(filter->length);
    for (int64_t output = 0; output < filter->outputs(); ++output) {
      for (int64_t tap = 0; tap < filter->taps; ++tap)
        is_read[filter->position(output, tap)] = true;
    }
    input[filter->axis] = std::ranges::count(is_read, true);
  }
  return input;
}

int64_t positions_read(const Window& window, int64_t outputs, int64_t length) {
  if (window.dilation == 1 && !window.has_large_stride()) {
    return std::clamp<int64_t>(window.span(outputs) - window.pad_before, 0, length);
  }
  // Tap t of window o + shift lies on tap t + period of window o, and no other taps meet. Each
  // position is counted at the last tap that reads it.
  const int64_t common = std::gcd(window.stride, window.dilation);
  const int64_t period = window.stride / common;
  const int64_t shift = window.dilation / common;
  int64_t positions = 0;
  for (int64_t tap = 0; tap < window.kernel; ++tap) {
    const int64_t windows = tap + period < window.kernel ? std::min(outputs, shift) : outputs;
    const int64_t start = tap * window.dilation - window.pad_before;
    const int64_t first = std::max<int64_t>(ceil_div(-start, window.stride), 0);
    const int64_t end = std::min(ceil_div(length - start, window.stride), windows);
    positions += std::max<int64_t>(end - first, 0);
  }
  return positions;
}

}  // namespace stridesim::compiler
