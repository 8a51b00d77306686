#pragma once

#include <array>
#include <vector>

#include "isa/hardware/dram_device.hpp"

namespace stridesim::models::dram {

/// What decides how closely one read or write command may follow another.
struct Command {
  bool writes = false;
  int64_t rank = 0;
  int64_t group = 0;
};

/// The read and write commands booked on a channel. A booking never moves, but a later one may
/// take a gap before it. Commands that follow back to back are kept as one train.
class BusCalendar {
 public:
  struct Slot {
    int64_t cycle = 0;
    std::size_t next_train = 0;
  };

  explicit BusCalendar(const isa::DramDevice& device);

  /// The first slot for `command` from `cycle` on.
  Slot find(Command command, int64_t cycle) const;

  /// Whether `command` may issue in `cycle`, given the trains from `next_train` on.
  bool clears(Command command, int64_t cycle, std::size_t next_train) const;

  bool is_last(Slot slot) const { return slot.next_train == trains_.size(); }

  /// Books `lines` commands back to back, from `first` to `last`.
  void book(Slot slot, Command first, Command last, int64_t lines);

  /// The cycle from which the controller's queue has room for another line.
  int64_t room_cycle() const { return room_cycle_; }

 private:
  struct Train {
    int64_t first_cycle = 0;
    int64_t last_cycle = 0;
    Command first;
    Command last;
  };

  struct Gaps {
    int64_t other_rank = 0;
    int64_t other_group = 0;
    int64_t same_group = 0;
  };

  int64_t gap(Command before, Command after) const;
  int64_t slack(Command before, Command after) const;
  bool joins(const Train& before, const Train& after) const;
  void advance_queue(int64_t lines);

  int64_t burst_cycles_;
  int64_t rank_switches_;
  int64_t owed_cycles_ = 0;  ///< By which commands in gaps have delayed those after them.
  std::array<std::array<Gaps, 2>, 2> gaps_;  ///< By whether the earlier and the later one write.
  int64_t longest_gap_ = 0;
  std::vector<Train> trains_;  ///< In order of time.

  int64_t free_entries_;
  int64_t room_cycle_ = -1;
  std::size_t room_train_ = 0;  ///< No train before this one ends after room_cycle_.
};

}  // namespace stridesim::models::dram
