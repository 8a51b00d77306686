#include "compiler/bounds/input_windows.hpp"

#include <cmath>
#include <set>

#include "isa/text/program_text.hpp"
#include "isa/verifier/verifier.hpp"
#include "runner/figures.hpp"
#include "runner/yardsticks.hpp"
#include "studies/regress/dice.hpp"
#include "studies/regress/generate.hpp"
#include "studies/run.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::compiler {
namespace {

using runner::Cause;
using runner::Counters;
using test::network;

/// An 8×8 array in fp32, with 16 bytes a cycle of memory in lines of 64.
studies::Target round_target(Lowering lowering, std::string_view setting = "conv.rows=8") {
  studies::Target target{test::round_hardware(), lowering, Precision::fp32};
  isa::apply_setting(target.hardware, setting);
  return target;
}

/// It reads 4×4 of its pixels.
graph::Graph sparse_conv(int64_t channels = 16) {
  return network({1, channels, 13, 13},
                 {"op: Conv, filters: 16, kernel: 1, stride: 4, bias: false"});
}

TEST(Bounds, PositionsReadAreThoseOfAnEnumeration) {
  studies::regress::Dice dice(1, 0);
  for (int trial = 0; trial < 3000; ++trial) {
    const Window window{dice.between(1, 7), dice.between(1, 7), dice.between(1, 6),
                        dice.between(0, 12), dice.between(0, 12)};
    const int64_t length = dice.between(1, 40);
    if (window.outputs(length) < 1) continue;
    std::set<int64_t> read;
    for (int64_t output = 0; output < window.outputs(length); ++output) {
      for (int64_t tap = 0; tap < window.kernel; ++tap) {
        const int64_t at = output * window.stride + tap * window.dilation - window.pad_before;
        if (at >= 0 && at < length) read.insert(at);
      }
    }
    ASSERT_EQ(positions_read(window, window.outputs(length), length), std::ssize(read)) << trial;
  }
}

TEST(Bounds, OnlyThePixelsUnderAWindowCount) {
  // The pixels read, the weights and the output are 1,024 bytes each. The array takes 4 passes
  // of 16 pixels.
  for (const Lowering lowering : {Lowering::slice, Lowering::fused}) {
    const runner::Result result = run(sparse_conv(), round_target(lowering), {});
    EXPECT_EQ(result.total.roofline_cycles, 3072 / 16);
    EXPECT_EQ(result.lower_bound_cycles, 3072 / 16);
  }
  const auto bound = [](std::string_view setting) {
    return run(sparse_conv(), round_target(Lowering::fused, setting), {}).lower_bound_cycles;
  };
  EXPECT_EQ(bound("memory.shared_channel=false"), 2048 / 16);
  EXPECT_EQ(bound("memory.bytes_per_cycle=1000"), 4 * 16);
}

TEST(Bounds, TensorsBetweenLayersCountInTheRooflineAlone) {
  // Every tensor is 64 pixels of 32 bytes, and a Conv's weights 256 bytes. The Add is folded into
  // b, which reads a and x. The pool takes 16 · 8 · 4 taps and writes 512 bytes.
  const graph::Graph graph =
      network({1, 8, 8, 8}, {"name: a, op: Conv, filters: 8, kernel: 1, bias: false",
                             "name: b, op: Conv, filters: 8, kernel: 1, bias: false",
                             "op: Add, input: [b, x]", "op: MaxPool, kernel: 2, stride: 2"});
  const runner::Result result = run(graph, round_target(Lowering::fused), {});
  ASSERT_EQ(result.layers.size(), 3);
  EXPECT_EQ(result.layers[0].layer.work.traffic, (isa::Traffic{2048 + 256, 2048}));
  EXPECT_EQ(result.layers[1].layer.work.traffic, (isa::Traffic{2 * 2048 + 256, 2048}));
  EXPECT_EQ(result.layers[2].layer.work.vector_elements, 512);
  EXPECT_EQ(result.total.roofline_cycles, (4352 + 6400 + 2560) / 16);
  EXPECT_EQ(result.lower_bound_cycles, (2048 + 2 * 256 + 512) / 16);
  EXPECT_EQ(result.layers[1].counters.dram_useful_bytes, 2048 + 256);  // a and b stay on chip.
}

TEST(Bounds, TrafficSplitsIntoUsefulSurplusAndLineWaste) {
  const Counters dense =
      run(sparse_conv(), round_target(Lowering::none, "conv.large_stride=dense"), {}).total;
  EXPECT_EQ(dense.dram_useful_bytes, 3072);
  EXPECT_EQ(dense.dram_surplus_bytes, (13 * 13 - 16) * 64);
  EXPECT_EQ(dense.dram_line_waste_bytes, 0);

  // Each of 16 pixels is 16 bytes in a line of its own.
  const Counters thin = run(sparse_conv(4), round_target(Lowering::fused), {}).total;
  EXPECT_EQ(thin.dram_useful_bytes, 256 + 256 + 1024);
  EXPECT_EQ(thin.dram_surplus_bytes, 0);
  EXPECT_EQ(thin.dram_line_waste_bytes, 16 * 48);
}

TEST(Bounds, ARewrittenLayerKeepsItsShapes) {
  const graph::Graph graph =
      network({1, 3, 8, 8}, {"op: Conv, filters: 2, kernel: [2, 3], stride: [3, 1], pad: 1"});
  const auto rewrite = [&](Lowering lowering) {
    return build_program(graph, round_target(lowering)).layers[0].rewrite;
  };
  // Three windows of two rows; inflating adds a tap, and a row of padding for it.
  EXPECT_EQ(
      rewrite(Lowering::fused),
      (isa::Rewrite{{1, 3, 8, 8}, {1, 3, 10, 10}, {1, 3, 6, 10}, {2, 3}, {3, 1}, {2, 3}, {2, 1}}));
  EXPECT_EQ(
      rewrite(Lowering::inflate),
      (isa::Rewrite{{1, 3, 8, 8}, {1, 3, 11, 10}, {1, 3, 11, 10}, {2, 3}, {3, 1}, {3, 3}, {3, 1}}));
}

TEST(Bounds, ARewriteHasTheModelsShapesThoughItsInputIsMadeOnlyInPart) {
  const graph::Graph graph = network({1, 3, 8, 8}, {"op: Conv, filters: 4, kernel: 3, pad: 1",
                                                    "op: Conv, filters: 2, kernel: 1, stride: 2"});
  for (const Lowering lowering : {Lowering::slice, Lowering::fused}) {
    EXPECT_EQ(
        build_program(graph, round_target(lowering)).layers[1].rewrite,
        (isa::Rewrite{{1, 4, 8, 8}, {1, 4, 8, 8}, {1, 4, 4, 4}, {1, 1}, {2, 2}, {1, 1}, {1, 1}}));
  }
}

TEST(Bounds, SurviveTheTextFormAndAreVerified) {
  const studies::Target target = round_target(Lowering::slice);
  const isa::Program program = build_program(sparse_conv(), target);
  isa::Program parsed =
      isa::parse_program(isa::print_program({program, target.hardware}, {}), "").program;
  EXPECT_EQ(parsed.layers, program.layers);
  EXPECT_EQ(parsed.traffic, (isa::Traffic{2048, 1024}));
  parsed.layers[0].work.products[0].filters = 0;
  EXPECT_THAT([&] { isa::verify(parsed, target.hardware); }, test::Refuses("products"));
}

TEST(Bounds, PeakSramIsKeptTensorsAndBuffers) {
  // Each tensor is 32 bytes and is one tile, as are the 256 bytes of each Conv's weights. The
  // first Conv loads its input, and the second stores its output.
  const graph::Graph graph =
      network({1, 8, 1, 1}, {"op: Conv, filters: 8, kernel: 1, bias: false",
                             "op: Conv, filters: 8, kernel: 1, bias: false"});
  for (const isa::Layer& layer : build_program(graph, round_target(Lowering::fused)).layers) {
    EXPECT_EQ(layer.peak_sram_bytes, 32 + 256 + 32);
  }
}

void expect_consistent(const Counters& counters, const isa::Hardware& hardware) {
  EXPECT_LE(counters.useful_macs, counters.macs);
  EXPECT_LE(counters.useful_macs, std::round(peak_macs_per_cycle(counters, hardware) *
                                             static_cast<double>(counters.compute_cycles)));
  for (const runner::CounterField& field : runner::kCounterFields) {
    EXPECT_GE(counters.*field.member, 0) << field.name;
  }
  int64_t explained = 0;
  for (const int64_t cycles : counters.cycle_causes.values) {
    EXPECT_GE(cycles, 0);
    explained += cycles;
  }
  EXPECT_EQ(explained, counters.cycles);
  EXPECT_LE(counters.peak_sram_bytes, hardware.sram_bytes);
  EXPECT_LE(utilization(counters, hardware), 1);
}

/// Also each term of the bounds alone, since a run's other costs would hide an error in one.
void expect_within_bounds(const isa::Program& program, const isa::Hardware& hardware) {
  const runner::Result result = runner::simulate(program, hardware, {});
  const Counters& total = result.total;
  EXPECT_GT(result.lower_bound_cycles, 0);
  EXPECT_GE(total.cycles, result.lower_bound_cycles);
  EXPECT_GE(total.interconnect_bytes - total.dram_line_waste_bytes,
            program.traffic.read_bytes + program.traffic.write_bytes);
  EXPECT_EQ(total.slice_exposed_cycles, total.cycle_causes[Cause::slice]);
  EXPECT_EQ(total.pad_exposed_cycles, total.cycle_causes[Cause::pad]);
  expect_consistent(total, hardware);
  for (const auto& [layer, counters] : result.layers) {
    expect_consistent(counters, hardware);
    EXPECT_GE(counters.compute_cycles,
              runner::roofline_cycles({.products = layer.work.products}, hardware));
    EXPECT_GE(counters.vector_operations, layer.work.vector_elements);
  }
}

TEST(Bounds, NoRandomRunBeatsThem) {
  constexpr int64_t kCases = 240;
  int64_t runs = 0;
  for (int64_t index = 0; index < kCases; ++index) {
    SCOPED_TRACE(index);
    const studies::regress::Case test = studies::regress::generate(7, index);
    studies::regress::Dice dice(8, index);
    studies::Target target{hardware_of(test), all_of<Lowering>().at(index % kCount<Lowering>),
                           test.precision};
    const isa::ArrayKind kind = all_of<isa::ArrayKind>().at(dice.between(0, 3));
    if (target.hardware.conv_pixel_group == 0) target.hardware.conv_array = kind;
    target.hardware.conv_startup_cycles = 0;
    target.with_trials = false;
    if (target.lowering == Lowering::none) {
      target.hardware.conv_large_stride =
          dice.one_in(2) ? isa::LargeStride::dense : isa::LargeStride::skip;
    }
    const graph::Graph graph = formats::parse_yaml_workload(to_yaml(test), "case");
    isa::Program program;
    try {
      program = build_program(graph, target);
    } catch (const Error&) {
      continue;  // Such as slicing without a slice unit.
    }
    expect_within_bounds(program, target.hardware);
    ++runs;
  }
  EXPECT_GT(runs, kCases * 3 / 4);
}

TEST(Bounds, HoldWhenAShortBlockOfChannelsPacksMoreGroups) {
  // Untiled, 9 channels take 2 passes for each of 8 groups. Cut into 8 and 1, they take 8 + 1.
  const isa::Work work{.products = {{.pixels = 10, .groups = 8, .channels = 9}}};
  EXPECT_EQ(runner::roofline_cycles(work, test::round_hardware()), 9 * 10);
}

TEST(SlowBounds, ResNet50OnTheDefaultHardwareIsNearItsRoofline) {
  const runner::Counters total = studies::run(formats::load_workload("resnet50"), {}, {}).total;
  EXPECT_LE(total.cycles, total.roofline_cycles * 115 / 100);
}

}  // namespace
}  // namespace stridesim::compiler
