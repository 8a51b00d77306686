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

}  // namespace
}  // namespace stridesim::isa
