#include "formats/onnx/tensor_nodes.hpp"

#include <utility>

namespace stridesim::formats {
namespace {

constexpr int64_t kReshapeInputOpset = 5;
constexpr int64_t kSliceStepsOpset = 10;
constexpr int64_t kPadInputsOpset = 11;

}  // namespace

TensorNodes::TensorNodes(Additions& additions, int64_t opset, std::string prefix)
    : additions_(additions), opset_(opset), prefix_(std::move(prefix)) {}

bool TensorNodes::slice_has_steps() const { return opset_ >= kSliceStepsOpset; }

bool TensorNodes::pad_takes_integers() const { return opset_ >= kPadInputsOpset; }

std::string TensorNodes::pad(const std::string& tensor, const Shape& pads,
                             const std::string& fill) {
  onnx::NodeProto node = make_node("Pad", {tensor});
  if (opset_ >= kPadInputsOpset) {
    node.add_input(constant(pads, "pads"));
    if (!fill.empty()) node.add_input(fill);
  } else {
    set_attribute(node, opset_ == 1 ? "paddings" : "pads", pads);
  }
  return additions_.add(node, prefix_);
}

std::string TensorNodes::select(std::string tensor, int64_t first_axis,
                                const std::vector<Selection>& axes) {
  Shape sliced;
  Shape ends;
  Shape steps;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Selection& selection = axes[i];
    if (!selection.positions.empty()) {
      onnx::NodeProto gather =
          make_node("Gather", {tensor, constant(selection.positions, "indices")});
      set_attribute(gather, "axis", first_axis + i);
      tensor = additions_.add(gather, prefix_);
    } else if (!selection.keeps_all()) {
      sliced.push_back(first_axis + i);
      ends.push_back(selection.end);
      steps.push_back(selection.step);
    }
  }
  if (sliced.empty()) return tensor;
  return additions_.add(make_node("Slice", {tensor, constant(Shape(sliced.size(), 0), "starts"),
                                            constant(ends, "ends"), constant(sliced, "axes"),
                                            constant(steps, "steps")}),
                        prefix_);
}

std::string TensorNodes::concat(const std::vector<std::string>& tensors, int64_t axis) {
  onnx::NodeProto node = make_node("Concat", tensors);
  set_attribute(node, "axis", axis);
  return additions_.add(node, prefix_);
}

std::string TensorNodes::expand(const std::string& tensor, const Shape& shape) {
  return additions_.add(make_node("Expand", {tensor, constant(shape, "shape")}), prefix_);
}

std::string TensorNodes::reshape(const std::string& tensor, const Shape& shape) {
  onnx::NodeProto node = make_node("Reshape", {tensor});
  if (opset_ >= kReshapeInputOpset) {
    node.add_input(constant(shape, "shape"));
  } else {
    set_attribute(node, "shape", shape);
  }
  return additions_.add(node, prefix_);
}

std::string TensorNodes::regroup(const std::string& tensor, const Shape& split, const Shape& order,
                                 const Shape& merged) {
  onnx::NodeProto transpose = make_node("Transpose", {reshape(tensor, split)});
  set_attribute(transpose, "perm", order);
  return reshape(additions_.add(transpose, prefix_), merged);
}

std::string TensorNodes::constant(const Shape& values, const std::string& role) {
  return additions_.constant(values, prefix_ + "/" + role);
}

}  // namespace stridesim::formats
