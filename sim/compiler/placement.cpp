#include "compiler/placement.hpp"

#include <algorithm>

#include "base/error.hpp"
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

/// The SRAM that kept tensors must leave to tile buffers: enough for the smallest tiles of any
/// step, and a share of the whole for the steps that Residency does not weigh.
int64_t reserve_bytes(const isa::Hardware& hardware) {
  const int64_t block_bytes =
      (hardware.conv_rows + 4) * (hardware.conv_cols + 4) * bytes_of(ElementType::fp32);
  return std::max({hardware.sram_bytes / 8, 4 * block_bytes, int64_t{4096}});
}

}  // namespace

Placement::Placement(const graph::Graph& graph, Assembler& assembler)
    : graph_(graph),
      assembler_(assembler),
      views_(graph.values.size()),
      readers_left_(count_readers(graph)),
      channels_whole_(graph.values.size(), true),
      residency_(graph, assembler.hardware()) {
  for (const graph::Node& node : graph.nodes) {
    if (keeps_channels_whole(node)) continue;
    channels_whole_[node.output] = false;
    for (const ValueId input : node.inputs) channels_whole_[input] = false;
  }
  for (const graph::Node& node : graph.nodes) {
    if (std::holds_alternative<graph::Conv>(node.primitive))
      channels_whole_[node.inputs[graph::Conv::kWeights]] = false;
  }
  place_inputs();
}

// An image is channels-last. Three axes may be a 1-D image or a batch of matrices.
void Placement::place_inputs() {
  std::vector<bool> is_image(graph_.values.size());
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    if (std::holds_alternative<graph::Conv>(node->primitive) ||
        (is_image[node->output] && !may_be_view(*node))) {
      is_image[node->inputs[0]] = true;
    }
  }
  for (const graph::Terminal& input : graph_.inputs) {
    const graph::Value& value = graph_.values[input.value];
    const std::size_t rank = value.shape.size();
    const bool image = rank > 3 || is_image[input.value];
    views_[input.value] = in_memory(input.value, image ? channels_last(rank) : row_major(rank));
  }
}

View Placement::of(ValueId id, const AxisOrder& order) {
  std::optional<View>& view = views_[id];
  if (!view) {
    const graph::Value& value = graph_.values[id];
    const std::size_t rank = value.shape.size();
    view = place_constant(id, value.type, order.size() == rank ? order : row_major(rank));
  }
  return *view;
}

View Placement::place_constant(ValueId id, ElementType type, const AxisOrder& order) {
  const graph::Value& value = graph_.values[id];
  ensure(value.constant.has_value(), "a value is read while it has no place");
  View view = View::packed(isa::Space::memory, 0, type, value.shape, order);
  const StridedCopy copy = copy_between(view.shape, bytes_of(type),
                                        dense_pitches(view.shape, bytes_of(type)), view.pitches);
  view.address = assembler_.add_segment(
      view.bytes(), [constant = *value.constant, type, copy](std::span<std::byte> memory) {
        perform(copy, constant.get().converted(type).data(), memory.data());
      });
  return view;
}

View Placement::create(ValueId id, const AxisOrder& order) {
  const graph::Value& value = graph_.values[id];
  std::optional<View> view;
  if (residency_.may_keep(id)) view = in_sram(value.shape, value.type, order);
  if (!view || !residency_.pays_to_keep(id, assembler_.sram().working_bytes())) {
    view = in_memory(id, order);
  }
  assign(id, *view);
  return *view;
}

View Placement::create_temporary(const Shape& shape, ElementType type, const AxisOrder& order) {
  std::optional<View> view = in_sram(shape, type, order);
  return view ? *std::move(view) : in_memory(shape, type, order);
}

void Placement::assign(ValueId id, View view) {
  if (view.in_sram()) residency_.note_kept(id);
  views_[id] = std::move(view);
}

std::optional<View> Placement::in_sram(const Shape& shape, ElementType type,
                                       const AxisOrder& order) {
  const isa::Hardware& hardware = assembler_.hardware();
  View view = View::packed(isa::Space::sram, 0, type, shape, order);
  if (hardware.sram_keeps_tensors) {
    view.lease = assembler_.sram().keep(view.bytes(), reserve_bytes(hardware));
  }
  if (!view.lease) return std::nullopt;
  view.address = view.lease->first;
  return view;
}

bool Placement::may_overwrite(ValueId operand, ValueId result) const {
  const std::optional<View>& view = views_[operand];
  return view && view->lease.use_count() == 1 && readers_left_[operand] == 1 &&
         residency_.may_keep(result);
}

void Placement::finish(const graph::Node& node) {
  for (const ValueId input : node.inputs) {
    if (input != graph::kNoValue && --readers_left_[input] == 0) views_[input].reset();
  }
  if (readers_left_[node.output] == 0) views_[node.output].reset();
}

isa::Port Placement::port(const graph::Terminal& terminal) {
  const View view = of(terminal.value);
  isa::Port port{terminal.name, view.shape,   terminal.model_type,
                 view.type,     view.address, view.pitches};
  if (view.planes) {
    const View blocked = view.split(view.planes->axis, view.planes->channels);
    port.pitches = blocked.pitches;
    port.blocked_shape = blocked.shape;
  }
  return port;
}

View Placement::in_memory(ValueId id, const AxisOrder& order) {
  const View view = in_memory(graph_.values[id].shape, graph_.values[id].type, order);
  return channels_whole_[id] ? view.in_planes(assembler_.hardware().memory_channel_block) : view;
}

View Placement::in_memory(const Shape& shape, ElementType type, const AxisOrder& order) {
  View view = View::packed(isa::Space::memory, 0, type, shape, order);
  view.address = assembler_.allocate_memory(view.bytes());
  return view;
}

}  // namespace stridesim::compiler
