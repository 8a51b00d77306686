#include "runner/simulate.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <systemc>

#include "tests/support/expect.hpp"
#include "tests/support/programs.hpp"

// Cycle counts worked out by hand on test::round_hardware.
namespace stridesim::runner {
namespace {

using isa::Queue;
using isa::Role;
using isa::Route;
using test::after;
using test::copy;
using test::Refuses;
using testing::ElementsAre;

class Simulate : public testing::Test {
 protected:
  Simulate() { sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW); }

  Counters run(std::vector<isa::Instruction> instructions) const {
    return simulate(test::program_of(std::move(instructions)), hardware, {}).total;
  }

  isa::Hardware hardware = test::round_hardware();
};

/// Keeps 4 runs of 64 bytes, one from every 128.
isa::Transfer every_other_line(Route route) {
  return {route,
          ElementType::int8,
          0,
          1024,
          {{.count = 4, .source_pitch = 64, .target_pitch = 64, .size = 8, .stride = 2},
           isa::TransferAxis::plain(64, 1, 1)}};
}

/// The same runs, as two taps of four windows.
isa::Transfer two_taps_of_four(Route route) {
  return {
      route,
      ElementType::int8,
      0,
      1024,
      {{.count = 8, .source_pitch = 32, .target_pitch = 32, .size = 16, .kernel = 2, .stride = 4},
       isa::TransferAxis::plain(32, 1, 1)}};
}

TEST_F(Simulate, AnEmptyProgramTakesNoCycles) { EXPECT_EQ(run({}).cycles, 0); }

TEST_F(Simulate, AnOutputStageOnTheEnginesQueueBlocksIt) {
  isa::Conv second = test::pointwise(16, 8, 8);
  second.accumulators = 1024;
  const std::vector<isa::Instruction> program{
      {test::pointwise(16, 8, 8)}, {test::drain(16, 8), after(Queue::conv)}, {second}};
  // A conv takes 4 + 16, and the drain 16.
  EXPECT_EQ(run(program).cycles, 20 + 20);
  hardware.output_blocks_engine = true;
  EXPECT_EQ(run(program).cycles, 20 + 16 + 20);
}

TEST_F(Simulate, RowsThatAreNotJoinedEachTakeARequestAndALine) {
  const isa::Transfer rows{
      Route::load,
      ElementType::int8,
      0,
      0,
      {isa::TransferAxis::plain(8, 16, 16), isa::TransferAxis::plain(16, 1, 1)}};
  hardware.dma_merges_runs = false;
  EXPECT_EQ(run({{rows}}).cycles, 5 + 20 + 2 * 4);
  hardware.dma_joins_rows = false;
  EXPECT_EQ(run({{rows}}).cycles, 5 + 20 + 8 * 4);
}

TEST_F(Simulate, ALoadPaysSetUpLatencyAndWholeLines) {
  // Bytes 60 to 70 touch two lines: 5 + 20 + 2·4.
  const Counters total = run({{copy(Route::load, 60, 0, 10)}});
  EXPECT_EQ(total.cycles, 33);
  EXPECT_EQ(total.dram_read_bytes, 128);
}

TEST_F(Simulate, LoadsOverlapTheirLatency) {
  // The second is sent at 10 and follows the first on the channel: 5 + 20 + 16 + 16.
  EXPECT_EQ(run({{copy(Route::load, 0, 0, 256)}, {copy(Route::load, 256, 256, 256)}}).cycles, 57);
}

TEST_F(Simulate, OneRequestInFlightExposesTheLatency) {
  hardware.dma_requests_in_flight = 1;
  EXPECT_EQ(run({{copy(Route::load, 0, 0, 512)}}).cycles, 5 + 2 * (20 + 16));
}

TEST_F(Simulate, EachDescriptorIsSetUp) {
  // Four descriptors of one run are sent at 5, 10, 15 and 20; the last takes 20 + 4.
  hardware.dma_descriptor_rank = 1;
  hardware.slice_enabled = false;
  EXPECT_EQ(run({{every_other_line(Route::load)}}).cycles, 44);
  EXPECT_EQ(run({{two_taps_of_four(Route::load)}}).cycles, 44);

  // The slice unit needs one descriptor for either: 5 + 20 + 4·4.
  hardware.slice_enabled = true;
  EXPECT_EQ(run({{every_other_line(Route::load)}}).cycles, 41);
  EXPECT_EQ(run({{two_taps_of_four(Route::load)}}).cycles, 41);
}

TEST_F(Simulate, APlainDmaPaysForAWindowAcrossAnEdge) {
  // The last window keeps one of its two taps, which takes a second descriptor of 5 cycles.
  isa::Transfer load = two_taps_of_four(Route::load);
  load.axes[0].size = 13;
  const int64_t with_unit = run({{load}}).cycles;
  hardware.slice_enabled = false;
  EXPECT_EQ(run({{load}}).cycles, with_unit + 5);
}

TEST_F(Simulate, ANarrowSramHoldsUpTheDma) {
  hardware.sram_banks = 1;
  hardware.sram_word_bytes = 1;
  // The first line is there in the last of its 4 cycles.
  EXPECT_EQ(run({{copy(Route::load, 0, 0, 512)}}).cycles, 5 + 20 + 3 + 512);
  EXPECT_EQ(run({{copy(Route::discard, 0, 0, 512)}}).cycles, 5 + 20 + 32);
}

TEST_F(Simulate, LoadsWinTiesOnASharedChannel) {
  const std::vector<isa::Instruction> both{{copy(Route::store, 512, 512, 256)},
                                           {copy(Route::load, 0, 0, 256)}};
  // The load ends at 5 + 20 + 16, and the store 16 later.
  const Counters shared = run(both);
  EXPECT_EQ(shared.cycle_causes[Cause::input_wait], 41);
  EXPECT_EQ(shared.cycle_causes[Cause::store_wait], 16);
  hardware.memory_shared_channel = false;
  EXPECT_EQ(run(both).cycles, 41);
}

TEST_F(Simulate, TheSliceUnitPassesBytesOnlyAfterTheyArrive) {
  // The first line is there in cycle 5 + 20 + 3, and the unit then takes 256 / 2.
  hardware.slice_bytes_per_cycle = 2;
  const Counters total = run({{two_taps_of_four(Route::load)}});
  EXPECT_EQ(total.cycles, 28 + 128);
  EXPECT_EQ(total.cycle_causes[Cause::slice], 127);
  EXPECT_EQ(total.slice_busy_cycles, 128);
  EXPECT_EQ(total.slice_stalled_cycles, 23);  // From the descriptor's set-up to that line.
  EXPECT_EQ(total.runs, 4);
  EXPECT_EQ(total.useful_read_bytes, 256);
}

TEST_F(Simulate, ARunCostsWholeBeatsOfTheSliceUnitByItsAddress) {
  // At a width of 4, each of the four runs of 64 bytes touches 17 beats of the target.
  hardware.slice_bytes_per_cycle = 4;
  isa::Transfer load = two_taps_of_four(Route::load);
  load.target += 1;
  EXPECT_EQ(run({{load}}).cycles, 28 + 4 * 17);
}

TEST_F(Simulate, AFullFifoStopsTheRequests) {
  // It holds one line, so each request waits until the one before is written: 20 + 3 + 64 / 2.
  hardware.slice_bytes_per_cycle = 2;
  hardware.dma_fifo_bytes = 64;
  EXPECT_EQ(run({{two_taps_of_four(Route::load)}}).cycles, 5 + 4 * 55);
}

TEST_F(Simulate, AMergedRequestWaitsForItsRuns) {
  // 32 runs share one line. They are generated by cycle 5 + 31, and placed from 23 cycles later.
  const isa::Transfer load{
      Route::load, ElementType::int8, 0, 0, {isa::TransferAxis::plain(32, 2, 1)}};
  EXPECT_EQ(run({{load}}).cycles, 36 + 23 + 32);
  hardware.dma_runs_per_cycle = 4;
  EXPECT_EQ(run({{load}}).cycles, 12 + 23 + 8);
}

TEST_F(Simulate, PaddingAndWordsShareThePort) {
  // 100 bytes of padding hold the port from 5 to 55, though the line behind them came at 30.
  hardware.pad_bytes_per_cycle = 2;
  isa::Transfer load = copy(Route::load, 0, 0, 116);
  load.axes[0].first = -100;
  const Counters total = run({{load}});
  EXPECT_EQ(total.cycles, 56);
  EXPECT_EQ(total.cycle_causes[Cause::pad], 56 - 30);
  EXPECT_EQ(total.pad_busy_cycles, 50);
}

TEST_F(Simulate, LoadsAndMovesShareThePadUnit) {
  // The move takes 64 / 2 cycles, then a load of nothing but padding 100 / 2.
  hardware.pad_bytes_per_cycle = 2;
  isa::Transfer padding = copy(Route::load, 0, 0, 100);
  padding.axes[0].first = -100;
  const Counters total = run({{padding}, {copy(Route::move, 512, 1024, 64)}});
  EXPECT_EQ(total.cycles, 82);
  EXPECT_EQ(total.cycle_causes[Cause::copy], 32);
  EXPECT_EQ(total.cycle_causes[Cause::pad], 50);
  EXPECT_EQ(total.dram_read_bytes, 0);
}

TEST_F(Simulate, AMoveReadsAndWritesTheSram) {
  // 16 words in and 16 out, 4 a cycle; the units alone would take 256 / 64.
  EXPECT_EQ(run({{every_other_line(Route::move)}}).cycle_causes[Cause::slice], 8);
}

TEST_F(Simulate, TheEngineSplitsItsTimeByUse) {
  // 12 channels take 2 passes: 4 + 2·16 cycles. 16·12·4 products would fill 12 of them.
  const Counters total = run({{test::pointwise(16, 12, 4)}});
  EXPECT_EQ(total.cycles, 36);
  EXPECT_EQ(total.compute_cycles, 36);
  EXPECT_EQ(total.cycle_causes[Cause::compute], 12);
  EXPECT_EQ(total.cycle_causes[Cause::array_underuse], 24);
}

TEST_F(Simulate, TheEngineComesBeforeTheOutputStageAtTheSram) {
  // The conv has 20 cycles and 16 + 8 words; the drain has 16 cycles and 16 words.
  const std::vector<isa::Instruction> both{{test::drain(16, 8)}, {test::pointwise(16, 8, 8)}};
  EXPECT_EQ(run(both).cycles, 20);

  hardware.sram_banks = 1;
  const Counters total = run(both);
  EXPECT_EQ(total.cycle_causes[Cause::sram_conflict], 4);
  EXPECT_EQ(total.cycle_causes[Cause::output_stage], 16);
  EXPECT_EQ(total.cycles, 40);

  hardware.sram_ports = 2;
  EXPECT_EQ(run(both).cycles, 24);
}

TEST_F(Simulate, TheVectorUnitTakesOneInstructionAtATime) {
  const isa::Operand row{0, ElementType::fp16, {2}};
  const isa::Map map{.shape = {64}, .inputs = {row}, .output = row};
  const isa::Reduce reduce{
      .shape = {8}, .window = {4}, .input = {0, ElementType::fp16, {2, 16}}, .output = row};
  EXPECT_EQ(run({{map}, {reduce}}).cycle_causes[Cause::vector], (2 + 64 / 8) + (2 + 32 / 8));
}

TEST_F(Simulate, TheExampleInTheManual) {
  const Counters total =
      run({{copy(Route::load, 1024, 2048, 128), {}, 0, Role::weights},
           {copy(Route::load, 0, 0, 256), {}, 0, Role::input},
           {test::pointwise(16, 8, 8), after(Queue::load, 2)},
           {test::drain(16, 8), after(Queue::conv)},
           {copy(Route::store, 4096, 4096, 256), after(Queue::output), 0, Role::output}});
  EXPECT_EQ(total.cycles, 126);
  EXPECT_EQ(total.cycle_causes[Cause::weight_wait], 33);
  EXPECT_EQ(total.cycle_causes[Cause::input_wait], 16);
  EXPECT_EQ(total.cycle_causes[Cause::compute], 16);
  EXPECT_EQ(total.cycle_causes[Cause::array_underuse], 4);
  EXPECT_EQ(total.cycle_causes[Cause::output_stage], 16);
  EXPECT_EQ(total.cycle_causes[Cause::store_wait], 41);
}

TEST_F(Simulate, ValuesPassThroughEveryUnit) {
  // Padded by one with 10 and sliced by k = 2, s = 3, the row 1..7 becomes 10 1, 3 4, 6 7.
  const isa::Transfer load{Route::load,
                           ElementType::fp16,
                           0,
                           0,
                           {{.count = 6,
                             .source_pitch = 2,
                             .target_pitch = 2,
                             .first = -1,
                             .size = 7,
                             .kernel = 2,
                             .stride = 3}},
                           10};
  isa::Conv conv = test::pointwise(3, 1, 1);
  conv.axes[2].kernel = conv.axes[2].stride = 2;
  // The store leaves gaps, which hold the weights.
  const isa::Transfer store{
      Route::store, ElementType::fp16, 4096, 64, {isa::TransferAxis::plain(3, 2, 6)}};

  isa::Program program =
      test::program_of({{load},
                        {copy(Route::load, 66, 1024, 4)},
                        {copy(Route::move, 1024, 2048, 4), after(Queue::load, 2)},
                        {conv, after(Queue::move)},
                        {test::drain(3, 1), after(Queue::conv)},
                        {store, after(Queue::output)}});
  program.inputs = {{"x", {7}, ElementType::fp32, ElementType::fp16, 0, {2}},
                    {"w", {2}, ElementType::fp32, ElementType::fp16, 66, {2}}};
  program.outputs = {{"y", {3}, ElementType::fp32, ElementType::fp16, 64, {6}}, program.inputs[1]};

  const Result result =
      simulate(program, hardware,
               {std::vector{Tensor::from_reals(ElementType::fp32, {7}, {1, 2, 3, 4, 5, 6, 7}),
                            Tensor::from_reals(ElementType::fp32, {2}, {2, 100})}});
  EXPECT_THAT(result.outputs[0].floats(), ElementsAre(120, 406, 712));
  EXPECT_THAT(result.outputs[1].floats(), ElementsAre(2, 100));
  EXPECT_EQ(result.total, simulate(program, hardware, {}).total);
}

TEST_F(Simulate, TheSramStartsPoisoned) {
  isa::Program program = test::program_of({{copy(Route::store, 0, 0, 2)}});
  program.outputs = {{"y", {1}, ElementType::fp32, ElementType::fp16, 0, {2}}};
  EXPECT_TRUE(
      std::isnan(simulate(program, hardware, {std::vector<Tensor>{}}).outputs[0].floats()[0]));
}

TEST_F(Simulate, TheEngineFaultsOnAStrideAboveItsKernel) {
  isa::Conv conv = test::pointwise(4, 8, 8);
  conv.axes[1].stride = 2;
  EXPECT_THAT([&] { run({{conv}}); }, Refuses("instruction 0", "'only'", "stride 2 > kernel 1",
                                              "height", "conv.large_stride"));
  hardware.conv_large_stride = isa::LargeStride::dense;
  EXPECT_EQ(run({{conv}}).cycles, 4 + 4);
}

TEST_F(Simulate, TheEngineFaultsOnATypeThatItLacks) {
  hardware.conv_types = {ElementType::int8};
  EXPECT_THAT([&] { run({{test::pointwise(4, 8, 8)}}); }, Refuses("fp16", "conv.types"));
}

TEST_F(Simulate, OnlyASkippingEngineSkips) {
  isa::Transfer load = every_other_line(Route::load);
  load.native_skip = true;
  hardware.slice_bytes_per_cycle = 1;
  hardware.conv_large_stride = isa::LargeStride::dense;
  EXPECT_THAT([&] { run({{load}}); }, Refuses("cannot skip"));
  hardware.conv_large_stride = isa::LargeStride::skip;
  EXPECT_EQ(run({{load}}).cycles, 5 + 20 + 4 * 4);
}

TEST_F(Simulate, AStallNamesItsQueues) {
  const std::vector<isa::Instruction> circle{{test::pointwise(4, 8, 8), after(Queue::output)},
                                             {test::drain(4, 8), after(Queue::conv)}};
  EXPECT_THAT([&] { run(circle); }, Refuses("stalled", "the conv queue", "waits for output",
                                            "the output queue", "waits for conv"));
}

TEST_F(Simulate, SystemCPrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  run({{copy(Route::load, 0, 0, 64)}, {test::pointwise(4, 8, 8)}});
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace stridesim::runner
