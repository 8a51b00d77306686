#include "tests/rtl/bench.hpp"

#include <fmt/core.h>
#include <tlm_utils/simple_target_socket.h>

#include "models/system.hpp"
#include "runner/processes.hpp"
#include "tests/rtl/transfers.hpp"
#include "tests/support/device.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::rtl {
namespace {

/// The bench's memory as a TLM target. What is written to it gathers in `stored`.
struct BenchTarget : sc_core::sc_module {
  BenchTarget(const sc_core::sc_module_name& name, const Trial& trial,
              const isa::Hardware& hardware)
      : sc_module(name),
        memory(trial.memory),
        clock(hardware.clock_mhz),
        beat_bytes(hardware.line_bytes()) {
    socket.register_nb_transport_fw(this, &BenchTarget::transport);
  }

  tlm::tlm_sync_enum transport(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                               sc_core::sc_time& delay) {
    const auto address = static_cast<int64_t>(payload.get_address());
    const std::span data(payload.get_data_ptr(), payload.get_data_length());
    if (payload.is_write()) stored.append(data.begin(), data.end());
    for (int64_t i = 0; payload.is_read() && i < std::ssize(data); ++i) {
      data[i] = BenchMemory::byte_at(address + i);
    }
    const int64_t beats = whole_line_bytes(address, std::ssize(data), beat_bytes) / beat_bytes;
    delay = clock.until(memory.answer(clock.after(delay), beats));
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
  }

  tlm_utils::simple_target_socket<BenchTarget> socket{"socket"};
  BenchMemory memory;
  models::Clock clock;
  int64_t beat_bytes;
  std::string stored;
};

/// The cycles of the loads, a space, then the SRAM, which a store brings out afterwards.
std::string simulate(const Trial& trial, const isa::Hardware& keys) {
  auto program = std::make_shared<isa::Program>(test::program_of({}));
  for (const isa::Transfer& load : trial.loads) program->append({load});
  program->append({test::copy(isa::Route::store, 0, 0, trial.sram_bytes()),
                   test::after(isa::Queue::load, std::ssize(trial.loads))});

  const Hardware hardware(keys);
  test::Device device("device", hardware);
  BenchTarget target("memory", trial, keys);
  device.npu.memory.bind(target.socket);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  device.start(Program(program, hardware));
  sc_core::sc_start();
  const models::Timeline& timeline = device.npu.system().report().timeline;
  return std::to_string(timeline.at(trial.loads.size() - 1).end) + ' ' + target.stored;
}

}  // namespace

BenchMemory::BenchMemory(std::mt19937& random)
    : latency_cycles_(between(random, 1, int64_t{1} << between(random, 1, 8))),
      longest_stall_cycles_(between(random, 0, 1) * 40),
      cycles_per_beat_(between(random, 0, 2) == 0 ? between(random, 2, 4) : 1),
      stalls_(random()) {}

int64_t BenchMemory::answer(int64_t cycle, int64_t beats) {
  const int64_t stall =
      between(stalls_, 0, 7) == 0 ? between(stalls_, 0, longest_stall_cycles_) : 0;
  free_ = std::max(free_, cycle + latency_cycles_) + stall + beats * cycles_per_beat_;
  return free_;
}

int64_t Trial::sram_bytes() const { return std::ssize(loads) * kTargetBytes; }

std::string Trial::text() const {
  std::string lines = fmt::format("latency {}, {} cycles a beat", memory.latency_cycles(),
                                  memory.cycles_per_beat());
  for (const isa::Transfer& load : loads) lines += "\n" + isa::print_instruction({load});
  return lines;
}

Trial random_trial(std::uint32_t seed) {
  std::mt19937 random(seed);
  Trial trial{.memory = BenchMemory(random)};
  for (int64_t count = between(random, 1, 3); count > 0; --count) {
    trial.loads.push_back(random_load(random, trial.sram_bytes()));
  }
  return trial;
}

Ending run_model(const Trial& trial, isa::Hardware hardware) {
  hardware.memory_bytes_per_cycle = static_cast<double>(hardware.line_bytes()) /
                                    static_cast<double>(trial.memory.cycles_per_beat());
  Ending ending;
  runner::run_in_processes(
      1, [&](int64_t /*job*/) { return simulate(trial, hardware); },
      [&](int64_t /*job*/, const runner::Outcome& outcome) {
        const std::string& text = outcome.value();
        ending = {std::stoll(text), text.substr(text.find(' ') + 1)};
      });
  return ending;
}

}  // namespace stridesim::rtl
