#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "base/strided.hpp"
#include "models/rules/request_stream.hpp"
#include "models/rules/run_writer.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::models {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class Requests : public testing::Test {
 protected:
  /// The address, bytes and SRAM words of each request of an int8 load.
  std::vector<std::tuple<int64_t, int64_t, int64_t>> of(const std::string& fields) const {
    const isa::Instruction load = test::parse_instruction("load type=int8 " + fields);
    RequestStream stream(hardware);
    std::vector<std::tuple<int64_t, int64_t, int64_t>> requests;
    for (stream.open(std::get<isa::Transfer>(load.operation), 0); !stream.empty();) {
      Request request;
      stream.take(request, nullptr);
      requests.emplace_back(request.address, request.bytes, request.work.sram_words());
    }
    return requests;
  }

  static std::string run_of(int64_t bytes) {
    return "(count=" + std::to_string(bytes) + " source_pitch=1 target_pitch=1)";
  }

  isa::Hardware hardware = test::round_hardware();  // Bursts of 256, lines of 64, words of 16.
};

TEST_F(Requests, CutARunAtMultiplesOfTheBurst) {
  // 200 to 600 crosses 256 and 512. The targets are 0 to 56, 56 to 312 and 312 to 400.
  EXPECT_THAT(of("source=200 axes=[" + run_of(400) + "]"),
              ElementsAre(FieldsAre(200, 56, 4), FieldsAre(256, 256, 17), FieldsAre(512, 88, 6)));
}

TEST_F(Requests, MayBeCutAtTheSramsPagesToo) {
  hardware.dma_splits_at_sram_pages = true;
  EXPECT_THAT(of("target=240 axes=[" + run_of(48) + "]"),
              ElementsAre(FieldsAre(0, 16, 1), FieldsAre(16, 32, 2)));
}

TEST_F(Requests, AreCutToFitTheFifo) {
  hardware.dma_fifo_bytes = 200;
  EXPECT_THAT(of("axes=[" + run_of(256) + "]"),
              ElementsAre(FieldsAre(0, 128, 8), FieldsAre(128, 128, 8)));
}

TEST_F(Requests, JoinRunsUnlessALineWouldGoUnused) {
  const auto two_runs = [&](const std::string& pitch) {
    return of("axes=[(count=2 target_pitch=8 source_pitch=" + pitch + ") " + run_of(8) + "]");
  };
  // At a pitch of 64 the runs lie in neighbouring lines; at 128 a line lies between them.
  EXPECT_THAT(two_runs("64"), ElementsAre(FieldsAre(0, 72, 2)));
  EXPECT_THAT(two_runs("128"), ElementsAre(FieldsAre(0, 8, 1), FieldsAre(128, 8, 1)));
  hardware.dma_merges_runs = false;
  EXPECT_THAT(two_runs("16"), ElementsAre(FieldsAre(0, 8, 1), FieldsAre(16, 8, 1)));
}

TEST_F(Requests, AreTheSameForAStrideAndForAPitch) {
  hardware.dma_merges_runs = false;
  EXPECT_EQ(of("axes=[(count=3 size=9 stride=4 source_pitch=8 target_pitch=8) " + run_of(8) + "]"),
            of("axes=[(count=3 source_pitch=32 target_pitch=8) " + run_of(8) + "]"));
}

/// Each target byte as the instruction's definition gives it, when source byte i holds i.
std::vector<std::uint8_t> by_the_formula(const isa::Transfer& load, int64_t sram_bytes) {
  std::vector<std::uint8_t> sram(sram_bytes);
  Shape counts;
  for (const isa::TransferAxis& axis : load.axes) counts.push_back(axis.count);
  Shape index(counts.size());
  do {
    int64_t source = load.source;
    int64_t target = load.target;
    bool inside = true;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const isa::TransferAxis& axis = load.axes[i];
      const int64_t position = axis.first + index[i] / axis.kernel * axis.stride +
                               index[i] % axis.kernel * axis.dilation;
      inside = inside && position >= 0 && position < axis.size;
      source += position * axis.source_pitch;
      target += index[i] * axis.target_pitch;
    }
    sram.at(target) =
        inside ? static_cast<std::uint8_t>(source) : static_cast<std::uint8_t>(load.fill);
  } while (next_index(index, counts));
  return sram;
}

/// Half of the pitches continue the axis inside them, so that runs grow.
isa::Transfer any_load(std::mt19937& random) {
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  isa::Transfer load{
      .type = ElementType::uint8, .source = below(500), .target = below(9), .fill = 7};
  isa::TransferAxis inner = isa::TransferAxis::plain(1, 1, 1);
  for (int64_t rank = below(5); rank > 0; --rank) {
    const int64_t kernel = 1 + below(2) * below(3);
    isa::TransferAxis axis{kernel * (1 + below(3)),
                           inner.size * inner.source_pitch,
                           inner.count * inner.target_pitch,
                           below(2) * (below(7) - 4),
                           below(9),
                           kernel,
                           1 + below(2) * below(4),
                           1 + below(2) * below(3)};
    if (below(2) == 0) axis.size = axis.count;
    if (below(4) == 0) axis.source_pitch = below(400);
    if (below(4) == 0) axis.target_pitch = below(20);
    load.axes.insert(load.axes.begin(), inner = axis);
  }
  return load;
}

TEST_F(Requests, CarryTheBytesOfAnyLoad) {
  constexpr int64_t kSramBytes = 1 << 14;
  std::vector<std::uint8_t> memory(512);
  std::iota(memory.begin(), memory.end(), 0);
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const isa::Transfer load = any_load(random);
    std::vector<std::uint8_t> sram(kSramBytes);
    RequestStream stream(hardware);
    for (stream.open(load, 0); !stream.empty();) {
      Request request;
      std::vector<models::Run> runs;
      stream.take(request, &runs);
      ASSERT_LE(request.address % 256 + request.bytes, 256);
      for (const models::Run& run : runs) {
        ASSERT_TRUE(run.pads || run.source + run.bytes <= request.bytes);
        RunWriter(load).write(run, std::as_bytes(std::span(memory)).data() + request.address % 256,
                              std::as_writable_bytes(std::span(sram)).data());
      }
    }
    ASSERT_TRUE(sram == by_the_formula(load, kSramBytes)) << isa::print_instruction({load});
  }
}

}  // namespace
}  // namespace stridesim::models
