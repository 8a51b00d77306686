#include "models/sequencer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace stridesim::models {
namespace {

constexpr int64_t kRetirementsPerProgress = 64;

}  // namespace

Sequencer::Sequencer(const sc_core::sc_module_name& name, const isa::Hardware& hardware)
    : sc_module(name),
      clock_(hardware.clock_mhz),
      output_blocks_engine_(hardware.output_blocks_engine) {
  SC_METHOD(dispatch);
  sensitive << wake_;
  dont_initialize();
}

void Sequencer::run(const isa::Program& program, const sc_core::sc_time& delay) {
  program_ = &program;
  queues_ = Queues::deal(program, units_.size());
  due_ = ~std::uint64_t{0} >> (64 - units_.size());
  report_ = {.timeline = Timeline(program.instructions.size())};
  first_cycle_ = clock_.after(delay);
  wake_.notify(clock_.until(first_cycle_));
}

void Sequencer::retire(const Task& task) {
  task.record->end = clock_.now();
  if (on_retirement) on_retirement(task);
  queues_[task.core].retire(task.queue);
  --running_;
  due_ |= std::exchange(waiting_, 0);
  report_.cycles = task.record->end - first_cycle_;
  report_.dram_read_bytes += task.record->dram_read_bytes;
  report_.dram_write_bytes += task.record->dram_write_bytes;
  if (++report_.retired % kRetirementsPerProgress == 0 && on_progress) {
    on_progress(static_cast<double>(report_.retired) /
                static_cast<double>(report_.timeline.size()));
  }
  offer(task.core);
}

// A delta cycle later, every unit has made this cycle's retirements, in whatever order.
void Sequencer::offer(std::int32_t core) {
  due_ |= std::uint64_t{1} << core;
  wake_.notify(sc_core::SC_ZERO_TIME);
}

void Sequencer::fault(const Task& task, const Error& problem) {
  if (report_.fault) return;
  report_.fault = describe_instruction(*program_, task.index) + ": " + problem.what();
  report_.fault_grounds = problem.grounds();
}

void Sequencer::dispatch() {
  for (std::uint64_t due = std::exchange(due_, 0); due != 0; due &= due - 1) {
    const std::int32_t core = std::countr_zero(due);
    for (const isa::Queue queue : all_of<isa::Queue>()) {
      if (queues_[core].ready(queue)) start_ready(core, queue);
    }
  }
  if (running_ == 0) end();
}

bool Sequencer::waits_for_others(const isa::Instruction& instruction) {
  const bool waits = std::ranges::any_of(instruction.core_waits, [&](const isa::CoreWait& wait) {
    return queues_[wait.core].retired(wait.queue) < wait.count;
  });
  if (waits) waiting_ |= std::uint64_t{1} << instruction.core;
  return waits;
}

void Sequencer::start_ready(std::int32_t core, isa::Queue queue) {
  Unit& unit = *units_[core][queue];
  Queues& queues = queues_[core];
  while (!report_.fault) {
    const std::optional<int64_t> index = queues.ready(queue);
    if (!index || !unit.accepts(queue)) return;
    if (output_blocks_engine_ && !queues.has_engine_turn(queue, *index)) return;
    if (waits_for_others(program_->instructions[*index])) return;
    const isa::Operation& operation = program_->instructions[*index].operation;
    // An earlier instruction of its own queue may still be writing its indices.
    const auto* transfer = std::get_if<isa::Transfer>(&operation);
    if (transfer != nullptr && transfer->indices && !queues.idle(queue)) return;
    const int64_t cycle = clock_.now();
    Record& record = report_.timeline[*index];
    record = {.start = cycle};
    const Task task{*index, queue, &operation, &record, core};
    try {
      unit.start(task);
      queues.start(queue);
      ++running_;
    } catch (const Error& error) {
      fault(task, error);
    }
  }
}

void Sequencer::end() {
  if (!report_.fault && report_.retired < std::ssize(report_.timeline)) {
    report_.fault = "the program stalled: ";
    for (const Queues& queues : queues_) *report_.fault += queues.describe_blocked();
  }
  for (Record& record : report_.timeline) {
    for (int64_t* cycle : {&record.start, &record.end, &record.slice.span.begin,
                           &record.slice.span.end, &record.pad.span.begin, &record.pad.span.end}) {
      *cycle -= first_cycle_;
    }
  }
  queues_.clear();
  ended_.notify();
}

}  // namespace stridesim::models
