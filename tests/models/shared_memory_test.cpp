#include <gtest/gtest.h>

#include "models/memory/timing.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::models {
namespace {

/// Two sets of two lines. A hit takes 5 cycles and 2 a line, and the memory 20 and 4 a line.
std::unique_ptr<MemoryTiming> small_cache() {
  isa::Hardware hardware = test::round_hardware();
  hardware.system_cache_bytes = 256;
  hardware.system_cache_ways = 2;
  hardware.system_cache_latency_cycles = 5;
  hardware.system_cache_bytes_per_cycle = 32;
  return make_memory_timing(hardware);
}

TEST(Cache, AMissWaitsForTheMemoryAndSoDoesAHitOnALineOnItsWay) {
  const auto cache = small_cache();
  EXPECT_EQ(cache->answer({false, 0, 128}, 0), 5 + 20 + 8);
  EXPECT_EQ(cache->answer({false, 64, 8}, 1), 5 + 20 + 8);
  EXPECT_EQ(cache->answer({false, 0, 128}, 100), 100 + 5 + 4);
  EXPECT_EQ(cache->take_use().read_bytes, 128);
}

TEST(Cache, EvictsTheLineUsedLongestAgoAndWritesItBackOnlyIfDirty) {
  const auto cache = small_cache();
  const auto moved = [&](bool writes, int64_t address, int64_t bytes) {
    cache->answer({writes, address, bytes}, 0);
    const DramUse use = cache->take_use();
    return std::pair(use.read_bytes, use.write_bytes);
  };
  using Bytes = std::pair<int64_t, int64_t>;
  EXPECT_EQ(moved(true, 0, 64), Bytes(0, 0));    // A whole line needs no fill.
  EXPECT_EQ(moved(true, 128, 8), Bytes(64, 0));  // A part of one does.
  EXPECT_EQ(moved(false, 0, 64), Bytes(0, 0));   // Line 128 is now the older of their set.
  EXPECT_EQ(moved(false, 256, 64), Bytes(64, 64));
  EXPECT_EQ(moved(false, 0, 64), Bytes(0, 0));
  EXPECT_EQ(moved(false, 128, 64), Bytes(64, 0));  // Line 256 was only read.
}

TEST(BackgroundTraffic, TakesItsShareOfTheChannel) {
  isa::Hardware hardware = test::round_hardware();
  hardware.memory_background_gb_per_s = 4;  // Of 16, so 1 KiB every 256 cycles, for 64 of them.
  const auto memory = make_memory_timing(hardware);
  EXPECT_EQ(memory->answer({false, 0, 64}, 0), 20 + 64 + 4);
  EXPECT_EQ(memory->answer({false, 0, 64}, 200), 200 + 20 + 4);
  EXPECT_EQ(memory->answer({false, 0, 64}, 260), 256 + 20 + 64 + 4);
}

TEST(BackgroundTraffic, FallsBehindARateThatTheMemoryCannotSustain) {
  isa::Hardware hardware = test::round_hardware();
  hardware.memory_background_gb_per_s = 32;
  // It has at most 1,024 bursts in flight, of 64 cycles each.
  EXPECT_LE(make_memory_timing(hardware)->answer({false, 0, 64}, 1'000'000), 1'000'000 + 1025 * 64);
}

}  // namespace
}  // namespace stridesim::models
