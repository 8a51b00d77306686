#include "models/core.hpp"

namespace stridesim::models {

Core::Core(const sc_core::sc_module_name& name, const isa::Hardware& hardware, Mode mode,
           Supervisor& supervisor)
    : sc_module(name), sram_("sram", hardware), wiring_{hardware, mode, supervisor, sram_} {
  dma_.socket.bind(memory);
  dma_.loads.bind(slice_unit_.in);
  slice_unit_.out.bind(pad_unit_.in);
  using isa::Queue;
  units_[Queue::load] = units_[Queue::weights] = units_[Queue::store] = &dma_;
  units_[Queue::move] = &mover_;
  units_[Queue::conv] = &conv_engine_;
  units_[Queue::output] = &output_stage_;
  for (const Queue queue : all_of<Queue>()) {
    if (units_[queue] != nullptr) continue;
    const std::string unit = std::string(name_of(queue)) + "_unit";
    units_[queue] = &sram_units_.emplace_back(unit.c_str(), wiring_);
  }
}

void Core::reset(int64_t sram_bytes, int64_t sums_bytes) {
  sram_.reset(sram_bytes);
  conv_engine_.reset(sums_bytes);
}

}  // namespace stridesim::models
