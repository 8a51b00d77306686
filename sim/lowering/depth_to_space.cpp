#include "lowering/depth_to_space.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::Node;
using graph::ValueId;

// The Conv, then the Reshape, Transpose and Reshape that a DepthToSpace is.
constexpr std::size_t kShuffleNodes = 4;

/// How a Conv's filters become square blocks of pixels.
struct Shuffle {
  int64_t size = 1;
  int64_t depth = 1;            ///< The channels of each pixel.
  bool channels_first = false;  ///< ONNX's mode CRD, which PyTorch's PixelShuffle has.

  std::vector<int64_t> filters_of_row(int64_t row) const {
    std::vector<int64_t> filters;
    for (int64_t pixel = row * size; pixel < (row + 1) * size; ++pixel) {
      for (int64_t channel = 0; channel < depth; ++channel)
        filters.push_back(channels_first ? channel * size * size + pixel : pixel * depth + channel);
    }
    return filters;
  }
};

bool can_split_filters(const graph::Graph& graph, const Node& node) {
  const auto* conv = std::get_if<Conv>(&node.primitive);
  if (conv == nullptr) return false;
  const ValueId bias = node.inputs[Conv::kBias];
  return conv->windows.size() == 2 && conv->groups == 1 && conv->spread.empty() &&
         std::ranges::none_of(conv->windows, &Window::has_large_stride) &&
         node.inputs[Conv::kResidual] == graph::kNoValue &&
         graph.values[node.inputs[Conv::kWeights]].constant &&
         (bias == graph::kNoValue || graph.values[bias].constant);
}

std::optional<Shuffle> shuffle_at(const graph::Graph& graph, std::span<const Node> nodes,
                                  const std::vector<int64_t>& readers) {
  if (nodes.size() < kShuffleNodes || !can_split_filters(graph, nodes[0])) return std::nullopt;
  const auto* transpose = std::get_if<graph::Transpose>(&nodes[2].primitive);
  if (transpose == nullptr || !std::holds_alternative<graph::Reshape>(nodes[1].primitive) ||
      !std::holds_alternative<graph::Reshape>(nodes[3].primitive))
    return std::nullopt;
  for (std::size_t i = 1; i < kShuffleNodes; ++i) {
    const ValueId between = nodes[i - 1].output;
    if (nodes[i].inputs[0] != between || readers[between] != 1) return std::nullopt;
  }
  const Shape& in = graph.values[nodes[0].output].shape;
  const Shape& blocks = graph.values[nodes[1].output].shape;
  const Shape& out = graph.values[nodes[3].output].shape;
  if (out.size() != in.size() || out[2] <= in[2]) return std::nullopt;
  const int64_t size = out[2] / in[2];
  const int64_t depth = out[1];
  if (out != Shape{in[0], depth, in[2] * size, in[3] * size}) return std::nullopt;
  if (blocks == Shape{in[0], size, size, depth, in[2], in[3]} &&
      transpose->order == Shape{0, 3, 4, 1, 5, 2})
    return Shuffle{size, depth, false};
  if (blocks == Shape{in[0], depth, size, size, in[2], in[3]} &&
      transpose->order == Shape{0, 1, 4, 2, 5, 3})
    return Shuffle{size, depth, true};
  return std::nullopt;
}

bool takes_no_more_passes(const Shuffle& shuffle, int64_t columns) {
  const int64_t row_filters = shuffle.size * shuffle.depth;
  return shuffle.size * ceil_div(row_filters, columns) ==
         ceil_div(shuffle.size * row_filters, columns);
}

template <class T>
void keep_only(std::vector<T>& list, const std::vector<int64_t>& filters) {
  if (list.empty()) return;
  const std::vector<T> all = std::exchange(list, {});
  for (const int64_t filter : filters) list.push_back(all.at(filter));
}

ValueId add_conv_of(graph::Graph& graph, const Node& node, const std::vector<int64_t>& filters) {
  Conv conv = std::get<Conv>(node.primitive);
  keep_only(conv.integer.scales, filters);
  keep_only(conv.integer.multipliers, filters);
  keep_only(conv.integer.weight_zero_points, filters);
  std::vector<ValueId> inputs = node.inputs;
  for (const Conv::Input list : {Conv::kWeights, Conv::kBias}) {
    if (inputs[list] == graph::kNoValue) continue;
    inputs[list] =
        graph.add(graph::Gather{.axis = 0, .indices = filters}, {inputs[list]}, node.source);
  }
  return graph.add(std::move(conv), std::move(inputs), node.source, graph.values[node.output].type);
}

void add_rows(graph::Graph& graph, const Node& conv, const Shuffle& shuffle, ValueId result) {
  std::vector<ValueId> rows;
  for (int64_t row = 0; row < shuffle.size; ++row)
    rows.push_back(add_conv_of(graph, conv, shuffle.filters_of_row(row)));
  ValueId y =
      graph.add(graph::Concat{.axis = 2, .interleaves = true}, std::move(rows), conv.source);

  // In a channels-last image, these only give the same bytes another shape.
  const Shape out = graph.values[result].shape;
  const Shape pixels{out[0], shuffle.size, shuffle.depth, out[2], out[3] / shuffle.size};
  y = graph.add(graph::Reshape{pixels}, {y}, conv.source);
  y = graph.add(graph::Transpose{{0, 2, 3, 4, 1}}, {y}, conv.source);
  graph.nodes.push_back({graph::Reshape{out}, {y}, result, conv.source});
}

}  // namespace

void fold_depth_to_space(graph::Graph& graph, int64_t columns) {
  const std::vector<int64_t> readers = count_readers(graph);
  std::vector<int64_t> nodes_of_source(graph.sources.size());
  for (const Node& node : graph.nodes) ++nodes_of_source[node.source];

  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  for (std::span<Node> rest = nodes; !rest.empty();) {
    const std::optional<Shuffle> shuffle = shuffle_at(graph, rest, readers);
    if (!shuffle || !takes_no_more_passes(*shuffle, columns)) {
      graph.nodes.push_back(std::move(rest.front()));
      rest = rest.subspan(1);
      continue;
    }
    add_rows(graph, rest[0], *shuffle, rest[kShuffleNodes - 1].output);
    for (const Node& gone : rest.subspan(1, kShuffleNodes - 1)) {
      if (--nodes_of_source[gone.source] == 0)
        graph.sources[gone.source].folded_into = rest[0].source;
    }
    rest = rest.subspan(kShuffleNodes);
  }
}

}  // namespace stridesim::lowering
