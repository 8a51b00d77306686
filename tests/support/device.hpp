#pragma once

#include <gmock/gmock.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "stridesim/npu.hpp"

namespace stridesim::test {

/// An NPU, with registers for the test to use between calls of sc_start.
struct Device : sc_core::sc_module {
  Device(const sc_core::sc_module_name& name, const Hardware& hardware, Mode mode = Mode::values)
      : sc_module(name), npu("npu", hardware, mode) {
    sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
    socket.bind(npu.registers);
    npu.interrupt.bind(interrupt);
  }

  bool access(tlm::tlm_command command, Register address, std::uint64_t& value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(static_cast<std::uint64_t>(address));
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_core::sc_time delay = annotation;
    socket->b_transport(payload, delay);
    return payload.is_response_ok();
  }

  bool write(Register address, std::uint64_t value = 0) {
    return access(tlm::TLM_WRITE_COMMAND, address, value);
  }

  std::uint64_t read(Register address) {
    std::uint64_t value = 0;
    EXPECT_TRUE(access(tlm::TLM_READ_COMMAND, address, value));
    return value;
  }

  Status status() { return static_cast<Status>(read(Register::status)); }

  void start(const Program& program, std::uint64_t base = 0) {
    EXPECT_TRUE(write(Register::program, npu.install(program)));
    EXPECT_TRUE(write(Register::memory_base, base));
    EXPECT_TRUE(write(Register::start));
  }

  sc_core::sc_time annotation;  ///< The delay that each access carries.
  Npu npu;
  tlm_utils::simple_initiator_socket<Device> socket{"socket"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
};

}  // namespace stridesim::test
