#include "compiler/steps/node_steps.hpp"

#include <algorithm>
#include <utility>

#include "compiler/steps/describe_conv.hpp"
#include "compiler/steps/layouts.hpp"
#include "compiler/steps/resample.hpp"
#include "compiler/steps/stacks.hpp"

namespace stridesim::compiler {
namespace {

using graph::kNoValue;
using graph::Node;
using graph::ValueId;

class StepMaker {
 public:
  StepMaker(std::span<const Node> nodes, const graph::Graph& graph, const isa::Hardware& hardware,
            Tensors& tensors, bool may_stack)
      : nodes_(nodes), graph_(graph), hardware_(hardware), tensors_(tensors) {
    for (const Node& node : nodes) {
      // A stack's result has an axis more than the graph says, which only a Reshape can take.
      if (!may_stack || !suits_stack(node, graph, hardware) ||
          !tensors.is_only_reshaped(node.output))
        continue;
      stacks_.insert(&node);
      for (const auto role : {graph::Conv::kInput, graph::Conv::kWeights})
        stack_operands_[node.inputs[role]] = node.inputs[role];
    }
  }

  std::vector<Step> run() && {
    for (const Node& node : nodes_) {
      if (node.in_load) continue;
      std::visit([&](const auto& primitive) { add(primitive, node); }, node.primitive);
    }
    return std::move(steps_);
  }

 private:
  void add(const graph::Conv& conv, const Node& node) {
    if (stacks_.contains(&node)) return add_stack(conv, node);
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
    add_conv(std::move(work), conv.integer);
  }

  // The graph has a stack's input and result as [row][matrix][…], and its weights as
  // [matrix][column][depth].
  void add_stack(graph::Conv conv, const Node& node) {
    const AxisOrder by_matrix{1, 0, 2};
    const AxisOrder rows_last{1, 2, 0};
    const AxisOrder columns_last{0, 2, 1};
    const int64_t rows = shape_of(node.output)[0];
    const int64_t columns = shape_of(node.output)[1] / conv.groups;
    const int64_t depth = shape_of(node.inputs[graph::Conv::kWeights])[1];
    const Shape input_shape{rows, conv.groups, depth};
    const Shape weights_shape{conv.groups, columns, depth};
    const Shape output_shape{rows, conv.groups, columns};
    const View left = tensors_.of(stack_operands_.at(node.inputs[graph::Conv::kInput]));
    const View right = tensors_.of(stack_operands_.at(node.inputs[graph::Conv::kWeights]));

    const std::optional<View> in_place = right.reshaped(weights_shape);
    if (in_place && is_better_transposed(*in_place, rows, conv.integer)) {
      conv.integer = exchanged(conv.integer, conv.groups * rows);
      const View weights = packed(left, input_shape, rows_last).transposed(by_matrix);
      const View output = tensors_.result_as(node, output_shape, rows_last).transposed(rows_last);
      return add_conv(stack_of(*in_place, weights, output, conv), conv.integer);
    }
    const View input = packed(left, input_shape, by_matrix).transposed(by_matrix);
    const View weights = packed(right, weights_shape, columns_last);
    // Scores lie by matrix. What they are reduced to lies by row, if that spares a copy.
    const View by_row = View::packed(isa::Space::memory, 0, input.type, output_shape, row_major(3));
    const bool is_by_row = columns <= depth && tensors_.serves_views(node.output, by_row);
    const View output =
        tensors_.result_as(node, output_shape, is_by_row ? row_major(3) : by_matrix);
    add_conv(stack_of(input, weights, output.transposed(by_matrix), conv), conv.integer);
  }

  void add_conv(ConvWork work, const graph::IntegerConv& integer) {
    ConvProblem& problem = work.problem;
    const std::vector<int64_t>& zero_points = integer.weight_zero_points;
    problem.scales = scales_of(integer);
    problem.weight_zero_points =
        tensors_.list({zero_points.begin(), zero_points.end()}, ElementType::int32);
    problem.table = tensors_.table(integer.table, problem.output.type);
    const StorageId result = problem.output.storage;
    steps_.push_back({std::move(work), result});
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

  void add(const graph::Overwrite& overwrite, const Node& node) {
    const View old = tensors_.of(node.inputs[0]);
    const View table = tensors_.overwritten(node);
    if (table.storage != old.storage) {
      steps_.push_back(
          {CopyWork{{{old, table}}, std::vector<Window>(table.shape.size())}, table.storage});
    }
    AxisOrder order = table.order();
    std::stable_partition(order.begin(), order.end(),
                          [&](int64_t axis) { return table.shape[axis] == 1; });
    const View rows = operand(node.inputs[1], order);
    const View starts = tensors_.of(node.inputs[2]);
    const int64_t each = table.shape[0] / starts.shape[0];
    for (int64_t i = 0; i < starts.shape[0]; ++i) {
      const View own = table.every(0, i, 1, each);
      steps_.push_back({OverwriteWork{static_cast<std::size_t>(overwrite.axis),
                                      rows.every(0, i, 1, starts.shape[0] == 1 ? rows.shape[0] : 1),
                                      starts.every(0, i, 1, 1), own, own},
                        table.storage});
    }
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
    // A stack finds its own way to the matrices, which may need no copy where this would.
    if (const auto operand = stack_operands_.find(node.output);
        operand != stack_operands_.end() && tensors_.has_one_reader(node.output)) {
      operand->second = node.inputs[0];
      return;
    }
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

  /// The elements of `view` under `shape`, packed along the last axis of `order`.
  View packed(const View& view, const Shape& shape, const AxisOrder& order) {
    const std::optional<View> same = view.reshaped(shape);
    if (same && same->is_packed_along(order.back())) return *same;
    View copy = tensors_.temporary(shape, view.type, order);
    add_map({},
            same ? std::vector{*same, copy} : std::vector{view, copy.reshaped(view.shape).value()});
    return copy;
  }

  std::span<const Node> nodes_;
  const graph::Graph& graph_;
  const isa::Hardware& hardware_;
  Tensors& tensors_;
  std::set<const Node*> stacks_;
  std::map<ValueId, ValueId> stack_operands_;  ///< Each with the value that has its elements.
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> steps_of(std::span<const Node> nodes, const graph::Graph& graph,
                           const isa::Hardware& hardware, Tensors& tensors, bool may_stack) {
  return StepMaker(nodes, graph, hardware, tensors, may_stack).run();
}

}  // namespace stridesim::compiler
