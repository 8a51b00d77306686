#pragma once

#include <random>
#include <string>
#include <vector>

#include "isa/hardware/hardware.hpp"
#include "isa/program/instruction.hpp"

// What the RTL and the model are both given, and the model's side of the comparison.
namespace stridesim::rtl {

/// Answers in order. Some requests take longer than others.
class BenchMemory {
 public:
  explicit BenchMemory(std::mt19937& random);

  int64_t latency_cycles() const { return latency_cycles_; }
  int64_t cycles_per_beat() const { return cycles_per_beat_; }

  /// Books a request that is sent in `cycle`, and gives the cycle after its last beat.
  int64_t answer(int64_t cycle, int64_t beats);

  /// The content.
  static std::uint8_t byte_at(int64_t address) { return (address * 2654435761) >> 13; }

 private:
  int64_t latency_cycles_;
  int64_t longest_stall_cycles_;
  int64_t cycles_per_beat_;
  std::mt19937 stalls_;
  int64_t free_ = 0;
};

/// Loads that follow each other without a wait, into separate parts of the SRAM.
struct Trial {
  std::vector<isa::Transfer> loads;
  BenchMemory memory;

  int64_t sram_bytes() const;
  std::string text() const;
};

Trial random_trial(std::uint32_t seed);

struct Ending {
  int64_t cycles = 0;
  std::string sram;  ///< Bytes that no load wrote are 0xFF.
};

/// Runs the trial on the SystemC models.
Ending run_model(const Trial& trial, isa::Hardware hardware);

}  // namespace stridesim::rtl
