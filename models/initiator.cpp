#include "models/initiator.hpp"

namespace stridesim::models {

Initiator::Initiator(tlm::tlm_initiator_socket<>& socket, const Clock& clock,
                     sc_core::sc_event& news)
    : socket_(socket), clock_(clock), news_(news) {
  socket.bind(*this);
}

Transaction& Initiator::allocate() {
  if (unused_.empty())
    unused_.push_back(pool_.emplace_back(std::make_unique<Transaction>(this)).get());
  Transaction& transaction = *unused_.back();
  unused_.pop_back();
  transaction.acquire();
  transaction.runs.clear();
  transaction.answer_cycle = kLargest;
  transaction.set_byte_enable_ptr(nullptr);
  transaction.set_dmi_allowed(false);
  transaction.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  return transaction;
}

void Initiator::free(tlm::tlm_generic_payload* payload) {
  payload->reset();
  unused_.push_back(static_cast<Transaction*>(payload));
}

void Initiator::send(Transaction& transaction, int64_t cycle) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = clock_.until(cycle);
  unaccepted_ = &transaction;
  const tlm::tlm_sync_enum status = socket_->nb_transport_fw(transaction, phase, delay);
  if (status == tlm::TLM_COMPLETED) {
    unaccepted_ = nullptr;
    transaction.answer_cycle = clock_.after(delay);
  } else if (status == tlm::TLM_UPDATED) {
    note_phase(transaction, phase, clock_.after(delay));
    if (phase != tlm::BEGIN_RESP) return;
    phase = tlm::END_RESP;
    socket_->nb_transport_fw(transaction, phase, delay);
  }
}

tlm::tlm_sync_enum Initiator::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                              tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  const int64_t cycle = clock_.after(delay);
  note_phase(static_cast<Transaction&>(payload), phase, cycle);
  news_.notify(clock_.until(cycle));
  return phase == tlm::BEGIN_RESP ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
}

void Initiator::note_phase(Transaction& transaction, const tlm::tlm_phase& phase, int64_t cycle) {
  if (phase == tlm::BEGIN_RESP) transaction.answer_cycle = cycle;
  // A response also ends its request.
  if (&transaction == unaccepted_ && (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP)) {
    unaccepted_ = nullptr;
    open_cycle_ = cycle;
  }
}

}  // namespace stridesim::models
