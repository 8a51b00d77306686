#pragma once

#include <array>
#include <deque>
#include <functional>

#include "models/initiator.hpp"
#include "models/rules/fifo.hpp"
#include "models/rules/server.hpp"
#include "models/sram.hpp"
#include "models/unit.hpp"

namespace stridesim::models {

/// Moves bytes between the memory and the SRAM, on a channel each for loads, weights and stores.
class Dma : public sc_core::sc_module {
 public:
  tlm::tlm_initiator_socket<> socket{"socket"};

  /// Called in each channel's order as a task's last answer arrives, before any later task's
  /// bytes reach the SRAM.
  std::function<void(const Task&)> on_done;

  SC_HAS_PROCESS(Dma);
  Dma(const sc_core::sc_module_name& name, const Wiring& wiring);

  /// Where a program's memory address 0 is on the bus.
  void set_base(int64_t address) { base_ = address; }

  /// Lets requests go before their cycle, with the wait annotated, which spares most of the
  /// kernel's events. The timing is the same provided that the target completes each request in the
  /// call, honours the annotation and wakes no process.
  void allow_running_ahead() { runs_ahead_ = true; }

  /// A channel takes a task once the one before has sent all its requests.
  bool accepts(isa::Queue queue) const { return channels_[channel_of(queue)].stream.empty(); }
  void start(const Task& task, std::vector<StridedCopy> descriptors);

 private:
  struct Job {
    Task task;
    isa::Route route = isa::Route::load;
    bool interleaves_slowly = false;
    int64_t unanswered = 0;
  };

  struct Flight {
    Transaction* transaction = nullptr;
    int64_t sram_words = 0;
    int64_t sram_cycle = 0;  ///< When the DMA's SRAM port has had time for them.

    int64_t end() const { return std::max(transaction->answer_cycle, sram_cycle); }
  };

  struct Channel {
    explicit Channel(const isa::Hardware& hardware)
        : stream(hardware), flights(hardware.dma_requests_in_flight) {}

    RequestStream stream;  ///< Of the newest job.
    std::deque<Job> jobs;
    Fifo<Flight> flights;    ///< Answers are taken in the order of the requests.
    int64_t send_cycle = 0;  ///< The earliest for the next request.
  };

  /// The cycle of each channel's next event.
  using Agenda = std::array<int64_t, 3>;

  static std::size_t channel_of(isa::Queue queue) {
    return queue == isa::Queue::load ? 0 : queue == isa::Queue::weights ? 1 : 2;
  }

  void step();

  /// Gives the cycle in which the DMA must step again.
  int64_t run_ahead(Agenda agenda);

  int64_t next_send(const Channel& channel) const;
  int64_t next_event(const Channel& channel) const;
  void send(Channel& channel, int64_t cycle);
  void describe(Transaction& transaction, const Request& request, isa::Route route);
  void gather(Transaction& transaction);

  /// Takes the oldest job's answers up to `cycle`, and says whether the job is complete.
  bool collect(Channel& channel, int64_t cycle);
  void finish_job(Channel& channel, int64_t cycle) const;
  void deliver(const Transaction& transaction, const Job& job);

  Wiring wiring_;
  Clock clock_;
  sc_core::sc_event wake_;
  Initiator initiator_;
  std::array<Channel, 3> channels_;  ///< In the order that breaks ties.
  Server sram_port_;                 ///< Its time is in words, `sram.banks` to a cycle.
  double interleaver_free_ = 0;      ///< When it has taken all the data that was asked for.
  int64_t base_ = 0;
  bool runs_ahead_ = false;
  bool offer_due_ =
      false;  ///< A channel has sent its last request, and the supervisor does not know.
};

}  // namespace stridesim::models
