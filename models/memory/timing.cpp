#include "models/memory/timing.hpp"

#include <algorithm>

#include "isa/cost/cost.hpp"
#include "models/memory/background.hpp"
#include "models/memory/cache.hpp"
#include "models/memory/dram/dram.hpp"
#include "models/memory/fixed_latency.hpp"

namespace stridesim::models {
namespace {

/// DRAM cycles to one of the NPU's.
double clock_ratio(const isa::Hardware& hardware) {
  return static_cast<double>(hardware.memory_device->clock_mhz) / hardware.clock_mhz;
}

/// A DRAM behind a link, which adds its latency and may be the narrower of the two.
template <class Device>
class LinkedDram final : public MemoryTiming {
 public:
  template <class... Arguments>
  explicit LinkedDram(const isa::Hardware& hardware, Arguments&&... of_dram)
      : link_(hardware),
        dram_(std::forward<Arguments>(of_dram)...),
        latency_cycles_(hardware.memory_latency_cycles),
        line_bytes_(hardware.line_bytes()),
        dram_clock_(1 / clock_ratio(hardware)),
        npu_clock_(clock_ratio(hardware)) {}

  [[gnu::flatten]] int64_t answer(const MemoryAccess& access, int64_t arrival) override {
    const MemoryAccess lines{access.writes, access.address & -line_bytes_,
                             whole_line_bytes(access.address, access.bytes, line_bytes_)};
    const int64_t done = dram_.answer(lines, dram_clock_.cycles_for(arrival));
    return std::max(link_.answer(access, arrival), npu_clock_.cycles_for(done) + latency_cycles_);
  }

  DramUse take_use() override { return dram_.take_use(); }

 private:
  FixedLatency link_;
  Device dram_;
  int64_t latency_cycles_;
  int64_t line_bytes_;
  isa::FixedRate dram_clock_;  ///< From the NPU's cycles.
  isa::FixedRate npu_clock_;   ///< From the DRAM's.
};

std::unique_ptr<MemoryTiming> make_uncached(const isa::Hardware& hardware) {
  const double background_mb_per_s = 1000 * hardware.memory_background_gb_per_s;
  if (!hardware.memory_device) {
    auto link = std::make_unique<FixedLatency>(hardware);
    if (background_mb_per_s == 0) return link;
    return std::make_unique<BackgroundTraffic>(background_mb_per_s / hardware.clock_mhz,
                                               std::move(link));
  }
  if (background_mb_per_s == 0) return std::make_unique<LinkedDram<dram::Dram>>(hardware, hardware);
  return std::make_unique<LinkedDram<BackgroundTraffic>>(
      hardware, background_mb_per_s / as_real(hardware.memory_device->clock_mhz),
      std::make_unique<dram::Dram>(hardware));
}

}  // namespace

std::unique_ptr<MemoryTiming> make_memory_timing(const isa::Hardware& hardware) {
  if (!hardware.has_cache()) return make_uncached(hardware);
  return std::make_unique<Cache>(hardware, make_uncached(hardware));
}

}  // namespace stridesim::models
