#include "models/mover.hpp"

#include <algorithm>

#include "models/rules/abilities.hpp"
#include "models/rules/lookup.hpp"

namespace stridesim::models {

Mover::Mover(const sc_core::sc_module_name& name, const Wiring& wiring, SliceUnit& slice_unit,
             PadUnit& pad_unit)
    : sc_module(name),
      wiring_(wiring),
      clock_(wiring.hardware.clock_mhz),
      slice_unit_(slice_unit),
      pad_unit_(pad_unit),
      runs_(wiring.hardware),
      meter_(wiring.hardware) {
  SC_METHOD(finish);
  sensitive << done_;
  dont_initialize();
}

void Mover::start(const Task& task) {
  const auto& move = std::get<isa::Transfer>(*task.operation);
  require_ability(move, wiring_.hardware);
  shifts_ = row_shifts(move, wiring_.mode, wiring_.sram.bytes());
  const StreamWork work = work_of(move);
  const bool is_sliced = runs_.walker() == isa::Walker::slice_unit;
  const int64_t slice_cycles = std::max(work.read_cycles, work.write_cycles);
  const int64_t walk_cycles =
      work.generator_cycles + (work.descriptors - 1) * wiring_.hardware.dma_descriptor_cycles;

  const int64_t cycle = clock_.now();
  const int64_t begin = std::max({cycle, pad_unit_.free(), is_sliced ? slice_unit_.free() : 0});
  const Span span{begin, begin + std::max({walk_cycles, slice_cycles, work.pad_cycles})};

  Record& record = *task.record;
  record.runs = work.runs;
  if (runs_.walker() == isa::Walker::engine) record.skip_cycles = work.generator_cycles;
  pad_unit_.lend(span);
  record.pad = {span, work.pad_cycles};
  if (is_sliced) {
    slice_unit_.lend(span);
    record.slice = {span, slice_cycles};
  }
  task_ = task;
  wiring_.sram.occupy(task.queue, {span.end - cycle, work.sram_words()}, done_);
}

StreamWork Mover::work_of(const isa::Transfer& move) {
  runs_.open(move);
  meter_.open(move.route, runs_.walker());
  while (!runs_.empty()) {
    const Level repeats = runs_.repeats();
    meter_.add(runs_.front(), runs_.new_descriptors(), repeats);
    runs_.take_repeats(repeats.count);
  }
  StreamWork work;
  meter_.take(work);
  return work;
}

void Mover::copy(const isa::Transfer& move) {
  const RunWriter writer(move);
  std::byte* sram = wiring_.sram.bytes().data();
  for (runs_.open(move); !runs_.empty(); runs_.take(runs_.front().bytes)) {
    Run run = runs_.front();
    if (!shifts_.empty()) run.source += shifts_[runs_.turn()];
    writer.write(run, sram, sram);
  }
}

void Mover::finish() {
  if (wiring_.mode == Mode::values) copy(std::get<isa::Transfer>(*task_->operation));
  // The SRAM's ports may have held it up.
  for (UnitWork* unit : {&task_->record->slice, &task_->record->pad}) {
    if (unit->span.cycles() > 0) unit->span.end = clock_.now();
  }
  wiring_.supervisor.retire(*task_);
  task_.reset();
}

}  // namespace stridesim::models
