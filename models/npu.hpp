#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <functional>
#include <optional>
#include <tlm>
#include <vector>

#include "models/compute_units.hpp"
#include "models/sequencer.hpp"
#include "models/transfer_control.hpp"
#include "stridesim/registers.hpp"

namespace stridesim::models {

/// The whole accelerator, for any SystemC platform. A host writes Register::program and
/// Register::start; the interrupt rises when the program ends or faults, and stays up until
/// cleared.
class Npu : public sc_core::sc_module {
 public:
  tlm::tlm_initiator_socket<> memory{"memory"};
  tlm_utils::simple_target_socket<Npu> registers{"registers"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

  SC_HAS_PROCESS(Npu);
  Npu(const sc_core::sc_module_name& name, isa::Hardware hardware, Mode mode = Mode::values);

  /// Gives the handle of a verified program, which must outlive its runs. Its weights and inputs
  /// are the host's to put in memory.
  std::uint64_t install(const isa::Program& program);

  /// More than the registers tell: the fault in words, and the timeline.
  const RunReport& report() const { return sequencer_.report(); }

  /// `observer` is called now and then with the share of the instructions that have retired.
  void on_progress(std::function<void(double)> observer) {
    sequencer_.on_progress = std::move(observer);
  }

 private:
  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  std::optional<std::uint64_t> read(Register address) const;
  tlm::tlm_response_status write(Register address, std::uint64_t value,
                                 const sc_core::sc_time& delay);
  bool start(const sc_core::sc_time& delay);
  void end();
  void drive_interrupt();
  Wiring wiring() { return {hardware_, mode_, sequencer_, sram_}; }

  isa::Hardware hardware_;
  Mode mode_;
  Sequencer sequencer_{"sequencer", hardware_};
  Sram sram_{"sram", hardware_};
  Dma dma_{"dma", wiring()};
  SliceUnit slice_unit_{"slice_unit", hardware_};
  PadUnit pad_unit_{"pad_unit", wiring()};
  TransferControl transfers_{"transfers", wiring(), dma_, slice_unit_, pad_unit_};
  ConvEngine conv_engine_{"conv_engine", wiring()};
  OutputStage output_stage_{"output_stage", wiring(), conv_engine_};
  VectorUnit vector_unit_{"vector_unit", wiring()};

  std::vector<const isa::Program*> programs_;
  std::uint64_t handle_ = 0;
  std::uint64_t memory_base_ = 0;
  Status status_ = Status::idle;
  bool interrupt_pending_ = false;
  sc_core::sc_event interrupt_changed_;
};

}  // namespace stridesim::models
