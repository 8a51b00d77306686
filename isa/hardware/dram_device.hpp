#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/integers.hpp"

namespace stridesim::isa {

/// The power of one rank, in mW, in each of JEDEC's IDD measurements, summed over its supplies.
struct DramPower {
  double idd0_mw = 0;   ///< Opening and closing rows of one bank.
  double idd2n_mw = 0;  ///< Precharge standby.
  double idd3n_mw = 0;  ///< Active standby.
  double idd4r_mw = 0;  ///< Reading without a pause.
  double idd4w_mw = 0;
  double idd5_mw = 0;  ///< Refreshing all banks without a pause.
  double idd6_mw = 0;  ///< Self-refresh.

  // The drivers and termination that those leave out.
  double read_io_pj_per_bit = 0;
  double write_io_pj_per_bit = 0;

  bool operator==(const DramPower&) const = default;
};

/// One channel of a DRAM and its controller. Times are in the DRAM's clock cycles; docs/hardware.md
/// explains each member.
struct DramDevice {
  /// The value of `memory.device` that gives this device with no file at hand: a shipped name, or
  /// the whole description on one line.
  std::string text;

  int64_t clock_mhz = 0;

  int64_t ranks = 0;
  int64_t bank_groups = 0;
  int64_t banks_per_group = 0;
  int64_t row_bytes = 0;
  int64_t line_bytes = 0;
  int64_t burst_cycles = 0;

  int64_t cl = 0;
  int64_t cwl = 0;
  int64_t trcd = 0;
  int64_t trp = 0;
  int64_t tras = 0;
  int64_t trtp = 0;
  int64_t twr = 0;
  int64_t tccd_l = 0;
  int64_t trrd_s = 0;
  int64_t trrd_l = 0;
  int64_t tfaw = 0;
  int64_t twtr_s = 0;
  int64_t twtr_l = 0;
  int64_t trtrs = 0;
  int64_t trfc = 0;
  int64_t trefi = 0;

  int64_t queue_lines = 0;
  int64_t bank_queue_lines = 0;
  int64_t write_buffer_lines = 0;
  int64_t write_batch_lines = 0;

  std::optional<DramPower> power;

  bool operator==(const DramDevice&) const = default;
};

/// From a shipped name, a YAML file's path, or a DramDevice::text. "none" gives no device.
std::optional<DramDevice> load_dram_device(std::string_view source);

const std::optional<DramDevice>& default_dram_device();

}  // namespace stridesim::isa
