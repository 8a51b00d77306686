#include "models/memory/dram/controller.hpp"

#include <algorithm>

namespace stridesim::models::dram {

int64_t Controller::answer(const Run& run, int64_t arrival) {
  const int64_t cycle = arrival + 1;  // Entering the queue takes a cycle.
  if (!held_.empty() && idle_cycle() < cycle) drain(std::max(idle_cycle(), held_ready_));
  const int64_t data_delay = (run.writes ? device_.cwl : device_.cl) + device_.burst_cycles;
  return (run.writes ? write(run, cycle) : read(run, cycle)) + data_delay;
}

int64_t Controller::read(const Run& run, int64_t cycle) {
  const int64_t command = channel_.book(run, std::max(cycle, last_write_));
  last_read_ = std::max(last_read_, command);
  return command;
}

// A run is cut where its lines, sent one by one, would change what the controller does.
int64_t Controller::write(Run run, int64_t cycle) {
  int64_t latest = 0;
  while (run.lines > 0) {
    const bool holds = !held_.empty() || last_read_ >= cycle;
    if (!holds && cycle > batch_.start && batch_.lines >= device_.write_batch_lines)
      start_batch(cycle);
    const int64_t gathered = holds ? held_lines_ : batch_.lines;
    Run part = run;
    for (const int64_t threshold : {device_.write_buffer_lines, device_.write_batch_lines}) {
      if (gathered < threshold) part.lines = std::min(part.lines, threshold - gathered);
    }
    latest = std::max(latest, holds ? hold(part, cycle) : join_batch(part, cycle));
    run.line += part.lines;
    run.lines -= part.lines;
  }
  return latest;
}

// A batch waits for the one before, unless that overflows a bank's queue. Then it is still being
// handed over while that queue empties, and newer writes go with it.
void Controller::start_batch(int64_t cycle) {
  const int64_t overlap = batch_.overflows ? device_.bank_queue_lines * device_.tccd_l : 0;
  batch_ = {.start = std::max(cycle, last_write_ - overlap)};
}

int64_t Controller::join_batch(const Run& run, int64_t cycle) {
  const int64_t bank = channel_.bank_of(run.line + run.lines - 1);
  const bool one_bank = run.lines == 1 || channel_.bank_of(run.line + run.lines - 2) == bank;
  batch_.streak = one_bank ? (bank == batch_.last_bank ? batch_.streak : 0) + run.lines : 1;
  batch_.last_bank = bank;
  batch_.overflows = batch_.overflows || batch_.streak > device_.bank_queue_lines;

  batch_.lines += run.lines;
  if (batch_.lines >= device_.write_buffer_lines) batch_.start = std::min(batch_.start, cycle);
  const int64_t command = channel_.book(run, std::max(cycle, batch_.start));
  last_write_ = std::max(last_write_, command);
  return command;
}

// The answer is due before the batch is booked, so it assumes that the batch runs at full speed.
int64_t Controller::hold(const Run& run, int64_t cycle) {
  if (held_lines_ < device_.write_batch_lines) held_ready_ = cycle;
  held_.push_back(run);
  held_lines_ += run.lines;
  const int64_t start = std::max(cycle, idle_cycle());
  if (held_lines_ < device_.write_buffer_lines)
    return start + held_lines_ * channel_.pitch_cycles();
  drain(start);
  return last_write_;
}

void Controller::drain(int64_t cycle) {
  for (const Run& run : held_) last_write_ = std::max(last_write_, channel_.book(run, cycle));
  batch_ = {.start = cycle, .lines = held_lines_};
  held_.clear();
  held_lines_ = 0;
}

}  // namespace stridesim::models::dram
