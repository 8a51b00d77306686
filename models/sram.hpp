#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "models/clock.hpp"
#include "models/rules/port_sharing.hpp"

namespace stridesim::models {

/// NaN in every float type, so that reading what nothing wrote shows in the outputs.
inline constexpr std::byte kPoison{0xFF};

/// The on-chip buffer. Its ports decide when the work of the units that share them is complete.
class Sram : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Sram);
  Sram(const sc_core::sc_module_name& name, const isa::Hardware& hardware);

  /// Backs the first `bytes` with poison.
  void reset(int64_t bytes) { bytes_.assign(bytes, kPoison); }
  std::span<std::byte> bytes() { return bytes_; }

  /// Notifies `done` once the work has had its cycles and its words.
  void occupy(isa::Queue queue, const isa::Demand& demand, sc_core::sc_event& done);

  void add_dma_words(int64_t words, int64_t cycle) { ports_.add_dma_words(words, cycle); }

 private:
  void complete();
  void sleep();

  Clock clock_;
  PortSharing ports_;
  PerEnum<isa::Queue, sc_core::sc_event*> done_;
  sc_core::sc_event wake_;
  std::vector<std::byte> bytes_;
};

}  // namespace stridesim::models
