#include "models/compute_units.hpp"

#include "models/datapath/datapath.hpp"
#include "models/rules/abilities.hpp"

namespace stridesim::models {

namespace {

template <class Result>
Result visit_own(const isa::Operation& operation, auto visit) {
  return std::visit(
      [&]<class Own>(const Own& own) -> Result {
        if constexpr (isa::SramOperation<Own>) return visit(own);
        throw InternalFault("an instruction is on the wrong queue");
      },
      operation);
}

}  // namespace

ComputeUnit::ComputeUnit(const sc_core::sc_module_name& name, const Wiring& wiring)
    : sc_module(name), wiring_(wiring), clock_(wiring.hardware.clock_mhz) {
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
  finished_cycle_ = clock_.now();
  try {
    task_->record->overflowed =
        wiring_.mode == Mode::values && compute(*task_->operation, wiring_.sram.bytes());
  } catch (const Error& error) {
    wiring_.supervisor.fault(*task_, error);
  }
  wiring_.supervisor.retire(*task_);
  task_.reset();
}

isa::Demand ConvEngine::demand(const isa::Operation& operation) {
  const auto& conv = std::get<isa::Conv>(operation);
  require_ability(conv, hardware());
  return isa::demand(conv, hardware());
}

bool ConvEngine::compute(const isa::Operation& operation, std::span<std::byte> sram) {
  const auto& conv = std::get<isa::Conv>(operation);
  require_values(conv.input_type);
  execute(conv, sram, accumulators_);
  return false;
}

isa::Demand OutputStage::demand(const isa::Operation& operation) {
  const auto& drain = std::get<isa::Drain>(operation);
  require_ability(drain, hardware());
  isa::Demand asked = isa::demand(drain, hardware());
  asked.cycles += credits_.take(isa::delivered_pixels(drain, hardware()), idle_cycles());
  return asked;
}

bool OutputStage::compute(const isa::Operation& operation, std::span<std::byte> sram) {
  const auto& drain = std::get<isa::Drain>(operation);
  require_values(drain.output.type);
  execute(drain, engine_.accumulators(), sram);
  return overflowed(drain, engine_.accumulators(), sram);
}

isa::Demand SramUnit::demand(const isa::Operation& operation) {
  return visit_own<isa::Demand>(operation,
                                [&](const auto& own) { return isa::demand(own, hardware()); });
}

bool SramUnit::compute(const isa::Operation& operation, std::span<std::byte> sram) {
  return visit_own<bool>(operation, [&](const auto& own) { return execute(own, sram); });
}

}  // namespace stridesim::models
