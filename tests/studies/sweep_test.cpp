#include <filesystem>

#include "formats/workload.hpp"
#include "studies/run.hpp"
#include "studies/sweep/compute.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::studies::sweep {
namespace {

using test::Refuses;
using testing::ElementsAre;

constexpr std::string_view kNetwork =
    "inputs: {x: [1, 8, 9, 9]}\nlayers: [{op: Conv, filters: 8, kernel: 1, stride: 2}]\n";

Sweep with_axes(const std::string& axes) {
  return parse_sweep("workloads: [strided]\naxes: " + axes, "");
}

TEST(SweepFile, AxesAreListsRangesOrKeysThatMoveTogether) {
  const Sweep sweep = with_axes(
      "{conv.rows + conv.cols: [8, [32, 16]], sram.bytes: {from: 256KiB, to: 1MiB, times: 2},"
      " memory.bytes_per_cycle: {from: 0.1, to: 0.3, step: 0.1}}");
  ASSERT_EQ(sweep.point_count(), 2 * 3 * 3);
  EXPECT_THAT(sweep.point(0).values, ElementsAre("8", "8", "262144", "0.1"));
  EXPECT_THAT(sweep.point(14).values, ElementsAre("32", "16", "524288", "0.3"));
  EXPECT_EQ(sweep.point(17).hardware.sram_bytes, 1 << 20);
}

TEST(SweepFile, MistakesAreRefusedBeforeAnythingRuns) {
  const auto reading = [](const char* axes) { return [axes] { with_axes(axes); }; };
  EXPECT_THAT(reading("{conv.rowz: [8]}"), Refuses("line 2", "conv.rows"));
  EXPECT_THAT(reading("{conv.rows: []}"), Refuses("no values"));
  EXPECT_THAT(reading("{conv.rows: {from: 8, to: 9, times: 1}}"), Refuses("rise"));
  EXPECT_THAT(reading("{conv.rows: [8], conv.rows + conv.cols: [4]}"), Refuses("two axes"));
  EXPECT_THAT(reading("{conv.rows + conv.rows: {from: 1, to: 1e9, step: 1}}"), Refuses("two axes"));
  EXPECT_THAT(reading("{conv.rows: {from: 1, to: 4000, step: 1}, "
                      "conv.cols: {from: 1, to: 4000, step: 1}}"),
              Refuses("limit"));
  EXPECT_THAT([] { parse_sweep("workloads: [strided]\nhardware: edgy", ""); },
              Refuses("line 2: hardware", "edge"));
  EXPECT_THAT([] { parse_sweep("```yaml\nworkloads: [strided]\n```\n", ""); },
              Refuses("line 1", "remove the ```"));
}

struct SweepFolder : testing::Test {
  test::Scratch scratch;
  std::string network = scratch.write("net.yaml", kNetwork);
  Sweep sweep = parse_sweep(
      "workloads: [net.yaml]\nreference: dense\naxes: {sram.bytes: [0, 8, 64KiB, 1MiB]}",
      scratch.path(""));

  Store store() const { return {sweep, load_workloads(sweep), scratch.path("out")}; }
  void run(Shard shard = {}) const {
    compute(sweep, load_workloads(sweep), store(), take_census(sweep, store(), shard));
  }
  int64_t finished() const {
    return sweep.point_count() - std::ssize(take_census(sweep, store()).unfinished);
  }
};

TEST_F(SweepFolder, EveryPointHasARecordThatAgreesWithASingleRun) {
  run();
  EXPECT_EQ(store().find(sweep.point(0)).status, Status::invalid);
  EXPECT_EQ(take_census(sweep, store()).invalid, 1);
  EXPECT_EQ(store().find(sweep.point(1)).status, Status::infeasible);
  EXPECT_THAT(store().find(sweep.point(1)).reason, testing::HasSubstr("sram.bytes"));
  EXPECT_EQ(store().find(sweep.point(3)).total,
            studies::run(formats::load_workload(network), {}, {}).total);
  EXPECT_EQ(store().find(sweep.reference_for(sweep.point(3))).status, Status::ok);
}

TEST_F(SweepFolder, ATypeThatTheArrayLacksRulesOutOnlyThatPoint) {
  sweep = parse_sweep("workloads: [net.yaml]\nprecision: fp32\naxes: {conv.types: [fp16, fp32]}",
                      scratch.path(""));
  run();
  EXPECT_EQ(store().find(sweep.point(0)).status, Status::infeasible);
  EXPECT_EQ(store().find(sweep.point(1)).status, Status::ok);
}

TEST_F(SweepFolder, ShardsAddUpToTheWhole) {
  run({0, 2});
  EXPECT_EQ(finished(), 2);
  run({1, 2});
  EXPECT_EQ(finished(), 4);
}

TEST_F(SweepFolder, NothingStaleCutOrCrashedIsReused) {
  run();
  store().save(sweep.point(2), {Status::crashed, "killed"});
  EXPECT_EQ(finished(), 3);
  for (const auto& file : std::filesystem::recursive_directory_iterator(scratch.path("out"))) {
    if (file.is_regular_file()) std::filesystem::resize_file(file, 10);
  }
  EXPECT_EQ(finished(), 1);  // The invalid point needs no run.
  run();
  sweep.hardware.dma_descriptor_cycles += 1;
  EXPECT_EQ(finished(), 1);
  sweep.hardware.dma_descriptor_cycles -= 1;
  EXPECT_EQ(finished(), 4);
  scratch.write("net.yaml", std::string(kNetwork) + "seed: 2\n");
  EXPECT_EQ(finished(), 1);
}

struct SweptSizes : SweepFolder {
  std::string sized = scratch.write(
      "sized.yaml",
      "{inputs: {x: [batch, 8, 9, width]}, layers: [{op: Conv, filters: 8, kernel: 3}]}");

  void ask(const std::string& axes) {
    sweep = parse_sweep("workloads: [sized.yaml, net.yaml]\naxes: " + axes, scratch.path(""));
  }
};

TEST_F(SweptSizes, EachSizeIsAPointOfItsOwnOnlyInTheWorkloadsThatHaveIt) {
  ask("{dim.width + conv.rows: [[1, 8], [9, 32]], dim.batch: {from: 1, to: 4, times: 4}}");
  run();
  EXPECT_EQ(store().find(sweep.point(0)).status, Status::infeasible);  // Narrower than the kernel.
  for (const auto& [index, batch] : {std::pair(2, 1), std::pair(3, 4)}) {
    const graph::Graph alone =
        formats::load_workload(sized, {.sizes = {{"batch", batch}, {"width", 9}}});
    EXPECT_EQ(store().find(sweep.point(index)).total, studies::run(alone, {}, {}).total);
  }
  EXPECT_EQ(store().key_of(sweep.point(6)), store().key_of(sweep.point(7)));
}

TEST_F(SweptSizes, MistakesAreRefused) {
  const auto loading = [&](const char* axes) {
    return [this, axes] {
      ask(axes);
      load_workloads(sweep);
    };
  };
  EXPECT_THAT(loading("{dim.width: 9, dim.bach: [1]}"), Refuses("dim.bach", "batch, width"));
  EXPECT_THAT(loading("{dim.batch: [1]}"), Refuses("width", "dim.NAME"));
  EXPECT_THAT(loading("{dim.width: [9, -1]}"), Refuses("0 or more"));
  EXPECT_THAT(loading("{dim.width: [9, wide]}"), Refuses("dim.width"));
}

TEST_F(SweptSizes, AFileThatChangesBeforeItIsReadAgainIsNotBlamedOnTheSize) {
  ask("{dim.width: [9, 10]}");
  const std::vector<Workload> loaded = load_workloads(sweep);
  const Store before = store();
  scratch.write("sized.yaml", "broken");
  compute(sweep, loaded, before, take_census(sweep, before));
  EXPECT_EQ(before.find(sweep.point(1)).status, Status::crashed);
}

TEST_F(SweepFolder, AClockThatTheProcessCannotReachNamesItsKey) {
  sweep = parse_sweep("workloads: [net.yaml]\naxes: {clock.mhz: [5000]}", scratch.path(""));
  run();
  EXPECT_EQ(store().find(sweep.point(0)).status, Status::infeasible);
  EXPECT_THAT(store().find(sweep.point(0)).reason, testing::HasSubstr("process.max_mhz"));
}

TEST_F(SweepFolder, AMillionPointsAreCountedWithThoseStoredAndThoseInvalid) {
  run();
  sweep = parse_sweep(
      "workloads: [net.yaml]\naxes: {conv.rows: {from: 0, to: 999, step: 1}, "
      "sram.bytes: {from: 64KiB, to: 64000KiB, step: 64KiB}}",
      scratch.path(""));
  const Census census = take_census(sweep, store());
  EXPECT_EQ(census.points, 1'000'000);
  EXPECT_EQ(census.invalid, 1000);  // No rows.
  EXPECT_EQ(census.reused(), 2);    // 32 rows, with 64 KiB and 1 MiB.
}

}  // namespace
}  // namespace stridesim::studies::sweep
