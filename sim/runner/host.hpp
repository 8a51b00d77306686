#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <systemc>

#include "stridesim/registers.hpp"

namespace stridesim::runner {

/// The least of drivers: starts one program at time 0, and reads its status on the interrupt.
class Host : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Host> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  SC_HAS_PROCESS(Host);
  Host(const sc_core::sc_module_name& name, std::uint64_t program_handle);

  Status status() const { return status_; }

 private:
  void start();
  void acknowledge();
  std::uint64_t access(tlm::tlm_command command, Register address, std::uint64_t value = 0);

  std::uint64_t program_handle_;
  Status status_ = Status::idle;
};

}  // namespace stridesim::runner
