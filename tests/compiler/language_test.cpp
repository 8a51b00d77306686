#include <random>

#include "formats/schedule_file.hpp"
#include "studies/compare.hpp"
#include "tests/support/calls.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

using test::Calls;
using test::hardware_with;
using test::noise;

/// 256 × 64 weights in 4 bits, with an fp32 scale for every 32.
std::string four_bit_product(Calls& net) {
  const Tensor stored = Tensor::random(ElementType::int4, {256, 64}, -8, 7, 1, "weights");
  const std::string weights =
      net.call("DequantizeLinear", {stored, noise({8, 64}, 2)}, {{"axis", 0}, {"block_size", 32}});
  return net.call("MatMul", {net.input(noise({1, 256}, 3)), weights});
}

TEST(QuantizedWeights, CrossTheMemoryAsTheyAreStored) {
  Calls net;
  const std::string y = four_bit_product(net);
  const runner::Result result =
      net.run({y}, Precision::fp16, hardware_with({"memory.device=none", "memory.line_bytes=1"}));
  // Half a byte a weight, 4 bytes a scale, and the input in fp16.
  EXPECT_EQ(result.total.dram_read_bytes, 256 * 64 / 2 + 8 * 64 * 4 + 256 * 2);
  EXPECT_EQ(result.total.dequantized_weights, 256 * 64);
}

TEST(QuantizedWeights, TakeTheDequantizersTimeOrAreStoredExpanded) {
  Calls net;
  const std::string y = four_bit_product(net);
  const runner::Result narrow =
      net.run({y}, Precision::fp16, hardware_with({"weights.dequantizer_lanes=1"}));
  const runner::Result without =
      net.run({y}, Precision::fp16, hardware_with({"weights.dequantizer_lanes=0"}));
  // A weight a cycle, but for the last request, whose 1,024 bytes hold 1,639 of them.
  EXPECT_GE(narrow.total.cycles, 256 * 64 - 1639);
  EXPECT_GE(without.total.dram_read_bytes, 256 * 64 * 2);
  EXPECT_THAT(studies::build(net.graph({y}), {.hardware = without.hardware}).lowered.warnings,
              testing::Contains(testing::HasSubstr("dequantizer_lanes is 0")));
  EXPECT_EQ(narrow.outputs[0].reals(), without.outputs[0].reals());
}

isa::Hardware counting_bytes(int64_t sram_bytes = 1 << 20) {
  return {.sram_bytes = sram_bytes,
          .memory_device = std::nullopt,
          .memory_bytes_per_cycle = 4,
          .memory_line_bytes = 1};
}

TEST(Caches, AStepReadsThePastOnceAndWritesOnlyWhatIsNew) {
  Calls net;
  const auto token = [&](std::uint64_t seed) { return net.input(noise({1, 2, 1, 32}, seed)); };
  const std::vector<std::string> outputs =
      net.calls("Attention",
                {token(1), token(2), token(3), "", net.input(noise({1, 2, 99, 32}, 4)),
                 net.input(noise({1, 2, 99, 32}, 5))},
                {}, 3);
  const runner::Result result = net.run(outputs, Precision::fp16, counting_bytes());
  constexpr int64_t kTokenBytes = int64_t{2} * 32 * 2;
  EXPECT_EQ(result.total.dram_write_bytes, 3 * kTokenBytes);
  // The three new rows, both caches with their new rows, and the fp32 scale.
  EXPECT_EQ(result.total.dram_read_bytes, (3 + 2 * 100) * kTokenBytes + 4);
  for (const std::string& output : outputs) net.values(output);
}

TEST(Caches, OneWithRoomIsWrittenWhereItsIndexSays) {
  Calls net;
  const std::string cache =
      net.call("TensorScatter", {net.input(test::floats({2, 3, 1}, {1, 2, 3, 4, 5, 6})),
                                 net.input(test::floats({2, 2, 1}, {7, 8, 9, 10})),
                                 net.input(test::integers({1, 0}))});
  EXPECT_THAT(net.values(cache), testing::ElementsAre(1, 7, 8, 9, 10, 6));
  EXPECT_EQ(net.run({cache}, Precision::keep, counting_bytes()).total.dram_write_bytes, 4 * 4);
}

TEST(Caches, TheCyclesDoNotDependOnTheIndexAndAnotherReaderSeesTheOldRows) {
  std::set<int64_t> cycles;
  for (const int64_t index : {0, 5, 37}) {
    Calls net;
    const std::string old = net.input(noise({1, 2, 50, 9}, 1));
    const std::string cache = net.call("TensorScatter", {old, net.input(noise({1, 2, 13, 9}, 2)),
                                                         net.input(test::integers({index}))});
    const isa::Hardware hardware = hardware_with({"dma.burst_bytes=64"});
    net.values(cache, hardware);
    net.values(net.call("Sub", {cache, old}), hardware);
    cycles.insert(net.run({cache}, Precision::keep, hardware).total.cycles);
  }
  EXPECT_EQ(cycles.size(), 1);
}

TEST(Caches, OneThatGrowsTakesItsNewRowWhereTheSequenceEnds) {
  Calls net;
  const auto row = [&](double value) { return net.input(test::floats({1, 1, 1}, {value})); };
  const std::vector<std::string> outputs = net.calls(
      "com.microsoft.GroupQueryAttention",
      {row(0), row(7), row(9), net.input(test::floats({1, 1, 3, 1}, {1, 2, 3})),
       net.input(test::floats({1, 1, 3, 1}, {5, 50, 500})),
       net.input(test::integers({1}, ElementType::int32)), test::integers({4}, ElementType::int32)},
      {{"num_heads", 1}, {"kv_num_heads", 1}}, 3);
  // A query of 0 takes the mean of the one value before it and its own.
  EXPECT_THAT(net.values(outputs[0]), testing::ElementsAre(7));
  EXPECT_THAT(net.values(outputs[1]), testing::ElementsAre(1, 7, 3, 0));
  // The result, and for each cache a zero and the new row.
  EXPECT_EQ(net.run(outputs, Precision::keep, counting_bytes()).total.dram_write_bytes, 5 * 4);
}

struct Heads {
  int64_t batch = 1;
  int64_t heads = 4;
  int64_t shared = 4;
  int64_t queries = 128;
  int64_t keys = 128;
  int64_t depth = 32;
  bool is_causal = false;
};

std::string attend(Calls& net, const Heads& sizes) {
  const Shape keys{sizes.batch, sizes.shared, sizes.keys, sizes.depth};
  return net.call("Attention",
                  {net.input(noise({sizes.batch, sizes.heads, sizes.queries, sizes.depth}, 1)),
                   net.input(noise(keys, 2)), net.input(noise(keys, 3))},
                  {{"is_causal", sizes.is_causal ? 1 : 0}});
}

TEST(Attention, KeepsScoresOnChipThatAreLargerThanTheSram) {
  for (const Heads& sizes :
       {Heads{}, Heads{.batch = 2, .is_causal = true}, Heads{.shared = 2}, Heads{.shared = 1}}) {
    Calls net;
    const runner::Result result =
        net.run({attend(net, sizes)}, Precision::fp16, counting_bytes(64 << 10));
    // The scaled queries, the transposed keys and the result. The scores alone are as many as 4.
    EXPECT_LE(result.total.dram_write_bytes, 3 * sizes.batch * 4 * 128 * 32 * 2);
  }
}

TEST(Attention, KeepsThemThereWhenTheHeadsAreJoinedAfterwards) {
  Calls net;
  const auto tokens = [&](int64_t heads) { return net.input(noise({1, 128, heads * 32}, heads)); };
  const std::string y = net.call("Attention", {tokens(8), tokens(2), tokens(2)},
                                 {{"q_num_heads", 8}, {"kv_num_heads", 2}});
  const runner::Result result = net.run({y}, Precision::fp16, counting_bytes(64 << 10));
  // The queries twice, the keys and the result twice. The scores would pass several times.
  EXPECT_LE(result.total.dram_write_bytes, (4 * 8 + 2) * 128 * 32 * 2);
  net.values(y, counting_bytes(64 << 10));
}

TEST(Attention, PassesEveryCheckAndCanBePinnedWhateverItsShape) {
  std::mt19937 random(1);
  const auto one_of = [&](const Shape& choices) { return choices[random() % choices.size()]; };
  for (int i = 0; i < 12; ++i) {
    const int64_t shared = one_of({1, 2, 3});
    const Heads sizes{
        one_of({1, 2}),        shared * one_of({1, 2}), shared,    one_of({1, 3, 40, 65}),
        one_of({17, 70, 100}), one_of({8, 24, 33}),     i % 2 == 0};
    Calls net;
    const std::string y = attend(net, sizes);
    const graph::Graph network = net.graph({y});
    studies::Target target{.hardware = counting_bytes(one_of({32, 64, 1024}) << 10),
                           .with_trials = false};
    net.values(y, target.hardware);
    const studies::Built free = studies::build(network, target);
    target.pins = std::make_shared<schedule::Pins>(
        formats::parse_schedule(formats::schedule_text(free.decision.schedule), "pins.yaml"));
    EXPECT_EQ(studies::build(network, target).program.instructions, free.program.instructions) << i;
  }
}

TEST(Attention, IntegerKeysAreMultipliedWhereTheyLie) {
  Calls net;
  const auto stored = [&](const Shape& shape, ElementType type, std::uint64_t seed) {
    return net.input(Tensor::random(type, shape, 0, 100, seed, "stored"));
  };
  const std::string keys = net.call("Transpose", {stored({2, 60, 32}, ElementType::int8, 1)},
                                    {{"perm", Shape{0, 2, 1}}});
  const std::string y = net.call("MatMulInteger", {stored({2, 3, 32}, ElementType::uint8, 2), keys,
                                                   test::integers({7}, ElementType::uint8),
                                                   test::integers({-3}, ElementType::int8)});
  net.values(y);
  // Only the int32 result is written: 2 × 3 × 60.
  isa::Hardware hardware = counting_bytes(4 << 10);
  EXPECT_EQ(net.run({y}, Precision::keep, hardware).total.dram_write_bytes, 2 * 3 * 60 * 4);
}

}  // namespace
}  // namespace stridesim::compiler
