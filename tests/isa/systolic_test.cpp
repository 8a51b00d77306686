#include <gtest/gtest.h>

#include "isa/cost/cost.hpp"

namespace stridesim::isa {
namespace {

// 4 rows and 8 columns, so a value takes 4 + 8 - 2 = 10 cycles from corner to corner.
Hardware array_of(ArrayKind kind) {
  Hardware hardware;
  hardware.conv_array = kind;
  hardware.conv_rows = 4;
  hardware.conv_cols = 8;
  hardware.conv_tap_packing = TapPacking::all;
  hardware.conv_group_packing = false;
  hardware.conv_startup_cycles = 0;
  hardware.sram_word_bytes = 2;  // One element.
  return hardware;
}

// 3 × 3 = 9 pixels, 2 × 2 × 3 = 12 products for each, and 10 filters.
Conv layer(int64_t groups = 1) {
  const ConvAxis axis{.outputs = 3, .kernel = 2};
  return {.axes = {ConvAxis{}, axis, axis}, .groups = groups, .channels = 3, .filters = 10};
}

TEST(Systolic, WeightStationaryReadsEachWeightOnce) {
  const Demand got = demand(layer(), array_of(ArrayKind::weight_stationary));
  EXPECT_EQ(got.cycles, 138);      // 3 × 2 passes of 4 to load + 9 pixels + 10.
  EXPECT_EQ(got.sram_words, 336);  // 108 inputs twice, 120 weights once.
}

TEST(Systolic, OutputStationaryReadsBothOperandsAgain) {
  const Demand got = demand(layer(), array_of(ArrayKind::output_stationary));
  EXPECT_EQ(got.cycles, 132);      // 3 × 2 passes of 12 products + 10.
  EXPECT_EQ(got.sram_words, 576);  // 108 inputs twice, 120 weights three times.
}

TEST(Systolic, InputStationaryReadsEachInputOnce) {
  const Demand got = demand(layer(), array_of(ArrayKind::input_stationary));
  EXPECT_EQ(got.cycles, 144);      // 3 × 2 passes of 4 to load + 10 filters + 10.
  EXPECT_EQ(got.sram_words, 348);  // 108 inputs once, 120 weights twice.
}

TEST(Systolic, GroupsRunInTurnAfterOneStartUp) {
  for (const ArrayKind kind : all_of<ArrayKind>()) {
    Hardware hardware = array_of(kind);
    const int64_t one_group = demand(layer(), hardware).cycles;
    hardware.conv_startup_cycles = 7;
    EXPECT_EQ(demand(layer(5), hardware).cycles, 7 + 5 * one_group) << name_of(kind);
  }
}

/// 8 channels to 8 filters on a 4×4 array, so four passes, over 3 rows of 10 pixels.
int64_t overlapped_cycles(ArrayKind kind, int64_t group = 0, int64_t group_cycles = 0) {
  Conv conv{.channels = 8, .filters = 8};
  conv.axes[1].outputs = 3;
  conv.axes[2].outputs = 10;
  const Hardware hardware{.conv_array = kind,
                          .conv_rows = 4,
                          .conv_cols = 4,
                          .conv_startup_cycles = 0,
                          .conv_overlaps_passes = true,
                          .conv_pixel_group = group,
                          .conv_pixel_group_cycles = group_cycles};
  EXPECT_LE(least_cycles(conv, hardware), demand(conv, hardware).cycles);
  return demand(conv, hardware).cycles;
}

TEST(Systolic, PassesThatOverlapCrossTheArrayOnce) {
  EXPECT_EQ(overlapped_cycles(ArrayKind::weight_stationary), 4 * 30 + 6);
  // 8 folds of the pixels and 2 of the filters, or of the products, for 8 cycles each.
  EXPECT_EQ(overlapped_cycles(ArrayKind::output_stationary), 8 * 2 * 8 + 6);
  EXPECT_EQ(overlapped_cycles(ArrayKind::input_stationary), 8 * 2 * 8 + 6);
}

TEST(Systolic, TheRowsOfAMatrixShareGroups) {
  const Hardware hardware{
      .conv_startup_cycles = 0, .conv_pixel_group = 16, .conv_pixel_group_cycles = 7};
  EXPECT_EQ(demand(Conv{.batch = 34}, hardware).cycles, 16 + 16 + 7);
}

TEST(Systolic, AShortGroupTakesItsLeastTimeAndTheLastHidesTheNextWeights) {
  // A row is groups of 8 and 2. The last group of a pass lasts for the 4 cycles of the weights.
  EXPECT_EQ(overlapped_cycles(ArrayKind::weight_stationary, 8), 4 * (30 + 2) + 6);
  EXPECT_EQ(overlapped_cycles(ArrayKind::weight_stationary, 8, 5), 4 * 3 * (8 + 5) + 6);
  EXPECT_EQ(overlapped_cycles(ArrayKind::dot_product, 8, 5), 4 * 3 * (8 + 5));
}

}  // namespace
}  // namespace stridesim::isa
