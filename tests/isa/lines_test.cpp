#include <gtest/gtest.h>

#include "base/error.hpp"
#include "isa/cost/cost.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim::isa {
namespace {

/// A `dense` streaming engine of 72×32, without start-up, on words of 32 bytes.
Hardware lines_with(std::initializer_list<std::string_view> settings) {
  Hardware hardware;
  hardware.conv_input = InputKind::lines;
  hardware.conv_rows = 72;
  hardware.conv_startup_cycles = 0;
  hardware.conv_large_stride = LargeStride::dense;
  for (const std::string_view setting : settings) apply_setting(hardware, setting);
  return hardware;
}

/// In fp16, from 8 channels to 32, with the same axis down and across.
Conv square(const ConvAxis& axis) {
  return {.axes = {ConvAxis{}, axis, axis}, .channels = 8, .filters = 32};
}

int64_t streaming_cycles(const Conv& conv, std::initializer_list<std::string_view> settings = {}) {
  return demand(conv, lines_with(settings)).cycles;
}

TEST(LineBuffers, TakeACycleForEachPixelWhetherOrNotItEndsAWindow) {
  const Conv strided = square({.outputs = 14, .kernel = 3, .stride = 4});
  EXPECT_EQ(streaming_cycles(strided), 55 * 55);
  EXPECT_EQ(streaming_cycles(strided, {"conv.large_stride=skip"}), 42 * 42);
  EXPECT_EQ(streaming_cycles(square({.outputs = 14, .kernel = 3, .stride = 3})), 42 * 42);
  EXPECT_EQ(streaming_cycles(strided, {"conv.input=taps", "conv.tap_packing=all"}), 14 * 14);
}

TEST(LineBuffers, ReadEachPixelFromTheSramOnceAPass) {
  const Demand asked = demand(square({.outputs = 54, .kernel = 3}), lines_with({}));
  EXPECT_EQ(asked.sram_words, 56 * 56 + 72 * 32 * 2 / 32);
  // Two rows of 16 bytes a pixel, each read and written.
  EXPECT_EQ(asked.line_buffer_bytes, 56 * 56 * 2 * 16 * 2);
}

TEST(LineBuffers, HoldAsManyChannelsOfTheWholeWindowAsFit) {
  Conv conv = square({.outputs = 6, .kernel = 5});
  EXPECT_EQ(streaming_cycles(conv), 4 * 100);  // 2 channels of 25 taps a pass.
  EXPECT_EQ(accumulator_accesses(conv, lines_with({})), 36 * 32 * (2 * 4 - 1));
  EXPECT_EQ(streaming_cycles(conv, {"conv.fp16_rate=2"}), 2 * 100);  // 5 channels on 144.
  conv.filters = 33;
  EXPECT_EQ(streaming_cycles(conv), 2 * 4 * 100);
  // A systolic pass shifts its weights in, and crosses the array.
  EXPECT_EQ(streaming_cycles(conv, {"conv.array=weight-stationary"}), 8 * (100 + 72 + 102));
}

TEST(LineBuffers, TakeAKernelThatExceedsTheRowsInEqualPieces) {
  const Conv conv = square({.outputs = 4, .kernel = 6});
  // Two pieces of 3×6 taps, a channel at a time, each on 6×9 pixels.
  EXPECT_EQ(streaming_cycles(conv, {"conv.rows=24"}), 2 * 8 * 6 * 9);
  // Twelve of 1×3, each on 4×6.
  EXPECT_EQ(streaming_cycles(conv, {"conv.rows=4"}), 12 * 8 * 4 * 6);
}

TEST(LineBuffers, StreamTheHalosOfStripsTwice) {
  const Conv conv = square({.outputs = 30, .kernel = 3});
  EXPECT_EQ(streaming_cycles(conv, {"conv.line_bytes=1024"}), 32 * 32);
  // They hold 12 pixels, or 10 windows, of two rows.
  EXPECT_EQ(streaming_cycles(conv, {"conv.line_bytes=384"}), 32 * 3 * 12);
  EXPECT_EQ(streaming_cycles(conv, {"conv.line_bytes=96"}), 32 * 30 * 3);
}

TEST(LineBuffers, StreamADilatedAxisInPhases) {
  // The even and the odd pixels each give 5 windows from 7 pixels.
  EXPECT_EQ(streaming_cycles(square({.outputs = 10, .kernel = 3, .dilation = 2})), 14 * 14);
  // No window reads an odd pixel.
  EXPECT_EQ(streaming_cycles(square({.outputs = 10, .kernel = 3, .stride = 2, .dilation = 2})),
            12 * 12);
}

TEST(LineBuffers, StreamEachPlaneForEachTapOfTheDepth) {
  Conv conv = square({.outputs = 4, .kernel = 3});
  conv.batch = 2;
  conv.axes[0] = {.outputs = 5, .kernel = 3, .stride = 7};
  EXPECT_EQ(streaming_cycles(conv), 2 * 5 * 3 * 36);
}

TEST(LineBuffers, ServeGroupsSideBySideAndTheDepthwiseMode) {
  Conv conv = square({.outputs = 4, .kernel = 3});
  conv.groups = 32;
  conv.channels = conv.filters = 1;
  EXPECT_EQ(streaming_cycles(conv), 4 * 36);  // 8 windows fill the rows.
  EXPECT_EQ(streaming_cycles(conv, {"conv.group_packing=false"}), 32 * 36);
  EXPECT_EQ(streaming_cycles(conv, {"conv.depthwise_macs=288"}), 36);
  EXPECT_EQ(streaming_cycles(conv, {"conv.depthwise_macs=96"}),
            3 * 4 * 6);  // A row of taps a pass.
}

TEST(LineBuffers, KeepRowsOnlyForASinglePassOverOneStrip) {
  Conv conv = square({.outputs = 30, .kernel = 3});
  conv.axes[1].lead = -2;
  EXPECT_EQ(streaming_cycles(conv), 30 * 32);
  EXPECT_EQ(streaming_cycles(conv, {"conv.line_bytes=384"}), 32 * 36);
  EXPECT_EQ(streaming_cycles(conv, {"conv.rows=36"}), 2 * 32 * 32);
  conv.axes[1].lead = -100;
  EXPECT_EQ(streaming_cycles(conv), 30 * 32);
  // The row above a dilated one is another phase's.
  conv.axes[1] = {.kernel = 3, .dilation = 2, .lead = -2};
  EXPECT_EQ(streaming_cycles(conv), 3 * 32);
  // Without a halo strips cost nothing, but they still overwrite each other's rows.
  conv.axes[1].dilation = 1;
  conv.axes[2].stride = 3;
  EXPECT_EQ(streaming_cycles(conv), 90);
  EXPECT_EQ(streaming_cycles(conv, {"conv.line_bytes=384"}), 3 * 90);
}

TEST(LineBuffers, WidenTheStreamButNotTheArray) {
  // 5 rows end no window and take 5 cycles each. The other 4 do too, as their 4 windows fit in
  // that.
  EXPECT_EQ(streaming_cycles(square({.outputs = 4, .kernel = 3, .stride = 2}),
                             {"conv.pixels_per_cycle=2"}),
            9 * 5);
  EXPECT_EQ(streaming_cycles(square({.outputs = 8, .kernel = 3}), {"conv.pixels_per_cycle=2"}),
            2 * 5 + 64);
}

TEST(LineBuffers, NeedRoomForAWindowAndAnArrayThatHoldsItsWeights) {
  EXPECT_NO_THROW(require_consistent(lines_with({"conv.line_bytes=288"})));  // 72 rows in fp32.
  EXPECT_THROW(require_consistent(lines_with({"conv.line_bytes=287"})), Error);
  EXPECT_NO_THROW(require_consistent(lines_with({"conv.array=weight-stationary"})));
  EXPECT_THROW(require_consistent(lines_with({"conv.array=output-stationary"})), Error);
}

}  // namespace
}  // namespace stridesim::isa
