#include "formats/onnx/rewrite.hpp"

#include <fmt/core.h>

#include <limits>

#include "base/error.hpp"
#include "formats/onnx/additions.hpp"
#include "formats/onnx/node.hpp"

namespace stridesim::formats {
namespace {

using graph::AxisRewrite;

constexpr int64_t kSliceStepsOpset = 10;
constexpr int64_t kPadInputsOpset = 11;  // Also the first in which Pad takes integers.
constexpr int64_t kIndexLimit = 1 << 24;
constexpr int64_t kFirstSpatialAxis = 2;

/// Along one axis, keeps the taps of each window, side by side. The default keeps everything.
struct Selection {
  Window window;
  std::optional<int64_t> length;  ///< Of the axis that it reads, if known.
};

struct Selections {
  Selection input;
  Selection output;
};

Selections selections_of(const AxisRewrite& axis, std::optional<int64_t> length) {
  Selections both{.input = {axis.slice}, .output = {{.stride = axis.keep_every}}};
  if (!length) return both;
  const int64_t padded = axis.pad_before + *length + axis.pad_after;
  both.input.length = padded;
  both.output.length = axis.conv.outputs(axis.slice.outputs(padded) * axis.slice.kernel);
  return both;
}

Shape tap_positions(const Selection& selection, int64_t axis) {
  const Window& window = selection.window;
  if (!selection.length) {
    throw Error("", fmt::format("the size of its input's axis {} is unknown; export the model with "
                                "fixed sizes and run onnx.shape_inference on it{}",
                                axis, window.kernel == 1 ? ", or use opset 10 or later" : ""));
  }
  const int64_t windows = window.outputs(*selection.length);
  if (windows < 1) throw Error("", fmt::format("no window fits its input's axis {}", axis));
  if (saturating_mul(windows, window.kernel) > kIndexLimit) {
    throw Error("", fmt::format("axis {} is past the limit of {} indices", axis, kIndexLimit));
  }
  Shape positions;
  for (int64_t output = 0; output < windows; ++output) {
    for (int64_t tap = 0; tap < window.kernel; ++tap) {
      positions.push_back(output * window.stride + tap * window.dilation);
    }
  }
  return positions;
}

/// Appends one convolution, and the nodes around it, to the graph.
class ConvWriter {
 public:
  ConvWriter(onnx::ModelProto& model, Additions& additions, const ConvRewrite& rewrite)
      : graph_(*model.mutable_graph()),
        opset_(opset_of(model)),
        additions_(additions),
        rewrite_(rewrite),
        name_(rewrite.site.call.name) {}

  void write(onnx::NodeProto conv) {
    const ConvOperands operands = conv_operands(rewrite_.site.call.op).value();
    if (conv.input_size() <= operands.weights || conv.output_size() != 1) {
      throw Error("", "it needs an input, weights and one output");
    }
    const auto operand = [&](std::optional<int> position) {
      return position && *position < conv.input_size() ? conv.input(*position) : "";
    };
    const std::string padded =
        pad(conv.input(0), each(&AxisRewrite::pad_before), each(&AxisRewrite::pad_after),
            operand(operands.data_zero_point));
    conv.set_input(0, select(padded, &Selections::input));
    conv.set_input(operands.weights,
                   pad_weights(conv.input(operands.weights), operand(operands.weight_zero_point)));
    set_windows(conv);

    const std::string result = conv.output(0);
    if (std::ranges::any_of(rewrite_.axes, &AxisRewrite::drops_outputs)) {
      conv.set_output(0, additions_.fresh_name(name_ + "/dense_output"));
    }
    *graph_.add_node() = conv;
    select(conv.output(0), &Selections::output);
    graph_.mutable_node()->rbegin()->set_output(0, result);
  }

 private:
  /// An empty `fill` pads with 0.
  std::string pad(const std::string& tensor, const Shape& before, const Shape& after,
                  const std::string& fill) {
    Shape pads;
    for (const Shape* side : {&before, &after}) {
      pads.insert(pads.end(), kFirstSpatialAxis, 0);
      pads.insert(pads.end(), side->begin(), side->end());
    }
    if (std::ranges::max(pads) == 0) return tensor;

    onnx::NodeProto node = make_node("Pad", {tensor});
    if (opset_ >= kPadInputsOpset) {
      node.add_input(additions_.constant(pads, name_ + "/pads"));
      if (!fill.empty()) node.add_input(fill);
    } else if (!conv_operands(rewrite_.site.call.op).value().data_zero_point) {
      set_attribute(node, opset_ == 1 ? "paddings" : "pads", pads);
    } else {
      throw Error("",
                  "Pad takes no integers in this opset; convert the model to opset 11 or later");
    }
    return additions_.add(node, name_);
  }

  /// onnxruntime merges a Pad into the Conv that reads it, even as weights, and then rejects the
  /// model. A Concat of one tensor keeps the two apart.
  std::string pad_weights(const std::string& weights, const std::string& fill) {
    const std::string padded =
        pad(weights, Shape(rewrite_.axes.size()), each(&AxisRewrite::zero_taps), fill);
    if (padded == weights) return weights;
    onnx::NodeProto copy = make_node("Concat", {padded});
    set_attribute(copy, "axis", 0);
    return additions_.add(copy, name_);
  }

  /// One Slice for all the axes with a kernel of 1, and a Gather for each of the others.
  std::string select(std::string tensor, Selection Selections::*part) {
    Shape axes;
    Shape steps;
    for (int64_t i = 0; i < std::ssize(rewrite_.axes); ++i) {
      const Selection selection = selections_of(rewrite_.axes[i], rewrite_.lengths[i]).*part;
      const int64_t axis = kFirstSpatialAxis + i;
      if (selection.window == Window{}) continue;
      if (selection.window.kernel == 1 && opset_ >= kSliceStepsOpset) {
        axes.push_back(axis);
        steps.push_back(selection.window.stride);
        continue;
      }
      const auto indices = additions_.constant(tap_positions(selection, axis), name_ + "/indices");
      onnx::NodeProto gather = make_node("Gather", {tensor, indices});
      set_attribute(gather, "axis", axis);
      tensor = additions_.add(gather, name_);
    }
    if (axes.empty()) return tensor;
    const Shape ends(axes.size(), std::numeric_limits<int64_t>::max());
    return additions_.add(
        make_node("Slice", {tensor, additions_.constant(Shape(axes.size(), 0), name_ + "/starts"),
                            additions_.constant(ends, name_ + "/ends"),
                            additions_.constant(axes, name_ + "/axes"),
                            additions_.constant(steps, name_ + "/steps")}),
        name_);
  }

  Shape each(int64_t AxisRewrite::*field) const {
    Shape values(rewrite_.axes.size());
    std::ranges::transform(rewrite_.axes, values.begin(), field);
    return values;
  }

  Shape each(int64_t Window::*field) const {
    Shape values;
    for (const AxisRewrite& axis : rewrite_.axes) values.push_back(axis.conv.*field);
    return values;
  }

  void set_windows(onnx::NodeProto& conv) const {
    Shape pads = each(&Window::pad_before);
    for (const int64_t after : each(&Window::pad_after)) pads.push_back(after);
    remove_attribute(conv, "auto_pad");
    set_attribute(conv, "dilations", each(&Window::dilation));
    set_attribute(conv, "kernel_shape", each(&Window::kernel));
    set_attribute(conv, "pads", pads);
    set_attribute(conv, "strides", each(&Window::stride));
  }

  onnx::GraphProto& graph_;
  int64_t opset_;
  Additions& additions_;
  const ConvRewrite& rewrite_;
  std::string name_;
};

}  // namespace

int64_t rewrite_convs(onnx::ModelProto& model, const std::vector<ConvRewrite>& rewrites) {
  std::map<int, const ConvRewrite*> by_node;
  for (const ConvRewrite& rewrite : rewrites) by_node[rewrite.site.node.value()] = &rewrite;

  Additions additions(model);
  onnx::GraphProto& network = *model.mutable_graph();
  google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes;
  nodes.Swap(network.mutable_node());
  for (int i = 0; i < nodes.size(); ++i) {
    const auto found = by_node.find(i);
    if (found == by_node.end()) {
      *network.add_node() = std::move(nodes[i]);
      continue;
    }
    const ConvRewrite& rewrite = *found->second;
    within(rewrite.site.describe(), [&] { ConvWriter(model, additions, rewrite).write(nodes[i]); });
  }
  return network.node_size() - nodes.size();
}

}  // namespace stridesim::formats
