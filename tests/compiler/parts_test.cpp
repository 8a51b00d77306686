#include <gmock/gmock.h>

#include "compiler/emit/buffer_allocator.hpp"
#include "compiler/emit/synchronise.hpp"
#include "compiler/steps/kept_tensors.hpp"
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

TEST(KeptTensors, GatherAtTheEndsWhateverTheSramsSize) {
  const std::vector<Storage> storages{
      {.bytes = 300, .last_use = 1}, {.bytes = 400, .last_use = 2}, {.bytes = 100, .last_use = 3}};
  KeptTensors kept;
  kept.add({.result = 0}, schedule::Home::sram, storages);
  kept.add({.result = 1}, schedule::Home::sram, storages);
  EXPECT_THAT(kept.range_of(0, 1000), FieldsAre(0, 300));
  EXPECT_THAT(kept.range_of(1, 1000), FieldsAre(600, 400));
  EXPECT_THAT(kept.range_of(1, 2000), FieldsAre(1600, 400));
  kept.finish({.frees = {0}});
  kept.add({.result = 2}, schedule::Home::sram, storages);
  EXPECT_THAT(kept.ends(), FieldsAre(100, 400));
}

TEST(BufferAllocator, AStepsBuffersAvoidThoseOfTheStepBefore) {
  BufferAllocator buffers;
  const auto place = [&] {
    buffers.begin_step({0, 1000}, {0, 1000}, {});
    return buffers.place(std::array{SlotRequest{400, 1}})[0].next();
  };
  EXPECT_EQ(place(), 0);
  EXPECT_EQ(place(), 400);
  EXPECT_EQ(place(), 0);
}

TEST(TileSlots, ATileIsLoadedAgainOnlyAfterItsSlotWasTaken) {
  int64_t clock = 0;
  TileSlots slots({{{100, 8}}, {{108, 8}}}, clock);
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
