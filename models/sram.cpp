#include "models/sram.hpp"

namespace stridesim::models {

Sram::Sram(const sc_core::sc_module_name& name, const isa::Hardware& hardware)
    : sc_module(name), clock_(hardware.clock_mhz), ports_(hardware) {
  SC_METHOD(complete);
  sensitive << wake_;
  dont_initialize();
}

void Sram::occupy(isa::Queue queue, const isa::Demand& demand, sc_core::sc_event& done) {
  done_[queue] = &done;
  ports_.begin(queue, demand, clock_.now());
  sleep();
}

void Sram::complete() {
  ports_.advance(clock_.now());
  for (const isa::Queue queue : all_of<isa::Queue>()) {
    // At once, not in a delta cycle: the unit must retire before the sequencer dispatches.
    if (ports_.release(queue)) done_[queue]->notify();
  }
  sleep();
}

void Sram::sleep() {
  wake_.cancel();
  if (const auto cycle = ports_.next_completion()) wake_.notify(clock_.until(*cycle));
}

}  // namespace stridesim::models
