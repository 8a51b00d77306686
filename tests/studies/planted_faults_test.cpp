// Faults in one layer in the middle of a deep network, which the checks must find and place.

#include "studies/compare.hpp"
#include "studies/inputs.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::studies {
namespace {

/// 20 Convs, then 'middle', which pads and slices, then 20 more. The last layer is a mean, in which
/// a fault at the border nearly vanishes.
graph::Graph deep_network(bool is_int8) {
  const std::string result = is_int8 ? ", quantize: {scale: 0.04, zero_point: -9}" : "";
  const std::string both = is_int8 ? result + ", quantize_weights: {}" : "";
  std::string half;
  for (int i = 0; i < 20; ++i)
    half += fmt::format("  - {{op: Conv, filters: 8, kernel: 3, pad: 1{}}}\n", both);
  return formats::parse_yaml_workload(
      fmt::format("inputs: {{x: [1, 8, 21, 21]}}\nlayers:\n  - {{op: Identity{0}}}\n{2}"
                  "  - {{name: middle, op: Conv, filters: 8, kernel: 2, stride: 3, pad: {{left: 1, "
                  "top: 1}}{1}}}\n{2}"
                  "  - {{op: GlobalAveragePool{0}}}\n",
                  result, both, half),
      "deep");
}

/// Each edits a node of the middle layer, and says whether it could.
using Plant = bool (*)(graph::Node&);

bool slice_one_late(graph::Node& node) {
  auto* pad = std::get_if<graph::Pad>(&node.primitive);
  if (pad == nullptr) return false;
  --pad->before[2];
  ++pad->after[2];
  return true;
}

bool misplace_a_tap(graph::Node& node) {
  auto* slice = std::get_if<graph::StrideSlice>(&node.primitive);
  if (slice == nullptr) return false;
  slice->windows.back().dilation = 2;  // The second tap is one pixel off, and the shape stays.
  return true;
}

/// 0 for the zero point of −9. A float is padded with 0 anyway, so it gets a small number.
bool pad_with_another_value(graph::Node& node) {
  auto* pad = std::get_if<graph::Pad>(&node.primitive);
  if (pad == nullptr) return false;
  pad->value = pad->value == 0 ? 0.02 : 0;
  return true;
}

bool swap_pad_sides(graph::Node& node) {
  auto* pad = std::get_if<graph::Pad>(&node.primitive);
  if (pad == nullptr) return false;
  std::swap(pad->before.back(), pad->after.back());
  return true;
}

bool drop_bias(graph::Node& node) {
  if (!std::holds_alternative<graph::Conv>(node.primitive)) return false;
  node.inputs[graph::Conv::kBias] = graph::kNoValue;
  return true;
}

/// Every variant is lowered by `slice`. With `everywhere`, the references have the fault too.
Comparison compare_planted(const graph::Graph& source, Plant plant, bool everywhere) {
  const auto lower = [=](const graph::Graph& graph, const isa::Hardware& hardware,
                         Lowering lowering, Precision precision) {
    graph::Graph lowered = compiler::lower(graph, hardware, Lowering::slice, precision);
    if (plant == nullptr || (lowering == Lowering::none && !everywhere)) return lowered;
    int planted = 0;
    for (graph::Node& node : lowered.nodes) {
      if (lowered.sources[node.source].name == "middle" && plant(node)) ++planted;
    }
    ensure(planted == 1, "the fault was not planted");
    return lowered;
  };
  return compare(source, {.lower = lower, .with_trials = false}, {Lowering::slice},
                 {.inputs = make_inputs(source, {}, kDefaultSeed)});
}

class SlowDeepNetwork : public testing::TestWithParam<bool> {
 protected:
  void expect_caught(Plant plant) const {
    for (const bool everywhere : {false, true}) {
      const std::vector<Mismatch> found =
          compare_planted(source_, plant, everywhere).values.value().mismatches;
      ASSERT_EQ(found.size(), 1) << "everywhere: " << everywhere;
      EXPECT_EQ(found[0].layer, "middle");
      EXPECT_EQ(found[0].against, everywhere ? "evaluator" : "reference");
      EXPECT_NE(found[0].element.value, found[0].element.expected);
    }
  }

  const graph::Graph source_ = deep_network(GetParam());
};

TEST_P(SlowDeepNetwork, PassesWithoutAFault) {
  EXPECT_FALSE(compare_planted(source_, nullptr, false).has_mismatch());
}
TEST_P(SlowDeepNetwork, ASliceThatStartsOneLateIsCaught) { expect_caught(slice_one_late); }
TEST_P(SlowDeepNetwork, ATapThatIsOneOffIsCaught) { expect_caught(misplace_a_tap); }
TEST_P(SlowDeepNetwork, AWrongPadValueIsCaught) { expect_caught(pad_with_another_value); }
TEST_P(SlowDeepNetwork, ASwappedPadSideIsCaught) { expect_caught(swap_pad_sides); }
TEST_P(SlowDeepNetwork, ADroppedBiasIsCaught) { expect_caught(drop_bias); }

INSTANTIATE_TEST_SUITE_P(In, SlowDeepNetwork, testing::Bool(),
                         [](const auto& type) { return type.param ? "int8" : "fp16"; });

/// `split` sums the 3×3 taps of 'wide' in four parts. It drops the bias of the layer `faulty`.
ValueCheck check_split(std::string_view faulty, bool is_int8 = false) {
  const std::string result = is_int8 ? ", quantize: {scale: 0.04}" : "";
  const std::string both = is_int8 ? result + ", quantize_weights: {}" : "";
  const graph::Graph source =
      test::network({1, 8, 9, 9}, {"op: Identity" + result,
                                   "name: before, op: Conv, filters: 8, kernel: 1" + both,
                                   "name: wide, op: Conv, filters: 8, kernel: 3" + both,
                                   "name: after, op: Conv, filters: 8, kernel: 1" + both});
  const auto lower = [=](const graph::Graph& graph, const isa::Hardware& hardware,
                         Lowering lowering, Precision precision) {
    graph::Graph lowered = compiler::lower(graph, hardware, lowering, precision);
    for (graph::Node& node : lowered.nodes) {
      if (lowering == Lowering::split && lowered.sources[node.source].name == faulty)
        drop_bias(node);
    }
    return lowered;
  };
  return compare(source,
                 {.hardware = test::hardware_with({"conv.max_kernel=2"}),
                  .precision = is_int8 ? Precision::standard : Precision::fp32,
                  .lower = lower,
                  .with_trials = false},
                 {Lowering::split}, {.inputs = make_inputs(source, {}, kDefaultSeed)})
      .values.value();
}

void expect_split_caught(const char* layer, const char* against, bool is_int8 = false) {
  const std::vector<Mismatch> found = check_split(layer, is_int8).mismatches;
  ASSERT_EQ(found.size(), 1) << layer;
  EXPECT_EQ(found[0].variant, "split");
  EXPECT_EQ(found[0].layer, layer);
  EXPECT_EQ(found[0].against, against) << layer;
}

TEST(ReorderedSums, OfFloatsAreHeldToTheEvaluatorFromThatLayerOn) {
  const ValueCheck right = check_split("no layer");
  EXPECT_THAT(right.reordered, testing::ElementsAre("split"));
  EXPECT_THAT(right.mismatches, testing::IsEmpty());
  expect_split_caught("before", "reference");
  expect_split_caught("wide", "evaluator");
  expect_split_caught("after", "evaluator");
}

TEST(ReorderedSums, OfIntegersMustStayExact) {
  const ValueCheck right = check_split("no layer", /*is_int8=*/true);
  EXPECT_THAT(right.reordered, testing::IsEmpty());
  EXPECT_THAT(right.mismatches, testing::IsEmpty());
  expect_split_caught("wide", "reference", /*is_int8=*/true);
}

}  // namespace
}  // namespace stridesim::studies
