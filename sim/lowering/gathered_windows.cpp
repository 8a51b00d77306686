#include "lowering/gathered_windows.hpp"

#include <optional>
#include <utility>

namespace stridesim::lowering {
namespace {

/// The window whose taps `indices` lists, if it lists those of every window that fits `length`.
std::optional<Window> window_behind(const std::vector<int64_t>& indices, int64_t length) {
  const int64_t count = std::ssize(indices);
  if (count < 2) return std::nullopt;
  Window window{.dilation = indices[1]};
  while (window.kernel < count && indices[window.kernel] == window.kernel * window.dilation) {
    ++window.kernel;
  }
  if (window.kernel == count) {
    window = {.stride = window.dilation};
  } else {
    window.stride = indices[window.kernel];
  }
  if (window.dilation < 1 || window.stride < 1 || window.outputs(length) * window.kernel != count) {
    return std::nullopt;
  }
  for (int64_t i = 0; i < count; ++i) {
    const int64_t tap = i / window.kernel * window.stride + i % window.kernel * window.dilation;
    if (indices[i] != tap) return std::nullopt;
  }
  return window;
}

/// The slice that the latest node is, if `gather` alone reads it and can join it.
graph::StrideSlice* slice_to_join(graph::Graph& graph, const graph::Node& gather,
                                  const std::vector<int64_t>& readers) {
  if (graph.nodes.empty()) return nullptr;
  graph::Node& latest = graph.nodes.back();
  auto* slice = std::get_if<graph::StrideSlice>(&latest.primitive);
  const bool joins = slice != nullptr && latest.output == gather.inputs[0] &&
                     readers[latest.output] == 1 &&
                     slice->windows[std::get<graph::Gather>(gather.primitive).axis] == Window{};
  return joins ? slice : nullptr;
}

}  // namespace

void recognise_gathered_windows(graph::Graph& graph) {
  const std::vector<int64_t> readers = count_readers(graph);
  std::vector<int64_t> nodes_of_source(graph.sources.size());
  for (const graph::Node& node : graph.nodes) ++nodes_of_source[node.source];

  for (graph::Node& node : std::exchange(graph.nodes, {})) {
    const auto* gather = std::get_if<graph::Gather>(&node.primitive);
    const Shape& shape = graph.values[node.inputs[0]].shape;
    const std::optional<Window> window = gather != nullptr && nodes_of_source[node.source] == 1
                                             ? window_behind(gather->indices, shape[gather->axis])
                                             : std::nullopt;
    if (!window) {
      graph.nodes.push_back(std::move(node));
    } else if (graph::StrideSlice* earlier = slice_to_join(graph, node, readers)) {
      earlier->windows[gather->axis] = *window;
      graph.nodes.back().output = node.output;
      graph.sources[node.source].folded_into = graph.nodes.back().source;
    } else {
      graph::StrideSlice slice{std::vector<Window>(shape.size())};
      slice.windows[gather->axis] = *window;
      graph.nodes.push_back({slice, node.inputs, node.output, node.source});
    }
  }
}

}  // namespace stridesim::lowering
