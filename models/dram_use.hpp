#pragma once

#include <tlm>

#include "models/memory/timing.hpp"

namespace stridesim::models {

/// Where the memory model notes what a request made the DRAM do. Other targets ignore it.
struct DramUseExtension : tlm::tlm_extension<DramUseExtension> {
  tlm::tlm_extension_base* clone() const override { return new DramUseExtension(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const DramUseExtension&>(other);
  }

  DramUse use;
};

}  // namespace stridesim::models
