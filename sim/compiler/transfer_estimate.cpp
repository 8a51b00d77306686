#include "compiler/transfer_estimate.hpp"

#include <algorithm>

#include "isa/cost/cost.hpp"

namespace stridesim::compiler {

void TransferEstimate::repeat(int64_t count, int64_t pitch) {
  if (count == 1) return;
  if (runs_ == 1 && pitch == run_bytes_) {
    run_bytes_ *= count;
    return;
  }
  if (runs_ == 1) spacing_bytes_ = pitch;
  runs_ *= static_cast<double>(count);
  if (pitch != next_pitch_ || loops_ == 0) ++loops_;
  runs_within_.at(loops_) = runs_;
  next_pitch_ = count * pitch;
}

void TransferEstimate::begin_channels(const View& image, int64_t count) {
  repeat(image.planes ? std::min(count, image.planes->channels) : count, bytes_of(image.type));
}

void TransferEstimate::end_channels(const View& image, int64_t count) {
  if (image.planes) repeat(ceil_div(count, image.planes->channels), image.planes->pitch);
}

double TransferEstimate::cycles(const isa::Hardware& hardware) const {
  const isa::MemoryPace memory = isa::memory_pace(hardware);
  const int64_t line = hardware.line_bytes();
  const bool aligned = spacing_bytes_ == kLargest || spacing_bytes_ % line == 0;
  const int64_t lines_bytes = aligned ? round_up(run_bytes_, line) : run_bytes_ + line - 1;

  // Runs that share lines merge into full bursts.
  const bool merged = spacing_bytes_ <= lines_bytes;
  const double bytes =
      runs_ * static_cast<double>(merged ? std::max(run_bytes_, spacing_bytes_) : lines_bytes);
  const double descriptors =
      runs_ / runs_within_[std::min<std::size_t>(loops_, hardware.dma_descriptor_rank - 1)];
  const double requests =
      std::max(bytes / static_cast<double>(hardware.dma_burst_bytes), merged ? descriptors : runs_);
  const double cycles_per_request =
      memory.latency_cycles / static_cast<double>(hardware.dma_requests_in_flight);
  const double issuing =
      requests + descriptors * static_cast<double>(hardware.dma_descriptor_cycles);
  return std::max({bytes / memory.bytes_per_cycle, requests * cycles_per_request, issuing});
}

}  // namespace stridesim::compiler
