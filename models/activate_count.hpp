#pragma once

#include <tlm>

#include "base/integers.hpp"

namespace stridesim::models {

/// Where the memory model notes the DRAM rows that it opened while it booked a request. Other
/// targets ignore it.
struct ActivateCount : tlm::tlm_extension<ActivateCount> {
  tlm::tlm_extension_base* clone() const override { return new ActivateCount(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const ActivateCount&>(other);
  }

  int64_t activates = 0;
};

}  // namespace stridesim::models
