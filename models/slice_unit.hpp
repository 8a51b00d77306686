#pragma once

#include "models/load_stream.hpp"

namespace stridesim::models {

/// Takes each answer from the DMA's FIFO, keeps the bytes of its runs, and offers them to the pad
/// unit as aligned words. A slow pad unit holds it up, and it in turn holds the DMA's requests.
class SliceUnit : public sc_core::sc_module, private PacketInput {
 public:
  sc_core::sc_export<PacketInput> in{"in"};
  sc_core::sc_port<WordInput> out{"out"};

  explicit SliceUnit(const sc_core::sc_module_name& name);

  /// Loads and moves take turns. A move has the unit for `span`, which begins at `free` or later.
  int64_t free() const { return free_; }
  void lend(Span span) { free_ = span.end; }

 private:
  int64_t pass(const Packet& packet) override;

  Realigner realigner_;
  int64_t free_ = 0;
};

}  // namespace stridesim::models
