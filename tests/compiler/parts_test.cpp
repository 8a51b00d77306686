#include <gmock/gmock.h>

#include "compiler/emit/buffer_allocator.hpp"
#include "compiler/emit/synchronise.hpp"
#include "compiler/steps/kept_tensors.hpp"
#include "compiler/steps/view.hpp"
#include "studies/regress/dice.hpp"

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

/// The addresses of the slots of each request, for a step that has 1,000 bytes.
std::vector<std::vector<int64_t>> placed_by(BufferAllocator& buffers,
                                            const std::vector<SlotRequest>& requests,
                                            Range preferred = {0, 1000}) {
  buffers.begin_step({0, 1000}, preferred, {});
  std::vector<std::vector<int64_t>> addresses;
  for (TileSlots& buffer : buffers.place(requests)) {
    addresses.emplace_back(buffer.slots().size());
    for (int64_t& address : addresses.back()) address = buffer.next();
  }
  return addresses;
}

TEST(BufferAllocator, AStepsBuffersAvoidThoseOfTheStepBefore) {
  BufferAllocator buffers;
  EXPECT_EQ(placed_by(buffers, {{400, 1}})[0][0], 0);
  EXPECT_EQ(placed_by(buffers, {{400, 1}})[0][0], 600);
  EXPECT_EQ(placed_by(buffers, {{400, 1}})[0][0], 0);
}

TEST(BufferAllocator, LoadsGetTheOldestSramInThePiecesThatItComesIn) {
  BufferAllocator buffers;
  placed_by(buffers, {{400, 1}}, {300, 400});
  // Neither of the two unused ends holds both buffers.
  EXPECT_THAT(placed_by(buffers, {{200, 1}, {240, 1}}),
              ElementsAre(ElementsAre(0), ElementsAre(760)));
}

TEST(BufferAllocator, ResultsLeaveTheOldestSramToLoads) {
  BufferAllocator buffers;
  for (const int64_t first : {0, 400, 700})
    placed_by(buffers, {{first == 0 ? 400 : 300, 1}}, {first, first == 0 ? 400 : 300});
  // The result takes the bytes of the last step but one, and the load those of the first.
  EXPECT_THAT(placed_by(buffers, {{400, 1}, {300, 1, /*is_loaded=*/false}}),
              ElementsAre(ElementsAre(0), ElementsAre(400)));
}

TEST(BufferAllocator, AnyBuffersThatFitArePlacedApart) {
  studies::regress::Dice dice(9, 0);
  BufferAllocator buffers;
  for (int step = 0; step < 2000; ++step) {
    std::vector<SlotRequest> requests;
    for (int64_t left = 1000; left >= 4 && !dice.one_in(8); left -= requests.back().bytes()) {
      const int64_t bytes = 4 * dice.between(1, std::min<int64_t>(left / 4, 60));
      const int64_t count = dice.between(1, left / bytes);
      requests.push_back({bytes, count, dice.one_in(2)});
    }
    const std::vector<std::vector<int64_t>> addresses = placed_by(buffers, requests);
    std::vector<int> users(1000);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      ASSERT_EQ(std::ssize(addresses[i]), requests[i].count);
      for (const int64_t address : addresses[i]) {
        for (int64_t byte = 0; byte < requests[i].tile_bytes; ++byte)
          ASSERT_EQ(++users.at(address + byte), 1) << "step " << step;
      }
    }
  }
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
