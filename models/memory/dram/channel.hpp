#pragma once

#include <vector>

#include "models/memory/dram/address_map.hpp"
#include "models/memory/dram/bus_calendar.hpp"
#include "models/memory/dram/rank.hpp"

namespace stridesim::models::dram {

/// Consecutive lines of one channel.
struct Run {
  bool writes = false;
  int64_t line = 0;
  int64_t lines = 0;
};

/// The ranks, banks and bus of one channel. It gives each line the earliest command that the
/// device's timing allows beside those already booked.
class Channel {
 public:
  /// It counts the rows that it opens in `activates`. That and `device` must outlive the channel.
  Channel(const isa::DramDevice& device, isa::AddressMap map, int64_t& activates);

  /// Books the run from `cycle` on, and gives the cycle of its latest command.
  int64_t book(Run run, int64_t cycle);

  int64_t bank_of(int64_t line) const {
    const Location at = decoder_.locate(line);
    return at.first_bank + at.group;
  }

  /// The cycles from one command to the next in a long run.
  int64_t pitch_cycles() const { return pitch_cycles_; }

 private:
  /// Lines whose commands issue back to back.
  struct Train {
    Run run;
    Location at;
    BusCalendar::Slot slot;
  };

  /// The run's first line, and the rest of its rows too if they can follow back to back.
  Train find_train(const Run& run, int64_t cycle);
  /// Whether `find_train` would put all of the run right behind the newest train.
  bool follows_newest(const Run& run, int64_t cycle) const;
  /// Enters a train on the bus and in its banks.
  void enter(const Train& train);
  Command command_of(const Train& train, int64_t line) const;
  int64_t cycle_of(const Train& train, int64_t line) const;
  BusCalendar::Slot first_slot(const Location& at, Command command, int64_t cycle);
  bool banks_keep_up(const Location& at, int64_t lines, int64_t cycle) const;

  const isa::DramDevice& device_;
  int64_t& activates_;
  AddressDecoder decoder_;
  int64_t pitch_cycles_;
  /// A train so long has been to each of its banks, and outlasts what those before it can delay.
  int64_t settled_lines_;
  BusCalendar bus_;
  std::vector<Rank> ranks_;
  std::vector<Bank> banks_;
  Train newest_;  ///< Not yet entered, since a stream of requests only makes it longer.
};

}  // namespace stridesim::models::dram
