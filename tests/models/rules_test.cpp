#include <gmock/gmock.h>

#include <random>

#include "models/memory/fixed_latency.hpp"
#include "models/rules/padding.hpp"
#include "models/rules/port_sharing.hpp"
#include "models/rules/request_stream.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::models {
namespace {

using isa::Queue;
using testing::ElementsAre;
using testing::FieldsAre;

std::vector<Request> requests_of(const StridedCopy& copy) {
  const isa::Hardware hardware = test::round_hardware();
  RequestStream stream(hardware);
  stream.open({copy});
  std::vector<Request> requests;
  while (!stream.empty()) requests.push_back(stream.take(nullptr));
  return requests;
}

TEST(RequestStream, CutsARunAtMultiplesOfTheBurst) {
  // 200 to 600 crosses 256 and 512. Words hold 16 bytes.
  EXPECT_THAT(requests_of({200, 0, 400}),
              ElementsAre(FieldsAre(200, 56, 4), FieldsAre(256, 256, 16), FieldsAre(512, 88, 6)));
}

TEST(RequestStream, JoinsRunsUnlessALineWouldGoUnused) {
  // At a pitch of 64 the runs lie in neighbouring lines; at 128 a line lies between them.
  EXPECT_THAT(requests_of({0, 0, 8, {{2, 64, 8}}}), ElementsAre(FieldsAre(0, 72, 1)));
  EXPECT_THAT(requests_of({0, 0, 8, {{2, 128, 8}}}),
              ElementsAre(FieldsAre(0, 8, 1), FieldsAre(128, 8, 1)));
}

TEST(RequestStream, ScatteredRunsTakeAWordEach) {
  EXPECT_THAT(requests_of({0, 0, 2, {{8, 2, 32}}}), ElementsAre(FieldsAre(0, 16, 8)));
}

TEST(RequestStream, CarriesTheBytesOfAnyCopyInOrder) {
  std::mt19937 random(1);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const isa::Hardware hardware = test::round_hardware();
  for (int trial = 0; trial < 200; ++trial) {
    StridedCopy copy{below(500), below(500), 1 + below(300)};
    for (int64_t i = below(6); i > 0; --i)
      copy.levels.push_back({1 + below(3), below(400), below(400)});

    std::vector<std::pair<int64_t, int64_t>> wanted;
    for_each_run(copy, [&](int64_t from, int64_t to) {
      for (int64_t i = 0; i < copy.run_bytes; ++i) wanted.emplace_back(from + i, to + i);
    });

    std::vector<std::pair<int64_t, int64_t>> carried;
    RequestStream stream(hardware);
    for (stream.open({copy}); !stream.empty();) {
      std::vector<Piece> pieces;
      const Request request = stream.take(&pieces);
      ASSERT_EQ(request.address / 256, (request.address + request.bytes - 1) / 256);
      for (const Piece& piece : pieces) {
        ASSERT_LE(piece.offset + piece.bytes, request.bytes);
        for (int64_t i = 0; i < piece.bytes; ++i) {
          carried.emplace_back(request.address + piece.offset + i, piece.sram_address + i);
        }
      }
    }
    ASSERT_EQ(carried, wanted);
  }
}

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

TEST(Padding, FillsOnlyWhatLiesOutsideTheSource) {
  // Two rows of three; the first row and the last column are outside.
  const isa::Transfer transfer{.type = ElementType::uint8,
                               .axes = {{.count = 2, .target_pitch = 3, .first = -1},
                                        {.count = 3, .target_pitch = 1, .size = 2}},
                               .fill = 7};
  std::vector<std::uint8_t> sram(7, 1);
  write_padding(transfer, std::as_writable_bytes(std::span(sram)));
  EXPECT_THAT(sram, ElementsAre(7, 7, 7, 1, 1, 7, 1));
  EXPECT_EQ(padding_bytes(transfer), 4);
}

}  // namespace
}  // namespace stridesim::models
