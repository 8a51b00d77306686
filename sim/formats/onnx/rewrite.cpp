#include "formats/onnx/rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "formats/onnx/axis_layout.hpp"
#include "formats/onnx/node.hpp"

namespace stridesim::formats {
namespace {

constexpr int64_t kFirstSpatialAxis = 2;
constexpr int64_t kAnyBatch = -1;

Shape chained(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape alternating(const Shape& first, const Shape& second) {
  Shape both;
  for (std::size_t i = 0; i < first.size(); ++i) both.insert(both.end(), {first[i], second[i]});
  return both;
}

Shape products(Shape first, const Shape& second) {
  std::ranges::transform(first, second, first.begin(), saturating_mul);
  return first;
}

int64_t known_size(const PartialShape& shape, std::size_t axis, std::string_view role) {
  if (const auto size = axis < shape.size() ? shape[axis] : std::nullopt) return *size;
  throw Error("", fmt::format("the size of axis {} of its {} is unknown; export the model with "
                              "fixed sizes and run onnx.shape_inference on it",
                              axis, role));
}

/// Appends one convolution, and the nodes around it, to the graph. It stays one node, so its bias,
/// activation and requantisation still follow the whole sum.
class ConvWriter {
 public:
  ConvWriter(onnx::ModelProto& model, Additions& additions, const ConvRewrite& rewrite)
      : graph_(*model.mutable_graph()),
        additions_(additions),
        site_(rewrite.site),
        operands_(conv_operands(site_.call.op).value()),
        nodes_(additions, opset_of(model), site_.call.name) {
    for (int64_t i = 0; i < std::ssize(rewrite.axes); ++i)
      axes_.emplace_back(rewrite.axes[i], rewrite.lengths[i], kFirstSpatialAxis + i);
  }

  void write(onnx::NodeProto conv) {
    if (conv.input_size() <= operands_.weights || conv.output_size() != 1) {
      throw Error("", "it needs an input, weights and one output");
    }
    const auto operand = [&](std::optional<int> position) {
      return position && *position < conv.input_size() ? conv.input(*position) : "";
    };
    conv.set_input(0, input(conv.input(0), operand(operands_.data_zero_point)));
    conv.set_input(operands_.weights,
                   filters(conv.input(operands_.weights), operand(operands_.weight_zero_point)));
    set_windows(conv);

    const std::string result = conv.output(0);
    const std::vector<Selection> kept = selections(&AxisLayout::output);
    if (has(&AxisLayout::phases) || !std::ranges::all_of(kept, &Selection::keeps_all))
      conv.set_output(0, additions_.fresh_name(site_.call.name + "/dense_output"));
    *graph_.add_node() = conv;
    nodes_.select(interleave_phases(conv.output(0)), kFirstSpatialAxis, kept);
    graph_.mutable_node()->rbegin()->set_output(0, result);
  }

 private:
  using Figure = int64_t (AxisLayout::*)() const;

  /// Phases and parts leave the spatial axes in two steps, so that no tensor has more than 8 axes.
  std::string input(std::string tensor, const std::string& zero_point) {
    tensor = pad(tensor, chained({0, 0}, each(&AxisLayout::pad_before)),
                 chained({0, 0}, each(&AxisLayout::pad_after)), zero_point);
    tensor = nodes_.select(tensor, kFirstSpatialAxis, selections(&AxisLayout::input));
    if (!has(&AxisLayout::phases) && !has(&AxisLayout::parts)) return tensor;

    const Shape parts = each(&AxisLayout::parts);
    const Shape pixels = each(&AxisLayout::pixels);
    const Shape leading{kAnyBatch, known_size(site_.input, 1, "input")};
    const Shape outer = axes_from(kFirstSpatialAxis, 2);
    const Shape inner = axes_from(kFirstSpatialAxis + 1, 2);
    if (has(&AxisLayout::phases)) {
      const Shape rest = products(parts, pixels);
      tensor =
          nodes_.regroup(tensor, chained(leading, alternating(each(&AxisLayout::phases), rest)),
                         chained(chained({0}, outer), chained({1}, inner)), chained(leading, rest));
    }
    if (!has(&AxisLayout::parts)) return tensor;
    // Part p of channel c becomes channel c · parts + p, so each group's channels stay together.
    return nodes_.regroup(tensor, chained(leading, alternating(parts, pixels)),
                          chained({0, 1}, chained(outer, inner)),
                          chained({kAnyBatch, with_parts(leading[1])}, pixels));
  }

  std::string interleave_phases(const std::string& tensor) {
    if (!has(&AxisLayout::phases)) return tensor;
    const Shape phases = each(&AxisLayout::phases);
    const Shape outputs = each(&AxisLayout::phase_outputs);
    const int64_t channels = known_size(site_.weights, 0, "weights");
    const int64_t channel_axis = 1 + std::ssize(axes_);
    return nodes_.regroup(
        tensor, chained(chained({kAnyBatch}, phases), chained({channels}, outputs)),
        chained({0, channel_axis}, alternating(axes_from(channel_axis + 1, 1), axes_from(1, 1))),
        chained({kAnyBatch, channels}, products(outputs, phases)));
  }

  std::string filters(const std::string& weights, const std::string& zero_point) {
    if (std::ranges::any_of(axes_, &AxisLayout::moves_taps))
      return gather_taps(weights, zero_point);
    const Shape added = chained({0, 0}, each(&AxisLayout::zero_taps));
    if (std::ranges::max(added) == 0) return weights;
    if (site_.has_channel_zero_points) return gather_taps(weights, zero_point);
    // onnxruntime merges a Pad into the Conv that reads it, even as weights, and then rejects the
    // model. A Concat of one tensor keeps the two apart.
    return nodes_.concat({pad(weights, Shape(added.size()), added, zero_point)}, 0);
  }

  /// Every zero comes from one more tap at the end of the flattened kernel.
  std::string gather_taps(std::string weights, const std::string& zero_point) {
    Shape shape(kFirstSpatialAxis + axes_.size());
    for (std::size_t i = 0; i < shape.size(); ++i)
      shape[i] = known_size(site_.weights, i, "weights");
    const Shape kernel(shape.begin() + kFirstSpatialAxis, shape.end());
    const int64_t taps = element_count(kernel);
    const Shape places = tap_places(axes_, kernel);
    const bool has_zeros = std::ranges::max(places) == taps;
    if (has_zeros || !std::ranges::is_sorted(places)) {
      weights = nodes_.reshape(weights, {shape[0], shape[1], taps});
      if (has_zeros) weights = add_zero_tap(weights, {shape[0], shape[1], 1}, zero_point);
      weights = nodes_.select(weights, kFirstSpatialAxis, {{.positions = places}});
    }
    return nodes_.reshape(weights,
                          chained({shape[0], with_parts(shape[1])}, each(&Window::kernel)));
  }

  std::string add_zero_tap(const std::string& weights, const Shape& tap,
                           const std::string& zero_point) {
    if (zero_point.empty()) return pad(weights, {0, 0, 0}, {0, 0, 1}, "");
    return nodes_.concat({weights, nodes_.expand(nodes_.reshape(zero_point, {-1, 1, 1}), tap)},
                         kFirstSpatialAxis);
  }

  std::string pad(const std::string& tensor, const Shape& before, const Shape& after,
                  const std::string& fill) {
    const Shape pads = chained(before, after);
    if (std::ranges::max(pads) == 0) return tensor;
    if (operands_.data_zero_point && !nodes_.pad_takes_integers()) {
      throw Error("",
                  "Pad takes no integers in this opset; convert the model to opset 11 or later");
    }
    return nodes_.pad(tensor, pads, fill);
  }

  void set_windows(onnx::NodeProto& conv) const {
    remove_attribute(conv, "auto_pad");
    set_attribute(conv, "dilations", each(&Window::dilation));
    set_attribute(conv, "kernel_shape", each(&Window::kernel));
    set_attribute(conv, "pads", chained(each(&Window::pad_before), each(&Window::pad_after)));
    set_attribute(conv, "strides", each(&Window::stride));
  }

  std::vector<Selection> selections(Selection (AxisLayout::*side)(bool) const) const {
    std::vector<Selection> all;
    for (const AxisLayout& axis : axes_) all.push_back((axis.*side)(nodes_.slice_has_steps()));
    return all;
  }

  Shape each(Figure figure) const {
    Shape values(axes_.size());
    std::ranges::transform(axes_, values.begin(), figure);
    return values;
  }

  Shape each(int64_t Window::*field) const {
    Shape values(axes_.size());
    std::ranges::transform(axes_, values.begin(), field, &AxisLayout::window);
    return values;
  }

  /// Whether some axis has more than one.
  bool has(Figure count) const { return element_count(each(count)) > 1; }

  int64_t with_parts(int64_t channels) const {
    return saturating_mul(channels, element_count(each(&AxisLayout::parts)));
  }

  /// One for each spatial axis.
  Shape axes_from(int64_t first, int64_t step) const {
    Shape axes(axes_.size());
    for (int64_t i = 0; i < std::ssize(axes); ++i) axes[i] = first + i * step;
    return axes;
  }

  onnx::GraphProto& graph_;
  Additions& additions_;
  const ConvSite& site_;
  ConvOperands operands_;
  TensorNodes nodes_;
  std::vector<AxisLayout> axes_;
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
