#include "stridesim/npu.hpp"

#include <cstring>

#include "base/error.hpp"
#include "isa/verifier/verifier.hpp"
#include "models/system.hpp"

namespace stridesim {
namespace {

/// Leaves room to add any program's addresses without overflow.
constexpr std::uint64_t kMemoryBaseLimit = std::uint64_t{1} << 62;

}  // namespace

Npu::Npu(const sc_core::sc_module_name& name, Hardware hardware, Mode mode)
    : sc_module(name),
      hardware_(std::move(hardware)),
      system_(std::make_unique<models::System>(hardware_.keys(), mode, memory)) {
  registers.register_b_transport(this, &Npu::access);
  registers.register_transport_dbg(this, &Npu::debug_access);
  SC_METHOD(end);
  sensitive << system_->ended();
  dont_initialize();
  SC_METHOD(clear_interrupt);
  sensitive << delayed_clears_;
  dont_initialize();
  SC_METHOD(drive_interrupt);
  sensitive << interrupt_changed_;
}

Npu::~Npu() = default;

std::uint64_t Npu::install(Program program) {
  program.code().require_whole("an embedded NPU");
  if (program.hardware().keys() != hardware_.keys()) {
    within(name(), [&] { isa::verify(program.code(), hardware_.keys()); });
  }
  programs_.push_back(std::move(program));
  return programs_.size();  // Never 0, the register's value at reset.
}

const std::optional<std::string>& Npu::fault() const { return system_->report().fault; }

void Npu::access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  if (!payload.is_read() && !payload.is_write()) {
    return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
  std::uint64_t value = 0;
  if (payload.get_data_length() != sizeof value || payload.get_streaming_width() < sizeof value) {
    return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  if (payload.get_byte_enable_ptr() != nullptr) {
    return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  }
  const auto address = static_cast<Register>(payload.get_address());
  if (payload.is_write()) {
    std::memcpy(&value, payload.get_data_ptr(), sizeof value);
    return payload.set_response_status(write(address, value, delay));
  }
  const std::optional<std::uint64_t> content = read(address);
  if (content) std::memcpy(payload.get_data_ptr(), &*content, sizeof value);
  payload.set_response_status(content ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

// A debug access has no side effects, so it cannot start a program or clear the interrupt.
unsigned Npu::debug_access(tlm::tlm_generic_payload& payload) {
  std::uint64_t value = 0;
  unsigned done = 0;
  for (; payload.get_data_length() - done >= sizeof value; done += sizeof value) {
    const auto address = static_cast<Register>(payload.get_address() + done);
    const std::optional<std::uint64_t> content = read(address);
    if (payload.is_read() && content) {
      std::memcpy(payload.get_data_ptr() + done, &*content, sizeof value);
    } else if (payload.is_write() &&
               (address == Register::program || address == Register::memory_base)) {
      std::memcpy(&value, payload.get_data_ptr() + done, sizeof value);
      write(address, value, sc_core::SC_ZERO_TIME);
    } else {
      break;
    }
  }
  return done;
}

std::optional<std::uint64_t> Npu::read(Register address) const {
  switch (address) {
    case Register::program: return handle_;
    case Register::memory_base: return memory_base_;
    case Register::status: return static_cast<std::uint64_t>(status_);
    case Register::cycles: return system_->report().cycles;
    case Register::dram_read_bytes: return system_->report().dram_read_bytes;
    case Register::dram_write_bytes: return system_->report().dram_write_bytes;
    default: return std::nullopt;
  }
}

tlm::tlm_response_status Npu::write(Register address, std::uint64_t value,
                                    const sc_core::sc_time& delay) {
  switch (address) {
    case Register::program: handle_ = value; break;
    case Register::memory_base: memory_base_ = value; break;
    case Register::start:
      if (!start(delay)) return tlm::TLM_GENERIC_ERROR_RESPONSE;
      break;
    case Register::interrupt_clear:
      if (delay == sc_core::SC_ZERO_TIME) {
        clear_interrupt();
      } else {
        delayed_clears_.notify(delay);
      }
      break;
    default: return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  return tlm::TLM_OK_RESPONSE;
}

bool Npu::start(const sc_core::sc_time& delay) {
  const bool installed = handle_ > 0 && handle_ <= programs_.size();
  if (status_ == Status::running || !installed || memory_base_ >= kMemoryBaseLimit) return false;
  system_->run(programs_[handle_ - 1].code(), static_cast<int64_t>(memory_base_), delay);
  status_ = Status::running;
  return true;
}

void Npu::end() {
  status_ = fault() ? Status::faulted : Status::done;
  interrupt_pending_ = true;
  interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
}

void Npu::clear_interrupt() {
  interrupt_pending_ = false;
  interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
}

// A signal may have only one writing process, and the host's process clears the interrupt.
void Npu::drive_interrupt() { interrupt.write(interrupt_pending_); }

}  // namespace stridesim
