#pragma once

#include <algorithm>
#include <vector>

#include "models/memory/dram/channel.hpp"

namespace stridesim::models::dram {

/// The policy of one channel: reads go first, and writes go in batches, because turning the bus
/// around is slow.
class Controller {
 public:
  /// `device` and `activates` must outlive the controller.
  Controller(const isa::DramDevice& device, isa::AddressMap map, int64_t& activates)
      : device_(device), channel_(device, map, activates) {}

  /// The cycle in which the run's last data has crossed the bus.
  int64_t answer(const Run& run, int64_t arrival);

 private:
  /// Writes that are handed to the banks together.
  struct Batch {
    int64_t start = 0;
    int64_t lines = 0;
    int64_t last_bank = -1;
    int64_t streak = 0;      ///< Its latest lines that all went to that bank.
    bool overflows = false;  ///< Some bank's queue.
  };

  // These give the cycle of the run's latest command.
  int64_t read(const Run& run, int64_t cycle);
  int64_t write(Run run, int64_t cycle);
  int64_t join_batch(const Run& run, int64_t cycle);
  int64_t hold(const Run& run, int64_t cycle);

  void start_batch(int64_t cycle);

  /// Books the held writes as one batch.
  void drain(int64_t cycle);

  int64_t idle_cycle() const { return std::max(last_read_, last_write_); }

  const isa::DramDevice& device_;
  Channel channel_;
  int64_t last_read_ = 0;  ///< The latest command of each kind that is booked.
  int64_t last_write_ = 0;
  Batch batch_;  ///< The latest.

  std::vector<Run> held_;  ///< Writes that wait for reads to end.
  int64_t held_lines_ = 0;
  int64_t held_ready_ = 0;  ///< When they became enough for a batch.
};

}  // namespace stridesim::models::dram
