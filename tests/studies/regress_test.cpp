#include "studies/regress/regress.hpp"

#include <cstdlib>
#include <set>
#include <utility>

#include "studies/compare.hpp"
#include "studies/inputs.hpp"
#include "studies/regress/generate.hpp"
#include "studies/regress/kinds.hpp"
#include "studies/regress/shrink.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::studies::regress {
namespace {

using graph::Graph;
using graph::Node;
using graph::Pad;
using graph::StrideSlice;
using testing::HasSubstr;

using Fault = std::function<void(Graph&)>;

/// The real passes, then `fault` in what the `slice` lowering made.
Lower with_fault(const Fault& fault) {
  return [fault](const Graph& source, const isa::Hardware& hardware, Lowering lowering,
                 Precision precision) {
    Graph lowered = compiler::lower(source, hardware, lowering, precision);
    if (lowering == Lowering::slice) fault(lowered);
    return lowered;
  };
}

/// Edits each such node whose shape survives it, so that only the values give the fault away.
template <class Primitive>
Fault in_each(const std::function<void(Primitive&)>& edit) {
  return [edit](Graph& graph) {
    for (Node& node : graph.nodes) {
      if (!std::holds_alternative<Primitive>(node.primitive)) continue;
      Primitive edited = std::get<Primitive>(node.primitive);
      edit(edited);
      try {
        const Shape shape = graph::infer_shape(edited, graph.shapes_of(node.inputs));
        if (shape == graph.values[node.output].shape) node.primitive = edited;
      } catch (const Error&) {
        continue;  // The window no longer fits.
      }
    }
  };
}

void step_one_short(StrideSlice& slice) {
  for (Window& window : slice.windows) window.stride = std::max<int64_t>(1, window.stride - 1);
}

void ignore_dilation(StrideSlice& slice) {
  for (Window& window : slice.windows) window.dilation = 1;
}

void use_wrong_axis(StrideSlice& slice) {
  if (slice.windows.size() > 3) std::swap(slice.windows[2].stride, slice.windows[3].stride);
}

/// Each Conv with stride = kernel along the width reads zeros in place of its last window there.
void drop_last_window(Graph& graph) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    const auto* conv = std::get_if<graph::Conv>(&node.primitive);
    const Shape shape = graph.values[node.inputs[0]].shape;
    const Window last = conv != nullptr ? conv->windows.back() : Window{.stride = 0};
    if (last.stride == last.kernel && shape.back() > last.kernel) {
      StrideSlice crop{std::vector<Window>(shape.size())};
      crop.windows.back() = {.kernel = shape.back() - last.kernel, .stride = shape.back()};
      Pad refill{Shape(shape.size()), Shape(shape.size())};
      refill.after.back() = last.kernel;
      node.inputs[0] =
          graph.add(refill, {graph.add(crop, {node.inputs[0]}, node.source)}, node.source);
    }
    graph.nodes.push_back(node);
  }
}

TEST(Generate, ACaseDependsOnlyOnItsSeedAndIndex) {
  const Case first = generate(1, 7);
  EXPECT_NE(generate(1, 8), first);
  EXPECT_NE(generate(2, 7), first);
  EXPECT_EQ(generate(1, 7), first);
  EXPECT_EQ(generate(1, 7, {.hardware = "default"}).layers, first.layers);
  EXPECT_THAT(generate(1, 7, {.hardware = "default"}).settings, testing::IsEmpty());
  EXPECT_EQ(hardware_of(generate(1, 7, {.settings = {"conv.rows=77"}})).conv_rows, 77);
}

TEST(Generate, ReachesEveryKindWithNetworksThatLoad) {
  std::set<std::string_view> reached;
  for (int64_t index = 0; index < 1000; ++index) {
    const Case test = generate(1, index);
    Shape shape = test.input;
    for (const Layer& layer : test.layers) shape = layer.output_shape(shape);
    const Graph graph = formats::parse_yaml_workload(to_yaml(test), "case");
    ASSERT_EQ(graph.values[graph.outputs[0].value].shape, shape) << to_yaml(test);
    for (const Kind& kind : kinds_of(test)) {
      if (kind.applies) reached.insert(kind.name);
    }
  }
  for (const Kind& kind : kinds_of(generate(1, 0)))
    EXPECT_TRUE(reached.contains(kind.name)) << kind.name;
}

TEST(Case, QuotesTheUsersWordsInItsCommand) {
  const Case test{
      .pins = {.hardware = "my npu.yaml"}, .settings = {"conv.rows=2"}, .input_seed = 5};
  EXPECT_EQ(
      command_for(test, "it's.onnx"),
      R"(stridesim compare 'it'\''s.onnx' --no-trials --seed 5 --hw 'my npu.yaml' --set conv.rows=2)");
}

TEST(Shrink, KeepsOnlyWhatTheFailureNeeds) {
  const Layer wide{
      .windows = {{3, 2, 2, 1, 4}, {2, 9, 3, 5, 0}}, .filters_per_group = 8, .bias = true};
  const Case test{.input = {2, 6, 40, 90}, .layers = {wide, wide}, .settings = {"conv.rows=2"}};
  const Case shrunk = shrink(
      test, [](const Case& smaller) { return smaller.layers[0].windows.back().stride >= 4; });
  EXPECT_EQ(shrunk, (Case{.input = {1, 1, 1}, .layers = {{.windows = {{.stride = 4}}}}}));
}

TEST(Regress, CountsALoweringThatTheHardwareRefuses) {
  const Regression regression =
      run_regression({.cases = 8, .pins = {"default", {"limits.kernel=7"}}});
  EXPECT_EQ(regression.count(Status::passed), 8);
  EXPECT_GT(regression.refusals.at({"limits.kernel", "inflate"}), 0);
}

TEST(Regress, RefusesHardwareThatRunsNoCase) {
  const Request request{.cases = 3, .pins = {.settings = {"sram.bytes=1"}}};
  EXPECT_THAT([&] { run_regression(request); }, test::Refuses("every case", "sram.bytes"));
}

TEST(Regress, ACrashOrAnUnexplainedRefusalIsAFailure) {
  const std::vector<Fault> faults{[](Graph& /*lowered*/) { std::_Exit(3); },
                                  [](Graph& /*lowered*/) { ensure(false, "a broken rule"); },
                                  [](Graph& /*lowered*/) { throw Error("a", "no reason"); }};
  for (const Fault& fault : faults) {
    const Request request{
        .cases = 2, .pins = {"default"}, .shrink_limit = 0, .lower = with_fault(fault)};
    EXPECT_EQ(run_regression(request).count(Status::fault), 2);
  }
}

TEST(Regress, ShrinksOnlyTheHardwareOfAUsersModel) {
  const test::Scratch scratch;
  const std::string model = scratch.write("net.yaml", R"(
inputs: {x: [1, 2, 9]}
layers: [{op: Conv, filters: 2, kernel: 2, stride: 3, pad: 1}])");
  Request request{.cases = 3, .models = {model}, .shrink_limit = 1};
  EXPECT_EQ(run_regression(request).count(Status::passed), 3);
  request.lower = with_fault(in_each<Pad>([](Pad& pad) { pad.value = 1; }));
  const Reproduction failure = run_regression(request).reproductions.at(0);
  EXPECT_EQ(failure.workload, model);
  EXPECT_THAT(failure.command, testing::Not(HasSubstr("--set")));
  EXPECT_EQ(failure.finding.index, (Shape{0, 0, 0}));
}

TEST(SlowRegress, ASeededRunPasses) {
  const test::Scratch scratch;
  const Regression regression = run_regression({.cases = 300, .folder = scratch.path("out")});
  for (const Reproduction& failure : regression.reproductions) {
    ADD_FAILURE() << failure.finding.detail << '\n'
                  << failure.command << '\n'
                  << to_yaml(failure.shrunk);
  }
  EXPECT_GE(regression.count(Status::passed), 290);
}

struct Planted {
  std::string name;
  Fault fault;
  int64_t cases = 80;
};

void PrintTo(const Planted& planted, std::ostream* out) {
  *out << planted.name;
}  // NOLINT(readability-identifier-naming)

class SlowPlantedFault : public testing::TestWithParam<Planted> {};

TEST_P(SlowPlantedFault, IsCaughtShrunkAndRepeatable) {
  const test::Scratch scratch;
  const Lower lower = with_fault(GetParam().fault);
  const Regression regression = run_regression({.cases = GetParam().cases,
                                                .folder = scratch.path("out"),
                                                .shrink_limit = 1,
                                                .lower = lower});
  ASSERT_EQ(regression.reproductions.size(), 1);
  const Reproduction& failure = regression.reproductions[0];
  const Case& shrunk = failure.shrunk;
  ASSERT_EQ(failure.finding.status, Status::wrong_value) << failure.finding.detail;
  EXPECT_THAT(failure.command, HasSubstr("--lowering slice"));
  EXPECT_EQ(shrunk.layers.size(), 1);
  EXPECT_LE(element_count(shrunk.input), 64) << to_yaml(shrunk);
  EXPECT_THAT(shrunk.settings, testing::IsEmpty());

  // The file alone shows the same element, and is right without the fault.
  const Graph source = formats::load_workload(failure.workload);
  const auto compare_with = [&](const Lower& passes) {
    return compare(source, {.precision = shrunk.precision, .lower = passes}, {Lowering::slice},
                   {.inputs = make_inputs(source, {}, shrunk.input_seed)});
  };
  EXPECT_EQ(compare_with(lower).values->mismatches.at(0).element.index, failure.finding.index);
  EXPECT_FALSE(compare_with(compiler::lower).has_mismatch());
}

INSTANTIATE_TEST_SUITE_P(
    Each, SlowPlantedFault,
    testing::Values(Planted{"SliceOffByOne", in_each<StrideSlice>(step_one_short)},
                    Planted{"DilationIgnored", in_each<StrideSlice>(ignore_dilation)},
                    Planted{"PadSidesSwapped",
                            in_each<Pad>([](Pad& pad) { std::swap(pad.before, pad.after); })},
                    Planted{"WrongAxis", in_each<StrideSlice>(use_wrong_axis),
                            400 /* Few shapes survive it. */},
                    Planted{"LastWindowDropped", drop_last_window},
                    Planted{"WrongFillValue", in_each<Pad>([](Pad& pad) { pad.value = 1; })}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace stridesim::studies::regress
