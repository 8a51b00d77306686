#include "models/interconnect.hpp"

#include "models/stand_in.hpp"

namespace stridesim::models {

Interconnect::Interconnect(const sc_core::sc_module_name& name, const isa::Hardware& hardware)
    : sc_module(name), clock_(hardware.clock_mhz) {
  isa::Hardware port = hardware;
  port.memory_latency_cycles = 0;  // The link's latency covers the whole way.
  port.memory_bytes_per_cycle = hardware.port_bytes_per_cycle();
  ports_.assign(hardware.system_cores, FixedLatency(port));
  cores.register_nb_transport_fw(this, &Interconnect::from_core);
  memory.register_nb_transport_bw(this, &Interconnect::from_memory);
  SC_METHOD(forward_waiting);
  sensitive << accepted_;
  dont_initialize();
}

tlm::tlm_sync_enum Interconnect::from_core(int port, tlm::tlm_generic_payload& payload,
                                           tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return memory->nb_transport_fw(payload, phase, delay);
  Request request{&payload, port};
  if (const TimedBytes timed(payload); timed.count > 0) {
    request.crossed =
        ports_[port].answer({payload.is_write(), timed.address, timed.count}, clock_.after(delay));
  }
  if (is_open(delay) && waiting_.empty()) return forward(request, phase, delay);
  waiting_.push_back(request);
  return tlm::TLM_ACCEPTED;
}

tlm::tlm_sync_enum Interconnect::forward(const Request& request, tlm::tlm_phase& phase,
                                         sc_core::sc_time& delay) {
  const tlm::tlm_sync_enum status = memory->nb_transport_fw(*request.payload, phase, delay);
  if (status == tlm::TLM_COMPLETED) {
    delay = std::max(delay, clock_.until(request.crossed));
    return status;
  }
  unaccepted_ = request.payload;
  unanswered_[request.payload] = request;
  if (status == tlm::TLM_UPDATED) note_phase(request, phase, delay);
  return status;
}

tlm::tlm_sync_enum Interconnect::from_memory(tlm::tlm_generic_payload& payload,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  const Request request = unanswered_.at(&payload);
  sc_core::sc_time at_core = delay;
  note_phase(request, phase, at_core);
  return cores[request.port]->nb_transport_bw(payload, phase, at_core);
}

// A response also ends its request.
void Interconnect::note_phase(const Request& request, const tlm::tlm_phase& phase,
                              sc_core::sc_time& delay) {
  if (request.payload == unaccepted_) {
    unaccepted_ = nullptr;
    open_cycle_ = clock_.after(delay);
    accepted_.notify(clock_.until(open_cycle_));
  }
  if (phase != tlm::BEGIN_RESP) return;
  unanswered_.erase(request.payload);
  delay = std::max(delay, clock_.until(request.crossed));
}

// These cores have had their calls back, so they hear on the backward path.
void Interconnect::forward_waiting() {
  for (; is_open(sc_core::SC_ZERO_TIME) && !waiting_.empty(); waiting_.pop_front()) {
    const Request& request = waiting_.front();
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum status = forward(request, phase, delay);
    if (status == tlm::TLM_ACCEPTED) continue;
    if (status == tlm::TLM_COMPLETED) phase = tlm::BEGIN_RESP;
    cores[request.port]->nb_transport_bw(*request.payload, phase, delay);
    if (status == tlm::TLM_COMPLETED || phase != tlm::BEGIN_RESP) continue;
    phase = tlm::END_RESP;
    memory->nb_transport_fw(*request.payload, phase, delay);
  }
}

}  // namespace stridesim::models
