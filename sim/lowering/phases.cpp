#include "lowering/phases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "graph/operators/building.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::kLeadingAxes;
using graph::ValueId;

constexpr int64_t kPhaseLimit = 1 << 16;

/// Some outputs along one axis, as a Conv with stride 1 over the input as it is.
struct Phase {
  int64_t outputs = 1;
  int64_t first_input = 0;  ///< Under the first tap of the first output. It may lie in the padding.
  int64_t dilation = 1;
  int64_t taps = 1;
  int64_t tap_step = 1;
  bool is_empty =
      false;  ///< No tap meets the input, so its windows lie in padding and leave the bias.
  Shape first_taps{0};  ///< Several if phases share their windows, and lie side by side as filters.
};

Phase empty_phase(int64_t outputs) {
  return {.outputs = outputs, .first_input = -outputs, .is_empty = true};
}

/// The outputs `place`, `place` + `spread`, and so on.
Phase phase_at(int64_t place, const Window& window, int64_t spread, int64_t outputs) {
  const int64_t common = std::gcd(spread, window.dilation);
  Phase phase{.outputs = ceil_div(outputs - place, spread),
              .dilation = window.dilation / common,
              .tap_step = spread / common};
  for (int64_t tap = 0; tap < std::min(window.kernel, phase.tap_step); ++tap) {
    const int64_t position = place + tap * window.dilation - window.pad_before;
    if (position % spread != 0) continue;
    phase.first_input = position / spread;
    phase.taps = ceil_div(window.kernel - tap, phase.tap_step);
    phase.first_taps = {tap};
    return phase;
  }
  return empty_phase(phase.outputs);
}

template <class T>
void repeat_list(std::vector<T>& list, int64_t times) {
  const std::vector<T> once = list;
  for (int64_t turn = 1; turn < times; ++turn) list.insert(list.end(), once.begin(), once.end());
}

class PhaseSplitter {
 public:
  PhaseSplitter(graph::Graph& graph, const graph::Node& node)
      : graph_(graph),
        node_(node),
        conv_(std::get<Conv>(node.primitive)),
        result_(graph.values[node.output]) {}

  void run() {
    const std::size_t width = conv_.windows.size() - 1;
    const Window& window = conv_.windows[width];
    const int64_t spread = conv_.spread[width];
    // Phases that lie side by side fill the array's columns, and write whole rows.
    const bool shares_windows = spread > 1 && conv_.groups == 1 && window.dilation == 1 &&
                                window.kernel % spread == 0 && window.pad_before < window.kernel;
    phases_.resize(conv_.windows.size());
    if (shares_windows) {
      add_side_by_side(window, spread);
    } else {
      interleaved(0, phases_.size());
    }
    graph_.nodes.back().output = node_.output;
  }

 private:
  Shape shape(ValueId id) const { return graph_.values[id].shape; }
  int64_t outputs(std::size_t axis) const { return result_.shape[kLeadingAxes + axis]; }
  int64_t phase_count(std::size_t axis) const {
    return std::min(conv_.spread[axis], outputs(axis));
  }

  ValueId add(graph::Primitive primitive, std::vector<ValueId> operands) {
    return graph_.add(std::move(primitive), std::move(operands), node_.source);
  }

  ValueId sliced(ValueId id, const graph::Slice& slice) {
    return slice.count == shape(id) ? id : add(slice, {id});
  }

  ValueId joined(graph::Concat concat, std::vector<ValueId> parts) {
    return parts.size() == 1 ? parts[0] : add(concat, std::move(parts));
  }

  /// All the phases of the axes from `axis` to `end`, at the current ones of the other axes.
  ValueId interleaved(std::size_t axis, std::size_t end) {
    if (axis == end) return add_conv();
    std::vector<ValueId> parts;
    for (int64_t place = 0; place < phase_count(axis); ++place) {
      phases_[axis] = phase_at(place, conv_.windows[axis], conv_.spread[axis], outputs(axis));
      // What is empty along one axis need not be split along the others.
      for (std::size_t inner = axis + 1; inner < end; ++inner)
        phases_[inner] = empty_phase(outputs(inner));
      parts.push_back(phases_[axis].is_empty ? add_conv() : interleaved(axis + 1, end));
    }
    return joined({static_cast<int64_t>(kLeadingAxes + axis), /*interleaves=*/true},
                  std::move(parts));
  }

  void add_side_by_side(const Window& window, int64_t spread) {
    const int64_t cropped = window.kernel - 1 - window.pad_before;
    const int64_t skipped = cropped % spread;
    Phase& phase = phases_.back() = {.outputs = ceil_div(skipped + result_.shape.back(), spread),
                                     .first_input = cropped / spread - (window.kernel / spread - 1),
                                     .taps = window.kernel / spread,
                                     .tap_step = spread,
                                     .first_taps = {}};
    for (int64_t place = 0; place < spread; ++place) phase.first_taps.push_back(spread - 1 - place);
    ValueId y = interleaved(0, phases_.size() - 1);

    // In a channels-last image, these only give the same bytes another shape.
    Shape sizes = result_.shape;
    sizes.back() = phase.outputs;
    sizes.insert(sizes.begin() + 1, spread);
    std::vector<int64_t> order = graph::first_positions(std::ssize(sizes));
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    y = add(graph::Transpose{order}, {add(graph::Reshape{sizes}, {y})});
    sizes = result_.shape;
    sizes.back() = phase.outputs * spread;
    graph::Slice kept = graph::whole(result_.shape);
    kept.first.back() = skipped;
    sliced(add(graph::Reshape{sizes}, {y}), kept);
  }

  /// One channel of padding is then enough.
  bool is_empty() const { return std::ranges::any_of(phases_, &Phase::is_empty); }

  ValueId phase_weights() {
    const ValueId weights = node_.inputs[Conv::kWeights];
    graph::Slice taps = graph::whole(shape(weights));
    for (std::size_t axis = 0; axis < phases_.size(); ++axis) {
      taps.first[kLeadingAxes + axis] = phases_[axis].first_taps[0];
      taps.step[kLeadingAxes + axis] = phases_[axis].tap_step;
      taps.count[kLeadingAxes + axis] = phases_[axis].taps;
    }
    if (is_empty()) taps.count[1] = 1;
    std::vector<ValueId> parts;
    for (const int64_t first : phases_.back().first_taps) {
      taps.first.back() = first;
      parts.push_back(sliced(weights, taps));
    }
    return joined({}, std::move(parts));
  }

  ValueId add_conv() {
    if (++convs_ > kPhaseLimit)
      throw Error("",
                  fmt::format("its strides give more than the limit of {} phases", kPhaseLimit));
    Conv conv = conv_;
    conv.spread.clear();
    const ValueId input = node_.inputs[Conv::kInput];
    graph::Slice read = graph::whole(shape(input));
    graph::Slice kept = graph::whole(result_.shape);
    for (std::size_t axis = 0; axis < phases_.size(); ++axis) {
      const Phase& phase = phases_[axis];
      const std::size_t at = kLeadingAxes + axis;
      Window& window = conv.windows[axis] = {.kernel = phase.taps, .dilation = phase.dilation};
      const int64_t end = phase.first_input + window.span(phase.outputs);
      // Windows that lie wholly in the padding still need a position of the input beside them.
      read.first[at] = std::clamp<int64_t>(phase.first_input, 0, read.count[at] - 1);
      const int64_t read_end = std::clamp(end, read.first[at] + 1, read.count[at]);
      read.count[at] = read_end - read.first[at];
      window.pad_before = std::max<int64_t>(-phase.first_input, 0);
      window.pad_after = std::max<int64_t>(end - read_end, 0);
      kept.first[at] = std::max<int64_t>(phase.first_input - read.first[at], 0);
      kept.count[at] = phase.outputs;
    }
    if (is_empty()) conv.groups = read.count[1] = 1;
    const int64_t copies = std::ssize(phases_.back().first_taps);
    kept.count[1] *= copies;
    repeat_list(conv.integer.scales, copies);
    repeat_list(conv.integer.multipliers, copies);
    repeat_list(conv.integer.weight_zero_points, copies);
    ValueId bias = node_.inputs[Conv::kBias];
    if (bias != graph::kNoValue) bias = joined({}, std::vector(copies, bias));
    const ValueId part = sliced(input, read);
    return sliced(graph_.add(conv, {part, phase_weights(), bias, graph::kNoValue}, node_.source,
                             result_.type),
                  kept);
  }

  graph::Graph& graph_;
  const graph::Node& node_;
  const Conv& conv_;
  graph::Value result_;
  int64_t convs_ = 0;
  std::vector<Phase> phases_;  ///< The current one along each spatial axis.
};

}  // namespace

void run_by_phases(graph::Graph& graph) {
  for (graph::Node& node : std::exchange(graph.nodes, {})) {
    const auto* conv = std::get_if<Conv>(&node.primitive);
    if (conv == nullptr || conv->spread.empty()) {
      graph.nodes.push_back(std::move(node));
    } else {
      within(graph.describe_source(node.source), [&] { PhaseSplitter(graph, node).run(); });
    }
  }
}

}  // namespace stridesim::lowering
