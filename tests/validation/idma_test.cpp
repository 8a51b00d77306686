#include <gtest/gtest.h>

#include <cmath>

#include "base/window.hpp"
#include "formats/hardware_file.hpp"
#include "runner/simulate.hpp"
#include "tests/support/programs.hpp"
#include "tests/validation/figures.hpp"

namespace stridesim::validation {
namespace {

isa::Transfer slicing_load(const Row& row) {
  const auto sliced = [&](int64_t size, int64_t source_pitch, int64_t target_pitch) {
    const Window window{row["kernel"], row["stride"]};
    return isa::TransferAxis{window.outputs(size) * window.kernel,
                             source_pitch,
                             target_pitch,
                             0,
                             size,
                             window.kernel,
                             window.stride};
  };
  const int64_t pixel = row["channel_bytes"];
  const isa::TransferAxis width = sliced(row["width"], pixel, pixel);
  return {isa::Route::load,
          ElementType::int8,
          row["source_offset"],
          row["target_offset"],
          {sliced(row["height"], row["width"] * pixel, width.count * pixel), width,
           isa::TransferAxis::plain(pixel, 1, 1)}};
}

isa::Hardware idma_for(const Row& row) {
  isa::Hardware hardware = formats::load_hardware("idma");
  const int64_t bus_bytes = row["bus_bytes"];
  hardware.memory_line_bytes = hardware.sram_word_bytes = bus_bytes;
  hardware.memory_bytes_per_cycle = static_cast<double>(bus_bytes);
  hardware.memory_latency_cycles = row["latency"];
  hardware.dma_requests_in_flight = row["in_flight"];
  hardware.dma_burst_bytes = std::min<int64_t>(4096, 256 * bus_bytes);
  return hardware;
}

TEST(SlowIdma, CyclesAndBurstsAreTheRtls) {
  std::vector<Prediction> predictions;
  for (const Row& row : read_table("idma_slices.csv")) {
    isa::Program program = test::program_of({{slicing_load(row)}});
    program.memory_bytes =
        row["source_offset"] + row["height"] * row["width"] * row["channel_bytes"];
    const runner::Counters total = runner::simulate(program, idma_for(row), {}).total;
    predictions.push_back({row.text("name"), total.cycles, row["cycles"]});
    EXPECT_EQ(total.runs, row["read_bursts"]) << row.text("name");
    EXPECT_EQ(total.dram_read_bytes, row["read_beats"] * row["bus_bytes"]) << row.text("name");
  }
  const Errors errors = errors_of(predictions);
  EXPECT_LE(errors.mean, 0.01);
  EXPECT_LE(std::abs(errors.worst.error()), 0.10) << errors.worst.name;
  expect_summary_in_page("idma", "iDMA's RTL", predictions);
}

}  // namespace
}  // namespace stridesim::validation
