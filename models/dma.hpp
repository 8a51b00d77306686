#pragma once

#include <array>
#include <list>

#include "models/initiator.hpp"
#include "models/load_stream.hpp"
#include "models/rules/answer_fifo.hpp"
#include "models/rules/server.hpp"
#include "models/sram.hpp"
#include "models/unit.hpp"

namespace stridesim::models {

/// Moves bytes between the memory and the SRAM, on a channel each for loads, weights and stores.
class Dma : public sc_core::sc_module, public Unit {
 public:
  tlm::tlm_initiator_socket<> socket{"socket"};
  sc_core::sc_port<PacketInput> loads{"loads"};  ///< The load channel's way to the SRAM.

  SC_HAS_PROCESS(Dma);
  Dma(const sc_core::sc_module_name& name, const Wiring& wiring);

  /// Where a program's memory address 0 is on the bus.
  void set_base(int64_t address) { base_ = address; }

  /// Lets requests go before their cycle, with the wait annotated, which spares most of the
  /// kernel's events. The timing is the same provided that the target completes each request in the
  /// call, honours the annotation and wakes no process.
  void allow_running_ahead() { runs_ahead_ = true; }

  /// A channel takes a task once the one before has sent all its requests.
  bool accepts(isa::Queue queue) const override {
    return channels_[channel_of(queue)].next == nullptr;
  }
  void start(const Task& task) override;

 private:
  struct Job {
    Task task;
    isa::Route route = isa::Route::load;
    isa::Walker walker = isa::Walker::dma;
    RunWriter writer;
    int64_t set_up = 0;           ///< When its first descriptor is ready.
    double cycles_per_byte = 0;   ///< If stalls on planes or the weight decoder set its pace.
    std::vector<int64_t> shifts;  ///< By turn, from its stand-in rows to the true ones.
    bool decodes = false;
    int64_t in_flight = 0;
  };

  struct Channel {
    Channel(const isa::Hardware& hardware, isa::Limit fifo_bytes)
        : stream(hardware), fifo(hardware.dma_requests_in_flight, fifo_bytes) {}

    std::list<Job> jobs;
    RequestStream stream;         ///< Of the newest job.
    Transaction* next = nullptr;  ///< Its next request.
    int64_t send_cycle = 0;       ///< The earliest for that.
    double paced_cycle = 0;       ///< When it will have taken all that it asked for at such a pace.
    /// When it sent its last request, if the decoder takes longer over that than the memory need.
    std::optional<int64_t> decoding_since;
    AnswerFifo fifo;
    InFlightQueue flights;          ///< Answers are taken in the order of the requests.
    int64_t oldest_end = kLargest;  ///< Of the oldest flight, once the memory has answered.
  };

  /// The cycle of each channel's next event.
  using Agenda = std::array<int64_t, 3>;

  static std::size_t channel_of(isa::Queue queue) {
    return queue == isa::Queue::load ? 0 : queue == isa::Queue::weights ? 1 : 2;
  }

  void step();

  /// Gives the cycle in which the DMA must step again.
  int64_t run_ahead(Agenda agenda);

  void prepare(Channel& channel, int64_t cycle);
  int64_t next_send(const Channel& channel) const;
  int64_t next_event(const Channel& channel) const;
  void send(Channel& channel, int64_t cycle);
  void pace(Channel& channel, const Request& request, int64_t cycle) const;
  void describe(Transaction& transaction, isa::Route route);
  void gather(Transaction& transaction);

  /// Takes the oldest job's answers up to `cycle`, and says whether the job is complete.
  bool collect(Channel& channel, int64_t cycle);
  void pass_on_oldest(Channel& channel);
  Arrival arrival_of(const Request& request, int64_t answered) const;
  int64_t write_weights(const Packet& packet);

  Wiring wiring_;
  Clock clock_;
  sc_core::sc_event wake_;
  Initiator initiator_;
  std::array<Channel, 3> channels_;  ///< In the order that breaks ties.
  Server sram_port_;                 ///< Its time is in words.
  Realigner weights_realigner_;
  WritePort weights_port_;
  int64_t port_words_;
  int line_bits_;
  double line_cycles_;  ///< The least time between two lines from the memory.
  int64_t base_ = 0;
  bool runs_ahead_ = false;
  /// Its core, if the supervisor has yet to hear that a channel is free.
  std::optional<std::int32_t> offer_due_;
};

}  // namespace stridesim::models
