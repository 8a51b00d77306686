#include "base/shipped.hpp"
#include "isa/cost/prices.hpp"
#include "isa/hardware/keys.hpp"
#include "runner/energy.hpp"
#include "runner/simulate.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/programs.hpp"

namespace stridesim::runner {
namespace {

double dram_pj(const Counters& counters, const isa::Hardware& hardware = {}) {
  return estimate_energy(counters, hardware).pj[Component::dram];
}

isa::Hardware on_device(std::string_view device) {
  return {.memory_device = isa::load_dram_device(device)};
}

/// DDR4-3200 on one line, with these keys in place of its `power`.
std::string ddr4_with(const std::string& keys) {
  const std::string text = isa::load_dram_device("configs/memory/ddr4-3200.yaml").value().text;
  return text.substr(0, text.find(", power.")) + keys + "}";
}

// A rank of DDR4-3200 is 8 devices at 1.2 V and a cycle is 0.625 ns, so a mA for a cycle is 6 pJ.
TEST(DramEnergy, ACommandCostsWhatItDrawsAboveStandby) {
  EXPECT_NEAR(dram_pj({.dram_activates = 1}), 6 * (57 * 74 - 52 * 52 - 37 * 22), 1e-6);
  EXPECT_NEAR(dram_pj({.dram_read_bytes = 64}), 6 * (168 - 52) * 4 + 512 * 3.6, 1e-6);
  EXPECT_NEAR(dram_pj({.dram_write_bytes = 64}), 6 * (150 - 52) * 4 + 512 * 4.4, 1e-6);
}

TEST(DramEnergy, EveryRankOfEveryChannelStandsByAndRefreshes) {
  // tREFI is 12,480 cycles, or 3,900 of a 500 MHz clock. A refresh takes 560 of them.
  const isa::Hardware hardware{.clock_mhz = 500, .memory_channels = 3};
  const double pj = 2 * 3 * 6 * (52 * 12'480 + (250 - 52) * 560);
  EXPECT_NEAR(dram_pj({.cycles = 3900}, hardware), pj, 1e-3);

  isa::Hardware flat = hardware;
  flat.energy_dram_pj_per_bit = 8;
  EXPECT_NEAR(
      isa::Prices(hardware).standing_pj_per_cycle() - isa::Prices(flat).standing_pj_per_cycle(),
      pj / 3900, 1e-6);
  EXPECT_NEAR(isa::idle_watts(hardware) - isa::idle_watts(flat), 2 * 3 * 8 * 1.2 * 0.030, 1e-9);
}

TEST(DramEnergy, SuppliesAdd) {
  // Two devices for 5 ns. Reading draws more on VDD2 and VDDQ, both at 1.1 V, and no more on VDD1.
  EXPECT_NEAR(dram_pj({.dram_read_bytes = 64}, on_device("lpddr4-3200-x32")),
              2 * 5 * 1.1 * (275 - 30 + 150 - 0.75), 1e-6);
}

TEST(DramEnergy, IsFlatIfAPriceIsSetOrThereAreNoCurrents) {
  const Counters counters{
      .cycles = 100, .dram_read_bytes = 3, .dram_write_bytes = 2, .dram_activates = 1};
  EXPECT_EQ(dram_pj(counters, on_device("none")), 40 * 8);
  EXPECT_EQ(dram_pj(counters, on_device(ddr4_with(""))), 40 * 8);
  isa::Hardware hardware;
  for (const int price : {0, 8, 20}) {
    isa::set_key(hardware, "energy.dram_pj_per_bit", std::to_string(price));
    EXPECT_EQ(dram_pj(counters, hardware), 40 * price);
  }
  isa::set_key(hardware, "energy.dram_pj_per_bit", "Auto");
  EXPECT_EQ(hardware, isa::Hardware{});
}

TEST(DramEnergy, EveryShippedDeviceHasCurrentsThatTravelInItsKey) {
  for (const auto& name : shipped_names("configs/memory")) {
    const auto device = isa::load_dram_device("configs/memory/" + std::string(name) + ".yaml");
    EXPECT_TRUE(device.value().power) << name;
    EXPECT_EQ(isa::load_dram_device(device.value().text), device) << name;
  }
}

TEST(DramEnergy, CurrentsThatDoNotAgreeAreRefused) {
  const auto loading = [](const std::string& keys) {
    return [=] { isa::load_dram_device(ddr4_with(", power: {" + keys + "}")); };
  };
  const std::string most = "devices: 1, volts: 1, idd0: 9, idd2n: 4, idd3n: 5, idd4w: 9, idd5: 9, ";
  EXPECT_THAT(loading(most + "idd4r: 9"), test::Refuses("power.idd6", "missing"));
  EXPECT_THAT(loading(most + "idd4r: 4, idd6: 1"), test::Refuses("power.idd4r", "standby"));
  EXPECT_THAT(loading(most + "idd4r: [9, 9], idd6: 1"), test::Refuses("power.idd4r", "needs 1"));
  EXPECT_THAT(loading("volts: -1"), test::Refuses("power.volts", "outside"));
  EXPECT_THAT(loading("volt: 1"), test::Refuses("did you mean 'power.volts'"));
}

// Both layers read 64 lines. The stream opens a row in each of the four bank groups. Lines that are
// 256 KiB apart are each in another row of one bank. It all ends before the first refresh.
TEST(DramEnergy, AStridedReadPaysForItsRows) {
  constexpr int64_t kPitch = 256 << 10;
  isa::Transfer strided = test::copy(isa::Route::load, kPitch, 4096, 64);
  strided.axes.insert(strided.axes.begin(), isa::TransferAxis::plain(64, kPitch, 64));
  isa::Program program =
      test::program_of({{test::copy(isa::Route::load, 0, 0, 4096)}, {strided, {}, 1}});
  program.memory_bytes = 65 * kPitch;
  program.layers.push_back(program.layers.front());

  const Result result = simulate(program, {}, {});
  EXPECT_EQ(result.layers[0].counters.dram_activates, 4);
  EXPECT_EQ(result.layers[1].counters.dram_activates, 64);
  EXPECT_EQ(result.total.dram_activates, 68);
  EXPECT_EQ(simulate(program, {}, {.inputs = std::vector<Tensor>{}}).total, result.total);

  const auto commands_pj = [&](std::size_t layer) {
    Counters counters = result.layers[layer].counters;
    counters.cycles = 0;
    return dram_pj(counters);
  };
  EXPECT_NEAR(commands_pj(1) - commands_pj(0), 60 * 4200, 1e-6);
}

}  // namespace
}  // namespace stridesim::runner
