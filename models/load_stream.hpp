#pragma once

#include <span>
#include <systemc>

#include "models/rules/realigner.hpp"
#include "models/rules/run_writer.hpp"
#include "models/timeline.hpp"

// What the DMA, the slice unit and the pad unit hand each other. Each call books a whole request
// and answers with its time, as a TLM-2.0 call does, so that no unit needs a clock.
namespace stridesim::models {

/// An answered request of a load, with the padding before it.
struct Packet {
  const StreamWork& work;
  Arrival arrival;
  int64_t set_up = 0;      ///< When its transfer's first descriptor was ready.
  bool is_sliced = false;  ///< Otherwise it passes the slice unit by, at the DMA's own width.
  Record& record;

  std::span<const Run> runs;  ///< None when timing-only.
  const std::byte* data = nullptr;
  const RunWriter& writer;

  void write_to(std::span<std::byte> sram) const {
    for (const Run& run : runs) writer.write(run, data, sram.data());
  }
};

class PacketInput : public virtual sc_core::sc_interface {
 public:
  /// Gives the cycle after the packet's last write.
  virtual int64_t pass(const Packet& packet) = 0;
};

struct Written {
  Span words;
  int64_t late_cycles = 0;  ///< That the port waited for words whose bytes had arrived.
};

class WordInput : public virtual sc_core::sc_interface {
 public:
  virtual Written write(const Packet& packet, const Words& words) = 0;
};

}  // namespace stridesim::models
