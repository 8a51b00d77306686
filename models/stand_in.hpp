#pragma once

#include <tlm>

#include "base/integers.hpp"

namespace stridesim::models {

/// Marks a request whose address or length is data: a row that an index names, or weights that are
/// compressed. The memory model moves the payload's bytes, but times a stand-in, so that no cycle
/// depends on a value. Other targets ignore it.
struct StandIn : tlm::tlm_extension<StandIn> {
  StandIn(int64_t shift, int64_t length) : shift_bytes(shift), bytes(length) {}

  tlm::tlm_extension_base* clone() const override { return new StandIn(shift_bytes, bytes); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const StandIn&>(other);
  }

  int64_t shift_bytes;  ///< From the stand-in to the true address.
  int64_t bytes;        ///< 0 for a part of a request whose last payload is timed for the whole.
};

/// The bytes of memory that a payload is timed at.
struct TimedBytes {
  explicit TimedBytes(const tlm::tlm_generic_payload& payload)
      : address(static_cast<int64_t>(payload.get_address())), count(payload.get_data_length()) {
    if (const auto* stand_in = payload.get_extension<StandIn>()) {
      address -= stand_in->shift_bytes;
      count = stand_in->bytes;
    }
  }

  int64_t address;
  int64_t count;
};

}  // namespace stridesim::models
