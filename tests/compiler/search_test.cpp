#include <gmock/gmock.h>

#include "compiler/cost/conv_loops.hpp"
#include "compiler/cost/score_floor.hpp"
#include "compiler/decide/conv_search.hpp"
#include "compiler/decide/tile_sizes.hpp"
#include "tests/compiler/random_designs.hpp"

namespace stridesim::compiler {
namespace {

using testing::ElementsAre;

ConvProblem random_problem(Dice& dice) {
  const int64_t side = dice.pick({7, 20, 56});
  const int64_t kernel = dice.pick({1, 3});
  const int64_t channels = dice.pick({24, 96, 512});
  const int64_t filters = dice.pick({40, 256});
  const auto image = [&](int64_t depth) {
    return View::packed(dice.pick<isa::Space>({isa::Space::memory, isa::Space::sram}), 0,
                        ElementType::fp16, {1, 1, side, side, depth}, pixels_then_channels());
  };
  const Window window{.kernel = kernel, .pad_before = kernel / 2, .pad_after = kernel / 2};
  return {.input = image(channels),
          .output = image(filters),
          .windows = {{{}, {}, window, window}},
          .outputs = {1, 1, side, side},
          .channels = channels,
          .filters = filters};
}

double best_score(const ConvProblem& problem, const isa::Hardware& hardware) {
  const Machine machine(hardware);
  Front front(hardware.sram_bytes, hardware.sram_bytes);
  search_conv(problem, schedule::Fetch::taps, machine, front);
  return front.contenders(hardware.sram_bytes).at(0)->score;
}

template <class Items>
auto any_of(const Items& items, Dice& dice) {
  return items.at(dice.between(0, std::ssize(items) - 1));
}

TEST(Search, StrongerHardwareHasThePlansOfWeaker) {
  for (int64_t index = 0; index < 40; ++index) {
    Dice dice(5, index);
    const ConvProblem problem = random_problem(dice);
    const isa::Hardware weak = random_target(dice).hardware;
    const double weak_score = best_score(problem, weak);
    for (int64_t isa::Hardware::*member :
         {&isa::Hardware::sram_bytes, &isa::Hardware::conv_accumulator_bytes,
          &isa::Hardware::conv_cols}) {
      isa::Hardware strong = weak;
      strong.*member *= 2;
      // A front drops plans that gain less than a thousandth.
      EXPECT_LE(best_score(problem, strong), weak_score * 1.002) << "case " << index;
    }
  }
}

TEST(Search, TilesDoMoreThanHalve) {
  std::vector<int64_t> filters;
  for (const ColumnTile& tile : column_sizes({.filters = 192}, {.conv_cols = 32})) {
    if (tile.filters >= 32) filters.push_back(tile.filters);
  }
  EXPECT_THAT(filters, ElementsAre(192, 96, 64, 48, 32));
}

TEST(Estimate, OnlyTheTilesAtThePaddedEdgesOfAnInputOnChipAreMoved) {
  const View input = View::packed(isa::Space::sram, 0, ElementType::fp16, {1, 1, 20, 20, 8},
                                  pixels_then_channels());
  const isa::Hardware hardware;
  const Machine machine(hardware);
  const auto moved = [&](const Window& window, int64_t outputs, int64_t rows, int64_t columns) {
    const ConvProblem problem{.input = input,
                              .windows = {{{}, {}, window, window}},
                              .outputs = {1, 1, outputs, outputs},
                              .channels = 8};
    ConvTile tile{.pixels = {1, 1, rows, columns}};
    tile.reduction = {.channels = 8, .taps = {1, 1, 3, 3}};
    return input_cost(problem, tile, machine).moved;
  };
  // 5 rows of 4 tiles. The first and last rows need padding, as do both ends of the other three.
  const Window same{.kernel = 3, .pad_before = 1, .pad_after = 1};
  EXPECT_DOUBLE_EQ(moved(same, 20, 4, 5).rows, 0.4);
  EXPECT_DOUBLE_EQ(moved(same, 20, 4, 5).share(), (2 * 4 + 3 * 2) / 20.0);
  EXPECT_DOUBLE_EQ(moved(same, 20, 4, 20).share(), 1);
  // At stride 2 no window reaches the padding after the image: of 5 rows of 2, 2 + 4 are moved.
  const Window halving{.kernel = 3, .stride = 2, .pad_before = 1, .pad_after = 1};
  EXPECT_DOUBLE_EQ(moved(halving, 10, 2, 5).share(), 0.6);
}

// The search skips plans by their floor, so it would otherwise miss the best.
TEST(Search, NoPlanScoresBelowItsFloor) {
  for (int64_t index = 0; index < 2000; ++index) {
    Dice dice(6, index);
    const ConvProblem problem = random_problem(dice);
    const isa::Hardware hardware{.memory_latency_cycles = dice.pick({10, 300})};
    const Machine machine(hardware);
    ConvPlan plan{
        .tile = {any_of(pixel_sizes(problem), dice), any_of(column_sizes(problem, hardware), dice),
                 any_of(reduction_sizes(problem, hardware), dice)},
        .outer = any_of(all_of<schedule::Outer>(), dice),
        .slots = {dice.between(1, 9), dice.between(1, 9), 0, dice.between(1, 4), 0,
                  dice.between(1, 4)}};
    const TileCost tiles = tile_cost(problem, plan, machine);
    const double score = conv_step_cost(tiles, plan.outer, plan.slots, machine).score(machine);
    ASSERT_LE(ScoreFloor(tiles, plan.slots.sums, machine).with({}), score * 1.001) << index;
  }
}

Option option_of(int64_t bytes, double cycles) { return {.bytes = bytes, .score = cycles}; }

std::vector<int64_t> sizes_for(const Front& front, int64_t room_bytes) {
  std::vector<int64_t> sizes;
  for (const Option* option : front.contenders(room_bytes)) sizes.push_back(option->bytes);
  return sizes;
}

TEST(Front, KeepsAPlanOnlyIfItBeatsAllSmallerOnes) {
  Front front(1'000'000, 1'000'000);
  front.add(option_of(300'000, 1040));
  front.add(option_of(400'000, 1050));
  front.add(option_of(100'000, 1080));
  front.add(option_of(200'000, 1030));
  front.add(option_of(500'000, 1000));
  EXPECT_THAT(sizes_for(front, 1'000'000), ElementsAre(500'000, 200'000));
  EXPECT_THAT(sizes_for(front, 499'999), ElementsAre(200'000, 100'000));
  EXPECT_TRUE(front.serves(200'000));
  EXPECT_FALSE(front.serves(99'999));
}

TEST(Timing, ALoopIsItsBodyRepeated) {
  Dice dice(7, 0);
  const auto cycles = [&] { return static_cast<double>(dice.between(0, 50)); };
  for (int trial = 0; trial < 200; ++trial) {
    Timing body{cycles(), cycles(), cycles(), cycles()};
    // No stretch of work ends sooner for waiting on both its clocks.
    body.unit_to_memory = std::min(body.unit_to_memory, body.unit_to_unit) - body.memory_to_unit;
    const Timing unrolled = body.then(body).then(body).then(body).then(body);
    EXPECT_EQ(body.repeated(5).unit_to_unit, unrolled.unit_to_unit);
    EXPECT_EQ(body.repeated(5).memory_to_unit, unrolled.memory_to_unit);
    EXPECT_EQ(body.repeated(5).memory_to_memory, unrolled.memory_to_memory);
  }
}

}  // namespace
}  // namespace stridesim::compiler
