#include "compiler/schedule.hpp"

#include <map>
#include <utility>

#include "base/error.hpp"
#include "compiler/bounds.hpp"
#include "compiler/conv/bands.hpp"
#include "compiler/conv/describe.hpp"
#include "compiler/conv/parameters.hpp"
#include "compiler/placement.hpp"
#include "compiler/stream/steps.hpp"

namespace stridesim::compiler {
namespace {

using graph::kNoValue;
using graph::Node;
using graph::ValueId;

class Scheduler {
 public:
  Scheduler(const graph::Graph& graph, const isa::Hardware& hardware)
      : graph_(graph),
        assembler_(hardware),
        placement_(graph, assembler_),
        planner_(hardware),
        fusion_(graph),
        on_chip_(graph.values.size()) {
    for (const graph::SourceNode& source : graph.sources) {
      if (source.folded_into) folded_[*source.folded_into].push_back(source.name);
    }
  }

  isa::Program run() && {
    isa::Program& program = assembler_.program();
    for (const graph::Terminal& input : graph_.inputs) {
      program.inputs.push_back(placement_.port(input));
    }
    for (const Node& node : graph_.nodes) {
      try {
        add(node);
      } catch (const Error& error) {
        throw NodeRefusal(graph_, node.source, error);
      }
    }
    for (const graph::Terminal& output : graph_.outputs) {
      program.outputs.push_back(placement_.port(output));
    }
    add_bounds(graph_, on_chip_, program);
    return std::move(program);
  }

 private:
  void add(const Node& node) {
    if (std::exchange(source_, node.source) != node.source) {
      const graph::SourceNode& source = graph_.sources[node.source];
      assembler_.program().layers.push_back(
          {source.name, source.op, source.macs, source.lowering, folded_[node.source]});
    }
    if (node.in_load) return;
    std::visit([&](const auto& primitive) { emit(primitive, node); }, node.primitive);
    on_chip_[node.output] = placement_.of(node.output).in_sram();
    int64_t& peak_bytes = assembler_.program().layers.back().peak_sram_bytes;
    peak_bytes = std::max(peak_bytes, assembler_.sram().take_peak_bytes());
    placement_.finish(node);
  }

  void emit(const graph::Conv& conv, const Node& node) {
    const FusedConv nodes = fusion_.of(node);
    const AxisOrder order = channels_last(graph_.values[node.output].shape.size());
    const View input = operand(nodes.input(), order);
    const View output = conv_output(node, order);

    ConvProblem problem = describe_conv(graph_, nodes, input, output, assembler_.hardware());
    WeightLoader weights(assembler_, conv_weights(node.inputs[graph::Conv::kWeights]));
    if (const ValueId bias = node.inputs[graph::Conv::kBias]; bias != kNoValue) {
      problem.bias = operand(bias, {0}, is_float(input.type) ? output.type : ElementType::int32);
    }
    if (const ValueId residual = node.inputs[graph::Conv::kResidual]; residual != kNoValue) {
      problem.residual = pixel_view(operand(residual, order, output.type));
    }
    place_parameters(assembler_, conv.integer, problem);
    emit_conv(assembler_, planner_, problem, weights);
    for (const Node* fused : {nodes.slice, nodes.pad}) {
      if (fused != nullptr) placement_.finish(*fused);
    }
  }

  View conv_output(const Node& node, const AxisOrder& order) {
    const ValueId residual = node.inputs[graph::Conv::kResidual];
    if (residual != kNoValue && placement_.may_overwrite(residual, node.output)) {
      View view = placement_.of(residual);
      if (view.is_packed_along(1) && view.type == graph_.values[node.output].type) {
        placement_.assign(node.output, view);
        return view;
      }
    }
    return placement_.create(node.output, order);
  }

  Weights conv_weights(ValueId id) {
    const graph::Value& weights = graph_.values[id];
    if (weights.constant) return *weights.constant;
    AxisOrder columns_last = row_major(weights.shape.size());
    std::rotate(columns_last.begin(), columns_last.begin() + 1, columns_last.end());
    return with_three_spatial_axes(operand(id, columns_last));
  }

  void emit(const graph::Pool& pool, const Node& node) {
    const View input = placement_.of(node.inputs[0]);
    emit_pool(assembler_, pool, input, placement_.create(node.output, input.order()));
  }

  void emit(const graph::Elementwise& step, const Node& node) {
    const Shape& shape = graph_.values[node.output].shape;
    const AxisOrder order = leading_order(node, [&](const Shape& input) { return input == shape; });
    std::vector<View> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(placement_.of(input, order));
    const View output = placement_.create(node.output, order);
    emit_map(assembler_, step, inputs, output.with_rank(std::max<std::size_t>(1, shape.size())));
  }

  void emit(const graph::Pad& pad, const Node& node) {
    std::vector<Window> windows;
    for (std::size_t axis = 0; axis < pad.before.size(); ++axis) {
      windows.push_back({.pad_before = pad.before[axis], .pad_after = pad.after[axis]});
    }
    copy_windows(node, windows, pad.value, isa::Role::pad);
  }

  void emit(const graph::StrideSlice& slice, const Node& node) {
    copy_windows(node, slice.windows, 0, isa::Role::slice);
  }

  void copy_windows(const Node& node, const std::vector<Window>& windows, float fill,
                    isa::Role role) {
    const View input = placement_.of(node.inputs[0]);
    emit_copy(assembler_, windows, fill, input, placement_.create(node.output, input.order()),
              role);
  }

  void emit(const graph::Transpose& transpose, const Node& node) {
    placement_.assign(node.output, placement_.of(node.inputs[0]).transposed(transpose.order));
  }

  void emit(const graph::Slice& slice, const Node& node) {
    View view = placement_.of(node.inputs[0]);
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
      view = view.every(axis, slice.first[axis], slice.step[axis], slice.count[axis]);
    }
    placement_.assign(node.output, std::move(view));
  }

  void emit(const graph::Gather& gather, const Node& node) {
    const View input = placement_.of(node.inputs[0]);
    emit_gather(assembler_, gather, input, placement_.create(node.output, input.order()));
  }

  void emit(const graph::Concat& concat, const Node& node) {
    const AxisOrder order = leading_order(node, [](const Shape&) { return true; });
    const View output = placement_.create(node.output, order);
    int64_t position = 0;
    for (const ValueId id : node.inputs) {
      const int64_t length = graph_.values[id].shape[concat.axis];
      if (length == 0) continue;
      emit_copy(assembler_, placement_.of(id, order),
                output.every(concat.axis, position, 1, length));
      position += length;
    }
  }

  void emit(const graph::Reshape& /*reshape*/, const Node& node) {
    const View input = placement_.of(node.inputs[0]);
    const Shape& shape = graph_.values[node.output].shape;
    if (std::optional<View> view = input.reshaped(shape)) {
      return placement_.assign(node.output, *std::move(view));
    }
    const View output = placement_.create(node.output, row_major(shape.size()));
    emit_map(assembler_, {}, {input}, output.reshaped(input.shape).value());
  }

  /// A result is laid out as the first computed input whose shape `suits`, or else row by row.
  template <class Predicate>
  AxisOrder leading_order(const Node& node, Predicate suits) {
    for (const ValueId input : node.inputs) {
      const graph::Value& value = graph_.values[input];
      if (!value.constant && suits(value.shape)) return placement_.of(input).order();
    }
    return row_major(graph_.values[node.output].shape.size());
  }

  /// A value that is packed along the last axis of `order` and has `type`, if given. The vector
  /// unit makes a copy of one that is not.
  View operand(ValueId id, const AxisOrder& order, std::optional<ElementType> type = std::nullopt) {
    const graph::Value& value = graph_.values[id];
    const ElementType wanted = type.value_or(value.type);
    if (value.constant) return placement_.place_constant(id, wanted, order);
    View view = placement_.of(id);
    if (view.is_packed_along(order.back()) && view.type == wanted) return view;
    View copy = placement_.create_temporary(view.shape, wanted, order);
    emit_map(assembler_, {}, {view}, copy);
    return copy;
  }

  const graph::Graph& graph_;
  Assembler assembler_;
  Placement placement_;
  ConvPlanner planner_;
  LoadFusion fusion_;
  std::vector<bool> on_chip_;                           ///< By value.
  std::map<int64_t, std::vector<std::string>> folded_;  ///< Names, by the source that took them.

  int64_t source_ = -1;
};

}  // namespace

isa::Program schedule(const graph::Graph& graph, const isa::Hardware& hardware) {
  return Scheduler(graph, hardware).run();
}

}  // namespace stridesim::compiler
