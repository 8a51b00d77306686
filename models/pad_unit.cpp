#include "models/pad_unit.hpp"

#include <algorithm>

namespace stridesim::models {

PadUnit::PadUnit(const sc_core::sc_module_name& name, Sram& sram) : sc_module(name), sram_(sram) {
  in.bind(*this);
}

// Padding needs no answer from the memory, so it is written while the request is still on its way.
Written PadUnit::write(const Packet& packet, const Words& words) {
  packet.write_to(sram_.bytes());
  const int64_t turn = std::max(port_.free(), packet.set_up);
  const int64_t pad_cycles = packet.work.pad_cycles;
  Span padding;
  if (pad_cycles > 0) padding = port_.write({{.begin = std::max(turn, free_)}, pad_cycles});

  Written written{port_.write(words)};
  written.late_cycles =
      std::max<int64_t>(0, written.words.end - std::max(turn, packet.arrival.end));
  if (pad_cycles > 0) {
    const int64_t delay_cycles = std::min(written.late_cycles, padding.end - turn);
    packet.record.pad.add(padding, pad_cycles, delay_cycles);
    written.late_cycles -= delay_cycles;
    free_ = padding.end;
  }
  return written;
}

}  // namespace stridesim::models
