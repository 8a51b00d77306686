// The rates and causes that whole networks report.
#include "runner/figures.hpp"

#include <gmock/gmock.h>

#include "formats/hardware_file.hpp"
#include "runner/rates.hpp"
#include "studies/run.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

using runner::Bottleneck;
using runner::Cause;

runner::Result timed_on(const graph::Graph& graph, std::initializer_list<std::string_view> settings,
                        Lowering lowering = Lowering::automatic) {
  return studies::run(graph, {test::hardware_with(settings), lowering, Precision::fp16}, {});
}

TEST(UsefulMacs, LeaveOutPixelsThatAreNeverMade) {
  const runner::Result result =
      timed_on(test::network({1, 64, 56, 56}, {"op: Conv, filters: 64, kernel: 3, pad: 1",
                                               "op: Conv, filters: 64, kernel: 1, stride: 2"}),
               {});
  constexpr int64_t kPerTap = 28 * 28 * 64 * 64;
  EXPECT_EQ(result.total.macs, (4 * 9 + 1) * kPerTap);
  EXPECT_EQ(result.total.useful_macs, (9 + 1) * kPerTap);
  EXPECT_DOUBLE_EQ(rates_of(result.total, result.hardware).tops,
                   2e-3 * 10 * kPerTap / static_cast<double>(result.total.cycles));
}

TEST(UsefulMacs, LeaveOutSkippedZerosAndWhatALoweringAdds) {
  const graph::Graph graph =
      test::network({1, 32, 12, 12}, {"op: Conv, filters: 8, kernel: 2, stride: 3"});
  constexpr int64_t kMacs = 4 * 4 * 8 * 2 * 2 * 32;
  for (const Lowering lowering : {Lowering::fused, Lowering::inflate, Lowering::subsample}) {
    EXPECT_EQ(timed_on(graph, {}, lowering).total.useful_macs, kMacs);
    EXPECT_EQ(timed_on(graph, {"weights.sparsity=2:4", "conv.sparse_speedup=2"}, lowering)
                  .total.useful_macs,
              kMacs / 2);
  }
}

TEST(PeakMacs, FollowTheTypeAndTheModeThatRan) {
  const auto peak = [](std::string_view layer) {
    const runner::Result result =
        timed_on(test::network({1, 8, 40, 40}, {layer}),
                 {"conv.rows=4", "conv.cols=8", "conv.fp16_rate=0.5", "conv.depthwise_macs=72"});
    const runner::Counters& total = result.total;
    const double macs_per_cycle = peak_macs_per_cycle(total, result.hardware);
    EXPECT_LE(total.useful_macs, macs_per_cycle * static_cast<double>(total.compute_cycles));
    return macs_per_cycle;
  };
  EXPECT_DOUBLE_EQ(peak("op: Conv, filters: 8, kernel: 3"), 16);
  EXPECT_DOUBLE_EQ(peak("op: ConvTranspose, filters: 8, kernel: 4, stride: 2, pad: 3"), 16);
  EXPECT_DOUBLE_EQ(peak("op: Conv, filters: 8, groups: 8, kernel: 3"), 36);
}

TEST(Causes, TellTheDecoderFromTheMemory) {
  // 2 MiB of weights, stored in 512 KiB. The DRAM moves 25.6 bytes a cycle.
  const graph::Graph graph = test::network({1, 1024}, {"op: Gemm, features: 1024"});
  const runner::Result slow =
      timed_on(graph, {"weights.compression=4", "weights.decoder_bytes_per_cycle=64"});
  EXPECT_EQ(bottleneck(slow.total, slow.hardware), Bottleneck::decoder);
  // The decoder needs 32,768 cycles, of which only the engine's own hide any.
  const auto& causes = slow.total.cycle_causes;
  EXPECT_NEAR(causes[Cause::decoder] + slow.total.compute_cycles + causes[Cause::sram_conflict],
              32'768, 1000);

  const runner::Result fast =
      timed_on(graph, {"weights.compression=4", "weights.decoder_bytes_per_cycle=128"});
  EXPECT_EQ(bottleneck(fast.total, fast.hardware), Bottleneck::memory);
  EXPECT_EQ(fast.total.cycle_causes[Cause::decoder], 0);
}

TEST(Causes, CallNoCopyPadding) {
  const runner::Result result =
      timed_on(test::network({1, 16, 16, 16}, {"name: a, op: Conv, filters: 16, kernel: 1",
                                               "op: Concat, input: [a, a], attributes: {axis: 1}",
                                               "op: Conv, filters: 16, kernel: 1"}),
               {});
  EXPECT_GT(result.total.cycle_causes[Cause::copy], 0);
  EXPECT_EQ(result.total.pad_exposed_cycles + result.total.pad_hidden_cycles, 0);
}

TEST(OutputRate, NeverSavesCyclesByFalling) {
  const graph::Graph graph = test::network({1, 64, 56, 56}, {"op: Conv, filters: 64, kernel: 1"});
  studies::Target target{formats::load_hardware("nvdla-large"), Lowering::automatic,
                         Precision::int8};
  int64_t cycles_before = 0;
  for (const double rate : {16.01, 16.0, 15.99, 8.5, 8.0, 7.99, 1.0, 0.99}) {
    target.hardware.output_elements_per_cycle = rate;
    const int64_t cycles = studies::run(graph, target, {}).total.cycles;
    EXPECT_GE(cycles, cycles_before) << rate;
    cycles_before = cycles;
  }
}

}  // namespace
}  // namespace stridesim::compiler
