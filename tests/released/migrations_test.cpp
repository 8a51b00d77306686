// Each format's migration, on the files that the releases stored.
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/hardware_file.hpp"
#include "formats/migrations/result.hpp"
#include "formats/program_file.hpp"
#include "formats/schedule_file.hpp"
#include "isa/cost/stream.hpp"
#include "runner/result_json.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

constexpr const char* kOldNvdla = "tests/released/a4483a6/shipped/nvdla-small.yaml";

Json stored_json(const std::string& path) {
  return Json::parse(read_file("tests/released/" + path, kLargest));
}

/// Every field that the reader takes must come out again as it went in.
void expect_opens_whole(const Json& stored, const Json& upgraded) {
  const Json again = runner::to_json(runner::result_from_json(upgraded));
  const Json fields = stored.flatten();
  for (const auto& [path, value] : fields.items()) {
    const auto has = [&path = path](const char* word) { return path.find(word) != path.npos; };
    if (value.is_null() || has("estimated_") || has("peak_dram") || has("interleave_")) continue;
    const Json& read = again.at(Json::json_pointer(path));
    if (value.is_number_float()) {
      EXPECT_DOUBLE_EQ(read.get<double>(), value.get<double>()) << path;
    } else {
      EXPECT_EQ(read, value) << path;
    }
  }
}

TEST(OldResults, OpenWholeOnceUpgraded) {
  for (const std::string release : {"a4483a6", "3aea2aa"}) {
    const Json run = stored_json(release + "/run/result.json");
    EXPECT_THAT([&] { runner::result_from_json(run); }, test::Refuses("not the result"));
    Json upgraded = run;
    formats::migrations::upgrade_result(upgraded);
    expect_opens_whole(run, upgraded);

    const Json comparison = stored_json(release + "/compare/result.json");
    upgraded = comparison;
    formats::migrations::upgrade_result(upgraded);
    for (const auto& variant : comparison["variants"].items())
      expect_opens_whole(variant.value(), upgraded["variants"][variant.key()]);
  }
}

TEST(OldResults, DifferInNoSettingFromANewRunOnTheSameHardware) {
  const test::Scratch scratch;
  const std::string old = "tests/released/3aea2aa/";
  // That release had no dequantiser, and the changelog says how to leave it out.
  result_of({"run", old + "net.yaml", "--hw", old + "hardware.yaml", "--set",
             "weights.dequantizer_lanes=0", "--out", scratch.path("new")});
  const Json diff = result_of({"diff", old + "run", scratch.path("new"), "--tolerance", "100%"});
  for (const Json& setting : diff["runs"][0]["settings"]) EXPECT_EQ(setting["name"], "workload");
}

TEST(OldHardware, KeepsItsRateForWholeSetsOfPlanes) {
  Words warnings;
  const isa::Hardware hardware =
      formats::load_hardware(kOldNvdla, [&](const std::string& text) { warnings.push_back(text); });
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("dma.plane_stall_cycles=0.539")));
  EXPECT_EQ(hardware.output_elements_per_cycle, 0.704);
  EXPECT_EQ(isa::gathering_cycles_per_byte(2, 64, hardware), 0);
  for (const int64_t planes : {4, 8, 64})
    EXPECT_NEAR(1 / isa::gathering_cycles_per_byte(planes, 64, hardware), 6.3, 1e-9);
}

TEST(OldHardware, IsOnlyAFileWithARemovedKey) {
  const std::string slow = "extends: nvdla-large\noutput.elements_per_cycle: 9.5\n";
  EXPECT_EQ(formats::parse_hardware(slow, "").output_credit_cycles, 38);
  const isa::Hardware old = formats::parse_hardware(slow + "dma.interleave_planes: 4096", "");
  EXPECT_EQ(old.output_gap_cycles + old.output_credit_cycles, 0);
  EXPECT_EQ(old.dma_plane_stall_cycles, 0.5);
  EXPECT_THAT([] { formats::parse_hardware("\ndma: {interleave_planes: 0}", ""); },
              test::Refuses("line 2", "dma.interleave_planes", "out of range"));
}

TEST(OldHardware, MayExtendAndBeExtended) {
  const auto extended = [](const std::string& keys) {
    return formats::parse_hardware(fmt::format("extends: {}\n{}", kOldNvdla, keys), "");
  };
  const isa::Hardware faster = extended("dma.interleave_bytes_per_cycle: 7");
  EXPECT_NEAR(1 / isa::gathering_cycles_per_byte(4, 64, faster), 7, 1e-9);
  EXPECT_EQ(extended("output.gap_cycles: 3").output_gap_cycles, 3);
}

TEST(OldHardware, ARemovedKeyElsewhereIsRefused) {
  expect_refusal({"run", "strided", "--set", "dma.interleave_planes=2"}, "unknown hardware key");
  const test::Scratch scratch;
  const std::string sweep =
      scratch.write("s.yaml", "workloads: [strided]\naxes: {dma.interleave_planes: [1, 2]}");
  expect_refusal({"sweep", sweep, "--out", scratch.path("out")}, "unknown hardware key");
}

TEST(OldPrograms, KeepTheTimingOfTheirHardware) {
  const test::Scratch scratch;
  const auto load = [&](int version, std::string_view lines) {
    const std::string text = fmt::format("# A note.\nstridesim-program {}\n{}", version, lines);
    return formats::load_program(scratch.write("p.asm", text)).hardware;
  };
  const char* slow = "hardware output.gap_cycles=1\nhardware output.elements_per_cycle=0.5";
  EXPECT_EQ(load(1, slow), test::hardware_with({"output.elements_per_cycle=0.5"}));
  EXPECT_EQ(load(2, slow).output_gap_cycles, 1);

  // A word of 32 bytes took 4 cycles.
  const char* planes = "hardware dma.interleave_planes=1 dma.interleave_bytes_per_cycle=8";
  EXPECT_EQ(load(1, planes), test::hardware_with({"dma.plane_set=2", "dma.direct_planes=0",
                                                  "dma.plane_stall_cycles=3"}));
  EXPECT_THAT([&] { load(2, planes); }, test::Refuses("line 3", "unknown hardware key"));
  EXPECT_THAT([&] { load(1, std::string(planes) + "\nlod"); }, test::Refuses("p.asm: line 4"));
}

TEST(OldPrograms, TakeTheirProductsTypeFromTheirInstructions) {
  const test::Scratch scratch;
  const std::string path = scratch.write("p.asm", R"(stridesim-program 1
layer name="a \"b\"" work=(products=[(pixels=4) (type=fp32)])
conv input_type=int8)");
  const isa::Layer layer = formats::load_program(path).program.layers.at(0);
  EXPECT_EQ(layer.name, "a \"b\"");
  EXPECT_THAT(layer.work.products,
              testing::ElementsAre(isa::Product{.pixels = 4, .type = ElementType::int8},
                                   isa::Product{.type = ElementType::fp32}));
}

/// A schedule of version 1 for upsampler.yaml, and what becomes of it on the SRAM that it is for.
struct OldSchedule {
  explicit OldSchedule(const std::string& sram)
      : path("tests/released/upsampler_" + sram + ".schedule.yaml"), setting("sram.bytes=" + sram) {
    const std::string saved = scratch.path("saved.yaml");
    const Call done = command("schedule", {"--schedule", path, "-o", saved});
    EXPECT_EQ(done.status, 0) << done.err;
    warnings = done.err;
    before = formats::load_schedule(path).schedule.groups;
    after = formats::load_schedule(saved).schedule.groups;
    EXPECT_THAT(command("schedule", {"--schedule", saved}).err, testing::IsEmpty());
    EXPECT_EQ(command("check", {"--schedule", path}).status, 0);
    EXPECT_EQ(output_with({"--schedule", path}), output_with({}));
  }

  Call command(const std::string& name, Words words) const {
    words.insert(words.begin(),
                 {name, "tests/released/upsampler.yaml", "--no-trials", "--set", setting});
    return call(words);
  }

  std::string output_with(Words words) const {
    words.insert(words.end(), {"--out", scratch.path("out")});
    EXPECT_EQ(command("run", words).status, 0);
    return read_file(scratch.path("out/outputs/0.npy"), kLargest);
  }

  test::Scratch scratch;
  std::string path;
  std::string setting;
  std::string warnings;
  std::vector<schedule::Group> before;
  std::vector<schedule::Group> after;
};

// Its groups are [in.q stem first] [up] [body] [add relu head head.dq].
TEST(OldSchedules, KeepTheirGroupsRoundTheStepsThatChanged) {
  OldSchedule old("64KiB");
  EXPECT_THAT(old.warnings, HasSubstr("layer 'first' now has one resample step"));
  EXPECT_THAT(old.warnings, HasSubstr("layer 'up' is left to the compiler"));
  EXPECT_THAT(old.warnings, HasSubstr("layer 'relu' is now folded into 'add'"));
  EXPECT_EQ(std::ranges::count(old.warnings, '\n'), 3);

  old.before[0].layers[2].steps = {
      {schedule::StepKind::resample, schedule::Home::memory, schedule::StreamPlan{256 << 10}}};
  old.before[3].layers.erase(old.before[3].layers.begin() + 1);
  EXPECT_THAT(old.after,
              testing::ElementsAre(old.before[0], testing::_, old.before[2], old.before[3]));
}

// Its groups are [in.q stem] [first] [up] [body add] [relu head head.dq]. With the Relu gone,
// `head` must load its input, for which it has no slots.
TEST(OldSchedules, LoseOnlyTheGroupsThatNoLongerFit) {
  const OldSchedule old("10KiB");
  EXPECT_THAT(old.warnings, HasSubstr("layer 'head' is left to the compiler"));
  EXPECT_THAT(old.after, testing::IsSupersetOf({old.before[0], old.before[3]}));
}

Call run_pinned(const std::string& network, const std::string& pins, const std::string& hardware) {
  const test::Scratch scratch;
  return call({"run", scratch.write("n.yaml", network), "--hw", hardware, "--timing-only",
               "--schedule", scratch.write("s.yaml", "version: 1\nlayers:" + pins)});
}

constexpr const char* kHalvedColumns = R"(
inputs: {x: [1, 8, 16, 28]}
layers:
  - {name: c, op: Conv, filters: 8, kernel: 1, stride: 2}
  - {name: r, op: Resize, constants: [[], [1.0, 1.0, 2.0, 0.5]],
     attributes: {mode: nearest, coordinate_transformation_mode: asymmetric}})";

// The Resize reads every other column, and `c` no longer makes the last of its 14.
TEST(OldSchedules, ReleaseAProducerThatMakesOtherPixels) {
  const Call done = run_pinned(kHalvedColumns, R"(
  - name: c
    lowering: inflate
    steps:
      - {kind: conv, tile: {pixels: [8, 14], filters: 8, channels: 8, taps: [2, 2]}, outer: pixels,
         slots: {weights: 1, input: 1, lists: 1, sums: 4}, result: sram}
  - {name: r, steps: [{kind: copy, buffer_bytes: 256KiB, result: memory}]})",
                               "server");
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("layer 'c' is left to the compiler"));
}

// The result of `c` now lies in planes, where a tile cannot run on from one image into the next.
TEST(OldSchedules, ReleaseAProducerWithAnotherLayout) {
  const Call done = run_pinned(R"(
inputs: {x: [2, 8, 11, 6]}
layers:
  - {name: c, op: Conv, filters: 16, kernel: 1}
  - {name: r, op: Resize, constants: [[], [1.0, 1.0, 1.5, 1.5]], attributes: {mode: linear}})",
                               R"(
  - name: c
    steps:
      - {kind: conv, tile: {pixels: [1, 8], filters: 16, channels: 8}, outer: pixels,
         slots: {weights: 1, output: 2, lists: 1, sums: 2}, band: [2, 1, 11, 6], result: memory})",
                               "nvdla-small");
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("layer 'c' is left to the compiler"));
}

// The result of `m` takes all of the 256 KiB but 256 bytes, which is too little for the new step.
TEST(OldSchedules, ReleaseAProducerWhoseResultLeavesNoRoom) {
  const Call done =
      run_pinned(R"(
inputs: {x: [1, 4, 31, 1056]}
layers:
  - {name: m, op: Abs}
  - {name: r, op: Resize, constants: [[], [1.0, 1.0, 1.1, 1.01]], attributes: {mode: linear}})",
                 " [{name: m, steps: [{kind: map, buffer_bytes: 256, result: sram}]}]", "edge");
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("layer 'm' is left to the compiler"));
}

TEST(OldSchedules, AreStillRefusedForAnotherNetwork) {
  const char* pins = " [{name: other, steps: [{kind: map, buffer_bytes: 4KiB, result: memory}]}]";
  EXPECT_THAT(run_pinned(kHalvedColumns, pins, "server").err, HasSubstr("no layer of that name"));
}

TEST(OldSchedules, AreStillRefusedOnHardwareThatTheyDoNotFit) {
  expect_refusal({"run", "tests/released/upsampler.yaml", "--set", "sram.bytes=4KiB", "--schedule",
                  "tests/released/upsampler_10KiB.schedule.yaml"},
                 "layer 'in.q': its group's buffers need");
}

}  // namespace
}  // namespace stridesim::cli
