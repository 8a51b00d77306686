#include "compiler/bounds/operations.hpp"

#include <algorithm>

#include "compiler/steps/tiling.hpp"
#include "lowering/stored_weights.hpp"

namespace stridesim::compiler {
namespace {

Shape strides_of(const std::vector<Window>& windows) {
  Shape strides(windows.size());
  std::ranges::transform(windows, strides.begin(), &Window::stride);
  return strides;
}

isa::Product product_of(const graph::Graph& graph, const graph::Node& node, Shape pixels,
                        const isa::Hardware& hardware) {
  const auto& conv = std::get<graph::Conv>(node.primitive);
  pixels[1] = 1;
  // Dilated taps come together only in a sliced tile, and only a stride can get a tile sliced.
  const Window width = conv.windows.empty() ? Window{} : conv.windows.back();
  const int64_t row_taps = width.dilation == 1 || width.stride > 1 ? width.kernel : 1;
  const Shape& weights = graph.values[node.inputs[graph::Conv::kWeights]].shape;
  return {.pixels = element_count(pixels),
          .groups = conv.groups,
          .channels = weights[1],
          .filters = weights[0] / conv.groups,
          .tap_rows = element_count(kernel_of(conv.windows)) / row_taps,
          .row_taps = row_taps,
          .type = graph.values[node.inputs[graph::Conv::kInput]].type,
          .sparsity = lowering::sparsity_of(graph, node, hardware)};
}

isa::Rewrite rewrite_of(const graph::Graph& graph, const graph::Node& node, const Windowed& input) {
  const auto& conv = std::get<graph::Conv>(node.primitive);
  const std::vector<Window>& before = graph.sources[node.source].windows;
  isa::Rewrite rewrite{.input = graph.values[input.value].shape,
                       .kernel_before = kernel_of(before),
                       .stride_before = strides_of(before),
                       .kernel_after = kernel_of(conv.engine_windows()),
                       .stride_after = strides_of(conv.engine_windows())};
  for (std::size_t axis = 0; axis < input.windows.size(); ++axis) {
    rewrite.padded.push_back(input.windows[axis].padded(rewrite.input[axis]));
  }
  const graph::ValueId operand = node.inputs[graph::Conv::kInput];
  rewrite.sliced = operand == input.value ? rewrite.padded : graph.values[operand].shape;
  // Where the layer before makes only the pixels that are read, it has done the slicing.
  const Shape& whole = graph.sources[node.source].input;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (whole[axis] > rewrite.padded[axis])
      rewrite.input[axis] = rewrite.padded[axis] = whole[axis];
  }
  return rewrite;
}

}  // namespace

void add_operations(const graph::Graph& graph, const Producers& producers, const graph::Node& node,
                    const isa::Hardware& hardware, isa::Layer& layer) {
  const int64_t outputs = element_count(graph.values[node.output].shape);
  if (std::holds_alternative<graph::Conv>(node.primitive)) {
    const Windowed input = conv_input(graph, producers, node);
    layer.work.products.push_back(product_of(graph, node, input.outputs, hardware));
    if (!layer.lowering.empty() && !layer.rewrite) layer.rewrite = rewrite_of(graph, node, input);
  } else if (const auto* pool = std::get_if<graph::Pool>(&node.primitive)) {
    layer.work.vector_elements += saturating_mul(outputs, element_count(kernel_of(pool->windows)));
  } else if (const auto* sort = std::get_if<graph::Sort>(&node.primitive)) {
    // Every element of a row but one must lose a comparison.
    const Shape& input = graph.values[node.inputs[0]].shape;
    layer.work.vector_elements += element_count(input) - outputs / sort->ranking.keep;
  } else if (const auto* resample = std::get_if<graph::Resample>(&node.primitive)) {
    if (!resample->interpolates()) return;  // The DMA can pick pixels too.
    Shape made = shape_read(*resample, graph.values[node.inputs[0]].shape);
    for (const auto& filter : resample->filters) {
      made[filter->axis] = filter->outputs();
      layer.work.vector_elements += saturating_mul(element_count(made), filter->taps);
    }
  } else if (std::holds_alternative<graph::Elementwise>(node.primitive)) {
    layer.work.vector_elements += outputs;
  }
}

}  // namespace stridesim::compiler
