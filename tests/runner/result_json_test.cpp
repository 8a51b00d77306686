#include "runner/result_json.hpp"

#include <nlohmann/json.hpp>

#include "tests/support/expect.hpp"

namespace stridesim::runner {
namespace {

Result example() {
  Counters counters{
      .cycles = 9, .compute_cycles = 8, .macs = 7, .dram_read_bytes = 6, .dram_write_bytes = 5};
  counters.cycle_causes[Cause::slice] = 9;
  counters.roofline_cycles = 4;
  counters.peak_sram_bytes = 3;
  Result result{.workload = "net", .lowering = "auto", .precision = "fp16", .total = counters};
  result.hardware.conv_rows = 12;
  result.hardware.memory_bytes_per_cycle = 1 / 3.0;
  result.hardware.conv_types = {ElementType::fp32, ElementType::int8};
  result.layers = {{{"not UTF-8 \xff", "Conv", 7, "fused", {"relu", "add"}}, counters}};
  isa::Layer& layer = result.layers[0].layer;
  layer.rewrite = {{1, 8}, {1, 9}, {1, 6}, {2}, {3}, {4}, {5}};
  layer.work = {{{1, 2, 3, 4, 5, 6}}, 7, {8, 9}, 10};
  layer.peak_sram_bytes = 3;
  result.lower_bound_cycles = 2;
  result.outputs = {Tensor::from_reals(ElementType::fp16, {1, 3}, {1, -2, 0.5})};
  return result;
}

TEST(ResultJson, SerialisingLosesNothing) {
  const Result sent = example();
  const Result got = deserialise(serialise(sent));
  EXPECT_EQ(got.workload + got.lowering + got.precision, "netautofp16");
  EXPECT_EQ(got.hardware, sent.hardware);
  EXPECT_EQ(got.total, sent.total);
  EXPECT_EQ(got.lower_bound_cycles, 2);
  EXPECT_EQ(got.layers, sent.layers);
  ASSERT_EQ(got.outputs.size(), 1);
  EXPECT_EQ(got.outputs[0].type(), ElementType::fp16);
  EXPECT_EQ(got.outputs[0].shape(), (Shape{1, 3}));
  EXPECT_THAT(got.outputs[0].reals(), testing::ElementsAre(1, -2, 0.5));
}

TEST(ResultJson, NestsTheHardwareBySection) {
  EXPECT_EQ(to_json(example())["hardware"]["conv"]["rows"], 12);
}

TEST(ResultJson, RefusesOtherJson) {
  nlohmann::ordered_json json = to_json(example());
  json.erase("cycles");
  EXPECT_THAT([&] { result_from_json(json); }, test::Refuses("not the result", "cycles"));
  json["schema"] = 2;
  EXPECT_THAT([&] { result_from_json(json); }, test::Refuses("schema"));
}

}  // namespace
}  // namespace stridesim::runner
