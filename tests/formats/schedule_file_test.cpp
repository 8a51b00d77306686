#include "formats/schedule_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::formats {
namespace {

using schedule::Home;
using schedule::Schedule;
using schedule::StepKind;

Schedule pinned(const std::string& text) { return parse_schedule(text, "s.yaml").schedule; }

Schedule schedule_of(const std::vector<schedule::Layer>& layers) {
  Schedule result;
  for (const schedule::Layer& layer : layers) result.groups.push_back({{layer}});
  return result;
}

template <class... Words>
void expect_refused_schedule(const std::string& text, Words... words) {
  EXPECT_THAT([&] { pinned(text); }, test::Refuses("s.yaml: ", words...)) << text.substr(0, 300);
}

/// The step is on line 4, in layer 'a'.
void expect_refused_step(const std::string& step, const std::string& problem) {
  expect_refused_schedule("layers:\n  - name: a\n    steps:\n      - {" + step + "}\n",
                          "s.yaml: layer 'a': line 4: " + problem);
}

constexpr std::string_view kExampleSchedule = R"(version: 2
layers:
  - name: down#2
    lowering: slice
    steps:
      - {kind: slice, buffer_bytes: 64KiB, result: sram}
      - kind: conv
        tile: {pixels: [7, 56], groups: 2, filters: 64, channels: 32, taps: [1, 3]}
        outer: filters
        slots: {weights: 1, input: 2, residual: 3, output: 4, lists: 5, sums: 6}
        fetch: rows
        band: [2, 1, 14, 56]
        result: residual

  - name: /fc/Gemm
    steps:
      - kind: conv
        tile: {pixels: [1, 1], filters: 1, channels: 1}
        outer: pixels
        result: memory

  - name: "17"
    lowering: fused
)";

Schedule example_schedule() {
  const schedule::ConvPlan plan{
      .tile = {{1, 1, 7, 56}, {.groups = 2, .filters = 64}, {32, {1, 1, 1, 3}}},
      .outer = schedule::Outer::filters,
      .slots = {.weights = 1, .input = 2, .residual = 3, .output = 4, .lists = 5, .sums = 6},
      .fetch = schedule::Fetch::rows,
      .band = {{2, 1, 14, 56}}};
  return schedule_of(
      {{"down#2",
        Lowering::slice,
        {{StepKind::slice, Home::sram, schedule::StreamPlan{65536}},
         {StepKind::conv, Home::residual, plan}}},
       {"/fc/Gemm", std::nullopt, {{StepKind::conv, Home::memory, schedule::ConvPlan{}}}},
       {"17", Lowering::fused, {}}});
}

class RandomSchedules {
 public:
  Schedule next(int64_t layer_count) {
    std::vector<schedule::Layer> layers(layer_count);
    for (int64_t i = 0; i < layer_count; ++i) {
      schedule::Layer& layer = layers[i];
      layer.name = fmt::format("{}x{}x{}", bytes(), i, bytes());
      for (int64_t steps = below(4); steps > 0; --steps) layer.steps.push_back(step());
      if (layer.steps.empty() || below(2) == 0) {
        layer.lowering = lowering::kMethods.at(below(lowering::kMethods.size())).id;
      }
    }
    return schedule_of(layers);
  }

 private:
  int64_t below(std::size_t limit) { return static_cast<int64_t>(engine_() % limit); }

  template <class Enum>
  Enum any() {
    return static_cast<Enum>(below(kCount<Enum>));
  }

  std::string bytes() {
    std::string text(below(4), ' ');
    for (char& c : text) c = static_cast<char>(below(256));
    return text;
  }

  int64_t size() {
    if (below(2) == 0) return 1;
    return below(2) == 0 ? int64_t{1} << below(33) : 1 + below(5000);
  }

  int64_t count() { return below(3) == 0 ? 0 : size(); }
  schedule::PerPixelAxis<int64_t> axes() { return {size(), size(), size(), size()}; }

  schedule::Step step() {
    if (const auto kind = any<StepKind>(); !is_on_engine(kind) && below(2) == 0) {
      return {kind, any<Home>(), schedule::StreamPlan{size()}};
    }
    const schedule::ConvPlan plan{{axes(), {size(), size()}, {size(), axes()}},
                                  any<schedule::Outer>(),
                                  {count(), count(), count(), count(), count(), count()},
                                  any<schedule::Fetch>(),
                                  below(2) == 0 ? std::optional(axes()) : std::nullopt};
    return {StepKind::conv, any<Home>(), plan};
  }

  std::mt19937_64 engine_{1};
};

TEST(ScheduleFile, IsWrittenWithAHeaderAndWithoutDefaults) {
  const std::string text = schedule_text(example_schedule());
  EXPECT_THAT(text, testing::StartsWith("# A stridesim schedule."));
  EXPECT_THAT(text, testing::EndsWith(std::string(kExampleSchedule)));
}

TEST(ScheduleFile, IsLoadedWithItsPath) {
  const test::Scratch scratch;
  const schedule::Pins pins = load_schedule(scratch.write("s.yaml", kExampleSchedule));
  EXPECT_EQ(pins.schedule, example_schedule());
  EXPECT_EQ(pins.origin, scratch.path("s.yaml"));
  EXPECT_THAT([&] { load_schedule(scratch.path("no.yaml")); }, test::Refuses("no.yaml"));
}

TEST(ScheduleFile, MayBeLaidOutByHand) {
  EXPECT_EQ(pinned(R"(# Mine.
---
layers:
- steps:
  - result: SRAM
    buffer_bytes: 64 kib
    kind: slice
  - {kind: conv, outer: filters, result: residual, fetch: rows, band: [2, 1, 14, 56],
     slots: {sums: 6, lists: 5, output: 4, residual: 3, input: 2, weights: 1},
     tile: {pixels: [1, 1, 7, 56], groups: 2, filters: 0x40, channels: 32, taps: [3]}}
  lowering: Slice
  name: 'down#2'  # The second of that name.
- name: /fc/Gemm
  steps:
  - {kind: conv, tile: {pixels: [1], groups: 1, filters: 1, channels: 1}, outer: pixels,
     slots: {input: 0}, fetch: taps, result: memory}
- name: 17
  lowering: fused
  steps:
...
)"),
            example_schedule());
}

TEST(ScheduleFile, RandomSchedulesSurviveARoundTrip) {
  RandomSchedules random;
  for (int i = 0; i < 300; ++i) {
    const Schedule original = random.next(i % 7);
    const std::string text = schedule_text(original);
    ASSERT_EQ(pinned(text), original) << text;
  }
}

TEST(ScheduleFile, AnyNameSurvivesARoundTrip) {
  std::vector<std::string> names{"",    "null",  "NULL",   "$x",           "a: b",  "a #b",
                                 " a ", "- a",   "[a]",    "*a",           "\\x41", "a\n---\nb",
                                 "层",  "a\xff", "\u2028", "\n  - name: a"};
  names.emplace_back(5000, 'a');
  for (int byte = 0; byte < 256; ++byte) names.emplace_back(1, static_cast<char>(byte));
  for (const std::string& name : names) {
    const Schedule original = schedule_of({{name, Lowering::none, {}}});
    EXPECT_EQ(pinned(schedule_text(original)), original) << name;
  }
}

TEST(ScheduleFile, HoldsNoMalformedGroupOrStep) {
  const schedule::Layer layer{"a", Lowering::none, {}};
  EXPECT_THROW(schedule_text({{{.layers = {layer, layer}}}}), InternalFault);
  const schedule::Step unsuited{StepKind::map, Home::sram, schedule::ConvPlan{}};
  EXPECT_THROW(schedule_text(schedule_of({{"a", std::nullopt, {unsuited}}})), InternalFault);
}

TEST(ScheduleFile, RefusesWhatIsNotASchedule) {
  expect_refused_schedule("", "it is empty");
  expect_refused_schedule("# Nothing.\n", "it is empty");
  expect_refused_schedule("- name: a\n", "line 1: expected 'layers:'");
  expect_refused_schedule("layers: [\n", "not valid YAML");
  expect_refused_schedule("version: 1\n", "'layers' is missing");
  expect_refused_schedule("layers:\n", "line 1: layers: expected a list of layers");
  expect_refused_schedule("layer: []\n", "line 1: unknown key 'layer'; did you mean 'layers'?");
  expect_refused_schedule("groups: []\nversion: 3\n", "line 2: version: it is 3, but only up to 2");
  expect_refused_schedule("layers: []\n---\nlayers: []\n", "line 3: a second YAML document");
}

TEST(ScheduleFile, RefusesBadLayers) {
  const auto expect_refused = [](const std::string& layer, const std::string& problem) {
    expect_refused_schedule("layers:\n- {name: a, lowering: none}\n- " + layer + "\n", problem);
  };
  expect_refused("b", "line 3: expected a layer");
  expect_refused("{lowering: none}", "line 3: 'name' is missing");
  expect_refused("{nmae: b}", "line 3: unknown key 'nmae'; did you mean 'name'?");
  expect_refused("{name: [b]}", "line 3: name: expected text");
  expect_refused("{name: a}", "layer 'a': line 3: it is listed twice, first on line 2");
  expect_refused("{name: b}", "layer 'b': line 3: it pins nothing");
  expect_refused("{name: b, step: []}", "layer 'b': line 3: unknown key 'step'; did you mean");
  expect_refused("{name: b, steps: {kind: map}}", "layer 'b': line 3: steps: expected a list");
  expect_refused("name: b\n  steps:\n  - conv", "layer 'b': line 5: expected a step");
  expect_refused("{name: b, lowering: auto}", "layer 'b': line 3: lowering: 'auto' cannot be");
  expect_refused("{name: b, lowering: fuse}", "lowering: 'fuse' is not one of none, fused");
}

TEST(ScheduleFile, RefusesBadSteps) {
  expect_refused_step("result: sram", "'kind' is missing");
  expect_refused_step("kind: add", "kind: 'add' is not one of conv, matmul, map");
  expect_refused_step("kind: map, buffer_bytes: 1", "'result' is missing");
  expect_refused_step("kind: map, result: sram", "'buffer_bytes' is missing");
  expect_refused_step("kind: map, outer: pixels", "outer: only a conv step takes it");
  expect_refused_step("kind: conv, buffer_bytes: 1", "buffer_bytes: a conv step does not take it");
  expect_refused_step("kind: conv, tiles: 1", "unknown key 'tiles'; did you mean 'tile'?");
  expect_refused_step("kind: map, buffer_bytes: 0", "buffer_bytes: 0 is out of range");
  expect_refused_step("kind: map, buffer_bytes: 5GiB", "buffer_bytes: 5GiB is out of range");
  expect_refused_step("kind: map, buffer_bytes: 64KB", "buffer_bytes: write '64KB' as a plain");
}

TEST(ScheduleFile, RefusesBadConvPlans) {
  const auto expect_refused = [](const std::string& tile, const std::string& problem) {
    expect_refused_step("kind: conv, tile: {" + tile + "}", problem);
  };
  expect_refused("pixels: 7", "pixels: expected a list such as [7, 56]");
  expect_refused("pixels: []", "pixels: expected a list");
  expect_refused("pixels: [1, 1, 1, 1, 1]", "pixels: expected a list");
  expect_refused("pixels: [7, 0]", "pixels: 0 is out of range; it takes 1 to 4294967296");
  expect_refused("pixels: [7], filters: 4294967297", "filters: 4294967297 is out of range");
  expect_refused("pixels: [7], filters: 1.5", "filters: '1.5' is not a whole number");
  expect_refused("pixels: [7], filters: 1", "tile: 'channels' is missing");
  expect_refused("chanels: 1", "unknown key 'chanels'; did you mean 'channels'?");

  const std::string conv = "kind: conv, tile: {pixels: [7], filters: 1, channels: 1}, ";
  expect_refused_step(conv + "result: sram", "'outer' is missing");
  expect_refused_step(conv + "outer: pixels, slots: {sums: -1}", "sums: -1 is out of range");
  expect_refused_step(conv + "outer: pixels, slots: {weight: 1}", "unknown key 'weight'; did");
}

TEST(ScheduleFile, ALongFileKeepsItsLayersAndLineNumbers) {
  std::vector<schedule::Layer> layers;
  layers.reserve(500);
  for (int i = 0; i < 500; ++i) {  // 5 MB, so three pieces.
    layers.push_back({fmt::format("{:a>10000}", i), Lowering::none, {}});
  }
  const std::string text = schedule_text(schedule_of(layers));
  EXPECT_EQ(pinned(text), schedule_of(layers));
  const std::string next_line = fmt::format("line {}: ", std::ranges::count(text, '\n') + 1);
  expect_refused_schedule(text + "    stpes: []\n", next_line + "unknown key 'stpes'");
  expect_refused_schedule(text + "  - name: " + layers[0].name, next_line + "it is listed twice");
}

TEST(SlowScheduleFile, HoldsTheLargestNetwork) {
  schedule::Layer layer = example_schedule().groups[0].layers[0];
  layer.steps.erase(layer.steps.begin());  // Still beyond the limits of one YAML tree.
  Schedule largest;
  for (int i = 0; i < 100'000; ++i) {
    layer.name = fmt::format("block{}.conv", i);
    largest.groups.push_back({{layer}});
  }
  const test::Scratch scratch;
  EXPECT_TRUE(load_schedule(scratch.write("s.yaml", schedule_text(largest))).schedule == largest);
}

}  // namespace
}  // namespace stridesim::formats
