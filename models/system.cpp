#include "models/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/program/footprint.hpp"

namespace stridesim::models {

System::System(const isa::Hardware& hardware, Mode mode, tlm::tlm_initiator_socket<>& memory)
    : hardware_(hardware), mode_(mode) {
  if (hardware.system_cores > 1)
    interconnect_.emplace("interconnect", hardware).memory.bind(memory);
  for (int64_t i = 0; i < hardware.system_cores; ++i) {
    Core& core = cores_.emplace_back(fmt::format("core{}", i).c_str(), hardware, mode, sequencer_);
    sequencer_.connect(core.units());
    interconnect_ ? core.memory.bind(interconnect_->cores) : core.memory.bind(memory);
  }
}

void System::run(const isa::Program& program, int64_t memory_base, const sc_core::sc_time& delay) {
  if (mode_ == Mode::values) {
    // One past the last byte that the program touches in each space.
    std::vector<PerEnum<isa::Space, int64_t>> extents(cores_.size());
    for (const isa::Instruction& instruction : program.instructions) {
      for (const isa::Access& access : isa::footprint(instruction.operation)) {
        int64_t& extent = extents[instruction.core][access.space];
        extent = std::max(extent, access.end());
      }
    }
    for (std::size_t i = 0; i < cores_.size(); ++i)
      cores_[i].reset(extents[i][isa::Space::sram], extents[i][isa::Space::accumulators]);
  }
  for (Core& core : cores_) core.dma().set_base(memory_base);
  sequencer_.run(program, delay);
}

void System::run_part(const isa::Program& part) {
  if (mode_ == Mode::values && !std::exchange(has_run_part_, true)) {
    for (Core& core : cores_) core.reset(hardware_.sram_bytes, hardware_.sums_bytes());
  }
  sequencer_.run(part, sc_core::SC_ZERO_TIME);
}

void System::allow_running_ahead() {
  for (Core& core : cores_) core.dma().allow_running_ahead();
}

}  // namespace stridesim::models
