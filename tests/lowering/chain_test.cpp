#include "lowering/chain.hpp"

#include <gmock/gmock.h>

namespace stridesim::lowering {
namespace {

using testing::ElementsAre;

Chain chain(Lowering lowering, const Window& window, const WindowLimits& limits) {
  return chain_of(*find_method(lowering), {window}, limits);
}

std::vector<int64_t> order_of(const Chain& chain) {
  const graph::AxisRewrite& axis = chain.axes[0];
  return tap_order(std::array{axis.conv}, std::array{axis.parts});
}

TEST(Chain, PhasesTakeTheTapsThatMeetEverySthPixel) {
  const Chain phases = chain(Lowering::phase, {.kernel = 7, .stride = 2}, {.stride = 1});
  EXPECT_THAT(phases.rewrites, ElementsAre("phase"));
  EXPECT_THAT(order_of(phases), ElementsAre(0, 2, 4, 6, 1, 3, 5));
  EXPECT_EQ(phases.axes[0].engine_window(), (Window{.kernel = 4}));

  const Chain both = chain(Lowering::phase, {.kernel = 7, .stride = 2}, {.stride = 1, .kernel = 3});
  EXPECT_THAT(both.rewrites, ElementsAre("phase", "split"));
  EXPECT_EQ(both.axes[0].engine_window(), (Window{.kernel = 2}));
}

TEST(Chain, SplitTakesEqualPartsOrElseSingleTaps) {
  const auto window = [](const Window& whole, const WindowLimits& limits) {
    return chain(Lowering::split, whole, limits).axes[0].engine_window();
  };
  EXPECT_EQ(window({.kernel = 8, .stride = 2}, {.kernel = 5}), (Window{4, 2}));
  EXPECT_EQ(window({.kernel = 8, .stride = 2}, {.stride = 1}), Window{});
  EXPECT_EQ(window({.kernel = 5, .stride = 3}, {.kernel = 3}), Window{});  // The last has 2 taps.
}

TEST(Chain, ADilationGivesWayToPhasesOfTheOutputsOrToZeros) {
  const Window dilated{.kernel = 3, .dilation = 6};
  EXPECT_EQ(chain(Lowering::phase, dilated, {.dilation = 4}).axes[0].output_phases, 6);
  EXPECT_EQ(chain(Lowering::inflate, dilated, {.dilation = 4}).axes[0].conv, (Window{5, 1, 3}));
  // At stride 2, no window reads an odd pixel.
  const Chain even = chain(Lowering::phase, {3, 2, 2}, {.dilation = 1});
  EXPECT_EQ(even.axes[0].output_phases, 1);
  EXPECT_EQ(even.axes[0].engine_window(), (Window{.kernel = 3}));
}

void expect_legal(const graph::AxisRewrite& axis, const WindowLimits& limits) {
  const Window whole = axis.phase_window();
  for (const TapPart& part : axis.parts.value_or(TapParts{1, whole.kernel}).of(whole.kernel)) {
    const Window window = axis.parts ? axis.parts->window_of(whole, part.count).window : whole;
    EXPECT_FALSE(needs_lowering({window}, limits));
  }
}

TEST(Chain, EveryLoweringEndsWithinAnyLimits) {
  constexpr std::array<int64_t, 4> kMost{1, 2, 3, kLargest};
  for (const Method& method : std::span(kMethods).subspan(1)) {
    for (int64_t i = 0; i < 64; ++i) {
      const WindowLimits limits{kMost.at(i % 4), kMost.at(i / 4 % 4), kMost.at(i / 16)};
      for (int64_t j = 0; j < 384; ++j) {
        const Window window{1 + j % 8, 1 + j / 8 % 8, 1 + j / 64};
        expect_legal(chain_of(method, {window}, limits).axes[0], limits);
        ASSERT_FALSE(HasFailure()) << method.name << ", limits " << i << ", window " << j;
      }
    }
  }
}

}  // namespace
}  // namespace stridesim::lowering
