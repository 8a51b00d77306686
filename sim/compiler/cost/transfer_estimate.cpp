#include "compiler/cost/transfer_estimate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "isa/cost/weights.hpp"

namespace stridesim::compiler {
namespace {

/// How many aligned blocks a run touches on average, if runs start at any multiple of `grain`.
/// Both `grain` and `block` are powers of two.
double blocks_touched(int64_t run_bytes, int64_t grain, int64_t block) {
  grain = std::min(grain, block);
  const int64_t whole_grains = (run_bytes + grain - 1) & -grain;
  return static_cast<double>(whole_grains + block - grain) / static_cast<double>(block);
}

int64_t lowest_bit(int64_t value) { return value & -value; }

}  // namespace

TransferEstimate::TransferEstimate(const View& tensor, std::span<const AxisRead> reads)
    : TransferEstimate(bytes_of(tensor.type), tensor.dram_share) {
  const std::size_t channel_axis = tensor.planes ? tensor.planes->axis : reads.size();
  if (tensor.planes) begin_channels(tensor, reads[channel_axis].count);
  const AxisOrder order = tensor.order();
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (std::cmp_equal(*axis, channel_axis)) continue;
    repeat(reads[*axis], tensor.shape[*axis], tensor.pitches[*axis]);
  }
  if (tensor.planes) end_channels(tensor, reads[channel_axis].count);
}

void TransferEstimate::repeat(int64_t count, int64_t pitch) {
  if (row_bytes_ == 0) row_bytes_ = pitch == run_bytes_ ? count * run_bytes_ : run_bytes_;
  if (count == 1) return;
  if (runs_ == 1 && pitch == run_bytes_) {
    run_bytes_ *= count;
    return;
  }
  if (runs_ == 1) spacing_bytes_ = pitch;
  runs_ *= static_cast<double>(count);
  if (pitch != next_pitch_ || loops_ == 0) pitches_.at(++loops_) = pitch;
  runs_within_.at(loops_) = runs_;
  next_pitch_ = saturating_mul(count, pitch);
}

void TransferEstimate::repeat(const AxisRead& read, int64_t size, int64_t pitch) {
  if (read.kernel == 1 && read.stride == 1) return repeat(std::min(read.count, size), pitch);
  keeps_taps_ = keeps_taps_ || (read.kernel > 1 && read.count > read.kernel);
  repeat(read.kernel, read.dilation * pitch);
  repeat(read.count / read.kernel, read.stride * pitch);
}

void TransferEstimate::begin_channels(const View& image, int64_t count) {
  dram_share_ = image.dram_share;
  repeat(image.planes ? std::min(count, image.planes->channels) : count, bytes_of(image.type));
}

void TransferEstimate::end_channels(const View& image, int64_t count) {
  if (image.planes) repeat(ceil_div(count, image.planes->channels), image.planes->pitch);
}

void TransferEstimate::choose_walker(bool native_skip, const isa::Hardware& hardware) {
  walker_ =
      isa::walker_for({keeps_taps_, native_skip, descriptors(hardware), useful_bytes()}, hardware);
}

TransferCost TransferEstimate::load_cost(int64_t tile_bytes, const Machine& machine) const {
  const isa::Hardware& hardware = machine.hardware;
  TransferCost cost =
      memory_cost(hardware.dma_merges_runs, machine.prices.dram.read_pj_per_byte, machine);
  const double port_bytes =
      static_cast<double>(hardware.dma_port_words() * hardware.sram_word_bytes);
  const double write_cycles = walker_ == isa::Walker::slice_unit
                                  ? unit_cycles(hardware.slice_bytes_per_cycle, hardware)
                                  : useful_bytes() / port_bytes;
  const double pad_cycles = std::max(0.0, static_cast<double>(tile_bytes) - useful_bytes()) /
                            hardware.pad_bytes_per_cycle;
  cost.cycles = std::max(cost.cycles, write_cycles + pad_cycles);
  return cost;
}

double TransferEstimate::move_cycles(int64_t tile_bytes, const isa::Hardware& hardware) const {
  const double pad_bytes = std::max(0.0, static_cast<double>(tile_bytes) - useful_bytes());
  const double port_bytes = static_cast<double>(hardware.sram_banks * hardware.sram_word_bytes);
  return std::max(
      {walk_cycles(runs_, hardware) - static_cast<double>(hardware.dma_descriptor_cycles),
       unit_cycles(hardware.pad_bytes_per_cycle, hardware) +
           pad_bytes / hardware.pad_bytes_per_cycle,
       walker_ == isa::Walker::slice_unit ? unit_cycles(hardware.slice_bytes_per_cycle, hardware)
                                          : 0,
       (2 * useful_bytes() + pad_bytes) / port_bytes});
}

TransferCost TransferEstimate::store_cost(const Machine& machine) const {
  const isa::Hardware& hardware = machine.hardware;
  return memory_cost(hardware.dma_merges_runs && hardware.dma_byte_enables,
                     machine.prices.dram.write_pj_per_byte, machine);
}

TransferCost TransferEstimate::memory_cost(bool merges, double pj_per_byte,
                                           const Machine& machine) const {
  const isa::Hardware& hardware = machine.hardware;
  const int64_t line = machine.line_bytes;
  const int64_t burst = std::min(hardware.dma_burst_bytes,
                                 static_cast<int64_t>(std::bit_floor<std::uint64_t>(
                                     std::max(hardware.dma_fifo_bytes.value_or(kLargest), line))));
  const int64_t grain = grain_bytes();
  double run_lines = blocks_touched(run_bytes_, grain, line);
  double requests = runs_ * blocks_touched(run_bytes_, grain, burst);
  const double different_lines = runs_ * run_lines;
  if (const double rows = walked_runs(hardware); rows > runs_ && !merges) {
    const int64_t row_grain = lowest_bit(grain | row_bytes_);
    run_lines = rows / runs_ * blocks_touched(row_bytes_, row_grain, line);
    requests = rows * blocks_touched(row_bytes_, row_grain, burst);
  }

  // A run joins a request unless it leaves a whole line unused.
  const double spacing_lines = static_cast<double>(spacing_bytes_) / static_cast<double>(line);
  if (merges && spacing_lines < run_lines + 1 && spacing_bytes_ >= run_bytes_) {
    const double joined = std::min(1.0, run_lines + 1 - spacing_lines);
    const double stretches = runs_ / runs_within_[1];
    run_lines = std::min(run_lines, spacing_lines + stretches / runs_);
    requests = (1 - joined) * requests +
               joined * (stretches + runs_ * run_lines * static_cast<double>(line) /
                                         static_cast<double>(burst));
  }
  const double lines = runs_ * run_lines;
  const double rows = rows_opened(machine);
  // A cache fetches a line once, however many rows lie in it.
  const double fetched = hardware.has_cache() ? std::min(lines, different_lines) : lines;
  const double alone_cycles =
      std::max(fetched * machine.link_line_cycles, dram_cycles(fetched, rows, machine));
  const double bus_cycles =
      std::max({alone_cycles * dram_share_ * machine.contention, lines * machine.port_line_cycles,
                lines * machine.cache_line_cycles});
  const double misses = hardware.has_cache() ? std::min(1.0, dram_share_) * fetched / lines : 1;

  const double request_lines = lines / requests;
  const double in_flight =
      std::min(static_cast<double>(hardware.dma_requests_in_flight),
               std::max(1.0, static_cast<double>(hardware.dma_fifo_bytes.value_or(kLargest)) /
                                 (request_lines * static_cast<double>(line))));
  const double round_trip =
      std::lerp(as_real(hardware.system_cache_latency_cycles), machine.latency_cycles, misses) +
      request_lines * std::max(machine.line_cycles, machine.port_line_cycles);
  const double issuing =
      requests + descriptors(hardware) * static_cast<double>(hardware.dma_descriptor_cycles);
  // Answers are taken in order, so one that finds another row open holds up those behind it.
  const double waiting =
      (requests * round_trip / in_flight + misses * rows * machine.row_miss_cycles / 2) /
      (1 - machine.refresh_share);
  const double on_chip_pj =
      machine.prices.cache_pj_per_byte + machine.prices.interconnect_pj_per_byte;
  const double activates = std::min(lines, rows * machine.banks_in_turn);
  return {std::max({bus_cycles, waiting, issuing, walk_cycles(walked_runs(hardware), hardware)}),
          bus_cycles, requests,
          lines * as_real(line) * (misses * pj_per_byte + on_chip_pj) +
              misses * activates * machine.prices.dram.activate_pj +
              useful_bytes() * machine.prices.sram_pj_per_byte};
}

// The tiles of a tensor follow one another, so a run starts at some multiple of its length.
int64_t TransferEstimate::grain_bytes() const {
  return lowest_bit(run_bytes_ | (runs_ > 1 ? spacing_bytes_ : 0));
}

double TransferEstimate::rows_opened(const Machine& machine) const {
  if (machine.row_bytes == 0) return 0;
  const auto row_bytes = static_cast<double>(machine.row_bytes * machine.hardware.memory_channels);
  double rows = static_cast<double>(run_bytes_) / row_bytes;
  for (std::size_t loop = 1; loop <= loops_; ++loop) {
    const double turns = runs_within_[loop] / runs_within_[loop - 1];
    rows += (turns - 1) * std::min(static_cast<double>(pitches_[loop]) / row_bytes, rows + 1);
  }
  return rows;
}

double TransferEstimate::dram_cycles(double lines, double rows, const Machine& machine) const {
  if (machine.row_bytes == 0) return 0;
  const isa::Hardware& hardware = machine.hardware;
  int64_t channels = hardware.memory_channels;
  double line_cycles = machine.line_cycles;
  if (runs_ > 1) {
    // Evenly spaced runs can all fall in one bank group, or on a few of the channels.
    if (run_bytes_ <= machine.line_bytes && spacing_bytes_ % machine.group_period_bytes == 0) {
      line_cycles = machine.same_group_line_cycles;
    }
    const int64_t stripe = hardware.memory_stripe_bytes;
    if (channels > 1 && spacing_bytes_ % stripe == 0) {
      const int64_t starts = channels / std::gcd(channels, spacing_bytes_ / stripe);
      channels = std::min(channels, starts * ceil_div(run_bytes_, stripe));
    }
  }
  return std::max(lines * line_cycles / static_cast<double>(channels),
                  rows * machine.activate_cycles);
}

double TransferEstimate::descriptors(const isa::Hardware& hardware) const {
  if (walker_ != isa::Walker::dma) return 1;
  return runs_ / runs_within_[std::min<std::size_t>(loops_, hardware.dma_descriptor_rank - 1)];
}

double TransferEstimate::unit_cycles(double bytes_per_cycle, const isa::Hardware& hardware) const {
  // A run costs the aligned beats that it touches.
  const double grain = std::min(bytes_per_cycle, static_cast<double>(grain_bytes()));
  const double beats =
      (static_cast<double>(run_bytes_) + bytes_per_cycle - grain) / bytes_per_cycle;
  return std::max(useful_bytes() / bytes_per_cycle,
                  runs_ * (beats - 1) + runs_ / static_cast<double>(hardware.dma_runs_per_cycle));
}

double TransferEstimate::walked_runs(const isa::Hardware& hardware) const {
  return hardware.dma_joins_rows || row_bytes_ == 0 ? runs_ : useful_bytes() / as_real(row_bytes_);
}

double TransferEstimate::walk_cycles(double runs, const isa::Hardware& hardware) const {
  return runs / static_cast<double>(hardware.dma_runs_per_cycle) +
         descriptors(hardware) * static_cast<double>(hardware.dma_descriptor_cycles);
}

TransferCost weights_load_cost(int64_t bytes, const Expansion& expansion, const Machine& machine) {
  const double compression = expansion.compression;
  if (compression == 1)
    return TransferEstimate(bytes, expansion.dram_share).load_cost(bytes, machine);
  const isa::Hardware& hardware = machine.hardware;
  const int64_t stored_bytes = isa::StoredAddresses(compression).stored_bytes(0, bytes);
  TransferCost cost =
      TransferEstimate(stored_bytes, expansion.dram_share).load_cost(stored_bytes, machine);
  const auto port_bytes = static_cast<double>(hardware.dma_port_words() * hardware.sram_word_bytes);
  cost.cycles = std::max(
      cost.cycles, static_cast<double>(bytes) / std::min(expansion.bytes_per_cycle, port_bytes));
  return cost;
}

}  // namespace stridesim::compiler
