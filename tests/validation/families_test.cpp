#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "formats/hardware_file.hpp"
#include "formats/schedule_file.hpp"
#include "studies/run.hpp"
#include "tests/support/networks.hpp"
#include "tests/validation/figures.hpp"

namespace stridesim::validation {
namespace {

/// Height, width, channels, filters, kernel, stride and padding.
using LayerShape = std::array<int64_t, 7>;

int64_t cycles_of(const LayerShape& shape, const studies::Target& target) {
  const auto [height, width, channels, filters, kernel, stride, pad] = shape;
  const std::string conv =
      fmt::format("name: conv, op: Conv, filters: {}, kernel: {}, stride: {}, pad: {}, bias: false",
                  filters, kernel, stride, pad);
  return studies::run(test::network({1, channels, height, width}, {conv}), target, {}).total.cycles;
}

struct Mapping {
  LayerShape shape{};
  std::string schedule;
  Prediction cycles;
};

/// Of the loops over outputs. Those over the sum are always innermost here.
std::string_view outermost(std::string_view loops) {
  for (const std::string_view loop : split(loops, ' ')) {
    if (loop == "h" || loop == "w" || loop == "k") return loop;
  }
  return "";
}

/// Gemmini halves its buffers, so everything has two slots.
Mapping gemmini_mapping(const Row& row) {
  const bool filters_first = outermost(row.text("loops")) == "k";
  Mapping mapping{
      {row["in_h"], row["in_w"], row["c"], row["k"], row["kernel"], row["stride"], row["pad"]},
      fmt::format(
          "version: 2\nlayers: [{{name: conv, {}steps: [{{kind: conv, result: memory, "
          "tile: {{pixels: [{}, {}], filters: {}, channels: {}, taps: [{}, {}]}}, outer: {}, "
          "slots: {{weights: 2, input: 2, output: 2, lists: 2, sums: 2}}}}]}}]",
          row["stride"] > row["kernel"] ? "lowering: none, " : "", row["tile_h"], row["tile_w"],
          row["tile_k"], row["tile_c"], row["tile_kernel_h"], row["tile_kernel_w"],
          filters_first ? "filters" : "pixels")};
  studies::Target target{formats::load_hardware("gemmini"), Lowering::none};
  target.hardware.sram_bytes = target.hardware.conv_accumulator_bytes = 4 << 20;
  target.pins = std::make_shared<schedule::Pins>(formats::parse_schedule(mapping.schedule, "pins"));
  mapping.cycles = {"", cycles_of(mapping.shape, target), row["cycles"]};
  return mapping;
}

/// A row of the page's table. Two mappings of a layer are a pair if the RTL is over 10% apart.
std::string judged(std::string_view name, const std::vector<Mapping>& mappings) {
  std::vector<Prediction> predictions;
  std::vector<double> sizes;
  int64_t pairs = 0;
  int64_t in_order = 0;
  for (const Mapping& fast : mappings) {
    predictions.push_back(fast.cycles);
    sizes.push_back(std::abs(fast.cycles.error()));
    for (const Mapping& slow : mappings) {
      if (slow.shape != fast.shape || slow.schedule == fast.schedule ||
          10 * slow.cycles.measured <= 11 * fast.cycles.measured)
        continue;
      ++pairs;
      in_order += fast.cycles.predicted < slow.cycles.predicted ? 1 : 0;
    }
  }
  std::ranges::sort(sizes);
  const double median = (sizes[sizes.size() / 2] + sizes[(sizes.size() - 1) / 2]) / 2;
  const Errors errors = errors_of(predictions);
  EXPECT_LE(errors.mean, 0.14) << name;
  EXPECT_LE(median, 0.08) << name;
  return fmt::format("| {} | {} | {:.1f}% | {:.1f}% | {:+.0f}% | {} of {} |\n", name, sizes.size(),
                     100 * errors.mean, 100 * median, 100 * errors.worst.error(), in_order, pairs);
}

TEST(SlowGemmini, PinnedTilesHaveAboutTheRtlsCycles) {
  std::vector<LayerShape> shapes;
  std::vector<Mapping> fitted;
  std::vector<Mapping> held_back;
  for (const Row& row : read_table("gemmini_layers.csv")) {
    const Mapping mapping = gemmini_mapping(row);
    if (shapes.empty() || shapes.back() != mapping.shape) shapes.push_back(mapping.shape);
    (shapes.size() % 3 == 0 ? held_back : fitted).push_back(mapping);
  }
  expect_in_page("gemmini",
                 "| Layer shapes | Runs | Mean error | Median | Worst | Pairs in order |\n"
                 "| --- | ---: | ---: | ---: | ---: | ---: |\n" +
                     judged("Fitted", fitted) + judged("Held back", held_back));
}

/// The Convs between a ResNet's two pools, and how often each occurs.
std::map<LayerShape, int64_t> resnet_convs(const Row& row) {
  const bool has_bottlenecks = row.text("block") == "bottleneck";
  std::map<LayerShape, int64_t> convs;
  int64_t size = 56;
  int64_t channels = 64;
  int64_t inner = 64;
  for (const std::string_view blocks : split(row.text("blocks"), ' ')) {
    const int64_t filters = has_bottlenecks ? 4 * inner : inner;
    for (int64_t block = 0; block < parse_integer(blocks); ++block) {
      const int64_t stride = inner > 64 && block == 0 ? 2 : 1;
      const int64_t after = size / stride;
      if (channels != filters) ++convs[{size, size, channels, filters, 1, stride, 0}];
      if (has_bottlenecks) ++convs[{size, size, channels, inner, 1, 1, 0}];
      ++convs[{size, size, has_bottlenecks ? inner : channels, inner, 3, stride, 1}];
      const int64_t kernel = has_bottlenecks ? 1 : 3;
      ++convs[{after, after, inner, filters, kernel, 1, kernel / 2}];
      size = after;
      channels = filters;
    }
    inner *= 2;
  }
  return convs;
}

TEST(SlowVta, ResNetsHaveTheRtlsCycles) {
  std::array<std::vector<Prediction>, 2> predictions;
  for (const Row& row : read_table("vta_networks.csv")) {
    studies::Target target{formats::load_hardware("vta"), Lowering::none};
    target.hardware.conv_int8_rate = 1 / as_real(row["gemm_step_cycles"]);
    Prediction network{row.text("network"), 0, row["cycles"]};
    for (const auto& [shape, count] : resnet_convs(row))
      network.predicted += count * cycles_of(shape, target);
    EXPECT_LE(std::abs(network.error()), 0.03) << network.name;
    predictions.at(row.text("block") == "basic" ? 0 : 1).push_back(network);
  }
  std::string table = "| Networks | Runs | Mean error | Worst |\n| --- | ---: | ---: | ---: |\n";
  for (const int kind : {0, 1}) {
    const Errors errors = errors_of(predictions.at(kind));
    table +=
        fmt::format("| {} | {} | {:.1f}% | {:+.1f}% |\n",
                    kind == 0 ? "ResNet-18 and -34" : "ResNet-50 and -101",
                    predictions.at(kind).size(), 100 * errors.mean, 100 * errors.worst.error());
  }
  expect_in_page("vta", table);
}

}  // namespace
}  // namespace stridesim::validation
