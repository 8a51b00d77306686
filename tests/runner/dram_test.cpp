#include "models/memory/dram/dram.hpp"

#include <random>

#include "isa/hardware/keys.hpp"
#include "runner/replay.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::runner {
namespace {

using test::Refuses;

int64_t replayed(std::string_view trace, const isa::Hardware& hardware = {}) {
  return replay(parse_trace(trace), hardware);
}

// On DDR4-3200 a first read takes a cycle to queue, tRCD = 22 to open its row, and CL + 4 = 26.
TEST(Dram, RowsGroupsAndTurnaroundsCostTheirTimings) {
  EXPECT_EQ(replayed("R 0"), 49);
  EXPECT_EQ(replayed("W 0"), 1 + 22 + 16 + 4);
  EXPECT_EQ(replayed("R 0\nR 64"), 49 + 4);                  // Another bank group: tRRD_S, tCCD_S.
  EXPECT_EQ(replayed("R 0\nR 256"), 49 + 8);                 // The same row: tCCD_L.
  EXPECT_EQ(replayed("R 0\nR 0x40000"), 49 + 52 + 22);       // Another row of the bank: tRAS + tRP.
  EXPECT_EQ(replayed("W 0\nR 256"), 23 + 16 + 4 + 12 + 26);  // The write's data, then tWTR_L.
}

TEST(Dram, AStreamRunsJustUnderThePeakOfItsChannels) {
  std::vector<LineRequest> stream;
  for (int64_t line = 0; line < 20'000; ++line) stream.push_back({.address = 64 * line});
  const int64_t one = replay(stream, {});
  EXPECT_GT(one, 4 * 20'000);  // Refresh takes a few per cent.
  EXPECT_LT(one, 4 * 22'000);
  EXPECT_LT(replay(stream, {.memory_channels = 2}), one * 6 / 10);
}

// A KiB is 16 commands, 4 cycles apart. Rank 0 first refreshes in cycle 6240, for tRP + tRFC = 582.
TEST(Dram, ARequestContinuesTheLastUnlessItIsLateOrMeetsARefresh) {
  models::dram::Dram dram(isa::Hardware{});
  const auto read_kib = [&](int64_t index, int64_t cycle) {
    return dram.answer({.address = 1024 * index, .bytes = 1024}, cycle);
  };
  EXPECT_EQ(read_kib(0, 0), 49 + 60);
  EXPECT_EQ(read_kib(1, 0), 49 + 60 + 64);
  EXPECT_EQ(read_kib(2, 6147), 6148 + 60 + 26);
  // Seven commands fit from cycle 6212, and the other nine wait for their rows to open again.
  EXPECT_EQ(read_kib(3, 6147), 6240 + 582 + 22 + 32 + 26);
}

TEST(Dram, RunsAndSingleLinesAgree) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const isa::Hardware hardware{
        .memory_device = isa::load_dram_device(trial % 4 < 2 ? "ddr4-3200" : "lpddr4-2400-x64"),
        .memory_address_map = all_of<isa::AddressMap>()[trial % 2]};
    const int64_t line_bytes = hardware.line_bytes();
    models::dram::Dram by_run(hardware);
    models::dram::Dram by_line(hardware);
    const auto write_share = random() % 4;
    std::array<int64_t, 2> next{0, int64_t{1} << 28};
    int64_t run_end = 0;
    int64_t line_end = 0;
    for (int64_t request = 0; request < 1000; ++request) {
      const bool writes = random() % 3 < write_share;
      const auto lines = static_cast<int64_t>(1 + random() % 32);
      int64_t& address = next[writes ? 1 : 0];
      address += static_cast<int64_t>(random() % 3 * 16) * line_bytes;
      run_end =
          std::max(run_end, by_run.answer({writes, address, lines * line_bytes}, 20 * request));
      for (int64_t line = 0; line < lines; ++line, address += line_bytes) {
        line_end = std::max(line_end, by_line.answer({writes, address, line_bytes}, 20 * request));
      }
    }
    EXPECT_NEAR(run_end, line_end, 0.02 * static_cast<double>(line_end)) << "trial " << trial;
  }
}

TEST(Dram, ADeviceOfTheUsersTravelsInItsKey) {
  isa::Hardware hardware;
  isa::set_key(hardware, "memory.device", "configs/memory/hbm2-2000.yaml");
  isa::Hardware reopened;
  isa::set_key(reopened, "memory.device",
               isa::to_text(isa::find_key("memory.device").get(hardware)));
  EXPECT_EQ(reopened.memory_device->trefi, 3900);
  EXPECT_THAT([] { isa::load_dram_device("ddr5"); }, Refuses("ddr5", "ddr4-3200"));
  EXPECT_THAT([] { isa::load_dram_device("{clock_mhz: 800}"); },
              Refuses("geometry.ranks", "missing"));
}

TEST(Replay, ReadsTracesAsTheyAreTyped) {
  EXPECT_EQ(parse_trace("\xEF\xBB\xBF# title\r\n\r\nr\t0X40 \r\nWRITE, 128"),
            parse_trace("R 0x40\nW 0x80\n"));
  EXPECT_THAT([] { parse_trace("R 0\nX 0"); }, Refuses("line 2", "'X'"));
  EXPECT_THAT([] { parse_trace("R"); }, Refuses("line 1", "address"));
}

TEST(Replay, TimesAFixedLatencyMemoryToo) {
  const isa::Hardware hardware{
      .memory_device = {}, .memory_latency_cycles = 10, .memory_bytes_per_cycle = 16};
  EXPECT_EQ(replayed("R 0\nR 64\nW 128", hardware), 10 + 3 * 4);
}

}  // namespace
}  // namespace stridesim::runner
