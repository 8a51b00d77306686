// What a target sees of each kind of transfer. Each test needs a process of its own.
#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "tests/support/device.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::models {
namespace {

constexpr int64_t kImageBytes = 1 << 17;
constexpr int64_t kResults = 1 << 16;  ///< Where the programs store what they have loaded.

/// Fails the test on a payload that crosses a multiple of a burst.
struct StrictMemory : sc_core::sc_module {
  StrictMemory(const sc_core::sc_module_name& name, int64_t burst)
      : sc_module(name), burst_bytes(burst) {
    socket.register_b_transport(this, &StrictMemory::transport);
    std::ranges::generate(bytes, std::mt19937(1));
  }

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const auto address = static_cast<int64_t>(payload.get_address());
    const int64_t length = payload.get_data_length();
    EXPECT_EQ(address / burst_bytes, (address + length - 1) / burst_bytes) << address;
    const unsigned char* enables = payload.get_byte_enable_ptr();
    for (int64_t i = 0; i < length; ++i) {
      if (enables != nullptr && enables[i % payload.get_byte_enable_length()] == 0) continue;
      unsigned char& carried = payload.get_data_ptr()[i];
      payload.is_write() ? bytes.at(address + i) = carried : carried = bytes.at(address + i);
    }
    const bool fails = address <= bad_address && bad_address < address + length;
    payload.set_response_status(fails ? tlm::TLM_ADDRESS_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
    delay += sc_core::sc_time(3, sc_core::SC_NS);
  }

  int64_t burst_bytes;
  int64_t bad_address = -1;
  std::vector<unsigned char> bytes = std::vector<unsigned char>(kImageBytes);
  tlm_utils::simple_target_socket<StrictMemory> socket{"socket"};
};

struct BurstSetting {
  int64_t burst_bytes = 0;
  int64_t base = 0;
};

class Bursts : public testing::TestWithParam<BurstSetting> {
 protected:
  Bursts() { device.npu.memory.bind(memory.socket); }

  static Hardware hardware() {
    isa::Hardware keys = test::round_hardware();
    keys.dma_burst_bytes = GetParam().burst_bytes;
    keys.dma_weight_channel = true;
    keys.weights_compression = 2;
    return Hardware(keys);
  }

  /// Runs `lines`, which fill the SRAM from address 0, and stores `count` bytes of that.
  std::vector<unsigned char> loaded_by(const std::string& lines, int64_t count) {
    isa::Program code = isa::parse_program("stridesim-program 2\n" + lines).program;
    isa::QueueCounts waits;
    for (const isa::Instruction& load : code.instructions) ++waits[isa::queue_of(load.operation)];
    code.instructions.push_back({test::copy(isa::Route::store, 0, kResults, count), waits});
    code.memory_bytes = kResults + count;
    sc_core::sc_start(1, sc_core::SC_NS);
    device.start({std::make_shared<isa::Program>(code), hardware()}, GetParam().base);
    sc_core::sc_start();
    return at(kResults, count);
  }

  unsigned char* place(int64_t address) { return &memory.bytes.at(GetParam().base + address); }
  std::vector<unsigned char> at(int64_t address, int64_t count) {
    return {place(address), place(address + count)};
  }

  test::Device device{"device", hardware()};
  StrictMemory memory{"memory", GetParam().burst_bytes};
};

constexpr const char* kCompressedLoads = R"(
load type=int8 source=100 axes=[(count=9000 source_pitch=1 target_pitch=1)] compression=1.7
load type=int8 source=9100 target=9000 axes=[(count=9000 source_pitch=1 target_pitch=1)] )"
                                         "compression=40 weight_channel=true";

TEST_P(Bursts, BoundCompressedWeights) {
  EXPECT_EQ(loaded_by(kCompressedLoads, 18'000), at(100, 18'000));
  EXPECT_EQ(device.status(), Status::done);
}

TEST_P(Bursts, FaultIfAnyPartIsRefused) {
  memory.bad_address = GetParam().base + 9100;
  loaded_by(kCompressedLoads, 18'000);
  EXPECT_EQ(device.status(), Status::faulted);
}

TEST_P(Bursts, BoundTheTrueRowsOfALookup) {
  const std::array<int64_t, 6> rows{40, 81, 0, 122, 163, 7};  // Four cross a multiple of 4 KiB.
  std::memcpy(place(60'000), rows.data(), sizeof rows);
  std::vector<unsigned char> expected;
  for (const int64_t row : rows) std::ranges::copy(at(100 * row, 100), back_inserter(expected));
  EXPECT_EQ(loaded_by(R"(
load type=int8 source=60000 target=4096 axes=[(count=48 source_pitch=1 target_pitch=1)]
load type=int8 axes=[(count=100 source_pitch=1 target_pitch=1)] waits=(load=1) )"
                      "indices=(address=4096 pitch=8 count=6 rows=200 source_pitch=100 "
                      "target_pitch=100)",
                      600),
            expected);
}

TEST_P(Bursts, BoundSlicesPaddingDiscardsAndScatteredStores) {
  std::vector<unsigned char> expected(2);  // The first window lies in the padding.
  for (int64_t first = 0; first < 9000; first += 3)
    std::ranges::copy(at(first, 2), back_inserter(expected));
  EXPECT_EQ(loaded_by(R"(
load type=int8 axes=[(count=6002 size=9000 first=-3 kernel=2 stride=3 source_pitch=1 target_pitch=1)]
discard type=int8 source=7 axes=[(count=9000 source_pitch=1)]
store type=int8 target=20001 axes=[(count=3000 source_pitch=1 target_pitch=3)] waits=(load=1))",
                      6002),
            expected);
  EXPECT_EQ(*place(20'001 + 3 * 2999), expected[2999]);
}

INSTANTIATE_TEST_SUITE_P(Settings, Bursts,
                         testing::Values(BurstSetting{32, 0}, BurstSetting{256, 1001},
                                         BurstSetting{4096, 0}, BurstSetting{4096, 24}));

}  // namespace
}  // namespace stridesim::models
