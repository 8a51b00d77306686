#include "lowering/output_phases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "graph/operators/building.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::kLeadingAxes;
using graph::ValueId;

constexpr int64_t kOutputPhaseLimit = 1 << 12;

class OutputPhases {
 public:
  OutputPhases(graph::Graph& graph, graph::Node node, const std::vector<graph::AxisRewrite>& axes,
               const std::function<void(graph::Node)>& append)
      : graph_(graph),
        node_(std::move(node)),
        axes_(axes),
        append_(append),
        result_(graph.values[node_.output]),
        places_(axes.size()) {}

  void run() {
    int64_t convs = 1;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) convs *= count(axis);
    if (convs > kOutputPhaseLimit) {
      throw Error("", fmt::format("its dilations give more than the limit of {} phases",
                                  kOutputPhaseLimit));
    }
    pad_short_axes();
    interleaved(0);
    graph_.nodes.back().output = node_.output;
  }

 private:
  Conv& conv() { return std::get<Conv>(node_.primitive); }
  ValueId& input() { return node_.inputs[Conv::kInput]; }

  int64_t count(std::size_t axis) const {
    return std::min(axes_[axis].output_phases, result_.shape[kLeadingAxes + axis]);
  }

  /// A phase must read some pixel. Where one might read only padding, the padding becomes pixels.
  void pad_short_axes() {
    const Shape shape = graph_.values[input()].shape;
    graph::Pad pad{Shape(shape.size()), Shape(shape.size()),
                   static_cast<float>(conv().integer.input_zero_point)};
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (!axes_[axis].has_output_phases()) continue;
      bool all_read = true;
      for (int64_t place = 0; place < count(axis); ++place)
        all_read = all_read && phase_at(axis, place).pixels > 0;
      if (all_read) continue;
      pad.before[kLeadingAxes + axis] = std::exchange(conv().windows[axis].pad_before, 0);
      pad.after[kLeadingAxes + axis] = std::exchange(conv().windows[axis].pad_after, 0);
    }
    if (pad.before != Shape(shape.size()) || pad.after != pad.before)
      input() = graph_.add(pad, {input()}, node_.source);
  }

  /// It reads `pixels` from `first`, a dilation apart.
  struct PhaseRead {
    Window window;
    int64_t first = 0;
    int64_t pixels = 0;
    int64_t outputs = 0;
  };

  PhaseRead phase_at(std::size_t axis, int64_t place) {
    const Window& whole = conv().windows[axis];
    const int64_t length = graph_.values[input()].shape[kLeadingAxes + axis];
    PhaseRead read{
        .window = axes_[axis].phase_window(),
        .outputs = ceil_div(result_.shape[kLeadingAxes + axis] - place, axes_[axis].output_phases)};
    const int64_t span = read.window.span(read.outputs);
    const int64_t start = place * whole.stride - whole.pad_before;
    read.window.pad_before = std::max<int64_t>(ceil_div(-start, whole.dilation), 0);
    read.first = start + read.window.pad_before * whole.dilation;
    read.pixels =
        std::min(span - read.window.pad_before, ceil_div(length - read.first, whole.dilation));
    read.window.pad_after = span - read.window.pad_before - read.pixels;
    return read;
  }

  /// All the phases of the axes from `axis` on, at the current ones of those before.
  ValueId interleaved(std::size_t axis) {
    if (axis == axes_.size()) return add_conv();
    std::vector<ValueId> phases;
    for (places_[axis] = 0; places_[axis] < count(axis); ++places_[axis])
      phases.push_back(interleaved(axis + 1));
    if (phases.size() == 1) return phases[0];
    return graph_.add(
        graph::Concat{static_cast<int64_t>(kLeadingAxes + axis), /*interleaves=*/true},
        std::move(phases), node_.source);
  }

  ValueId add_conv() {
    graph::Node node = node_;
    graph::Slice read = graph::whole(graph_.values[input()].shape);
    graph::Slice made = graph::whole(result_.shape);
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (!axes_[axis].has_output_phases()) continue;
      const PhaseRead phase = phase_at(axis, places_[axis]);
      const std::size_t at = kLeadingAxes + axis;
      std::get<Conv>(node.primitive).windows[axis] = phase.window;
      read.first[at] = phase.first;
      read.step[at] = conv().windows[axis].dilation;
      read.count[at] = phase.pixels;
      made.first[at] = places_[axis];
      made.step[at] = axes_[axis].output_phases;
      made.count[at] = phase.outputs;
    }
    node.inputs[Conv::kInput] = graph_.add(read, {input()}, node.source);
    ValueId& residual = node.inputs[Conv::kResidual];
    if (residual != graph::kNoValue) residual = graph_.add(made, {residual}, node.source);
    const ValueId output = node.output =
        graph_.add_value({made.count, result_.type, {}, result_.internal});
    append_(std::move(node));
    return output;
  }

  graph::Graph& graph_;
  graph::Node node_;
  const std::vector<graph::AxisRewrite>& axes_;
  const std::function<void(graph::Node)>& append_;
  graph::Value result_;
  Shape places_;  ///< The current phase along each axis.
};

}  // namespace

void append_output_phases(graph::Graph& graph, const graph::Node& conv,
                          const std::vector<graph::AxisRewrite>& axes,
                          const std::function<void(graph::Node)>& append) {
  OutputPhases(graph, conv, axes, append).run();
}

}  // namespace stridesim::lowering
