#include "compiler/estimator.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "compiler/transfer_estimate.hpp"
#include "isa/cost/cost.hpp"

namespace stridesim::compiler {
namespace {

using graph::Node;
using graph::ValueId;

/// All of a tensor, or the taps that `slice` keeps.
TransferEstimate transfer_of_tensor(const View& view, const graph::StrideSlice* slice) {
  TransferEstimate traffic(bytes_of(view.type));
  const AxisOrder order = view.order();
  if (view.planes) traffic.begin_channels(view, view.shape[1]);
  for (auto axis = order.rbegin() + (view.planes ? 1 : 0); axis != order.rend(); ++axis) {
    const Window window = slice != nullptr ? slice->windows[*axis] : Window{};
    traffic.repeat(window.kernel, window.dilation * view.pitches[*axis]);
    traffic.repeat(window.outputs(view.shape[*axis]), window.stride * view.pitches[*axis]);
  }
  if (view.planes) traffic.end_channels(view, view.shape[1]);
  return traffic;
}

double slicing_cycles(TransferEstimate& taps, const graph::StrideSlice& slice,
                      const isa::Hardware& hardware) {
  const bool keeps_taps = element_count(kernel_of(slice.windows)) > 1;
  return taps.route({.keeps_taps = keeps_taps}, hardware) == isa::Walker::slice_unit
             ? taps.unit_cycles(hardware.slice_bytes_per_cycle, hardware)
             : taps.walk_cycles(hardware);
}

}  // namespace

bool may_be_view(const Node& node) {
  return std::holds_alternative<graph::Reshape>(node.primitive) ||
         std::holds_alternative<graph::Transpose>(node.primitive) ||
         std::holds_alternative<graph::Slice>(node.primitive);
}

LoadFusion::LoadFusion(const graph::Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.in_load) in_load_[node.output] = &node;
  }
}

FusedConv LoadFusion::of(const Node& conv) const {
  FusedConv nodes{&conv};
  while (in_load_.contains(nodes.input())) {
    const Node* before = in_load_.at(nodes.input());
    const bool pads = std::holds_alternative<graph::Pad>(before->primitive);
    ensure(nodes.pad == nullptr && (pads || nodes.slice == nullptr),
           "a load can only pad and then slice");
    (pads ? nodes.pad : nodes.slice) = before;
  }
  return nodes;
}

double Estimator::cycles(const Node& node, const Conditions& conditions) {
  if (node.in_load || may_be_view(node)) return 0;
  return std::holds_alternative<graph::Conv>(node.primitive) ? conv_cycles(node, conditions)
                                                             : stream_cycles(node, conditions);
}

View Estimator::view_of(ValueId id, const Conditions& conditions) const {
  const graph::Value& value = graph_.values[id];
  const View view = View::packed(conditions.on_chip(id) ? isa::Space::sram : isa::Space::memory, 0,
                                 value.type, value.shape, channels_last(value.shape.size()));
  return view.in_sram() ? view : view.in_planes(hardware_.memory_channel_block);
}

double Estimator::conv_cycles(const Node& node, const Conditions& conditions) {
  const FusedConv nodes = fusion_.of(node);
  ConvProblem problem = describe_conv(graph_, nodes, view_of(nodes.input(), conditions),
                                      view_of(node.output, conditions), hardware_);
  if (const ValueId residual = node.inputs[graph::Conv::kResidual]; residual != graph::kNoValue) {
    problem.residual = pixel_view(view_of(residual, conditions));
  }
  return planner_.cycles(std::move(problem), conditions.working_bytes);
}

double Estimator::stream_cycles(const Node& node, const Conditions& conditions) const {
  double memory = 0;
  double latency = 0;
  auto units = static_cast<double>(unit_cycles(node));
  const auto transfer = [&](ValueId id, const graph::StrideSlice* slice) {
    if (slice == nullptr && conditions.on_chip(id)) return;
    TransferEstimate estimate = transfer_of_tensor(view_of(id, conditions), slice);
    if (slice != nullptr) units = std::max(units, slicing_cycles(estimate, *slice, hardware_));
    if (conditions.on_chip(id)) return;
    memory += estimate.cycles(hardware_);
    latency += isa::memory_pace(hardware_).latency_cycles;
  };
  for (const ValueId input : node.inputs)
    transfer(input, std::get_if<graph::StrideSlice>(&node.primitive));
  transfer(node.output, nullptr);
  return latency + std::max(memory, units);
}

int64_t Estimator::unit_cycles(const Node& node) const {
  const graph::Value& output = graph_.values[node.output];
  const int64_t count = element_count(output.shape);
  const int64_t bytes = count * bytes_of(output.type);
  return std::visit(
      Overloaded{[&](const graph::Elementwise&) { return count / hardware_.vector_lanes; },
                 [&](const graph::Pool& pool) {
                   return saturating_mul(count, element_count(kernel_of(pool.windows))) /
                          hardware_.vector_lanes;
                 },
                 [&](const auto&) { return isa::cycles_at(bytes, hardware_.pad_bytes_per_cycle); }},
      node.primitive);
}

}  // namespace stridesim::compiler
