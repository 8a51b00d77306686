#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <stridesim/registers.hpp>
#include <systemc>
#include <vector>

/// A program to run on one NPU, and what that NPU's registers said afterwards.
struct Job {
  std::uint64_t program = 0;
  std::uint64_t memory_base = 0;
  stridesim::Status status = stridesim::Status::idle;
  std::uint64_t cycles = 0;
};

/// A processor's driver. It starts a job on each NPU, then serves their interrupts.
class Host : public sc_core::sc_module {
 public:
  sc_core::sc_vector<tlm_utils::simple_initiator_socket<Host>> sockets;
  sc_core::sc_vector<sc_core::sc_in<bool>> interrupts;
  std::vector<Job> jobs;

  SC_HAS_PROCESS(Host);
  Host(const sc_core::sc_module_name& name, std::size_t npus)
      : sc_module(name), sockets("sockets", npus), interrupts("interrupts", npus), jobs(npus) {
    SC_THREAD(drive);
  }

 private:
  using Register = stridesim::Register;

  void drive() {
    for (std::size_t npu = 0; npu < jobs.size(); ++npu) {
      write(npu, Register::program, jobs[npu].program);
      write(npu, Register::memory_base, jobs[npu].memory_base);
      write(npu, Register::start, 1);
    }
    for (std::size_t npu = 0; npu < jobs.size(); ++npu) {
      if (!interrupts[npu].read()) wait(interrupts[npu].posedge_event());
      jobs[npu].status = static_cast<stridesim::Status>(read(npu, Register::status));
      jobs[npu].cycles = read(npu, Register::cycles);
      write(npu, Register::interrupt_clear, 1);
    }
  }

  std::uint64_t read(std::size_t npu, Register address) {
    return access(npu, tlm::TLM_READ_COMMAND, address, 0);
  }

  void write(std::size_t npu, Register address, std::uint64_t value) {
    access(npu, tlm::TLM_WRITE_COMMAND, address, value);
  }

  std::uint64_t access(std::size_t npu, tlm::tlm_command command, Register address,
                       std::uint64_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(static_cast<std::uint64_t>(address));
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    sockets[npu]->b_transport(payload, delay);
    wait(delay);
    if (!payload.is_response_ok()) SC_REPORT_ERROR(name(), "an NPU refused a register access");
    return value;
  }
};
