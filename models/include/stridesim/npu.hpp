#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "stridesim/error.hpp"
#include "stridesim/program.hpp"
#include "stridesim/registers.hpp"

namespace stridesim {

namespace models {
class System;
}

/// The whole accelerator, with all its cores, for any SystemC platform. A host writes
/// Register::program and Register::start; the interrupt rises when the program ends or faults, and
/// stays up until cleared.
class Npu : public sc_core::sc_module {
 public:
  /// Speaks the non-blocking base protocol, with several requests in flight.
  tlm::tlm_initiator_socket<> memory{"memory"};
  tlm_utils::simple_target_socket<Npu> registers{"registers"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

  SC_HAS_PROCESS(Npu);
  Npu(const sc_core::sc_module_name& name, Hardware hardware, Mode mode = Mode::values);
  ~Npu() override;

  /// Gives the value for Register::program, at any time. A program compiled for other hardware is
  /// verified again, and refused if it does not fit. Its weights and inputs are the host's to put
  /// in memory.
  std::uint64_t install(Program program);

  /// Why the last run ended with Status::faulted.
  const std::optional<std::string>& fault() const;

  // For stridesim's own use.
  models::System& system() { return *system_; }

 private:
  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug_access(tlm::tlm_generic_payload& payload);
  std::optional<std::uint64_t> read(Register address) const;
  tlm::tlm_response_status write(Register address, std::uint64_t value,
                                 const sc_core::sc_time& delay);
  bool start(const sc_core::sc_time& delay);
  void end();
  void clear_interrupt();
  void drive_interrupt();

  Hardware hardware_;
  std::unique_ptr<models::System> system_;
  std::vector<Program> programs_;
  std::uint64_t handle_ = 0;
  std::uint64_t memory_base_ = 0;
  Status status_ = Status::idle;
  bool interrupt_pending_ = false;
  sc_core::sc_event interrupt_changed_;
  sc_core::sc_event_queue delayed_clears_{"delayed_clears"};
};

}  // namespace stridesim
