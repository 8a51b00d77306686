#include "compiler/steps/node_steps.hpp"

#include <algorithm>
#include <utility>

#include "compiler/steps/describe_conv.hpp"
#include "compiler/steps/layouts.hpp"
#include "compiler/steps/resample.hpp"

namespace stridesim::compiler {
namespace {

using graph::kNoValue;
using graph::Node;
using graph::ValueId;

class StepMaker {
 public:
  StepMaker(std::span<const Node> nodes, const graph::Graph& graph, const isa::Hardware& hardware,
            Tensors& tensors)
      : nodes_(nodes), graph_(graph), hardware_(hardware), tensors_(tensors) {}

  std::vector<Step> run() && {
    for (const Node& node : nodes_) {
      if (node.in_load) continue;
      std::visit([&](const auto& primitive) { add(primitive, node); }, node.primitive);
    }
    return std::move(steps_);
  }

 private:
  void add(const graph::Conv& conv, const Node& node) {
    const FusedConv fused = fuse_loads(node, nodes_);
    const AxisOrder order = channels_last(shape_of(node.output).size());
    const View input = operand(fused.input(), order);
    const View output = tensors_.result(node, order);

    ConvWork work{describe_conv(graph_, fused, input, output, hardware_), conv_weights(node)};
    ConvProblem& problem = work.problem;
    if (const ValueId bias = node.inputs[graph::Conv::kBias]; bias != kNoValue) {
      problem.bias = operand(bias, {0}, is_float(input.type) ? output.type : ElementType::int32);
    }
    if (const ValueId residual = node.inputs[graph::Conv::kResidual]; residual != kNoValue) {
      problem.residual = pixel_view(operand(residual, order, output.type));
    }
    const std::vector<int64_t>& zero_points = conv.integer.weight_zero_points;
    problem.scales = scales_of(conv.integer);
    problem.weight_zero_points =
        tensors_.list({zero_points.begin(), zero_points.end()}, ElementType::int32);
    problem.table = tensors_.table(conv.integer.table, output.type);
    steps_.push_back({std::move(work), output.storage});
  }

  std::optional<View> scales_of(const graph::IntegerConv& conv) {
    if (conv.multipliers.empty())
      return tensors_.list({conv.scales.begin(), conv.scales.end()}, ElementType::fp32);
    std::vector<double> entries(conv.multipliers.size());
    std::ranges::transform(conv.multipliers, entries.begin(), &Multiplier::packed);
    return tensors_.list(std::move(entries), ElementType::int64);
  }

  Weights conv_weights(const Node& node) {
    const ValueId id = node.inputs[graph::Conv::kWeights];
    const graph::Value& weights = graph_.values[id];
    if (!weights.constant) {
      AxisOrder columns_last = row_major(weights.shape.size());
      std::rotate(columns_last.begin(), columns_last.begin() + 1, columns_last.end());
      return with_three_spatial_axes(operand(id, columns_last));
    }
    const int64_t count = element_count(weights.shape);
    const std::vector<Window>& before = graph_.sources[node.source].windows;
    const int64_t source_count =
        before.empty() ? count
                       : weights.shape[0] * weights.shape[1] * element_count(kernel_of(before));
    return PackedWeights{*weights.constant, tensors_.weights(count, source_count, weights.type)};
  }

  void add(const graph::Pool& pool, const Node& node) {
    const View input = tensors_.of(node.inputs[0]);
    const View output = tensors_.result(node, input.order());
    steps_.push_back({PoolWork{pool, input, output}, output.storage});
  }

  void add(const graph::Resample& resample, const Node& node) {
    ResampleWork work{.quantized = resample.quantized, .input = tensors_.of(node.inputs[0])};
    const View output = work.output = tensors_.result(node, work.input.order());
    for (const auto& filter : resample.filters)
      work.stages.push_back(stage_of(filter, tensors_.list(filter->weights, ElementType::fp32)));
    work.skips = skips_lines(work, hardware_);
    work.moves = prefers_moves(work, hardware_);
    steps_.push_back({std::move(work), output.storage});
  }

  void add(const graph::Elementwise& step, const Node& node) {
    const AxisOrder order = map_order(node);
    std::vector<View> operands;
    for (const ValueId input : node.inputs) operands.push_back(tensors_.of(input, order));
    operands.push_back(tensors_.result(node, order));
    add_map(step, std::move(operands));
  }

  void add_map(const graph::Elementwise& step, std::vector<View> operands) {
    const StorageId result = operands.back().storage;
    steps_.push_back({MapWork{step, std::move(operands)}, result});
  }

  void add(const graph::Pad& pad, const Node& node) {
    std::vector<Window> windows;
    for (std::size_t axis = 0; axis < pad.before.size(); ++axis) {
      windows.push_back({.pad_before = pad.before[axis], .pad_after = pad.after[axis]});
    }
    copy_windows(node, windows, pad.value, isa::Role::pad);
  }

  void add(const graph::StrideSlice& slice, const Node& node) {
    copy_windows(node, slice.windows, 0, isa::Role::slice);
  }

  void copy_windows(const Node& node, const std::vector<Window>& windows, float fill,
                    isa::Role role) {
    const View input = tensors_.of(node.inputs[0]);
    const View output = tensors_.result(node, input.order());
    steps_.push_back({CopyWork{{{input, output}}, windows, fill, role}, output.storage});
  }

  void add(const graph::Transpose& transpose, const Node& node) {
    tensors_.assign(node.output, tensors_.of(node.inputs[0]).transposed(transpose.order));
  }

  void add(const graph::Slice& slice, const Node& node) {
    View view = tensors_.of(node.inputs[0]);
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
      view = view.every(axis, slice.first[axis], slice.step[axis], slice.count[axis]);
    }
    tensors_.assign(node.output, std::move(view));
  }

  void add(const graph::Gather& gather, const Node& node) {
    const View input = tensors_.of(node.inputs[0]);
    const View output = tensors_.result(node, input.order());
    CopyWork work{.windows = std::vector<Window>(input.shape.size())};
    for (const Stretch& stretch : stretches_of(gather.indices)) {
      work.pieces.push_back(
          {input.every(gather.axis, stretch.input_first, stretch.input_step, stretch.count),
           output.every(gather.axis, stretch.first, stretch.step, stretch.count)});
    }
    steps_.push_back({std::move(work), output.storage});
  }

  void add(const graph::Lookup& lookup, const Node& node) {
    const View table = tensors_.of(node.inputs[0]);
    const View indices = tensors_.of(node.inputs[1]);
    const View output = tensors_.result(node, table.order());
    const auto axis = static_cast<std::size_t>(lookup.axis);
    steps_.push_back({LookupWork{axis, table, indices, output}, output.storage});
  }

  void add(const graph::Sort& sort, const Node& node) {
    const View input = tensors_.of(node.inputs[0]);
    const View output = tensors_.result(node, input.order());
    steps_.push_back({SortWork{sort, input, output}, output.storage});
  }

  // The parts that were not made in place are copied: by the DMA, or by the vector unit if they lie
  // in another order.
  void add(const graph::Concat& /*concat*/, const Node& node) {
    const AxisOrder order = tensors_.is_image(node.output)
                                ? channels_last(shape_of(node.output).size())
                                : order_of_largest(node);
    const View output = tensors_.result(node, order);
    CopyWork work{.windows = std::vector<Window>(order.size())};
    auto input = node.inputs.begin();
    for (const std::optional<View>& place : places_in(output, node, graph_)) {
      const ValueId id = *input++;
      if (!place) continue;
      const View part = tensors_.of(id, output.order());
      // A part that was reshaped may differ in the pitches of its unit axes, which mean nothing.
      if (part.storage == place->storage && part.operand(order) == place->operand(order)) continue;
      if (innermost_axis(part) == innermost_axis(*place)) {
        work.pieces.push_back({part, *place});
      } else {
        add_map({}, {part, *place});
      }
    }
    if (!work.pieces.empty()) steps_.push_back({std::move(work), output.storage});
  }

  void add(const graph::Reshape& /*reshape*/, const Node& node) {
    const View input = tensors_.of(node.inputs[0]);
    const Shape& shape = shape_of(node.output);
    if (std::optional<View> view = input.reshaped(shape)) {
      return tensors_.assign(node.output, *std::move(view));
    }
    AxisOrder order = tensors_.is_image(node.output) ? channels_last(shape.size())
                                                     : order_of_reshape(input, shape);
    if (!View::packed(isa::Space::memory, 0, input.type, shape, order).reshaped(input.shape))
      order = row_major(shape.size());
    add_map({}, {input, tensors_.result(node, order).reshaped(input.shape).value()});
  }

  const Shape& shape_of(ValueId id) const { return graph_.values[id].shape; }

  /// The first of the largest computed inputs that have the result's rank.
  std::optional<View> largest_input(const Node& node) {
    std::optional<View> largest;
    for (const ValueId id : node.inputs) {
      const graph::Value& value = graph_.values[id];
      if (value.constant || value.shape.size() != shape_of(node.output).size()) continue;
      if (!largest || element_count(value.shape) > element_count(largest->shape))
        largest = tensors_.of(id);
    }
    return largest;
  }

  AxisOrder order_of_largest(const Node& node) {
    const std::optional<View> largest = largest_input(node);
    return largest ? largest->order() : row_major(shape_of(node.output).size());
  }

  AxisOrder map_order(const Node& node) {
    const std::optional<View> largest = largest_input(node);
    const bool broadcasts = largest && largest->shape != shape_of(node.output);
    return broadcasts ? order_of_broadcast(*largest) : order_of_largest(node);
  }

  /// A value that is packed along the last axis of `order` and has `type`, if given. The vector
  /// unit makes a copy of one that is not.
  View operand(ValueId id, const AxisOrder& order, std::optional<ElementType> type = std::nullopt) {
    const graph::Value& value = graph_.values[id];
    const ElementType wanted = type.value_or(value.type);
    if (value.constant) return tensors_.constant(id, wanted, order);
    View view = tensors_.of(id);
    if (view.is_packed_along(order.back()) && view.type == wanted) return view;
    View copy = tensors_.temporary(view.shape, wanted, order);
    add_map({}, {view, copy});
    return copy;
  }

  std::span<const Node> nodes_;
  const graph::Graph& graph_;
  const isa::Hardware& hardware_;
  Tensors& tensors_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> steps_of(std::span<const Node> nodes, const graph::Graph& graph,
                           const isa::Hardware& hardware, Tensors& tensors) {
  return StepMaker(nodes, graph, hardware, tensors).run();
}

}  // namespace stridesim::compiler
