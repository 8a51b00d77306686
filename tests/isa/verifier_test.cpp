#include "isa/verifier/verifier.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "isa/text/program_text.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::isa {
namespace {

using test::Refuses;

/// Verifies `lines` with the first 256 of 1024 bytes of memory written.
auto verifying(const std::string& lines) {
  const ProgramFile file = parse_program(
      "stridesim-program 2\nprogram memory_bytes=1024\nsegment bytes=256\n"
      "hardware sram.bytes=512 conv.accumulator_bytes=64\n" +
      lines);
  return [file] { verify(file.program, file.hardware); };
}

TEST(Verifier, ProvesTheWaitsBetweenCores) {
  const std::string stored =
      "hardware system.cores=2\nload axes=[(count=8 source_pitch=2 target_pitch=2)]\n"
      "store target=512 axes=[(count=4 source_pitch=2 target_pitch=4)] waits=(load=1)\n";
  EXPECT_THAT(verifying(stored + "load source=512 core=1"),
              test::Refuses("on another core", "core_waits=[(core=0 queue=store count=1)]"));
  EXPECT_NO_THROW(verifying(stored + "load source=512 core=1 core_waits=[(count=1)]")());
  EXPECT_THAT(verifying(stored + "load core=1 core_waits=[(count=2)]"),
              test::Refuses("has 1 earlier"));
  // A chain of waits does as well: from the weights to the load, and on to the other core's store.
  const std::string chain = stored +
                            "load core=1 core_waits=[(count=1)]\n"
                            "load source=512 target=8 core=1 weight_channel=true";
  EXPECT_NO_THROW(verifying(chain + " waits=(load=1)")());
  EXPECT_THAT(verifying(chain), test::Refuses("on another core"));
  // Each core has an SRAM of its own, and may fill the gaps between the other's bytes.
  EXPECT_THAT(verifying(stored + "store target=514 core=1"), test::Refuses("nothing has written"));
  const std::string loaded = stored + "load core=1\n";
  EXPECT_NO_THROW(verifying(loaded + "store target=514 core=1 waits=(load=1)")());
  EXPECT_THAT(verifying(loaded + "store target=0 core=1 waits=(load=1)"),
              test::Refuses("overwrites", "queue=load count=1"));
  EXPECT_THAT(verifying(stored + "load core=2"), test::Refuses("needs 3 cores"));
  EXPECT_THAT(verifying(stored + "load core=-1"), test::Refuses("core is -1"));
}

TEST(Verifier, RefusesMalformedPrograms) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"load axes=[(count=0)]", "count is 0"},
      {"load axes=[(source_pitch=-2)]", "source_pitch is -2"},
      {"load axes=[(count=3 kernel=2)]", "multiple of kernel"},
      {"load axes=[(first=-9223372036854775808)]", "first is"},
      {"load axes=[(stride=0x10000000000 source_pitch=0x10000000000)]", "reaches past"},
      {"discard axes=[(count=0x1000000000 kernel=0x100000 first=-1048576 size=1)"
       " (count=64 kernel=8 first=-7)]",
       "descriptors"},
      {"load axes=[(count=257)]", "sram.bytes is 512"},
      {"load target=511", "sram.bytes is 512"},
      {"load source=1023", "memory_bytes is 1024"},
      {"store axes=[(stride=2)]", "cannot slice"},
      {"store axes=[(count=2 size=1)]", "cannot pad"},
      {"conv filters=17", "conv.accumulator_bytes is 64"},
      {"conv weight_type=int8", "weight_type"},
      {"conv block=0", "block is 0"},
      {"conv groups=0x100000 filters=0x10000000000", "products"},
      {"conv batch=30000 axes=[(kernel=30000)]", "input elements"},
      {"drain", "channel axis"},
      {"drain shape=[2] accumulators=(type=fp32 pitches=[8]) output=(pitches=[2])", "packed"},
      {"drain shape=[1] accumulators=(pitches=[2]) output=(pitches=[2])", "fp32 or int32"},
      {"map function=add inputs=[()]", "add takes 2 inputs"},
      {"reduce shape=[2] window=[2] input=(pitches=[2])", "1 pitches for 2 axes"},
      {"map function=bit_and inputs=[(), ()]", "integers only"},
      {"map inputs=[()] clamp=(low=0)", "needs a quantised output"},
      {"map inputs=[()] output=(quantization=()) grid=(type=fp16)", "a grid is of integers"},
      {"sort length=2 ranking=(keep=3)", "keep is 3"},
      {"sort input=(pitches=[2]) output=(pitches=[2])", "must be of integers"},
      {"discard indices=()", "only a load, a move or a store"},
      {"load indices=(type=fp16)", "integer"},
      {"load indices=(address=64)", "sram address 64, which nothing has written"},
      {"load indices=(rows=3 source_pitch=128)", "memory address 256, which nothing has written"},
      {"load waits=(load=1)", "0 earlier ones"},
      {"load waits=(conv=-1)", "waits for -1"},
      {"segment address=1000 bytes=25", "segment 1"},
      {"input name=x shape=[2] pitches=[1024]", "input 'x'"},
      {"output name=y address=255", "address 256, which nothing has written"},
  };
  for (const auto& [lines, words] : cases) EXPECT_THAT(verifying(lines), Refuses(words)) << lines;
}

TEST(Verifier, TakesLayersInAnyOrderButNoUnknownOne) {
  const std::string head = "stridesim-program 2\nlayer\nlayer\nload axes=[(size=0)]\n";
  ProgramFile file = parse_program(head + "resume 0\nload axes=[(size=0)]");
  EXPECT_EQ(file.program.instructions[1].layer, 0);
  EXPECT_NO_THROW(verify(file.program, file.hardware));
  EXPECT_THAT([&] { parse_program(head + "resume 2"); }, Refuses("an earlier layer"));
  file.program.instructions[1].layer = 2;
  EXPECT_THAT([&] { verify(file.program, file.hardware); }, Refuses("instruction 1", "layer is 2"));
}

TEST(Verifier, NamesTheMissingWait) {
  EXPECT_THAT(verifying("load\nload target=8\nload target=16\nmove source=8 target=32"),
              Refuses("instruction 3", "reads sram address 8", "instruction 1", "waits=(load=2)"));
}

TEST(Verifier, FollowsWaitsThroughOtherQueuesAndEarlierInstructions) {
  EXPECT_NO_THROW(
      verifying("load\nmove target=8 waits=(load=1)\n"
                "store source=8 target=300 waits=(move=1)\nstore target=302")());
}

TEST(Verifier, FindsOneUnwrittenByteAmongGigabytes) {
  const ProgramFile file = parse_program(
      "stridesim-program 2\nprogram memory_bytes=0x1000000000\nsegment bytes=5000000000\n"
      "segment address=5000000001 bytes=5000000000\n"
      "discard type=int8 axes=[(count=10000000000 source_pitch=1)]");
  EXPECT_THAT([&] { verify(file.program, file.hardware); }, Refuses("address 5000000000,"));
}

/// Judges transfers a byte at a time, with the full set of each one's predecessors.
class Oracle {
 public:
  using Bytes = std::set<std::pair<Space, int64_t>>;

  explicit Oracle(const Segment& segment) {
    for (int64_t i = 0; i < segment.bytes; ++i)
      written_.emplace(Space::memory, segment.address + i);
  }

  /// Words of the expected refusal; or nothing, and then the instruction is kept.
  std::string add(const Instruction& instruction) {
    Step step = step_of(instruction);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& other = steps_[i];
      if (other.queue == step.queue || step.after.contains(i)) continue;
      if (meet(step.reads, other.writes) || meet(step.writes, other.writes) ||
          meet(step.writes, other.reads)) {
        return "no wait orders";
      }
    }
    for (const auto& byte : step.reads) {
      if (!written_.contains(byte)) return "nothing has written";
    }
    written_.insert(step.writes.begin(), step.writes.end());
    steps_.push_back(std::move(step));
    return "";
  }

 private:
  struct Step {
    Queue queue = Queue::load;
    Bytes reads;
    Bytes writes;
    std::set<std::size_t> after;
  };

  static bool meet(const Bytes& a, const Bytes& b) {
    return std::ranges::any_of(a, [&](const auto& byte) { return b.contains(byte); });
  }

  Step step_of(const Instruction& instruction) const {
    const auto& transfer = std::get<Transfer>(instruction.operation);
    const TransferAxis& axis = transfer.axes[0];
    Step step{.queue = queue_of(transfer)};
    for (int64_t j = 0; j < axis.count; ++j) {
      step.reads.emplace(transfer.route == Route::load ? Space::memory : Space::sram,
                         transfer.source + j * axis.source_pitch);
      step.writes.emplace(transfer.route == Route::store ? Space::memory : Space::sram,
                          transfer.target + j * axis.target_pitch);
    }
    QueueCounts seen;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& other = steps_[i];
      const bool awaited = ++seen[other.queue] <= instruction.waits[other.queue];
      if (awaited) step.after.insert(i);
      if (awaited || other.queue == step.queue) {
        step.after.insert(other.after.begin(), other.after.end());
      }
    }
    return step;
  }

  Bytes written_;
  std::vector<Step> steps_;
};

// The addresses straddle a page of the verifier's bitmap.
constexpr int64_t kBase = 16384 - 150;

Instruction random_transfer(std::mt19937& random, const QueueCounts& issued, int64_t wait_odds) {
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  const std::array routes{Route::load, Route::load, Route::move, Route::store};
  Instruction instruction{
      Transfer{routes[below(4)],
               ElementType::int8,
               kBase + below(300),
               kBase + below(300),
               {TransferAxis::plain(1 + below(4), below(5), 1 + below(2) * below(12))}}};
  for (const Queue queue : all_of<Queue>()) {
    if (below(wait_odds) == 0)
      instruction.waits[queue] = issued[queue] - below(issued[queue] / 3 + 1);
  }
  return instruction;
}

TEST(Verifier, AgreesWithAByteLevelOracle) {
  std::map<std::string, int> verdicts;
  for (int seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    Program program{.memory_bytes = 1 << 15, .segments = {{kBase, 250}}, .layers = {{}}};
    Oracle oracle(program.segments[0]);
    QueueCounts issued;
    for (int attempt = 0; attempt < 300; ++attempt) {
      // Rare waits leave long unordered stretches, which take the indexed path.
      const Instruction next = random_transfer(random, issued, 2 + seed % 4 * 15);
      program.instructions.push_back(next);
      const std::string verdict = oracle.add(next);
      ++verdicts[verdict];
      const auto run = [&] { verify(program, Hardware{}); };
      if (verdict.empty()) {
        ASSERT_NO_THROW(run()) << print_program({program, {}});
        ++issued[queue_of(next.operation)];
      } else {
        ASSERT_THAT(run, Refuses(verdict)) << print_program({program, {}});
        program.instructions.pop_back();
      }
    }
  }
  for (const char* verdict : {"", "no wait orders", "nothing has written"}) {
    EXPECT_GT(verdicts[verdict], 200) << verdict;
  }
}

}  // namespace
}  // namespace stridesim::isa
