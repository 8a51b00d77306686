#include <gtest/gtest.h>

#include "isa/cost/cost.hpp"
#include "isa/cost/stream.hpp"
#include "isa/cost/weights.hpp"
#include "isa/hardware/keys.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::isa {
namespace {

/// An 8×8 array, with 4 cycles of start-up.
Hardware round_with(std::initializer_list<std::string_view> settings) {
  Hardware hardware = test::round_hardware();
  for (const std::string_view setting : settings) apply_setting(hardware, setting);
  return hardware;
}

int64_t cycles_with(const Conv& conv, std::initializer_list<std::string_view> settings) {
  return demand(conv, round_with(settings)).cycles - 4;
}

TEST(Rates, WidenTheRowsOrSlowThePixels) {
  const Conv conv = test::pointwise(10, 24, 8);
  EXPECT_EQ(cycles_with(conv, {"conv.int8_rate=4"}), 3 * 10);  // It is fp16.
  EXPECT_EQ(cycles_with(conv, {"conv.fp16_rate=0.5"}), 3 * 20);
  EXPECT_EQ(cycles_with(conv, {"conv.fp16_rate=2"}), 2 * 10);    // 24 channels on 16.
  EXPECT_EQ(cycles_with(conv, {"conv.fp16_rate=1.5"}), 2 * 14);  // The same, at 4/3 cycles a pixel.
}

TEST(DepthwiseMode, TakesSeveralTapsAtOnceIfThatIsQuicker) {
  Conv conv = test::pointwise(10, 1, 1);
  conv.groups = 16;
  conv.axes[1].kernel = conv.axes[2].kernel = 3;
  EXPECT_EQ(cycles_with(conv, {}), 2 * 9 * 10);  // 8 groups along the diagonal, a tap at a time.
  EXPECT_EQ(cycles_with(conv, {"conv.depthwise_macs=72"}), 2 * 10);
  EXPECT_EQ(cycles_with(conv, {"conv.depthwise_macs=32"}), 2 * 3 * 10);  // 4 taps at a time.
  EXPECT_EQ(cycles_with(conv, {"conv.depthwise_macs=4"}), 2 * 9 * 10);
}

TEST(SparseWeights, FreeRowsAsFarAsTheArrayCanSkip) {
  Conv conv = test::pointwise(10, 32, 8);
  conv.sparsity = {1, 4};
  EXPECT_EQ(cycles_with(conv, {}), 4 * 10);
  EXPECT_EQ(cycles_with(conv, {"conv.sparse_speedup=2"}), 2 * 10);
  EXPECT_EQ(cycles_with(conv, {"conv.sparse_speedup=8"}), 10);
  EXPECT_EQ(executed_macs(conv, round_with({"conv.sparse_speedup=2"})), 10 * 16 * 8);
}

TEST(StoredWeights, ShrinkByTheirBitsTheirPatternAndTheirCompression) {
  const auto compression_of = [](const Sparsity& sparsity, const Hardware& hardware) {
    return coding_of(ElementType::int8, {}, sparsity, hardware).compression;
  };
  EXPECT_EQ(compression_of({2, 4}, {}), 1);  // There is no decoder.
  EXPECT_EQ(compression_of({}, round_with({"weights.bits=4"})), 2);
  // Two weights of 8 bits, each with 2 for its place, stand for 32 bits.
  EXPECT_DOUBLE_EQ(compression_of({2, 4}, round_with({"weights.compression=1.5"})), 2.4);
}

TEST(OutputStage, DeliversWholePixelsWithAGapAfterEach) {
  const Drain drain = test::drain(10, 12);  // Two pixels of up to 8 channels for each of 10.
  EXPECT_EQ(demand(drain, round_with({"output.elements_per_cycle=4"})).cycles, 30);
  EXPECT_EQ(demand(drain, round_with({"output.elements_per_cycle=4", "output.gap_cycles=1",
                                      "output.delivery_pixels=16"}))
                .cycles,
            20 * (2 + 1));
}

TEST(OutputStage, KeepsItsGapsAtAFractionalRate) {
  const Hardware slow = round_with({"output.elements_per_cycle=0.5", "output.gap_cycles=1"});
  EXPECT_EQ(demand(test::drain(10, 8), slow).cycles, 10 * (16 + 1));
}

TEST(Planes, StallOnTheLaterOnesOfEachSetAndAtRowEnds) {
  const Hardware hardware = round_with({"dma.plane_stall_cycles=0.5", "dma.row_stall_cycles=2"});
  // A row of 7 planes is 70 words of 16 bytes. Planes 2, 3 and 6 stall, and there are two sets.
  EXPECT_NEAR(gathering_cycles_per_byte(7, 160, hardware) * 7 * 160, 70 + 15 + 4, 1e-9);
  EXPECT_EQ(gathering_cycles_per_byte(7, 160, round_with({})), 0);
}

}  // namespace
}  // namespace stridesim::isa
