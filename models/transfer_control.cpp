#include "models/transfer_control.hpp"

#include <algorithm>

#include "models/rules/abilities.hpp"

namespace stridesim::models {
namespace {

using isa::Queue;

const isa::Transfer& transfer_of(const Task& task) {
  return std::get<isa::Transfer>(*task.operation);
}

// A move reads each run in whole words, and writes its target as one stream.
isa::Demand move_demand(const isa::Transfer& move, const std::vector<StridedCopy>& descriptors,
                        const isa::Hardware& hardware) {
  isa::Demand demand{std::max(isa::slice_cycles(move, hardware), isa::pad_cycles(move, hardware)),
                     ceil_div(isa::target_bytes(move), hardware.sram_word_bytes)};
  for (const StridedCopy& copy : descriptors) {
    demand.sram_words += copy.runs() * ceil_div(copy.run_bytes, hardware.sram_word_bytes);
  }
  return demand;
}

}  // namespace

TransferControl::TransferControl(const sc_core::sc_module_name& name, const Wiring& wiring,
                                 Dma& dma, SliceUnit& slice_unit, PadUnit& pad_unit)
    : sc_module(name),
      wiring_(wiring),
      clock_(wiring.hardware.clock_mhz),
      dma_(dma),
      slice_unit_(slice_unit),
      pad_unit_(pad_unit) {
  dma.on_done = [this](const Task& task) { finish_copy(task.queue); };
  SC_METHOD(finish_move);
  sensitive << moved_;
  dont_initialize();
  SC_METHOD(retire);
  sensitive << wake_;
  dont_initialize();
}

bool TransferControl::accepts(Queue queue) const {
  return queue == Queue::move ? lanes_[queue].tasks.empty() : dma_.accepts(queue);
}

void TransferControl::start(const Task& task) {
  const isa::Transfer& transfer = transfer_of(task);
  require_ability(transfer, wiring_.hardware);

  const int64_t cycle = clock_.now();
  SliceUnit::Plan plan = slice_unit_.take(transfer, cycle);
  const bool writes_sram = transfer.route == isa::Route::load || task.queue == Queue::move;
  task.record->slice_end = plan.end;
  task.record->pad_end = writes_sram ? pad_unit_.take(transfer, cycle) : cycle;

  Lane& lane = lanes_[task.queue];
  lane.tasks.push_back(task);
  if (task.queue == Queue::move) return start_move(transfer, std::move(plan.descriptors));
  if (task.queue == Queue::load && lane.copied + 1 == lane.tasks.size()) pad_next_load();
  dma_.start(task, std::move(plan.descriptors));
}

void TransferControl::start_move(const isa::Transfer& transfer,
                                 std::vector<StridedCopy> descriptors) {
  wiring_.sram.occupy(Queue::move, move_demand(transfer, descriptors, wiring_.hardware), moved_);
  move_descriptors_ = std::move(descriptors);
}

void TransferControl::finish_move() {
  if (wiring_.mode == Mode::values) {
    std::byte* sram = wiring_.sram.bytes().data();
    for (const StridedCopy& copy : move_descriptors_) perform(copy, sram, sram);
  }
  pad_unit_.fill(transfer_of(lanes_[Queue::move].tasks.front()));
  finish_copy(Queue::move);
}

void TransferControl::finish_copy(Queue queue) {
  Lane& lane = lanes_[queue];
  ++lane.copied;
  if (queue == Queue::load && lane.copied < lane.tasks.size()) pad_next_load();
  retire();
}

// Loads overlap in time, yet must write in program order: each is padded when its turn comes.
void TransferControl::pad_next_load() {
  const Lane& lane = lanes_[Queue::load];
  const isa::Transfer& transfer = transfer_of(lane.tasks[lane.copied]);
  if (transfer.route != isa::Route::load) return;
  pad_unit_.fill(transfer);
  wiring_.sram.add_dma_words(ceil_div(padding_bytes(transfer), wiring_.hardware.sram_word_bytes),
                             clock_.now());
}

void TransferControl::retire() {
  const int64_t cycle = clock_.now();
  for (Lane& lane : lanes_.values) {
    for (; lane.copied > 0; --lane.copied) {
      const Task& task = lane.tasks.front();
      const int64_t end = std::max(task.record->slice_end, task.record->pad_end);
      if (end > cycle) {
        wake_.notify(clock_.until(end));
        break;
      }
      wiring_.supervisor.retire(task);
      lane.tasks.pop_front();
    }
  }
}

}  // namespace stridesim::models
