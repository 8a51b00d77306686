#include "models/memory/dram/dram.hpp"

#include <algorithm>
#include <bit>

namespace stridesim::models::dram {

Dram::Dram(const isa::Hardware& hardware)
    : device_(hardware.memory_device.value()),
      line_bits_(std::countr_zero(static_cast<std::uint64_t>(device_.line_bytes))),
      stripe_lines_(ceil_div(hardware.memory_stripe_bytes, device_.line_bytes)) {
  channels_.reserve(hardware.memory_channels);
  while (std::ssize(channels_) < hardware.memory_channels) {
    channels_.emplace_back(device_, hardware.memory_address_map, activates_);
  }
}

int64_t Dram::answer(const MemoryAccess& access, int64_t arrival) {
  int64_t line = access.address >> line_bits_;
  const int64_t end = ((access.address + access.bytes - 1) >> line_bits_) + 1;
  if (channels_.size() == 1) return channels_[0].answer({access.writes, line, end - line}, arrival);

  int64_t latest = arrival;
  while (line < end) {
    const int64_t stripe = line / stripe_lines_;
    const int64_t within = line % stripe_lines_;
    const Run run{access.writes, stripe / std::ssize(channels_) * stripe_lines_ + within,
                  std::min(end - line, stripe_lines_ - within)};
    latest = std::max(latest, channels_[stripe % std::ssize(channels_)].answer(run, arrival));
    line += run.lines;
  }
  return latest;
}

}  // namespace stridesim::models::dram
