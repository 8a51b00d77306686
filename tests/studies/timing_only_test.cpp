#include "graph/network.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::studies {
namespace {

graph::Graph network_with_untouchable_weights() {
  const graph::Constant trap([]() -> Tensor { throw Error("", "a weight was made"); });
  graph::NetworkBuilder builder("net", graph::kLatestOpset);
  builder.add_input("x", {1, 2, 6, 6}, ElementType::fp32);
  builder.add_constant("w", {2, 2, 1, 1}, ElementType::fp32, trap);
  builder.add_constant("p", {2}, ElementType::fp32, trap);
  builder.add_call({"", "Conv", {"x", "w", "p"}, {"a"}, {{"strides", Shape{3, 3}}}});
  builder.add_call({"", "BatchNormalization", {"a", "p", "p", "p", "p"}, {"b"}});
  builder.add_call({"", "ConvTranspose", {"b", "w"}, {"c"}});
  builder.add_call({"", "LayerNormalization", {"c", "p", "p"}, {"d"}});
  builder.add_call({"", "MatMul", {"d", "p"}, {"y"}});
  builder.add_output("y");
  return std::move(builder).finish();
}

TEST(TimingOnly, NeverMakesConvertsOrPacksWeights) {
  const graph::Graph graph = network_with_untouchable_weights();
  for (const auto lowering : {Lowering::automatic, Lowering::inflate}) {
    EXPECT_EQ(run(graph, {.lowering = lowering}, {}).layers.size(), 4);  // One is folded.
  }
  const auto with_values = [&] { run(graph, {}, {.inputs = make_inputs(graph, {}, 1)}); };
  EXPECT_THAT(with_values, test::Refuses("a weight was made"));
}

}  // namespace
}  // namespace stridesim::studies
