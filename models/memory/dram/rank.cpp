#include "models/memory/dram/rank.hpp"

#include <algorithm>

namespace stridesim::models::dram {
namespace {

constexpr std::size_t kActivatesPerWindow = 4;

/// Past activates are dropped this many at a time.
constexpr std::size_t kStaleActivates = 32;

}  // namespace

// The ranks take turns to refresh, evenly spaced.
Rank::Rank(const isa::DramDevice& device, int64_t index)
    : device_(device),
      first_refresh_((index + 1) * device.trefi / device.ranks),
      refresh_cycles_(device.trp + device.trfc),
      reach_(std::max({device.tfaw, device.trrd_s, device.trrd_l})) {}

void Rank::open(Bank& bank, int64_t group, int64_t row, int64_t cycle) {
  if (cycle < bank.open_until) cycle = std::max(cycle, bank.precharge_cycle) + device_.trp;
  int64_t due = 0;
  for (int64_t tried = -1; tried != cycle;) {
    tried = cycle;
    if (cycle >= due) due = refresh_due(cycle);
    cycle = cycle >= due ? due + refresh_cycles_ : defer(group, cycle);
  }
  auto next = activates_.end();
  while (next != activates_.begin() && next[-1].cycle > cycle) --next;
  activates_.insert(next, {cycle, group});
  bank = {.row = row,
          .open_until = due,
          .access_cycle = cycle + device_.trcd,
          .precharge_cycle = cycle + device_.tras};
}

void Rank::forget_before(int64_t cycle) {
  if (activates_.size() > kStaleActivates && activates_[kStaleActivates].cycle + reach_ <= cycle) {
    activates_.erase(activates_.begin(), activates_.begin() + kStaleActivates);
  }
}

int64_t Rank::refresh_due(int64_t cycle) const {
  const int64_t since_first_end = cycle - first_refresh_ - refresh_cycles_;
  if (since_first_end < 0) return first_refresh_;
  return first_refresh_ + (since_first_end / device_.trefi + 1) * device_.trefi;
}

int64_t Rank::defer(int64_t group, int64_t cycle) const {
  std::size_t i = activates_.size();
  while (i > 0 && activates_[i - 1].cycle + reach_ > cycle) --i;
  for (; i < activates_.size() && activates_[i].cycle < cycle + reach_; ++i) {
    const Activate& other = activates_[i];
    const int64_t gap = other.group == group ? device_.trrd_l : device_.trrd_s;
    if (std::abs(cycle - other.cycle) < gap) cycle = other.cycle + gap;
    if (i + kActivatesPerWindow > activates_.size()) continue;
    const int64_t fourth = activates_[i + kActivatesPerWindow - 1].cycle;
    if (std::max(cycle, fourth) - std::min(cycle, other.cycle) < device_.tfaw) {
      cycle = other.cycle + device_.tfaw;
    }
  }
  return cycle;
}

}  // namespace stridesim::models::dram
