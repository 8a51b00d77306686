#include "runner/host.hpp"

#include "base/error.hpp"

namespace stridesim::runner {

Host::Host(const sc_core::sc_module_name& name, std::uint64_t program_handle)
    : sc_module(name), program_handle_(program_handle) {
  SC_METHOD(start);
  SC_METHOD(acknowledge);
  sensitive << interrupt.pos();
  dont_initialize();
}

void Host::start() {
  access(tlm::TLM_WRITE_COMMAND, Register::program, program_handle_);
  access(tlm::TLM_WRITE_COMMAND, Register::start);
}

void Host::acknowledge() {
  status_ = static_cast<Status>(access(tlm::TLM_READ_COMMAND, Register::status));
  access(tlm::TLM_WRITE_COMMAND, Register::interrupt_clear);
}

// The NPU's registers never wait, so a method process may make the blocking call.
std::uint64_t Host::access(tlm::tlm_command command, Register address, std::uint64_t value) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(static_cast<std::uint64_t>(address));
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
  payload.set_data_length(sizeof value);
  payload.set_streaming_width(sizeof value);
  sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
  socket->b_transport(payload, delay);
  ensure(payload.is_response_ok(), "the NPU refused a register access");
  return value;
}

}  // namespace stridesim::runner
