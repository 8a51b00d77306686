#include <gmock/gmock.h>

#include "compiler/emit/synchronise.hpp"
#include "compiler/emit/tile_slots.hpp"
#include "compiler/steps/view.hpp"

namespace stridesim::compiler {
namespace {

using isa::Queue;
using testing::ElementsAre;
using testing::FieldsAre;

View image() {
  return View::packed(isa::Space::memory, 0, ElementType::fp16, {1, 6, 4, 5}, channels_last(4));
}

TEST(View, ReshapesWithoutACopyWhenPitchesAllow) {
  // Channels are 2 bytes apart, columns 12 and rows 60.
  EXPECT_THAT(image().reshaped({6, 20})->pitches, ElementsAre(2, 12));
  EXPECT_THAT(image().reshaped({2, 3, 2, 10})->pitches, ElementsAre(6, 2, 120, 12));
  EXPECT_FALSE(image().reshaped({24, 5}).has_value());
}

TEST(SramAllocator, TensorsGatherAtTheEndsAndLeaveTheReserve) {
  SramAllocator sram(1000);
  auto first = sram.keep(300, 200);
  const auto second = sram.keep(400, 200);
  EXPECT_EQ(first->first, 0);
  EXPECT_EQ(second->end(), 1000);
  EXPECT_EQ(sram.working_bytes(), 300);
  EXPECT_EQ(sram.keep(104, 200), nullptr);
  first.reset();
  EXPECT_EQ(sram.working_bytes(), 600);
}

TEST(SramAllocator, AStepsFirstBufferAvoidsTheStepBefore) {
  SramAllocator sram(1000);
  EXPECT_THAT(sram.place_buffers({200, 600}), FieldsAre(ElementsAre(0, 200), false));
  EXPECT_THAT(sram.place_buffers({200, 600}), FieldsAre(ElementsAre(800, 200), true));
}

TEST(TileSlots, ATileIsLoadedAgainOnlyAfterItsSlotWasTaken) {
  TileSlots slots(100, {.tile_bytes = 8, .count = 2});
  std::vector<bool> loaded;
  for (const int64_t tile : {0, 1, 0, 2, 1, 0}) loaded.push_back(slots.claim(tile).loaded);
  EXPECT_THAT(loaded, ElementsAre(false, false, true, false, true, false));
}

isa::Instruction transfer(isa::Route route, int64_t source, int64_t target) {
  return {
      isa::Transfer{route, ElementType::int8, source, target, {isa::TransferAxis::plain(8, 1, 1)}}};
}

TEST(Waits, OrderEachHazardOnce) {
  std::vector program{transfer(isa::Route::load, 0, 0), transfer(isa::Route::move, 0, 8),
                      transfer(isa::Route::store, 8, 64), transfer(isa::Route::store, 0, 72),
                      transfer(isa::Route::load, 8, 0)};
  derive_waits(program);
  EXPECT_EQ(program[1].waits[Queue::load], 1);
  EXPECT_EQ(program[2].waits[Queue::move], 1);
  EXPECT_EQ(program[3].waits, isa::QueueCounts{});  // The store before it implies the load.
  EXPECT_EQ(program[4].waits[Queue::store], 2);
  EXPECT_EQ(program[4].waits[Queue::move], 0);  // Those stores imply the move.
}

}  // namespace
}  // namespace stridesim::compiler
