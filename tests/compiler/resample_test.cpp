#include <gmock/gmock.h>

#include "graph/evaluator.hpp"
#include "studies/compare.hpp"
#include "studies/inputs.hpp"
#include "tests/support/calls.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler::resample_test {
namespace {

using test::floats;

std::vector<double> values_on(const graph::Graph& network, const studies::Target& target) {
  return studies::run(network, target, {.inputs = studies::make_inputs(network, {}, 1)})
      .outputs[0]
      .reals();
}

studies::Target with_sram(int64_t bytes) {
  return {.hardware = {.sram_bytes = bytes,
                       .memory_device = std::nullopt,
                       .memory_bytes_per_cycle = 1,
                       .memory_line_bytes = 1},
          .precision = Precision::fp32,
          .with_trials = false};
}

/// The images on either side of the Resize are far larger than the first and the last.
graph::Graph resized_between_convs(int64_t batch, std::string_view constants,
                                   std::string_view attributes) {
  return test::network(
      {batch, 1, 60, 14},
      {"op: Conv, filters: 16, kernel: 1",
       fmt::format("op: Resize, constants: [{}], attributes: {{{}}}", constants, attributes),
       "op: Conv, filters: 1, kernel: 3, pad: 1"});
}

TEST(Resample, FiltersRowsAndThenColumns) {
  test::Calls net;
  const std::string x = net.input(floats({2, 2}, {0, 4, 16, 20}));
  const std::string y =
      net.call("Resize", {x, std::string(), floats({2}, {1.5, 2})}, {{"mode", "linear"}});
  // The rows lie at −1/6, 1/2 and 7/6, and the columns at −1/4, 1/4, 3/4 and 5/4.
  EXPECT_THAT(net.values(y), test::are_near({0, 1, 3, 4, 8, 9, 11, 12, 16, 17, 19, 20}));
}

TEST(Resample, JoinsGroupsByAnyFactorAndModeAndChangesNoValue) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"[], [1.0, 1.0, 2.0, 2.0]", "mode: linear"},
      {"[], [1.0, 1.0, 1.7, 2.3]", "mode: nearest"},
      {"[], [1.0, 1.0, 0.7, 1.3]", "mode: cubic, coordinate_transformation_mode: align_corners"},
      {"[], [1.0, 1.0, 0.4, 0.6]", "mode: linear, antialias: 1"},
      {"[], [1.0, 1.0, 1.0, 1.5]", "mode: cubic, exclude_outside: 1"}};
  for (const auto& [constants, attributes] : cases) {
    for (const int64_t batch : {1, 2}) {
      SCOPED_TRACE(fmt::format("{}, batch {}", attributes, batch));
      const graph::Graph network = resized_between_convs(batch, constants, attributes);
      const studies::Target target = with_sram(40 << 10);
      EXPECT_EQ(studies::build(network, target).decision.schedule.groups.size(), 1);
      EXPECT_EQ(values_on(network, target), values_on(network, with_sram(4 << 20)));
      EXPECT_FALSE(studies::compare(network, target, {Lowering::fused},
                                    {.inputs = studies::make_inputs(network, {}, 1)})
                       .has_mismatch());
    }
  }
}

TEST(Resample, PicksPixelsWithMovesWhereTheVectorUnitIsNarrow) {
  const graph::Graph network =
      resized_between_convs(1, "[], [1.0, 1.0, 1.5, 1.5]", "mode: nearest");
  studies::Target narrow = with_sram(40 << 10);
  narrow.hardware.vector_lanes = 1;
  studies::Target wide = narrow;
  wide.hardware.vector_lanes = 64;
  EXPECT_EQ(studies::build(network, narrow).decision.schedule.groups.size(), 1);
  EXPECT_EQ(values_on(network, narrow), values_on(network, wide));
  // One lane would take a cycle for each of the Resize's outputs.
  EXPECT_LT(studies::run(network, narrow, {}).total.cycles, 16 * 90 * 21);
}

TEST(Resample, LoadsOnlyTheRowsThatItPicks) {
  for (const char* columns : {"1.0", "0.7"}) {
    const graph::Graph network = test::network(
        {1, 4, 40, 20}, {fmt::format("op: Resize, constants: [[], [1.0, 1.0, 0.3, {}]]", columns)});
    const std::vector<double> expected =
        evaluate(network, studies::make_inputs(network, {}, 1))[0].reals();
    for (const int64_t bytes : {512, 1 << 20})
      EXPECT_EQ(values_on(network, with_sram(bytes)), expected) << bytes;
    // At a byte a cycle, the whole input would take 12,800, and 12 rows in and out take 7,680.
    EXPECT_LT(studies::run(network, with_sram(1 << 20), {}).total.cycles, 12'800);
  }
}

TEST(Resample, ReadsARegionBackwards) {
  const graph::Graph network =
      resized_between_convs(1, "[0.0, 0.0, 0.9, 1.0, 1.0, 1.0, 0.1, 0.0], [1.0, 1.0, 1.5, 1.5]",
                            "mode: linear, coordinate_transformation_mode: tf_crop_and_resize");
  for (const int64_t kib : {8, 80}) {
    EXPECT_THAT(values_on(network, with_sram(kib << 10)),
                test::are_near(evaluate(network, studies::make_inputs(network, {}, 1))[0].reals()));
  }
}

// Each output has 40 × 40 taps, which take 6,400 bytes.
TEST(Resample, SplitsAFilterThatIsLargerThanTheSram) {
  const graph::Graph network =
      test::network({1, 2, 50, 40}, {"op: Resize, constants: [[], [1.0, 1.0, 0.101, 0.101]], "
                                     "attributes: {mode: cubic, antialias: 1}"});
  const std::vector<double> expected =
      evaluate(network, studies::make_inputs(network, {}, 1))[0].reals();
  for (const int64_t bytes : {512, 1 << 10, 1 << 20})
    EXPECT_EQ(values_on(network, with_sram(bytes)), expected) << bytes;
}

}  // namespace
}  // namespace stridesim::compiler::resample_test
