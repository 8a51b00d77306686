#include "stridesim/memory.hpp"

#include <cstring>

#include "models/clock.hpp"
#include "models/dram_use.hpp"
#include "models/memory/storage.hpp"
#include "models/memory/timing.hpp"
#include "models/stand_in.hpp"

namespace stridesim {
namespace {

bool lies_within(const tlm::tlm_generic_payload& payload, int64_t size_bytes) {
  const auto size = static_cast<sc_dt::uint64>(size_bytes);
  return payload.get_address() <= size && payload.get_data_length() <= size - payload.get_address();
}

// Most requests follow on, so their bytes are fetched meanwhile. GCC drops this unless inlined.
[[gnu::always_inline]] inline void read_ahead(std::span<const std::byte> bytes, std::size_t address,
                                              std::size_t length) {
  constexpr std::size_t kHostLineBytes = 64;
  const std::size_t end = std::min(address + length, bytes.size());
  for (; address < end; address += kHostLineBytes) __builtin_prefetch(&bytes[address]);
}

void move_data(std::span<std::byte> bytes, tlm::tlm_generic_payload& payload,
               std::span<const unsigned char> enables) {
  if (bytes.empty()) return;
  auto* stored = reinterpret_cast<unsigned char*>(bytes.data()) + payload.get_address();
  const unsigned char* from = payload.is_write() ? payload.get_data_ptr() : stored;
  unsigned char* to = payload.is_write() ? stored : payload.get_data_ptr();
  const std::size_t length = payload.get_data_length();
  if (enables.empty()) {
    std::memcpy(to, from, length);
    read_ahead(bytes, payload.get_address() + length, length);
    return;
  }
  // A pattern of enables that is shorter than the data repeats.
  for (std::size_t begin = 0; begin < length; begin += enables.size()) {
    for (std::size_t i = 0; i < enables.size() && begin + i < length; ++i) {
      if (enables[i] == TLM_BYTE_ENABLED) to[begin + i] = from[begin + i];
    }
  }
}

}  // namespace

struct Memory::State {
  State(const isa::Hardware& hardware, int64_t size, Mode mode)
      : clock(hardware.clock_mhz),
        size_bytes(size),
        storage(mode == Mode::values ? size : 0),
        timing(models::make_memory_timing(hardware)) {}

  models::Clock clock;
  int64_t size_bytes;
  models::Storage storage;
  std::unique_ptr<models::MemoryTiming> timing;
  std::function<void(const tlm::tlm_generic_payload&)> observer;
};

Memory::Memory(const sc_core::sc_module_name& name, const Hardware& hardware, int64_t size_bytes,
               Mode mode)
    : sc_module(name) {
  if (size_bytes < 0) throw Error(this->name(), "a memory's size cannot be negative");
  within(this->name(), [&] { isa::require_consistent(hardware.keys()); });
  state_ = std::make_unique<State>(hardware.keys(), size_bytes, mode);
  socket.register_nb_transport_fw(this, &Memory::nb_transport);
  socket.register_b_transport(this, &Memory::b_transport);
  socket.register_transport_dbg(this, &Memory::debug_transport);
}

Memory::~Memory() = default;

std::span<std::byte> Memory::bytes() const { return state_->storage.bytes(); }

void Memory::on_access(std::function<void(const tlm::tlm_generic_payload&)> observer) {
  state_->observer = std::move(observer);
}

[[gnu::flatten]] tlm::tlm_sync_enum Memory::nb_transport(int initiator,
                                                         tlm::tlm_generic_payload& payload,
                                                         tlm::tlm_phase& phase,
                                                         sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  b_transport(initiator, payload, delay);
  return tlm::TLM_COMPLETED;
}

void Memory::b_transport(int /*initiator*/, tlm::tlm_generic_payload& payload,
                         sc_core::sc_time& delay) {
  State& state = *state_;
  if (!lies_within(payload, state.size_bytes)) {
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  if (payload.get_streaming_width() < payload.get_data_length()) {
    return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;

  const unsigned char* enables = payload.get_byte_enable_ptr();
  move_data(bytes(), payload, {enables, enables == nullptr ? 0 : payload.get_byte_enable_length()});
  if (state.observer) state.observer(payload);
  const models::TimedBytes timed(payload);
  if (timed.count == 0) return;
  const models::MemoryAccess access{payload.is_write(), timed.address, timed.count};
  delay = state.clock.until(state.timing->answer(access, state.clock.after(delay)));
  const models::DramUse use = state.timing->take_use();
  if (auto* extension = payload.get_extension<models::DramUseExtension>()) extension->use = use;
}

unsigned Memory::debug_transport(int /*initiator*/, tlm::tlm_generic_payload& payload) {
  const bool has_command = payload.get_command() != tlm::TLM_IGNORE_COMMAND;
  if (!has_command || !lies_within(payload, state_->size_bytes) || bytes().empty()) return 0;
  move_data(bytes(), payload, {});
  return payload.get_data_length();
}

}  // namespace stridesim
