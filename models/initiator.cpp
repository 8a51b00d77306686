#include "models/initiator.hpp"

#include "base/error.hpp"
#include "models/stand_in.hpp"

namespace stridesim::models {

Initiator::Initiator(tlm::tlm_initiator_socket<>& socket, const Clock& clock,
                     sc_core::sc_event& news, int64_t burst_bytes)
    : socket_(socket), clock_(clock), news_(news), burst_bytes_(burst_bytes) {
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
  auto* transaction = static_cast<Transaction*>(payload);
  for (Transaction* part : transaction->parts) part->release();
  transaction->parts.clear();
  transaction->reset();
  unused_.push_back(transaction);
}

bool Initiator::send(Transaction& transaction, int64_t cycle) {
  do {
    const std::uint64_t room = burst_bytes_ - (transaction.get_address() & (burst_bytes_ - 1));
    if (transaction.get_data_length() <= room) {
      begin(transaction, cycle);
      return true;
    }
    begin(split_off(transaction, static_cast<unsigned>(room)), cycle);
  } while (open_cycle() <= cycle);
  return false;
}

// A request is cut to a burst at the address where it is timed, so only one with a stand-in gets
// here. Its last payload keeps the stand-in, and so its cycles do not depend on how it is split.
Transaction& Initiator::split_off(Transaction& whole, unsigned bytes) {
  auto* stand_in = whole.get_extension<StandIn>();
  ensure(stand_in != nullptr, "a request is longer than a burst");
  Transaction& part = *whole.parts.emplace_back(&allocate());
  part.set_command(whole.get_command());
  if (unsigned char* enables = whole.get_byte_enable_ptr()) {
    const unsigned length = whole.get_byte_enable_length();
    const unsigned taken = length == 1 ? 0 : bytes;  // A lone enable repeats.
    part.set_byte_enable_ptr(enables);
    part.set_byte_enable_length(std::max(taken, 1U));
    whole.set_byte_enable_ptr(enables + taken);
    whole.set_byte_enable_length(length - taken);
  }
  part.point_at(whole.get_address(), whole.get_data_ptr(), bytes);
  part.set_auto_extension(new StandIn(0, 0));
  whole.point_at(whole.get_address() + bytes, whole.get_data_ptr() + bytes,
                 whole.get_data_length() - bytes);
  stand_in->shift_bytes += bytes;
  return part;
}

void Initiator::begin(Transaction& transaction, int64_t cycle) {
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
