#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "formats/hardware_file.hpp"
#include "studies/run.hpp"
#include "tests/support/networks.hpp"
#include "tests/validation/figures.hpp"

namespace stridesim::validation {
namespace {

runner::Counters timed(const graph::Graph& graph, const isa::Hardware& hardware) {
  return studies::run(graph, {hardware, Lowering::none}, {}).total;
}

runner::Counters timed(const Row& layer) {
  isa::Hardware hardware = formats::load_hardware("nvdla-small");
  hardware.memory_latency_cycles = layer["mem_latency"];
  hardware.memory_bytes_per_cycle = 8 / static_cast<double>(layer["mem_cycles_per_beat"]);
  const std::string conv =
      fmt::format("op: Conv, filters: {}, kernel: {}, stride: {}, pad: {}, bias: false", layer["k"],
                  layer["kernel"], layer["stride"], layer["pad"]);
  return timed(test::network({1, layer["c"], layer["in_hw"], layer["in_hw"]}, {conv}), hardware);
}

double ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

TEST(SlowNvdla, CyclesAndBytesAreTheRtls) {
  std::vector<Prediction> predictions;
  for (const Row& layer : read_table("nvdla_small_layers.csv")) {
    const runner::Counters counters = timed(layer);
    const std::string name = fmt::format("{}, latency {}, {} cycles a beat", layer.text("layer"),
                                         layer["mem_latency"], layer["mem_cycles_per_beat"]);
    predictions.push_back({name, counters.cycles, layer["cycles"]});
    EXPECT_EQ(counters.dram_read_bytes, layer["input_bytes_read"] + layer["weight_bytes_read"])
        << name;
    EXPECT_EQ(counters.dram_write_bytes, layer["bytes_written"]) << name;
  }
  const Errors errors = errors_of(predictions);
  EXPECT_LE(errors.mean, 0.03);
  EXPECT_LE(std::abs(errors.worst.error()), 0.15) << errors.worst.name;
  expect_summary_in_page("nvdla", "NVDLA's RTL", predictions);
}

TEST(SlowNvdla, SlicingSpeedsLayersUpAsOnTheRtl) {
  const std::vector<Row> layers = read_table("nvdla_small_layers.csv");
  const auto find = [&](const std::string& name, int64_t beat) {
    return *std::ranges::find_if(layers, [&](const Row& layer) {
      return layer.text("layer") == name && layer["mem_latency"] == 50 &&
             layer["mem_cycles_per_beat"] == beat;
    });
  };
  std::string table =
      "| Layer | Input | Filters | RTL, 8 B/cycle | stridesim | RTL, 2 B/cycle | stridesim |\n"
      "| --- | --- | ---: | ---: | ---: | ---: | ---: |\n";
  for (const std::string pair : {"k1s2_a", "k1s2_b", "k1s2_c", "k1s3", "k1s4", "k2s3", "k3s4"}) {
    const Row shape = find("slice_" + pair + "_full", 1);
    table += fmt::format("| kernel {}, stride {} | {} | {} |", shape["kernel"], shape["stride"],
                         describe({shape["c"], shape["in_hw"], shape["in_hw"]}), shape["k"]);
    for (const int64_t beat : {1, 4}) {
      const Row full = find("slice_" + pair + "_full", beat);
      const Row sliced = find("slice_" + pair + "_sliced", beat);
      const double measured = ratio(full["cycles"], sliced["cycles"]);
      const double predicted = ratio(timed(full).cycles, timed(sliced).cycles);
      EXPECT_NEAR(predicted / measured, 1, 0.05) << pair;
      table += fmt::format(" {:.2f}× | {:.2f}× |", measured, predicted);
    }
    table += "\n";
  }
  expect_in_page("slicing", table);
}

/// nvdla-small, grown to one of the designs that NVIDIA gives estimates for.
isa::Hardware scaled_to(const Row& design) {
  const std::map<int64_t, int64_t> rows_by_macs{{32, 8},   {64, 8},    {128, 16}, {256, 32},
                                                {512, 32}, {1024, 32}, {2048, 64}};
  isa::Hardware hardware = formats::load_hardware("nvdla-small");
  const int64_t growth = ceil_div(design["macs"], 64);
  hardware.conv_rows = hardware.sram_word_bytes = rows_by_macs.at(design["macs"]);
  hardware.conv_cols = design["macs"] / hardware.conv_rows;
  hardware.conv_weight_load_cycles = hardware.memory_channel_block = hardware.conv_cols;
  hardware.conv_accumulator_bytes = 256 * hardware.conv_cols;
  hardware.conv_tap_packing = isa::TapPacking::width;
  hardware.output_elements_per_cycle *= static_cast<double>(growth);
  hardware.vector_lanes *= growth;
  hardware.dma_interleave_bytes_per_cycle *= static_cast<double>(growth);
  hardware.sram_bytes = design["buffer_kib"] << 10;
  hardware.memory_bytes_per_cycle = parse_real(design.text("dram_gb_per_s"));
  hardware.memory_shared_channel = true;
  return hardware;
}

TEST(SlowNvdla, ResNet50BesideThePublishedEstimates) {
  const graph::Graph resnet = formats::load_workload("resnet50");
  std::string table =
      "| MACs | Array | Buffer, KiB | GB/s | NVIDIA | stridesim | Difference | With no overlap |\n"
      "| ---: | --- | ---: | ---: | ---: | ---: | ---: | ---: |\n";
  for (const Row& design : read_table("nvdla_published.csv")) {
    const isa::Hardware hardware = scaled_to(design);
    const runner::Counters total = timed(resnet, hardware);
    const double frames = 1e9 / static_cast<double>(total.cycles);
    const double in_turn = static_cast<double>(total.compute_cycles) +
                           static_cast<double>(total.dram_read_bytes + total.dram_write_bytes) /
                               hardware.memory_bytes_per_cycle;
    const double published = parse_real(design.text("resnet50_frames_per_s"));
    table += fmt::format("| {} | {}×{} | {} | {} | {} | {:.1f} | {:+.0f}% | {:.1f} |\n",
                         design["macs"], hardware.conv_rows, hardware.conv_cols,
                         design["buffer_kib"], design.text("dram_gb_per_s"), published, frames,
                         100 * (frames / published - 1), 1e9 / in_turn);
  }
  expect_in_page("published", table);
}

}  // namespace
}  // namespace stridesim::validation
