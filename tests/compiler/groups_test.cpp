#include <gmock/gmock.h>

#include "compiler/emit/emit.hpp"
#include "formats/schedule_file.hpp"
#include "isa/text/program_text.hpp"
#include "isa/verifier/verifier.hpp"
#include "studies/compare.hpp"
#include "studies/inputs.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Schedule;

/// No image but the first and the last fits the SRAM of `cramped`.
graph::Graph bottleneck(int64_t batch = 1) {
  return test::network({batch, 4, 64, 32},
                       {"name: widen, op: Conv, filters: 32, kernel: 1, activation: relu",
                        "name: mix, op: Conv, filters: 32, groups: 32, kernel: 3, pad: 1",
                        "name: add, op: Sub, input: [mix, widen]",
                        "name: pool, op: MaxPool, kernel: 3, stride: 2, pad: 1",
                        "name: narrow, op: Conv, filters: 8, kernel: 1"});
}

studies::Target cramped(int64_t sram_bytes = 64 << 10) {
  return {.hardware = {.sram_bytes = sram_bytes,
                       .memory_device = std::nullopt,
                       .memory_bytes_per_cycle = 1,
                       .memory_line_bytes = 1},
          .with_trials = false};
}

studies::Target pinned_to(const std::string& text, studies::Target target = cramped()) {
  target.pins = std::make_shared<schedule::Pins>(formats::parse_schedule(text, "pins.yaml"));
  return target;
}

std::vector<double> values_of(const graph::Graph& network, const studies::Target& target) {
  return studies::run(network, target, {.inputs = studies::make_inputs(network, {}, 1)})
      .outputs[0]
      .reals();
}

TEST(Groups, KeepEveryImageBetweenTheirLayersOffTheMemory) {
  const runner::Result result = studies::run(bottleneck(), cramped(), {});
  // The input, then the weights and biases, in fp16.
  EXPECT_EQ(result.total.dram_read_bytes,
            2 * (4 * 64 * 32 + 32 * (4 + 1) + 32 * (9 + 1) + 8 * (32 + 1)));
  EXPECT_EQ(result.total.dram_write_bytes, 2 * 8 * 32 * 16);
  for (const runner::LayerResult& layer : result.layers) EXPECT_GE(layer.counters.cycles, 0);
}

TEST(Groups, ChangeNoValueAndShowEveryTensorWhateverTheirStripes) {
  for (const int64_t batch : {1, 3}) {
    const graph::Graph network = bottleneck(batch);
    studies::Target whole = cramped(4 << 20);
    whole.hardware.sram_keeps_tensors = false;
    for (const int64_t kib : {48, 64, 100}) {
      EXPECT_EQ(values_of(network, cramped(kib << 10)), values_of(network, whole)) << kib;
      const studies::Comparison checked =
          studies::compare(network, cramped(kib << 10), {Lowering::fused},
                           {.inputs = studies::make_inputs(network, {}, 1)});
      EXPECT_TRUE(checked.has_groups);
      EXPECT_FALSE(checked.has_mismatch());
    }
  }
}

TEST(Groups, AreSavedPinnedAndPrinted) {
  const studies::Built compiled = studies::build(bottleneck(), cramped());
  const Schedule& schedule = compiled.decision.schedule;
  ASSERT_EQ(schedule.groups.size(), 1);
  const std::string text = formats::schedule_text(schedule);
  EXPECT_EQ(studies::build_program(bottleneck(), pinned_to(text)).instructions,
            compiled.program.instructions);
  EXPECT_EQ(isa::parse_program(isa::print_program({compiled.program})).program.instructions,
            compiled.program.instructions);
}

TEST(Groups, APinThatBreaksOneIsRefused) {
  const Schedule schedule = studies::build(bottleneck(), cramped()).decision.schedule;
  const auto pinning = [&](const std::function<void(schedule::Group&)>& edit,
                           const studies::Target& target = cramped()) {
    Schedule edited = schedule;
    edit(edited.groups[0]);
    return [=] { studies::build(bottleneck(), pinned_to(formats::schedule_text(edited), target)); };
  };
  EXPECT_THAT(pinning([](auto& group) { group.layers.erase(group.layers.begin() + 1); }),
              test::Refuses("must follow one another"));
  EXPECT_THAT(pinning([](auto& group) { group.layers.pop_back(); }),
              test::Refuses("layer 'pool'", "its result is stripes"));
  EXPECT_THAT(pinning([](auto& /*group*/) {}, cramped(8 << 10)),
              test::Refuses("group's buffers", "sram.bytes"));
}

TEST(Streaming, GivesTheSameValuesAndTrafficInPartsOfAnyLength) {
  const graph::Graph network = bottleneck();
  const studies::Target target = cramped();
  const studies::Built whole = studies::build(network, target);
  const runner::RunOptions options{.inputs = studies::make_inputs(network, {}, 1),
                                   .with_activity = true};
  const runner::Result expected = runner::simulate(whole.program, target.hardware, options);
  for (const int64_t length : {1, 7, 200}) {
    const isa::Program streamed = emit(whole.lowered, outline_of(whole.lowered, target.hardware),
                                       whole.decision.schedule, target.hardware, {50, length});
    EXPECT_THAT(streamed.instructions, testing::IsEmpty());
    isa::verify(streamed, target.hardware);
    const runner::Result result = runner::simulate(streamed, target.hardware, options);
    EXPECT_EQ(result.outputs[0].reals(), expected.outputs[0].reals());
    EXPECT_EQ(result.total.dram_read_bytes, expected.total.dram_read_bytes);
    EXPECT_EQ(result.total.compute_cycles, expected.total.compute_cycles);
    EXPECT_GT(result.total.cycles, expected.total.cycles);  // The queues empty between parts.
    EXPECT_EQ(result.activity.at(0)[runner::track_of(isa::Queue::store)].back().end,
              result.total.cycles);
    EXPECT_THAT([&] { isa::print_program({streamed}); }, test::Refuses("can only be run"));
  }
}

}  // namespace
}  // namespace stridesim::compiler
