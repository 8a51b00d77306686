#pragma once

#include "graph/evaluator.hpp"
#include "graph/network.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::graph {

using Attributes = std::map<std::string, Attribute>;

inline Tensor reals(const Shape& shape, const std::vector<double>& elements) {
  return Tensor::from_reals(ElementType::fp32, shape, elements);
}

inline Tensor list(const Shape& elements) {
  return Tensor::from_integers({std::ssize(elements)}, elements);
}

/// Holds 1, 2, 3 and so on.
inline Tensor counting(const Shape& shape) {
  std::vector<double> elements;
  for (int i = 1; i <= element_count(shape); ++i) elements.push_back(i);
  return reals(shape, elements);
}

/// A network of one call, whose first input is the network's and whose others are constants.
struct Single {
  std::string op;
  std::vector<Tensor> inputs;
  Attributes attributes;
  int64_t opset = kLatestOpset;

  Graph graph() const {
    NetworkBuilder builder("net", opset);
    OperatorCall call{"n", op, {"x"}, {"y"}, attributes};
    builder.add_input("x", inputs[0].shape(), inputs[0].type());
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      call.inputs.push_back(std::to_string(i));
      builder.add_constant(call.inputs[i], inputs[i].shape(), inputs[i].type(),
                           Constant(inputs[i]));
    }
    builder.add_call(call);
    builder.add_output("y");
    return std::move(builder).finish();
  }

  Tensor result() const { return evaluate(graph(), {inputs[0]}).front(); }
};

inline void expect_values(const Single& call, const std::vector<double>& values) {
  EXPECT_EQ(call.result().reals(), values) << call.op;
}

inline void expect_shape(const Single& call, const Shape& shape) {
  EXPECT_EQ(call.result().shape(), shape) << call.op;
}

inline void expect_refusal(const Single& call, const std::string& words) {
  EXPECT_THAT([&] { call.graph(); }, test::Refuses("net: node 'n'", words));
}

}  // namespace stridesim::graph
