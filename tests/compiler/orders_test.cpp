// The orders that cycles must keep, and the manual's figures of how closely they do.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "runner/energy.hpp"
#include "studies/compare.hpp"
#include "studies/noise.hpp"
#include "studies/verdict.hpp"
#include "tests/compiler/random_designs.hpp"
#include "tests/support/generated_docs.hpp"

namespace stridesim::compiler {
namespace {

/// Shares of a network's cycles, one for each case.
class Spread {
 public:
  void add(double share) { shares_.insert(std::ranges::upper_bound(shares_, share), share); }

  /// The least share that `percent` of the cases do not exceed.
  double at(int64_t percent) const {
    return shares_.at(ceil_div(std::ssize(shares_) * percent, 100) - 1);
  }

  std::string row(std::string_view what) const {
    return fmt::format("| {} | {} | {:.2f}% | {:.2f}% | {:.2f}% |\n", what, shares_.size(),
                       100 * at(50), 100 * at(90), 100 * at(100));
  }

 private:
  std::vector<double> shares_;
};

void expect_in_manual(const std::string& section, const std::string& rows) {
  test::expect_generated_section("docs/schedules.md", section,
                                 "| | Cases | Median | 90th percentile | Worst |\n"
                                 "| --- | ---: | ---: | ---: | ---: |\n" +
                                     rows);
}

template <class Number>
double excess(Number value, Number baseline) {
  return static_cast<double>(value) / static_cast<double>(baseline) - 1;
}

int64_t simulated(const graph::Graph& graph, const studies::Target& target) {
  return studies::run(graph, target, {}).total.cycles;
}

/// Two values of a key, the weaker first.
std::array<std::string, 2> random_step_up(Dice& dice, int64_t index) {
  const auto doubled = [&](std::string_view key, int64_t weak) {
    return std::array{fmt::format("{}={}", key, weak), fmt::format("{}={}", key, 2 * weak)};
  };
  switch (index % 6) {
    case 0: return doubled("conv.cols", dice.pick({16, 32, 64, 128}));
    case 1: return doubled("conv.accumulator_bytes", 1024 * dice.pick({16, 32, 64, 128, 256}));
    case 2: return doubled("slice.bytes_per_cycle", dice.pick({4, 8, 16, 32}));
    case 3: return doubled("memory.channels", dice.pick({1, 2, 4}));
    default: break;
  }
  // A small step, so that no real gain hides a loss.
  const int64_t bytes = random_sram_bytes(dice);
  return {fmt::format("sram.bytes={}", bytes), fmt::format("sram.bytes={}", bytes + bytes / 16)};
}

TEST(SlowOrders, BetterHardwareIsNoSlower) {
  Spread losses;
  for (int64_t index = 0; index < 90; ++index) {
    Dice dice(21, index);
    const graph::Graph graph = random_network(dice);
    studies::Target target = random_target(dice);
    const auto [weak, strong] = random_step_up(dice, index);
    isa::apply_setting(target.hardware, weak);
    const int64_t weak_cycles = simulated(graph, target);
    isa::apply_setting(target.hardware, strong);
    const double loss = excess(simulated(graph, target), weak_cycles);
    EXPECT_LE(loss, 0.01) << "case " << index << ", " << strong;
    losses.add(std::max(loss, 0.0));
  }
  expect_in_manual("steady", losses.row("Better hardware is slower by"));
}

/// On the hardware as described: the variant itself may be the run without a slice unit.
int64_t described_cycles(const studies::Variant& variant) {
  const std::optional<studies::Removal>& removal = variant.needs.slice_unit;
  return removal ? removal->described_cycles : variant.result.total.cycles;
}

/// How much slower `name` is than the fastest of `others`, or 0.
double loss_to(const studies::Comparison& comparison, std::string_view name,
               std::initializer_list<std::string_view> others) {
  double loss = 0;
  for (const std::string_view other : others) {
    loss = std::max(loss, excess(described_cycles(comparison.variant(name)),
                                 described_cycles(comparison.variant(other))));
  }
  return loss;
}

TEST(SlowOrders, AutoIsTheBestLoweringAndSkipTheBestEngine) {
  Spread automatic;
  Spread skip;
  for (int64_t index = 0; index < 40; ++index) {
    Dice dice(22, index);
    const graph::Graph graph = random_network(dice);
    const studies::Comparison comparison =
        studies::compare(graph, random_target(dice), studies::rewriting_lowerings(), {});
    automatic.add(loss_to(comparison, "auto", {"slice", "fused", "inflate", "subsample"}));
    // `slice` may beat any engine: it gathers each pixel once, however often a tile is loaded.
    skip.add(loss_to(comparison, "reference-skip", {"reference", "fused", "inflate", "subsample"}));
    ASSERT_LE(std::max(automatic.at(100), skip.at(100)), 0.003) << "case " << index;
  }
  expect_in_manual("paired", automatic.row("`auto` loses to another lowering by") +
                                 skip.row("`reference-skip` loses to another engine by"));
}

/// One KiB more of SRAM should change no verdict, so what it does change is noise.
struct Noise {
  void measure(const graph::Graph& graph, studies::Target target) {
    const auto verdict = [&] {
      const studies::Comparison comparison =
          studies::compare(graph, target, {Lowering::automatic}, {});
      return studies::verdict_of(comparison).standings.at("auto").reference;
    };
    const studies::Standing before = verdict();
    target.hardware.sram_bytes += 1024;
    const studies::Standing after = verdict();
    const auto move = [](const auto& a, const auto& b) {
      return std::abs(excess(a.value, a.baseline) - excess(b.value, b.baseline));
    };
    cycles.add(move(before.cycles, after.cycles));
    energy.add(move(before.energy_pj, after.energy_pj));
  }

  Spread cycles;
  Spread energy;
};

TEST(SlowOrders, AVerdictMovesByLessThanTheNoise) {
  Noise usual;
  Noise quick;
  for (int64_t index = 0; index < 60; ++index) {
    Dice dice(23, index);
    const graph::Graph graph = random_network(dice);
    studies::Target target = random_target(dice);
    usual.measure(graph, target);
    target.with_trials = false;
    quick.measure(graph, target);
  }
  EXPECT_LE(std::max(usual.cycles.at(90), quick.cycles.at(90)), studies::kNoiseShare);
  EXPECT_LE(std::max(usual.energy.at(90), quick.energy.at(90)), studies::kEnergyNoiseShare);
  expect_in_manual("noise",
                   usual.cycles.row("Cycles") + quick.cycles.row("Cycles with `--no-trials`") +
                       usual.energy.row("Energy") + quick.energy.row("Energy with `--no-trials`"));
}

double energy_pj(const runner::Result& result) {
  return runner::estimate_energy(result.total, result.hardware).total_pj();
}

TEST(SlowOrders, NoFrugalScheduleIsAsFastAndTheEnergyObjectiveTakesLeast) {
  Spread missed;
  Spread least;
  for (int64_t index = 0; index < 40; ++index) {
    Dice dice(25, index);
    const graph::Graph graph = random_network(dice);
    studies::Target target = random_target(dice);
    const runner::Result fast = studies::run(graph, target, {});
    target.objective = Objective::energy;
    const runner::Result frugal = studies::run(graph, target, {});
    const double saving = excess(energy_pj(fast), energy_pj(frugal));
    missed.add(frugal.total.cycles <= fast.total.cycles ? std::max(saving, 0.0) : 0);
    least.add(std::max(-saving, 0.0));
    ASSERT_LE(missed.at(100), 0.03) << "case " << index;
    ASSERT_LE(least.at(100), 0.02) << "case " << index;
  }
  expect_in_manual("energy", missed.row("`--objective energy` is as fast, and saves") +
                                 least.row("`--objective energy` takes more energy by"));
}

TEST(SlowEstimate, IsNearTheSimulation) {
  Spread networks;
  Spread layers;
  for (int64_t index = 0; index < 120; ++index) {
    Dice dice(24, index);
    const graph::Graph graph = random_network(dice);
    studies::Target target = random_target(dice);
    target.with_trials = false;
    const studies::Built compiled = studies::build(graph, target);
    const runner::Result result = runner::simulate(compiled.program, target.hardware, {});

    std::map<std::string, int64_t> estimates;
    int64_t total = 0;
    auto forecast = compiled.decision.forecasts.begin();
    for_each_layer(compiled.decision.schedule, [&](const schedule::Layer& layer) {
      for (std::size_t step = 0; step < layer.steps.size(); ++step, ++forecast) {
        estimates[layer.name] += forecast->cycles;
        total += forecast->cycles;
      }
    });
    networks.add(std::abs(excess(total, result.total.cycles)));
    for (const auto& [layer, counters] : result.layers) {
      if (100 * counters.cycles < result.total.cycles) continue;
      layers.add(std::abs(excess(estimates.at(layer.name), counters.cycles)));
    }
  }
  EXPECT_LE(networks.at(50), 0.015);
  EXPECT_LE(networks.at(95), 0.05);
  EXPECT_LE(networks.at(100), 0.1);
  expect_in_manual("estimate", networks.row("Error on a network") +
                                   layers.row("Error on a layer with 1% of the cycles or more"));
}

}  // namespace
}  // namespace stridesim::compiler
