#pragma once

#include <deque>

#include "models/dma.hpp"
#include "models/stream_units.hpp"

namespace stridesim::models {

/// Serves the load, move and store queues. It hands the parts of each transfer to the DMA and the
/// slice and pad units, which work side by side, and retires it, in order, when all are done.
class TransferControl : public sc_core::sc_module, public Unit {
 public:
  SC_HAS_PROCESS(TransferControl);
  TransferControl(const sc_core::sc_module_name& name, const Wiring& wiring, Dma& dma,
                  SliceUnit& slice_unit, PadUnit& pad_unit);

  bool accepts(isa::Queue queue) const override;
  void start(const Task& task) override;

 private:
  struct Lane {
    std::deque<Task> tasks;
    std::size_t copied = 0;  ///< How many of them have all their source's bytes in place.
  };

  void start_move(const isa::Transfer& transfer, std::vector<StridedCopy> descriptors);
  void finish_move();
  void finish_copy(isa::Queue queue);
  void pad_next_load();
  void retire();

  Wiring wiring_;
  Clock clock_;
  Dma& dma_;
  SliceUnit& slice_unit_;
  PadUnit& pad_unit_;
  PerEnum<isa::Queue, Lane> lanes_;
  std::vector<StridedCopy> move_descriptors_;
  sc_core::sc_event moved_;
  sc_core::sc_event wake_;
};

}  // namespace stridesim::models
