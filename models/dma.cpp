#include "models/dma.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/cost/cost.hpp"

namespace stridesim::models {
namespace {

void swap_sides(StridedCopy& copy) {
  std::swap(copy.source, copy.target);
  for (Level& level : copy.levels) std::swap(level.source_pitch, level.target_pitch);
}

Error error_of(const Transaction& transaction) {
  const bool lacks_enables =
      transaction.get_response_status() == tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  return {"",
          fmt::format("the memory answered {} at address {:#x}{}",
                      transaction.get_response_string(), transaction.issued_address,
                      lacks_enables ? "; set dma.byte_enables to false" : ""),
          lacks_enables ? Grounds::hardware("dma.byte_enables") : Grounds{}};
}

}  // namespace

Dma::Dma(const sc_core::sc_module_name& name, const Wiring& wiring)
    : sc_module(name),
      wiring_(wiring),
      clock_(wiring.hardware.clock_mhz),
      initiator_(socket, clock_, wake_),
      channels_{Channel(wiring.hardware), Channel(wiring.hardware), Channel(wiring.hardware)} {
  SC_METHOD(step);
  sensitive << wake_;
  dont_initialize();
}

void Dma::start(const Task& task, std::vector<StridedCopy> descriptors) {
  const auto& transfer = std::get<isa::Transfer>(*task.operation);
  const isa::Route route = transfer.route;
  for (StridedCopy& copy : descriptors) {
    if (route == isa::Route::store) swap_sides(copy);
    copy.source += base_;
  }
  Channel& channel = channels_[channel_of(task.queue)];
  channel.jobs.push_back({task, route, isa::interleaves_slowly(transfer, wiring_.hardware)});
  const bool spans_gaps = route != isa::Route::store || wiring_.hardware.dma_byte_enables;
  channel.stream.open(std::move(descriptors), spans_gaps);
  if (channel.stream.empty()) return wake_.notify(sc_core::SC_ZERO_TIME);

  const int64_t set_up = clock_.now() + wiring_.hardware.dma_descriptor_cycles;
  channel.send_cycle = std::max(channel.send_cycle, set_up);
  wake_.notify(clock_.until(channel.send_cycle));
}

void Dma::step() {
  const int64_t cycle = clock_.now();
  for (Channel& channel : channels_) {
    while (collect(channel, cycle)) finish_job(channel, cycle);
    if (next_send(channel) <= cycle) send(channel, cycle);
  }
  if (std::exchange(offer_due_, false)) wiring_.supervisor.offer();

  Agenda agenda;
  for (std::size_t i = 0; i < agenda.size(); ++i) agenda[i] = next_event(channels_[i]);
  const int64_t next = runs_ahead_ ? run_ahead(agenda) : std::ranges::min(agenda);
  if (next != kLargest) wake_.notify(clock_.until(next));
}

// Until another process is due, only the DMA can change anything. So it works through its own
// events without the kernel, and stops at the first that another unit must hear of.
[[gnu::flatten]] int64_t Dma::run_ahead(Agenda agenda) {
  const int64_t horizon = clock_.next_activity();
  while (true) {
    const auto due = std::ranges::min_element(agenda);
    const int64_t cycle = *due;
    Channel& channel = channels_[due - agenda.begin()];
    if (cycle >= horizon || collect(channel, cycle)) return cycle;
    if (next_send(channel) <= cycle) send(channel, cycle);
    if (offer_due_) return cycle;
    *due = next_event(channel);
  }
}

int64_t Dma::next_send(const Channel& channel) const {
  if (channel.flights.full() || channel.stream.empty()) return kLargest;
  return std::max(channel.send_cycle, initiator_.open_cycle());
}

int64_t Dma::next_event(const Channel& channel) const {
  const int64_t answer = channel.flights.empty() ? kLargest : channel.flights.front().end();
  return std::min(answer, next_send(channel));
}

void Dma::send(Channel& channel, int64_t cycle) {
  const isa::Hardware& hardware = wiring_.hardware;
  Job& job = channel.jobs.back();
  const bool uses_sram = job.route != isa::Route::discard;
  const bool carries_values = uses_sram && wiring_.mode == Mode::values;

  Transaction& transaction = initiator_.allocate();
  const Request request = channel.stream.take(carries_values ? &transaction.pieces : nullptr);
  describe(transaction, request, job.route);
  initiator_.send(transaction, cycle);

  const int64_t words = uses_sram ? request.sram_words : 0;
  const int64_t last_word = sram_port_.serve(cycle * hardware.sram_banks, words);
  channel.flights.push_back({&transaction, words, ceil_div(last_word, hardware.sram_banks)});
  ++job.unanswered;

  Record& record = *job.task.record;
  (job.route == isa::Route::store ? record.dram_write_bytes : record.dram_read_bytes) +=
      whole_line_bytes(request.address, request.bytes, hardware.line_bytes());

  channel.send_cycle = cycle + 1;
  if (job.interleaves_slowly) {
    // The channel asks no faster than it can take the data.
    interleaver_free_ =
        std::max(interleaver_free_, static_cast<double>(cycle)) +
        static_cast<double>(request.bytes) / hardware.dma_interleave_bytes_per_cycle;
    channel.send_cycle = std::max(channel.send_cycle, static_cast<int64_t>(interleaver_free_));
  }
  if (channel.stream.empty()) {
    offer_due_ = true;
  } else if (channel.stream.needs_setup()) {
    channel.send_cycle = std::max(channel.send_cycle, cycle + hardware.dma_descriptor_cycles);
  }
}

void Dma::describe(Transaction& transaction, const Request& request, isa::Route route) {
  const auto length = static_cast<unsigned>(request.bytes);
  if (transaction.data.size() < length) transaction.data.resize(length);
  transaction.set_command(route == isa::Route::store ? tlm::TLM_WRITE_COMMAND
                                                     : tlm::TLM_READ_COMMAND);
  transaction.set_address(request.address);
  transaction.issued_address = request.address;
  transaction.set_data_ptr(transaction.data.data());
  transaction.set_data_length(length);
  transaction.set_streaming_width(length);
  if (route == isa::Route::store) gather(transaction);
}

// Only the pieces' bytes are enabled, so gaps and timing-only writes leave the memory as it was.
void Dma::gather(Transaction& transaction) {
  int64_t carried = 0;
  for (const Piece& piece : transaction.pieces) {
    std::memcpy(&transaction.data[piece.offset], &wiring_.sram.bytes()[piece.sram_address],
                piece.bytes);
    carried += piece.bytes;
  }
  if (carried == transaction.get_data_length() || !wiring_.hardware.dma_byte_enables) return;

  // A pattern of enables repeats, so one is enough to disable everything.
  transaction.enables.assign(carried == 0 ? 1 : transaction.get_data_length(), TLM_BYTE_DISABLED);
  for (const Piece& piece : transaction.pieces) {
    std::memset(&transaction.enables[piece.offset], TLM_BYTE_ENABLED, piece.bytes);
  }
  transaction.set_byte_enable_ptr(transaction.enables.data());
  transaction.set_byte_enable_length(transaction.enables.size());
}

bool Dma::collect(Channel& channel, int64_t cycle) {
  if (channel.jobs.empty()) return false;
  Job& job = channel.jobs.front();
  for (; job.unanswered > 0; --job.unanswered) {
    const Flight& flight = channel.flights.front();
    if (flight.end() > cycle) return false;
    deliver(*flight.transaction, job);
    wiring_.sram.add_dma_words(flight.sram_words, cycle);
    flight.transaction->release();
    channel.flights.pop_front();
  }
  return channel.stream.empty() || &job != &channel.jobs.back();
}

void Dma::finish_job(Channel& channel, int64_t cycle) const {
  const Task& task = channel.jobs.front().task;
  task.record->dma_end = cycle;
  on_done(task);
  channel.jobs.pop_front();
}

void Dma::deliver(const Transaction& transaction, const Job& job) {
  if (transaction.is_response_error()) {
    return wiring_.supervisor.fault(job.task, error_of(transaction));
  }
  if (job.route != isa::Route::load) return;
  for (const Piece& piece : transaction.pieces) {
    std::memcpy(&wiring_.sram.bytes()[piece.sram_address], &transaction.data[piece.offset],
                piece.bytes);
  }
}

}  // namespace stridesim::models
