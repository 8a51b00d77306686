#include "runner/figures.hpp"

#include <gmock/gmock.h>

#include "runner/events.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::runner {
namespace {

TEST(Figures, TrafficBehindComputeCanBeTheBottleneck) {
  Counters counters{
      .cycles = 100, .compute_cycles = 70, .useful_macs = 3200, .dram_read_bytes = 16 * 60};
  counters.cycle_causes[Cause::compute] = 50;
  counters.cycle_causes[Cause::array_underuse] = 20;
  counters.cycle_causes[Cause::input_wait] = 30;
  EXPECT_EQ(bottleneck(counters, test::round_hardware()), Bottleneck::array);
  counters.dram_write_bytes = 480;  // 60 + 30 cycles at 16 bytes each.
  EXPECT_EQ(bottleneck(counters, test::round_hardware()), Bottleneck::memory);
  EXPECT_DOUBLE_EQ(utilization(counters, test::round_hardware()), 0.5);  // Of 100 × 64.
  EXPECT_EQ(bottleneck({}, {}), Bottleneck::none);
}

TEST(Energy, CountsTheEventsOfATile) {
  Counters counters;
  for (const isa::Operation& operation :
       {isa::Operation(test::copy(isa::Route::load, 0, 0, 320)),
        isa::Operation(test::copy(isa::Route::discard, 0, 0, 64)),
        isa::Operation(test::pointwise(10, 16, 8)), isa::Operation(test::drain(10, 8))}) {
    count_events(operation, test::round_hardware(), counters);
  }
  EXPECT_EQ(counters.fp16_macs, 10 * 16 * 8);
  EXPECT_EQ(counters.vector_operations, 80);
  // Each of 80 sums is written by the first pass, read and written by the second, and drained.
  EXPECT_EQ(counters.accumulator_access_bytes, 80 * 4 * 4);
  // The input is written and read, the weights are read, and the result is written.
  EXPECT_EQ(counters.sram_access_bytes, 320 + 320 + 256 + 160);
}

TEST(Area, BreaksEvenWhenItShrinksAsTheCyclesGrow) {
  EXPECT_DOUBLE_EQ(break_even_area_share(125, 100), 0.2);  // 125 × 0.8 = 100 × 1.
  EXPECT_LT(break_even_area_share(90, 100), 0);
}

}  // namespace
}  // namespace stridesim::runner
