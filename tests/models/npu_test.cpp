#include "stridesim/npu.hpp"

#include <gmock/gmock.h>
#include <tlm_utils/peq_with_cb_and_phase.h>

#include <cstring>
#include <numeric>

#include "stridesim/memory.hpp"
#include "tests/support/device.hpp"
#include "tests/support/programs.hpp"

// The NPU as part of someone else's platform. Each test needs a process of its own.
namespace stridesim::models {
namespace {

using isa::Queue;
using isa::Route;
using sc_core::SC_NS;
using sc_core::sc_time;
using test::Device;

Hardware round_hardware() { return Hardware(test::round_hardware()); }

void move_bytes(tlm::tlm_generic_payload& payload, std::vector<unsigned char>& bytes) {
  unsigned char* stored = &bytes.at(payload.get_address());
  unsigned char* data = payload.get_data_ptr();
  std::memcpy(payload.is_write() ? stored : data, payload.is_write() ? data : stored,
              payload.get_data_length());
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

/// How a target ends the request phase.
enum class Manner { calls_back, returns_end_of_request, only_responds, returns_response };

/// Takes 3 ns to accept a request, if it says so at all, and responds after 10 ns.
struct FourPhaseMemory : sc_core::sc_module {
  FourPhaseMemory(const sc_core::sc_module_name& name, Manner how) : sc_module(name), manner(how) {
    socket.register_nb_transport_fw(this, &FourPhaseMemory::forward);
  }

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_time& delay) {
    if (phase == tlm::END_RESP) {
      --open_transactions;
      return tlm::TLM_COMPLETED;
    }
    EXPECT_GE(sc_core::sc_time_stamp(), closed_until) << "the request exclusion rule is broken";
    EXPECT_TRUE(payload.has_mm());
    ++open_transactions;
    move_bytes(payload, bytes);

    const bool accepts_first =
        manner == Manner::calls_back || manner == Manner::returns_end_of_request;
    const sc_time accepting(accepts_first ? 3 : 10, SC_NS);
    closed_until = sc_core::sc_time_stamp() + accepting;
    if (manner != Manner::returns_response)
      calls.notify(payload, tlm::BEGIN_RESP, sc_time(10, SC_NS));
    if (manner == Manner::calls_back) calls.notify(payload, tlm::END_REQ, accepting);
    if (manner == Manner::calls_back || manner == Manner::only_responds) return tlm::TLM_ACCEPTED;
    phase = accepts_first ? tlm::END_REQ : tlm::BEGIN_RESP;
    delay = accepting;
    return tlm::TLM_UPDATED;
  }

  void call_back(tlm::tlm_generic_payload& payload, const tlm::tlm_phase& due) {
    tlm::tlm_phase phase = due;
    sc_time delay;
    if (socket->nb_transport_bw(payload, phase, delay) == tlm::TLM_COMPLETED) --open_transactions;
  }

  Manner manner;
  tlm_utils::simple_target_socket<FourPhaseMemory> socket{"socket"};
  tlm_utils::peq_with_cb_and_phase<FourPhaseMemory> calls{this, &FourPhaseMemory::call_back};
  std::vector<unsigned char> bytes = std::vector<unsigned char>(2048);
  sc_time closed_until;
  int open_transactions = 0;
};

/// Copies the first 512 bytes of memory to 1024: two requests each way.
Program round_trip() {
  const isa::Program code =
      test::program_of({{test::copy(Route::load, 0, 0, 512)},
                        {test::copy(Route::store, 0, 1024, 512), test::after(Queue::load)}});
  return {std::make_shared<isa::Program>(code), round_hardware()};
}

class ForeignMemory : public testing::TestWithParam<Manner> {};

TEST_P(ForeignMemory, CarriesTheBytes) {
  Device device("device", round_hardware());
  FourPhaseMemory memory("memory", GetParam());
  device.npu.memory.bind(memory.socket);
  std::iota(memory.bytes.begin(), memory.bytes.begin() + 512, 1);
  const Program program = round_trip();

  sc_core::sc_start(1, SC_NS);
  device.start(program);
  sc_core::sc_start();

  EXPECT_EQ(device.status(), Status::done);
  EXPECT_EQ(std::memcmp(memory.bytes.data(), &memory.bytes[1024], 512), 0);
  EXPECT_EQ(memory.open_transactions, 0);
  // Each way: 5 of set-up, 3 or 10 until the second request may go, and 10 for its answer.
  // The SRAM's port takes 4 cycles for each, so loads that are 3 apart end a cycle later.
  const bool accepts_first = GetParam() <= Manner::returns_end_of_request;
  EXPECT_EQ(device.read(Register::cycles), accepts_first ? 37 : 50);
}

// The memory itself checks that the two cores' requests come one at a time.
TEST_P(ForeignMemory, CarriesTheBytesOfTwoCores) {
  isa::Hardware keys = test::round_hardware();
  keys.system_cores = 2;
  isa::Program code =
      test::program_of({{test::copy(Route::load, 0, 0, 512)},
                        {test::copy(Route::store, 0, 1024, 512), test::after(Queue::load)},
                        {test::copy(Route::load, 512, 0, 512)},
                        {test::copy(Route::store, 0, 1536, 512), test::after(Queue::load)}});
  code.instructions[2].core = code.instructions[3].core = 1;
  Device device("device", Hardware(keys));
  FourPhaseMemory memory("memory", GetParam());
  device.npu.memory.bind(memory.socket);
  std::iota(memory.bytes.begin(), memory.bytes.begin() + 512, 1);
  std::iota(memory.bytes.begin() + 512, memory.bytes.begin() + 1024, 7);
  const Program program(std::make_shared<isa::Program>(code), Hardware(keys));

  sc_core::sc_start(1, SC_NS);
  device.start(program);
  sc_core::sc_start();

  EXPECT_EQ(device.status(), Status::done);
  EXPECT_EQ(std::memcmp(memory.bytes.data(), &memory.bytes[1024], 1024), 0);
  EXPECT_EQ(memory.open_transactions, 0);
}

INSTANTIATE_TEST_SUITE_P(Manners, ForeignMemory,
                         testing::Values(Manner::calls_back, Manner::returns_end_of_request,
                                         Manner::only_responds, Manner::returns_response));

/// The usual first memory of a platform: only the blocking call, and no byte enables.
struct PlainMemory : sc_core::sc_module {
  explicit PlainMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &PlainMemory::serve);
  }

  void serve(tlm::tlm_generic_payload& payload, sc_time& delay) {
    if (payload.get_byte_enable_ptr() != nullptr) {
      payload.set_address(0);  // As an interconnect on the way may.
      return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
    }
    move_bytes(payload, bytes);
    delay += sc_time(10, SC_NS);
  }

  tlm_utils::simple_target_socket<PlainMemory> socket{"socket"};
  std::vector<unsigned char> bytes = std::vector<unsigned char>(2048);
};

/// Copies the first 4 bytes of memory to every second byte from 1024.
Program scatter() {
  isa::Transfer store = test::copy(Route::store, 0, 1024, 4);
  store.axes[0].target_pitch = 2;
  isa::Program code =
      test::program_of({{test::copy(Route::load, 0, 0, 4)}, {store, test::after(Queue::load)}});
  code.segments = {{.address = 0, .bytes = 4}};
  return {std::make_shared<isa::Program>(code), round_hardware()};
}

TEST(PlainMemory, IsServedOnceByteEnablesAreOff) {
  Device masking("masking", round_hardware());
  isa::Hardware without_enables = test::round_hardware();
  without_enables.dma_byte_enables = false;
  Device plain("plain", Hardware(without_enables));
  PlainMemory first("first");
  PlainMemory second("second");
  masking.npu.memory.bind(first.socket);
  plain.npu.memory.bind(second.socket);
  std::fill(second.bytes.begin(), second.bytes.end(), 9);
  std::iota(second.bytes.begin(), second.bytes.begin() + 4, 1);

  sc_core::sc_start(1, SC_NS);
  masking.start(scatter());
  plain.start(scatter());
  sc_core::sc_start();

  EXPECT_THAT(masking.npu.fault(),
              testing::Optional(testing::HasSubstr("0x400; set dma.byte_enables")));
  EXPECT_EQ(plain.status(), Status::done);
  EXPECT_THAT(std::vector(&second.bytes[1024], &second.bytes[1032]),
              testing::ElementsAre(1, 9, 2, 9, 3, 9, 4, 9));
}

class Embedded : public testing::Test {
 protected:
  void SetUp() override { first.npu.memory.bind(memory.socket); }

  Memory memory{"memory", round_hardware(), 4096, Mode::values};
  Device first{"first", round_hardware()};
  const Program program = round_trip();
};

// Each way: 5 of set-up, 20 of latency, and 8 lines of 4.
constexpr std::uint64_t kRoundTripCycles = 114;

TEST_F(Embedded, StartsAtAnyTimeAndAgain) {
  for (int run = 0; run < 2; ++run) {
    sc_core::sc_start(12.3, SC_NS);
    EXPECT_FALSE(first.interrupt.read());
    first.start(program);
    EXPECT_EQ(first.status(), Status::running);
    EXPECT_FALSE(first.write(Register::start));
    sc_core::sc_start();

    EXPECT_TRUE(first.interrupt.read());
    EXPECT_EQ(first.read(Register::cycles), kRoundTripCycles);
    EXPECT_EQ(first.read(Register::dram_read_bytes), 512);
    EXPECT_EQ(first.read(Register::dram_write_bytes), 512);
    first.write(Register::interrupt_clear);
  }
}

TEST_F(Embedded, AClearActsAtItsAnnotatedTime) {
  sc_core::sc_start(1, SC_NS);
  first.start(program);
  first.annotation = sc_time(kRoundTripCycles + 10, SC_NS);
  first.write(Register::interrupt_clear);

  sc_core::sc_start(sc_time(kRoundTripCycles + 5, SC_NS));
  EXPECT_TRUE(first.interrupt.read());
  sc_core::sc_start(10, SC_NS);
  EXPECT_FALSE(first.interrupt.read());
}

TEST_F(Embedded, RefusesBadRegisterAccesses) {
  sc_core::sc_start(1, SC_NS);
  EXPECT_FALSE(first.write(Register::start));
  EXPECT_FALSE(first.write(Register::cycles));
  EXPECT_EQ(first.status(), Status::idle);
}

TEST_F(Embedded, RefusesOtherCommandsAndServesADebugger) {
  sc_core::sc_start(1, SC_NS);
  std::array<std::uint64_t, 3> values{7, 64, 1};  // For program, memory_base and start.
  tlm::tlm_generic_payload payload;
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(values.data()));
  payload.set_data_length(sizeof values);
  payload.set_write();
  EXPECT_EQ(first.socket->transport_dbg(payload), 16);
  values = {};
  payload.set_read();
  EXPECT_EQ(first.socket->transport_dbg(payload), 16);
  EXPECT_THAT(values, testing::ElementsAre(7, 64, 0));
  EXPECT_EQ(first.status(), Status::idle);

  payload.set_command(tlm::TLM_IGNORE_COMMAND);
  EXPECT_EQ(first.socket->transport_dbg(payload), 0);
  sc_core::sc_time delay;
  first.socket->b_transport(payload, delay);
  EXPECT_EQ(payload.get_response_status(), tlm::TLM_COMMAND_ERROR_RESPONSE);
}

TEST_F(Embedded, TwoShareAMemoryAndSlowEachOther) {
  Device second("second", round_hardware());
  second.npu.memory.bind(memory.socket);
  memory.bytes()[0] = std::byte{1};
  memory.bytes()[2048] = std::byte{2};

  sc_core::sc_start(1, SC_NS);
  first.start(program);
  second.start(program, 2048);
  sc_core::sc_start();

  EXPECT_EQ(memory.bytes()[1024], std::byte{1});
  EXPECT_EQ(memory.bytes()[3072], std::byte{2});
  EXPECT_GT(first.read(Register::cycles), kRoundTripCycles);
  EXPECT_GT(second.read(Register::cycles), kRoundTripCycles);
}

TEST_F(Embedded, ATimingOnlyNpuLeavesTheMemoryAlone) {
  Device second("second", round_hardware(), Mode::timing_only);
  second.npu.memory.bind(memory.socket);
  memory.bytes()[1100] = std::byte{9};

  sc_core::sc_start(1, SC_NS);
  second.start(program);
  sc_core::sc_start();

  EXPECT_EQ(second.read(Register::cycles), kRoundTripCycles);
  EXPECT_EQ(memory.bytes()[1100], std::byte{9});
}

TEST_F(Embedded, FaultsOnAnErrorResponseAndRecovers) {
  sc_core::sc_start(1, SC_NS);
  first.start(program, 4096);
  sc_core::sc_start();
  EXPECT_EQ(first.status(), Status::faulted);
  EXPECT_TRUE(first.interrupt.read());
  EXPECT_THAT(first.npu.fault().value(),
              testing::HasSubstr("TLM_ADDRESS_ERROR_RESPONSE at address 0x1000"));

  first.start(program);
  sc_core::sc_start();
  EXPECT_EQ(first.status(), Status::done);
}

}  // namespace
}  // namespace stridesim::models
