#include <gmock/gmock.h>

#include "formats/schedule_file.hpp"
#include "studies/compare.hpp"
#include "studies/inputs.hpp"
#include "studies/regress/generate.hpp"
#include "tests/compiler/random_designs.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Schedule;

graph::Graph two_convs() {
  return test::network({1, 64, 20, 20}, {"name: down, op: Conv, filters: 64, kernel: 2, stride: 3",
                                         "name: plain, op: Conv, filters: 48, kernel: 3",
                                         "name: pool, op: MaxPool, kernel: 2"});
}

studies::Target pinning(studies::Target target, const Schedule& schedule) {
  target.pins = std::make_shared<schedule::Pins>(
      formats::parse_schedule(formats::schedule_text(schedule), "pins.yaml"));
  return target;
}

studies::Target pinning_layer(const std::string& layer) {
  return {.pins = std::make_shared<schedule::Pins>(
              formats::parse_schedule("version: 1\nlayers: [{" + layer + "}]", "pins.yaml"))};
}

/// `plain` with these keys.
std::string plain_layer(std::string_view tile, std::string_view slots,
                        std::string_view result = "memory") {
  return fmt::format(
      "name: plain, steps: [{{kind: conv, tile: {{{}}}, outer: filters, slots: {{{}}}, result: "
      "{}}}]",
      tile, slots, result);
}

constexpr std::string_view kTile =
    "pixels: [1, 1, 2, 5], filters: 16, channels: 32, taps: [1, 1, 3, 3]";
constexpr std::string_view kSlots =
    "weights: 2, input: 2, residual: 0, output: 1, lists: 1, sums: 2";

TEST(Pins, ASavedScheduleGivesTheSameProgram) {
  for (int64_t index = 0; index < 6; ++index) {
    Dice dice(9, index);
    const graph::Graph graph = random_network(dice);
    studies::Target target = random_target(dice);
    target.with_trials = index == 0;
    const studies::Built free = studies::build(graph, target);
    const studies::Built pinned = studies::build(graph, pinning(target, free.decision.schedule));
    EXPECT_EQ(pinned.decision.schedule, free.decision.schedule) << index;
    EXPECT_EQ(pinned.program.instructions, free.program.instructions) << index;
  }
}

TEST(Pins, OneLayerIsHeldAndTheOthersAreDecided) {
  const studies::Built compiled =
      studies::build(two_convs(), pinning_layer(plain_layer(kTile, kSlots)));
  ASSERT_EQ(compiled.decision.schedule.groups.size(), 3);
  // The 5×5 outputs are 3 tiles, the filters 3 and the channels 2.
  const auto is_its_conv = [](const isa::Instruction& instruction) {
    return instruction.layer == 1 && std::holds_alternative<isa::Conv>(instruction.operation);
  };
  EXPECT_EQ(std::ranges::count_if(compiled.program.instructions, is_its_conv), 3 * 3 * 2);
}

TEST(Pins, AnSramThatKeepsNoTilesLoadsThemForEachOutputTile) {
  studies::Target target = pinning_layer(plain_layer(kTile, kSlots));
  const auto weight_loads = [&] {
    return std::ranges::count_if(
        build_program(two_convs(), target).instructions,
        [](const auto& each) { return each.layer == 1 && each.role == isa::Role::weights; });
  };
  // Each of 3 tiles of filters has a bias and 2 tiles of weights, and serves 3 tiles of pixels.
  EXPECT_EQ(weight_loads(), 3 * (1 + 2));
  target.hardware.sram_keeps_tiles = false;
  EXPECT_EQ(weight_loads(), 3 * (1 + 2 * 3));
}

TEST(Pins, ALoweringAloneCanBePinned) {
  const isa::Program program =
      build_program(two_convs(), pinning_layer("name: down, lowering: subsample"));
  EXPECT_EQ(program.layers[0].lowering, "subsample");
}

TEST(Pins, AMisfitIsRefusedWithTheLayerAndTheReason) {
  const auto expect_refusal = [](const std::string& layer, std::string_view setting,
                                 auto... words) {
    studies::Target target = pinning_layer(layer);
    target.hardware = test::hardware_with({setting});
    EXPECT_THAT([&] { build_program(two_convs(), target); }, test::Refuses("pins.yaml", words...));
  };
  const std::string plain = plain_layer(kTile, kSlots);
  const char* const same = "conv.rows=32";
  // Two slots of 32 · 9 · 16 weights and two of 4 · 7 · 32 inputs, in fp16, are 22,016 bytes.
  expect_refusal(plain, "sram.bytes=20000", "'plain'", "sram.bytes is 20000");
  // Two slots of 10 · 16 sums.
  expect_refusal(plain, "conv.accumulator_bytes=1024", "'plain'", "1280", "accumulator_bytes");
  expect_refusal(plain, "conv.rows=24", "'plain'", "multiple of conv.rows");
  expect_refusal(plain_layer(kTile, kSlots, "residual"), same, "'plain'", "residual");
  expect_refusal(plain_layer("pixels: [1, 1, 6, 5], filters: 16, channels: 32", kSlots), same,
                 "'plain'", "pixels is [1, 1, 6, 5]");
  expect_refusal("name: plian, lowering: fused", same, "did you mean 'plain'");
  expect_refusal("name: plain, lowering: fused", same, "'plain'", "no stride > kernel");
  expect_refusal("name: down, lowering: none", same, "'down'", "cannot run");
  expect_refusal("name: pool, steps: [{kind: map, buffer_bytes: 4KiB, result: memory}]", same,
                 "'pool'", "[map]", "[pool]");
  expect_refusal("name: pool, steps: [{kind: pool, buffer_bytes: 4KiB, result: sram}]", same,
                 "'pool'", "output of the network");
}

void scramble(schedule::ConvPlan& plan, Dice& dice) {
  schedule::ConvTile& tile = plan.tile;
  for (int64_t& pixels : tile.pixels) pixels = dice.between((pixels + 2) / 3, pixels);
  if (tile.columns.groups == 1) tile.columns.filters = dice.between(1, tile.columns.filters);
  tile.columns.groups = dice.between(1, tile.columns.groups);
  int64_t& taps = tile.reduction.taps.at(dice.between(1, 3));
  if (dice.one_in(3)) taps = dice.between(1, taps);
  plan.outer = dice.pick<schedule::Outer>({schedule::Outer::pixels, schedule::Outer::filters});
  plan.slots = {dice.between(1, 3), dice.between(1, 3), dice.between(1, 2),
                dice.between(1, 2), dice.between(1, 2), dice.between(1, 2)};
}

void scramble(Schedule& schedule, Dice& dice) {
  for_each_layer(schedule, [&](schedule::Layer& layer) {
    for (schedule::Step& step : layer.steps) {
      if (auto* conv = std::get_if<schedule::ConvPlan>(&step.plan)) scramble(*conv, dice);
      if (dice.one_in(4)) step.result = schedule::Home::memory;
    }
  });
}

TEST(Pins, NoEditChangesAValue) {
  constexpr int64_t kCases = 120;
  int64_t runs = 0;
  for (int64_t index = 0; index < kCases; ++index) {
    const studies::regress::Case test = studies::regress::generate(10, index);
    const graph::Graph graph = formats::parse_yaml_workload(to_yaml(test), "case");
    studies::Target target{.hardware = hardware_of(test), .with_trials = false};
    const runner::RunOptions options{studies::make_inputs(graph, {}, 1)};
    std::array<isa::Program, 2> programs;
    bool reorders = false;
    try {
      studies::Built free = studies::build(graph, target);
      Dice dice(11, index);
      scramble(free.decision.schedule, dice);
      const studies::Built edited = studies::build(graph, pinning(target, free.decision.schedule));
      programs = {free.program, edited.program};
      reorders = !edited.reordered_by_tiles.empty();
    } catch (const Error&) {
      continue;  // The edit does not fit.
    }
    const auto output = [&](const isa::Program& program) {
      return runner::simulate(program, target.hardware, options).outputs.at(0).floats();
    };
    const std::vector<float> usual = output(programs[0]);
    const float largest =
        std::abs(std::ranges::max(usual, {}, [](float x) { return std::abs(x); }));
    EXPECT_THAT(output(programs[1]),
                testing::Pointwise(testing::FloatNear(reorders ? largest / 100 : 0), usual))
        << "case " << index;
    ++runs;
  }
  EXPECT_GT(runs, kCases / 2);
}

TEST(Pins, ATileOfSomeTapsAndManyChannelsReordersOnlyFloats) {
  for (const char* taps : {"[1, 1]", "[3, 1]", "[2, 2]"}) {
    for (const bool tiled : {true, false}) {
      std::vector<std::string> warnings;
      studies::Target target = pinning_layer(plain_layer(
          fmt::format("pixels: [2, 5], filters: 20, channels: 48, taps: {}", taps), kSlots));
      target.hardware.conv_rows = 24;
      target.hardware.weights_tiled = tiled;
      target.warn = [&](const std::string& warning) { warnings.push_back(warning); };
      const graph::Graph graph = two_convs();
      const runner::RunOptions options{studies::make_inputs(graph, {}, 1)};
      const std::vector<float> got = studies::run(graph, target, options).outputs.at(0).floats();
      const std::vector<float> usual = studies::run(graph, {}, options).outputs.at(0).floats();
      EXPECT_THAT(got, testing::Pointwise(testing::FloatNear(0.01F), usual)) << taps;
      EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("another order")));

      warnings.clear();
      target.precision = Precision::int8;
      build_program(graph, target);
      EXPECT_THAT(warnings, testing::IsEmpty());
    }
  }
}

TEST(Pins, InAComparisonALoweringBindsOnlyItsOwnVariants) {
  const graph::Graph graph = two_convs();
  const Schedule saved = studies::build(graph, {.lowering = Lowering::inflate}).decision.schedule;
  const studies::Comparison comparison =
      studies::compare(graph, pinning({}, saved), studies::rewriting_lowerings(), {});
  EXPECT_THAT(comparison.refusals, testing::IsEmpty());
  EXPECT_EQ(comparison.variant("auto").result.layers[0].layer.lowering, "inflate");
  EXPECT_EQ(comparison.variant("fused").result.layers[0].layer.lowering, "fused");
}

TEST(Pins, AFaultInThemEndsAComparison) {
  const auto comparing = [](const std::string& layer) {
    return [=] {
      studies::compare(two_convs(), pinning_layer(layer), {Lowering::slice, Lowering::fused}, {});
    };
  };
  EXPECT_THAT(comparing("name: dwon, lowering: inflate"), test::Refuses("did you mean 'down'"));
  EXPECT_THAT(
      comparing(
          "name: down, lowering: fused, steps: [{kind: pad, buffer_bytes: 64, result: sram}]"),
      test::Refuses("variant fused", "pins.yaml", "'down'"));
}

TEST(Pins, ANativeLayerBindsOnlyTheReferenceWithItsEngine) {
  const studies::Target skip{test::hardware_with({"conv.large_stride=skip"}), Lowering::none};
  Schedule saved = studies::build(two_convs(), skip).decision.schedule;
  std::get<schedule::ConvPlan>(saved.groups[0].layers[0].steps[0].plan).fetch =
      schedule::Fetch::rows;
  const studies::Target pinned = pinning(skip, saved);
  const studies::Comparison comparison =
      studies::compare(two_convs(), pinned, {Lowering::fused}, {});
  EXPECT_EQ(comparison.reference_skip().result.total.dram_read_bytes,
            studies::run(two_convs(), pinned, {}).total.dram_read_bytes);
}

TEST(Variants, ShareTheirAddressesInMemory) {
  const graph::Graph graph = two_convs();
  const auto addresses = [&](Lowering lowering) {
    const isa::Hardware hardware =
        test::hardware_with({"conv.large_stride=dense", "sram.keeps_tensors=false"});
    const isa::Program program = studies::build_program(graph, {hardware, lowering});
    // The later layers' weights and results, which come after all that a rewrite adds or enlarges.
    std::map<std::pair<int64_t, isa::Role>, int64_t> lowest;
    for (const isa::Instruction& instruction : program.instructions) {
      const auto* transfer = std::get_if<isa::Transfer>(&instruction.operation);
      if (transfer == nullptr || transfer->route == isa::Route::move || instruction.layer == 0)
        continue;
      lowest.try_emplace({instruction.layer, instruction.role},
                         transfer->route == isa::Route::load ? transfer->source : transfer->target);
    }
    return lowest;
  };
  const auto native = addresses(Lowering::none);
  ASSERT_EQ(native.size(), 5);
  for (const Lowering lowering : studies::rewriting_lowerings()) {
    EXPECT_EQ(addresses(lowering), native) << name_of(lowering);
  }
}

TEST(Variants, LayersAwayFromTheRewriteKeepTheirSchedule) {
  // A neighbour may share a group or the SRAM with the rewritten layer, so two layers lie between.
  const graph::Graph graph =
      test::network({1, 64, 40, 40}, {"name: down, op: Conv, filters: 64, kernel: 2, stride: 3",
                                      "name: near, op: Conv, filters: 48, kernel: 3",
                                      "name: pool, op: GlobalAveragePool",
                                      "name: wide, op: Conv, filters: 256, kernel: 1",
                                      "name: last, op: Conv, filters: 10, kernel: 1"});
  const auto last_layers = [&](Lowering lowering) {
    const std::vector<schedule::Group> groups =
        studies::build(graph, {test::hardware_with({"conv.large_stride=dense"}), lowering})
            .decision.schedule.groups;
    return std::vector(groups.end() - 2, groups.end());
  };
  for (const Lowering lowering : studies::rewriting_lowerings()) {
    EXPECT_EQ(last_layers(lowering), last_layers(Lowering::none)) << name_of(lowering);
  }
}

}  // namespace
}  // namespace stridesim::compiler
