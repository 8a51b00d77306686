#include "models/memory/memory.hpp"

#include <cstring>

namespace stridesim::models {

Memory::Memory(const sc_core::sc_module_name& name, const isa::Hardware& hardware,
               int64_t size_bytes, Mode mode)
    : sc_module(name),
      clock_(hardware.clock_mhz),
      size_bytes_(size_bytes),
      storage_(mode == Mode::values ? size_bytes : 0),
      timing_(make_memory_timing(hardware)) {
  socket.register_nb_transport_fw(this, &Memory::nb_transport);
  socket.register_b_transport(this, &Memory::b_transport);
  socket.register_transport_dbg(this, &Memory::debug_transport);
}

tlm::tlm_sync_enum Memory::nb_transport(int initiator, tlm::tlm_generic_payload& payload,
                                        tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  b_transport(initiator, payload, delay);
  return tlm::TLM_COMPLETED;
}

void Memory::b_transport(int /*initiator*/, tlm::tlm_generic_payload& payload,
                         sc_core::sc_time& delay) {
  if (!holds(payload)) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  if (payload.get_streaming_width() < payload.get_data_length()) {
    return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;

  const unsigned char* enables = payload.get_byte_enable_ptr();
  move_data(payload, {enables, enables == nullptr ? 0 : payload.get_byte_enable_length()});
  const MemoryAccess access{payload.is_write(), static_cast<int64_t>(payload.get_address()),
                            payload.get_data_length()};
  if (observer_) observer_(access);
  delay = clock_.until(timing_->answer(access, clock_.after(delay)));
}

unsigned Memory::debug_transport(int /*initiator*/, tlm::tlm_generic_payload& payload) {
  const bool has_command = payload.get_command() != tlm::TLM_IGNORE_COMMAND;
  if (!has_command || !holds(payload) || bytes().empty()) return 0;
  move_data(payload, {});
  return payload.get_data_length();
}

bool Memory::holds(const tlm::tlm_generic_payload& payload) const {
  const auto size = static_cast<sc_dt::uint64>(size_bytes_);
  return payload.get_address() <= size && payload.get_data_length() <= size - payload.get_address();
}

void Memory::move_data(tlm::tlm_generic_payload& payload,
                       std::span<const unsigned char> enables) const {
  if (bytes().empty()) return;
  auto* stored = reinterpret_cast<unsigned char*>(bytes().data()) + payload.get_address();
  const unsigned char* from = payload.is_write() ? payload.get_data_ptr() : stored;
  unsigned char* to = payload.is_write() ? stored : payload.get_data_ptr();
  const std::size_t length = payload.get_data_length();
  if (enables.empty()) {
    std::memcpy(to, from, length);
    return;
  }
  // A pattern of enables that is shorter than the data repeats.
  for (std::size_t begin = 0; begin < length; begin += enables.size()) {
    for (std::size_t i = 0; i < enables.size() && begin + i < length; ++i) {
      if (enables[i] == TLM_BYTE_ENABLED) to[begin + i] = from[begin + i];
    }
  }
}

}  // namespace stridesim::models
