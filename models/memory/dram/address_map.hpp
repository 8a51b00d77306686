#pragma once

#include <bit>

#include "isa/dram_device.hpp"
#include "isa/hardware.hpp"

namespace stridesim::models::dram {

/// Where a line of a channel lies.
struct Location {
  int rank = 0;
  int group = 0;
  int64_t first_bank = 0;  ///< Counted over the channel; adding a group gives that group's bank.
  int64_t row = 0;
};

/// From the top bit down, a line's number holds its row, rank and bank, then its bank group and
/// column in either order.
class AddressDecoder {
 public:
  AddressDecoder(const isa::DramDevice& device, isa::AddressMap map)
      : group_bits_(bits(device.bank_groups)),
        bank_bits_(bits(device.banks_per_group)),
        rank_bits_(bits(device.ranks)),
        column_bits_(bits(device.row_bytes / device.line_bytes)),
        group_is_low_(map == isa::AddressMap::bankgroup_low) {}

  Location locate(int64_t line) const {
    const int64_t upper = line >> (column_bits_ + group_bits_);
    return {
        .rank = static_cast<int>(low(upper >> bank_bits_, rank_bits_)),
        .group = static_cast<int>(low(group_is_low_ ? line : line >> column_bits_, group_bits_)),
        .first_bank = low(upper, bank_bits_ + rank_bits_) << group_bits_,
        .row = upper >> (bank_bits_ + rank_bits_)};
  }

  /// How many bank groups consecutive lines take in turn.
  int groups_in_turn() const { return group_is_low_ ? 1 << group_bits_ : 1; }

  /// The group of the line that is `lines` after one in `group`, within the same rows.
  int group_after(int group, int64_t lines) const {
    return group_is_low_ ? static_cast<int>(low(group + lines, group_bits_)) : group;
  }

  /// How many lines from `line` on stay in the same row of those groups.
  int64_t lines_in_rows(int64_t line) const {
    const int width = column_bits_ + (group_is_low_ ? group_bits_ : 0);
    return (int64_t{1} << width) - low(line, width);
  }

 private:
  static int bits(int64_t count) { return std::countr_zero(static_cast<std::uint64_t>(count)); }
  static int64_t low(int64_t value, int width) { return value & ((int64_t{1} << width) - 1); }

  int group_bits_;
  int bank_bits_;
  int rank_bits_;
  int column_bits_;
  bool group_is_low_;
};

}  // namespace stridesim::models::dram
