#include "compiler/conv/planner.hpp"

#include <gtest/gtest.h>

#include <random>

#include "compiler/conv/loops.hpp"

namespace stridesim::compiler {
namespace {

class Planner : public testing::Test {
 protected:
  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  /// Problems are few enough to recur, and many differ only in where an operand is or how it pads.
  ConvProblem any_problem() {
    const int64_t side = any_of({7, 20});
    const int64_t pad = any_of({0, 1});
    const auto image = [&](int64_t size) {
      return View::packed(any_of({isa::Space::memory, isa::Space::sram}), any_of({0, 4096}),
                          ElementType::fp16, {1, 1, size, size, 96}, pixels_then_channels());
    };
    const Window window{.kernel = 3, .pad_before = pad, .pad_after = pad};
    return {.input = image(side + 2 - 2 * pad),
            .output = image(side),
            .residual = any_of<std::optional<View>>({std::nullopt, image(side)}),
            .windows = {{{}, {}, window, window}},
            .outputs = {1, 1, side, side},
            .channels = 96,
            .filters = 96};
  }

  OperandCost any_cost() { return {1, any_of({0.0, 3.0, 90.0, 7e3}), any_of({0.0, 5.0, 800.0})}; }

 private:
  std::mt19937 random_{1};
};

TEST_F(Planner, RemembersOnlyWhatASearchWouldFindAgain) {
  const isa::Hardware hardware;
  ConvPlanner planner(hardware);
  for (int i = 0; i < 300; ++i) {
    const ConvProblem problem = any_problem();
    const int64_t sram_bytes = any_of({1 << 10, 1 << 15, 1 << 20});
    ASSERT_EQ(planner.cycles(problem, sram_bytes),
              search_plans(problem, sram_bytes, hardware).best.cycles);
  }
}

// The search skips tiles by this bound, so it would otherwise miss the best plan.
TEST_F(Planner, NoLoopNestIsEstimatedBelowTheBound) {
  for (int i = 0; i < 20'000; ++i) {
    const TileCost cost{.group_tiles = any_of({1, 3}),
                        .pixel_tiles = any_of({1, 2, 30}),
                        .filter_tiles = any_of({1, 2, 9}),
                        .reduction_tiles = any_of({1, 2, 8}),
                        .fullness = any_of({0.6, 1.0}),
                        .input = any_cost(),
                        .weights = any_cost(),
                        .residual = any_cost(),
                        .output = any_cost(),
                        .array_cycles = any_of({10.0, 4e3, 1e6}),
                        .output_cycles = any_of({10.0, 4e3, 1e6})};
    const isa::MemoryPace memory{16, any_of({0.0, 100.0}), any_of({false, true})};
    const auto hold = [&] { return any_of({Hold::step, Hold::row, Hold::all}); };
    const LoopNest nest(cost, {any_of({false, true}), hold(), hold(), any_of({false, true})});
    ASSERT_LE(least_cycles(cost, memory), nest.cycles(any_of({1, 2, 4}), memory)) << "case " << i;
  }
}

}  // namespace
}  // namespace stridesim::compiler
