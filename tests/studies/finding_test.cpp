#include <gmock/gmock.h>

#include "formats/hardware_file.hpp"
#include "isa/cost/area.hpp"
#include "studies/compare.hpp"
#include "studies/verdict.hpp"
#include "tests/support/generated_docs.hpp"
#include "tests/support/networks.hpp"

// The relations that "Is it cheaper than native strides?" in docs/transform.md claims.
namespace stridesim::studies {
namespace {

isa::Hardware line_buffer() { return formats::load_hardware("line-buffer"); }

Comparison fused_on(const isa::Hardware& hardware, const graph::Graph& network) {
  return compare(network, {hardware}, {Lowering::fused}, {});
}

/// Square inputs whose last window ends at the edge.
graph::Graph one_conv(int64_t channels, int64_t outputs, int64_t kernel, int64_t stride) {
  const int64_t side = (outputs - 1) * stride + kernel;
  return test::network(
      {1, channels, side, side},
      {fmt::format("op: Conv, filters: 32, kernel: {}, stride: {}", kernel, stride)});
}

TEST(CentralFinding, FusedTiesWithSkipAndAFourLevelDmaNeedsNoSliceUnit) {
  const isa::Hardware hardware;
  ASSERT_EQ(hardware.dma_descriptor_rank, 4);
  std::vector<graph::Graph> networks{formats::load_workload("resnet18"),
                                     formats::load_workload("regnet_x_400mf"),
                                     formats::load_workload("strided")};
  for (const int64_t kernel : {1, 2, 3}) {
    for (const int64_t gap : {1, 2}) networks.push_back(one_conv(32, 40, kernel, kernel + gap));
  }
  for (std::size_t i = 0; i < networks.size(); ++i) {
    const Comparison comparison = fused_on(hardware, networks[i]);
    const Change<int64_t> cycles =
        verdict_of(comparison).standings.at("fused").reference_skip.cycles;
    EXPECT_FALSE(cycles.is_significant) << i << ": " << cycles.value << ", " << cycles.baseline;
    EXPECT_FALSE(is_needed(comparison.variant("fused").needs.slice_unit)) << i;
    EXPECT_FALSE(comparison.variant("fused").result.hardware.slice_enabled) << i;
  }
}

TEST(CentralFinding, WithAOneLevelDmaTheSliceUnitPays) {
  const Comparison comparison =
      fused_on({.dma_descriptor_rank = 1}, formats::load_workload("strided"));
  const Variant& fused = comparison.variant("fused");
  EXPECT_TRUE(fused.result.hardware.slice_enabled);
  EXPECT_GT(fused.needs.slice_unit.value().cycles.value(), fused.result.total.cycles * 11 / 10);
  EXPECT_FALSE(verdict_of(comparison).standings.at("fused").reference_skip.cycles.is_significant);
}

TEST(CentralFinding, OnLineBuffersSlicingBeatsDenseByTheShareOfSkippedPixels) {
  constexpr int64_t kOutputs = 40;
  const std::vector<std::pair<int64_t, int64_t>> shapes{{3, 4}, {2, 3}, {2, 4}};
  for (const auto& [kernel, stride] : shapes) {
    SCOPED_TRACE(fmt::format("kernel {}, stride {}", kernel, stride));
    const Comparison comparison = fused_on(line_buffer(), one_conv(8, kOutputs, kernel, stride));
    const runner::Counters& fused = comparison.variant("fused").result.total;
    const runner::Counters& skip = comparison.reference_skip().result.total;
    // On each axis the windows hold 40·k of the 39·s + k pixels.
    const double kept = as_real(kOutputs * kernel) / as_real((kOutputs - 1) * stride + kernel);
    EXPECT_NEAR(
        as_real(fused.compute_cycles) / as_real(comparison.reference().result.total.compute_cycles),
        kept * kept, 0.03);
    EXPECT_TRUE(verdict_of(comparison).standings.at("fused").reference.cycles.is_gain());
    // `skip` streams the same pixels. It may fetch others, which gains a little on a short layer.
    EXPECT_EQ(fused.compute_cycles, skip.compute_cycles);
    EXPECT_NEAR(as_real(fused.cycles) / as_real(skip.cycles), 1, 0.01);
  }
}

TEST(CentralFinding, ASliceUnitAddsAboutTheAreaThatSkipDoes) {
  using isa::LargeStride;
  for (isa::Hardware hardware : {isa::Hardware(), line_buffer()}) {
    const auto area = [&](LargeStride large_stride, bool has_slice_unit) {
      hardware.conv_large_stride = large_stride;
      hardware.slice_enabled = has_slice_unit;
      return isa::estimate_area_mm2(hardware);
    };
    const double none = area(LargeStride::none, false);
    const double dense = area(LargeStride::dense, false);
    const double skip = area(LargeStride::skip, false);
    const double sliced = area(LargeStride::none, true);
    EXPECT_LE(none, dense);
    EXPECT_LT(dense, skip);
    EXPECT_GT(sliced, none);
    EXPECT_LE(sliced - none, 2 * (skip - dense));
  }
}

std::string finding_cells(const Comparison& comparison) {
  const auto percent = [](auto value, auto baseline) {
    return 100 * (static_cast<double>(value) / static_cast<double>(baseline) - 1);
  };
  const Removal unit = comparison.variant("fused").needs.slice_unit.value();
  const auto [dense, skip] = verdict_of(comparison).standings.at("fused");
  return fmt::format("{:+.2f}% | {:+.2f}% | {:+.2f}% | {} | {:+.3f}%",
                     percent(dense.cycles.value, dense.cycles.baseline),
                     percent(skip.cycles.value, skip.cycles.baseline),
                     percent(unit.cycles.value(), unit.described_cycles),
                     unit.is_needed() ? "yes" : "no",
                     percent(skip.area_mm2.value, skip.area_mm2.baseline));
}

TEST(SlowCentralFinding, TheManualsTableIsCurrent) {
  std::string table =
      "| Hardware | Network | Cycles vs `reference` | Cycles vs `reference-skip` | Cycles added by "
      "removing the slice unit | Needs it | Area vs `reference-skip` |\n"
      "| --- | --- | ---: | ---: | ---: | --- | ---: |\n";
  const std::vector<std::pair<std::string, isa::Hardware>> designs{
      {"`default`", {}},
      {"`default`, `dma.descriptor_rank=1`", {.dma_descriptor_rank = 1}},
      {"`line-buffer`", line_buffer()}};
  for (const auto& [design, hardware] : designs) {
    for (const char* network : {"resnet50", "regnet_x_400mf", "strided"}) {
      table += fmt::format("| {} | `{}` | {} |\n", design, network,
                           finding_cells(fused_on(hardware, formats::load_workload(network))));
    }
  }
  test::expect_generated_section("docs/transform.md", "finding", table);
}

}  // namespace
}  // namespace stridesim::studies
