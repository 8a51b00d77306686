#pragma once

#include <algorithm>
#include <memory>
#include <tlm>
#include <utility>
#include <vector>

#include "models/clock.hpp"
#include "models/dram_use.hpp"
#include "models/rules/request_stream.hpp"

namespace stridesim::models {

/// A payload with its buffers, which keep their capacity from one use to the next.
struct Transaction : tlm::tlm_generic_payload {
  explicit Transaction(tlm::tlm_mm_interface* pool) : tlm_generic_payload(pool) {
    set_extension(
        new DramUseExtension);  // It stays from one use to the next, and the payload owns it.
  }

  std::vector<unsigned char> data;
  std::vector<unsigned char> enables;
  Request request;          ///< An interconnect may change the payload's address, but not this one.
  int64_t shift_bytes = 0;  ///< From the request, if it is for a stand-in row, to the true one.
  std::vector<Run> runs;
  int64_t answer_cycle = kLargest;  ///< kLargest until the target has said.
  /// The payloads that went ahead with the first of `data`, if it is more than one burst.
  std::vector<Transaction*> parts;
  int64_t last_word = 0;  ///< When the port that the channels share has had time for its words.
  Transaction* following = nullptr;  ///< Among its InFlightQueue.

  void point_at(std::uint64_t address, unsigned char* bytes, unsigned length) {
    set_address(address);
    set_data_ptr(bytes);
    set_data_length(length);
    set_streaming_width(length);
  }

  DramUse take_dram_use() { return std::exchange(get_extension<DramUseExtension>()->use, {}); }

  /// Of this payload and its parts.
  int64_t last_answer_cycle() const {
    int64_t last = answer_cycle;
    for (const Transaction* part : parts) last = std::max(last, part->answer_cycle);
    return last;
  }

  /// The first of them that the target refused, or null.
  const Transaction* failed_payload() const {
    for (const Transaction* part : parts) {
      if (part->is_response_error()) return part;
    }
    return is_response_error() ? this : nullptr;
  }
};

/// A queue of transactions, linked through themselves.
class InFlightQueue {
 public:
  Transaction& front() const { return *front_; }
  void pop() { front_ = front_->following; }

  void push(Transaction& transaction) {
    transaction.following = nullptr;
    (front_ == nullptr ? front_ : back_->following) = &transaction;
    back_ = &transaction;
  }

 private:
  Transaction* front_ = nullptr;
  Transaction* back_ = nullptr;
};

/// The initiator's side of the TLM-2.0 base protocol, and the pool of its payloads.
class Initiator : public tlm::tlm_bw_transport_if<>, public tlm::tlm_mm_interface {
 public:
  /// `news` is notified when a call from the target changes `open_cycle` or an `answer_cycle`.
  Initiator(tlm::tlm_initiator_socket<>& socket, const Clock& clock, sc_core::sc_event& news,
            int64_t burst_bytes);

  /// A transaction for the caller to fill in, send and, once answered, `release`.
  Transaction& allocate();

  /// The first cycle in which a request may be sent; kLargest while one is not yet accepted.
  int64_t open_cycle() const { return unaccepted_ == nullptr ? open_cycle_ : kLargest; }

  /// Begins the request in `cycle`, which may be yet to come. No payload crosses a multiple of a
  /// burst, so it can take several. If the target has yet to accept one of those, this returns
  /// false, and a later call sends the rest.
  bool send(Transaction& transaction, int64_t cycle);

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*begin*/, sc_dt::uint64 /*end*/) override {}
  void free(tlm::tlm_generic_payload* payload) override;

  Transaction& split_off(Transaction& whole, unsigned bytes);
  void begin(Transaction& transaction, int64_t cycle);
  void note_phase(Transaction& transaction, const tlm::tlm_phase& phase, int64_t cycle);

  tlm::tlm_initiator_socket<>& socket_;
  Clock clock_;
  sc_core::sc_event& news_;
  std::uint64_t burst_bytes_;
  std::vector<std::unique_ptr<Transaction>> pool_;
  std::vector<Transaction*> unused_;
  const Transaction* unaccepted_ = nullptr;
  int64_t open_cycle_ = 0;
};

}  // namespace stridesim::models
