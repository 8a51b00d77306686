#pragma once

#include <deque>
#include <tlm>

#include "models/compute_units.hpp"
#include "models/dma.hpp"
#include "models/mover.hpp"

namespace stridesim::models {

/// An SRAM, and the units that work on it.
class Core : public sc_core::sc_module {
 public:
  tlm::tlm_initiator_socket<> memory{"memory"};

  /// `hardware` must outlive the core.
  Core(const sc_core::sc_module_name& name, const isa::Hardware& hardware, Mode mode,
       Supervisor& supervisor);

  const Units& units() const { return units_; }
  Dma& dma() { return dma_; }
  std::span<const std::byte> sram() { return sram_.bytes(); }

  /// Backs so many bytes of the SRAM and of the accumulators with poison.
  void reset(int64_t sram_bytes, int64_t sums_bytes);

 private:
  Sram sram_;
  Wiring wiring_;
  Dma dma_{"dma", wiring_};
  SliceUnit slice_unit_{"slice_unit"};
  PadUnit pad_unit_{"pad_unit", sram_};
  Mover mover_{"mover", wiring_, slice_unit_, pad_unit_};
  ConvEngine conv_engine_{"conv_engine", wiring_};
  OutputStage output_stage_{"output_stage", wiring_, conv_engine_};
  std::deque<SramUnit> sram_units_;  ///< One for each other queue.
  Units units_;
};

}  // namespace stridesim::models
