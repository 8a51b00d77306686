#pragma once

#include "models/load_stream.hpp"
#include "models/sram.hpp"

namespace stridesim::models {

/// Owns the load stream's SRAM port. It writes the fill value where a transfer's windows leave its
/// source, and the words behind that padding wait meanwhile.
class PadUnit : public sc_core::sc_module, private WordInput {
 public:
  sc_core::sc_export<WordInput> in{"in"};

  PadUnit(const sc_core::sc_module_name& name, Sram& sram);

  /// Loads and moves take turns. A move has the unit for `span`, which begins at `free` or later.
  int64_t free() const { return free_; }
  void lend(Span span) { free_ = span.end; }

 private:
  Written write(const Packet& packet, const Words& words) override;

  Sram& sram_;
  WritePort port_;
  int64_t free_ = 0;
};

}  // namespace stridesim::models
