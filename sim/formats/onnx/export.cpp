#include "formats/onnx/export.hpp"

#include <cmath>

#include "base/error.hpp"
#include "formats/onnx/additions.hpp"
#include "graph/onnx_types.hpp"
#include "graph/operators/building.hpp"
#include "graph/quantization.hpp"

namespace stridesim::formats {
namespace {

using graph::Conv;
using graph::ValueId;

double real_value(Multiplier multiplier) {
  return std::ldexp(multiplier.value, multiplier.shift - 31);
}

[[noreturn]] void refuse_export() { throw Error("", "it cannot be written as ONNX"); }

/// The operator that is just that function.
std::string operator_for(Function function) {
  using enum Function;
  static const std::map<Function, std::string> table{{abs, "Abs"},
                                                     {add, "Add"},
                                                     {ceil, "Ceil"},
                                                     {cos, "Cos"},
                                                     {divide, "Div"},
                                                     {elu, "Elu"},
                                                     {equal, "Equal"},
                                                     {exp, "Exp"},
                                                     {floor, "Floor"},
                                                     {gelu, "Gelu"},
                                                     {hard_swish, "HardSwish"},
                                                     {less, "Less"},
                                                     {less_equal, "LessOrEqual"},
                                                     {log, "Log"},
                                                     {maximum, "Max"},
                                                     {minimum, "Min"},
                                                     {multiply, "Mul"},
                                                     {power, "Pow"},
                                                     {prelu, "PRelu"},
                                                     {round, "Round"},
                                                     {select, "Where"},
                                                     {sigmoid, "Sigmoid"},
                                                     {sign, "Sign"},
                                                     {sin, "Sin"},
                                                     {subtract, "Sub"},
                                                     {tanh, "Tanh"}};
  if (!table.contains(function)) refuse_export();
  return table.at(function);
}

class Exporter {
 public:
  Exporter(const graph::Graph& graph, onnx::ModelProto& model)
      : graph_(graph), model_(model), additions_(model) {}

  void run() {
    for (const graph::Terminal& input : graph_.inputs) names_[input.value] = input.name;
    for (const graph::Node& node : graph_.nodes) {
      node_ = &node;
      names_[node.output] = within(graph_.describe_source(node.source), [&] {
        return std::visit([&](const auto& primitive) { return written(primitive); },
                          node.primitive);
      });
    }
    for (const graph::Terminal& output : graph_.outputs) {
      const std::string value = name_of_value(output.value);
      if (value == output.name) continue;
      onnx::NodeProto& copy = *model_.mutable_graph()->add_node() = make_node("Identity", {value});
      copy.add_output(output.name);
    }
  }

 private:
  using Names = std::vector<std::string>;
  using Integers = std::map<std::string, std::variant<int64_t, Shape>>;

  const graph::Value& operand(std::size_t i) const { return graph_.values[node_->inputs[i]]; }
  const graph::Value& result() const { return graph_.values[node_->output]; }
  std::string input(std::size_t i) { return name_of_value(node_->inputs[i]); }

  std::string name_of_value(ValueId id) {
    if (!names_.contains(id)) names_[id] = stored(read_constant(graph_.values[id]));
    return names_[id];
  }

  std::string stored(const Tensor& tensor) {
    onnx::TensorProto& proto = *model_.mutable_graph()->add_initializer();
    proto.set_name(
        additions_.fresh_name("constant" + std::to_string(model_.graph().initializer_size())));
    proto.set_data_type(graph::to_onnx_type(tensor.type()));
    for (const int64_t size : tensor.shape()) proto.add_dims(size);
    proto.set_raw_data(tensor.data(), tensor.size_bytes());
    return proto.name();
  }

  std::string scalar(double value, ElementType type = ElementType::fp32) {
    return stored(Tensor::from_reals(type, {}, {value}));
  }
  std::string list(const Shape& values) { return additions_.constant(values, "list"); }

  std::string emit(const std::string& op, const Names& inputs, const Integers& attributes = {}) {
    onnx::NodeProto node = make_node(op, inputs);
    for (const auto& attribute : attributes)
      std::visit([&](const auto& value) { set_attribute(node, attribute.first, value); },
                 attribute.second);
    return additions_.add(std::move(node), graph_.sources[node_->source].name);
  }

  std::string cast(const std::string& x, ElementType from, ElementType to) {
    return from == to ? x : emit("Cast", {x}, {{"to", graph::to_onnx_type(to)}});
  }

  std::string clipped(const std::string& x, Clamp clamp, ElementType type = ElementType::fp32) {
    return clamp == Clamp{} ? x
                            : emit("Clip", {x, scalar(clamp.low, type), scalar(clamp.high, type)});
  }

  std::string scaled(const std::string& x, double factor) {
    return factor == 1 ? x : emit("Mul", {x, scalar(factor)});
  }

  std::string converted(const std::string& op, const std::string& x,
                        const Quantization& quantization, ElementType type) {
    return emit(op, {x, scalar(quantization.scale),
                     scalar(static_cast<double>(quantization.zero_point), type)});
  }

  /// ONNX quantises to 16 bits at most, so wider results are left as reals.
  static bool stays_real(const graph::Value& value) {
    return !value.constant && bytes_of(value.type) > 2;
  }

  std::string real_input(std::size_t i, const std::optional<Quantization>& quantization,
                         ElementType type = ElementType::fp32) {
    if (!quantization) return cast(input(i), operand(i).type, type);
    if (stays_real(operand(i))) return input(i);
    return converted("DequantizeLinear", input(i), *quantization, operand(i).type);
  }

  /// `clamp` is of the stored result.
  std::string quantized(const std::string& x, const Quantization& quantization, Clamp clamp) {
    for (float* bound : {&clamp.low, &clamp.high})
      *bound = (*bound - static_cast<float>(quantization.zero_point)) * quantization.scale;
    return converted("QuantizeLinear", clipped(x, clamp), quantization, result().type);
  }

  std::string finished(const std::string& x, ElementType type,
                       const graph::QuantizedOperands& operands) {
    if (!operands.output) return cast(x, type, result().type);
    if (stays_real(result())) return x;
    return quantized(x, *operands.output, operands.fixed_point.value_or(FixedPoint{}).clamp);
  }

  /// Weights or a bias as reals.
  std::string dequantized_filters(const std::string& x, ElementType type,
                                  const graph::IntegerConv& conv) {
    if (conv.scales.empty()) return x;
    const Shape count{std::ssize(conv.scales)};
    Shape zero_points = type == ElementType::int32 ? Shape{} : conv.weight_zero_points;
    zero_points.resize(conv.scales.size());
    return emit("DequantizeLinear",
                {x,
                 stored(Tensor::from_reals(ElementType::fp32, count,
                                           {conv.scales.begin(), conv.scales.end()})),
                 stored(Tensor::from_integers(count, zero_points).converted(type))},
                {{"axis", 0}});
  }

  static Integers attributes_of(const std::vector<Window>& windows) {
    Shape kernel;
    Shape strides;
    Shape dilations;
    Shape pads;
    for (const Window& window : windows) {
      kernel.push_back(window.kernel);
      strides.push_back(window.stride);
      dilations.push_back(window.dilation);
      pads.push_back(window.pad_before);
    }
    for (const Window& window : windows) pads.push_back(window.pad_after);
    return {
        {"kernel_shape", kernel}, {"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  }

  // The taps go back into their first order, and each pad becomes a crop of the output.
  std::string transposed_conv(const Conv& conv, Names operands) {
    if (conv.groups > 1 || conv.windows.size() != 2) refuse_export();
    std::vector<Window> windows = conv.windows;
    Shape extra;
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
      Window& window = windows[axis];
      const int64_t after = window.extent() - 1 - window.pad_after;
      extra.push_back(std::max<int64_t>(-after, 0));
      window = {window.kernel, conv.spread[axis], window.dilation,
                window.extent() - 1 - window.pad_before, after + extra.back()};
    }
    operands[1] = emit("Slice", {operands[1], list({-1, -1}), list({-kLargest, -kLargest}),
                                 list({2, 3}), list({-1, -1})});
    operands[1] = emit("Transpose", {operands[1]}, {{"perm", Shape{1, 0, 2, 3}}});
    Integers attributes = attributes_of(windows);
    attributes["output_padding"] = extra;
    return emit("ConvTranspose", operands, attributes);
  }

  std::string product(const Conv& conv, Names operands) {
    if (!conv.spread.empty()) return transposed_conv(conv, operands);
    if (conv.windows.empty() && conv.groups == 1) return emit("Gemm", operands, {{"transB", 1}});
    Integers attributes =
        attributes_of(conv.windows.empty() ? std::vector<Window>(1) : conv.windows);
    attributes["group"] = conv.groups;
    if (!conv.windows.empty()) return emit("Conv", operands, attributes);
    for (const int i : {0, 1}) operands[i] = emit("Unsqueeze", {operands[i], list({2})});
    return emit("Squeeze", {emit("Conv", operands, attributes), list({2})});
  }

  // The weights' scales hold the whole factor, so the input and the output have a scale of 1.
  std::string written(const Conv& conv) {
    const graph::IntegerConv& integer = conv.integer;
    if (!is_float(operand(0).type) && integer.scales.empty()) refuse_export();
    Names operands{integer.scales.empty()
                       ? input(0)
                       : real_input(0, Quantization{1, integer.input_zero_point})};
    for (const std::size_t i : {Conv::kWeights, Conv::kBias}) {
      if (node_->inputs[i] != graph::kNoValue)
        operands.push_back(dequantized_filters(input(i), operand(i).type, integer));
    }
    const std::string y = product(conv, operands);
    return is_float(result().type) ? y : quantized(y, {1, integer.output_zero_point}, conv.clamp);
  }

  std::string pooled(const graph::Pool& pool, const std::string& x) {
    Shape axes;
    bool folds_whole_axes = true;
    for (int64_t axis = 0; axis < std::ssize(pool.windows); ++axis) {
      const Window& window = pool.windows[axis];
      if (window == Window{}) continue;
      axes.push_back(axis);
      folds_whole_axes =
          folds_whole_axes && !window.pads() && window.kernel == operand(0).shape[axis];
    }
    if (axes.empty()) return x;
    constexpr auto kReductions = spelled("ReduceSum", "ReduceMax", "ReduceMin", "ReduceProd");
    if (folds_whole_axes)
      return emit(std::string(kReductions.at(static_cast<std::size_t>(pool.reduction))),
                  {x, list(axes)});
    if (axes.front() < 2 || pool.reduction > Reduction::max) refuse_export();
    Integers attributes = attributes_of({pool.windows.begin() + 2, pool.windows.end()});
    if (pool.reduction == Reduction::max) return emit("MaxPool", {x}, attributes);
    attributes["count_include_pad"] = 1;
    return scaled(emit("AveragePool", {x}, attributes),
                  static_cast<double>(element_count(std::get<Shape>(attributes["kernel_shape"]))));
  }

  std::string written(const graph::Pool& pool) {
    graph::QuantizedOperands operands = pool.quantized;
    // ONNX pools no int16.
    const bool in_reals = operands.inputs[0] || operand(0).type == ElementType::int16;
    const ElementType type = in_reals ? ElementType::fp32 : operand(0).type;
    double factor = 1.0 / pool.divisor;
    if (operands.fixed_point) {
      factor *= real_value(operands.fixed_point->result) * operands.output.value().scale /
                operands.inputs[0].value().scale;
    }
    return finished(scaled(pooled(pool, real_input(0, operands.inputs[0], type)), factor), type,
                    operands);
  }

  std::string applied(const graph::Elementwise& step, const Names& x, ElementType type) {
    const std::optional<FixedPoint>& fixed = step.quantized.fixed_point;
    switch (step.function) {
      case Function::copy: return x[0];
      case Function::clamp: return fixed ? x[0] : clipped(x[0], {step.alpha, step.beta}, type);
      case Function::leaky_relu:
        return emit("PRelu",
                    {x[0], scalar(fixed ? real_value(fixed->first) / real_value(fixed->result)
                                        : step.alpha)});
      case Function::sqrt:
        if (!fixed) return emit("Sqrt", x);
        return emit("Reciprocal",
                    {emit("Sqrt", {clipped(x[0], {.low = std::numeric_limits<float>::min()})})});
      case Function::affine:
        return fixed ? emit("Mul", {emit("Add", {x[0], x[1]}), x[2]})
                     : emit("Add", {emit("Mul", {x[0], x[1]}), x[2]});
      case Function::not_equal: return emit("Not", {emit("Equal", x)});
      default: return emit(operator_for(step.function), x);
    }
  }

  std::string written(const graph::Elementwise& step) {
    const bool selects = step.function == Function::select;
    const bool has_reals = step.quantized != graph::QuantizedOperands{} ||
                           std::ranges::any_of(node_->inputs, [&](ValueId id) {
                             return is_float(graph_.values[id].type);
                           });
    const ElementType type = has_reals ? ElementType::fp32 : operand(selects ? 1 : 0).type;
    Names operands;
    for (std::size_t i = 0; i < node_->inputs.size(); ++i)
      operands.push_back(real_input(i, step.quantized.inputs.at(i),
                                    selects && i == 0 ? ElementType::boolean : type));
    const bool compares = step.function >= Function::equal && step.function <= Function::less_equal;
    return finished(applied(step, operands, type), compares ? ElementType::boolean : type,
                    step.quantized);
  }

  std::string filtered(const std::string& x, const graph::Filter& filter) {
    std::string sum;
    for (int64_t tap = 0; tap < filter.taps; ++tap) {
      Shape positions;
      std::vector<double> weights;
      for (int64_t output = 0; output < filter.outputs(); ++output) {
        positions.push_back(filter.position(output, tap));
        if (!filter.weights.empty()) weights.push_back(filter.weights[output * filter.taps + tap]);
      }
      std::string term = emit("Gather", {x, list(positions)}, {{"axis", filter.axis}});
      if (weights.empty()) return term;
      const Shape shape = graph::along(filter.axis, std::ssize(result().shape), filter.outputs());
      term = emit("Mul", {term, stored(Tensor::from_reals(ElementType::fp32, shape, weights))});
      sum = tap == 0 ? term : emit("Add", {sum, term});
    }
    return sum;
  }

  std::string written(const graph::Resample& resample) {
    const ElementType type = resample.interpolates() ? ElementType::fp32 : result().type;
    std::string x = real_input(0, resample.quantized.inputs[0], type);
    for (const auto& filter : resample.filters) x = filtered(x, *filter);
    return finished(x, type, resample.quantized);
  }

  std::string written(const graph::Pad& pad) {
    Shape pads = pad.before;
    pads.insert(pads.end(), pad.after.begin(), pad.after.end());
    return emit("Pad", {input(0), list(pads), scalar(pad.value, result().type)});
  }

  std::string written(const graph::Slice& slice) {
    Shape ends;
    for (std::size_t axis = 0; axis < slice.first.size(); ++axis)
      ends.push_back(slice.first[axis] + (slice.count[axis] - 1) * slice.step[axis] + 1);
    return emit("Slice", {input(0), list(slice.first), list(ends),
                          list(graph::first_positions(std::ssize(ends))), list(slice.step)});
  }

  std::string written(const graph::Overwrite& /*overwrite*/) { refuse_export(); }

  std::string written(const graph::Sort& sort) {
    if (sort.ranking.keep > 1 || sort.ranking.later_first) refuse_export();
    return cast(
        emit(sort.ranking.smallest ? "ArgMin" : "ArgMax", {input(0)}, {{"axis", sort.axis}}),
        ElementType::int64, result().type);
  }

  std::string written(const graph::Concat& concat) {
    Names parts;
    while (parts.size() < node_->inputs.size()) parts.push_back(input(parts.size()));
    return emit("Concat", parts, {{"axis", concat.axis}});
  }

  std::string written(const graph::Reshape& reshape) {
    return emit("Reshape", {input(0), list(reshape.shape)});
  }
  std::string written(const graph::Transpose& transpose) {
    return emit("Transpose", {input(0)}, {{"perm", transpose.order}});
  }
  std::string written(const graph::Gather& gather) {
    return emit("Gather", {input(0), list(gather.indices)}, {{"axis", gather.axis}});
  }
  std::string written(const graph::Lookup& lookup) {
    return emit("Gather", {input(0), input(1)}, {{"axis", lookup.axis}});
  }
  static std::string written(const graph::StrideSlice& /*slice*/) { refuse_export(); }

  const graph::Graph& graph_;
  onnx::ModelProto& model_;
  Additions additions_;
  std::map<ValueId, std::string> names_;
  const graph::Node* node_ = nullptr;  ///< The one being written.
};

void declare(const graph::Graph& graph, const graph::Terminal& terminal,
             onnx::ValueInfoProto& info) {
  info.set_name(terminal.name);
  onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(graph::to_onnx_type(terminal.model_type));
  onnx::TensorShapeProto& shape = *type.mutable_shape();
  for (const int64_t size : graph.values[terminal.value].shape)
    shape.add_dim()->set_dim_value(size);
}

}  // namespace

std::shared_ptr<onnx::ModelProto> export_onnx(const graph::Graph& graph) {
  auto model = std::make_shared<onnx::ModelProto>();
  model->set_ir_version(10);
  model->add_opset_import()->set_version(21);  // The first to quantise to 16 bits.
  onnx::GraphProto& network = *model->mutable_graph();
  network.set_name("network");
  for (const graph::Terminal& input : graph.inputs) declare(graph, input, *network.add_input());
  for (const graph::Terminal& output : graph.outputs) declare(graph, output, *network.add_output());
  within(graph.origin, [&] { Exporter(graph, *model).run(); });
  return model;
}

}  // namespace stridesim::formats
