#include <gmock/gmock.h>

#include "models/memory/fixed_latency.hpp"
#include "models/rules/port_sharing.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::models {
namespace {

using isa::Queue;

TEST(FixedLatency, KeepsFractionsOfACycle) {
  isa::Hardware hardware = test::round_hardware();
  hardware.memory_bytes_per_cycle = 25.6;
  FixedLatency memory(hardware);
  // A line takes 2.5 cycles after the latency of 20: 22.5, 25, and two lines more.
  EXPECT_EQ(memory.answer({false, 0, 1}, 0), 23);
  EXPECT_EQ(memory.answer({false, 64, 64}, 0), 25);
  EXPECT_EQ(memory.answer({true, 63, 2}, 0), 30);
}

TEST(PortSharing, TheDmaComesFirst) {
  PortSharing ports(test::round_hardware());
  ports.begin(Queue::conv, {.cycles = 10, .sram_words = 40}, 0);
  ports.add_dma_words(8, 3);
  // At 4 words a cycle, 48 words take 12 cycles.
  ports.advance(10);
  EXPECT_FALSE(ports.release(Queue::conv));
  EXPECT_EQ(ports.next_completion(), 12);
  ports.advance(12);
  EXPECT_TRUE(ports.release(Queue::conv));
}

}  // namespace
}  // namespace stridesim::models
