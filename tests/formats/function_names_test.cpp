#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include "formats/workload.hpp"
#include "graph/evaluator.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::formats {
namespace {

// The call's `t` would be named y/t. The graph has that name, and the one with a number too.
TEST(FunctionNames, DoNotClashWithTheGraphs) {
  onnx::ModelProto model;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
    ir_version: 8 opset_import {version: 17}
    functions {domain: 'local' name: 'F' input: 'a' output: 'b'
      node {op_type: 'Add' input: ['a', 'a'] output: 't'}
      node {op_type: 'Mul' input: ['t', 't'] output: 'b'}}
    graph {
      input {name: 'x' type {tensor_type {elem_type: 1 shape {dim {dim_value: 1}}}}}
      initializer {name: 'y/t_2' data_type: 1 float_data: 100}
      node {op_type: 'F' domain: 'local' input: 'x' output: 'y'}
      node {op_type: 'Add' input: ['y', 'y/t_2'] output: 'y/t'}
      node {op_type: 'Neg' input: 'y/t' output: 'y/b'}
      output {name: 'y/b'}})",
                                                            &model));
  test::Scratch scratch;
  const graph::Graph network =
      load_workload(scratch.write("m.onnx", model.SerializeAsString()), {});
  const Tensor x = Tensor::from_reals(ElementType::fp32, {1}, {3});
  EXPECT_THAT(graph::evaluate(network, {x})[0].reals(), testing::ElementsAre(-(6 * 6 + 100)));
}

}  // namespace
}  // namespace stridesim::formats
