// The slice and pad units' RTL beside their model. STRIDESIM_RTL_SEEDS=FIRST-LAST tries other
// seeds.

#include <VNarrow.h>
#include <VUnmerged.h>
#include <VWide.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <deque>

#include "base/text.hpp"
#include "tests/rtl/bench.hpp"
#include "tests/rtl/transfers.hpp"
#include "tests/support/generated_docs.hpp"

namespace stridesim::rtl {
namespace {

/// The parameters of load_stream.sv, as CMakeLists.txt gives them.
struct Build {
  int64_t beat_bytes = 0;
  int64_t burst_bytes = 0;
  bool merges = false;
  int64_t in_flight = 0;
  int64_t fifo_beats = 0;
};

isa::Hardware hardware_of(const Build& build) {
  isa::Hardware hardware;
  hardware.memory_device.reset();
  hardware.memory_line_bytes = hardware.sram_word_bytes = build.beat_bytes;
  hardware.slice_bytes_per_cycle = hardware.pad_bytes_per_cycle =
      static_cast<double>(build.beat_bytes);
  hardware.dma_burst_bytes = build.burst_bytes;
  hardware.dma_merges_runs = build.merges;
  hardware.dma_requests_in_flight = build.in_flight;
  hardware.dma_fifo_bytes = build.fifo_beats * build.beat_bytes;
  hardware.dma_words_per_cycle = 1;
  hardware.dma_descriptor_rank = 16;
  hardware.dma_descriptor_cycles = 2;     // The run generator's start, and the merging stage.
  hardware.dma_write_latency_cycles = 2;  // The FIFO, and the realigner's lanes.
  return hardware;
}

/// Plays the sequencer, the memory and the SRAM.
template <class Module>
class StreamBench {
 public:
  /// With `balks`, the memory and the SRAM refuse a third of what they are offered.
  StreamBench(const Trial& trial, bool balks)
      : trial_(trial), memory_(trial.memory), balks_(balks), sram_(trial.sram_bytes(), '\xFF') {}

  Ending run() {
    constexpr int64_t kMostCycles = 5'000'000;
    Module module;
    reset(module);
    offer_descriptor(module);
    for (std::size_t ended = 0; ended < trial_.loads.size(); ++cycle_) {
      ensure(cycle_ < kMostCycles, "the RTL hangs");
      drive(module);
      module.eval();
      if (module.request_valid && module.request_ready)
        book(module.request_address, module.request_beats);
      if (module.write_valid && module.write_ready) write(module);
      ended += module.transfer_ends;
      const bool is_taken = module.descriptor_ready;
      tick(module);
      if (is_taken) offer_descriptor(module);
    }
    return {cycle_, sram_};
  }

 private:
  static constexpr int64_t kBeatBytes = sizeof(std::declval<Module>().answer);

  struct Beat {
    int64_t cycle = 0;
    int64_t address = 0;
  };

  void offer_descriptor(Module& module) {
    module.descriptor_valid = offered_ < trial_.loads.size();
    if (module.descriptor_valid) descriptor_of(trial_.loads[offered_++]).drive(module.descriptor);
  }

  void drive(Module& module) {
    module.request_ready = !balks_ || between(random_, 0, 2) > 0;
    module.write_ready = !balks_ || between(random_, 0, 2) > 0;
    module.answer_valid = !beats_.empty() && beats_.front().cycle == cycle_;
    if (!module.answer_valid) return;
    auto* answer = reinterpret_cast<std::uint8_t*>(&module.answer);
    for (int64_t i = 0; i < kBeatBytes; ++i)
      answer[i] = BenchMemory::byte_at(beats_.front().address + i);
    beats_.pop_front();
  }

  void book(int64_t address, int64_t beats) {
    const int64_t last_cycle = memory_.answer(cycle_, beats) - 1;
    for (int64_t i = 0; i < beats; ++i) {
      beats_.push_back({last_cycle - (beats - 1 - i) * memory_.cycles_per_beat(),
                        (address / kBeatBytes + i) * kBeatBytes});
    }
  }

  void write(const Module& module) {
    const auto* word = reinterpret_cast<const char*>(&module.write_word);
    for (int64_t i = 0; i < kBeatBytes; ++i) {
      if ((module.write_strobes >> i) & 1) sram_.at(module.write_address + i) = word[i];
    }
  }

  const Trial& trial_;
  BenchMemory memory_;
  bool balks_;
  std::mt19937 random_{1};
  std::string sram_;
  std::deque<Beat> beats_;
  std::size_t offered_ = 0;
  int64_t cycle_ = 0;
};

/// Compares the bytes and the cycles of each trial, and gives the build's row of the manual's
/// table.
template <class Module>
std::string compare(const Build& build, std::string_view seeds) {
  Verilated::randReset(2);  // What no reset sets starts as noise.
  Verilated::randSeed(1);
  const int64_t first = parse_integer(split(seeds, '-').front());
  const int64_t count = parse_integer(split(seeds, '-').back()) - first + 1;
  double mean = 0;
  double worst = 0;
  for (int64_t seed = first; seed < first + count; ++seed) {
    const Trial trial = random_trial(seed);
    SCOPED_TRACE(fmt::format("seed {}, {}", seed, trial.text()));
    const Ending model = run_model(trial, hardware_of(build));
    const Ending rtl = StreamBench<Module>(trial, /*balks=*/false).run();
    EXPECT_TRUE(rtl.sram == model.sram);
    EXPECT_TRUE(StreamBench<Module>(trial, /*balks=*/true).run().sram == model.sram);

    const double error = static_cast<double>(model.cycles) / static_cast<double>(rtl.cycles) - 1;
    EXPECT_LE(std::abs(error), 0.10) << model.cycles << " cycles, not " << rtl.cycles;
    mean += std::abs(error) / static_cast<double>(count);
    if (std::abs(error) > std::abs(worst)) worst = error;
  }
  EXPECT_LE(mean, 0.02);
  return fmt::format("| {} | {} | {} | {} | {} | {} | {:.2f}% | {:+.1f}% |\n", build.beat_bytes,
                     build.burst_bytes, build.merges ? "yes" : "no", build.in_flight,
                     build.fifo_beats, count, 100 * mean, 100 * worst);
}

TEST(SlowLoadStream, TheModelHasTheRtlsBytesAndNearlyItsCycles) {
  const char* other_seeds = std::getenv("STRIDESIM_RTL_SEEDS");
  const std::string_view seeds = other_seeds != nullptr ? other_seeds : "1-100";
  const std::string table =
      "| Width, bytes | Burst, bytes | Merges runs | In flight | FIFO, beats | Trials | Mean error "
      "| Worst |\n"
      "| ---: | ---: | --- | ---: | ---: | ---: | ---: | ---: |\n" +
      compare<VNarrow>({8, 64, true, 4, 16}, seeds) +
      compare<VUnmerged>({16, 256, false, 16, 64}, seeds) +
      compare<VWide>({64, 1024, true, 32, 512}, seeds);
  fmt::print("{}", table);
  if (other_seeds == nullptr) test::expect_generated_section("docs/validation.md", "rtl", table);
}

}  // namespace
}  // namespace stridesim::rtl
