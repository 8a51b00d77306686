#include "studies/compare.hpp"

#include "graph/network.hpp"
#include "studies/inputs.hpp"
#include "tests/support/calls.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::studies {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;

/// One padded Conv with kernel 2 and stride 3.
graph::Graph strided_conv() {
  constexpr ElementType kType = ElementType::fp32;
  const Tensor weights = Tensor::random(kType, {4, 3, 2, 2}, -1, 1, 1, "w");
  graph::NetworkBuilder builder("strided", 13);
  builder.add_input("x", {1, 3, 10, 10}, kType);
  builder.add_constant("w", weights.shape(), kType, graph::Constant(weights));
  builder.add_call({.name = "conv",
                    .op = "Conv",
                    .inputs = {"x", "w"},
                    .outputs = {"y"},
                    .attributes = {{"strides", Shape{3, 3}}, {"pads", Shape{1, 1, 1, 1}}}});
  builder.add_output("y");
  return std::move(builder).finish();
}

graph::Graph two_taps_of_four() {
  return test::network({1, 16, 128, 128}, {"op: Conv, filters: 32, kernel: 2, stride: 4"});
}

/// Compares with `fault` applied to the graphs that the lowerings in `faulty` make.
Comparison compare_with(const std::vector<Lowering>& faulty,
                        const std::function<void(graph::Graph&)>& fault) {
  const auto lower = [&](const graph::Graph& source, const isa::Hardware& hardware,
                         Lowering lowering, Precision precision) {
    graph::Graph lowered = compiler::lower(source, hardware, lowering, precision);
    if (std::ranges::count(faulty, lowering) > 0) fault(lowered);
    return lowered;
  };
  const graph::Graph source = strided_conv();
  return compare(source, {.lower = lower}, {Lowering::slice, Lowering::fused},
                 {.inputs = make_inputs(source, {}, kDefaultSeed)});
}

/// Moves a column of padding from left to right, so that the slice starts one pixel late.
void shift_one_pixel(graph::Graph& lowered) {
  for (graph::Node& node : lowered.nodes) {
    if (auto* pad = std::get_if<graph::Pad>(&node.primitive)) {
      --pad->before.back();
      ++pad->after.back();
    }
  }
}

void refuse(graph::Graph& /*lowered*/) {
  throw Error("conv", "no such unit", Grounds::hardware("unit.enabled"));
}

auto named(const char* name) { return Field(&Variant::name, name); }

ValueCheck check_sum(double weight, const std::vector<double>& pixels,
                     std::optional<double> tolerance = {}) {
  test::Calls net;
  const Tensor x = test::floats({1, 1, 4}, pixels);
  const std::string y =
      net.call("Conv", {net.input(x), test::floats({1, 1, 4}, std::vector(4, weight))});
  return compare(net.graph({y}), {}, {Lowering::fused}, {.inputs = std::vector{x}},
                 {.tolerance = tolerance})
      .values.value();
}

TEST(Compare, DriftFailsPastTheUsersLimitOrElseWhenItIsFar) {
  // fp16 rounds 7.001 to 7, so the sum is 0 and not 0.001.
  const std::vector<double> cancelling{7.001, -4, -2, -1};
  EXPECT_THAT(check_sum(1, cancelling).mismatches, ElementsAre(Field(&Mismatch::layer, "")));
  EXPECT_EQ(check_sum(1, cancelling).error, 1);
  EXPECT_THAT(check_sum(1, cancelling, 1).mismatches, testing::IsEmpty());
  // The sum is 0.0625 and not 0.0635: 1.6% off.
  const std::vector<double> nearly{7.001, -4, -2, -0.9375};
  EXPECT_THAT(check_sum(1, nearly).mismatches, testing::IsEmpty());
  EXPECT_THAT(check_sum(1, nearly, 0.01).mismatches, ElementsAre(Field(&Mismatch::layer, "")));
}

TEST(Compare, AnOutputThatUnderflowsIsAMismatch) {
  EXPECT_EQ(check_sum(1e-4, {1e-5, 1e-5, 1e-5, 1e-5}).mismatches.size(), 1);  // fp16 ends at 6e-8.
}

TEST(Compare, AClassThatUnderflowChangesIsAMismatch) {
  test::Calls net;
  const Tensor x = test::floats({1, 2}, {1e-5, 2e-5});
  const std::string scores =
      net.call("MatMul", {net.input(x), test::floats({2, 2}, {1e-4, 0, 0, 1e-4})});
  const std::string y = net.call("ArgMax", {scores}, {{"axis", int64_t{1}}});
  EXPECT_TRUE(
      compare(net.graph({y}), {}, {Lowering::fused}, {.inputs = std::vector{x}}).has_mismatch());
}

TEST(Compare, AnOverflowIsRefused) {
  EXPECT_THROW(check_sum(100, {200, 200, 200, 200}), Error);  // fp16 ends at 65,504.
}

TEST(Compare, EveryLoweringMatchesBothReferences) {
  const graph::Graph source = strided_conv();
  const Comparison comparison =
      compare(source, {}, rewriting_lowerings(), {.inputs = make_inputs(source, {}, kDefaultSeed)});
  EXPECT_EQ(comparison.reference().result.hardware.conv_large_stride, isa::LargeStride::dense);
  EXPECT_EQ(comparison.reference_skip().result.hardware.conv_large_stride, isa::LargeStride::skip);
  EXPECT_EQ(comparison.lowered().size(), kCount<Lowering> - 3);  // Not none, phase or split.
  EXPECT_EQ(rewriting_lowerings(test::hardware_with({"conv.max_kernel=3"})).size(),
            kCount<Lowering> - 1);
  ASSERT_TRUE(comparison.values);
  EXPECT_FALSE(comparison.has_mismatch());
  EXPECT_GT(comparison.values->error, 0);  // The hardware rounds to fp16; the evaluator does not.
  for (const Variant& variant : comparison.variants) {
    EXPECT_EQ(variant.result.total.macs, 4 * 4 * 4 * 3 * 2 * 2);  // 4×4×4 outputs of 3×2×2 taps.
  }
}

TEST(Compare, GivesEachVariantOnlyTheStrideHardwareThatItNeeds) {
  const auto hardware_in = [](int64_t dma_levels) {
    const graph::Graph network = two_taps_of_four();
    const Target target{
        {.conv_large_stride = isa::LargeStride::skip, .dma_descriptor_rank = dma_levels}};
    std::vector<std::pair<std::string_view, bool>> parts;
    for (const Variant& variant :
         compare(network, target, {Lowering::fused, Lowering::inflate}, {}).variants) {
      const isa::Hardware& hardware = variant.result.hardware;
      parts.emplace_back(name_of(hardware.conv_large_stride), hardware.slice_enabled);
    }
    return parts;
  };
  using testing::Pair;
  EXPECT_THAT(hardware_in(1), ElementsAre(Pair("dense", false), Pair("skip", false),
                                          Pair("none", true), Pair("none", false)));
  EXPECT_THAT(hardware_in(4).at(2), Pair("none", false));
}

TEST(Compare, WhatAVariantNeedsComesFromARunWithoutIt) {
  // The DMA's levels and the unit's width, under which the unit helps, ties and hinders.
  const std::vector<std::tuple<int64_t, double, bool, bool>> cases{
      {1, 64, true, true}, {4, 64, false, false}, {4, 1, false, true}};
  for (const auto& [levels, width, needed, priced] : cases) {
    Target target{{.dma_descriptor_rank = levels, .slice_bytes_per_cycle = width}, Lowering::fused};
    const Variant fused =
        compare(two_taps_of_four(), target, {Lowering::fused}, {}).variant("fused");
    const int64_t with = run(two_taps_of_four(), target, {}).total.cycles;
    target.hardware.slice_enabled = false;
    const int64_t without = run(two_taps_of_four(), target, {}).total.cycles;
    EXPECT_THAT(fused.needs.slice_unit, testing::Optional(testing::FieldsAre(with, without)));
    EXPECT_EQ(is_needed(fused.needs.slice_unit), needed) << levels << ", " << width;
    EXPECT_EQ(fused.result.hardware.slice_enabled, priced) << levels << ", " << width;
    EXPECT_EQ(fused.result.total.cycles, priced ? with : without);
  }
}

TEST(Compare, AutoKeepsTheCyclesOfARunOnTheHardwareAsDescribed) {
  const graph::Graph network = formats::load_workload("strided");
  const Target target{test::hardware_with(
      {"sram.bytes=64KiB", "dma.requests_in_flight=8", "conv.large_stride=dense"})};
  EXPECT_EQ(compare(network, target, {Lowering::automatic}, {}).variant("auto").result.total.cycles,
            run(network, target, {}).total.cycles);
}

TEST(Compare, AVariantNeedsWhatItIsRefusedWithout) {
  const auto lower = [](const graph::Graph& source, const isa::Hardware& hardware,
                        Lowering lowering, Precision precision) {
    graph::Graph lowered = compiler::lower(source, hardware, lowering, precision);
    if (lowering == Lowering::fused && !hardware.slice_enabled) refuse(lowered);
    return lowered;
  };
  const Variant fused =
      compare(strided_conv(), {.lower = lower}, {Lowering::fused}, {}).variant("fused");
  EXPECT_TRUE(fused.result.hardware.slice_enabled);
  EXPECT_TRUE(is_needed(fused.needs.slice_unit));
  EXPECT_EQ(fused.needs.slice_unit.value().cycles, std::nullopt);
}

TEST(Compare, APinnedNativeLayerNeedsNativeStrides) {
  Target target{{.conv_large_stride = isa::LargeStride::dense}, Lowering::none};
  target.pins = std::make_shared<schedule::Pins>(
      schedule::Pins{"pins.yaml", build(strided_conv(), target).decision.schedule});
  target.lowering = Lowering::automatic;
  const Variant pinned = compare(strided_conv(), target, {Lowering::automatic}, {}).variant("auto");
  EXPECT_TRUE(is_needed(pinned.needs.native_strides));
  EXPECT_FALSE(is_needed(pinned.needs.slice_unit));
  EXPECT_EQ(pinned.result.hardware.conv_large_stride, isa::LargeStride::dense);
}

TEST(SlowCompare, EachVariantsCyclesAreThoseOfTheHardwareThatItIsPricedFor) {
  const graph::Graph network = formats::load_workload("strided");
  for (const double width : {1, 8, 64}) {
    const Target target{
        {.conv_large_stride = isa::LargeStride::dense, .slice_bytes_per_cycle = width}};
    for (const auto& [name, result, needs] :
         compare(network, target, rewriting_lowerings(), {}).variants) {
      const Target priced{result.hardware, parse_name<Lowering>(result.lowering)};
      EXPECT_EQ(run(network, priced, {}).total, result.total) << name << " at " << width;
    }
  }
}

TEST(Compare, TimingOnlyChecksNoValuesAndAgreesWithOneRun) {
  const Comparison comparison = compare(strided_conv(), {}, {Lowering::slice}, {});
  EXPECT_FALSE(comparison.values);
  ASSERT_THAT(comparison.variants,
              ElementsAre(named("reference"), named("reference-skip"), named("slice")));
  const runner::Result& result = comparison.variants[2].result;
  EXPECT_EQ(result.total, run(strided_conv(), {result.hardware, Lowering::slice}, {}).total);
}

TEST(Compare, CatchesASliceThatIsOffByOnePixel) {
  for (const Lowering lowering : {Lowering::slice, Lowering::fused}) {
    const Comparison comparison = compare_with({lowering}, shift_one_pixel);
    ASSERT_THAT(
        comparison.values->mismatches,
        ElementsAre(AllOf(Field(&Mismatch::variant, name_of(lowering)),
                          Field(&Mismatch::against, "reference"), Field(&Mismatch::output, "y"))));
    EXPECT_EQ(comparison.values->mismatches[0].element.index, (Shape{0, 0, 0, 0}));
  }
}

TEST(Compare, TheEvaluatorCatchesAFaultThatAllVariantsShare) {
  const auto add_relu = [](graph::Graph& lowered) {
    for (graph::Node& node : lowered.nodes) {
      if (auto* conv = std::get_if<graph::Conv>(&node.primitive)) conv->clamp.low = 0;
    }
  };
  const Comparison comparison =
      compare_with({Lowering::none, Lowering::slice, Lowering::fused}, add_relu);
  EXPECT_THAT(comparison.values->mismatches, ElementsAre(Field(&Mismatch::against, "evaluator")));
}

TEST(Compare, ListsARefusedLoweringAndGoesOn) {
  const Comparison comparison = compare_with({Lowering::slice}, refuse);
  EXPECT_THAT(comparison.refusals,
              ElementsAre(testing::FieldsAre("slice", "conv: no such unit",
                                             Grounds::hardware("unit.enabled"))));
  ASSERT_EQ(comparison.lowered().size(), 1);
  EXPECT_EQ(comparison.lowered()[0].name, "fused");
}

TEST(Compare, NeedsTheReferencesAndOneLowering) {
  EXPECT_THAT([] { compare_with({Lowering::none}, refuse); }, test::Refuses("no such unit"));
  const auto refuse_both = [] { compare_with({Lowering::slice, Lowering::fused}, refuse); };
  EXPECT_THAT(refuse_both, test::Refuses("no lowering", "slice: conv", "fused: conv"));
}

}  // namespace
}  // namespace stridesim::studies
