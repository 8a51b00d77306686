#include "compiler/cost/progress.hpp"

namespace stridesim::compiler {
namespace {

// Loads cannot run ahead into all the free SRAM. It is in pieces, and the steps on the way hold
// buffers that no load fills.
constexpr double kUsableShare = 0.9;

// A large slot may find no such piece, so a plan that counts on loading ahead should have small
// ones.
constexpr double kLateSlotChance = 0.1;

// Loads that run ahead hold up a step's stores, and so its unit, for most of their time.
constexpr double kStoreDelayShare = 0.7;

/// When so much of the latest result is in place.
double written(const Progress& progress, const FirstNeed& need) {
  return progress.done - progress.writing.left_after(need) * (progress.worked - progress.begun);
}

/// When the memory can begin on the next step's loads.
double memory_start(const Progress& now, const StepCost& next, const Handover& handover,
                    const Machine& machine) {
  const int64_t free_bytes = handover.spare_bytes - now.busy_bytes - next.unloaded_bytes;
  const double ahead_bytes = kUsableShare * as_real(free_bytes) - as_real(next.slot_bytes);
  // A step without loads leaves that room to those of later steps.
  const double cycles_per_byte =
      next.load_cycles_per_byte > 0 ? next.load_cycles_per_byte : machine.cycles_per_byte;
  double start =
      std::max(now.memory_free, now.worked - std::max(ahead_bytes, 0.0) * cycles_per_byte);
  if (next.loads_input && handover.reads_latest) {
    start = std::max(start, written(now, next.need) - next.before_input_cycles);
  }
  if (now.stores && start < now.worked) start += kStoreDelayShare * (now.worked - start);
  return start;
}

/// When the next step's unit can begin. Each wait for an input is as good as a late start.
double unit_start(const Progress& now, const StepCost& next, const Handover& handover) {
  const double cycles = next.timing.unit_to_unit;
  double ready = handover.reads_latest ? written(now, next.need) : now.begun;
  // To work beside the latest step, it needs room beside all that step's buffers.
  const int64_t taken_bytes = next.worker == now.worker ? now.busy_bytes : now.buffer_bytes;
  const bool has_room = handover.spare_bytes >= taken_bytes + next.unloaded_bytes &&
                        (next.worker == now.worker || !handover.may_replace_input);
  if (!has_room) ready = std::max(ready, now.worked);

  const double start =
      std::max({now.worker_free[next.worker], ready, ready + next.after_input_cycles - cycles});
  if (!handover.reads_latest) return start;
  return std::max(start, now.done + next.first_input_cycles - (1 - next.last_share) * cycles);
}

}  // namespace

Progress Progress::after(const StepCost& next, const Handover& handover,
                         const Machine& machine) const {
  const Timing& timing = next.timing;
  const double start = unit_start(*this, next, handover);
  const double loads_start = memory_start(*this, next, handover, machine);
  const double end = std::max(start + timing.unit_to_unit, loads_start + timing.memory_to_unit);
  Progress result = *this;
  result.worker_free[next.worker] = end;
  result.memory_free =
      std::max(loads_start + timing.memory_to_memory, start + timing.unit_to_memory);
  const double slot_cycles = static_cast<double>(next.slot_bytes) * next.load_cycles_per_byte;
  result.penalty +=
      next.charge.penalty + kLateSlotChance * std::clamp(worked - loads_start, 0.0, slot_cycles);
  result.begun = std::min(end - timing.unit_to_unit, std::max(start, loads_start));
  result.worked = std::max(worked, end);
  result.done = std::max({done, end + next.tail_cycles,
                          next.stores ? result.memory_free + machine.latency_cycles : 0});
  result.writing = next.writing;
  result.worker = next.worker;
  result.stores = next.stores;
  result.buffer_bytes = next.buffer_bytes;
  result.busy_bytes = next.busy_bytes;
  return result;
}

}  // namespace stridesim::compiler
