#include "models/dma.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "isa/cost/cost.hpp"
#include "models/rules/abilities.hpp"
#include "models/rules/lookup.hpp"
#include "models/stand_in.hpp"

namespace stridesim::models {
namespace {

Error error_of(const Transaction& transaction, int64_t address) {
  const bool lacks_enables =
      transaction.get_response_status() == tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  return {
      "",
      fmt::format("the memory answered {} at address {:#x}{}", transaction.get_response_string(),
                  address, lacks_enables ? "; set dma.byte_enables to false" : ""),
      lacks_enables ? Grounds::hardware("dma.byte_enables") : Grounds{}};
}

void note_dram_use(Transaction& transaction, isa::Route route, Record& record) {
  DramUse use = transaction.take_dram_use();
  if (!use.is_cached)
    (route == isa::Route::store ? use.write_bytes : use.read_bytes) =
        transaction.request.line_bytes;
  record.dram_read_bytes += use.read_bytes;
  record.dram_write_bytes += use.write_bytes;
  record.dram_activates += use.activates;
}

}  // namespace

Dma::Dma(const sc_core::sc_module_name& name, const Wiring& wiring)
    : sc_module(name),
      wiring_(wiring),
      clock_(wiring.hardware.clock_mhz),
      initiator_(socket, clock_, wake_, wiring.hardware.dma_burst_bytes),
      channels_{Channel(wiring.hardware, wiring.hardware.dma_fifo_bytes),
                Channel(wiring.hardware, wiring.hardware.dma_fifo_bytes),
                Channel(wiring.hardware, std::nullopt)},
      port_words_(wiring.hardware.dma_port_words()),
      line_bits_(std::countr_zero<std::uint64_t>(wiring.hardware.line_bytes())),
      line_cycles_(static_cast<double>(wiring.hardware.line_bytes()) /
                   (wiring.hardware.has_cache()
                        ? wiring.hardware.port_bytes_per_cycle()
                        : isa::memory_pace(wiring.hardware).bytes_per_cycle)) {
  SC_METHOD(step);
  sensitive << wake_;
  dont_initialize();
}

void Dma::start(const Task& task) {
  const auto& transfer = std::get<isa::Transfer>(*task.operation);
  require_ability(transfer, wiring_.hardware);
  std::vector<int64_t> shifts = row_shifts(transfer, wiring_.mode, wiring_.sram.bytes());
  const int64_t cycle = clock_.now();
  Channel& channel = channels_[channel_of(task.queue)];
  channel.stream.open(transfer, base_);
  channel.jobs.push_back({task, transfer.route, channel.stream.walker(), RunWriter(transfer),
                          cycle + wiring_.hardware.dma_descriptor_cycles,
                          isa::cycles_per_byte(transfer, wiring_.hardware), std::move(shifts),
                          transfer.compression > 1});
  prepare(channel, cycle);
  wake_.notify(clock_.until(channel.send_cycle));
}

// A request is ready once its descriptor is set up and its last run has been generated.
void Dma::prepare(Channel& channel, int64_t cycle) {
  const Job& job = channel.jobs.back();
  const bool carries_values = wiring_.mode == Mode::values && job.route != isa::Route::discard;
  channel.next = &initiator_.allocate();
  channel.next->shift_bytes = job.shifts.empty() ? 0 : job.shifts[channel.stream.turn()];
  channel.stream.take(channel.next->request, carries_values ? &channel.next->runs : nullptr);
  const StreamWork& work = channel.next->request.work;
  const int64_t set_up = cycle + work.descriptors * wiring_.hardware.dma_descriptor_cycles;
  channel.send_cycle = std::max(std::max(channel.send_cycle, set_up) + work.generator_cycles - 1,
                                static_cast<int64_t>(channel.paced_cycle));
}

[[gnu::flatten]] void Dma::step() {
  const int64_t cycle = clock_.now();
  for (Channel& channel : channels_) {
    while (collect(channel, cycle)) {
      wiring_.supervisor.retire(channel.jobs.front().task);
      channel.jobs.pop_front();
    }
    if (next_send(channel) <= cycle) send(channel, cycle);
  }
  if (offer_due_) wiring_.supervisor.offer(*std::exchange(offer_due_, std::nullopt));

  Agenda agenda;
  for (std::size_t i = 0; i < agenda.size(); ++i) agenda[i] = next_event(channels_[i]);
  const int64_t next = runs_ahead_ ? run_ahead(agenda) : std::ranges::min(agenda);
  if (next != kLargest) wake_.notify(clock_.until(next));
}

// Until another process is due, only the DMA can change anything. So it works through its own
// events without the kernel, and stops at the first that another unit must hear of.
int64_t Dma::run_ahead(Agenda agenda) {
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
  if (channel.next == nullptr || !channel.fifo.admits(channel.next->request)) return kLargest;
  return std::max(channel.send_cycle, initiator_.open_cycle());
}

int64_t Dma::next_event(const Channel& channel) const {
  return std::min(channel.oldest_end, next_send(channel));
}

void Dma::send(Channel& channel, int64_t cycle) {
  Job& job = channel.jobs.back();
  Transaction& transaction = *channel.next;
  const Request& request = transaction.request;
  if (request.bytes > 0) {
    if (transaction.parts.empty()) describe(transaction, job.route);
    if (!initiator_.send(transaction, cycle)) return;
  } else {
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
    transaction.answer_cycle = cycle;
  }
  channel.next = nullptr;

  // The stream times a load's own words later. This bounds all three channels together, and is
  // booked now because only now do their requests come in order.
  transaction.last_word = sram_port_.serve(cycle * port_words_, request.work.data_words);
  channel.flights.push(transaction);
  channel.fifo.reserve(request);
  ++job.in_flight;
  if (channel.oldest_end == kLargest) pass_on_oldest(channel);

  Record& record = *job.task.record;
  record.line_bytes += request.line_bytes;
  record.runs += request.work.runs;
  if (job.walker == isa::Walker::engine) record.skip_cycles += request.work.generator_cycles;

  pace(channel, request, cycle);
  channel.send_cycle = cycle + 1;
  if (channel.stream.empty()) {
    offer_due_ = job.task.core;
  } else {
    prepare(channel, cycle);
  }
}

// The channel asks no faster than it can take the data. A request that goes as soon as that allows
// has waited for the decoder, unless the memory would have been as slow.
void Dma::pace(Channel& channel, const Request& request, int64_t cycle) const {
  const Job& job = channel.jobs.back();
  if (channel.decoding_since && cycle == static_cast<int64_t>(channel.paced_cycle)) {
    job.task.record->decoder_cycles +=
        std::max<int64_t>(cycle - std::max(*channel.decoding_since, job.set_up), 0);
  }
  channel.decoding_since.reset();
  if (job.cycles_per_byte == 0) return;
  const double cycles = static_cast<double>(request.bytes) * job.cycles_per_byte;
  channel.paced_cycle = std::max(channel.paced_cycle, static_cast<double>(cycle)) + cycles;
  const double memory_cycles = static_cast<double>(request.line_bytes >> line_bits_) * line_cycles_;
  if (job.decodes && cycles > memory_cycles) channel.decoding_since = cycle;
}

void Dma::describe(Transaction& transaction, isa::Route route) {
  const auto length = static_cast<unsigned>(transaction.request.bytes);
  if (transaction.data.size() < length) transaction.data.resize(length);
  transaction.set_command(route == isa::Route::store ? tlm::TLM_WRITE_COMMAND
                                                     : tlm::TLM_READ_COMMAND);
  const Request& request = transaction.request;
  transaction.point_at(request.address + transaction.shift_bytes, transaction.data.data(), length);
  if (transaction.shift_bytes != 0) {
    transaction.set_auto_extension(new StandIn(transaction.shift_bytes, request.bytes));
  } else if (request.stored_bytes > 0) {
    transaction.set_auto_extension(
        new StandIn(request.address - request.stored_address, request.stored_bytes));
  }
  if (route == isa::Route::store) gather(transaction);
}

// With dma.byte_enables, gaps and timing-only writes leave the memory as it was.
void Dma::gather(Transaction& transaction) {
  int64_t carried = 0;
  for (const Run& run : transaction.runs) {
    std::memcpy(&transaction.data[run.source], &wiring_.sram.bytes()[run.target], run.bytes);
    carried += run.bytes;
  }
  if (carried == transaction.get_data_length() || !wiring_.hardware.dma_byte_enables) return;

  // A pattern of enables repeats, so one is enough to disable everything.
  transaction.enables.assign(carried == 0 ? 1 : transaction.get_data_length(), TLM_BYTE_DISABLED);
  for (const Run& run : transaction.runs) {
    std::memset(&transaction.enables[run.source], TLM_BYTE_ENABLED, run.bytes);
  }
  transaction.set_byte_enable_ptr(transaction.enables.data());
  transaction.set_byte_enable_length(transaction.enables.size());
}

bool Dma::collect(Channel& channel, int64_t cycle) {
  if (channel.jobs.empty()) return false;
  Job& job = channel.jobs.front();
  for (; job.in_flight > 0; --job.in_flight) {
    if (channel.oldest_end == kLargest) pass_on_oldest(channel);
    if (channel.oldest_end > cycle) return false;
    Transaction& transaction = channel.flights.front();
    if (const Transaction* failed = transaction.failed_payload())
      wiring_.supervisor.fault(job.task, error_of(*failed, transaction.request.address));
    note_dram_use(transaction, job.route, *job.task.record);
    wiring_.sram.add_dma_words(transaction.request.work.sram_words(), cycle);
    channel.fifo.release(transaction.request);
    channel.oldest_end = kLargest;
    channel.flights.pop();
    transaction.release();
  }
  return channel.next == nullptr || &job != &channel.jobs.back();
}

void Dma::pass_on_oldest(Channel& channel) {
  const Transaction& transaction = channel.flights.front();
  const int64_t answered = transaction.last_answer_cycle();
  if (answered == kLargest) return;
  const bool port_is_late = transaction.last_word > answered * port_words_;
  channel.oldest_end = port_is_late ? ceil_div(transaction.last_word, port_words_) : answered;
  const Job& job = channel.jobs.front();
  if (job.route != isa::Route::load) return;

  const Packet packet{.work = transaction.request.work,
                      .arrival = arrival_of(transaction.request, answered),
                      .set_up = job.set_up,
                      .is_sliced = job.walker == isa::Walker::slice_unit,
                      .record = *job.task.record,
                      .runs = transaction.runs,
                      .data = reinterpret_cast<const std::byte*>(transaction.data.data()),
                      .writer = job.writer};
  const bool has_own_port = job.task.queue == isa::Queue::weights;
  const int64_t written = has_own_port ? write_weights(packet) : loads->pass(packet);
  channel.oldest_end =
      std::max(channel.oldest_end, written + wiring_.hardware.dma_write_latency_cycles);
}

// A target tells only when its last line arrives. Those before it came no later than if all had
// come at the memory's peak rate, so taking that rate lets no byte pass before it is there.
Arrival Dma::arrival_of(const Request& request, int64_t answered) const {
  const int64_t lines = std::max<int64_t>(request.line_bytes >> line_bits_, 1);
  const auto lead_cycles = static_cast<int64_t>(static_cast<double>(lines - 1) * line_cycles_);
  return {answered - 1 - lead_cycles, answered, lines};
}

int64_t Dma::write_weights(const Packet& packet) {
  packet.write_to(wiring_.sram.bytes());
  const Span written = weights_port_.write(weights_realigner_.read(packet.work, packet.arrival));
  weights_realigner_.hold(written);
  return written.end;
}

}  // namespace stridesim::models
