#include "lowering/conv_rewrites.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "graph/operators/building.hpp"
#include "lowering/output_phases.hpp"

namespace stridesim::lowering {
namespace {

using graph::AxisRewrite;
using graph::Conv;
using graph::Graph;
using graph::Node;
using graph::ValueId;

using Axes = std::vector<AxisRewrite>;

/// One step for each axis of the tensor. It leaves the leading axes alone.
template <class Step>
std::vector<Step> every_axis(const Axes& axes, Step AxisRewrite::*step) {
  std::vector<Step> steps(graph::kLeadingAxes);
  for (const AxisRewrite& axis : axes) steps.push_back(axis.*step);
  return steps;
}

class Rewriter {
 public:
  Rewriter(Graph& graph, const WindowLimits& limits) : graph_(graph), limits_(limits) {}

  /// Appends the node to the graph, after whatever its rewrite inserts.
  void append(Node node, const Method& method) {
    const Chain chain = chain_of(method, std::get<Conv>(node.primitive).windows, limits_);
    if (chain.any(&AxisRewrite::has_output_phases)) {
      return append_output_phases(graph_, node, chain.axes,
                                  [&](Node each) { append(std::move(each), method); });
    }
    rewrite(node, chain, method);
    graph_.nodes.push_back(std::move(node));
  }

 private:
  void rewrite(Node& node, const Chain& chain, const Method& method) {
    Conv& conv = std::get<Conv>(node.primitive);
    const Axes& axes = chain.axes;
    ValueId& input = node.inputs[Conv::kInput];
    ValueId& weights = node.inputs[Conv::kWeights];

    if (chain.any(&AxisRewrite::pads)) {
      const graph::Pad pad{every_axis(axes, &AxisRewrite::pad_before),
                           every_axis(axes, &AxisRewrite::pad_after),
                           static_cast<float>(conv.integer.input_zero_point)};
      input = insert(pad, input, node.source, method.in_load);
    }
    if (chain.any(&AxisRewrite::slices)) {
      const graph::StrideSlice slice{every_axis(axes, &AxisRewrite::slice)};
      input = insert(slice, input, node.source, method.in_load);
    }
    if (chain.any(&AxisRewrite::grows_filters))
      weights = grown_filters(weights, axes, conv.integer.weight_zero_points, node.source);
    std::ranges::transform(axes, conv.windows.begin(), &AxisRewrite::conv);
    if (chain.any(&AxisRewrite::drops_outputs)) {
      for (const AxisRewrite& axis : axes) conv.keep_every.push_back(axis.keep_every);
    }
    if (chain.any(&AxisRewrite::has_parts)) {
      for (const AxisRewrite& axis : axes) conv.parts.push_back(axis.parts);
    }
  }

  /// Taps that move apart take their zeros from one more at the end.
  ValueId grown_filters(ValueId weights, const Axes& axes, const std::vector<int64_t>& zero_points,
                        int64_t source) {
    const Shape before = graph_.values[weights].shape;
    Shape added = every_axis(axes, &AxisRewrite::zero_taps);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].tap_spacing > 1) added[graph::kLeadingAxes + i] = 1;
    }
    weights = pad_filters(weights, {Shape(added.size()), added}, zero_points, source);
    for (std::size_t axis = graph::kLeadingAxes; axis < before.size(); ++axis) {
      const AxisRewrite& along = axes[axis - graph::kLeadingAxes];
      if (along.tap_spacing == 1) continue;
      graph::check_position_count(along.conv.kernel);
      graph::Gather spread{static_cast<int64_t>(axis), Shape(along.conv.kernel, before[axis])};
      for (int64_t tap = 0; tap < before[axis]; ++tap)
        spread.indices[tap * along.tap_spacing] = tap;
      weights = graph_.add(std::move(spread), {weights}, source);
    }
    return weights;
  }

  /// Pads each filter with its own zero point, if there are any.
  ValueId pad_filters(ValueId weights, const graph::Pad& pad,
                      const std::vector<int64_t>& zero_points, int64_t source) {
    if (zero_points.empty()) return graph_.add(pad, {weights}, source);
    const ElementType type = graph_.values[weights].type;
    Shape column(pad.before.size(), 1);
    column[0] = std::ssize(zero_points);
    const ValueId zeros = graph_.add_constant(
        Tensor::from_integers(column, zero_points).converted(ElementType::int32));
    const ValueId centred = graph_.add(graph::Elementwise{Function::subtract}, {weights, zeros},
                                       source, ElementType::int32);
    const ValueId padded = graph_.add(pad, {centred}, source);
    const ValueId result =
        graph_.add(graph::Elementwise{Function::add}, {padded, zeros}, source, type);
    graph_.values[result].stored = graph_.values[weights].stored;
    return result;
  }

  /// A step of its own is shared with an earlier Conv that needed the same.
  template <class Step>
  ValueId insert(const Step& step, ValueId input, int64_t source, bool in_load) {
    for (const std::size_t position : shareable_[input]) {
      const Step* earlier = std::get_if<Step>(&graph_.nodes[position].primitive);
      if (!in_load && earlier != nullptr && *earlier == step) return graph_.nodes[position].output;
    }
    const ValueId output = graph_.add(step, {input}, source);
    if (graph_.values[output].constant) return output;
    graph_.nodes.back().serves_conv = true;
    graph_.nodes.back().in_load = in_load;
    if (!in_load) shareable_[input].push_back(graph_.nodes.size() - 1);
    return output;
  }

  Graph& graph_;
  WindowLimits limits_;
  std::map<ValueId, std::vector<std::size_t>> shareable_;  ///< Inserted nodes, by their input.
};

}  // namespace

bool needs_lowering(const Node& node, const WindowLimits& limits) {
  const auto* conv = std::get_if<Conv>(&node.primitive);
  return conv != nullptr && needs_lowering(conv->windows, limits);
}

void rewrite_convs(Graph& graph, const WindowLimits& limits, const Chooser& choose) {
  Rewriter rewriter(graph, limits);
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (!needs_lowering(node, limits)) {
      graph.nodes.push_back(std::move(node));
      continue;
    }
    within(graph.describe_source(node.source), [&] {
      const Method* method = find_method(choose(node));
      ensure(method != nullptr, "no lowering was chosen");
      graph::SourceNode& source = graph.sources[node.source];
      source.lowering = method->name;
      source.windows = std::get<Conv>(node.primitive).windows;
      source.input = graph.values[node.inputs[Conv::kInput]].shape;
      rewriter.append(std::move(node), *method);
    });
  }
}

bool reorders_float_sums(const Graph& lowered, const Node& node) {
  const auto* conv = std::get_if<Conv>(&node.primitive);
  return conv != nullptr && !conv->parts.empty() &&
         is_float(lowered.values[node.inputs[Conv::kInput]].type) &&
         !std::ranges::is_sorted(tap_order(conv->windows, conv->parts));
}

}  // namespace stridesim::lowering
