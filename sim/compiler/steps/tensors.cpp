#include "compiler/steps/tensors.hpp"

#include <algorithm>
#include <utility>

#include "base/overloaded.hpp"
#include "base/strided.hpp"

namespace stridesim::compiler {
namespace {

using graph::ValueId;

/// Whether a node only ever moves plain ranges of channels, as the channel-blocked layout needs.
bool keeps_channels_whole(const graph::Node& node) {
  const auto passes_channels = [](const auto& step) {
    return step.windows.size() > 1 && step.windows[1] == Window{};
  };
  return std::visit(
      Overloaded{[](const graph::Conv&) { return true; },
                 [](const graph::Elementwise&) { return true; },
                 [&](const graph::Pool& pool) { return passes_channels(pool); },
                 [&](const graph::StrideSlice& slice) { return passes_channels(slice); },
                 [](const graph::Pad& pad) {
                   return pad.before.size() > 1 && pad.before[1] + pad.after[1] == 0;
                 },
                 [](const auto&) { return false; }},
      node.primitive);
}

}  // namespace

bool may_be_view(const graph::Node& node) {
  return std::holds_alternative<graph::Reshape>(node.primitive) ||
         std::holds_alternative<graph::Transpose>(node.primitive) ||
         std::holds_alternative<graph::Slice>(node.primitive);
}

Tensors::Tensors(const graph::Graph& graph, const isa::Hardware& hardware, Outline& outline)
    : graph_(graph),
      hardware_(hardware),
      outline_(outline),
      channels_whole_(graph.values.size(), true) {
  outline.views.resize(graph.values.size());
  for (const graph::Node& node : graph.nodes) {
    if (std::holds_alternative<graph::Conv>(node.primitive)) {
      channels_whole_[node.inputs[graph::Conv::kWeights]] = false;
    }
    if (keeps_channels_whole(node)) continue;
    channels_whole_[node.output] = false;
    for (const ValueId input : node.inputs) channels_whole_[input] = false;
  }
  lay_out_inputs();
}

// An image is channels-last. Three axes may be a 1-D image or a batch of matrices.
void Tensors::lay_out_inputs() {
  std::vector<bool> is_image(graph_.values.size());
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    if (std::holds_alternative<graph::Conv>(node->primitive) ||
        (is_image[node->output] && !may_be_view(*node))) {
      is_image[node->inputs[0]] = true;
    }
  }
  const std::vector<int64_t> readers = count_readers(graph_);
  for (const graph::Terminal& input : graph_.inputs) {
    const std::size_t rank = graph_.values[input.value].shape.size();
    const AxisOrder order =
        rank > 3 || is_image[input.value] ? channels_last(rank) : row_major(rank);
    // An input that nothing reads must not move the other tensors.
    assign(input.value, image(input.value, order, /*in_source=*/readers[input.value] > 0));
  }
}

View Tensors::of(ValueId id, const AxisOrder& order) {
  std::optional<View>& view = outline_.views[id];
  if (!view) {
    const graph::Value& value = graph_.values[id];
    const std::size_t rank = value.shape.size();
    view = constant(id, value.type, order.size() == rank ? order : row_major(rank));
  }
  return *view;
}

View Tensors::constant(ValueId id, ElementType type, const AxisOrder& order) {
  const graph::Value& value = graph_.values[id];
  ensure(value.constant.has_value(), "a value is read before it is made");
  View view = add_storage(value.shape, type, order, /*in_source=*/true);
  outline_.storages.back().fill = [constant = *value.constant, view](std::span<std::byte> memory) {
    const int64_t size = bytes_of(view.type);
    perform(copy_between(view.shape, size, dense_pitches(view.shape, size), view.pitches),
            constant.get().converted(view.type).data(), memory.data());
  };
  return view;
}

std::optional<View> Tensors::list(std::vector<double> entries, ElementType type) {
  if (entries.empty()) return std::nullopt;
  View view = add_storage({std::ssize(entries)}, type, {0}, /*in_source=*/true);
  outline_.storages.back().fill = [list = std::move(entries), type](std::span<std::byte> memory) {
    const Tensor tensor = Tensor::from_reals(type, {std::ssize(list)}, {list.begin(), list.end()});
    std::copy_n(tensor.data(), tensor.size_bytes(), memory.data());
  };
  return view;
}

View Tensors::weights(int64_t count, int64_t source_count, ElementType type) {
  View view = add_storage({count}, type, {0}, /*in_source=*/true);
  outline_.storages.back().source_bytes = source_count * bytes_of(type);
  return view;
}

View Tensors::result(const graph::Node& node, const AxisOrder& order) {
  std::optional<View>& view = outline_.views[node.output];
  if (!view) {
    view = image(node.output, order, /*in_source=*/!node.serves_conv);
    outline_.storages.back().may_keep = hardware_.sram_keeps_tensors;
  }
  return *view;
}

View Tensors::temporary(const Shape& shape, ElementType type, const AxisOrder& order) {
  View view = add_storage(shape, type, order, /*in_source=*/false);
  outline_.storages.back().may_keep = hardware_.sram_keeps_tensors;
  return view;
}

View Tensors::image(ValueId id, const AxisOrder& order, bool in_source) {
  const View view = add_storage(graph_.values[id].shape, graph_.values[id].type, order, in_source);
  return channels_whole_[id] ? view.in_planes(hardware_.memory_channel_block) : view;
}

View Tensors::add_storage(const Shape& shape, ElementType type, const AxisOrder& order,
                          bool in_source) {
  View view = View::packed(isa::Space::memory, 0, type, shape, order);
  view.storage = std::ssize(outline_.storages);
  outline_.storages.push_back(
      {.bytes = view.bytes(), .source_bytes = in_source ? view.bytes() : 0});
  return view;
}

}  // namespace stridesim::compiler
