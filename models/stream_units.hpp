#pragma once

#include <vector>

#include "isa/cost/cost.hpp"
#include "isa/program/transfer.hpp"
#include "models/rules/padding.hpp"
#include "models/rules/server.hpp"
#include "models/sram.hpp"
#include "models/unit.hpp"

// The two units that loads and moves pass through. Each serves one transfer at a time.
namespace stridesim::models {

/// Turns a transfer's windows into strided descriptors, and passes the bytes that they keep.
class SliceUnit : public sc_core::sc_module {
 public:
  SliceUnit(const sc_core::sc_module_name& name, const isa::Hardware& hardware)
      : sc_module(name), hardware_(hardware) {}

  struct Plan {
    std::vector<StridedCopy> descriptors;
    int64_t end = 0;  ///< The cycle in which the unit has passed the last byte.
  };

  Plan take(const isa::Transfer& transfer, int64_t cycle) {
    return {isa::descriptors(transfer),
            server_.serve(cycle, isa::slice_cycles(transfer, hardware_))};
  }

 private:
  const isa::Hardware& hardware_;
  Server server_;
};

/// Writes the fill value where a transfer's windows leave its source.
class PadUnit : public sc_core::sc_module {
 public:
  PadUnit(const sc_core::sc_module_name& name, const Wiring& wiring)
      : sc_module(name), wiring_(wiring) {}

  /// Gives the cycle in which the unit is done with the transfer.
  int64_t take(const isa::Transfer& transfer, int64_t cycle) {
    return server_.serve(cycle, isa::pad_cycles(transfer, wiring_.hardware));
  }

  void fill(const isa::Transfer& transfer) const {
    if (wiring_.mode == Mode::values) write_padding(transfer, wiring_.sram.bytes());
  }

 private:
  Wiring wiring_;
  Server server_;
};

}  // namespace stridesim::models
