#include "studies/checks/slack.hpp"

#include "tests/support/calls.hpp"

namespace stridesim::studies {
namespace {

/// Two rows of 32 equal elements, with the last element changed by `error`.
bool passes(double first_row, double second_row, double error, const Slack& slack) {
  std::vector<double> values(32, first_row);
  values.resize(64, second_row);
  const Tensor expected = test::floats({2, 32}, values);
  values.back() += error;
  return !likeness(test::floats({2, 32}, values), expected, slack).wrong;
}

TEST(Slack, ASmallRowIsHeldToItsOwnSize) {
  EXPECT_TRUE(passes(640, 640, 6, {.share = 0.01}));
  EXPECT_TRUE(passes(640, 1, 0.07, {.share = 0.01}));  // 1% of 8 times 1.
  EXPECT_FALSE(passes(640, 1, 0.09, {.share = 0.01}));
  EXPECT_FALSE(passes(-1e9, 1, 0.02, {.share = 0.01}));
  EXPECT_TRUE(passes(1, -1e9, 5e8, {.share = 0.01}));
}

TEST(Slack, StepsMayFallBothWaysButNotLean) {
  const auto passes_with = [](int64_t even, int64_t odd) {
    Shape values(64);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 2 == 0 ? even : odd;
    return !likeness(test::integers(values), test::integers(Shape(64, 100)), {.step = 1}).wrong;
  };
  EXPECT_TRUE(passes_with(99, 101));
  EXPECT_FALSE(passes_with(101, 101));
  EXPECT_FALSE(passes_with(98, 102));
}

TEST(Slack, AFewIndicesMaySwapAfterASortOfFloats) {
  test::Calls net;
  const std::string places =
      net.call("ArgMax", {net.call("Exp", {net.input(test::noise({4, 100}, 1))})});
  const graph::Graph graph = net.graph({places});
  const Slack slack = slacks_in(graph, {}, Integers::exact)[graph.outputs[0].value];
  Shape values(100);
  const Tensor expected = test::integers(values);
  std::fill_n(values.begin(), 3, 1);
  EXPECT_FALSE(likeness(test::integers(values), expected, slack).wrong);
  EXPECT_TRUE(likeness(test::integers(values), expected, {}).wrong);
  values[3] = 1;
  EXPECT_TRUE(likeness(test::integers(values), expected, slack).wrong);
}

}  // namespace
}  // namespace stridesim::studies
