#include "tests/benchmarks/resnet50_onnx.hpp"

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include <cmath>
#include <map>

#include "base/integers.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::test {
namespace {

struct Image {
  std::string name;
  int64_t channels = 0;
};

void declare(onnx::ValueInfoProto& value, const std::string& name, const Shape& shape) {
  value.set_name(name);
  auto& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  for (const int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

class ResNetWriter {
 public:
  explicit ResNetWriter(onnx::GraphProto& graph) : graph_(graph) {}

  void write() {
    graph_.set_name("resnet50");
    declare(*graph_.add_input(), "image", {1, 3, 224, 224});
    Image x = relu(conv({"image", 3}, 64, /*kernel=*/7, /*stride=*/2));
    x.name = node("MaxPool", {x.name}, window(/*kernel=*/3, /*stride=*/2));
    for (const auto& [width, blocks] :
         std::map<int64_t, int>{{64, 3}, {128, 4}, {256, 6}, {512, 3}}) {
      for (int block = 0; block < blocks; ++block) {
        x = bottleneck(x, width, block == 0 && width > 64 ? 2 : 1);
      }
    }
    const std::string features = node("Flatten", {node("GlobalAveragePool", {x.name})});
    const std::string scores = node(
        "Gemm", {features, weights({x.channels, 1000}, x.channels), weights({1000}, x.channels)});
    declare(*graph_.add_output(), scores, {1, 1000});
  }

 private:
  using Attributes = std::map<std::string, Shape>;

  static Attributes window(int64_t kernel, int64_t stride) {
    return {{"kernel_shape", Shape(2, kernel)},
            {"strides", Shape(2, stride)},
            {"pads", Shape(4, kernel / 2)}};
  }

  Image bottleneck(const Image& input, int64_t width, int64_t stride) {
    const int64_t filters = 4 * width;
    const Image branch =
        conv(relu(conv(relu(conv(input, width, 1, 1)), width, 3, stride)), filters, 1, 1);
    const Image shortcut = input.channels == filters ? input : conv(input, filters, 1, stride);
    return relu({node("Add", {branch.name, shortcut.name}), filters});
  }

  Image relu(const Image& input) { return {node("Relu", {input.name}), input.channels}; }

  Image conv(const Image& input, int64_t filters, int64_t kernel, int64_t stride) {
    const int64_t fan_in = input.channels * kernel * kernel;
    return {node("Conv",
                 {input.name, weights({filters, input.channels, kernel, kernel}, fan_in),
                  weights({filters}, fan_in)},
                 window(kernel, stride)),
            filters};
  }

  /// A variance of 1 / fan-in keeps every layer's values well inside fp16.
  std::string weights(const Shape& shape, int64_t fan_in) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(fmt::format("weights{}", graph_.initializer_size()));
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.mutable_dims()->Add(shape.begin(), shape.end());
    const float bound = std::sqrt(3 / static_cast<float>(fan_in));
    const Tensor noise = Tensor::random(ElementType::fp32, shape, -bound, bound, 1, tensor.name());
    tensor.set_raw_data(noise.data(), element_count(shape) * sizeof(float));
    return tensor.name();
  }

  /// Gives the name of its output.
  std::string node(const std::string& op, const std::vector<std::string>& inputs,
                   const Attributes& attributes = {}) {
    onnx::NodeProto& added = *graph_.add_node();
    added.set_op_type(op);
    added.mutable_input()->Add(inputs.begin(), inputs.end());
    added.add_output(fmt::format("{}{}", op, graph_.node_size()));
    for (const auto& [name, values] : attributes) {
      onnx::AttributeProto& attribute = *added.add_attribute();
      attribute.set_name(name);
      attribute.set_type(onnx::AttributeProto::INTS);
      attribute.mutable_ints()->Add(values.begin(), values.end());
    }
    return added.output(0);
  }

  onnx::GraphProto& graph_;
};

}  // namespace

std::string resnet50_onnx() {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(17);
  ResNetWriter(*model.mutable_graph()).write();
  return model.SerializeAsString();
}

}  // namespace stridesim::test
