#include "models/compute_units.hpp"

#include "models/datapath/datapath.hpp"
#include "models/rules/abilities.hpp"

namespace stridesim::models {

ComputeUnit::ComputeUnit(const sc_core::sc_module_name& name, const Wiring& wiring)
    : sc_module(name), wiring_(wiring) {
  SC_METHOD(finish);
  sensitive << done_;
  dont_initialize();
}

void ComputeUnit::start(const Task& task) {
  const isa::Demand asked = demand(*task.operation);
  task.record->busy_cycles = asked.cycles;
  task_ = task;
  wiring_.sram.occupy(task.queue, asked, done_);
}

void ComputeUnit::finish() {
  if (wiring_.mode == Mode::values) compute(*task_->operation, wiring_.sram.bytes());
  wiring_.supervisor.retire(*task_);
  task_.reset();
}

isa::Demand ConvEngine::demand(const isa::Operation& operation) const {
  const auto& conv = std::get<isa::Conv>(operation);
  require_ability(conv, hardware());
  return isa::demand(conv, hardware());
}

void ConvEngine::compute(const isa::Operation& operation, std::span<std::byte> sram) {
  execute(std::get<isa::Conv>(operation), sram, accumulators_);
}

isa::Demand OutputStage::demand(const isa::Operation& operation) const {
  return isa::demand(std::get<isa::Drain>(operation), hardware());
}

void OutputStage::compute(const isa::Operation& operation, std::span<std::byte> sram) {
  execute(std::get<isa::Drain>(operation), engine_.accumulators(), sram);
}

isa::Demand VectorUnit::demand(const isa::Operation& operation) const {
  if (const auto* map = std::get_if<isa::Map>(&operation)) return isa::demand(*map, hardware());
  return isa::demand(std::get<isa::Reduce>(operation), hardware());
}

void VectorUnit::compute(const isa::Operation& operation, std::span<std::byte> sram) {
  if (const auto* map = std::get_if<isa::Map>(&operation)) return execute(*map, sram);
  execute(std::get<isa::Reduce>(operation), sram);
}

}  // namespace stridesim::models
