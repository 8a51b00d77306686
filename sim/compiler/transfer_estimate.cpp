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

isa::Walker TransferEstimate::route(isa::Movement movement, const isa::Hardware& hardware) {
  movement.descriptors = descriptors(hardware);
  movement.bytes = useful_bytes();
  return walker_ = isa::walker_for(movement, hardware);
}

double TransferEstimate::descriptors(const isa::Hardware& hardware) const {
  if (walker_ != isa::Walker::dma) return 1;
  return runs_ / runs_within_[std::min<std::size_t>(loops_, hardware.dma_descriptor_rank - 1)];
}

double TransferEstimate::unit_cycles(double bytes_per_cycle, const isa::Hardware& hardware) const {
  const auto beats = static_cast<double>(isa::cycles_at(run_bytes_, bytes_per_cycle));
  return std::max(useful_bytes() / bytes_per_cycle,
                  runs_ * (beats - 1) + runs_ / static_cast<double>(hardware.dma_runs_per_cycle));
}

double TransferEstimate::walk_cycles(const isa::Hardware& hardware) const {
  return runs_ / static_cast<double>(hardware.dma_runs_per_cycle) +
         descriptors(hardware) * static_cast<double>(hardware.dma_descriptor_cycles);
}

double TransferEstimate::cycles(const isa::Hardware& hardware) const {
  const isa::MemoryPace memory = isa::memory_pace(hardware);
  const int64_t line = hardware.line_bytes();
  const bool aligned = spacing_bytes_ == kLargest || spacing_bytes_ % line == 0;
  const int64_t lines_bytes = aligned ? round_up(run_bytes_, line) : run_bytes_ + line - 1;

  // Runs that share lines merge into full bursts.
  const bool merged = hardware.dma_merges_runs && spacing_bytes_ <= lines_bytes;
  const double bytes =
      runs_ * static_cast<double>(merged ? std::max(run_bytes_, spacing_bytes_) : lines_bytes);
  const double setups = descriptors(hardware);
  const double requests =
      std::max(bytes / static_cast<double>(hardware.dma_burst_bytes), merged ? setups : runs_);
  const double in_flight =
      std::min(static_cast<double>(hardware.dma_requests_in_flight),
               std::max(1.0, static_cast<double>(hardware.dma_fifo_bytes.value_or(kLargest)) *
                                 requests / bytes));
  const double issuing = requests + setups * static_cast<double>(hardware.dma_descriptor_cycles);
  return std::max({bytes / memory.bytes_per_cycle, requests * memory.latency_cycles / in_flight,
                   issuing, walk_cycles(hardware)});
}

}  // namespace stridesim::compiler
