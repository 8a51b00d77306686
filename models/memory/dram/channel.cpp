#include "models/memory/dram/channel.hpp"

#include <algorithm>

namespace stridesim::models::dram {

Channel::Channel(const isa::DramDevice& device, isa::AddressMap map)
    : device_(device),
      decoder_(device, map),
      pitch_cycles_(decoder_.groups_in_turn() > 1 ? device.burst_cycles
                                                  : std::max(device.burst_cycles, device.tccd_l)),
      bus_(device),
      banks_(device.ranks * device.bank_groups * device.banks_per_group) {
  for (int64_t index = 0; index < device.ranks; ++index) ranks_.emplace_back(device, index);
}

int64_t Channel::book(Run run, int64_t cycle) {
  int64_t latest = 0;
  while (run.lines > 0) {
    const Booked booked = book_train(run, std::max(cycle, bus_.room_cycle() + 1));
    latest = std::max(latest, booked.last_cycle);
    run.line += booked.lines;
    run.lines -= booked.lines;
  }
  return latest;
}

Channel::Booked Channel::book_train(const Run& run, int64_t cycle) {
  const Location at = decoder_.locate(run.line);
  const Command first{run.writes, at.rank, at.group};
  const BusCalendar::Slot slot = first_slot(at, first, cycle);

  int64_t lines = std::min(run.lines, decoder_.lines_in_rows(run.line));
  Command last{run.writes, at.rank, decoder_.group_after(at.group, lines - 1)};
  int64_t last_cycle = slot.cycle + (lines - 1) * device_.burst_cycles;
  if (lines == 1 || pitch_cycles_ > device_.burst_cycles || !banks_keep_up(at, lines, slot.cycle) ||
      !bus_.clears(last, last_cycle, slot.next_train)) {
    lines = 1;
    last = first;
    last_cycle = slot.cycle;
  }
  bus_.book(slot, first, last, lines);
  note_accesses(at, last, lines, last_cycle);
  return {lines, last_cycle};
}

void Channel::note_accesses(const Location& at, Command last, int64_t lines, int64_t cycle) {
  const int64_t burst_cycles = device_.burst_cycles;
  const int64_t recovery = last.writes ? device_.cwl + burst_cycles + device_.twr : device_.trtp;
  const int64_t mask = decoder_.group_mask();
  Bank* const banks = &banks_[at.first_bank];
  const int64_t end = last.group - std::min<int64_t>(lines, decoder_.groups_in_turn());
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
    }
    const BusCalendar::Slot slot = bus_.find(command, std::max(cycle, bank.access_cycle));
    if (slot.cycle < bank.open_until) return slot;
    cycle = bank.open_until;  // A refresh closes the row first.
  }
}

bool Channel::banks_keep_up(const Location& at, int64_t lines, int64_t cycle) const {
  const int64_t last_cycle = cycle + (lines - 1) * device_.burst_cycles;
  const Bank* const banks = &banks_[at.first_bank];
  const int64_t end = at.group + std::min<int64_t>(lines, decoder_.groups_in_turn());
  for (int64_t group = at.group; group != end; ++group, cycle += device_.burst_cycles) {
    const Bank& bank = banks[group & decoder_.group_mask()];
    if (!bank.serves(at.row, last_cycle) || bank.access_cycle > cycle) return false;
  }
  return true;
}

}  // namespace stridesim::models::dram
