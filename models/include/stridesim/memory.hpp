#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <systemc>
#include <tlm>

#include "stridesim/error.hpp"
#include "stridesim/hardware.hpp"
#include "stridesim/types.hpp"

namespace stridesim {

/// The memory that a Hardware's `memory` keys describe, behind its cache if it has one, as a
/// TLM-2.0 target for any number of initiators. It moves the data at once, and annotates the time
/// of its answer.
class Memory : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Memory> socket{"socket"};

  Memory(const sc_core::sc_module_name& name, const Hardware& hardware, int64_t size_bytes,
         Mode mode = Mode::values);
  ~Memory() override;

  /// The content, for a host to use outside simulated time. Empty when timing-only.
  std::span<std::byte> bytes() const;

  /// `observer` is called with each timed access, in the order that the timing model books them.
  void on_access(std::function<void(const tlm::tlm_generic_payload&)> observer);

 private:
  struct State;

  tlm::tlm_sync_enum nb_transport(int initiator, tlm::tlm_generic_payload& payload,
                                  tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void b_transport(int initiator, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug_transport(int initiator, tlm::tlm_generic_payload& payload);

  std::unique_ptr<State> state_;
};

}  // namespace stridesim
