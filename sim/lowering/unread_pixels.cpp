#include "lowering/unread_pixels.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "graph/operators/building.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::kLeadingAxes;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

/// Every position that the windows read is a multiple of this.
int64_t step_of(const Window& window) {
  if (window.pads()) return 1;
  return window.kernel == 1 ? window.stride : std::gcd(window.stride, window.dilation);
}

void divide(Window& window, int64_t step) {
  window.stride /= step;
  if (window.kernel > 1) window.dilation /= step;
}

std::vector<Window>* windows_on_all_axes(graph::Primitive& primitive) {
  if (auto* pool = std::get_if<graph::Pool>(&primitive)) return &pool->windows;
  auto* slice = std::get_if<graph::StrideSlice>(&primitive);
  return slice != nullptr ? &slice->windows : nullptr;
}

class PixelDropper {
 public:
  PixelDropper(graph::Graph& graph, const isa::Hardware& hardware)
      : graph_(graph),
        runs_large_strides_(hardware.conv_large_stride != isa::LargeStride::none),
        limits_(hardware.window_limits()),
        readers_(graph.values.size()),
        is_output_(graph.values.size()) {
    for (const graph::Terminal& output : graph.outputs) is_output_[output.value] = true;
  }

  void run() {
    std::vector<Node> nodes = std::exchange(graph_.nodes, {});
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      Node& producer = done_.emplace_front(std::move(*node));
      const Shape steps = common_steps(producer);
      if (element_count(steps) > 1) thin_out(producer, steps);
      note_reads(producer);
      for (Node& slice : std::exchange(graph_.nodes, {}))
        note_reads(done_.emplace_front(std::move(slice)));
    }
    graph_.nodes.assign(std::make_move_iterator(done_.begin()),
                        std::make_move_iterator(done_.end()));
  }

 private:
  void note_reads(Node& node) {
    readers_.resize(graph_.values.size());
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) readers_[id].push_back(&node);
    }
  }

  int64_t step_of_reader(Node& reader, ValueId id, std::size_t axis) const {
    if (reader.inputs[0] != id || std::ranges::count(reader.inputs, id) > 1) return 1;
    if (const auto* conv = std::get_if<Conv>(&reader.primitive)) {
      const bool runs = std::ranges::all_of(conv->engine_windows(), [&](const Window& each) {
        return limits_.admit(each) && (runs_large_strides_ || !each.has_large_stride());
      });
      const Window& window = conv->windows[axis - kLeadingAxes];
      return !runs ? 1
                   : step_of(window.kernel == 1 ? conv->kept_windows(axis - kLeadingAxes) : window);
    }
    if (const auto* slice = std::get_if<graph::Slice>(&reader.primitive))
      return std::gcd(slice->first[axis], slice->step[axis]);
    const std::vector<Window>* windows = windows_on_all_axes(reader.primitive);
    return windows != nullptr ? step_of((*windows)[axis]) : 1;
  }

  /// For each axis of a node's result; none if the node cannot make less.
  Shape common_steps(const Node& node) const {
    const ValueId id = node.output;
    const bool can_thin = std::holds_alternative<Conv>(node.primitive) ||
                          std::holds_alternative<graph::Pool>(node.primitive) ||
                          std::holds_alternative<graph::Elementwise>(node.primitive);
    if (!can_thin || is_output_[id] || readers_[id].empty()) return {};
    const Shape& shape = graph_.values[id].shape;
    Shape steps(shape.size(), 1);
    for (std::size_t axis = kLeadingAxes; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      steps[axis] = 0;
      for (Node* reader : readers_[id])
        steps[axis] = std::gcd(steps[axis], step_of_reader(*reader, id, axis));
    }
    return steps;
  }

  /// Every nth position of an operand that broadcasts against a result with those `steps`.
  ValueId every(ValueId id, const Shape& steps, int64_t source) {
    const Shape shape = graph_.values[id].shape;
    graph::Slice slice = graph::whole(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      slice.step[axis] = steps[steps.size() - shape.size() + axis];
      slice.count[axis] = ceil_div(shape[axis], slice.step[axis]);
    }
    return slice.count == shape ? id : graph_.add(slice, {id}, source);
  }

  void thin_out(Conv& conv, Node& node, const Shape& steps) {
    // A lowering's own steps stand right before its Conv, which can then only drop outputs.
    const bool is_plain = graph_.sources[node.source].lowering.empty();
    Shape input_steps(steps.size(), 1);
    for (std::size_t axis = kLeadingAxes; axis < steps.size(); ++axis) {
      Window& window = conv.windows[axis - kLeadingAxes];
      if (is_plain && window.kernel == 1 && !window.pads()) {
        input_steps[axis] = steps[axis];
        continue;
      }
      // As much of the step as leaves the stride legal. The output stage drops the rest.
      const int64_t room = std::min(window.kernel, limits_.stride) / window.stride;
      const int64_t skipped =
          is_plain ? largest_divisor(steps[axis], std::max<int64_t>(room, 1)) : 1;
      window.stride *= skipped;
      if (skipped == steps[axis]) continue;
      conv.keep_every.resize(conv.windows.size(), 1);
      conv.keep_every[axis - kLeadingAxes] *= steps[axis] / skipped;
    }
    node.inputs[Conv::kInput] = every(node.inputs[Conv::kInput], input_steps, node.source);
    ValueId& residual = node.inputs[Conv::kResidual];
    if (residual != kNoValue) residual = every(residual, steps, node.source);
  }

  void thin_out(Node& node, const Shape& steps) {
    if (auto* conv = std::get_if<Conv>(&node.primitive)) {
      thin_out(*conv, node, steps);
    } else if (auto* pool = std::get_if<graph::Pool>(&node.primitive)) {
      for (std::size_t axis = 0; axis < steps.size(); ++axis)
        pool->windows[axis].stride *= steps[axis];
    } else {
      for (ValueId& id : node.inputs) id = every(id, steps, node.source);
    }
    graph::Value value = graph_.values[node.output];
    for (std::size_t axis = 0; axis < steps.size(); ++axis)
      value.shape[axis] = ceil_div(value.shape[axis], steps[axis]);
    const ValueId thinned = graph_.add_value(std::move(value));
    for (Node* reader : readers_[node.output]) read_all(*reader, thinned, steps);
    graph_.thinned[std::exchange(node.output, thinned)] = {thinned, steps};
  }

  void read_all(Node& reader, ValueId thinned, const Shape& steps) const {
    reader.inputs[0] = thinned;
    for (std::size_t axis = kLeadingAxes; axis < steps.size(); ++axis) {
      if (auto* conv = std::get_if<Conv>(&reader.primitive)) {
        const std::size_t spatial = axis - kLeadingAxes;
        const int64_t from_stride = std::gcd(conv->windows[spatial].stride, steps[axis]);
        divide(conv->windows[spatial], from_stride);
        if (from_stride < steps[axis]) conv->keep_every[spatial] /= steps[axis] / from_stride;
      } else if (auto* slice = std::get_if<graph::Slice>(&reader.primitive)) {
        slice->first[axis] /= steps[axis];
        slice->step[axis] /= steps[axis];
      } else {
        divide((*windows_on_all_axes(reader.primitive))[axis], steps[axis]);
      }
    }
    const auto* slice = std::get_if<graph::StrideSlice>(&reader.primitive);
    if (slice != nullptr && slice->windows == std::vector<Window>(steps.size())) {
      reader = {
          graph::Reshape{graph_.values[thinned].shape}, {thinned}, reader.output, reader.source};
    }
  }

  graph::Graph& graph_;
  bool runs_large_strides_;
  WindowLimits limits_;
  std::deque<Node> done_;
  std::vector<std::vector<Node*>> readers_;  ///< By value, among those done.
  std::vector<bool> is_output_;
};

}  // namespace

void drop_unread_pixels(graph::Graph& graph, const isa::Hardware& hardware) {
  PixelDropper(graph, hardware).run();
}

}  // namespace stridesim::lowering
