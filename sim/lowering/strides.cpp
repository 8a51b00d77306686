#include "lowering/strides.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "lowering/stride_rules.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::Graph;
using graph::Node;
using graph::ValueId;

constexpr std::size_t kLeadingAxes = 2;  // Batch and channel.

class Rewriter {
 public:
  explicit Rewriter(Graph& graph) : graph_(graph) {}

  void rewrite(Node& node, Lowering lowering) {
    switch (lowering) {
      case Lowering::none: return;
      case Lowering::slice: return insert_slice(node, /*in_load=*/false);
      case Lowering::fused: return insert_slice(node, /*in_load=*/true);
      case Lowering::inflate: return inflate(node);
      case Lowering::subsample: return subsample(node);
      case Lowering::automatic: break;
    }
    throw InternalFault("no lowering was chosen");
  }

 private:
  void insert_slice(Node& node, bool in_load) {
    Conv& conv = std::get<Conv>(node.primitive);
    const bool pads = std::ranges::any_of(conv.windows, &Window::pads);
    graph::Pad pad{.before = Shape(kLeadingAxes),
                   .after = Shape(kLeadingAxes),
                   .value = static_cast<float>(conv.integer.input_zero_point)};
    graph::StrideSlice slice{std::vector<Window>(kLeadingAxes)};
    for (Window& window : conv.windows) {
      pad.before.push_back(window.pad_before);
      pad.after.push_back(window.pad_after);
      slice.windows.push_back(sliced(window).slice);
      window = sliced(window).conv;
    }
    ValueId& input = node.inputs[Conv::kInput];
    if (pads) input = insert(pad, input, node.source, in_load);
    input = insert(slice, input, node.source, in_load);
  }

  void inflate(Node& node) {
    graph::Pad zero_taps{.before = Shape(kLeadingAxes), .after = Shape(kLeadingAxes)};
    Conv& conv = std::get<Conv>(node.primitive);
    for (Window& window : conv.windows) {
      zero_taps.before.push_back(0);
      zero_taps.after.push_back(inflated(window).kernel - window.kernel);
      window = inflated(window);
    }
    ValueId& weights = node.inputs[Conv::kWeights];
    weights = pad_filters(weights, zero_taps, conv.integer.weight_zero_points, node.source);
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
    return graph_.add(graph::Elementwise{Function::add}, {padded, zeros}, source, type);
  }

  static void subsample(Node& node) {
    Conv& conv = std::get<Conv>(node.primitive);
    for (Window& window : conv.windows) {
      conv.keep_every.push_back(subsampled(window).keep_every);
      window = subsampled(window).conv;
    }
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
    graph_.nodes.back().in_load = in_load;
    if (!in_load) shareable_[input].push_back(graph_.nodes.size() - 1);
    return output;
  }

  Graph& graph_;
  std::map<ValueId, std::vector<std::size_t>> shareable_;  ///< Inserted nodes, by their input.
};

}  // namespace

bool has_large_stride(const Node& node) {
  const auto* conv = std::get_if<Conv>(&node.primitive);
  return conv != nullptr && std::ranges::any_of(conv->windows, &Window::has_large_stride);
}

void rewrite_strides(Graph& graph, const Chooser& choose) {
  Rewriter rewriter(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (has_large_stride(node)) {
      within(graph.describe_source(node.source), [&] {
        const Lowering lowering = choose(graph, node);
        graph.sources[node.source].lowering = name_of(lowering);
        graph.sources[node.source].windows = std::get<Conv>(node.primitive).windows;
        rewriter.rewrite(node, lowering);
      });
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace stridesim::lowering
