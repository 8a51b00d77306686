#include "models/memory/dram/channel.hpp"

#include <algorithm>
#include <cstdlib>

namespace stridesim::models::dram {

Channel::Channel(const isa::DramDevice& device, isa::AddressMap map, int64_t& activates)
    : device_(device),
      activates_(activates),
      decoder_(device, map),
      pitch_cycles_(decoder_.groups_in_turn() > 1 ? device.burst_cycles
                                                  : std::max(device.burst_cycles, device.tccd_l)),
      settled_lines_(
          std::max(decoder_.groups_in_turn(),
                   ceil_div(std::max(device.tccd_l, std::abs(device.twtr_l - device.twtr_s)),
                            device.burst_cycles))),
      bus_(device),
      banks_(device.ranks * device.bank_groups * device.banks_per_group) {
  for (int64_t index = 0; index < device.ranks; ++index) ranks_.emplace_back(device, index);
}

int64_t Channel::book(Run run, int64_t cycle) {
  if (follows_newest(run, cycle)) {
    newest_.run.lines += run.lines;
    return cycle_of(newest_, newest_.run.lines - 1);
  }
  int64_t latest = 0;
  while (run.lines > 0) {
    if (newest_.run.lines > 0) enter(newest_);
    newest_ = find_train(run, std::max(cycle, bus_.room_cycle() + 1));
    latest = std::max(latest, cycle_of(newest_, newest_.run.lines - 1));
    run.line += newest_.run.lines;
    run.lines -= newest_.run.lines;
  }
  return latest;
}

Command Channel::command_of(const Train& train, int64_t line) const {
  return {train.run.writes, train.at.rank, decoder_.group_after(train.at.group, line)};
}

int64_t Channel::cycle_of(const Train& train, int64_t line) const {
  return train.slot.cycle + line * device_.burst_cycles;
}

bool Channel::follows_newest(const Run& run, int64_t cycle) const {
  const auto& [before, at, slot] = newest_;
  const int64_t lines = before.lines + run.lines;
  return run.line == before.line + before.lines && run.writes == before.writes &&
         before.lines >= settled_lines_ && lines <= decoder_.lines_in_rows(before.line) &&
         bus_.is_last(slot) && cycle <= cycle_of(newest_, before.lines) &&
         cycle_of(newest_, lines - 1) < banks_[at.first_bank + at.group].open_until;
}

Channel::Train Channel::find_train(const Run& run, int64_t cycle) {
  const Location at = decoder_.locate(run.line);
  Train train{run, at, first_slot(at, {run.writes, at.rank, at.group}, cycle)};
  const int64_t lines = std::min(run.lines, decoder_.lines_in_rows(run.line));
  const bool all_follow =
      lines > 1 && pitch_cycles_ == device_.burst_cycles &&
      banks_keep_up(at, lines, train.slot.cycle) &&
      bus_.clears(command_of(train, lines - 1), cycle_of(train, lines - 1), train.slot.next_train);
  train.run.lines = all_follow ? lines : 1;
  return train;
}

void Channel::enter(const Train& train) {
  const int64_t lines = train.run.lines;
  const Command last = command_of(train, lines - 1);
  bus_.book(train.slot, {last.writes, last.rank, train.at.group}, last, lines);

  const int64_t burst_cycles = device_.burst_cycles;
  const int64_t recovery = last.writes ? device_.cwl + burst_cycles + device_.twr : device_.trtp;
  const int64_t mask = decoder_.group_mask();
  Bank* const banks = &banks_[train.at.first_bank];
  const int64_t end = last.group - std::min(lines, decoder_.groups_in_turn());
  int64_t cycle = cycle_of(train, lines - 1);
  for (int64_t group = last.group; group != end; --group, cycle -= burst_cycles) {
    Bank& bank = banks[group & mask];
    bank.access_cycle = cycle;
    bank.precharge_cycle = std::max(bank.precharge_cycle, cycle + recovery);
  }
}

BusCalendar::Slot Channel::first_slot(const Location& at, Command command, int64_t cycle) {
  Bank& bank = banks_[at.first_bank + at.group];
  Rank& rank = ranks_[at.rank];
  while (true) {
    if (!bank.serves(at.row, cycle)) {
      rank.forget_before(bus_.room_cycle());
      rank.open(bank, at.group, at.row, cycle);
      ++activates_;
    }
    const BusCalendar::Slot slot = bus_.find(command, std::max(cycle, bank.access_cycle));
    if (slot.cycle < bank.open_until) return slot;
    cycle = bank.open_until;  // A refresh closes the row first.
  }
}

bool Channel::banks_keep_up(const Location& at, int64_t lines, int64_t cycle) const {
  const int64_t last_cycle = cycle + (lines - 1) * device_.burst_cycles;
  const Bank* const banks = &banks_[at.first_bank];
  const int64_t end = at.group + std::min(lines, decoder_.groups_in_turn());
  for (int64_t group = at.group; group != end; ++group, cycle += device_.burst_cycles) {
    const Bank& bank = banks[group & decoder_.group_mask()];
    if (!bank.serves(at.row, last_cycle) || bank.access_cycle > cycle) return false;
  }
  return true;
}

}  // namespace stridesim::models::dram
