// The shipped sweeps of docs/sweeps.md: their tables, and what the text says of them.

#include <fmt/core.h>

#include "base/error.hpp"
#include "formats/workload.hpp"
#include "studies/run.hpp"
#include "studies/sweep/definition.hpp"
#include "tests/support/generated_docs.hpp"

namespace stridesim::studies::sweep {
namespace {

Point point_at(const Sweep& sweep, std::size_t workload, const std::vector<std::string>& values) {
  for (int64_t index = 0; index < sweep.point_count(); ++index) {
    Point point = sweep.point(index);
    if (point.workload == workload && point.values == values) return point;
  }
  throw InternalFault("the sweep has no such point");
}

double cycles_of(const Sweep& sweep, const Point& point) {
  const graph::Graph network = formats::load_workload(sweep.workloads[point.workload]);
  return static_cast<double>(run(network, {point.hardware, point.lowering}, {}).total.cycles);
}

TEST(SlowSweepDocs, WhichArraySramAndBandwidth) {
  const Sweep sweep = load_sweep("array-sram-bandwidth");
  const auto millions = [&](int64_t side, int64_t mib, int64_t channels) {
    return cycles_of(sweep, point_at(sweep, 0,
                                     {std::to_string(side), std::to_string(side),
                                      std::to_string(mib << 20), std::to_string(channels)})) /
           1e6;
  };
  std::string table =
      "| Array | SRAM | 1 channel of DDR4 | 2 channels | 4 channels |\n"
      "| --- | --- | ---: | ---: | ---: |\n";
  for (const int64_t side : {32, 64}) {
    for (const int64_t mib : {1, 4}) {
      table += fmt::format("| {0}×{0} | {1} MiB | {2:.2f} | {3:.2f} | {4:.2f} |\n", side, mib,
                           millions(side, mib, 1), millions(side, mib, 2), millions(side, mib, 4));
    }
  }
  test::expect_generated_section("docs/sweeps.md", "designs", table);
  EXPECT_EQ(sweep.point_count(), 75);
  EXPECT_NEAR(millions(32, 1, 1) / millions(64, 1, 1), 1.7, 0.05);
}

TEST(SlowSweepDocs, WhatDmaKeepsSlicingCheap) {
  const Sweep sweep = load_sweep("slicing-dma");
  const auto overhead_percent = [&](std::size_t workload, const char* width, const char* levels) {
    const bool has_unit = width != nullptr;
    const Point point =
        point_at(sweep, workload, {has_unit ? "true" : "false", has_unit ? width : "64", levels});
    return 100 * (cycles_of(sweep, point) / cycles_of(sweep, sweep.reference_for(point)) - 1);
  };
  std::string table =
      "| Network | No unit, 1 level | 2 levels | 3 levels | Unit of 8 bytes, 1 level | 16 bytes | "
      "32 bytes |\n"
      "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n";
  for (std::size_t workload = 0; workload < sweep.workloads.size(); ++workload) {
    table += fmt::format("| `{}` |", sweep.workloads[workload]);
    for (const char* levels : {"1", "2", "3"}) {
      table += fmt::format(" {:+.1f}% |", overhead_percent(workload, nullptr, levels));
    }
    for (const char* width : {"8", "16", "32"}) {
      table += fmt::format(" {:+.1f}% |", overhead_percent(workload, width, "1"));
    }
    table += '\n';
    EXPECT_LT(overhead_percent(workload, nullptr, "3"), 1);
    EXPECT_LT(overhead_percent(workload, "32", "1"), 1);
  }
  EXPECT_GT(overhead_percent(1, nullptr, "1"), 1);
  EXPECT_GT(overhead_percent(1, "8", "1"), 1);
  test::expect_generated_section("docs/sweeps.md", "slicing", table);
}

TEST(SlowSweepDocs, WhichConvFeaturesCanGo) {
  const Sweep sweep = load_sweep("conv-features");
  const std::string any = "unlimited";
  // The largest stride, kernel and dilation.
  const std::vector<std::vector<std::string>> columns{
      {any, any, "1"}, {any, "3", any}, {"1", any, any}, {"1", "3", "1"}, {any, "1", any}};
  std::string table =
      "| Engine | Network | No dilation | Kernel ≤ 3 | Stride 1 | All three | Kernel 1 |\n"
      "| --- | --- | ---: | ---: | ---: | ---: | ---: |\n";
  for (const std::vector<std::string>& engine : sweep.axes.front().steps) {
    for (std::size_t workload = 0; workload < sweep.workloads.size(); ++workload) {
      table += fmt::format("| `{}` | `{}` |", engine.front(), sweep.workloads[workload]);
      std::vector<double> percents;
      for (std::vector<std::string> values : columns) {
        values.insert(values.begin(), engine.begin(), engine.end());
        const Point point = point_at(sweep, workload, values);
        percents.push_back(
            100 * (cycles_of(sweep, point) / cycles_of(sweep, sweep.reference_for(point)) - 1));
        table += fmt::format(" {:+.1f}% |", percents.back());
      }
      table += '\n';
      EXPECT_LT(percents[0], 1);
      EXPECT_EQ(percents[1] > 1, sweep.workloads[workload] == "resnet18");
      EXPECT_EQ(percents[2] > 0, engine.front() == "taps");
      EXPECT_GT(percents[4], 5);
    }
  }
  EXPECT_EQ(sweep.point_count(), 72);
  test::expect_generated_section("docs/sweeps.md", "features", table);
}

}  // namespace
}  // namespace stridesim::studies::sweep
