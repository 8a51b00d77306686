#include "compiler/steps/tensors.hpp"

#include <algorithm>
#include <utility>

#include "base/overloaded.hpp"
#include "base/strided.hpp"
#include "compiler/steps/layouts.hpp"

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
                 [](const graph::Resample& resample) {
                   // One that only picks pixels is a copy, like a Gather.
                   return resample.interpolates() &&
                          std::ranges::none_of(resample.filters,
                                               [](const auto& each) { return each->axis == 1; });
                 },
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

std::vector<std::optional<View>> places_in(const View& result, const graph::Node& concat,
                                           const graph::Graph& graph) {
  const auto [axis, interleaves] = std::get<graph::Concat>(concat.primitive);
  std::vector<std::optional<View>> places;
  int64_t position = 0;
  for (const ValueId id : concat.inputs) {
    const int64_t length = graph.values[id].shape[axis];
    places.emplace_back();
    if (length > 0)
      places.back() =
          result.every(axis, position, interleaves ? std::ssize(concat.inputs) : 1, length);
    position += interleaves ? 1 : length;
  }
  return places;
}

Tensors::Tensors(const graph::Graph& graph, const isa::Hardware& hardware, Outline& outline)
    : graph_(graph),
      hardware_(hardware),
      outline_(outline),
      readers_(count_readers(graph)),
      parts_(graph.values.size()),
      only_readers_(graph.values.size()),
      is_output_(graph.values.size()),
      is_image_(graph.values.size()),
      channels_whole_(graph.values.size(), true) {
  outline.views.resize(graph.values.size());
  for (const graph::Node& node : graph.nodes) {
    if (std::holds_alternative<graph::Conv>(node.primitive)) {
      channels_whole_[node.inputs[graph::Conv::kWeights]] = false;
    }
    for (std::size_t i = 0;
         i < node.inputs.size() && std::holds_alternative<graph::Concat>(node.primitive); ++i) {
      if (parts_[node.inputs[i]].concat == nullptr) parts_[node.inputs[i]] = {&node, i};
    }
    if (readers_[node.inputs[0]] == 1) only_readers_[node.inputs[0]] = &node;
    if (keeps_channels_whole(node)) continue;
    channels_whole_[node.output] = false;
    for (const ValueId input : node.inputs) channels_whole_[input] = false;
  }
  for (const graph::Terminal& output : graph.outputs) is_output_[output.value] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const bool overwrites = std::holds_alternative<graph::Overwrite>(node->primitive);
    if (is_output_[node->output] && (overwrites || may_be_view(*node)))
      is_output_[node->inputs[0]] = true;
  }
  lay_out_inputs();
}

// An image is channels-last, and so is any input of four axes or more that is no batch of matrices.
void Tensors::lay_out_inputs() {
  std::vector<bool> is_matrix(graph_.values.size());
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    if (const auto* conv = std::get_if<graph::Conv>(&node->primitive)) {
      (conv->windows.empty() ? is_matrix : is_image_)[node->inputs[graph::Conv::kInput]] = true;
      if (conv->windows.empty()) is_matrix[node->inputs[graph::Conv::kWeights]] = true;
      continue;
    }
    const bool is_pool = std::holds_alternative<graph::Pool>(node->primitive);
    for (const ValueId input : node->inputs) {
      const bool lies_alike =
          graph_.values[input].shape.size() == graph_.values[node->output].shape.size() &&
          !may_be_view(*node);
      if (is_image_[node->output] && lies_alike) is_image_[input] = true;
      if (is_matrix[node->output] && !is_pool) is_matrix[input] = true;
    }
  }
  for (const graph::Terminal& input : graph_.inputs) {
    const ValueId id = input.value;
    const std::size_t rank = graph_.values[id].shape.size();
    const bool may_be_image = rank > 3 && !is_matrix[id] && !graph_.has_row_major_inputs;
    const AxisOrder order = is_image_[id] || may_be_image ? channels_last(rank) : row_major(rank);
    // An input that nothing reads must not move the other tensors.
    const std::optional<View> in_cache = place_in_cache(id, order);
    assign(id, in_cache ? *in_cache : image(id, order, /*in_source=*/readers_[id] > 0));
  }
}

std::optional<View> Tensors::place_in_cache(ValueId id, const AxisOrder& order) {
  const auto [concat, position] = parts_[id];
  if (concat == nullptr || position > 0 || !is_output_[concat->output] ||
      parts_[concat->output].concat != nullptr ||
      std::get<graph::Concat>(concat->primitive).interleaves)
    return std::nullopt;
  const graph::Value& value = graph_.values[id];
  std::optional<View> place =
      place_of_part(id, View::packed(isa::Space::memory, 0, value.type, value.shape, order), order);
  if (!place) return std::nullopt;
  caches_.insert(concat);
  outline_.storages[place->storage].may_roll = false;
  return place;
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
  if (element_count(value.shape) == 0) return view;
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

std::optional<View> Tensors::table(const std::function<Tensor()>& entries, ElementType type) {
  if (!entries) return std::nullopt;
  View view = add_storage({isa::kTableBytes}, type, {0}, /*in_source=*/true);
  outline_.storages.back().fill = [entries](std::span<std::byte> memory) {
    std::copy_n(entries().data(), isa::kTableBytes, memory.data());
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
  if (!view) view = place_in_concat(node, order);
  if (!view) {
    view = image(node.output, order, /*in_source=*/!node.serves_conv);
    outline_.storages.back().may_keep = hardware_.sram_keeps_tensors;
  }
  return *view;
}

View Tensors::result_as(const graph::Node& node, const Shape& shape, const AxisOrder& order) {
  View view = add_storage(shape, graph_.values[node.output].type, order, /*in_source=*/true);
  outline_.storages.back().may_keep = hardware_.sram_keeps_tensors;
  assign(node.output, view);
  return view;
}

bool Tensors::serves_views(ValueId id, View view) const {
  for (const graph::Node* node = only_readers_[id]; node != nullptr;
       node = only_readers_[node->output]) {
    if (const auto* transpose = std::get_if<graph::Transpose>(&node->primitive)) {
      view = view.transposed(transpose->order);
      continue;
    }
    if (!std::holds_alternative<graph::Reshape>(node->primitive)) break;
    const std::optional<View> reshaped = view.reshaped(graph_.values[node->output].shape);
    if (!reshaped) return false;
    view = *reshaped;
  }
  return true;
}

View Tensors::overwritten(const graph::Node& node) {
  const ValueId old = node.inputs[0];
  View table = of(old);
  const auto grown = std::ranges::find(caches_, old, &graph::Node::output);
  const bool has_grown = grown != caches_.end();
  const bool is_input = std::ranges::count(graph_.inputs, old, &graph::Terminal::value) > 0;
  if (readers_[old] > 1 || !(is_input || (has_grown && has_one_reader((*grown)->inputs[0])))) {
    table = add_storage(table.shape, table.type, table.order(), /*in_source=*/true);
  } else if (has_grown) {
    outline_.views[old].reset();  // No run can show it afterwards.
  }
  outline_.storages[table.storage].may_roll = false;
  assign(node.output, table);
  return table;
}

std::optional<View> Tensors::place_in_concat(const graph::Node& node, const AxisOrder& order) {
  if (may_be_view(node)) return std::nullopt;
  const graph::Value& value = graph_.values[node.output];
  const View alone = View::packed(isa::Space::memory, 0, value.type, value.shape, order);
  // Only the vector unit writes in any order.
  if (std::holds_alternative<graph::Elementwise>(node.primitive) ||
      std::holds_alternative<graph::Resample>(node.primitive)) {
    return is_only_reshaped(node.output)
               ? place_of_reshaped_part(only_readers_[node.output]->output, alone)
               : place_of_part(node.output, alone, order);
  }
  std::optional<View> place = place_of_part(node.output, alone, order);
  if (!place) return std::nullopt;
  const bool suits = std::holds_alternative<graph::Conv>(node.primitive)
                         ? place->is_packed_along(1)
                         : innermost_axis(*place) == innermost_axis(alone);
  return suits ? place : std::nullopt;
}

std::optional<View> Tensors::place_of_reshaped_part(ValueId id, const View& alone) {
  const graph::Node* concat = parts_[id].concat;
  const std::optional<View> part = alone.reshaped(graph_.values[id].shape);
  if (concat == nullptr || !part) return std::nullopt;
  // The first part to be placed sets the layout of the whole, unless that is an image's. A small
  // one must not make a larger one change its order.
  const bool is_settled = is_image_[concat->output] || outline_.views[concat->output];
  const auto is_larger = [&](ValueId other) {
    return element_count(graph_.values[other].shape) > element_count(part->shape);
  };
  if (!is_settled && std::ranges::any_of(concat->inputs, is_larger)) return std::nullopt;
  const std::optional<View> place = place_of_part(id, *part, part->order());
  return place ? place->reshaped(alone.shape) : std::nullopt;
}

std::optional<View> Tensors::place_of_part(ValueId id, const View& alone, const AxisOrder& order) {
  const Part part = parts_[id];
  // What is appended to a cache is made apart, where it can stay on chip for its other readers.
  if (part.concat == nullptr || caches_.contains(part.concat) ||
      alone.type != graph_.values[part.concat->output].type)
    return std::nullopt;

  // Its other readers would fetch whole lines of memory for a few bytes of each.
  const int64_t axis = std::get<graph::Concat>(part.concat->primitive).axis;
  if (readers_[id] > 1 && alone.pitches[axis] * alone.shape[axis] < hardware_.line_bytes())
    return std::nullopt;

  const bool is_image = is_image_[part.concat->output];
  const View whole = result(*part.concat, is_image ? channels_last(order.size()) : order);
  auto [known, is_new] = places_.try_emplace(part.concat);
  if (is_new) known->second = places_in(whole, *part.concat, graph_);
  return known->second[part.position].value();
}

View Tensors::temporary(const Shape& shape, ElementType type, const AxisOrder& order) {
  View view = add_storage(shape, type, order, /*in_source=*/false);
  outline_.storages.back().may_keep = hardware_.sram_keeps_tensors;
  return view;
}

View Tensors::image(ValueId id, const AxisOrder& order, bool in_source) {
  const View view = add_storage(graph_.values[id].shape, graph_.values[id].type, order, in_source);
  if (!channels_whole_[id]) return view;
  View blocked = view.in_planes(hardware_.memory_channel_block, hardware_.memory_whole_planes);
  if (blocked.planes) {
    Storage& storage = outline_.storages.back();
    storage.bytes = blocked.shape[0] * blocked.pitches[0];
    if (in_source) storage.source_bytes = storage.bytes;
  }
  return blocked;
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
