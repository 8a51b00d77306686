#include "runner/figures.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "runner/events.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::runner {
namespace {

TEST(Figures, TrafficBehindComputeCanBeTheBottleneck) {
  Counters counters{.cycles = 100, .compute_cycles = 70, .macs = 3200, .dram_read_bytes = 16 * 60};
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

TEST(Energy, IsEventsTimesTheTable) {
  const Counters counters{.dram_read_bytes = 3,
                          .dram_write_bytes = 1,
                          .int8_macs = 1000,
                          .fp16_macs = 100,
                          .fp32_macs = 10,
                          .vector_operations = 10,
                          .accumulator_access_bytes = 16,
                          .sram_access_bytes = 24};
  isa::Hardware hardware;
  // The array: 1000 × 0.3 + 100 × 2 + 10 × 4.6. A column's accumulators are 4 KiB, at 10 pJ.
  EXPECT_THAT(estimate_energy(counters, hardware).pj.values,
              testing::Pointwise(testing::DoubleNear(1e-9),
                                 {546.0, 20.0, 300.0, 9.0, 256.0, 0.0, 0.0, 0.0}));
  hardware.sram_bytes = 18 << 10;  // √18 is halfway from √8 to √32.
  EXPECT_NEAR(estimate_energy(counters, hardware).pj[Component::sram], 3 * 15, 1e-9);
}

TEST(Gates, PriceOnlyTheBlocksThatAreThere) {
  isa::Hardware hardware{.slice_bytes_per_cycle = 8,
                         .pad_bytes_per_cycle = 4,
                         .energy_gate_pj = 0.5,
                         .area_base_mm2 = 0,
                         .area_mm2_per_mac = 0,
                         .area_mm2_per_kib = 0,
                         .area_mm2_per_gate = 2,
                         .gates_slice = 1000,
                         .gates_slice_per_byte = 100,
                         .gates_pad = 50,
                         .gates_pad_per_byte = 10,
                         .gates_addresses = 7,
                         .gates_native_addresses = 5,
                         .gates_skip_fetch = 300};
  const Counters counters{
      .compute_cycles = 10, .slice_busy_cycles = 2, .pad_busy_cycles = 4, .skip_busy_cycles = 1};
  EXPECT_EQ(estimate_area_mm2(hardware), 2 * (1800 + 90 + 7));
  EXPECT_EQ(estimate_energy(counters, hardware).pj[Component::slice], 1800);
  EXPECT_EQ(estimate_energy(counters, hardware).pj[Component::pad], 180);

  hardware.slice_enabled = false;
  hardware.conv_large_stride = isa::LargeStride::dense;
  EXPECT_EQ(estimate_area_mm2(hardware), 2 * (90 + 5));
  hardware.conv_large_stride = isa::LargeStride::skip;
  EXPECT_EQ(estimate_area_mm2(hardware), 2 * (90 + 5 + 300));
  EXPECT_EQ(estimate_energy(counters, hardware).pj[Component::addresses], 25 + 150);
}

TEST(Area, BreaksEvenWhenItShrinksAsTheCyclesGrow) {
  EXPECT_DOUBLE_EQ(break_even_area_share(125, 100), 0.2);  // 125 × 0.8 = 100 × 1.
  EXPECT_LT(break_even_area_share(90, 100), 0);
}

using Vector = std::array<double, 3>;

double determinant(const std::array<Vector, 3>& m) {
  double sum = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    sum +=
        m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
  }
  return sum;
}

TEST(Area, TheDefaultsAreTheLeastSquaresFitToNvdla) {
  const std::string table = read_file("tests/validation/data/nvdla_published.csv", kLargest);
  const auto lines = split(trimmed(table), '\n');
  ASSERT_EQ(lines.size(), 8);
  ASSERT_EQ(split(lines[0], ',').at(4), "area_mm2_28nm");

  std::array<Vector, 3> normal{};
  Vector moments{};
  for (std::size_t line = 1; line < lines.size(); ++line) {
    const auto cells = split(lines[line], ',');
    const Vector terms{1, parse_real(cells[0]), parse_real(cells[1])};
    const double area_mm2 = parse_real(cells[4]);
    for (std::size_t i = 0; i < 3; ++i) {
      moments[i] += terms[i] * area_mm2;
      for (std::size_t j = 0; j < 3; ++j) normal[i][j] += terms[i] * terms[j];
    }
    const isa::Hardware design{.conv_rows = parse_integer(cells[0]) / 8,
                               .conv_cols = 8,
                               .sram_bytes = parse_integer(cells[1]) * 1024,
                               .area_mm2_per_gate = 0};
    EXPECT_NEAR(estimate_area_mm2(design) / area_mm2, 1, 0.08) << lines[line];
  }

  const isa::Hardware hardware;
  const Vector defaults{hardware.area_base_mm2, hardware.area_mm2_per_mac,
                        hardware.area_mm2_per_kib};
  for (std::size_t i = 0; i < 3; ++i) {
    std::array<Vector, 3> replaced = normal;  // Cramer's rule, on a symmetric matrix.
    replaced[i] = moments;
    EXPECT_NEAR(determinant(replaced) / determinant(normal) / defaults[i], 1, 5e-4);
  }
}

}  // namespace
}  // namespace stridesim::runner
