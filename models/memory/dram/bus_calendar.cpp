#include "models/memory/dram/bus_calendar.hpp"

#include <algorithm>

namespace stridesim::models::dram {
namespace {

/// Past trains are dropped this many at a time.
constexpr std::size_t kStaleTrains = 64;

}  // namespace

BusCalendar::BusCalendar(const isa::DramDevice& device)
    : burst_cycles_(device.burst_cycles),
      rank_switches_(2 * device.trtrs),
      free_entries_(device.queue_lines + device.bank_queue_lines - 1) {
  const int64_t burst = device.burst_cycles;
  const int64_t same_group = std::max(burst, device.tccd_l);
  const int64_t to_write = std::max<int64_t>(1, device.cl + burst + device.trtrs - device.cwl);
  const int64_t written = device.cwl + burst;
  gaps_[0][0] = {burst + device.trtrs, burst, same_group};
  gaps_[0][1] = {to_write, to_write, to_write};
  gaps_[1][0] = {std::max<int64_t>(1, written + device.trtrs - device.cl), written + device.twtr_s,
                 written + device.twtr_l};
  gaps_[1][1] = {burst, burst, same_group};
  for (const auto& row : gaps_) {
    for (const Gaps& gaps : row) {
      longest_gap_ = std::max({longest_gap_, gaps.other_rank, gaps.other_group, gaps.same_group});
    }
  }
}

int64_t BusCalendar::gap(Command before, Command after) const {
  const Gaps& gaps = gaps_[before.writes ? 1 : 0][after.writes ? 1 : 0];
  if (before.rank != after.rank) return gaps.other_rank;
  return before.group == after.group ? gaps.same_group : gaps.other_group;
}

// A controller fits a read of another rank between two that tCCD_L holds apart, and stretches them
// by the two rank switches. Bookings cannot move, so the end of the calendar pays instead.
int64_t BusCalendar::slack(Command before, Command after) const {
  return before.rank != after.rank && !before.writes && !after.writes ? rank_switches_ : 0;
}

BusCalendar::Slot BusCalendar::find(Command command, int64_t cycle) const {
  const Train* const begin = trains_.data();
  const Train* const end = begin + trains_.size();
  const int64_t out_of_reach = cycle - longest_gap_ - owed_cycles_;
  const Train* next = end;
  while (next != begin && next[-1].last_cycle > out_of_reach) --next;
  for (; next != end; ++next) {
    if (cycle < next->first_cycle && clears(command, cycle, next - begin)) break;
    const int64_t owed = next + 1 == end ? owed_cycles_ : 0;
    cycle = std::max(cycle, next->last_cycle + gap(next->last, command) + owed);
  }
  return {cycle, static_cast<std::size_t>(next - begin)};
}

bool BusCalendar::clears(Command command, int64_t cycle, std::size_t next_train) const {
  for (std::size_t i = next_train; i < trains_.size(); ++i) {
    const int64_t distance = trains_[i].first_cycle - cycle;
    if (distance >= longest_gap_) break;
    if (distance + slack(command, trains_[i].first) < gap(command, trains_[i].first)) return false;
  }
  return true;
}

bool BusCalendar::joins(const Train& before, const Train& after) const {
  return before.last_cycle + burst_cycles_ == after.first_cycle &&
         before.last.writes == after.first.writes && before.last.rank == after.first.rank;
}

void BusCalendar::book(Slot slot, Command first, Command last, int64_t lines) {
  const Train train{slot.cycle, slot.cycle + (lines - 1) * burst_cycles_, first, last};
  const auto next = trains_.begin() + static_cast<std::ptrdiff_t>(slot.next_train);
  if (next == trains_.end()) {
    owed_cycles_ = 0;
  } else {
    owed_cycles_ +=
        std::max<int64_t>(0, train.last_cycle + gap(last, next->first) - next->first_cycle);
  }
  if (next != trains_.begin() && joins(next[-1], train)) {
    next[-1].last_cycle = train.last_cycle;
    next[-1].last = last;
  } else {
    trains_.insert(next, train);
  }
  advance_queue(lines);
}

// A line leaves the queue when its command issues, so a full queue has room again at the earliest
// command that is still in it.
void BusCalendar::advance_queue(int64_t lines) {
  const int64_t spare = std::min(lines, free_entries_);
  free_entries_ -= spare;
  for (lines -= spare; lines > 0;) {
    while (trains_[room_train_].last_cycle <= room_cycle_) ++room_train_;
    const Train& train = trains_[room_train_];
    const int64_t from = std::max(
        train.first_cycle, room_cycle_ + (room_cycle_ < train.first_cycle ? 0 : burst_cycles_));
    room_cycle_ = from + (lines - 1) * burst_cycles_;
    if (room_cycle_ <= train.last_cycle) break;
    lines -= (train.last_cycle - from) / burst_cycles_ + 1;
    room_cycle_ = train.last_cycle;
  }
  if (room_train_ > kStaleTrains && trains_[kStaleTrains].last_cycle + longest_gap_ < room_cycle_) {
    trains_.erase(trains_.begin(), trains_.begin() + kStaleTrains);
    room_train_ -= kStaleTrains;
  }
}

}  // namespace stridesim::models::dram
