#include <gmock/gmock.h>

#include <utility>

#include "base/error.hpp"
#include "isa/hardware/keys.hpp"
#include "runner/figures.hpp"

namespace stridesim::runner {
namespace {

using isa::Block;

/// At 1,000 MHz it runs at the nominal voltage, as the source's 1,200 of 2,016 MHz do.
isa::Hardware priced(std::initializer_list<std::string_view> settings) {
  isa::Hardware hardware{.process_max_mhz = 1680, .energy_dram_pj_per_bit = 8};
  for (const std::string_view setting : settings) isa::apply_setting(hardware, setting);
  return hardware;
}

TEST(Energy, IsEventsTimesTheTable) {
  const Counters counters{.dram_read_bytes = 3,
                          .dram_write_bytes = 1,
                          .int8_macs = 1000,
                          .int16_macs = 10,
                          .fp16_macs = 100,
                          .bf16_macs = 10,
                          .fp32_macs = 10,
                          .vector_operations = 10,
                          .accumulator_access_bytes = 16,
                          .sram_access_bytes = 24};
  // The array: 1000 × 0.3 + 100 × 2 + 10 × 4.6 + 10 × 0.9 + 10 × 1.1. A column's accumulators are
  // 4 KiB, at 10 pJ for 8 bytes, and each of the 32 banks is 32 KiB, at 20. The clock
  // serves 10 × 96 bits of lanes and 1000 × 40 + 120 × 80 + 10 × 160 of multipliers, at 0.9 ×
  // 0.0104 pJ.
  EXPECT_THAT(
      estimate_energy(counters, priced({"process.nm=45", "sram.banks=32"})).pj.values,
      testing::Pointwise(testing::DoubleNear(1e-9), {566.0, 20.0, 60.0, 9.0, 0.0, 0.0, 256.0, 0.0,
                                                     0.0, 0.0, 0.0, 0.0, 488.2176, 0.0}));
  // √18 is halfway from √8 to √32.
  const isa::Hardware small_banks = priced({"process.nm=45", "sram.bytes=288KiB"});
  EXPECT_NEAR(estimate_energy(counters, small_banks).pj[Component::sram], 3 * 15, 1e-9);
}

TEST(Energy, LeakageIsAreaTimesTime) {
  const isa::Hardware hardware = priced({"clock.mhz=500", "energy.leakage_mw_per_mm2=3"});
  // 1,000 cycles are 2,000 ns, and a mW for a ns is a pJ. This clock needs 0.8 V of the 0.9.
  EXPECT_NEAR(estimate_energy({.cycles = 1000}, hardware).pj[Component::leakage],
              6000 * estimate_area_mm2(hardware) * 0.8 / 0.9, 1e-6);
}

TEST(Energy, TheClockRunsInWorkingMultipliersAndWhereGatingMissesIt) {
  isa::Hardware hardware = priced(
      {"process.nm=45", "energy.register_pj=1", "energy.clock_gating=0.75", "conv.rows=2",
       "conv.cols=3", "conv.types=int8,fp16", "vector.lanes=1", "output.elements_per_cycle=1",
       "sram.banks=1", "sram.word_bytes=4", "memory.bytes_per_cycle=2"});
  const Counters counters{.cycles = 100, .int8_macs = 60};
  // The array has 6 × 5 × 16 bits, and an int8 MAC clocks 40. The lanes, the port and the link add
  // 240.
  EXPECT_NEAR(estimate_energy(counters, hardware).pj[Component::clock],
              10 * 240 * 0.75 + 100 * (480 + 240) * 0.25, 1e-6);
  hardware.energy_clock_gating = 0;
  EXPECT_NEAR(estimate_energy(counters, hardware).pj[Component::clock], 100 * 720, 1e-6);
}

TEST(Process, AFasterClockNeedsMoreVoltsUpToTheMostThatItReaches) {
  const auto array_pj = [](std::string_view clock) {
    const isa::Hardware hardware = priced({"process.nm=45", "process.max_mhz=2016", clock});
    return estimate_energy({.int8_macs = 270}, hardware).pj[Component::array];
  };
  // 81 pJ at 0.9 V.
  EXPECT_NEAR(array_pj("clock.mhz=1"), 64, 1e-9);
  EXPECT_NEAR(array_pj("clock.mhz=1704"), 121, 1e-9);  // Halfway from 1.05 V to 1.15.
  EXPECT_NEAR(array_pj("clock.mhz=2016"), 156.25, 1e-9);
  EXPECT_NO_THROW(require_consistent(priced({"clock.mhz=1680"})));
  EXPECT_THAT([] { require_consistent(priced({"clock.mhz=1681"})); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("process.max_mhz")));
}

TEST(Process, ScalesTheChipButNotTheMemory) {
  const Counters counters{.dram_read_bytes = 1, .int8_macs = 1};
  const isa::Hardware coarse = priced({"process.nm=45"});
  const isa::Hardware fine = priced({"process.nm=10"});
  EXPECT_NEAR(estimate_area_mm2(fine) / estimate_area_mm2(coarse), 0.1, 1e-12);
  EXPECT_NEAR(estimate_energy(counters, fine).pj[Component::array], 0.3 * 0.0702 / 0.699, 1e-12);
  EXPECT_EQ(estimate_energy(counters, fine).pj[Component::dram], 64);
}

TEST(Area, EveryResourceCostsSome) {
  const std::initializer_list<std::array<std::string_view, 2>> steps{
      {"conv.rows=32", "conv.rows=33"},
      {"conv.types=fp16", "conv.types=fp16,bf16"},
      {"conv.types=int8", "conv.types=int8,int16"},
      {"conv.int8_rate=1", "conv.int8_rate=2"},
      {"conv.fp32_rate=0.25", "conv.fp32_rate=0.5"},
      {"conv.depthwise_macs=0", "conv.depthwise_macs=9"},
      {"conv.sparse_speedup=2", "conv.sparse_speedup=4"},
      {"conv.accumulator_bytes=1KiB", "conv.accumulator_bytes=2KiB"},
      {"output.elements_per_cycle=8", "output.elements_per_cycle=9"},
      {"output.delivery_pixels=0", "output.delivery_pixels=1"},
      {"vector.lanes=8", "vector.lanes=9"},
      {"sram.banks=8", "sram.banks=9"},
      {"sram.ports=1", "sram.ports=2"},
      {"sram.word_bytes=32", "sram.word_bytes=64"},
      {"dma.requests_in_flight=8", "dma.requests_in_flight=9"},
      {"dma.fifo_bytes=1KiB", "dma.fifo_bytes=2KiB"},
      {"dma.descriptor_rank=2", "dma.descriptor_rank=3"},
      {"dma.runs_per_cycle=1", "dma.runs_per_cycle=2"},
      {"dma.weight_channel=false", "dma.weight_channel=true"},
      {"weights.compression=1", "weights.compression=2"},
      {"weights.bits=unlimited", "weights.bits=4"},
      {"slice.bytes_per_cycle=512", "slice.bytes_per_cycle=513"},  // The DMA's width.
      {"dma.words_per_cycle=1", "dma.words_per_cycle=2"},
      {"conv.input=taps", "conv.input=lines"},
      {"pad.bytes_per_cycle=8", "pad.bytes_per_cycle=9"},
      {"output.elements_per_cycle=32", "output.elements_per_cycle=64"},
      {"dma.fifo_bytes=1KiB", "dma.fifo_bytes=unlimited"},
      {"memory.bytes_per_cycle=8", "memory.bytes_per_cycle=9"},
      {"memory.device=lpddr5-6400-x16", "memory.device=hbm2-2000"},
      {"memory.channels=1", "memory.channels=2"}};
  for (const auto& [less, more] : steps)
    EXPECT_LT(estimate_area_mm2(priced({less})), estimate_area_mm2(priced({more}))) << more;
}

TEST(Area, OfTheSramIsItsCellsAndItsPorts) {
  const isa::Hardware hardware =
      priced({"sram.bytes=4KiB", "sram.banks=2", "sram.ports=2", "sram.word_bytes=4",
              "area.mm2_per_kib=10", "area.port_share=0.5", "area.mm2_per_gate=1"});
  // Each of 2 × 2 × 32 bits has a flip-flop of 4 gates, and 5 multiplexers of 2.
  EXPECT_DOUBLE_EQ(estimate_area(hardware)[Block::sram], 4 * 10 * 1.5 + 128 * 14);
}

TEST(Gates, PriceOnlyTheBlocksThatAreThere) {
  isa::Hardware hardware =
      priced({"process.nm=45", "slice.bytes_per_cycle=8", "pad.bytes_per_cycle=4",
              "energy.gate_pj=0.5", "gates.slice=1000", "gates.slice_per_byte=100", "gates.pad=50",
              "gates.pad_per_byte=10", "gates.addresses=7", "gates.native_addresses=5",
              "gates.skip_fetch=300", "dma.descriptor_rank=5"});
  const Counters counters{
      .compute_cycles = 10, .slice_busy_cycles = 2, .pad_busy_cycles = 4, .skip_busy_cycles = 1};
  EXPECT_EQ(gates_of(hardware).addresses, 7);
  EXPECT_EQ(gates_of(hardware).decoder, 0);
  EXPECT_EQ(estimate_energy(counters, hardware).pj[Component::slice], 1000);
  EXPECT_EQ(estimate_energy(counters, hardware).pj[Component::pad], 180);

  hardware.slice_enabled = false;
  hardware.conv_large_stride = isa::LargeStride::skip;
  EXPECT_EQ(estimate_area(hardware)[Block::slice], 0);
  EXPECT_EQ(estimate_energy(counters, hardware).pj[Component::addresses], 25 + 150);
}

TEST(Area, OfTheDmaIsALoadPathForEachChannel) {
  isa::Hardware hardware =
      priced({"area.mm2_per_gate=1", "area.mm2_per_buffer_kib=0", "gates.dma=1000",
              "gates.dma_per_byte=10", "gates.dma_level=100", "gates.run_generator=7",
              "dma.descriptor_rank=3", "dma.runs_per_cycle=2", "dma.requests_in_flight=1",
              "dma.words_per_cycle=1"});
  // Its port is one word of 32 bytes, and a slot is 48 flip-flops of 4 gates.
  EXPECT_DOUBLE_EQ(estimate_area(hardware)[Block::dma], 2 * (1000 + 320 + 200 + 7 + 192));

  // Now the link is the narrower side, at one line of 64 bytes.
  hardware.dma_words_per_cycle.reset();
  hardware.memory_bytes_per_cycle = 20;
  EXPECT_DOUBLE_EQ(estimate_area(hardware)[Block::dma], 2 * (1000 + 640 + 200 + 7 + 192));
}

TEST(Gates, WindowsAreChargedWhatTheyAddToTheDma) {
  isa::Hardware hardware =
      priced({"gates.slice=1000", "gates.slice_per_byte=10", "gates.skip_fetch=2000",
              "gates.dma_level=100", "dma.descriptor_rank=2", "dma.words_per_cycle=1",
              "slice.bytes_per_cycle=40", "conv.large_stride=skip"});
  // The DMA lacks three levels, which are bought once, and 8 of the slice unit's 40 bytes.
  EXPECT_EQ(gates_of(hardware).slice, 1000 + 300 + 80);
  EXPECT_EQ(gates_of(hardware).skip_fetch, 2000);
  hardware.slice_enabled = false;
  EXPECT_EQ(gates_of(hardware).skip_fetch, 2000 + 300);
}

TEST(Gates, TheDecoderHasItsOwnPrice) {
  EXPECT_EQ(gates_of(priced({"weights.compression=2", "weights.decoder_bytes_per_cycle=8",
                             "gates.decoder=100", "gates.decoder_per_byte=3"}))
                .decoder,
            124);
}

TEST(Gates, TheWindowRegisterHoldsTheWidestOperands) {
  isa::Hardware hardware =
      priced({"process.nm=45", "energy.gate_pj=0.5", "conv.input=lines", "conv.rows=9",
              "conv.types=int8,fp16", "gates.window_per_byte=10", "gates.window_shift_per_byte=7"});
  EXPECT_EQ(gates_of(hardware).window, 9 * 2 * 10);
  EXPECT_EQ(estimate_energy({.compute_cycles = 4}, hardware).pj[Component::lines], 2 * 180);
  hardware.conv_int8_rate = 4;
  hardware.conv_pixels_per_cycle = 3;
  EXPECT_EQ(gates_of(hardware).window, 9 * 4 * (10 + 2 * 7));
}

/// The gates that the limits take out of an engine's address generator.
double saved_gates(std::string_view input, std::string_view large_stride,
                   std::initializer_list<std::string_view> limits) {
  isa::Hardware hardware =
      priced({input, large_stride, "gates.counter_bit=10", "gates.loop_jump=1"});
  const double unlimited = gates_of(hardware).addresses;
  for (const std::string_view limit : limits) isa::apply_setting(hardware, limit);
  return unlimited - gates_of(hardware).addresses;
}

TEST(Gates, OnlyALimitOnTheKernelShrinksATapsEngine) {
  const auto saved = [](std::initializer_list<std::string_view> limits) {
    return saved_gates("conv.input=taps", "conv.large_stride=dense", limits);
  };
  EXPECT_EQ(saved({"conv.max_stride=1", "conv.max_dilation=1", "conv.max_kernel=100000"}), 0);
  // Three loops of 16 bits keep 3, 2 and none.
  EXPECT_EQ(saved({"conv.max_kernel=5"}), 3 * 130);
  EXPECT_EQ(saved({"conv.max_kernel=4"}), 3 * 140);
  EXPECT_EQ(saved({"conv.max_kernel=1"}), 3 * 161);
}

TEST(Gates, LimitsNarrowTheCountersOfALinesEngine) {
  constexpr std::string_view kLines = "conv.input=lines";
  constexpr std::string_view kNone = "conv.large_stride=none";
  constexpr std::string_view kDense = "conv.large_stride=dense";
  // The stride counters keep the 7 bits that a kernel may need. The loops of taps go.
  EXPECT_EQ(saved_gates(kLines, kNone, {"conv.max_stride=1"}), 0);
  EXPECT_EQ(saved_gates(kLines, kDense, {"conv.max_stride=2"}), 2 * 90);
  EXPECT_EQ(saved_gates(kLines, "conv.large_stride=skip", {"conv.max_stride=2"}), 2 * 161);
  // The two loops of phases.
  EXPECT_EQ(saved_gates(kLines, kNone, {"conv.max_dilation=2"}), 2 * 150);
  EXPECT_EQ(saved_gates(kLines, kNone, {"conv.max_dilation=1"}), 2 * 161);
  // Three loops of pieces keep 2 bits. So do the stride counters, unless the stride needs more.
  EXPECT_EQ(saved_gates(kLines, kNone, {"conv.max_kernel=3"}), 3 * 140 + 2 * 50);
  EXPECT_EQ(saved_gates(kLines, kDense, {"conv.max_kernel=3", "conv.max_stride=8"}),
            3 * 140 + 2 * 130);
  // The loops of pieces, phases and strips go, with the stride counters and the column's.
  EXPECT_EQ(saved_gates(kLines, kNone, {"conv.max_kernel=1"}), 6 * 161 + 2 * 70 + 160);
}

TEST(Area, ASmallKernelShiftsLessAndAKernelOfOneKeepsNoLines) {
  isa::Hardware hardware =
      priced({"conv.input=lines", "conv.rows=9", "conv.types=int8", "conv.pixels_per_cycle=2",
              "conv.line_bytes=2KiB", "area.mm2_per_gate=1", "area.mm2_per_buffer_kib=1000",
              "gates.window_per_byte=132", "gates.window_shift_per_byte=100",
              "gates.window_saving_per_byte=60", "conv.max_kernel=3"});
  // A byte has flip-flops of 32 gates and two shifters, which shrink to 8 multiplexers of 2 gates.
  EXPECT_DOUBLE_EQ(estimate_area(hardware)[Block::lines], 2000 + 9 * (32 + 2 * 80));
  hardware.conv_max_kernel = 1;
  EXPECT_DOUBLE_EQ(estimate_area(hardware)[Block::lines], 9 * (32 + 2 * 16));
}

/// Each combination of some limits, on each kind of engine.
std::vector<isa::Hardware> limited_designs() {
  const std::initializer_list<isa::Limit> limits{1, 2, 3, 4, 128, 65'536, std::nullopt};
  std::vector designs{priced({"conv.input=taps"}), priced({"conv.input=lines"})};
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    for (const isa::Hardware& design : std::exchange(designs, {})) {
      for (const isa::Limit& most : limits) {
        designs.emplace_back(design).*limit.most = most;
      }
    }
  }
  return designs;
}

TEST(Area, ATighterLimitNeverCostsMoreAndNativeStridesKeepTheirOrder) {
  using enum isa::LargeStride;
  for (isa::Hardware design : limited_designs()) {
    std::vector<double> areas;
    for (const isa::LargeStride large_stride : {none, dense, skip}) {
      design.conv_large_stride = large_stride;
      areas.push_back(estimate_area_mm2(design));
      for (const isa::WindowLimit& limit : isa::kWindowLimits) {
        isa::Hardware looser = design;
        if (isa::Limit& most = looser.*limit.most) ++*most;
        EXPECT_LE(areas.back(), estimate_area_mm2(looser)) << limit.key;
        looser.*limit.most = std::nullopt;
        EXPECT_LE(areas.back(), estimate_area_mm2(looser)) << limit.key;
      }
    }
    EXPECT_LE(areas[0], areas[1]);
    EXPECT_LT(areas[1], areas[2]);
  }
}

TEST(Area, NativeStridesNeverSaveAnyAndSlicingCostsNoMoreThanSkipping) {
  for (const std::string_view input : {"conv.input=taps", "conv.input=lines"}) {
    const auto area = [&](std::string_view option) {
      return estimate_area_mm2(priced({input, "slice.enabled=false", option}));
    };
    const double none = area("conv.large_stride=none");
    EXPECT_LE(none, area("conv.large_stride=dense")) << input;
    EXPECT_LT(area("conv.large_stride=dense"), area("conv.large_stride=skip")) << input;
    EXPECT_LT(none, area("slice.enabled=true")) << input;
    EXPECT_LE(area("slice.enabled=true"), area("conv.large_stride=skip") + 1e-12) << input;
  }
}

}  // namespace
}  // namespace stridesim::runner
