#include <gtest/gtest.h>

#include <array>
#include <random>

#include "models/rules/stream_work.hpp"

namespace stridesim::models {
namespace {

/// Up to four axes that may slice, dilate and pad, at pitches that may be packed or not.
isa::Transfer random_move(std::mt19937& random) {
  const auto pick = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  isa::Transfer move{.route = isa::Route::move, .source = pick(0, 99), .target = pick(0, 99)};
  int64_t source_pitch = bytes_of(move.type);
  int64_t target_pitch = source_pitch;
  for (int64_t rank = pick(1, 4); rank > 0; --rank) {
    isa::TransferAxis axis = isa::TransferAxis::plain(pick(1, 8), source_pitch, target_pitch);
    if (pick(0, 1) == 0) {
      axis.kernel = pick(1, 3);
      axis.count *= axis.kernel;
      axis.stride = pick(1, 4);
      axis.dilation = pick(1, 2);
    }
    if (pick(0, 1) == 0) axis.first = pick(-3, 2);
    if (pick(0, 1) == 0) axis.size = pick(1, 16);
    move.axes.insert(move.axes.begin(), axis);
    source_pitch *= axis.size + pick(0, 1);
    target_pitch *= axis.count + pick(0, 1);
  }
  return move;
}

struct Metered {
  std::array<int64_t, 9> work{};
  int64_t steps = 0;
};

Metered metered(const isa::Transfer& move, const isa::Hardware& hardware, bool takes_repeats) {
  RunGenerator runs(hardware);
  WorkMeter meter(hardware);
  runs.open(move);
  meter.open(move.route, runs.walker());
  int64_t steps = 0;
  for (; !runs.empty(); ++steps) {
    const Level repeats = takes_repeats ? runs.repeats() : Level{};
    meter.add(runs.front(), runs.new_descriptors(), repeats);
    takes_repeats ? runs.take_repeats(repeats.count) : runs.take(runs.front().bytes);
  }
  StreamWork w;
  meter.take(w);
  return {{w.descriptors, w.runs, w.generator_cycles, w.pad_run_cycles, w.read_cycles,
           w.write_cycles, w.pad_cycles, w.data_words, w.pad_words},
          steps};
}

TEST(Repeats, AskAsMuchAsTheirRunsOneByOne) {
  std::mt19937 random(1);
  int64_t spared_steps = 0;
  for (int i = 0; i < 2000; ++i) {
    isa::Hardware hardware;
    hardware.sram_word_bytes = std::array{2, 6, 32}[random() % 3];
    hardware.slice_bytes_per_cycle = std::array{2.5, 4.0, 64.0}[random() % 3];
    hardware.dma_descriptor_rank = std::array{1, 2, 4}[random() % 3];
    hardware.dma_runs_per_cycle = std::array{1, 3}[random() % 2];
    const isa::Transfer move = random_move(random);
    const Metered singly = metered(move, hardware, false);
    const Metered together = metered(move, hardware, true);
    ASSERT_EQ(together.work, singly.work) << "move " << i;
    spared_steps += singly.steps - together.steps;
  }
  EXPECT_GT(spared_steps, 0);
}

}  // namespace
}  // namespace stridesim::models
