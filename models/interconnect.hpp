#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <deque>
#include <unordered_map>

#include "models/clock.hpp"
#include "models/memory/fixed_latency.hpp"

namespace stridesim::models {

/// Joins the cores to one TLM-2.0 target, in the order of their requests. Each core has a port of
/// its own.
class Interconnect : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Interconnect> cores{"cores"};
  tlm_utils::simple_initiator_socket<Interconnect> memory{"memory"};

  SC_HAS_PROCESS(Interconnect);
  Interconnect(const sc_core::sc_module_name& name, const isa::Hardware& hardware);

 private:
  struct Request {
    tlm::tlm_generic_payload* payload = nullptr;
    int port = 0;
    int64_t crossed = 0;  ///< When its port has had the time for its bytes.
  };

  tlm::tlm_sync_enum from_core(int port, tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay);
  tlm::tlm_sync_enum from_memory(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                 sc_core::sc_time& delay);
  tlm::tlm_sync_enum forward(const Request& request, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);
  void note_phase(const Request& request, const tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void forward_waiting();
  bool is_open(const sc_core::sc_time& delay) const {
    return unaccepted_ == nullptr && open_cycle_ <= clock_.after(delay);
  }

  Clock clock_;
  std::vector<FixedLatency> ports_;
  // The base protocol lets one request at a time wait to be accepted.
  const tlm::tlm_generic_payload* unaccepted_ = nullptr;
  int64_t open_cycle_ = 0;
  std::deque<Request> waiting_;
  std::unordered_map<const tlm::tlm_generic_payload*, Request> unanswered_;
  sc_core::sc_event accepted_;
};

}  // namespace stridesim::models
