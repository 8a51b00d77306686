#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <functional>
#include <memory>
#include <tlm>

#include "models/clock.hpp"
#include "models/memory/storage.hpp"
#include "models/memory/timing.hpp"
#include "models/unit.hpp"

namespace stridesim::models {

/// A TLM-2.0 memory for any number of initiators. It moves the data at once, and annotates the
/// time of its answer.
class Memory : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Memory> socket{"socket"};

  Memory(const sc_core::sc_module_name& name, const isa::Hardware& hardware, int64_t size_bytes,
         Mode mode);

  /// The content, for a host to use outside simulated time. Empty when timing-only.
  std::span<std::byte> bytes() const { return storage_.bytes(); }

  /// `observer` is called with each timed access, in the order that the timing model books them.
  void on_access(std::function<void(const MemoryAccess&)> observer) {
    observer_ = std::move(observer);
  }

 private:
  tlm::tlm_sync_enum nb_transport(int initiator, tlm::tlm_generic_payload& payload,
                                  tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void b_transport(int initiator, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug_transport(int initiator, tlm::tlm_generic_payload& payload);

  bool holds(const tlm::tlm_generic_payload& payload) const;
  void move_data(tlm::tlm_generic_payload& payload, std::span<const unsigned char> enables) const;

  Clock clock_;
  int64_t size_bytes_;
  Storage storage_;
  std::unique_ptr<MemoryTiming> timing_;
  std::function<void(const MemoryAccess&)> observer_;
};

}  // namespace stridesim::models
