#pragma once

#include <bit>

#include "isa/hardware/dram_device.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::models::dram {

/// Where a line of a channel lies.
struct Location {
  int64_t rank = 0;
  int64_t group = 0;
  int64_t first_bank = 0;  ///< Counted over the channel; adding a group gives that group's bank.
  int64_t row = 0;
};

/// From the top bit down, a line's number holds its row, rank and bank, then its bank group and
/// column in either order.
class AddressDecoder {
 public:
  AddressDecoder(const isa::DramDevice& device, isa::AddressMap map) {
    const bool group_is_low = map == isa::AddressMap::bankgroup_low;
    const int64_t columns = device.row_bytes / device.line_bytes;
    const int64_t lines_in_banks = columns * device.bank_groups;
    group_ = {group_is_low ? 1 : columns, device.bank_groups};
    rank_and_bank_ = {lines_in_banks, device.ranks * device.banks_per_group};
    rank_ = {lines_in_banks * device.banks_per_group, device.ranks};
    row_shift_ = bits(lines_in_banks * device.banks_per_group * device.ranks);
    groups_ = device.bank_groups;
    groups_in_turn_ = group_is_low ? device.bank_groups : 1;
    lines_in_rows_ = columns * groups_in_turn_;
  }

  Location locate(int64_t line) const {
    return {.rank = rank_.of(line),
            .group = group_.of(line),
            .first_bank = rank_and_bank_.of(line) * groups_,
            .row = line >> row_shift_};
  }

  /// How many bank groups consecutive lines take in turn.
  int64_t groups_in_turn() const { return groups_in_turn_; }

  /// The group of the line that is `lines` after one in `group`, within the same rows.
  int64_t group_after(int64_t group, int64_t lines) const {
    return (group + (lines & (groups_in_turn_ - 1))) & group_.mask;
  }

  /// Bank groups are numbered within this mask.
  int64_t group_mask() const { return group_.mask; }

  /// How many lines from `line` on stay in the same row of those groups.
  int64_t lines_in_rows(int64_t line) const {
    return lines_in_rows_ - (line & (lines_in_rows_ - 1));
  }

 private:
  static int bits(int64_t count) { return std::countr_zero(static_cast<std::uint64_t>(count)); }

  /// Some bits of a line's number.
  struct Field {
    Field() = default;

    /// It has `count` values, and moves to the next every `lines` lines.
    Field(int64_t lines, int64_t count) : shift(bits(lines)), mask(count - 1) {}

    int64_t of(int64_t line) const { return (line >> shift) & mask; }

    int shift = 0;
    int64_t mask = 0;
  };

  Field group_;
  Field rank_and_bank_;
  Field rank_;
  int row_shift_;
  int64_t groups_;
  int64_t groups_in_turn_;
  int64_t lines_in_rows_;
};

}  // namespace stridesim::models::dram
