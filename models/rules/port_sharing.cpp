#include "models/rules/port_sharing.hpp"

#include <algorithm>
#include <cmath>

namespace stridesim::models {
namespace {

constexpr double kRoundingCycles = 1e-6;

}  // namespace

PortSharing::PortSharing(const isa::Hardware& hardware)
    : unit_words_(static_cast<double>(hardware.sram_banks)),
      total_words_(static_cast<double>(hardware.sram_banks * hardware.sram_ports)) {}

void PortSharing::begin(isa::Queue queue, const isa::Demand& demand, int64_t cycle) {
  advance(cycle);
  const auto cycles = static_cast<double>(std::max<int64_t>(demand.cycles, 1));
  work_[queue] = Work{cycles, static_cast<double>(demand.sram_words) / cycles};
}

void PortSharing::advance(int64_t cycle) {
  if (cycle == cycle_) return;
  const auto elapsed = static_cast<double>(cycle - cycle_);
  cycle_ = cycle;

  age_dma_words(cycle);
  const double dma_served = std::min(dma_words_, unit_words_ * elapsed);
  dma_words_ -= dma_served;

  double free_words = total_words_ - dma_served / elapsed;
  for (std::optional<Work>& work : work_.values) {
    if (!work) continue;
    const double speed = work->speed(std::clamp(free_words, 0.0, unit_words_));
    const double progress = std::min(work->cycles_left, speed * elapsed);
    work->cycles_left -= progress;
    free_words -= progress * work->words_per_cycle / elapsed;
  }
}

bool PortSharing::release(isa::Queue queue) {
  std::optional<Work>& work = work_[queue];
  if (!work || work->cycles_left > kRoundingCycles) return false;
  work.reset();
  return true;
}

std::optional<int64_t> PortSharing::next_completion() const {
  std::optional<double> soonest;
  double free_words = total_words_;
  for (const std::optional<Work>& work : work_.values) {
    if (!work) continue;
    const double speed = work->speed(std::clamp(free_words, 0.0, unit_words_));
    if (speed == 0) continue;
    const double cycles = std::max(0.0, work->cycles_left - kRoundingCycles) / speed;
    soonest = std::min(cycles, soonest.value_or(cycles));
    free_words -= speed * work->words_per_cycle;
  }
  if (!soonest) return std::nullopt;
  return cycle_ + static_cast<int64_t>(std::ceil(*soonest));
}

}  // namespace stridesim::models
