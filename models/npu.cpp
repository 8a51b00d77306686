#include "models/npu.hpp"

#include <algorithm>
#include <cstring>

#include "isa/footprint.hpp"

namespace stridesim::models {
namespace {

/// Leaves room to add any program's addresses without overflow.
constexpr std::uint64_t kMemoryBaseLimit = std::uint64_t{1} << 62;

/// One past the last byte that the program touches in each space.
PerEnum<isa::Space, int64_t> extents_of(const isa::Program& program) {
  PerEnum<isa::Space, int64_t> extents;
  for (const isa::Instruction& instruction : program.instructions) {
    for (const isa::Access& access : isa::footprint(instruction.operation)) {
      extents[access.space] = std::max(extents[access.space], access.end());
    }
  }
  return extents;
}

}  // namespace

Npu::Npu(const sc_core::sc_module_name& name, isa::Hardware hardware, Mode mode)
    : sc_module(name), hardware_(std::move(hardware)), mode_(mode) {
  dma_.socket.bind(memory);
  registers.register_b_transport(this, &Npu::access);

  sequencer_.connect(isa::Queue::load, transfers_);
  sequencer_.connect(isa::Queue::weights, transfers_);
  sequencer_.connect(isa::Queue::move, transfers_);
  sequencer_.connect(isa::Queue::conv, conv_engine_);
  sequencer_.connect(isa::Queue::output, output_stage_);
  sequencer_.connect(isa::Queue::vector, vector_unit_);
  sequencer_.connect(isa::Queue::store, transfers_);

  SC_METHOD(end);
  sensitive << sequencer_.ended();
  dont_initialize();
  SC_METHOD(drive_interrupt);
  sensitive << interrupt_changed_;
}

std::uint64_t Npu::install(const isa::Program& program) {
  programs_.push_back(&program);
  return programs_.size();  // Never 0, the register's value at reset.
}

void Npu::access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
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
  if (content && payload.is_read()) std::memcpy(payload.get_data_ptr(), &*content, sizeof value);
  payload.set_response_status(content ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

std::optional<std::uint64_t> Npu::read(Register address) const {
  switch (address) {
    case Register::program: return handle_;
    case Register::memory_base: return memory_base_;
    case Register::status: return static_cast<std::uint64_t>(status_);
    case Register::cycles: return report().cycles;
    case Register::dram_read_bytes: return report().dram_read_bytes;
    case Register::dram_write_bytes: return report().dram_write_bytes;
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
      interrupt_pending_ = false;
      interrupt_changed_.notify(delay);
      break;
    default: return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  return tlm::TLM_OK_RESPONSE;
}

bool Npu::start(const sc_core::sc_time& delay) {
  const bool installed = handle_ > 0 && handle_ <= programs_.size();
  if (status_ == Status::running || !installed || memory_base_ >= kMemoryBaseLimit) return false;

  const isa::Program& program = *programs_[handle_ - 1];
  if (mode_ == Mode::values) {
    const auto extents = extents_of(program);
    sram_.reset(extents[isa::Space::sram]);
    conv_engine_.reset(extents[isa::Space::accumulators]);
  }
  dma_.set_base(static_cast<int64_t>(memory_base_));
  sequencer_.run(program, delay);
  status_ = Status::running;
  return true;
}

void Npu::end() {
  status_ = report().fault ? Status::faulted : Status::done;
  interrupt_pending_ = true;
  interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
}

// A signal may have only one writing process, and the host's process clears the interrupt.
void Npu::drive_interrupt() { interrupt.write(interrupt_pending_); }

}  // namespace stridesim::models
